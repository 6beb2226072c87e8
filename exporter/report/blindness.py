"""When the present state of a host cannot be vouched for, and the words for that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from exporter.diagnose.phrases import duration, listed
from exporter.model.host import Host, State
from exporter.parse.secrets import printable

_COPY_DELAY = 600.0
_MAX_WARNINGS = 5


def if_all_still(host: Host, now: float) -> Host:
    """Daemons that are killed together log no exit, so only their heartbeats show it."""
    if not host.silent or any(each.touched and each.state is State.RUNNING for each in host.daemons.values()):
        return host
    still = duration(now - max(each.alive for each in host.silent))
    return replace(host, blind=f"has touched no log for {still}, so its daemons may be dead or frozen")


def if_ended_early(host: Host, quiet: float) -> Host:
    """Its stored logs end `quiet` seconds before the newest line of any host."""
    if not _is_too_quiet(host, quiet):
        return host
    why = "its daemons may have been killed, or be idle, or its logs were copied earlier"
    return replace(host, blind=f"has logs that end {duration(quiet)} before the others': {why}", may_be_idle=True)


def if_copies_stopped(host: Host, quiet: float) -> Host:
    """Its logs are copies, which have no heartbeat, and their newest line is `quiet` seconds old."""
    if not _is_too_quiet(host, quiet - _COPY_DELAY):
        return host
    why = "the copying may have stopped, or its daemons are dead or idle"
    return replace(host, blind=f"has had no new line in its copied logs for {duration(quiet)}: {why}", may_be_idle=True)


def warnings_about(hosts: Iterable[Host]) -> list[str]:
    """A sentence for each blind host, with the managers first. Hosts with the same words share one."""
    names: dict[str, list[str]] = defaultdict(list)
    for host in sorted(hosts, key=lambda host: not host.is_manager):
        if host.blind:
            names[host.blind].append(host.name)
    told = [f"{'Each of' if each[1:] else 'The host'} {listed(each)} {words}." for words, each in names.items()]
    if rest := sum(map(len, list(names.values())[_MAX_WARNINGS:])):
        told[_MAX_WARNINGS:] = [f"The present state of {rest:,} more of the hosts is not known either."]
    return told


def warnings_about_unread(paths: dict[str, str]) -> list[str]:
    """A sentence for each reason why paths that may hold logs were not read."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    for path, why in sorted(paths.items()):
        by_reason[why].append(printable(path))
    return [f"{'Each of ' * bool(each[1:])}{listed(each)} {why}." for why, each in by_reason.items()]


def _is_too_quiet(host: Host, quiet: float) -> bool:
    """Silence is no surprise on a host whose daemons have all logged their exit."""
    running = (name for name in host.daemons if host.was_up(name))
    return any(quiet > host.timers.longest_quiet(name if name in host.logged else "") for name in running)
