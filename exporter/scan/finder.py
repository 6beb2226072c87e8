"""Find the logs under a one-shot command's PATHs, and the hosts that they belong to."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import cached_property, partial
from typing import IO, TYPE_CHECKING, cast

from exporter.config.settings import STDIN, Settings, Source
from exporter.errors import ExporterError, UsageError
from exporter.follow.discovery import (
    Listing,
    describe_strays,
    host_of_archive,
    is_a_copys_tag,
    is_on_the_way,
    is_rotated_away,
    layout,
    list_logs,
    may_be_a_host,
    name_of,
)
from exporter.hosts.places import HostKey, Place, cannot_read, no_logs, places_of
from exporter.parse.lognames import ARCHIVE, UNKNOWN, read_name, unpacked_name
from exporter.parse.paste import MAX_PASTE
from exporter.parse.secrets import printable
from exporter.scan.blocks import Content
from exporter.scan.grouping import Found, Group, group
from exporter.scan.inputs import NO_LOGS, UNREAD_FOLDER, InputFile, InputLog, Inputs
from exporter.scan.logfiles import LogFiles, begins_as_syslog, holds_syslog
from exporter.scan.pastes import logs_in
from exporter.scan.stored import StoredFile, is_an_archive, unpacked_head
from exporter.scan.unreadable import why_unread

if TYPE_CHECKING:
    from exporter.scan.joined import JoinedLog
    from exporter.scan.syslog_inputs import SyslogInputs

_DEAD_LINK = "is a link to a file that is not here"
_DEEPEST = 4  # A host's folder may have its logs in var/log/condor.
_FIRST_BLOCK = 1 << 20  # bzip2 gives nothing before it has a whole block.


def find_inputs(settings: Settings, now: float) -> Inputs:
    """Find the logs of all PATHs. Raises ExporterError if there are none."""
    finder = _Finder(settings, now)
    for source in settings.sources:
        finder.add(source)
    return finder.finish()


class _Finder:
    """The finder goes through the PATHs, and then groups their files into logs."""

    def __init__(self, settings: Settings, now: float) -> None:
        self._max_line, self._now = settings.limits.line_bytes, now
        self._inputs, self._has_one_path = Inputs(), len(settings.sources) == 1
        self._files = LogFiles(self._inputs, self._max_line, now)
        self._paths = [source.path for source in settings.sources]
        self._paths_of = Counter(source.host for source in settings.sources)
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
            if (
                stat.S_ISREG(mode)
                and path.suffix.lower() == ".json"
                and holds_syslog(StoredFile.on_disk(path, name_of("", ()), 0))
            ):
                return self._add_stream(source, path.open("rb"), str(path))
            found = layout(path, source.names)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise UsageError(cannot_read(path, error)) from None
        except OSError as error:
            raise ExporterError(why_unread(path, error)) from None
        if found.only and (why := name_of(found.only, source.names).skipped) not in ("", ARCHIVE):
            self._inputs.skip(str(path), why)
            remedy = "give a daemon's log, such as MasterLog, or its folder"
            self._refusals.append(UsageError(f"{path} is not read ({why}); {remedy}"))
            return None
        (own_host, own), *others = places_of(source, found)
        own_files = self._add_place(own_host, own, found.hosts)
        files_of = {place: self._add_place(host, place) for host, place in others}
        if source.syslog:
            self._syslogs.add_journal(own_host, source)
        elif not own_files and not any(files_of.values()):
            self._inputs.unread[str(path)] = NO_LOGS
            self._inputs.warnings.append(no_logs(path))
            self._refusals.append(ExporterError(no_logs(path)))
        elif any(count for place, count in files_of.items() if place.is_host_folder) or not found.strays:
            if found.strays:
                self._inputs.warnings.append(describe_strays(found, source.host))
            for place in (place for place, count in files_of.items() if place.is_host_folder and not count):
                if may_be_a_host(place.folder.name) and (place.folder.is_dir() or not place.folder.exists()):
                    self._inputs.note_unread(str(place.folder), NO_LOGS)
        return None

    def finish(self) -> Inputs:
        inputs = self._inputs
        groups = list(group(list(self._files.found.values()), self._now, inputs.skipped))
        for host, folder, name, source, ordered in groups:
            if not ordered[0].name.daemon and any(map(holds_syslog, ordered)):
                contents = ((file.path, partial(self._content, file)) for file in ordered)
                self._syslogs.add_files(host, source, os.path.join(folder, name), contents)
                continue
            members = [InputFile(file.path, file.size, partial(self._file_blocks, file, source)) for file in ordered]
            log = InputLog(os.path.join(folder, name), ordered[0].name.daemon or UNKNOWN, source, members)
            may_be_a_paste = not ordered[0].name.daemon and members[0].size <= MAX_PASTE
            # A saved mail is named after its subject, which may name one of its logs.
            may_be_a_mail = len(members) == 1 and (may_be_a_paste or name.lower().endswith((".eml", ".mbox")))
            inputs.hosts.setdefault(host, []).extend(self._split(log, ordered[0]) if may_be_a_mail else [log])
        if "_syslogs" in vars(self):
            self._take_syslogs()
        if not inputs.hosts:
            raise ExporterError(inputs.errors[0]) if inputs.errors else self._refusals[0]
        self._warn_of_mixed_hosts(groups)
        return inputs

    @cached_property
    def _syslogs(self) -> SyslogInputs:
        from exporter.scan.syslog_inputs import SyslogInputs

        return SyslogInputs(self._now)

    def _take_syslogs(self) -> None:
        inputs, found = self._inputs, self._syslogs
        for host, daemon, source, files in found.logs():
            members = [InputFile(path, 0, blocks) for path, blocks in files]
            inputs.hosts.setdefault(host, []).append(InputLog(members[-1].path, daemon, source, members))
        inputs.errors += found.errors
        inputs.warnings += found.warnings
        for path, what in found.unread.items():
            self._inputs.note_unread(path, what)
        inputs.skipped |= found.skipped
        self._refusals += [ExporterError(f"{path} {what}") for path, what in (found.unread | found.skipped).items()]

    def _warn_of_mixed_hosts(self, groups: list[Group]) -> None:
        first: dict[HostKey, str] = {}
        for host, folder, name, *_ in groups:
            if name == "MasterLog" and first.setdefault(host, folder) != folder:
                self._inputs.warnings.append(
                    f"{first[host]} and {folder} are both read as the host {host.name}; if they are from two hosts, "
                    "give the folder above them, or name each under `logs` in the configuration"
                )
                return

    def _add_place(self, host: HostKey, place: Place, hosts: Collection[str] = (), depth: int = 0) -> int:
        """Add the logs of one folder, and return how many files they have, readable or not. `hosts` lie in it."""
        inputs, source = self._inputs, place.source
        try:
            listing = list_logs(place.folder, place.names, place.only)
        except OSError as error:
            if not os.path.isdir(place.folder):  # It is a link to a file or to nothing.
                return 0
            inputs.errors.append(cannot_read(place.folder, error))
            return 1
        skipped = {} if place.only or place.guests else listing.skipped
        for file, why in skipped.items():
            is_left_over = read_name(file).daemon in source.syslog
            self._inputs.skip(str(place.folder / file), "its daemon now logs to syslog" if is_left_over else why)
        count, archives = 0, [file for file, why in listing.skipped.items() if why == ARCHIVE]
        for file, failure in listing.failed.items():
            if name_of(file, place.names).daemon and place.only in ("", file):
                inputs.errors.append(cannot_read(place.folder / file, failure))
                count += 1
        for entries in listing.logs.values():
            present = {entry.file for entry in entries}
            for entry in entries:
                if place.only and entry.file != place.only:
                    continue
                stored = StoredFile.on_disk(entry.path, entry.name, entry.status.st_size)
                if not place.only and entry.is_packed and unpacked_name(entry.file) in present:
                    inputs.skipped[stored.path] = "compressed copy of a file that is read"
                elif (entry.is_packed or not entry.name.daemon) and _holds_an_archive(stored):
                    archives.append(entry.file)
                elif place.only or entry.name.daemon or self._files.is_a_log(stored, source):
                    self._files.add(Found(host, str(place.folder), source, stored))
                    count += 1
        self._note_dead_links(place, listing)
        folders = [file for file, why in skipped.items() if why == "a folder" and file not in hosts]
        count += self._add_folders(host, place, folders, depth, has_logs=bool(count))
        # Among others, an archive is a host as a folder is.
        are_hosts = bool(count or hosts or archives[1:] or self._paths_of[source.host] > 1)
        for file in archives:
            if place.only in ("", file) and not place.guests:
                count += self._add_archive_on_disk(host, place, file, are_hosts=are_hosts)
        inputs.skipped.pop(str(place.folder), None)
        return count

    def _note_dead_links(self, place: Place, listing: Listing) -> None:
        for path in (path for path, status in listing.statuses.items() if status is None):
            file = os.path.basename(path)
            is_wanted = name_of(file, place.names).daemon and place.only in ("", file)
            if is_wanted and file not in listing.failed and os.path.islink(path):
                self._inputs.skipped[path] = self._inputs.unread[path] = _DEAD_LINK

    def _add_folders(self, host: HostKey, place: Place, folders: list[str], depth: int, *, has_logs: bool) -> int:
        """Look for a host's logs further down, or else for rotated ones and those that no host has got."""
        if not has_logs:
            ways = filter(is_on_the_way, folders if place.is_host_folder and depth < _DEEPEST else ())
            return sum(self._add_place(host, place._replace(folder=place.folder / way), (), depth + 1) for way in ways)
        for folder in (place.folder / name for name in folders if may_be_a_host(name)):
            with suppress(OSError):
                names = (name_of(file, place.names) for file in os.listdir(folder))
                if any(name.daemon and not name.skipped for name in names):
                    self._inputs.unread[str(folder)] = UNREAD_FOLDER
        return sum(self._add_rotated(host, place, name) for name in folders if is_a_copys_tag(name))

    def _add_rotated(self, host: HostKey, place: Place, name: str) -> int:
        folder = place.folder / name
        try:
            logs = list_logs(folder, place.names).logs.values()
        except OSError:  # HTCondor keeps private folders there too.
            return 0
        entries = [entry for log in logs for entry in log if is_rotated_away(entry.name)]
        for entry in entries:
            stored = StoredFile.on_disk(entry.path, entry.name, entry.status.st_size)
            self._files.add(Found(host, str(folder), place.source, stored, is_packed=True))
            self._inputs.skipped.pop(str(folder), None)
        return len(entries)

    def _add_archive_on_disk(self, host: HostKey, place: Place, file: str, *, are_hosts: bool) -> int:
        path = place.folder / file
        try:
            if not stat.S_ISREG((status := path.stat()).st_mode):
                return 0
        except OSError as error:
            self._inputs.errors.append(cannot_read(path, error))
            return 1
        name = host_of_archive(file) if are_hosts and not place.is_host_folder else ""
        if place.only and are_hosts and not name and may_be_a_host(place.folder.name) and self._is_one_of_many(place):
            name = place.folder.name  # The shell has made this PATH of */logs.tar.gz.
        stored = StoredFile.on_disk(path, name_of(file, ()), status.st_size)
        host, is_named = host._replace(name=printable(name) or host.name), place.is_host_folder or bool(name)
        count = self._files.add_archive(host, place.source, stored, is_named=is_named)
        if name and not count and not place.only and not self._is_a_log_folder(place):
            self._inputs.note_unread(str(path), NO_LOGS)
        return count

    def _is_one_of_many(self, place: Place) -> bool:
        return any(path.name == place.only and path.parent != place.folder for path in self._paths)

    def _is_a_log_folder(self, place: Place) -> bool:
        return any(each.folder == str(place.folder) for each in self._files.found.values())

    def _add_archive_from_stream(self, source: Source, stream: IO[bytes], path: str) -> None:
        from exporter.scan.archives import MAX_HELD

        what, data = "standard input" if path == "-" else path, stream.read(MAX_HELD + 1)
        if len(data) > MAX_HELD:
            raise ExporterError(f"{what} is an archive of over {MAX_HELD >> 20} MiB; save it, and give that file")
        file = StoredFile(path, name_of("", ()), len(data), partial(io.BytesIO, data))
        if not self._files.add_archive(HostKey(source.host, source.installation), source, file):
            raise ExporterError(f"{what} is an archive without HTCondor logs")

    def _add_stream(self, source: Source, stream: IO[bytes], path: str) -> None:
        from exporter.scan.joined import split_logs
        from exporter.scan.spool import Spool

        if not stream.isatty():
            stream = buffered = io.BufferedReader(cast("io.RawIOBase", stream), _FIRST_BLOCK)
            with suppress(OSError):  # The reading reports it.
                if is_an_archive(unpacked_head(buffered.peek())):
                    return self._add_archive_from_stream(source, stream, path)
        content = Content(stream, self._inputs.count)
        if begins_as_syslog(content.first_bytes):
            host = HostKey(source.host, source.installation)
            return self._syslogs.add_files(host, source, path, [(path, lambda: content)])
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
        return None

    def _split(self, log: InputLog, file: StoredFile) -> list[InputLog]:
        """Turn a mail, or a small file whose name says nothing, into the logs that it holds."""
        path = log.files[0].path
        # A failure shows again when the log is read, and is reported then.
        with suppress(OSError), closing(Content(file.open(), lambda _: None)) as content:
            if content.is_small:
                self._inputs.count(log.files[0].size)
                parts = logs_in(content.take_head(), log.source, self._now)
                return [_input_log(f"{path}#{part.name}", path, log.source, part) for part in parts]
        return [log]

    def _file_blocks(self, file: StoredFile, source: Source) -> Iterator[bytes]:
        return self._content(file).blocks(source.dialect, self._max_line)

    def _content(self, file: StoredFile) -> Content:
        return Content(file.open(), self._inputs.count, file.largest)


def _holds_an_archive(file: StoredFile) -> bool:
    with suppress(OSError):  # The reading reports it.
        return is_an_archive(file.head())
    return False


def _input_log(name: str, path: str, source: Source, part: JoinedLog) -> InputLog:
    return InputLog(name, part.daemon, source, [InputFile(path, 0, blocks) for blocks in part.files])
