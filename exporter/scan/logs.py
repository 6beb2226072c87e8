"""Read stored logs once, host by host, with each host's logs kept abreast in time."""

from __future__ import annotations

import heapq
import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from exporter.classify.matcher import Matchers
from exporter.classify.rulebook import story_rules
from exporter.classify.stream import LogStream, StreamState
from exporter.config.settings import Settings
from exporter.errors import ExporterError
from exporter.hosts.pipeline import Batch, HostPipeline, JournalOptions
from exporter.hosts.places import NO_HEADER, HostKey, stream_options
from exporter.hosts.resolver import Resolver
from exporter.parse.header import Dialect, uncut_in_repeated_hour
from exporter.parse.strays import LONG_GAP, stamp_times, stray_times
from exporter.scan.inputs import InputFile, InputLog, find_inputs
from exporter.scan.unreadable import why_unread

log = logging.getLogger(__name__)


@dataclass
class Block:
    """One block of one log, and what it gave. Stray stamps play no part in `began` and `batch.last_line`."""

    batch: Batch
    lines: bytes
    dialect: Dialect
    follows: float = 0.0  # This is the time of the line before the block.
    began: float = 0.0  # This is the time of the log's first line, if that is in this block.
    horizon: float = 0.0  # All of the host's logs have been read up to here.


Feed = Callable[[HostPipeline, Iterator[Block]], None]


def feed_at_once(pipeline: HostPipeline, blocks: Iterator[Block]) -> None:
    for block in blocks:
        pipeline.take(block.batch)
        pipeline.advance(block.horizon)


class StoredLogs:
    """One pass over the PATHs. `now` is the wall clock, which only places dates that have no year."""

    def __init__(self, settings: Settings, now: float, *, number_lines: bool = False, stories: bool = False) -> None:
        """With `stories`, each step of a job is an event, and has its line's number."""
        self.settings, self.now, self._number_lines, self._stories = settings, now, number_lines, stories
        self.matchers = Matchers(settings.rules, settings.scanner, story_rules() if stories else ())
        self.resolver = Resolver(settings)
        self.inputs = find_inputs(settings, now)
        self.oldest, self.newest = math.inf, 0.0  # The newest stamp is the one-shot commands' "now".
        self.overflows: list[str] = []
        self.on_progress: Callable[[int], None] | None = None

    @property
    def hosts(self) -> list[HostKey]:
        return sorted(self.inputs.hosts)

    def read(
        self, host: HostKey, journal: JournalOptions | None = None, until: float = math.inf, feed: Feed = feed_at_once
    ) -> HostPipeline:
        """Put all of the host's logs through a pipeline."""
        pipeline = HostPipeline(self.settings, self.inputs.hosts[host][0].source, None, journal, until)
        pipeline.ledger.collectors.use_addresses(self.resolver.addresses)
        feed(pipeline, self._blocks(host))
        pipeline.advance(math.inf)
        pipeline.ledger.collectors.use_addresses(self.resolver.first_answers())
        self.overflows += [f"on {host.name}, {overflow}" for overflow in pipeline.overflows]
        return pipeline

    @property
    def headerless(self) -> list[InputFile]:
        return [
            file for each in self.inputs.logs for file in each.files if not (file.header or file.empty or file.failed)
        ]

    def finish(self) -> int:
        """Report what could not be read. The result is the exit status, and if nothing could be read this raises."""
        names = ("standard input" if file.path == "-" else file.path for file in self.headerless)
        problems = [*self.inputs.errors, *(f"{name}: {NO_HEADER}" for name in names)]
        if problems and not self.newest:
            more = f" (and {len(problems) - 1} more like it)" if problems[1:] else ""
            raise ExporterError(problems[0] + more)
        for problem in (*problems, *self.inputs.warnings, *self.overflows):
            log.warning("%s", problem)
        return 1 if self.inputs.errors else 0

    def _blocks(self, host: HostKey) -> Iterator[Block]:
        """The next block is always of the log that is furthest behind, so that little waits to be put in order."""
        readers = [self._read(each) for each in self.inputs.hosts[host]]
        behind = [(0.0, number) for number in range(len(readers))]
        while behind:
            _, number = heapq.heappop(behind)
            if (block := next(readers[number], None)) is None:
                continue
            heapq.heappush(behind, (block.batch.last_line, number))
            block.horizon = behind[0][0]
            yield block

    def _read(self, source: InputLog) -> Iterator[Block]:
        options = stream_options(self.settings, source.source, self.matchers, number_lines=self._number_lines)
        options = replace(options, number_routine=self._stories)
        stream, last_line = LogStream(source.name, StreamState(source.daemon), options), 0.0
        for file in source.files:
            stream.start_file()
            try:
                for lines in uncut_in_repeated_hour(file.blocks(), options.dialect, self.now):
                    # No block is kept between two turns, since hundreds of logs can be half read.
                    ready = [self._classify(stream, source, file, lines, last_line)]
                    last_line = ready[0].batch.last_line
                    del lines
                    if last_line:
                        yield ready.pop()
            except OSError as error:
                file.empty, file.failed = False, True
                self.inputs.errors.append(why_unread(file.path, error))
        self.newest = max(self.newest, last_line)
        if last_line or all(file.empty for file in source.files):
            yield Block(Batch(source.daemon, source.name, stream.release(), last_line), b"", options.dialect)

    def _classify(self, stream: LogStream, source: InputLog, file: InputFile, lines: bytes, before: float) -> Block:
        """`before` is the time of the last line before these."""
        state, dialect = stream.state, stream.options.dialect
        file.empty = file.empty and not lines.strip(b"\xef\xbb\xbf \t\r\n")
        first = before or dialect.first_time(lines, self.now) or 0.0
        events = stream.feed(lines, self.now, file.path, stream.next_line)
        source.daemon, file.header = state.daemon, stream.stamps.format_name
        last, self.oldest = state.time, min(self.oldest, first or math.inf)
        if abs(last - first) > LONG_GAP:
            times = [before] * bool(before) + stamp_times(lines, dialect, self.now)
            strays = stray_times(times, self.now)
            if sound := [time for time in times if time not in strays]:
                first, last, self.oldest = sound[0], sound[-1], min(self.oldest, *sound)
        if self.on_progress:
            self.on_progress(self.inputs.bytes_read)
        return Block(Batch(state.daemon, source.name, events, last), lines, dialect, before, 0.0 if before else first)
