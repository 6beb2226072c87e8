"""What a diagnosis may take from the logs being followed, and what it must say that it cannot see."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from exporter.diagnose.phrases import duration, listed
from exporter.events.event import Event
from exporter.follow.system import touched_at
from exporter.model.collectors import Probe
from exporter.model.host import Host, State
from exporter.model.quoted import with_lines
from exporter.model.shifting import shifted
from exporter.parse.lognames import IN_JOURNAL
from exporter.report import blindness
from exporter.report.report import RECENT, FileRead, Observation, Report
from exporter.serve.collector_query import Outcome
from exporter.serve.host import LiveHost
from exporter.serve.probe import ProbeResult
from exporter.serve.problems import FAILED
from exporter.serve.reading import Reading

_MAX_WARNINGS = 5
_VANISHED = "has logs that have vanished"


def observe_live(live: Reading, now: float, recent: float) -> Observation:
    """Runs beside the reading thread, so it copies each collection before it walks it."""
    (hosts, warnings), files = _hosts_and_warnings(live, now, recent), []
    for host in live.hosts:
        problems = host.problems.current
        for log in list(host.logs.values()) if host.part and host.ledger.logged else ():
            if entry := log.current:
                reason = problem.reason if (problem := problems.get(str(entry.path))) else ""
                files.append(FileRead(host.host.name, str(entry.path), log.daemon, reason, touched_at(entry.status)))
            elif log.key.startswith(IN_JOURNAL):
                files.append(FileRead(host.host.name, log.key, log.daemon, "", log.state.stream.time))
    probes = [
        Probe(*each.host, each.collector, each.outcome is not Outcome.NO_CONNECTION, _failing(each, now))
        for each in live.probes
    ]
    return Observation(
        hosts, sorted(files), 0.0, now, live.table.context.settings.zone, probes=probes, warnings=warnings
    )


def diagnose_live(live: Reading, now: float) -> Report:
    return Report(**vars(observe_live(live, now, RECENT)))


def _failing(result: ProbeResult, now: float) -> float:
    """The probe counts up to its last try. To count up to now keeps a finding's start where it is."""
    return result.failing and result.failing + max(0.0, now - result.failed_at)


def _hosts_and_warnings(live: Reading, now: float, recent: float) -> tuple[list[Host], list[str]]:
    read, unread, offsets = [], [], dict[float, list[str]]()
    failed = {each.host: each for each in live.table.failed}
    for host in live.hosts:
        if not host.part or not host.ledger.logged or host.host in failed:
            continue
        if offset := host.state.clock.lines:
            offsets.setdefault(offset, []).append(host.host.name)
        view = _with_journal(host, now - recent)
        if why := _why_unread(live, host):
            unread.append(_unread(view, why))
        elif host.is_copied:
            quiet = now + host.stamps_ahead - host.newest_line if host.newest_line else 0.0
            read.append(blindness.if_copies_stopped(view, quiet))
        else:
            read.append(blindness.if_all_still(view, now))
    unread += (Host(*key, blind="is not being read because of a bug") for key in failed)
    # Each of the unread hosts has a reading problem to speak for it. These were gone before the exporter started.
    lost = [Host(*key, blind=_VANISHED) for key in live.table.lost]
    warnings = [
        *_reading_problems(live),
        *blindness.warnings_about([*read, *lost]),
        *(_wrong_zone(names, offset) for offset, names in list(offsets.items())[:_MAX_WARNINGS]),
    ]
    return sorted([*read, *unread, *lost], key=lambda host: (host.name, host.installation)), warnings


def _with_journal(host: LiveHost, since: float) -> Host:
    view = host.model.since(since + host.stamps_ahead, host.state.journal)
    paths = {key: log.file_paths for key, log in host.logs.copy().items()}
    return shifted(with_lines(view, partial(_as_rotated, paths)), -host.stamps_ahead)


def _as_rotated(paths: dict[str, dict[int, str]], event: Event) -> Event:
    """The line under the name that its file has now. It has no number if that file is gone."""
    if not event.line:
        return event
    origin = event.origin
    if not (path := paths.get(origin.log, {}).get(origin.serial)):
        return event._replace(line=0)
    return event._replace(origin=origin._replace(file=path))


def _unread(host: Host, why: str) -> Host:
    """A log that is not being read must not pass for that of a silent daemon."""
    running = {each.name: replace(each, state=State.RUNNING) for each in host.silent}
    return replace(host, daemons=host.daemons | running, vanished=0.0, blind=why)


def _why_unread(live: Reading, host: LiveHost) -> str:
    if live.table.is_stalled(host):
        return "has logs that do not answer, as on a dead mount"
    if live.fault:
        return "is not being read"
    if host.state.missing_since:
        return _VANISHED
    if (syslog := host.syslog) and syslog.feed.is_blind:
        return "has logs in a journal that cannot be read"
    logs = list(host.logs.values())
    if logs and all(each.hidden or (each.current and not each.touched) for each in logs):
        return "has logs that cannot be read"
    return ""


def _reading_problems(live: Reading) -> list[str]:
    # A failed host's findings are missing from the report, so its warning must not be cut off.
    problems = sorted(live.problems, key=lambda each: each.reason != FAILED)
    told = [f"Reading problem: {each.message}." for each in problems[:_MAX_WARNINGS]]
    if more := len(problems[_MAX_WARNINGS:]):
        told.append(f"The exporter's own log has {more:,} more like these.")
    if fault := live.fault:
        return [f"This report is out of date: {fault}.", *told]
    return told if live.is_ready else ["Still reading what the logs held at start.", *told]


def _wrong_zone(names: list[str], offset: float) -> str:
    hours, seconds = divmod(round(abs(offset)), 3600)
    amount = f"{hours} h" + f" {seconds // 60} min" * bool(seconds) if hours else duration(seconds)
    return (
        f"New lines of {listed(names)} are stamped {amount} {'after' if offset > 0 else 'before'} they are written, so "
        "the time zone or a clock is wrong. The exporter makes up for that as long as it sees new lines. Give the "
        "daemons' zone with --timezone."
    )
