"""Read stored logs once, host by host, on as many cores as they are worth."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from exporter.config.settings import Settings
from exporter.errors import ExporterError
from exporter.hosts.pipeline import HostPipeline, JournalOptions
from exporter.hosts.places import NO_HEADER, HostKey, missing_logs
from exporter.hosts.resolver import Resolver
from exporter.scan import sharing
from exporter.scan.dates import settle_dates
from exporter.scan.finder import find_inputs
from exporter.scan.inputs import InputFile
from exporter.scan.reader import Block, LogReader

_MAIN_DAEMONS = ("collector", "negotiator", "schedd", "startd")
log = logging.getLogger(__name__)
T = TypeVar("T")
Feed = Callable[[HostPipeline, Iterator[Block]], None]


class _Remarks(NamedTuple):
    """What there is to say about the reading of one host."""

    overflows: list[str]
    missing: list[str]  # Each tells of a daemon that runs, and has no log here.


def feed_at_once(pipeline: HostPipeline, blocks: Iterator[Block]) -> None:
    for block in blocks:
        pipeline.take(block.batch)
        pipeline.advance(block.horizon)


class StoredLogs:
    """One pass over the PATHs. `now` is the wall clock, which only places dates that have no year."""

    def __init__(self, settings: Settings, now: float, *, number_lines: bool = False, stories: bool = False) -> None:
        """With `stories`, each step of a job is an event, and has its line's number."""
        self.settings, self.now = settings, now
        self.resolver = Resolver(settings)
        self.inputs = find_inputs(settings, now)
        self.notes = settle_dates(self.inputs, now)
        self.reader = LogReader(settings, self.inputs, now, number_lines=number_lines, stories=stories)
        self.matchers = self.reader.matchers
        self._remarks: dict[HostKey, _Remarks] = {}

    @property
    def newest(self) -> float:
        """The newest stamp is the one-shot commands' "now"."""
        return self.reader.newest

    @property
    def overflows(self) -> list[str]:
        return [each for _, remarks in sorted(self._remarks.items()) for each in remarks.overflows]

    @property
    def errors(self) -> list[str]:
        files = (file for host in self.hosts for each in self.inputs.hosts[host] for file in each.files)
        return [*self.inputs.errors, *(file.error for file in files if file.error)]

    @property
    def missing(self) -> list[str]:
        return [each for _, remarks in sorted(self._remarks.items()) for each in remarks.missing]

    @property
    def hosts(self) -> list[HostKey]:
        return sorted(self.inputs.hosts)

    def read(
        self,
        host: HostKey,
        journal: JournalOptions | None = None,
        until: float = math.inf,
        feed: Feed = feed_at_once,
        *,
        with_lines: bool = False,
    ) -> HostPipeline:
        """Put all of the host's logs through a pipeline. Only `with_lines` is each block sure to have its lines."""
        logs = self.inputs.hosts[host]
        pipeline = HostPipeline(self.settings, logs[0].source, None, journal, until)
        pipeline.ledger.collectors.use_addresses(self.resolver.addresses)
        feed(pipeline, self.reader.blocks(logs) if with_lines else sharing.by_log(self.reader, logs, until))
        pipeline.advance(math.inf)
        pipeline.ledger.collectors.use_addresses(self.resolver.first_answers())
        overflows = [f"on {host.name}, {overflow}" for overflow in pipeline.overflows]
        self._remarks[host] = _Remarks(overflows, self._missing_on(host, pipeline))
        return pipeline

    def for_each_host(self, read: Callable[[HostKey], T]) -> dict[HostKey, T]:
        """`read` may be called in another process, so its result must be all that it leaves behind."""
        if len(self.hosts) > 1:
            self.resolver.first_answers()  # Its thread does not go along.
        results = sharing.by_host(self.reader, self.hosts, lambda host: (read(host), self._remarks[host]))
        self._remarks |= {host: remarks for host, (_, remarks) in results.items()}
        return {host: result for host, (result, _) in results.items()}

    def _missing_on(self, host: HostKey, pipeline: HostPipeline) -> list[str]:
        """Whoever names single files, or sends a stream, has chosen what is to be read.

        Gathered logs seldom have those of the lesser daemons, such as the shared port's.
        """
        logs = self.inputs.hosts[host]
        if not any(os.path.isdir(each.source.path) for each in logs):
            return []
        read = {each.daemon for each in logs}
        unread = (each for each in pipeline.ledger.daemons.running(math.inf) if each not in read)
        wanted = (each for each in unread if logs[0].source.answers or each in _MAIN_DAEMONS)
        return list(missing_logs(logs[0].source, host.name, wanted).values())

    @property
    def headerless(self) -> list[InputFile]:
        return [
            file for each in self.inputs.logs for file in each.files if not (file.header or file.empty or file.error)
        ]

    def finish(self) -> int:
        """Report what could not be read. The result is the exit status, and if nothing could be read this raises."""
        names = ("standard input" if file.path == "-" else file.path for file in self.headerless)
        problems = [*self.errors, *(f"{name}: {NO_HEADER}" for name in names)]
        if problems and not self.newest:
            more = f" (and {len(problems) - 1} more like it)" if problems[1:] else ""
            raise ExporterError(problems[0] + more)
        for problem in (*problems, *self.missing, *self.inputs.warnings, *self.overflows):
            log.warning("%s", problem)
        return 1 if self.errors else 0
