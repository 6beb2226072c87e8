"""No negotiator matches jobs, although the collector answers."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import clock, duration, times
from exporter.events.families import AuthFailure, CollectorFailure
from exporter.events.lifecycle import ChildSwitchedOff
from exporter.events.notes import NoNegotiator
from exporter.model.episodes import Outage
from exporter.model.host import Host, HostEpisode, State
from exporter.model.incidents import hosts_of, total
from exporter.model.period import Period
from exporter.model.pool import Pool


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for host in pool.hosts:
        for outage in pool.outages(host):
            if outage.daemon == "negotiator" and outage.asked and not host.was_up("had"):  # HAD stops a standby.
                yield from _switched_off(pool, host, outage)
    yield from _not_found(pool)
    yield from _without_cycles(pool)


def _switched_off(pool: Pool, host: Host, outage: Outage) -> Iterator[Hypothesis]:
    period, timers = host.downtime(outage, pool.now), pool.timers
    start, end = period.first, period.end(pool.now)
    missed = pool.episodes(NoNegotiator, where=lambda each: each.overlaps(start, end))
    elsewhere = [other for other in pool.hosts if other is not host]
    is_routine = end - start <= (timers.negotiator_interval if missed else timers.upgrade)
    is_moved = host.state("negotiator") is State.RETIRED and not missed
    if is_routine or is_moved or pool.answers.came(start, end, elsewhere):
        return
    length = duration(end - start)
    after = f"has not been started in the {length} since" if period.ongoing else f"came back {length} later"
    is_master_stopped = host.has("master") and not host.was_up("master")
    yield Hypothesis(
        rests_on=[outage],
        explains=[outage, *missed],
        summary=f"The negotiator on {host.name} was stopped on request at {clock(start, pool.zone)}, and {after}. "
        f"{_effect(missed)}",
        impact=Impact.POOL,
        period=period,
        culprit=Culprit(host, "negotiator"),
        lines=[*host.lines("master", ChildSwitchedOff, start - timers.stopping, start)[-1:], outage.stop],
        doubt="" if missed else "Another host may have taken over its work.",
        gist="the negotiator was stopped on request",
        variants=["master_stopped" if is_master_stopped else "switched_off"] * period.ongoing,
    )


def _not_found(pool: Pool) -> Iterator[Hypothesis]:
    for group in pool.incidents(pool.episodes(NoNegotiator)):
        period, looking = pool.period(group), hosts_of(group)
        start, end = period.first, period.last
        # A schedd that cannot ask the collector logs the same.
        failures = (one for kind in (CollectorFailure, AuthFailure) for one in pool.ever(kind))
        cut_off = any(host in looking and each.overlaps(start, end) for host, each in failures)
        if end - start < pool.timers.negotiator_interval or cut_off or pool.answers.came(start, end):
            continue
        manager = next((each.host for each in pool.collectors.pools_own if not each.is_away), None)
        yield Hypothesis(
            rests_on=group,
            summary=f"The collector knows of no negotiator. {_effect(group)}",
            impact=Impact.POOL,
            period=period,
            culprit=Culprit(manager),
            wanted=wording.would_show("The manager's", ["master"], [manager], "whether one runs"),
            machine_answers=True,
            variants=["missing"],
        )


def _without_cycles(pool: Pool) -> Iterator[Hypothesis]:
    """The host's other logs must have gone on, or its logs may only have been copied earlier."""
    host = max(pool.hosts, key=lambda each: each.cycles.ended)
    ended = host.cycles.ended
    if (
        ended
        and host.runs("negotiator")
        and host.last_line - max(ended, host.started("negotiator")) > pool.timers.unnoticed
    ):
        yield Hypothesis(
            rests_on=[host.daemons["negotiator"]],
            summary=f"The negotiator on {host.name} runs, but has finished no cycle since {clock(ended, pool.zone)}. "
            "No job is matched.",
            impact=Impact.POOL,
            period=Period(ended, ended, ongoing=True, is_exact=True),
            culprit=Culprit(host, "negotiator"),
            variants=["stuck"],
        )


def _effect(missed: list[HostEpisode]) -> str:
    looked = f"The schedd on {wording.names(missed)} looked for one {times(total(missed))}. " if missed else ""
    return f"{looked}Without a negotiator, no job is matched to a free slot."
