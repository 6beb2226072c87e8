"""No negotiator matches jobs, although the collector answers."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import duration, time_in, times
from exporter.events.families import AuthFailure, CollectorFailure
from exporter.events.lifecycle import ChildSwitchedOff, DaemonUp
from exporter.events.notes import NoNegotiator
from exporter.model.episodes import Outage
from exporter.model.host import Host, HostEpisode, State
from exporter.model.incidents import hosts_of, total
from exporter.model.period import Period
from exporter.model.pool import Pool


def propose(pool: Pool) -> Iterator[Hypothesis]:
    negotiators = {host: _running(pool, host) for host in pool.hosts if "negotiator" in host.daemons}
    for host in negotiators:
        # HAD stops a standby, so only the logs of all its hosts can show that none took over.
        if not host.was_up("had") or _sees_all_standbys(pool):
            elsewhere = [each for other, periods in negotiators.items() if other is not host for each in periods]
            for outage in pool.outages(host):
                if outage.daemon == "negotiator" and outage.asked:
                    yield from _switched_off(pool, host, outage, elsewhere)
    yield from _not_found(pool)
    yield from _without_cycles(pool)


def _running(pool: Pool, host: Host) -> list[Period]:
    """When the negotiator there ran, as far as its logs tell."""
    stops = [host.downtime(each, pool.now) for each in host.outages if each.daemon == "negotiator"]
    if not stops and not host.was_up("negotiator"):
        return []
    born = min((line.time for line in host.lines("negotiator", DaemonUp, 0, pool.now)), default=0.0)
    # A negotiator logs each cycle, so it does not run for long after its last line.
    due = (host.daemons["negotiator"].last_line or pool.now) + pool.timers.cycle_due
    life = Period(0.0 if stops and stops[0].first < born else born, min(due, pool.now), ongoing=due > pool.now)
    return life.without(stops, pool.now)


def _sees_all_standbys(pool: Pool) -> bool:
    is_read = all(each.manager and not each.manager.blind for each in pool.collectors.pools_own)
    return is_read and sum(host.has("had") for host in pool.hosts) > 1


def _switched_off(pool: Pool, host: Host, outage: Outage, elsewhere: list[Period]) -> Iterator[Hypothesis]:
    """The stop of the last negotiator that ran. It matters until any runs again."""
    whole, timers, has_had = host.downtime(outage, pool.now), pool.timers, host.was_up("had")
    period = next(iter(whole.without(elsewhere, pool.now)), None)
    if not period or period.first > whole.first:
        return  # Another ran all the time, or went later.
    period = period._replace(is_exact=whole.is_exact)
    start, end = period.first, period.end(pool.now)
    missed = pool.during(start, end, NoNegotiator)
    routine = timers.update_due if has_had else timers.negotiator_interval if missed else timers.upgrade
    is_moved = host.state("negotiator") is State.RETIRED and not missed
    if end - start <= routine or is_moved:
        return
    length = duration(end - start)
    after = f"came back {length} later" if period == whole else f"another started {length} later"
    after = f"has not been started in the {length} since" if period.ongoing else after
    is_master_stopped = host.has("master") and not host.was_up("master")
    variant = "no_takeover" if has_had else "master_stopped" if is_master_stopped else "switched_off"
    together = (each for other in pool.hosts for each in other.outages if each.stop.time == start)
    yield Hypothesis(
        rests_on=[outage],
        explains=[outage, *missed, *(each for each in together if each.daemon == "negotiator" and each.asked)],
        summary=f"The negotiator on {host.name} was stopped on request at {time_in(pool, start)}, and {after}. "
        f"{_effect(missed)}",
        impact=Impact.POOL,
        period=period,
        culprit=Culprit(host, "negotiator"),
        lines=[*host.lines("master", ChildSwitchedOff, start - timers.stopping, start)[-1:], outage.stop],
        doubt="" if missed else "Another host may have taken over its work.",
        gist="the negotiator was stopped on request",
        variants=[variant] if period.ongoing else [],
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
        manager = next((each.host for each in pool.collectors.pools_own if not pool.collectors.is_away(each)), None)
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
            summary=f"The negotiator on {host.name} runs, but has finished no cycle since {time_in(pool, ended)}. "
            "No job is matched.",
            impact=Impact.POOL,
            period=Period(ended, ended, ongoing=True, is_exact=True),
            culprit=Culprit(host, "negotiator"),
            variants=["stuck"],
        )


def _effect(missed: list[HostEpisode]) -> str:
    looked = f"The schedd on {wording.names(missed)} looked for one {times(total(missed))}. " if missed else ""
    return f"{looked}Without a negotiator, no job is matched to a free slot."
