"""Read stored logs once, host by host, with each host's logs kept abreast in time."""

from __future__ import annotations

import heapq
import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from exporter.classify.events import Event
from exporter.classify.matcher import Matchers
from exporter.classify.stream import LogStream, StreamState
from exporter.config.settings import Settings
from exporter.errors import ExporterError
from exporter.ledger.ledger import Ledger
from exporter.pipeline.inputs import InputFile, InputLog, find_inputs
from exporter.pipeline.places import NO_HEADER, Host, cannot_read, stream_options
from exporter.pipeline.resolver import Resolver

log = logging.getLogger(__name__)


@dataclass
class Step:
    """One block of one log."""

    events: list[Event]
    log: InputLog
    began: float  # the time of the log's first line, if that is in this block
    time: float  # of the log's last line so far; 0 if none had a header
    horizon: float  # all of the host's logs have been read up to here
    readable: bool  # it has shown a header, or is empty


class Reading:
    """One pass over the PATHs. `now` is the wall clock, which only places dates that have no year."""

    def __init__(self, settings: Settings, now: float, *, number_lines: bool = False) -> None:
        self.settings, self._now, self._number_lines = settings, now, number_lines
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
        logs = self.inputs.hosts[host]
        readers = [self._read(each) for each in logs]
        behind = [(0.0, number) for number in range(len(logs))]
        while behind:
            _, number = heapq.heappop(behind)
            events, began, time, done = next(readers[number])
            if not done:
                heapq.heappush(behind, (time, number))
            self.newest = max(self.newest, time)
            if self.on_progress:
                self.on_progress(self.inputs.bytes_read)
            empty = done and all(file.empty for file in logs[number].files)
            yield Step(events, logs[number], began, time, behind[0][0] if behind else math.inf, bool(time) or empty)

    @property
    def headerless(self) -> list[InputFile]:
        return [
            file for each in self.inputs.logs for file in each.files if not (file.header or file.empty or file.failed)
        ]

    def finish(self) -> int:
        """Report what could not be read. Returns the exit status, or raises if nothing could."""
        problems = [*self.inputs.errors, *(f"{file.path}: {NO_HEADER}" for file in self.headerless)]
        if problems and not self.newest:
            more = f" (and {len(problems) - 1} more like it)" if problems[1:] else ""
            raise ExporterError(problems[0] + more)
        for problem in problems:
            log.warning("%s", problem)
        return 1 if self.inputs.errors else 0

    def _read(self, source: InputLog) -> Iterator[tuple[list[Event], float, float, bool]]:
        state = StreamState(source.daemon)
        options = stream_options(self.settings, source.source, self.matchers, number_lines=self._number_lines)
        stream = LogStream(source.name, state, options)
        for file in source.files:
            stream.start_file()
            try:
                for block in file.blocks():
                    file.empty = file.empty and not block.strip(b"\xef\xbb\xbf \t\r\n")
                    began = None if state.time else options.dialect.first_time(block, self._now)
                    events = stream.feed(block, self._now, file.path, stream.next_line)
                    source.daemon, file.header = state.daemon, stream.stamps.format_name
                    del block
                    yield events, began or 0.0, state.time, False
            except OSError as error:
                file.empty, file.failed = False, True
                self.inputs.errors.append(cannot_read(file.path, error))
        yield stream.release(), 0.0, state.time, True
