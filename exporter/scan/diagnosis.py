"""Make a report from one pass over stored logs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from exporter.diagnose.phrases import counted
from exporter.hosts.pipeline import HostPipeline, JournalOptions
from exporter.hosts.places import NO_HEADER, HostKey
from exporter.model.host import Host
from exporter.model.journal import JournalState
from exporter.parse.strays import stamp_times
from exporter.report import blindness
from exporter.report.report import FileRead, Report
from exporter.scan.logs import Block, Feed, StoredLogs, feed_at_once

_NO_LINES = "has no lines in the time given by --since and --until"
_EPISODES = 20_000  # The hosts share these.
_MOST_A_HOST, _LEAST_A_HOST = 2000, 100


@dataclass
class _LastLine:
    """Feeds one host's logs, and notes the time of their last line up to `until`."""

    until: float
    now: float
    onward: Feed
    time: float = 0.0

    def feed(self, pipeline: HostPipeline, blocks: Iterator[Block]) -> None:
        self.onward(pipeline, map(self._note, blocks))

    def _note(self, block: Block) -> Block:
        if block.batch.last_line <= self.until:
            self.time = max(self.time, block.batch.last_line)
        elif (block.follows or block.began) <= self.until:
            times = stamp_times(block.lines, block.dialect, self.now)
            self.time = max([self.time, *(time for time in times if time <= self.until)])
        return block


def diagnose(
    logs: StoredLogs, since: float, until: float, feed_of: Callable[[HostKey], Feed] = lambda _: feed_at_once
) -> Report:
    """What came before `since` still explains: a collector that stopped then may be why updates fail now."""
    limit = max(_LEAST_A_HOST, min(_MOST_A_HOST, _EPISODES // len(logs.hosts)))
    journals = {host: JournalState() for host in logs.hosts}
    ends = {host: _LastLine(until, logs.now, feed_of(host)) for host in logs.hosts}
    pipelines = {
        host: logs.read(host, JournalOptions(journals[host], limit, since), until, ends[host].feed)
        for host in logs.hosts
    }
    now = min(logs.newest, until)
    newest = max(end.time for end in ends.values())
    hosts = [
        _if_blind(pipeline.host(host, now).since(since, journals[host]), ends[host], since, newest)
        for host, pipeline in pipelines.items()
        if pipeline.ledger.logged
    ]
    notes = [*logs.inputs.errors, *(f"{file.path}: {NO_HEADER}" for file in logs.headerless), *logs.overflows]
    if dropped := sum(journal.dropped for journal in journals.values()):
        remedy = "narrow the time with --since and --until"
        notes.append(f"{dropped:,} older stretches of failures were left out to save memory; {remedy}.")
    began = max(logs.oldest, since) if logs.newest else 0.0
    if began > now:
        notes.append("The logs have no lines in the time given by --since and --until.")
        began, hosts = 0.0, [Host(*each, blind=_NO_LINES) for each in logs.hosts]
    warnings = blindness.warnings_about(hosts)
    if unread := len(logs.inputs.errors) + len(logs.headerless):
        warnings.append(f"{counted(unread, 'file')} could not be read.")
    warnings += blindness.warnings_about_unread(logs.inputs.unread)
    return Report(hosts, _files(logs), began, now, logs.settings.zone, notes, warnings=warnings)


def _if_blind(host: Host, end: _LastLine, since: float, newest: float) -> Host:
    if end.time and end.time >= since:
        return blindness.if_ended_early(host, newest - end.time)
    is_narrowed = math.isfinite(since) or math.isfinite(end.until)
    return replace(host, blind=_NO_LINES if is_narrowed else "has only empty logs", may_be_idle=bool(end.time))


def _files(stored: StoredLogs) -> list[FileRead]:
    problems = {file.path: "no known header" for file in stored.headerless}
    return [
        FileRead(host.name, file.path, log.daemon, "cannot be read" if file.failed else problems.get(file.path, ""))
        for host, logs in sorted(stored.inputs.hosts.items())
        for log in logs
        for file in log.files
    ]
