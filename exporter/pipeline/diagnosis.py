"""Make a report, from one pass over stored logs or from the logs being followed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from exporter.diagnose.case import HostView, ProbeView
from exporter.diagnose.episodes import Timers
from exporter.diagnose.journal import JournalState
from exporter.diagnose.report import FileRead, Report
from exporter.metrics import catalog
from exporter.metrics.series import Series
from exporter.pipeline.host import JournalOptions
from exporter.pipeline.live.collector_query import Outcome
from exporter.pipeline.places import NO_HEADER
from exporter.pipeline.stored.logs import StoredLogs

if TYPE_CHECKING:
    from exporter.pipeline.live.loop import Live

_RECENT = 86400.0  # The status page looks back this far.
_EPISODES = 20_000  # The hosts share these.
_MOST_A_HOST, _LEAST_A_HOST = 2000, 100


def diagnose(logs: StoredLogs, since: float, until: float) -> Report:
    """What came before `since` still explains: a collector that stopped then may be why updates fail now."""
    limit = max(_LEAST_A_HOST, min(_MOST_A_HOST, _EPISODES // len(logs.hosts)))
    journals = {host: JournalState() for host in logs.hosts}
    pipelines = {host: logs.read(host, JournalOptions(journals[host], limit, since), until) for host in logs.hosts}
    now, series = min(logs.newest, until), Series(logs.matchers.rules)
    hosts = [
        pipeline.view(host, journals[host].since(since), pipeline.samples(series, now))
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
        began, hosts = 0.0, [HostView(host.name, host.installation, JournalState(), {}) for host in hosts]
    zone, timers = logs.settings.sources[0].dialect.zone, Timers(logs.settings.update_interval)
    return Report(hosts, _files(logs), began, now, zone, timers, notes)


def _files(stored: StoredLogs) -> list[FileRead]:
    problems = {file.path: "no known header" for file in stored.headerless}
    return [
        FileRead(host.name, file.path, log.daemon, "cannot be read" if file.failed else problems.get(file.path, ""))
        for host, logs in sorted(stored.inputs.hosts.items())
        for log in logs
        for file in log.files
    ]


def diagnose_live(live: Live, now: float) -> Report:
    """Runs beside the reading thread, so it copies each collection before it walks it."""
    hosts, files = [], []
    for host in live.published:
        if not (part := host.part) or not host.ledger.logged:
            continue
        journal, problems = host.state.journal.since(now - _RECENT), host.problems.current
        # A heartbeat that is not being read must not pass for a hang.
        unread = catalog.HEARTBEAT if live.fault or live.host_table.is_stalled(host) else None
        samples = {metric: series for metric, series in part.samples.items() if metric != unread}
        hosts.append(host.pipeline.view(host.host, journal, samples))
        for log in list(host.logs.values()):
            if entry := log.current:
                problem = problems.get(str(entry.path))
                files.append(FileRead(host.host.name, str(entry.path), log.daemon, problem.reason if problem else ""))
    probes = [
        ProbeView(*each.host, each.collector, each.outcome is not Outcome.NO_CONNECTION, each.failing)
        for each in live.probe.results
    ]
    zone, timers = live.settings.sources[0].dialect.zone, Timers(live.settings.update_interval)
    return Report(hosts, sorted(files), 0.0, now, zone, timers, probes=probes)
