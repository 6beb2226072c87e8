"""Hosts whose HTCondor has gone without a word. Live logs show that by their touches, stored ones by dropped ads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from exporter.events.families import CollectorFailure, StaleAd
from exporter.model.episodes import MANY
from exporter.model.host import Host, HostEpisode, is_told_to_go
from exporter.model.pool import Pool


class Vanishing(NamedTuple):
    host: Host
    alive: float  # This is its last sign of life.
    missed: float  # It was surely gone by then.
    dropped: list[HostEpisode]  # The collector dropped its ads in these. They are empty if its touches show it.


def vanishings(pool: Pool) -> Iterator[Vanishing]:
    dropped: dict[Host | None, list[HostEpisode]] = defaultdict(list)
    for one in pool.episodes(StaleAd, where=lambda each: isinstance(each.fact, StaleAd) and each.fact.of_machine):
        if not one.episode.closed and one.episode.target != MANY:
            dropped[pool.names.host_of(one.episode.peer)].append(one)
    for host in pool.hosts:
        if host.vanished:
            yield Vanishing(host, host.vanished, host.vanished + host.timers.touch_log_interval, [])
        elif ads := [one for one in dropped.get(host, ()) if _ends_before(host, one)]:
            yield Vanishing(host, host.last_line, ads[0].episode.first.time, ads)


def _ends_before(host: Host, dropped: HostEpisode) -> bool:
    """A host that lives, and only cannot reach the collector, logs that or touches its logs."""
    time = dropped.episode.first.time
    is_followed = any(each.touched for each in host.daemons.values())
    failures = (each for each in host.episodes if each.kind is CollectorFailure)
    complained = any(each.last.time > time - host.timers.unnoticed for each in failures)
    is_on = host.was_up("master") and host.daemons["master"].last_line and not is_told_to_go(host.daemons)
    return bool(is_on) and host is not dropped.host and host.last_line < time and not (is_followed or complained)
