"""One log being followed: its tail, feeding its stream, feeding the host's pipeline."""

from __future__ import annotations

import math
from dataclasses import field
from functools import partial
from pathlib import Path

from exporter.classify.runs import RESTART_WITHIN
from exporter.classify.stream import LogStream, StreamOptions, StreamState
from exporter.events.event import Event
from exporter.events.notes import LogClosed, LogOpened
from exporter.follow.copied_tail import COPY_PAUSE, CopiedTail
from exporter.follow.copy_signs import BeingCopied
from exporter.follow.cursor import Cursor
from exporter.follow.discovery import Entry
from exporter.follow.files import HEAD
from exporter.follow.reader import Chunk, HandleBudget
from exporter.follow.system import touched_at
from exporter.follow.tail import INTERRUPTED_COPY, Loss, Tail
from exporter.hosts.pipeline import ALWAYS, Batch, HostPipeline
from exporter.parse.relaystate import RelayState
from exporter.records import dataclass
from exporter.serve.copying import Arrivals
from exporter.serve.stamps import NFS_DELAY, WRONG_CLOCK, HostClock, StampCheck, is_of_zones, steady

HISTORY_AGE = 600.0  # In a log that is found late, older lines are history.
QUIET = 1.0  # Held events are released after this many seconds without a new line.
_ROTATION_GAP = 30.0


@dataclass
class LogState:
    stream: StreamState
    folder: str = ""
    # In a file that turns up, no earlier line counts. None until the first look, for a log that is all history.
    since: float | None = None
    cursors: list[Cursor] = field(default_factory=list)
    closed_at: float = 0.0  # This is the time of a "Saving log file" that no "Now in new log file" has followed.
    first_line: float = 0.0  # This is the earliest stamp that has been read of a copied log.


@dataclass
class SyslogState:
    """How far the journal has been read. Its logs have a `LogState` each, without cursors."""

    since: float  # Earlier lines are history. It is 0 once the history has been read.
    cursor: str = ""
    is_lost: bool = False  # The cursor's entry has gone, and that has been reported.
    relay: RelayState = field(default_factory=RelayState)
    alive: dict[str, float] = field(default_factory=dict)  # The process of each log was last seen then.


