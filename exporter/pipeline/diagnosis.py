"""Make a report, from one pass over stored logs or from the logs being followed."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from exporter.classify.events import Event
from exporter.diagnose.case import HostView
from exporter.diagnose.journal import UNDATED, Journal, JournalState
from exporter.diagnose.report import FileRead, Report
from exporter.metrics import catalog
from exporter.metrics.series import gauges
from exporter.pipeline.places import NO_HEADER
from exporter.pipeline.stored.reading import Reading

if TYPE_CHECKING:
    from exporter.pipeline.live.loop import Live

_RECENT = 86400.0  # how far the status page looks back
_EPISODES = 20_000  # shared among the hosts
_MOST_A_HOST, _LEAST_A_HOST = 2000, 100
_DUMPED_AT = re.compile(rb"at timestamp (\d{1,12})")


def diagnose(reading: Reading, since: float, until: float) -> Report:
    """What came before `since` still explains: a collector that stopped then may be why updates fail now."""
    limit = max(_LEAST_A_HOST, min(_MOST_A_HOST, _EPISODES // len(reading.inputs.hosts)))
    began, read = math.inf, []
    for host in sorted(reading.inputs.hosts):
        journal = Journal(JournalState(), limit, since)
        ledger = reading.new_ledger(host, journal.add)
        for step in reading.steps(host):
            began = min(began, step.began or math.inf)
            if step.readable:
                ledger.see_log(step.log.daemon, step.log.name, step.time if step.time <= until else 0.0)
            ledger.apply(step.events if until == math.inf else _up_to(step.events, until))
            ledger.advance(step.horizon)
        ledger.collectors.use_addresses(reading.resolver.first_answers())
        read.append((host, journal.state.since(since), ledger))
    now = min(reading.newest, until)
    hosts = [
        HostView(*host, state.episodes, state.outages, gauges(ledger, now))
        for host, state, ledger in read
        if ledger.logged
    ]
    notes = [*reading.inputs.errors, *(f"{file.path}: {NO_HEADER}" for file in reading.headerless)]
    if dropped := sum(state.dropped for _, state, _ in read):
        remedy = "narrow the time with --since and --until"
        notes.append(f"{dropped:,} older stretches of failures were left out to save memory; {remedy}.")
    began = 0.0 if began == math.inf else max(began, since)
    if began > now:
        notes.append("The logs have no lines in the time given by --since and --until.")
        began, hosts = 0.0, [HostView(host.name, host.installation, [], [], {}) for host in hosts]
    return Report(hosts, _files(reading), began, now, reading.settings.sources[0].dialect.zone, notes)


def _up_to(batch: list[Event], until: float) -> list[Event]:
    """A crash's lines have the time of the line before, which can be far earlier than the stack dump's own."""
    dumps = ((each, _DUMPED_AT.search(each.text)) for each in batch if each.rule in UNDATED)
    later = {(each.origin, each.time) for each, found in dumps if found and int(found[1]) > until}
    return [e for e in batch if e.time <= until and not (e.rule in UNDATED and (e.origin, e.time) in later)]


def _files(reading: Reading) -> list[FileRead]:
    problems = {file.path: "no known header" for file in reading.headerless}
    return [
        FileRead(host.name, file.path, log.daemon, "cannot be read" if file.failed else problems.get(file.path, ""))
        for host, logs in sorted(reading.inputs.hosts.items())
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
        hosts.append(HostView(*host.host, journal.episodes, journal.outages, samples))
        for log in list(host.logs.values()):
            if entry := log.current:
                problem = problems.get(str(entry.path))
                files.append(FileRead(host.host.name, str(entry.path), log.daemon, problem.reason if problem else ""))
    probes = {name: bool(up) for part in live.probe.parts() for (name,), up in part.samples[catalog.PROBE].items()}
    return Report(hosts, sorted(files), 0.0, now, live.settings.sources[0].dialect.zone, probes=probes)
