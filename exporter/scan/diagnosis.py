"""Make a report from one pass over stored logs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from exporter.diagnose.phrases import counted
from exporter.hosts.pipeline import HostPipeline, JournalOptions
from exporter.hosts.places import NO_HEADER, HostKey
from exporter.model.host import Host
from exporter.model.journal import JournalState
from exporter.parse.strays import stamp_times
from exporter.records import dataclass
from exporter.report import blindness
from exporter.report.report import FileRead, Report
from exporter.scan.logs import Feed, StoredLogs, feed_at_once
from exporter.scan.reader import Block

_NO_LINES = "has no lines in the time given by --since and --until"
_MOST_MISSING = 5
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


def diagnose(logs: StoredLogs, since: float, until: float, feed_of: Callable[[HostKey], Feed] | None = None) -> Report:
    """What came before `since` still explains: a collector that stopped then may be why updates fail now."""
    limit = max(_LEAST_A_HOST, min(_MOST_A_HOST, _EPISODES // len(logs.hosts)))

    def read_host(host: HostKey) -> tuple[HostPipeline, JournalState, float]:
        journal, end = JournalState(), _LastLine(until, logs.now, feed_of(host) if feed_of else feed_at_once)
        return logs.read(host, JournalOptions(journal, limit, since), until, end.feed), journal, end.time

    # A feed keeps what it sees, so it must run in this process.
    read = {host: read_host(host) for host in logs.hosts} if feed_of else logs.for_each_host(read_host)
    now = min(logs.newest, until)
    newest = max(end for _, _, end in read.values())
    hosts = [
        _if_blind(pipeline.host(host, now).since(since, journal), end, since, until, newest)
        for host, (pipeline, journal, end) in read.items()
        if pipeline.ledger.logged
    ]
    notes = [*logs.errors, *(f"{file.path}: {NO_HEADER}" for file in logs.headerless), *logs.overflows]
    notes += logs.notes
    if dropped := sum(journal.dropped for _, journal, _ in read.values()):
        remedy = "narrow the time with --since and --until"
        notes.append(f"{dropped:,} older stretches of failures were left out to save memory; {remedy}.")
    began = max(logs.reader.oldest, since) if logs.newest else 0.0
    if began > now:
        notes.append("The logs have no lines in the time given by --since and --until.")
        began, hosts = 0.0, [Host(*each, blind=_NO_LINES) for each in logs.hosts]
    warnings = blindness.warnings_about(hosts)
    warnings += [f"Reading problem: {each}." for each in logs.missing[:_MOST_MISSING]]
    if more := len(logs.missing[_MOST_MISSING:]):
        warnings.append(f"The logs of {more:,} more of the running daemons are not read either.")
    if unread := len(logs.errors) + len(logs.headerless):
        warnings.append(f"{counted(unread, 'file')} could not be read.")
    warnings += blindness.warnings_about_unread(logs.inputs.unread)
    return Report(hosts, _files(logs), began, now, logs.settings.zone, notes, warnings=warnings)


def _if_blind(host: Host, end: float, since: float, until: float, newest: float) -> Host:
    if end and end >= since:
        return blindness.if_ended_early(host, newest - end)
    is_narrowed = math.isfinite(since) or math.isfinite(until)
    return replace(host, blind=_NO_LINES if is_narrowed else "has only empty logs", may_be_idle=bool(end))


def _files(stored: StoredLogs) -> list[FileRead]:
    problems = {file.path: "no known header" for file in stored.headerless}
    return [
        FileRead(host.name, file.path, log.daemon, "cannot be read" if file.error else problems.get(file.path, ""))
        for host, logs in sorted(stored.inputs.hosts.items())
        for log in logs
        for file in log.files
    ]
