"""What a one-shot command reads: each host's logs, as files or as text from standard input."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from exporter.config.settings import STDIN, Settings, Source
from exporter.errors import ExporterError, UsageError
from exporter.follow import files
from exporter.follow.discovery import Entry, layout, list_logs, name_of
from exporter.parse import paste
from exporter.parse.lines import LineCutter
from exporter.parse.lognames import UNKNOWN
from exporter.pipeline.places import NOT_A_LOG, Host, Place, cannot_read, looks_like_a_log, no_logs, places_of


@dataclass
class InputFile:
    path: str
    size: int  # 0 for a stream
    blocks: Callable[[], Iterator[bytes]]
    # Filled in as it is read.
    header: str = ""
    empty: bool = True
    failed: bool = False


@dataclass
class InputLog:
    name: str
    daemon: str
    source: Source
    files: list[InputFile]


@dataclass
class Inputs:
    hosts: dict[Host, list[InputLog]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # path, and why
    errors: list[str] = field(default_factory=list)
    bytes_read: int = 0  # as stored, for a progress bar

    @property
    def logs(self) -> list[InputLog]:
        return [log for logs in self.hosts.values() for log in logs]

    @property
    def size(self) -> int:
        return sum(file.size for log in self.logs for file in log.files)


def find_inputs(settings: Settings, now: float) -> Inputs:
    finder = _Finder(settings, now)
    for source in settings.sources:
        finder.add(source)
    return finder.finish()


class _Finder:
    def __init__(self, settings: Settings, now: float) -> None:
        self._max_line, self._now = settings.limits.line_bytes, now
        self._inputs = Inputs()
        self._entries: dict[tuple[Host, Path, str], tuple[Source, dict[str, Entry]]] = {}

    def add(self, source: Source) -> None:
        path = source.path
        try:
            if path == STDIN:
                if sys.stdin is None:
                    raise UsageError("standard input is closed; give a log file or folder")
                return self._add_text(source, sys.stdin.buffer, "-")
            if stat.S_ISFIFO(path.stat().st_mode):  # as from the shell's <(ssh host cat ...)
                return self._add_text(source, path.open("rb"), str(path))
            found = layout(path, source.names)
            if found.only and not name_of(found.only, source.names).daemon:
                self._require_readable_name(source, found.only)
                return self._add_text(source, files.open_raw(path), str(path))
        except FileNotFoundError as error:
            raise UsageError(cannot_read(path, error)) from None
        except OSError as error:
            raise ExporterError(cannot_read(path, error)) from None
        if found.only:
            self._require_readable_name(source, found.only)
        errors = len(self._inputs.errors)
        if not sum(self._add_place(host, place) for host, place in places_of(source, found)):
            raise ExporterError(self._inputs.errors[errors] if self._inputs.errors[errors:] else no_logs(path))
        return None

    def finish(self) -> Inputs:
        for (host, folder, name), (source, entries) in self._entries.items():
            ordered = files.oldest_first(list(entries.values()), partial(source.dialect.first_time, now=self._now))
            members = [
                InputFile(str(e.path), e.status.st_size, partial(self._file_blocks, e.path, source)) for e in ordered
            ]
            log = InputLog(str(folder / name), ordered[0].name.daemon or UNKNOWN, source, members)
            self._inputs.hosts.setdefault(host, []).append(log)
        return self._inputs

    def _require_readable_name(self, source: Source, file: str) -> None:
        if why := name_of(file, source.names).skipped:
            raise UsageError(
                f"{source.path} is not read ({why}); give a daemon's log, such as MasterLog, or its folder"
            )

    def _add_place(self, host: Host, place: Place) -> int:
        """Returns how many files it has."""
        inputs, source = self._inputs, place.source
        try:
            listing = list_logs(place.folder, source.names, place.only)
        except OSError as error:
            if os.path.isdir(place.folder):  # else it is a link to a file or to nothing
                inputs.errors.append(cannot_read(place.folder, error))
            return 0
        inputs.skipped |= {str(place.folder / file): why for file, why in listing.skipped.items() if not place.only}
        for file, failure in listing.failed.items():
            if name_of(file, source.names).daemon:
                inputs.errors.append(cannot_read(place.folder / file, failure))
        count = 0
        for name, entries in listing.logs.items():
            present = {entry.file for entry in entries}
            for entry in entries:
                if place.only and entry.file != place.only:
                    continue
                if not place.only and entry.file.endswith(".gz") and entry.file[:-3] in present:
                    inputs.skipped[str(entry.path)] = "compressed copy of a file that is read"
                elif entry.name.daemon or self._is_a_log(entry, source):
                    self._entries.setdefault((host, place.folder, name), (source, {}))[1][entry.file] = entry
                    count += 1
        inputs.skipped.pop(str(place.folder), None)
        return count

    def _is_a_log(self, entry: Entry, source: Source) -> bool:
        try:
            head = files.head_lines(entry.path)
            if looks_like_a_log(paste.repair(head, source.dialect), source.dialect, self._now):
                return True
            self._inputs.skipped[str(entry.path)] = NOT_A_LOG
        except OSError as error:
            self._inputs.skipped[str(entry.path)] = cannot_read("it", error)
        return False

    def _add_text(self, source: Source, file: IO[bytes], path: str) -> None:
        """Text with no name to go by. If it is small, it may be a mail that quotes several logs."""
        blocks = self._blocks(file, source)
        first, second = next(blocks, b""), next(blocks, None)
        logs = self._inputs.hosts.setdefault(Host(source.host, source.installation), [])
        if second is not None:
            size = os.fstat(file.fileno()).st_size
            logs.append(
                InputLog(path, UNKNOWN, source, [InputFile(path, size, lambda: _chain([first, second], blocks))])
            )
            return
        parts = [part for part in paste.sections(first, source.dialect) if source.dialect.stamps.search(part[1])]
        for number, (daemon, text) in enumerate(parts or [("", first or b"?\n")]):
            logs.append(
                InputLog(f"{path}#{number}", daemon or UNKNOWN, source, [InputFile(path, 0, partial(iter, [text]))])
            )

    def _file_blocks(self, path: Path, source: Source) -> Iterator[bytes]:
        yield from self._blocks(files.open_raw(path), source)

    def _blocks(self, raw: IO[bytes], source: Source) -> Iterator[bytes]:
        """Whole lines. Input of the size of a mail comes as one block, with a mail's damage undone."""
        cutter = LineCutter(self._max_line)
        with raw, files.gzip_errors():
            counted = io.BufferedReader(_Counted(raw, self._inputs))
            compressed = counted.peek(2).startswith(files.GZIP_MAGIC)
            # One step of unpacking at a time, so that all before any damage is counted.
            read = files.unzipped(counted).read1 if compressed else counted.read
            head = b""
            try:
                while len(head) <= paste.MAX_PASTE and (data := read(files.BLOCK)):
                    head += data
            except Exception:
                yield cutter.feed(head)
                raise
            if len(head) <= paste.MAX_PASTE:
                raw.close()  # a host can have more logs than a process has descriptors
                lines = [paste.repair(paste.whole_lines(head), source.dialect)]
                del head, data
                yield lines.pop()
                return
            yield cutter.feed(head)
            del head
            while data := read(files.BLOCK):
                yield cutter.feed(data)
            yield cutter.flush()


class _Counted(io.RawIOBase):
    def __init__(self, file: IO[bytes], inputs: Inputs) -> None:
        self._file, self._inputs = file, inputs

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count: int = self._file.readinto(buffer) or 0  # type: ignore[attr-defined]
        self._inputs.bytes_read += count
        return count


def _chain(first: list[bytes], rest: Iterator[bytes]) -> Iterator[bytes]:
    while first:
        yield first.pop(0)
    yield from rest
