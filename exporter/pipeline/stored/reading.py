"""Read stored logs once, host by host, with each host's logs kept abreast in time."""

from __future__ import annotations

import heapq
import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from exporter.classify.events import Event
from exporter.classify.matcher import Matchers
from exporter.classify.stream import LogStream, StreamState
from exporter.config.settings import Settings
from exporter.errors import ExporterError
from exporter.ledger.ledger import Ledger
from exporter.pipeline.places import NO_HEADER, Host, cannot_read, stream_options
from exporter.pipeline.resolver import Resolver
from exporter.pipeline.stored.inputs import InputFile, InputLog, find_inputs

log = logging.getLogger(__name__)


@dataclass
class Step:
    """One block of one log."""

    events: list[Event]
    log: InputLog
    block: bytes
    began: float  # the time of the log's first line, if that is in this block
    time: float  # of the log's last line so far; 0 if none had a header
    readable: bool  # it has shown a header, or is empty
    is_last: bool = False
    horizon: float = 0.0  # all of the host's logs have been read up to here


class Reading:
    """One pass over the PATHs. `now` is the wall clock, which only places dates that have no year."""

    def __init__(self, settings: Settings, now: float, *, number_lines: bool = False) -> None:
        self.settings, self.now, self._number_lines = settings, now, number_lines
        self.matchers = Matchers(settings.rules, settings.scanner)
        self.resolver = Resolver(settings)
        self.inputs = find_inputs(settings, now)
        self.newest = 0.0  # the one-shot commands' "now"
        self.on_progress: Callable[[int], None] | None = None

    def new_ledger(self, host: Host, observer: Callable[[list[Event]], None] | None = None) -> Ledger:
        ledger = Ledger(self.settings.ledger_options(self.inputs.hosts[host][0].source), observer=observer)
        ledger.collectors.use_addresses(self.resolver.addresses)
        return ledger

    def ledger(self, host: Host, observer: Callable[[list[Event]], None] | None = None) -> Ledger:
        """Read all of the host's logs."""
        ledger = self.new_ledger(host, observer)
        for step in self.steps(host):
            if step.readable:
                ledger.see_log(step.log.daemon, step.log.name, step.time)
            ledger.apply(step.events)
            ledger.advance(step.horizon)
        ledger.collectors.use_addresses(self.resolver.first_answers())
        return ledger

    def steps(self, host: Host) -> Iterator[Step]:
        """Always a block of the log that is furthest behind, so that little has to wait to be put in order."""
        readers = [self._read(each) for each in self.inputs.hosts[host]]
        behind = [(0.0, number) for number in range(len(readers))]
        while behind:
            _, number = heapq.heappop(behind)
            step = next(readers[number])
            if not step.is_last:
                heapq.heappush(behind, (step.time, number))
            step.horizon, self.newest = behind[0][0] if behind else math.inf, max(self.newest, step.time)
            if self.on_progress:
                self.on_progress(self.inputs.bytes_read)
            yield step

    @property
    def headerless(self) -> list[InputFile]:
        return [
            file for each in self.inputs.logs for file in each.files if not (file.header or file.empty or file.failed)
        ]

    def finish(self) -> int:
        """Report what could not be read. Returns the exit status, or raises if nothing could."""
        names = ("standard input" if file.path == "-" else file.path for file in self.headerless)
        problems = [*self.inputs.errors, *(f"{name}: {NO_HEADER}" for name in names)]
        if problems and not self.newest:
            more = f" (and {len(problems) - 1} more like it)" if problems[1:] else ""
            raise ExporterError(problems[0] + more)
        for problem in (*problems, *self.inputs.warnings):
            log.warning("%s", problem)
        return 1 if self.inputs.errors else 0

    def _read(self, source: InputLog) -> Iterator[Step]:
        """Keeps no block between two steps, since hundreds of logs can be half read."""
        options = stream_options(self.settings, source.source, self.matchers, number_lines=self._number_lines)
        stream = LogStream(source.name, StreamState(source.daemon), options)
        for file in source.files:
            stream.start_file()
            try:
                yield from map(partial(self._feed, stream, source, file), file.blocks())
            except OSError as error:
                file.empty, file.failed = False, True
                self.inputs.errors.append(cannot_read(file.path, error))
        readable = bool(stream.state.time) or all(file.empty for file in source.files)
        yield Step(stream.release(), source, b"", 0.0, stream.state.time, readable, is_last=True)

    def _feed(self, stream: LogStream, source: InputLog, file: InputFile, block: bytes) -> Step:
        state = stream.state
        file.empty = file.empty and not block.strip(b"\xef\xbb\xbf \t\r\n")
        began = None if state.time else stream.options.dialect.first_time(block, self.now)
        events = stream.feed(block, self.now, file.path, stream.next_line)
        source.daemon, file.header = state.daemon, stream.stamps.format_name
        return Step(events, source, block, began or 0.0, state.time, bool(state.time))
