"""One log's lines in, events out. Only the lines that the scanner finds are ever parsed."""

from __future__ import annotations

import re
from dataclasses import field
from operator import itemgetter

from exporter.classify.correlator import Correlator
from exporter.classify.lastlines import LastLines, Line, lines_before, misconfiguration, recent
from exporter.classify.laterlines import LaterLines, LaterLinesState, can_follow
from exporter.classify.matcher import Matcher, Matchers
from exporter.classify.message import Message
from exporter.classify.processes import MAX_PROCESSES, Process
from exporter.classify.quotations import built_in_quotations
from exporter.classify.runs import RunsState
from exporter.classify.sniff import sniff_daemon
from exporter.events.event import Event, Origin
from exporter.events.families import OtherError
from exporter.events.lifecycle import FatalError
from exporter.parse.header import BlockTimes, Dialect
from exporter.parse.lines import MAX_LINE
from exporter.parse.lognames import SHORT_LIVED, UNKNOWN
from exporter.parse.secrets import KEPT_TEXT, cut_secrets
from exporter.records import dataclass

_AT_ONCE = 1024  # So many lines are parsed together, which bounds the memory for a block of short ones.
_BREAK = ord("\n")  # A number is quicker to search for than bytes.
_SNIFF_BYTES = 1 << 20
_MANY_LINES = 600  # This is in bytes.
_STOCK_STAMP = re.compile(rb"[01]?\d/\d\d?(?:/\d\d)? \d\d:\d\d:\d\d[ .]")
_HAS_DATE = re.compile(rb"/\d\d? \d\d:")  # This is much quicker to search for.


@dataclass
class StreamState:
    daemon: str = UNKNOWN
    time: float = 0.0  # This is the time of the last line with a header, and 0 while there was none.
    pid: bytes = b""  # This is that line's pid.
    sniffed: int = 0
    processes: dict[bytes, Process] = field(default_factory=dict)
    runs: RunsState = field(default_factory=RunsState)
    later_lines: LaterLinesState = field(default_factory=LaterLinesState)
    last_lines: list[Line] = field(default_factory=list)  # The next block may begin with the daemon's end.


@dataclass(frozen=True)
class StreamOptions:
    matchers: Matchers
    dialect: Dialect = field(default_factory=Dialect)
    number_lines: bool = False
    max_line: int = MAX_LINE
    max_processes: int = MAX_PROCESSES
    number_routine: bool = False  # Routine facts get their line numbers too.


