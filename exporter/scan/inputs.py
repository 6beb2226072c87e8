"""Find what a one-shot command reads: each host's logs, in files or on standard input."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from exporter.config.settings import STDIN, Settings, Source
from exporter.errors import ExporterError, UsageError
from exporter.follow import files
from exporter.follow.discovery import Entry, describe_strays, layout, list_logs, name_of
from exporter.hosts.places import NOT_A_LOG, HostKey, Place, cannot_read, looks_like_a_log, no_logs, places_of
from exporter.parse.lognames import UNKNOWN
from exporter.parse.paste import MAX_PASTE
from exporter.parse.paste.repair import repair_if_pasted, whole_lines
from exporter.scan.blocks import Content
from exporter.scan.joined import JoinedLog, split_logs
from exporter.scan.pastes import is_a_mail, logs_in
from exporter.scan.spool import Spool
from exporter.scan.unreadable import Unreadable, refuse_unmarked_utf_16, why_unread


@dataclass
class InputFile:
    """An input file is one file of a log, or the log's share of a stream."""

    path: str
    size: int  # A stream has size 0.
    blocks: Callable[[], Iterator[bytes]]
    # The reader fills these in.
    header: str = ""
    empty: bool = True
    failed: bool = False


@dataclass
class InputLog:
    """An input log is what one daemon wrote, with its files oldest first."""

    name: str
    daemon: str
    source: Source
    files: list[InputFile]


