"""Split a text of several logs into the logs that their folder would have given.

The text is cut at its seams. A piece goes on with the file before it unless something shows that it is another, so one
real log stays whole. The files are then gathered into logs, oldest first.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from exporter.classify.sniff import DAEMONS_WITH_OWN_MESSAGES, SAMPLE_BYTES, find_clues, sniff_daemon
from exporter.config.settings import Source
from exporter.follow.discovery import name_of
from exporter.follow.files import BLOCK
from exporter.parse.lognames import DAEMONS, STANDARD_NAMES, UNKNOWN
from exporter.records import dataclass
from exporter.scan.seams import Seam, SeamFinder
from exporter.scan.spool import Spool

_UNREAD = "unread"  # This stands in place of the daemon of a file that a folder would skip.
_MAX_FILES = 20_000  # This bounds the memory. Whatever comes after so many goes with the last.
_WINDOW = 1 << 14  # A piece's first and last bytes say enough about it.
_CLUES_FOR_A_CHANGE = 3
_STANDARD_NAME = {daemon: name for name, daemon in STANDARD_NAMES.items()}
# These daemons' own logs can have the same lines as a file that is not read.
_ALSO_WRITTEN_BY = {
    "MatchLog": ("negotiator", UNKNOWN),
    "XferStatsLog": ("shadow", "starter"),
    "SchedAuditLog": ("schedd",),
}
_LOCAL_NAME = re.compile(rb"\*\* Configuration: subsystem:\w+ local:(\w+)")
_SLOT = re.compile(rb"DaemonCore: command socket at .*sock=(slot\d+(?:_\d+)?)_\d+_[\da-f]{4}")
_SAVED_AS = re.compile(rb'Saving log file to "(?:.*[/\\])?(.+)"\s*\Z')


class JoinedLog(NamedTuple):
    """A joined log is one log out of the text. Blank lines stand in for the others', so all keep their numbers."""

    name: str
    daemon: str
    files: list[Callable[[], Iterator[bytes]]]


@dataclass
class _File:
    """A file is a stretch of the text that one daemon wrote in one go."""

    seam: Seam
    end: int
    daemon: str
    name: str = ""  # This is the log's name without a rotation suffix, if anything tells it.
    first_time: float = 0.0
    last_time: float = 0.0


def split_logs(spool: Spool, titles: Mapping[int, str | None], source: Source, now: float) -> list[JoinedLog]:
    """Return the text's logs by name; there is always at least one. `titles` has files' names by offset."""
    splitter = _Splitter(spool, source, now)
    for seam, end in _pieces(SeamFinder(source.dialect, now).find(spool, titles), spool.size):
        splitter.add(seam, end)
    logs = _gather(splitter.finish()) or {(UNKNOWN, UNKNOWN): [_File(Seam(0), spool.size, UNKNOWN)]}
    return [
        JoinedLog(name, daemon, [partial(_blocks, spool, run) for run in _forward_runs(_oldest_first(files))])
        for (name, daemon), files in sorted(logs.items())
    ]


def _pieces(seams: Iterator[Seam], size: int) -> Iterator[tuple[Seam, int]]:
    """Yield each seam with the offset of the next."""
    for seam, following in pairwise(chain([Seam(0)], seams, [Seam(size)])):
        if following.offset > seam.offset:
            yield seam, following.offset