class LogStream:
    """A stream spans all files of a log, so a failure can straddle a rotation. `state` is all that needs saving."""

    def __init__(self, log: str, state: StreamState, options: StreamOptions) -> None:
        self.state, self.options = state, options
        self.next_line = 1  # This is the number of the line after the last block, if lines are numbered.
        self.stamps = options.dialect.stamp_reader(0.0)
        self._correlator = Correlator(
            Origin(state.daemon, log, log), state.processes, state.runs, options.max_processes
        )
        self._match_header = options.dialect.header.match
        # In the block in hand, the offsets up to which `state.time` and `next_line` are current.
        self._timed_to = self._numbered_to = 0

    def start_file(self) -> None:
        """Count lines from 1 again, and find the header form anew."""
        self.next_line, self.stamps = 1, self.options.dialect.stamp_reader(0.0)

    def feed(self, block: bytes, now: float, file: str, first_line: int = 1, serial: int = 0) -> list[Event]:
        """`block` is whole lines. `now` only places stamps that have no year, or fall in a repeated hour."""
        state = self.state
        if state.daemon == UNKNOWN and state.sniffed < _SNIFF_BYTES:
            state.sniffed += len(block)
            state.daemon = sniff_daemon(block)
        self.stamps.now = now
        later = state.later_lines
        is_another_file = later.file != file or later.serial not in (0, serial)
        events = self._release_lines() if is_another_file else []  # No message spans two files.
        first_line = later.line if later.held else first_line
        events += self._read(*self._join(block, is_last=False), file, first_line, serial)
        if later.held:
            later.file, later.line, later.serial = file, self.next_line, serial
            self._note_held_lines()
        return events

    def release(self, *, for_good: bool = True) -> list[Event]:
        """The events that were waiting for a line that has not come."""
        events = self._release_lines()
        self._correlator.release(for_good=for_good)
        return events + self._drain()

    def _join(self, block: bytes, *, is_last: bool) -> tuple[bytes, list[int]]:
        """The held lines and the block with one message on each line, and where the scanner finds something in that."""
        later, options = self.state.later_lines, self.options
        block, later.held, matcher = later.held + block, b"", options.matchers.of(self.state.daemon)
        hits, openings = matcher.find(block)
        if not openings:
            return block, hits
        lines = LaterLines(later, matcher, options.dialect, self.stamps, options.max_line)
        joined = lines.join(block, openings, is_last=is_last)
        return joined, hits if joined is block else matcher.find(joined)[0]

    def _note_held_lines(self) -> None:
        """The log has reached the first of them, and the process that wrote it has something to release."""
        state, held = self.state, self.state.later_lines.held
        if self.options.number_lines:
            self.next_line += held.count(b"\n")
        self._timed_to = 0
        self._catch_up(held, held.index(b"\n") + 1, BlockTimes(self.options.dialect, self.stamps, held, state.time))
        state.processes.setdefault(state.pid, Process(state.time))

    def _release_lines(self) -> list[Event]:
        later, next_line = self.state.later_lines, self.next_line
        if not later.held:
            return []
        self.stamps.now = self.stamps.now or self.state.time  # After a restart, no block has brought the time yet.
        events = self._read(*self._join(b"", is_last=True), later.file, later.line, later.serial)
        self.next_line = next_line
        return events

    def _read(self, block: bytes, hits: list[int], file: str, first_line: int, serial: int) -> list[Event]:
        state, origin = self.state, self._correlator.origin
        if (origin.daemon, origin.file, origin.serial) != (state.daemon, file, serial):
            origin = Origin(state.daemon, origin.log, file, serial)
            self._correlator = Correlator(origin, state.processes, state.runs, self.options.max_processes)
        self._timed_to, self._numbered_to, self.next_line = 0, 0, first_line
        times = BlockTimes(self.options.dialect, self.stamps, block, state.time)
        self._scan(block, hits, times)
        number = self._number(block, len(block)) if self.options.number_lines else 0
        self._catch_up(block, len(block), times)
        if state.daemon not in SHORT_LIVED:
            last_lines = lines_before(block, len(block), number, self.options.dialect, state.last_lines)
            state.last_lines = recent(last_lines, state.time, self.options.dialect, self.stamps)
        if state.time:
            self._correlator.advance(state.time)
        return self._drain()

    def recognises(self, line: bytes) -> bool:
        header = self.options.dialect.header.match(line)
        matcher = self.options.matchers.of(self.state.daemon)
        message = header and matcher.read(line[header.end() :])
        # The beginning of a line that a rule knows can pass for some other error.
        return bool(message and not message.ignored and not isinstance(message.fact, OtherError))

    def _scan(self, block: bytes, hits: list[int], times: BlockTimes) -> None:
        matcher = self.options.matchers.of(self.state.daemon)
        starts, lines = _lines_at(hits, block, self.options.max_line)
        for at in range(0, len(lines), _AT_ONCE):
            self._take_lines(matcher, lines[at : at + _AT_ONCE], starts[at : at + _AT_ONCE], block, times)

    def _take_lines(
        self, matcher: Matcher, lines: list[bytes], starts: list[int], block: bytes, times: BlockTimes
    ) -> None:
        """This is where the time goes. Each step takes all lines before the next begins, which is a quarter faster."""
        fields = self.options.dialect.split(lines)
        messages = matcher.read_all(map(itemgetter(-1), fields))
        take, numbering, read_stamp = self._correlator.take, self.options.number_lines, self.stamps.read
        last_stamp, last_time, routine = b"", None, self.options.number_routine
        for line, start, (stamp, tagged_pid, job, shadow_pid, text) in zip(lines, starts, fields, strict=True):
            message = messages[text]
            if message is None or not message.is_simple or len(line) > KEPT_TEXT:
                self._take_uncommon(matcher, message, line, block, start, times)
            elif not message.ignored:
                if stamp != last_stamp:
                    last_stamp, last_time = stamp, read_stamp(stamp, None)
                if (time := last_time or times.read(stamp, start)) is not None:
                    number = self._number(block, start) if numbering and (message.quotable or routine) else 0
                    take(message, shadow_pid or tagged_pid, job, time, number, line)

    def _number(self, block: bytes, start: int) -> int:
        """The number of the line that starts there."""
        since, self._numbered_to = self._numbered_to, start
        if start - since < _MANY_LINES:
            self.next_line += block.count(b"\n", since, start)
        else:  # `count` looks at each byte in turn, and `replace` is three times as fast
            self.next_line += start - since - len(block[since:start].replace(b"\n", b""))
        return self.next_line

    def _take_uncommon(
        self, matcher: Matcher, message: Message | None, line: bytes, block: bytes, start: int, times: BlockTimes
    ) -> None:
        """The line is long, or has no header, or a message that is not simple or that no rule knows."""
        header = self._match_header(line)
        if header is None:
            if message := matcher.read(line, headerless=True):
                self._catch_up(block, start, times)
                if self.state.time:
                    number = self._number(block, start) if self.options.number_lines else 0
                    self._take_all(matcher, message, self.state.pid, b"", self.state.time, number, line)
            return
        begins = start
        if message is None or isinstance(message.fact, OtherError):
            # Some messages lack their line break, and the line that hit may be the one glued on.
            glued = _HAS_DATE.search(line, header.end()) and _STOCK_STAMP.search(line, header.end())
            second = self._match_header(line[glued.start() :]) if glued else None
            if second and self._is_glued(second, header) and (following := matcher.read(second.string[second.end() :])):
                begins += len(line) - len(second.string)
                line, header, message = second.string, second, following
            if message is None:
                return
        stamp, (pid, job) = header[1], _pid_and_job(header)
        if (time := self.stamps.read(stamp, None) or times.read(stamp, start)) is not None:
            is_quoted = self.options.number_lines and (message.quotable or message.also or self.options.number_routine)
            number = self._number(block, start) if is_quoted else 0
            given_out = len(self._correlator.out)
            self._take_all(matcher, message, pid, job, time, number, line)
            if self.state.daemon not in SHORT_LIVED and (end := message.that_looks_back()):
                before = lines_before(block, begins, number, self.options.dialect, self.state.last_lines)
                self._explain_end(matcher, end.rule.kind, given_out, header[2] or b"", before)

    def _explain_end(self, matcher: Matcher, kind: object, since: int, pid: bytes, before: list[Line]) -> None:
        """Add what led to the daemon's end, which is among the events from `since` on."""
        out = self._correlator.out
        at = next(at for at in range(since, len(out)) if type(out[at].fact) is kind)
        end = out[at]
        out[at : at + 1] = LastLines(matcher, self.options.dialect, self.stamps).of(end, pid, before)
        if isinstance(end.fact, FatalError) and (setting := misconfiguration(end.fact)):
            out.insert(at, end._replace(fact=setting))

    def _is_glued(self, second: re.Match[bytes], first: re.Match[bytes]) -> bool:
        """A header within a line can also be part of what the daemon quotes."""
        return can_follow(second, first, self.stamps) and not built_in_quotations().of(first.string[first.end() :])

    def _take_all(
        self, matcher: Matcher, first: Message, pid: bytes, job: bytes, time: float, number: int, line: bytes
    ) -> None:
        """Hand on what each rule makes of the line, with its secrets cut, and then the same for a line glued to it."""
        message: Message | None = first
        while message:
            kept, glued = cut_secrets(line)[:KEPT_TEXT], False
            while message:
                if not message.ignored:
                    self._correlator.take(message, pid, job, time, number, kept)
                glued |= message.rule.unterminated
                message = message.also
            if glued and (own := self._match_header(line)) and (stamp := _STOCK_STAMP.search(line, own.end())):
                line = line[stamp.start() :]
                if following := self._match_header(line):
                    message, (pid, job) = matcher.read(line[following.end() :]), _pid_and_job(following)

    def _catch_up(self, block: bytes, end: int, times: BlockTimes) -> None:
        """Take time and process from the last header before `end`."""
        start, self._timed_to = self._timed_to, end
        for _ in range(8):  # A few lines may have a stamp that is no date.
            header = self.options.dialect.last_header(block, start, end)
            if header is None:
                return
            if (time := self.stamps.read(header[1], None) or times.read(header[1], header.start())) is not None:
                self.state.time, self.state.pid = time, _pid_and_job(header)[0][:32]
                return
            end = header.start()

    def _drain(self) -> list[Event]:
        out = self._correlator.out[:]
        self._correlator.out.clear()
        return out


def _pid_and_job(header: re.Match[bytes]) -> tuple[bytes, bytes]:
    _, tagged_pid, job, shadow_pid = header.groups(b"")
    return shadow_pid or tagged_pid, job


def _lines_at(hits: list[int], block: bytes, max_line: int) -> tuple[list[int], list[bytes]]:
    """The lines that hold these offsets, and where each starts."""
    starts, lines, end = [], [], 0
    for hit in hits:
        if hit > end:
            start, end = block.rfind(_BREAK, 0, hit) + 1, block.find(_BREAK, hit)
            starts.append(start)
            lines.append(block[start:end])
    if lines and max(map(len, lines)) > max_line:
        lines = [line[:max_line] for line in lines]
    return starts, lines
