"""Turn a host's stored logs into blocks of events, in the order of time."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from exporter.classify.matcher import Matchers
from exporter.classify.stream import LogStream, StreamState
from exporter.config.settings import Settings
from exporter.hosts.pipeline import Batch
from exporter.hosts.places import stream_options
from exporter.parse.header import Dialect, uncut_in_repeated_hour
from exporter.parse.strays import LONG_GAP, stamp_times, stray_times
from exporter.records import dataclass
from exporter.scan.inputs import InputFile, InputLog, Inputs
from exporter.scan.unreadable import why_unread


@dataclass
class Block:
    """One block of one log, and what it gave. Stray stamps play no part in `began` and `batch.last_line`."""

    batch: Batch
    lines: bytes
    dialect: Dialect
    follows: float = 0.0  # This is the time of the line before the block.
    began: float = 0.0  # This is the time of the log's first line, if that is in this block.
    horizon: float = 0.0  # All of the host's logs have been read up to here.


class LogReader:
    def __init__(self, settings: Settings, inputs: Inputs, now: float, *, number_lines: bool, stories: bool) -> None:
        self._settings, self.inputs, self._now = settings, inputs, now
        self._number_lines, self._stories = number_lines, stories
        self.matchers = Matchers(settings.rules, settings.scanner, stories=stories)
        self.oldest, self.newest = math.inf, 0.0
        self.on_progress: Callable[[int], None] | None = None
        # So many processes read hosts at once. Only this one's progress is known, and with several no core is free.
        self.processes = 1

    def blocks(self, logs: Sequence[InputLog]) -> Iterator[Block]:
        return in_time_order([self.blocks_of(each) for each in logs])

    def blocks_of(self, source: InputLog) -> Iterator[Block]:
        options = stream_options(self._settings, source.source, self.matchers, number_lines=self._number_lines)
        options = replace(options, number_routine=self._stories)
        stream, last_line = LogStream(source.name, StreamState(source.daemon), options), 0.0
        for file in source.files:
            stream.start_file()
            try:
                for lines in uncut_in_repeated_hour(file.blocks(), options.dialect, self._now):
                    # No block is kept between two turns, since hundreds of logs can be half read.
                    ready = [self._classify(stream, source, file, lines, last_line)]
                    last_line = ready[0].batch.last_line
                    del lines
                    if last_line:
                        yield ready.pop()
            except OSError as error:
                file.empty, file.error = False, why_unread(file.path, error)
        self.newest = max(self.newest, last_line)
        if last_line or all(file.empty for file in source.files):
            yield Block(Batch(source.daemon, source.name, stream.release(), last_line), b"", options.dialect)

    def _classify(self, stream: LogStream, source: InputLog, file: InputFile, lines: bytes, before: float) -> Block:
        """`before` is the time of the last line before these."""
        state, dialect = stream.state, stream.options.dialect
        file.empty = file.empty and not lines.strip(b"\xef\xbb\xbf \t\r\n")
        first = before or dialect.first_time(lines, self._now) or 0.0
        events = stream.feed(lines, self._now, file.path, stream.next_line)
        source.daemon, file.header = state.daemon, stream.stamps.format_name
        last, self.oldest = state.time, min(self.oldest, first or math.inf)
        if abs(last - first) > LONG_GAP:
            times = [before] * bool(before) + stamp_times(lines, dialect, self._now)
            strays = stray_times(times, self._now)
            if sound := [time for time in times if time not in strays]:
                first, last, self.oldest = sound[0], sound[-1], min(self.oldest, *sound)
        if self.on_progress:
            self.on_progress(self.inputs.bytes_read * self.processes)
        return Block(Batch(state.daemon, source.name, events, last), lines, dialect, before, 0.0 if before else first)


def in_time_order(readers: Sequence[Iterator[Block]]) -> Iterator[Block]:
    return (block for _, block in abreast(readers) if block)


def abreast(readers: Sequence[Iterator[Block]]) -> Iterator[tuple[int, Block | None]]:
    """The next block is always of the log that is furthest behind, so that little waits to be put in order.

    Each comes with its log's number, and None tells of that log's end.
    """
    behind = [(0.0, number) for number in range(len(readers))]
    while behind:
        _, number = heapq.heappop(behind)
        if block := next(readers[number], None):
            heapq.heappush(behind, (block.batch.last_line, number))
            block.horizon = behind[0][0]
        yield number, block
