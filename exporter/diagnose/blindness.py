"""When the present state of a host cannot be vouched for, and the words for that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from exporter.diagnose.case import HostView
from exporter.diagnose.clues.heartbeats import is_frozen
from exporter.diagnose.phrases import duration, listed
from exporter.metrics import catalog

# A host on which one of these runs writes a line at least this often. An idle worker has no such rhythm.
_LONGEST_QUIET = {"negotiator": 300.0, "collector": 1800.0, "schedd": 1800.0}
_LONG_QUIET = 3600.0
_COPY_DELAY = 600.0
_MAX_WARNINGS = 5


def if_all_still(host: HostView, now: float) -> HostView:
    """Daemons that are killed together log no exit, so only their heartbeats show it."""
    beats = host.heartbeats
    if not beats or not all(is_frozen(name, beat, now) for name, beat in beats.items()):
        return host
    still = duration(now - max(beats.values()))
    return replace(host, blind=f"has touched no log for {still}, so its daemons may be dead or frozen")


def if_ended_early(host: HostView, quiet: float) -> HostView:
    """Its stored logs end `quiet` seconds before the newest line of any host."""
    if not _is_too_quiet(host, quiet):
        return host
    why = "its daemons may have been killed, or be idle, or its logs were copied earlier"
    return replace(host, blind=f"has logs that end {duration(quiet)} before the others': {why}", may_be_idle=True)


def if_copies_stopped(host: HostView, quiet: float) -> HostView:
    """Its logs are copies, which have no heartbeat, and their newest line is `quiet` seconds old."""
    if not _is_too_quiet(host, quiet - _COPY_DELAY):
        return host
    why = "the copying may have stopped, or its daemons are dead or idle"
    return replace(host, blind=f"has had no new line in its copied logs for {duration(quiet)}: {why}", may_be_idle=True)


def warnings_about(hosts: Iterable[HostView]) -> list[str]:
    """A sentence for each blind host, with the managers first. Hosts with the same words share one."""
    names: dict[str, list[str]] = defaultdict(list)
    for host in sorted(hosts, key=lambda host: "collector" not in host.logged):
        if host.blind:
            names[host.blind].append(host.name)
    told = [f"{'Each of' if each[1:] else 'The host'} {listed(each)} {words}." for words, each in names.items()]
    if rest := sum(map(len, list(names.values())[_MAX_WARNINGS:])):
        told[_MAX_WARNINGS:] = [f"The present state of {rest:,} more of the hosts is not known either."]
    return told


def _is_too_quiet(host: HostView, quiet: float) -> bool:
    """Silence is no surprise on a host whose daemons have all logged their exit."""
    running = [daemon for (daemon,), up in host.samples.get(catalog.UP, {}).items() if up]
    limits = [_LONGEST_QUIET.get(daemon, _LONG_QUIET) if daemon in host.logged else _LONG_QUIET for daemon in running]
    return bool(limits) and quiet > min(limits)