class LiveLog:
    def __init__(
        self,
        key: str,
        state: LogState,
        options: StreamOptions,
        handles: HandleBudget,
        clock: HostClock,
        *,
        copied: bool,
    ) -> None:
        self.key, self.state, self._handles, self._copied = key, state, handles, copied
        self.stream = LogStream(key, state.stream, options)
        self.tail = self._new_tail()
        self.current: Entry | None = None
        self.hidden = False  # A log is hidden while its files cannot be listed.
        self.clock_offset = 0.0
        self._clock = clock
        self._shift = (clock.model or 0.0) - (clock.lines or 0.0)  # This puts the last lines on the model's clock.
        self.arrivals = Arrivals()
        self._was_overwritten = False
        self._headerless = (0.0, 0.0)  # Since the last header, lines without one came first and last at these times.
        self._copied_at = 0.0  # The current file had this time when its last lines were read.
        self._stamp_check: StampCheck | None = None
        self.release_at = math.inf  # Held events are given out then, unless more lines come.
        self._is_long_quiet = False  # What is still held then is a job's exit, which may have been a checkpoint.
        self._gaps: list[Loss] = []
        self._goal: dict[Cursor, int] | None = None

    def use(self, options: StreamOptions, *, copied: bool) -> None:
        """Put the settings of the log's PATH in force."""
        if copied != self._copied:
            self._follow_anew(copied=copied)
        if options is not self.stream.options:
            self.stream = LogStream(self.key, self.state.stream, options)

    @property
    def daemon(self) -> str:
        return self.state.stream.daemon

    @property
    def time(self) -> float:
        """The time of the last line on the model's clock, or 0."""
        return self.state.stream.time and self.state.stream.time + self._shift

    @property
    def touched(self) -> float:
        """The time when the log was last written or touched, or 0 while it cannot be read."""
        readable = self.current and self.current.file not in self.tail.errors and not self.has_no_header
        return touched_at(self.current.status) if self.current and readable else 0.0

    @property
    def behind(self) -> int:
        return 0 if self.hidden else self.tail.behind

    @property
    def is_incomplete(self) -> bool:
        """Whether a file is still to be read, or a copy to be finished."""
        cursors = self.state.cursors
        return (
            self._has_unread
            or self.tail.is_cut_short
            or (not any(each.is_current for each in cursors) and bool(cursors))
        )

    @property
    def has_no_header(self) -> bool:
        """Whether no line has had a header, or none for longer than one message takes, as when the format changes."""
        if self._headerless[1] - self._headerless[0] > NFS_DELAY and not self.behind:
            return True
        return not self.state.stream.time and any(each.offset > 256 or each.line > 3 for each in self.state.cursors)

    @property
    def caught_up(self) -> bool:
        """Whether the log has been read, as far as it can be, to the size that this process first saw."""
        if self._goal is None:
            return self.hidden
        reached = all(cursor.offset >= size or cursor.gone_at for cursor, size in self._goal.items())
        return reached or not self.behind

    @property
    def file_paths(self) -> dict[int, str]:
        """The present path of each file that is still there, by its serial."""
        present = (each for each in self.state.cursors[:] if each.serial > 0 and not each.gone_at)
        return {each.serial: str(Path(self.state.folder, each.file)) for each in present}

    def is_settled(self, now: float, until: float) -> bool:
        """Tell whether there is nothing to do for this log up to `until`, if none of its files changes."""
        return not self.hidden and self.release_at == math.inf and self.tail.is_settled(now, until)

    def shows_copying(self) -> bool:
        """Tell whether, since the last call, the files have done what only copies do."""
        shown = self._was_overwritten or self.tail.was_replaced or self.arrivals.in_bursts
        self._was_overwritten = self.tail.was_replaced = self.arrivals.in_bursts = False
        return shown

    def check_stamps(self) -> StampCheck | None:
        """On a host of whose clock nothing is known, the line that was last at the start stands in for a new one."""
        if not self._stamp_check and self._clock.lines is None and self.current and self.state.stream.time:
            written_at = self.current.status.st_mtime
            check = None if self.behind else StampCheck.of_old_line(written_at, self.state.stream.time)
            return check and check._replace(is_guess=check.ahead < -WRONG_CLOCK)
        return self._stamp_check

    def hide(self) -> None:
        self.hidden, self.current = True, None
        self.arrivals.lose_sight()

    def survey(self, entries: list[Entry], now: float) -> None:
        state = self.state
        self.hidden, self.current = False, next((entry for entry in entries if not entry.name.rotated), None)
        self.arrivals.look(None if self.tail.errors else self.current, now, is_read=not self._has_unread)
        try:
            self._survey_files(entries, now)
        except BeingCopied:
            self._was_overwritten = True
            self._follow_anew(copied=True)
            self._survey_files(entries, now)
        if self._goal is None and self.tail.surveyed:
            self._goal = {cursor: cursor.size for cursor in state.cursors if not cursor.gone_at}
            self._expect_quiet(now, starting=True)
            if state.since is None:
                state.since = now - HISTORY_AGE

    def read_block(self, pipeline: HostPipeline, now: float) -> bool:
        """Feed the log's next block to the pipeline. Return whether there was a block to read."""
        starting = not self.caught_up
        chunk = None if self.hidden else self.tail.read(now, self.stream.options.max_line, self.stream.recognises)
        if chunk is None:
            return False
        stream, before = self.state.stream, self.state.stream.time
        # Beginning at the time keeps a serial from coming again after the log has been gone and forgotten.
        chunk.cursor.serial = chunk.cursor.serial or max(int(now), *(each.serial + 1 for each in self.state.cursors))
        batch = self.stream.feed(chunk.lines, now, chunk.path, chunk.cursor.line, chunk.cursor.serial)
        chunk.cursor.line = self.stream.next_line
        has_header = stream.time != before or self.stream.options.dialect.first_time(chunk.lines[:HEAD], now=now)
        self._headerless = (0.0, 0.0) if has_header else (self._headerless[0] or now, now)
        if stream.time and not before:
            chunk = self._take_up_zone(chunk)
        if chunk.ends_history and stream.time < chunk.since:
            batch += self.stream.release()  # If they were released any later, they would count.
        if chunk.cursor.straggler:
            batch, stream.time = [event for event in batch if event.time >= chunk.since], max(before, stream.time)
        elif stream.time:
            self._move_since(chunk)
        if stream.time != before:
            check = self._note_arrival(chunk, before, now) if chunk.since == ALWAYS else None
            self._stamp_check, known = check or self._stamp_check, self._clock.lines or 0.0
            if self._clock.model is not None:
                self._shift = self._clock.model - (steady(check.ahead, known) if check else known)
        self._copied_at = chunk.written_at or self._copied_at
        if chunk.cursor.began and (not before or chunk.cursor.began < self.state.first_line):
            self.state.first_line = chunk.cursor.began
        if not self._is_out_of_order(chunk.cursor):  # Its marks say nothing about the newest file.
            self._check_for_gap(batch, chunk)
        if stream.time:
            self._hand_over(pipeline, batch, self.time, chunk.since)
        self._expect_quiet(now, starting=starting)
        return True

    def take_lines(self, lines: bytes, pipeline: HostPipeline, now: float, since: float) -> None:
        """Feed lines that come from no file, and are stamped by our own clock."""
        stream, self._shift = self.state.stream, self._clock.model or 0.0
        events = self.stream.feed(lines, now, self.key)
        if stream.time < since:
            events += self.stream.release()
        self._hand_over(pipeline, events, self.time, since or ALWAYS)
        self._expect_quiet(now, starting=False)

    def release_if_quiet(self, pipeline: HostPipeline, now: float) -> bool:
        """Give the held events to the pipeline once the log has gone quiet. Return whether any were held."""
        if self.release_at == math.inf or 0 < self.release_at - now <= max(self._quiet, RESTART_WITHIN) or self.behind:
            return False
        if self.tail.is_cut_short and abs(now - self.release_at) < INTERRUPTED_COPY:
            return False
        for_good = self._is_long_quiet
        self._is_long_quiet = self.state.stream.runs.awaits_restart and not for_good
        self.release_at = now + RESTART_WITHIN if self._is_long_quiet else math.inf
        if held := self.stream.release(for_good=for_good):
            self._hand_over(pipeline, held, 0.0)
        return bool(held)

    def losses(self, now: float, *, forget: bool) -> list[Loss]:
        """Return the losses since the last call. With `forget`, files that have long been gone are dropped."""
        gaps, self._gaps = self._gaps, []
        return self.tail.tidy(now, forget=forget) + gaps

    @property
    def _quiet(self) -> float:
        """The seconds after which held events are released. A copy may pause between a failure's lines."""
        return COPY_PAUSE if self._copied else QUIET

    @property
    def _has_unread(self) -> bool:
        return not self.tail.surveyed or any(each.offset < each.size for each in self.state.cursors if not each.gone_at)

    def _is_out_of_order(self, cursor: Cursor) -> bool:
        return cursor.straggler and (
            self._copied or any(each.is_current and each.offset for each in self.state.cursors)
        )

    def _follow_anew(self, *, copied: bool) -> None:
        self.tail.close()
        if copied and not is_of_zones(self._clock.lines or 0.0):  # It was the copy that was late, and not the clock.
            self._clock.lines = 0.0
        self._stamp_check = None
        self._copied, self.clock_offset = copied, 0.0
        self.tail = self._new_tail()

    def _survey_files(self, entries: list[Entry], now: float) -> None:
        since, last_line = self.state.since, self.state.stream.time
        if since is not None and last_line:
            # A copy that begins differently, as one of a log's last lines does, may still repeat what was read.
            since = max(
                since, min(now + max(0.0, self._clock.lines or 0.0), last_line) - HISTORY_AGE * (not self._copied)
            )
        self.tail.survey(entries, now, partial(self.stream.options.dialect.first_time, now=now), since)

    def _take_up_zone(self, chunk: Chunk) -> Chunk:
        """These are the log's first stamps. What is history was set by our clock, and is now put on theirs."""
        ahead = self._clock.lines
        if ahead is None:
            check = StampCheck.of_old_line(chunk.written_at, self.state.stream.time) if chunk.written_at else None
            ahead = steady(check.ahead, 0.0) if check else 0.0
        self.state.since = self.state.since and self.state.since + ahead
        for cursor in self.state.cursors:
            cursor.since = cursor.since and cursor.since + ahead
        return chunk._replace(since=chunk.since + ahead)

    def _note_arrival(self, chunk: Chunk, before: float, now: float) -> StampCheck | None:
        """Learn from new lines whether they come as they are written, and how their stamps differ from our clock."""
        arrivals, last = self.arrivals, self.state.stream.time
        if not arrivals.could_span(last - before, now):  # Only then is it worth looking for the first stamp.
            first = self.stream.options.dialect.first_time(chunk.lines[:HEAD], now=now) or last
            arrivals.in_bursts |= not arrivals.could_span(last - first, now)
        if not chunk.written_at:
            return None
        late = chunk.written_at - last
        is_too_late = not arrivals.could_span(late, now)  # It would have been seen, had it been written then.
        arrivals.note_lateness(late if is_too_late else 0.0)
        if self._copied or arrivals.in_bursts:
            return StampCheck.of_copied_line(self._copied_at, chunk.written_at, last)
        of_old_line = StampCheck.of_old_line(chunk.written_at, last, self._clock.lines)
        check = StampCheck(chunk.written_at, -late) if is_too_late else of_old_line
        self.clock_offset = check.ahead if check else self.clock_offset
        return check

    def _hand_over(self, pipeline: HostPipeline, events: list[Event], last_line: float, since: float = ALWAYS) -> None:
        if shift := self._shift:
            events = [event._replace(time=event.time + shift) for event in events]
        pipeline.take(Batch(self.daemon, self.key, events, last_line), since + shift)

    def _new_tail(self) -> Tail:
        return CopiedTail(self.state.cursors, self.state) if self._copied else Tail(self.state.cursors, self._handles)

    def _expect_quiet(self, now: float, *, starting: bool) -> None:
        """Set when held events are released. At a start the file's time counts, as it did for the last process."""
        last_line = min(now, self.current.status.st_mtime) if starting and self.current else now
        stream = self.state.stream
        self.release_at = last_line + self._quiet if stream.processes or stream.runs.awaits_restart else math.inf
        self._is_long_quiet = now - last_line > RESTART_WITHIN

    def _move_since(self, chunk: Chunk) -> None:
        """Keep `since` on the log's own clock, which need not be ours: at the last line that was history."""
        state = self.state
        limit = (state.since or 0.0) if chunk.since == ALWAYS else chunk.since
        state.since = min(state.stream.time, limit)

    def _check_for_gap(self, batch: list[Event], chunk: Chunk) -> None:
        """Note a file that came and went between two looks, which shows as time between a rotation's two marks."""
        for event in batch:
            if (kind := type(event.fact)) is LogClosed:
                self.state.closed_at = event.time
            elif kind is LogOpened:
                if 0 < self.state.closed_at < event.time - _ROTATION_GAP and event.time >= chunk.since:
                    self._gaps.append(Loss(f"a file before {chunk.cursor.file}"))
                self.state.closed_at = 0.0