@dataclass
class Inputs:
    """The inputs are each host's logs, and what there is to say about the files that are not read."""

    hosts: dict[HostKey, list[InputLog]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # Each path has its reason.
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    bytes_read: int = 0  # The progress bar counts bytes as they are stored.

    def count(self, size: int) -> None:
        self.bytes_read += size

    @property
    def logs(self) -> list[InputLog]:
        return [log for logs in self.hosts.values() for log in logs]

    @property
    def size(self) -> int:
        return sum(file.size for log in self.logs for file in log.files)


def find_inputs(settings: Settings, now: float) -> Inputs:
    """Find the logs of all PATHs. Raises ExporterError if there are none."""
    finder = _Finder(settings, now)
    for source in settings.sources:
        finder.add(source)
    return finder.finish()


class _Finder:
    """The finder gathers the PATHs' files, so that one which is given twice is read once."""

    def __init__(self, settings: Settings, now: float) -> None:
        self._max_line, self._now = settings.limits.line_bytes, now
        self._inputs, self._has_one_path = Inputs(), len(settings.sources) == 1
        self._entries: dict[tuple[HostKey, Path, str], tuple[Source, dict[str, Entry]]] = {}
        # A PATH with nothing to read is no error among others, since `scan /var/log/condor/*` has many.
        self._refusals: list[ExporterError] = []

    def add(self, source: Source) -> None:
        path = source.path
        try:
            if path == STDIN:
                if sys.stdin is None:
                    raise UsageError("standard input is closed; give a log file or folder")
                return self._add_stream(source, sys.stdin.buffer, "-")
            mode = path.stat().st_mode
            if stat.S_ISFIFO(mode) or stat.S_ISCHR(mode):  # The shell's <(ssh host cat ...) gives one.
                return self._add_stream(source, path.open("rb"), str(path))
            # A page among other files may be our own report, which quotes their lines.
            if self._has_one_path and stat.S_ISREG(mode) and path.suffix.lower() == ".html":
                return self._add_stream(source, path.open("rb"), str(path))
            found = layout(path, source.names)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise UsageError(cannot_read(path, error)) from None
        except OSError as error:
            raise ExporterError(why_unread(path, error)) from None
        if found.only and (why := name_of(found.only, source.names).skipped):
            self._inputs.skipped[str(path)] = why
            remedy = "give a daemon's log, such as MasterLog, or its folder"
            self._refusals.append(UsageError(f"{path} is not read ({why}); {remedy}"))
            return None
        own_files, *files_of_hosts = (self._add_place(host, place) for host, place in places_of(source, found))
        if not own_files and not any(files_of_hosts):
            self._inputs.warnings.append(no_logs(path))
            self._refusals.append(ExporterError(no_logs(path)))
        elif found.strays and any(files_of_hosts):
            self._inputs.warnings.append(describe_strays(found, source.host))
        return None

    def finish(self) -> Inputs:
        inputs = self._inputs
        for (host, folder, name), (source, entries) in self._entries.items():
            ordered = files.oldest_first(list(entries.values()), partial(source.dialect.first_time, now=self._now))
            members = [
                InputFile(str(e.path), e.status.st_size, partial(self._file_blocks, e.path, source)) for e in ordered
            ]
            log = InputLog(str(folder / name), ordered[0].name.daemon or UNKNOWN, source, members)
            may_be_a_paste = not ordered[0].name.daemon and members[0].size <= MAX_PASTE
            # A saved mail is named after its subject, which may name one of its logs.
            may_be_a_mail = len(members) == 1 and (may_be_a_paste or name.lower().endswith((".eml", ".mbox")))
            inputs.hosts.setdefault(host, []).extend(self._split(log) if may_be_a_mail else [log])
        if not inputs.hosts:
            raise ExporterError(inputs.errors[0]) if inputs.errors else self._refusals[0]
        self._warn_of_mixed_hosts()
        return inputs

    def _warn_of_mixed_hosts(self) -> None:
        first: dict[HostKey, Path] = {}
        for host, folder, name in self._entries:
            if name == "MasterLog" and first.setdefault(host, folder) != folder:
                self._inputs.warnings.append(
                    f"{first[host]} and {folder} are both read as the host {host.name}; if they are from two hosts, "
                    "give the folder above them, or name each under `logs` in the configuration"
                )
                return

    def _add_place(self, host: HostKey, place: Place) -> int:
        """Add the logs of one folder, and return how many files they have, readable or not."""
        inputs, source = self._inputs, place.source
        try:
            listing = list_logs(place.folder, place.names, place.only)
        except OSError as error:
            if not os.path.isdir(place.folder):  # It is a link to a file or to nothing.
                return 0
            inputs.errors.append(cannot_read(place.folder, error))
            return 1
        if not (place.only or place.guests):
            inputs.skipped |= {str(place.folder / file): why for file, why in listing.skipped.items()}
        count = 0
        for file, failure in listing.failed.items():
            if name_of(file, place.names).daemon and place.only in ("", file):
                inputs.errors.append(cannot_read(place.folder / file, failure))
                count += 1
        for name, entries in listing.logs.items():
            present = {entry.file for entry in entries}
            for entry in entries:
                if place.only and entry.file != place.only:
                    continue
                if not place.only and entry.file.endswith(".gz") and entry.file[:-3] in present:
                    inputs.skipped[str(entry.path)] = "compressed copy of a file that is read"
                elif place.only or entry.name.daemon or self._is_a_log(entry, source):
                    self._entries.setdefault((host, place.folder, name), (source, {}))[1][entry.file] = entry
                    count += 1
        inputs.skipped.pop(str(place.folder), None)
        return count

    def _is_a_log(self, entry: Entry, source: Source) -> bool:
        try:
            with files.LogFile(entry.path) as file:
                refuse_unmarked_utf_16(head := file.read(0, files.HEAD))
            if is_a_mail(head):
                head = next(Content(files.open_raw(entry.path), lambda _: None).blocks(source.dialect, self._max_line))
            if looks_like_a_log(repair_if_pasted(whole_lines(head), source.dialect), source.dialect, self._now):
                return True
            self._inputs.skipped[str(entry.path)] = NOT_A_LOG
        except Unreadable:
            return True  # The reading reports it.
        except OSError as error:
            self._inputs.skipped[str(entry.path)] = cannot_read("it", error)
        return False

    def _add_stream(self, source: Source, stream: IO[bytes], path: str) -> None:
        content = Content(stream, self._inputs.count)
        if not content.is_small:
            spool = Spool(content.blocks(source.dialect, self._max_line))
            parts = split_logs(spool, {}, source, self._now)
        elif (data := content.take_head()).strip():
            parts = logs_in(data, source, self._now)
        else:
            what = "standard input" if path == "-" else path
            raise ExporterError(f"{what} is empty; send a daemon's log into it, or give a log file or folder")
        # A stream stands for a folder, so the ledger must see each log's standard name.
        logs = [_input_log(f"{path}/{part.name}", path, source, part) for part in parts]
        self._inputs.hosts.setdefault(HostKey(source.host, source.installation), []).extend(logs)

    def _split(self, log: InputLog) -> list[InputLog]:
        """Turn a mail, or a small file whose name says nothing, into the logs that it holds."""
        path = log.files[0].path
        # A failure shows again when the log is read, and is reported then.
        with suppress(OSError), closing(Content(files.open_raw(Path(path)), lambda _: None)) as content:
            if content.is_small:
                self._inputs.count(log.files[0].size)
                parts = logs_in(content.take_head(), log.source, self._now)
                return [_input_log(f"{path}#{part.name}", path, log.source, part) for part in parts]
        return [log]

    def _file_blocks(self, path: Path, source: Source) -> Iterator[bytes]:
        return Content(files.open_raw(path), self._inputs.count).blocks(source.dialect, self._max_line)


def _input_log(name: str, path: str, source: Source, part: JoinedLog) -> InputLog:
    return InputLog(name, part.daemon, source, [InputFile(path, 0, blocks) for blocks in part.files])
