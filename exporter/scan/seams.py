"""Find the places where one file may end and the next begin, in logs that were joined by `cat` or `tail`.

A seam is only a suspicion, since one real log has banners and steps of the clock too. `joined` decides.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from exporter.classify.sniff import sniff_daemon
from exporter.parse.header import Dialect
from exporter.parse.lognames import UNKNOWN
from exporter.records import dataclass
from exporter.scan.spool import Spool

_JITTER = 2.0  # The processes that share a log write up to this many seconds out of order.
_LONGEST_HEADER = 100
_BANNER = re.compile(rb"\*\* \S+ \((?:CONDOR|condor)_(\w+)\) STARTING UP")
_BEFORE_BANNER = re.compile(rb"(?:\*{20}|Setting maximum file descriptors)")
_NEW_FILE = re.compile(rb"Now in new log file (?:.*[/\\])?([^\r\n]+)")
_END_OF_FILE = re.compile(rb'Saving log file to ".*\n')
_TAIL_TITLE = re.compile(rb"==> (?:.*[/\\])?(.+) <==\r?\n")
_MATCH = rb"(?:Matched|Rejected) \d+\.\d+ "
_TRANSFER = rb"(?:\(peer stats from \w+\): )?File Transfer (?:Up|Down)load: "
_PROBE = rb"my_popenv: Failed to exec \S*java|JavaDetect: |DockerProc::Detect|DockerAPI::detect"


class _Form(NamedTuple):
    """A form describes a file that has stamps, but is not read in a folder."""

    words: tuple[bytes, ...]  # Its first message has one of these, which are quick to search for.
    first: bytes
    following: bytes = b""  # Without a pattern, the file goes on while the header stays that of the same process.


_UNREAD_FILES = {
    "ProcLog": _Form((b" : ",), rb": ", rb": "),
    "MatchLog": _Form((b"Matched ", b"Rejected "), _MATCH, _MATCH),
    "XferStatsLog": _Form((b"File Transfer ",), _TRANSFER, _TRANSFER),
    "SchedAuditLog": _Form((b") Command=",), rb"Command=\w+, peer="),
    "StarterLog.testing": _Form((b"my_popenv: ", b"JavaDetect: ", b"DockerProc::", b"DockerAPI::"), _PROBE),
}


@dataclass
class Seam:
    """A seam is an offset, with the signs that another file begins there."""

    offset: int
    line: int = 0  # This many lines come before it.
    title: str | None = None  # A person or `tail` announced this file; prose that names none gives ''.
    new_file: str = ""  # HTCondor says that it has begun this file.
    banner: str = ""  # This subsystem starts here, in lower case.
    resembles: str = ""  # The lines from here on have the form of this file, which is not read.
    goes_back: bool = False  # The time is earlier than on the line before.


class SeamFinder:
    """The finder goes through a spool once, and loops over single lines only near a sign."""

    def __init__(self, dialect: Dialect, now: float) -> None:
        self._dialect, self._stamps = dialect, dialect.stamp_reader(now)
        self._time, self._pid = 0.0, b""
        self._block = b""
        self._seams: dict[int, Seam] = {}

    def find(self, spool: Spool, titles: Mapping[int, str | None]) -> Iterator[Seam]:
        """Yield the seams in order. `titles` has those that are known already, by offset."""
        offset = line = 0
        for block in spool.blocks(0, spool.size):
            self._block, self._seams = block, {}
            for at, title in titles.items():
                if offset <= at < offset + len(block):
                    self._seam(at - offset).title = title
            self._find_marks()
            self._find_unread_files()
            self._find_steps_back()
            counted = 0
            for at, seam in sorted(self._seams.items()):
                line, counted = line + block.count(b"\n", counted, at), at
                seam.offset, seam.line = offset + at, line
                yield seam
            offset, line = offset + len(block), line + block.count(b"\n", counted)
            self._pid = self._pid_before(len(block))

    def _seam(self, at: int) -> Seam:
        return self._seams.setdefault(at, Seam(at))

    def _line_start(self, at: int) -> int:
        return self._block.rfind(b"\n", 0, at) + 1

    def _starts_message(self, at: int) -> bool:
        header = self._dialect.header.match(self._block, self._line_start(at))
        return header is not None and header.end() == at

    def _pid_before(self, at: int) -> bytes:
        header = self._dialect.last_header(self._block, 0, at)
        return header[2] or b"" if header else self._pid

    def _find_marks(self) -> None:
        block = self._block
        for found in _TAIL_TITLE.finditer(block):
            if found.start() == self._line_start(found.start()):
                self._seam(found.start()).title = found[1].decode(errors="replace")
        for found in _NEW_FILE.finditer(block):
            if self._starts_message(found.start()):
                self._seam(self._line_start(found.start())).new_file = found[1].decode(errors="replace").strip()
        for found in _END_OF_FILE.finditer(block):
            if self._starts_message(found.start()):
                self._seam(found.end())
        for found in _BANNER.finditer(block):
            if self._starts_message(found.start()):
                self._seam(self._start_of_banner(found.start())).banner = found[1].decode().lower()

    def _start_of_banner(self, at: int) -> int:
        """A daemon writes a row of stars before its name, and may set its limits before that."""
        start = self._line_start(at)
        for _ in range(2):
            earlier = self._line_start(max(0, start - 1))
            if found := _BEFORE_BANNER.search(self._block, earlier, start):
                start = min(self._headers_that_end_at(found.start()), default=start)
        return start

    def _headers_that_end_at(self, at: int) -> Iterator[int]:
        """A full disk leaves a file's last line unfinished, and then the next file begins in the middle of it."""
        line = self._line_start(at)
        for start in (line,) if self._starts_message(at) else range(max(line, at - _LONGEST_HEADER), at):
            if (header := self._dialect.header.match(self._block, start)) and header.end() == at:
                yield start

    def _find_unread_files(self) -> None:
        block, header_at = self._block, self._dialect.header.match
        for file, (words, first, following) in _UNREAD_FILES.items():
            end, is_first = 0, re.compile(first).match
            for at in sorted(found.start() for word in words for found in re.finditer(re.escape(word), block)):
                start = self._line_start(at) if at >= end else -1
                if start < 0 or not (header := header_at(block, start)) or not is_first(block, header.end()):
                    continue
                end = self._end_of_run(header, re.compile(following))
                if file != "StarterLog.testing" or self._is_a_probe(header, end):
                    self._seam(start).resembles = file
                    self._seam(end)

    def _end_of_run(self, first: re.Match[bytes], following: re.Pattern[bytes]) -> int:
        """Return the end of the lines that have the form `following`, and the same kind of header as the first."""
        block, at = self._block, first.start()
        while at < len(block):
            header = self._dialect.header.match(block, at)
            if not header or not following.match(block, header.end()):
                break
            if not following.pattern and (header[2], b"(cid:" in header[0]) != (first[2], b"(cid:" in first[0]):
                break
            at = block.index(b"\n", at) + 1
        return at

    def _is_a_probe(self, first: re.Match[bytes], end: int) -> bool:
        """The probe is a process of its own that runs no job. Daemons look for Java and Docker in the same words."""
        is_new_process = bool(first[2]) and first[2] != self._pid_before(first.start())
        return is_new_process and sniff_daemon(self._block[first.start() : end]) == UNKNOWN

    def _find_steps_back(self) -> None:
        block, read, before = self._block, self._stamps.read, self._time
        count, steps = 0, {}
        for stamp, same in groupby(self._dialect.all_stamps(block)):
            if (time := read(stamp, before)) is not None:
                if time < before:
                    steps[count] = before - time
                before = time
            count += len(list(same))
        self._time = before
        for number, found in enumerate(self._dialect.stamps.finditer(block) if steps else ()):
            if number in steps and (steps[number] > _JITTER or found.start() in self._seams):
                self._seam(found.start()).goes_back = True
