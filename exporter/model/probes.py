"""What the probes of several hosts say together. When packets vanish, the logs stay silent for a quarter of an hour."""

from __future__ import annotations

from typing import NamedTuple

from exporter.model.absences import Witness
from exporter.model.collectors import Collector, Probe
from exporter.model.host import Host
from exporter.model.majority import vote
from exporter.model.period import Period
from exporter.model.pool import Pool


class Unreached(NamedTuple):
    """The probes that get no answer, and that nothing explains yet."""

    collector: Collector
    probes: list[Probe]
    hosts: list[Host]
    period: Period
    is_whole_pool: bool  # It is every collector that is dead, or most hosts that are blocked.


def dead(pool: Pool) -> Unreached | None:
    """The probes of the collectors that answer nobody."""
    gone = [each for each in pool.collectors.all if _is_dead(pool, each) and pool.left(each.probes)]
    blackouts = [one for each in gone if (one := pool.collectors.current_blackout(each, Witness.PROBES))]
    # The collector that went last comes first.
    gone.sort(key=lambda each: max(probe.failing for probe in each.probes))
    if not (probes := [probe for each in gone for probe in pool.left(each.probes) if probe.failing]):
        return None
    found = _unreached(pool, probes, bool(blackouts))
    return found._replace(period=blackouts[0].period) if blackouts else found


def blocked(pool: Pool) -> Unreached | None:
    """The probes of the hosts that reach no collector, although others do."""
    lucky = {each.host for each in pool.probes if not each.failing}
    alive = (probe for each in pool.collectors.all if not _is_dead(pool, each) for probe in pool.left(each.probes))
    probes = [each for each in alive if each.failing > pool.timers.probe_due and each.host not in lucky]
    if not lucky or not (failing := _hosts(pool, probes)):
        return None
    return _unreached(pool, probes, vote(pool.hosts, failing, _collector(pool, probes[0]).manager).is_most)


def failing_since(pool: Pool) -> float:
    """Since when the probes of every collector have failed, which is now if one is answered."""
    longest = (max(probe.failing for probe in each.probes) for each in pool.collectors.all if each.probes)
    return pool.now - min(longest, default=0.0)


def shows_freeze(collector: Collector) -> bool:
    """Whether it runs by its logs, and its own host's probe connects and gets no answer."""
    own = collector.own_probes
    runs = collector.manager and collector.manager.was_up("collector")
    return bool(runs) and all(each.failing for each in own) and any(each.connects for each in own)


def _is_dead(pool: Pool, collector: Collector) -> bool:
    return pool.collectors.absences[collector].current(Witness.PROBES) is not None


def _unreached(pool: Pool, probes: list[Probe], is_whole_pool: bool) -> Unreached:
    period = Period(pool.now - max(each.failing for each in probes), pool.now, ongoing=True)
    return Unreached(_collector(pool, probes[0]), probes, _hosts(pool, probes), period, is_whole_pool)


def _collector(pool: Pool, probe: Probe) -> Collector:
    return next(each for each in pool.collectors.all if probe in each.probes)


def _hosts(pool: Pool, probes: list[Probe]) -> list[Host]:
    return list(dict.fromkeys(host for each in probes if (host := pool.names.host_named(each.host))))