class _Splitter:
    """The splitter takes the pieces in order, and keeps one `_File` for each file that it can tell from the last."""

    def __init__(self, spool: Spool, source: Source, now: float) -> None:
        self._spool, self._source, self._now = spool, source, now
        self._files: list[_File] = []

    def add(self, seam: Seam, end: int) -> None:
        last = self._files[-1] if self._files else None
        if last and (len(self._files) >= _MAX_FILES or self._surely_continues(last, seam)):
            last.end = end
            return
        file = self._identify(seam, end, last)
        if last and self._was_mistaken(last, file):
            self._files[-1] = replace(file, seam=replace(last.seam, resembles=""))
        elif last and self._continues(last, file):
            last.end, last.name = end, last.name or file.name
            last.daemon = file.daemon if last.daemon == UNKNOWN else last.daemon
        else:
            self._files.append(file)

    def finish(self) -> list[_File]:
        """Return the files that are to be read, with their times."""
        files = [part for file in self._files for part in self._split_at_changes_of_daemon(file)]
        for file in files:
            self._date(file)
        return [file for file in files if file.daemon != _UNREAD and file.first_time]

    def _surely_continues(self, last: _File, seam: Seam) -> bool:
        """Decide the common cases without reading the piece."""
        if seam.title is not None:
            return False
        if last.seam.title:
            return True
        if seam.goes_back or seam.new_file:
            return False
        return seam.banner == last.daemon == "shadow" or last.daemon in _ALSO_WRITTEN_BY.get(seam.resembles, ())

    def _identify(self, seam: Seam, end: int, last: _File | None) -> _File:
        head = self._spool.read(seam.offset, min(end, seam.offset + _WINDOW))
        saved_as = _SAVED_AS.search(self._spool.read(max(seam.offset, end - 1024), end))
        told = (
            seam.title or seam.new_file or seam.resembles or (saved_as[1].decode(errors="replace") if saved_as else "")
        )
        name = name_of(told, self._source.names)
        if seam.title and last and b"==> " not in head[:300] and self._is_quoted_title(name.daemon, head, last):
            return _File(replace(seam, title=""), end, last.daemon)
        if (told and name.skipped) or (seam.banner == "tool" and not told):
            return _File(seam, end, _UNREAD, name.log)
        if name.daemon or not seam.banner:
            return _File(seam, end, name.daemon or self._sniff(seam, end, last), name.log)
        daemon = seam.banner if seam.banner in DAEMONS else UNKNOWN
        if slot := daemon == "starter" and _SLOT.search(head):
            return _File(seam, end, daemon, f"StarterLog.{slot[1].decode()}")
        # A second collector or schedd has a local name, and a log of its own.
        local = _LOCAL_NAME.search(head, 0, 2048)
        is_second = local and local[1].decode().lower() != daemon
        return _File(seam, end, daemon, name.log or (f"{local[1].decode()}Log" if local and is_second else ""))

    def _is_quoted_title(self, announced: str, head: bytes, last: _File) -> bool:
        """A message can end in a log's name too. Then the lines after it are still those of the daemon before."""
        if last.seam.title or last.daemon in (announced, UNKNOWN) or self._source.dialect.stamps.match(head):
            return False
        return {clue.daemon for clue in find_clues(head)} == {last.daemon}

    def _sniff(self, seam: Seam, end: int, last: _File | None) -> str:
        """Go by the earliest clues, because the piece may run on into another file."""
        for size in (_WINDOW // 8, _WINDOW, SAMPLE_BYTES):
            head = self._spool.read(seam.offset, min(end, seam.offset + size))
            votes = [clue.daemon for clue in find_clues(head)][: 2 * _CLUES_FOR_A_CHANGE - 1]
            if last and last.daemon in votes[:1]:
                return last.daemon
            if len(votes) >= _CLUES_FOR_A_CHANGE or len(head) < size:
                break
        return max(dict.fromkeys(votes), key=votes.count, default="") or sniff_daemon(head)

    def _continues(self, last: _File, file: _File) -> bool:
        seam = file.seam
        if seam.title or seam.new_file or file.daemon == _UNREAD:
            return False
        if file.daemon == UNKNOWN and not seam.banner:
            return last.daemon != _UNREAD or not seam.goes_back
        if last.daemon == UNKNOWN and not last.seam.banner:
            return not seam.goes_back and seam.title is None and not self._opens_a_new_file(seam)
        if seam.goes_back and file.daemon == last.daemon and not seam.banner and not file.name:
            return not self._ends_before(file, last)
        # An excerpt of a starter's log may begin or end without the line that names its slot.
        lacks_a_slot = file.daemon == "starter" and not (file.name and last.name) and not self._opens_a_new_file(seam)
        has_same_name = file.name == last.name or not (file.name or seam.banner) or lacks_a_slot
        return file.daemon == last.daemon and has_same_name and not seam.goes_back

    def _opens_a_new_file(self, seam: Seam) -> bool:
        """A banner says when its log was last touched, unless there was no log yet."""
        return bool(seam.banner) and b"last touched time unavailable" in self._spool.read(
            seam.offset, seam.offset + 1500
        )

    def _ends_before(self, file: _File, last: _File) -> bool:
        """An older file ends before the newer begins. After a step of the clock, a log covers the same time again."""
        self._date(file)
        self._date(last)
        return file.last_time <= last.first_time

    def _was_mistaken(self, last: _File, file: _File) -> bool:
        """An excerpt of a daemon's log can begin with lines that are also in a file that is not read."""
        seam = file.seam
        runs_on = not (seam.goes_back or seam.banner or seam.new_file or seam.title)
        return runs_on and last.daemon == _UNREAD and file.daemon in _ALSO_WRITTEN_BY.get(last.seam.resembles, ())

    def _date(self, file: _File) -> None:
        dialect, start = self._source.dialect, file.seam.offset
        times = (dialect.first_time(block, self._now) for block in self._spool.blocks(start, file.end, _WINDOW))
        file.first_time = file.first_time or next(filter(None, times), 0.0)
        file.last_time = file.first_time
        for size in (_WINDOW, BLOCK):
            tail = self._spool.read(max(start, file.end - size), file.end)
            if header := dialect.last_header(tail, 0, len(tail)):
                file.last_time = dialect.stamp_reader(self._now).read(header[1], 0.0) or file.first_time
                return

    def _split_at_changes_of_daemon(self, file: _File) -> Iterator[_File]:
        """A file without a banner that starts later than the last one ended leaves no seam, only other messages."""
        while later := self._later_daemon(file):
            yield replace(file, end=later.seam.offset)
            file = later
        yield file

    def _later_daemon(self, file: _File) -> _File | None:
        if file.seam.title or file.daemon not in {*DAEMONS_WITH_OWN_MESSAGES, _UNREAD}:
            return None
        tail = self._spool.read(max(file.seam.offset, file.end - _WINDOW), file.end)
        if f"(condor_{file.daemon.upper()}) pid".encode() in tail[-300:]:  # It ends with the daemon's own exit.
            return None
        last_clues = [clue.daemon for clue in find_clues(tail)[-_CLUES_FOR_A_CHANGE:]]
        if len(last_clues) < _CLUES_FOR_A_CHANGE or file.daemon in last_clues:
            return None
        own_to, foreign_from, offset = file.seam.offset, 0, file.seam.offset
        for block in self._spool.blocks(file.seam.offset, file.end, SAMPLE_BYTES // 2):
            for clue in find_clues(block):
                if clue.daemon == file.daemon:
                    own_to, foreign_from = offset + block.rfind(b"\n", 0, clue.offset) + 1, 0
                elif not foreign_from:
                    foreign_from = offset + block.index(b"\n", clue.offset) + 1
            offset += len(block)
        if not (at := self._likeliest_start(own_to, foreign_from)):
            return None
        lines = sum(block.count(b"\n") for block in self._spool.blocks(file.seam.offset, at))
        seam = Seam(at, file.seam.line + lines)
        return _File(seam, file.end, self._sniff(seam, file.end, None))

    def _likeliest_start(self, start: int, end: int) -> int:
        """Return the offset of the line whose header is least like the one before, or 0 if one process wrote all."""
        dialect = self._source.dialect
        stamps, best, before = dialect.stamp_reader(self._now), (False, -1.0, 0), None
        for block in self._spool.blocks(start, end):
            for found in dialect.stamps.finditer(block):
                header, time = dialect.header.match(block, found.start()), stamps.read(found[1], 0.0) or 0.0
                pid = header[2] if header else None
                if before and not (pid and pid == before[0]):
                    best = max(best, (pid != before[0], time - before[1], start + found.start()))
                before = (pid, time)
            start += len(block)
        return best[2]


def _gather(files: list[_File]) -> dict[tuple[str, str], list[_File]]:
    """Sort the files into logs, by name and daemon."""
    logs: dict[tuple[str, str], list[_File]] = {}
    for file in files:
        name = file.name or _STANDARD_NAME.get(file.daemon, UNKNOWN)
        if file.daemon == "starter" and not file.name:
            name = _free_starter_log(file, logs)
        logs.setdefault((name, file.daemon), []).append(file)
    return logs


def _free_starter_log(file: _File, logs: Mapping[tuple[str, str], list[_File]]) -> str:
    """Starters that ran at the same time wrote different logs, even if nothing names their slots."""
    name, number = "StarterLog", 1
    while (others := logs.get((name, "starter"))) and others[-1].last_time > file.first_time:
        number += 1
        name = f"StarterLog#{number}"
    return name


def _oldest_first(files: list[_File]) -> list[_File]:
    """Files that overlap in time are no rotations of each other, and keep the order that they came in."""
    ordered = sorted(files, key=lambda file: (file.first_time, file.last_time))
    overlap = any(earlier.last_time > later.first_time + 60 for earlier, later in pairwise(ordered))
    return files if overlap else ordered


def _forward_runs(files: list[_File]) -> list[list[_File]]:
    """Line numbers only go up within one `InputFile`, so a file from earlier in the text starts another."""
    runs: list[list[_File]] = []
    for file in files:
        if not runs or file.seam.offset < runs[-1][-1].end:
            runs.append([])
        runs[-1].append(file)
    return runs


def _blocks(spool: Spool, files: list[_File]) -> Iterator[bytes]:
    line = 0
    for file in files:
        blanks, line = file.seam.line - line, file.seam.line
        for block in spool.blocks(file.seam.offset, file.end):
            while blanks > BLOCK:
                blanks -= BLOCK
                yield b"\n" * BLOCK
            yield b"\n" * blanks + block
            blanks, line = 0, line + block.count(b"\n")
    spool.raise_failure_once()
