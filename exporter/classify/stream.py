"""One log's lines in, events out. Only the lines that the scanner finds are ever parsed."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from exporter.classify.correlator import Correlator
from exporter.classify.matcher import Matcher, Matchers
from exporter.classify.message import Message
from exporter.classify.processes import MAX_PROCESSES, Process
from exporter.classify.rule import Action
from exporter.classify.runs import RunsState
from exporter.classify.sniff import sniff_daemon
from exporter.events.event import Event, Origin
from exporter.events.families import OtherError
from exporter.parse.header import BlockTimes, Dialect
from exporter.parse.lines import MAX_LINE
from exporter.parse.lognames import UNKNOWN
from exporter.parse.secrets import cut_secrets

MAX_TEXT = 1024  # An event keeps this much of its line.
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


@dataclass(frozen=True)
class StreamOptions:
    matchers: Matchers
    dialect: Dialect = field(default_factory=Dialect)
    number_lines: bool = False
    max_line: int = MAX_LINE
    max_processes: int = MAX_PROCESSES


class LogStream:
    """A stream spans all files of a log, so a failure can straddle a rotation. `state` is all that needs saving."""

    def __init__(self, log: str, state: StreamState, options: StreamOptions) -> None:
        self.state, self.options = state, options
        self.next_line = 1  # This is the number of the line after the last block, if lines are numbered.
        self.stamps = options.dialect.stamp_reader(0.0)
        self._correlator = Correlator(
            Origin(state.daemon, log, log), state.processes, state.runs, options.max_processes
        )
        self._match_header, self._stamp_width = options.dialect.header.match, 0
        # In the block in hand, the offsets up to which `state.time` and `next_line` are current.
        self._timed_to = self._numbered_to = 0

    def start_file(self) -> None:
        """Count lines from 1 again, and find the header form anew."""
        self.next_line, self.stamps = 1, self.options.dialect.stamp_reader(0.0)

    def feed(self, block: bytes, now: float, file: str, first_line: int = 1) -> list[Event]:
        """`block` is whole lines. `now` only places stamps that have no year, or fall in a repeated hour."""
        state = self.state
        if state.daemon == UNKNOWN and state.sniffed < _SNIFF_BYTES:
            state.sniffed += len(block)
            state.daemon = sniff_daemon(block)
        origin = self._correlator.origin
        if (origin.daemon, origin.file) != (state.daemon, file):
            origin = Origin(state.daemon, origin.log, file)
            self._correlator = Correlator(origin, state.processes, state.runs, self.options.max_processes)
        self.stamps.now = now
        self._timed_to, self._numbered_to, self.next_line = 0, 0, first_line
        times = BlockTimes(self.options.dialect, self.stamps, block, state.time)
        self._scan(block, times)
        if self.options.number_lines:
            self._number(block, len(block))
        self._catch_up(block, len(block), times)
        if state.time:
            self._correlator.advance(state.time)
        return self._drain()

    def release(self) -> list[Event]:
        """The events that were waiting for a line that has not come."""
        self._correlator.release()
        return self._drain()

    def recognises(self, line: bytes) -> bool:
        header = self.options.dialect.header.match(line)
        matcher = self.options.matchers.of(self.state.daemon)
        message = header and matcher.read(line[header.end() :])
        # The beginning of a line that a rule knows can pass for some other error.
        return bool(message and message.rule.event is not Action.IGNORE and not isinstance(message.fact, OtherError))

    def _scan(self, block: bytes, times: BlockTimes) -> None:
        """Classify the lines that hit. This loop is where the time goes, so it keeps everything in local names."""
        matcher = self.options.matchers.of(self.state.daemon)
        find, rfind, known, take = block.find, block.rfind, matcher.known_lines.get, self._correlator.take
        numbering, read_stamp = self.options.number_lines, self.stamps.read
        last_stamp, time, width, end = b"", self.state.time, self._stamp_width, 0
        for hit in matcher.scanner.scan(block):
            if hit <= end:
                continue
            start = rfind(b"\n", 0, hit) + 1
            end = find(b"\n", hit)
            # Most lines differ from an earlier one in their stamp alone, and then need no parsing.
            if width and (seen := known(block[start + width : end])):
                stamp = block[start : start + width]
                if stamp != last_stamp and (read := read_stamp(stamp, None)):
                    last_stamp, time = stamp, read
                if stamp == last_stamp:
                    message, pid = seen
                    number = self._number(block, start) if numbering and message.quotable else 0
                    take(message, pid, time, number, block[start:end])
                    continue
            time = self._parse(matcher, block, start, end, times) or time
            last_stamp, width = b"", self._stamp_width

    def _number(self, block: bytes, start: int) -> int:
        """The number of the line that starts there."""
        since, self._numbered_to = self._numbered_to, start
        if start - since < _MANY_LINES:
            self.next_line += block.count(b"\n", since, start)
        else:  # `count` looks at each byte in turn, and `replace` is three times as fast
            self.next_line += start - since - len(block[since:start].replace(b"\n", b""))
        return self.next_line

    def _parse(self, matcher: Matcher, block: bytes, start: int, end: int, times: BlockTimes) -> float | None:
        """Classify any line. The result is its time, if it has a stamp and falls under a rule."""
        text = block[start:end]
        if is_long := end - start > MAX_TEXT:
            text = text[: self.options.max_line]
        header = self._match_header(text)
        if header is None:
            if message := matcher.read(text, headerless=True):
                self._catch_up(block, start, times)
                if self.state.time:
                    number = self._number(block, start) if self.options.number_lines else 0
                    self._take_all(message, self.state.pid, self.state.time, number, text)
            return None
        body = text[header.end() :]
        message = matcher.known.get(body) or matcher.read(body)
        if message is None or isinstance(message.fact, OtherError):
            # Some messages lack their line break, and the line that hit may be the one glued on.
            glued = _HAS_DATE.search(body) and _STOCK_STAMP.search(body)
            second = self._match_header(body[glued.start() :]) if glued else None
            if second and (following := matcher.read(second.string[second.end() :])):
                text, header, message = second.string, second, following
            if message is None:
                return None
        stamp, tagged_pid, shadow_pid = header.groups(b"")
        if (time := self.stamps.read(stamp, None) or times.read(stamp, start)) is None:
            return None
        number = self._number(block, start) if self.options.number_lines and (message.quotable or message.also) else 0
        if message.also or message.has_secret or is_long or message.rule.unterminated:
            self._take_all(message, shadow_pid or tagged_pid, time, number, text)
            return time
        self._correlator.take(message, shadow_pid or tagged_pid, time, number, text)
        if shadow_pid:  # Each shadow's prefix is new, so there is no use in looking its lines up.
            self._stamp_width = 0
        elif len(text) == end - start and text.startswith(stamp):
            self._stamp_width = len(stamp)
            matcher.remember_line(text[len(stamp) :], message, tagged_pid)
        return time

    def _take_all(self, first: Message, pid: bytes, time: float, number: int, text: bytes) -> None:
        """The uncommon line: it falls under several rules, holds a secret, or has the next line glued to it."""
        header, matcher = self.options.dialect.header, self.options.matchers.of(self.state.daemon)
        message: Message | None = first
        while message:
            kept, glued = cut_secrets(text)[:MAX_TEXT], False
            while message:
                self._correlator.take(message, pid, time, number, kept)
                glued |= message.rule.unterminated
                message = message.also
            if glued and (own := header.match(text)) and (stamp := _STOCK_STAMP.search(text, own.end())):
                text = text[stamp.start() :]
                message = matcher.read(text[following.end() :]) if (following := header.match(text)) else None

    def _catch_up(self, block: bytes, end: int, times: BlockTimes) -> None:
        """Take time and process from the last header before `end`."""
        start, self._timed_to = self._timed_to, end
        for _ in range(8):  # A few lines may have a stamp that is no date.
            header = self.options.dialect.last_header(block, start, end)
            if header is None:
                return
            if (time := self.stamps.read(header[1], None) or times.read(header[1], header.start())) is not None:
                self.state.time, self.state.pid = time, (header[3] or header[2] or b"")[:32]
                return
            end = header.start()

    def _drain(self) -> list[Event]:
        out, self._correlator.out = self._correlator.out, []
        return out
