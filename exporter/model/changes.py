"""What somebody did to a host's daemons: restarts, upgrades, reconfigs, stops and drains."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from exporter.events.fact import Fact
from exporter.events.families import Reconfig
from exporter.events.lifecycle import DrainBegan, NewVersion, Rereading
from exporter.model.bytime import ByTime
from exporter.model.host import Host
from exporter.model.lives import MASTER
from exporter.model.timers import MOMENT

_SHOWN_BY: dict[type[Fact], str] = {
    Reconfig: "reconfig",
    Rereading: "reconfig",
    DrainBegan: "drain",
    NewVersion: "upgrade",
}


class Change(NamedTuple):
    time: float  # For a restart or an upgrade, this is when the daemon was back.
    host: Host
    daemon: str
    what: str


def changes_of(host: Host) -> list[Change]:
    """What a master passed on to its daemons is only the master's change, and an upgrade is not also a restart."""

    def precedence(change: Change) -> tuple[object, ...]:
        return change.daemon != MASTER, change.what != "upgrade", change.time, change.daemon, change.what

    found = sorted(set(_all(host)), key=precedence)
    ranks, by_time, within = {each: rank for rank, each in enumerate(found)}, by_its_time(found), host.timers.stopping

    def is_covered(change: Change) -> bool:
        near = by_time.during(change.time - within, change.time + within)
        return any(ranks[other] < ranks[change] and _covers(other, change) for other in near)

    return sorted((each for each in found if not is_covered(each)), key=lambda each: each.time)


def by_its_time(changes: Iterable[Change]) -> ByTime[Change]:
    return ByTime(changes, lambda each: (each.time, each.time))


def _covers(change: Change, other: Change) -> bool:
    if change.what != other.what and (change.what, other.what) != ("upgrade", "restart"):
        return False
    if change.daemon == other.daemon:  # Two lines can tell of it.
        return abs(change.time - other.time) <= MOMENT
    return change.daemon == MASTER


def _all(host: Host) -> Iterator[Change]:
    for episode in host.episodes:
        if what := _SHOWN_BY.get(episode.kind):
            yield from (Change(time, host, episode.daemon, what) for time in {episode.first.time, episode.last.time})
    for outage in (each for each in host.outages if each.asked):
        is_upgrade = outage.reason == "upgrade"
        longest = host.timers.stopping + host.timers.upgrade * is_upgrade
        if not outage.back or outage.back.time - outage.stop.time > longest:
            yield Change(outage.stop.time, host, outage.daemon, "stop")
        if outage.back:
            yield Change(outage.back.time, host, outage.daemon, "upgrade" if is_upgrade else "restart")
