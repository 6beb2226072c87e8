"""For how long a host's daemons have not done their work. The alert rules compare these across hosts.

These times run up to the present, so a wrong clock can lengthen them. The rules therefore also wait by their own.
"""

from __future__ import annotations

from collections.abc import Mapping

from exporter.model.host import Host, State
from exporter.model.lives import Daemon
from exporter.model.timers import DAY

_HOUR = 3600


def collector_down(host: Host, records: Mapping[str, Daemon], now: float) -> float | None:
    """For how long a manager's collector has been stopped, dead, crashing or silent. Other hosts have None."""
    if not host.is_manager:
        return None
    collector = host.daemons["collector"]
    since = collector.alive if collector.state is State.SILENT else _away_since(host, "collector", records, now)
    return _elapsed(since, now)


def settling(host: Host, now: float) -> float | None:
    """For how much longer the hosts' failures may stem from before the start of a manager's collector."""
    if not host.is_manager:
        return None
    one_round = host.timers.update_due + host.timers.aftermath
    return max(0, round(one_round - abs(now - host.started("collector")))) * host.was_up("collector")


def is_standby(host: Host) -> bool | None:
    """Whether HAD keeps the negotiator stopped. A host without HAD has None."""
    return host.was_up("had") and not host.was_up("negotiator") if host.has("had") else None


def negotiator_off(host: Host, records: Mapping[str, Daemon], now: float) -> float | None:
    """For how long the negotiator has been stopped, dead, crashing or frozen, and has ended no cycle.

    One that only waits for a peer logs each time-out, so a log that stays still for long shows a freeze.
    """
    if "negotiator" not in host.daemons or is_standby(host):
        return None
    negotiator = host.daemons["negotiator"]
    is_still = negotiator.is_up and 0 < negotiator.alive < now - 2 * host.timers.touch_log_interval
    since = negotiator.alive if is_still else _away_since(host, "negotiator", records, now)
    return _elapsed(since and max(since, host.cycles.ended), now)


def without_cycle(host: Host, records: Mapping[str, Daemon], now: float) -> float | None:
    """For how long the negotiator has run without ending a cycle. It is 0 until one is overdue."""
    if "negotiator" not in host.daemons or is_standby(host):
        return None
    negotiator = host.daemons["negotiator"]
    since = max(host.cycles.ended, negotiator.started) or negotiator.last_line
    until = now if negotiator.is_up else _stopped_at(records["negotiator"])
    return _elapsed(since, until) if until - since > host.timers.cycle_due else 0


def down_since(host: Host, records: Mapping[str, Daemon], now: float) -> dict[str, float]:
    """Since when an access point's schedd and a worker's startd have been dead, crashing or silent, or 0.

    One that is stopped on request is left out, and so is one that has vanished for good.
    """
    found = {}
    for name in (*["schedd"] * host.is_access_point, *["startd"] * host.has("startd")):
        daemon = host.daemons[name]
        if daemon.state is not State.STOPPED and not is_given_up(host, now):
            found[name] = daemon.alive if daemon.state is State.SILENT else _away_since(host, name, records, now)
    return found


def has_failed(host: Host, daemon: str, now: float) -> bool:
    return host.state(daemon) is State.DOWN or (host.condition(daemon) == "vanished" and not is_given_up(host, now))


def is_given_up(host: Host, now: float) -> bool:
    """After a day, a machine that has vanished is taken as removed."""
    return 0 < host.vanished < now - DAY


def silences(host: Host, now: float) -> dict[str, float]:
    """A host on which nothing runs any more is switched off, and may rest. Only of a manager is that news."""
    is_on = any(map(host.runs, host.daemons))
    return {each.name: round(now - each.alive) for each in host.silent if is_on or host.is_manager}


def _away_since(host: Host, name: str, records: Mapping[str, Daemon], now: float) -> float:
    """This is 0 while it works. The short runs of a crash loop are no work, nor is a hang before an exit."""
    daemon, record, timers = host.daemons[name], records[name], host.timers
    stopped = now if daemon.is_up else _stopped_at(record)
    ends = [stopped]  # These are the ends of its latest runs, back to one that was long or followed no crash.
    for earlier, start in reversed(list(zip([None, *record.starts], record.starts, strict=False))):
        if start.reason != "crash" or ends[-1] - start.time > timers.starting:
            break
        ends.append((earlier and earlier.ended) or start.last_alive or start.time)
    if len(ends) - daemon.is_up > 1:
        return ends[-1]
    if daemon.is_up:
        return 0.0
    return daemon.alive if 0 < daemon.alive < stopped - timers.silent_after(name) else stopped


def _stopped_at(record: Daemon) -> float:
    has_exited = record.master.down or record.own.down
    return max(record.master.time, record.own.time) if has_exited else record.last_line


def _elapsed(since: float, now: float) -> float:
    """After a day it counts whole hours, so that a host with a daemon that is off for good can rest."""
    seconds = max(1, round(now - since)) if since else 0
    return seconds if seconds < DAY else seconds - seconds % _HOUR
