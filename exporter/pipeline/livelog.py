"""One log being followed: its tail, feeding its stream, feeding the host's ledger."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import partial

from exporter.classify import events
from exporter.classify.events import Event
from exporter.classify.stream import LogStream, StreamOptions, StreamState
from exporter.follow.cursor import Cursor
from exporter.follow.discovery import Entry
from exporter.follow.system import touched_at
from exporter.follow.tail import Chunk, Handles, Loss, Tail
from exporter.ledger.ledger import ALWAYS, Ledger

HISTORY_AGE = 600.0  # in a log that is found late, older lines are history
QUIET = 1.0  # seconds without a new line after which held events are released
_ROTATION_GAP = 30.0


@dataclass
class LogState:
    stream: StreamState
    cursors: list[Cursor] = field(default_factory=list)
    closed_at: float = 0.0  # log time of a "Saving log file" that no "Now in new log file" has followed


class LiveLog:
    def __init__(self, key: str, state: LogState, options: StreamOptions, handles: Handles) -> None:
        self.key, self.state = key, state
        self.stream = LogStream(key, state.stream, options)
        self.tail = Tail(state.cursors, handles, options.max_line)
        self.current: Entry | None = None
        self.clock_offset = 0.0
        self.gaps: list[Loss] = []
        self.release_at = 0.0 if state.stream.processes else math.inf
        self._first_since: float | None = math.inf
        self._goal: dict[Cursor, int] | None = None

    def reconfigure(self, options: StreamOptions) -> None:
        self.stream, self.tail.max_line = LogStream(self.key, self.state.stream, options), options.max_line

    @property
    def daemon(self) -> str:
        return self.state.stream.daemon

    @property
    def touched(self) -> float:
        readable = self.current and self.current.file not in self.tail.errors
        return touched_at(self.current.status) if self.current and readable else 0.0

    @property
    def has_no_header(self) -> bool:
        """Some lines have been read, and none had one."""
        return not self.state.stream.time and any(
            cursor.offset > 256 or cursor.line > 3 for cursor in self.state.cursors
        )

    @property
    def caught_up(self) -> bool:
        """Read to the size that it had when this process first saw it."""
        if self._goal is None:
            return False
        return not self.tail.behind or all(cursor.offset >= size for cursor, size in self._goal.items())

    def survey(self, entries: list[Entry], now: float, since: float | None) -> None:
        """`since` applies if the log is new."""
        self.current = next((entry for entry in entries if not entry.name.rotated), None)
        if not self.state.cursors:
            # If the first look is disturbed by a rotation, the second still goes by the first one's terms.
            since = self._first_since = since if self._first_since == math.inf else self._first_since
        else:
            since = self.state.stream.time - HISTORY_AGE if self.state.stream.time else ALWAYS
        self.tail.survey(entries, now, partial(self.stream.options.dialect.first_time, now=now), since)
        if self._goal is None and self.tail.surveyed:
            self._goal = {cursor: cursor.size for cursor in self.state.cursors if not cursor.gone_at}

    def read_block(self, ledger: Ledger, now: float) -> bool:
        """Returns whether there was one."""
        chunk = self.tail.read(now, self.stream.recognises)
        if chunk is None:
            return False
        state, before = self.state.stream, self.state.stream.time
        batch = self.stream.feed(chunk.lines, now, chunk.path, chunk.cursor.line)
        chunk.cursor.line = self.stream.next_line
        if chunk.ends_history:
            batch += self.stream.release()
        if chunk.cursor.straggler:
            batch, state.time = [event for event in batch if event.time >= chunk.since], max(before, state.time)
        if chunk.written_at and chunk.since == ALWAYS and state.time != before and self.caught_up:
            self.clock_offset = state.time - chunk.written_at
        if b" log file " in chunk.lines[:4096] or b" log file " in chunk.lines[-4096:]:
            self._check_for_gap(batch, chunk)
        if state.time:
            ledger.see_log(state.daemon, self.key, state.time)
        ledger.apply(batch, chunk.since)
        self.release_at = now + QUIET if state.processes else math.inf
        return True

    def release(self, ledger: Ledger) -> bool:
        """Returns whether anything was held."""
        self.release_at = math.inf
        held = self.stream.release()
        ledger.apply(held)
        return bool(held)

    def _check_for_gap(self, batch: list[Event], chunk: Chunk) -> None:
        """A whole file can come and go between two looks. It shows as time between a rotation's two marks."""
        for event in batch:
            if event.kind == events.LOG_CLOSED:
                self.state.closed_at = event.time
            elif event.kind == events.LOG_OPENED:
                if 0 < self.state.closed_at < event.time - _ROTATION_GAP and event.time >= chunk.since:
                    self.gaps.append(Loss(f"a file before {chunk.cursor.file}", 0))
                self.state.closed_at = 0.0
