"""What a diagnosis may take from the logs being followed, and what it must say that it cannot see."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from exporter.diagnose import blindness
from exporter.diagnose.case import HostView, ProbeView
from exporter.diagnose.phrases import duration, listed
from exporter.diagnose.shifting import shifted
from exporter.follow.system import touched_at
from exporter.metrics import catalog
from exporter.model.episodes import Timers
from exporter.model.journal import JournalState
from exporter.report.report import RECENT, FileRead, Observation, Report
from exporter.serve.collector_query import Outcome
from exporter.serve.probe import ProbeResult
from exporter.serve.problems import FAILED

if TYPE_CHECKING:
    from exporter.metrics.series import Samples
    from exporter.serve.host import LiveHost
    from exporter.serve.loop import Live

_MAX_WARNINGS = 5
_VANISHED = "has logs that have vanished"


def observe_live(live: Live, now: float, recent: float) -> Observation:
    """Runs beside the reading thread, so it copies each collection before it walks it."""
    (hosts, warnings), files = _hosts_and_warnings(live, now, recent), []
    for host in live.published:
        problems = host.problems.current
        for log in list(host.logs.values()) if host.part and host.ledger.logged else ():
            if entry := log.current:
                reason = problem.reason if (problem := problems.get(str(entry.path))) else ""
                files.append(FileRead(host.host.name, str(entry.path), log.daemon, reason, touched_at(entry.status)))
    probes = [
        ProbeView(*each.host, each.collector, each.outcome is not Outcome.NO_CONNECTION, _failing(each, now))
        for each in live.probe.results
    ]
    zone, timers = live.settings.zone, Timers(live.settings.update_interval)
    return Observation(hosts, sorted(files), 0.0, now, zone, timers, probes=probes, warnings=warnings)


def diagnose_live(live: Live, now: float) -> Report:
    return Report(**vars(observe_live(live, now, RECENT)))


def _failing(result: ProbeResult, now: float) -> float:
    """The probe counts up to its last try. To count up to now keeps a finding's start where it is."""
    return result.failing and result.failing + max(0.0, now - result.failed_at)


def _hosts_and_warnings(live: Live, now: float, recent: float) -> tuple[list[HostView], list[str]]:
    read, unread, offsets = [], [], dict[float, list[str]]()
    failed = {each.host: each for each in live.host_table.failed}
    for host in live.published:
        if not (part := host.part) or not host.ledger.logged or host.host in failed:
            continue
        if offset := host.stamps_ahead:
            offsets.setdefault(offset, []).append(host.host.name)
        view = _view(host, part.samples, offset, now - recent)
        if why := _why_unread(live, host):
            unread.append(replace(view, samples=_without_heartbeats(view.samples), blind=why))
        elif host.source.copies:
            read.append(blindness.if_copies_stopped(view, now - host.newest_line if host.newest_line else 0.0))
        else:
            read.append(blindness.if_all_still(view, now))
    for key, failure in failed.items():
        samples = failure.shown.samples if failure.shown else {}
        unread.append(HostView(*key, JournalState(), samples, blind="is not being read because of a bug"))
    # Each of the unread hosts has a reading problem to speak for it. These were gone before the exporter started.
    lost = [HostView(*key, JournalState(), {}, blind=_VANISHED) for key in live.host_table.lost]
    warnings = [
        *_reading_problems(live),
        *blindness.warnings_about([*read, *lost]),
        *(_wrong_zone(names, offset) for offset, names in list(offsets.items())[:_MAX_WARNINGS]),
    ]
    return sorted([*read, *unread, *lost], key=lambda host: (host.name, host.installation)), warnings


def _view(host: LiveHost, samples: Samples, offset: float, since: float) -> HostView:
    view = host.pipeline.view(host.host, host.state.journal.since(since + offset), samples)
    if not offset:
        return view
    return shifted(replace(view, samples=samples | host.links_by_stamps), -offset)


def _why_unread(live: Live, host: LiveHost) -> str:
    if live.host_table.is_stalled(host):
        return "has logs that do not answer, as on a dead mount"
    if live.fault:
        return "is not being read"
    if host.state.missing_since:
        return _VANISHED
    logs = list(host.logs.values())
    if logs and all(each.hidden or (each.current and not each.touched) for each in logs):
        return "has logs that cannot be read"
    return ""


def _without_heartbeats(samples: Samples) -> Samples:
    """A heartbeat that is not being read must not pass for a hang."""
    return {metric: series for metric, series in samples.items() if metric != catalog.HEARTBEAT}


def _reading_problems(live: Live) -> list[str]:
    # A failed host's findings are missing from the report, so its warning must not be cut off.
    problems = sorted(live.current_problems(), key=lambda each: each.reason != FAILED)
    told = [f"Reading problem: {each.message}." for each in problems[:_MAX_WARNINGS]]
    if more := len(problems[_MAX_WARNINGS:]):
        told.append(f"{more:,} more like these are in the exporter's own log.")
    if fault := live.fault:
        return [f"This report is out of date: {fault}.", *told]
    return told if live.ready else ["Still reading what the logs held at start.", *told]


def _wrong_zone(names: list[str], offset: float) -> str:
    hours, seconds = divmod(round(abs(offset)), 3600)
    amount = f"{hours} h" + f" {seconds // 60} min" * bool(seconds) if hours else duration(seconds)
    return (
        f"New lines of {listed(names)} are stamped {amount} {'after' if offset > 0 else 'before'} they are written, so "
        "the time zone or a clock is wrong. This report makes up for that, but the metrics and alerts do not: give "
        "the daemons' zone with --timezone."
    )
