"""Make a report: from one pass over stored logs."""

from __future__ import annotations

import math

from exporter.diagnose.case import HostView
from exporter.diagnose.journal import Journal, JournalState
from exporter.diagnose.report import FileRead, Report
from exporter.metrics.series import gauges
from exporter.pipeline.oneshot import Reading
from exporter.pipeline.places import NO_HEADER

_EPISODES = 20_000  # shared among the hosts
_MOST_A_HOST, _LEAST_A_HOST = 2000, 100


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
            ledger.apply(step.events if until == math.inf else [each for each in step.events if each.time <= until])
            ledger.advance(step.horizon)
        ledger.collectors.use_addresses(reading.resolver.first_answers())
        journal.forget_before(since)
        read.append((host, journal.state, ledger))
    now = min(reading.newest, until)
    hosts = [
        HostView(*host, state.episodes, state.outages, gauges(ledger, now))
        for host, state, ledger in read
        if ledger.logged
    ]
    headerless = {file.path for file in reading.headerless}
    files = [
        FileRead(
            host.name,
            file.path,
            log.daemon,
            "cannot be read" if file.failed else "no known header" if file.path in headerless else "",
        )
        for host, logs in sorted(reading.inputs.hosts.items())
        for log in logs
        for file in log.files
    ]
    notes = [*reading.inputs.errors, *(f"{file.path}: {NO_HEADER}" for file in reading.headerless)]
    if dropped := sum(state.dropped for _, state, _ in read):
        notes.append(
            f"{dropped:,} older stretches of failures were left out to save memory; narrow the time with --since and --until."
        )
    began = 0.0 if began == math.inf else max(began, since)
    if began > now:
        notes.append("The logs have no lines in the time given by --since and --until.")
        began, hosts = 0.0, [HostView(host.name, host.installation, [], [], {}) for host in hosts]
    return Report(hosts, files, began, now, reading.settings.sources[0].dialect.zone, notes)
