"""What others log while a daemon is away."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from exporter.events.families import (
    ClaimFailure,
    CollectorFailure,
    NegotiationFailure,
    SharedPortFailure,
    SocketError,
    StaleAd,
)
from exporter.events.notes import BrokerLost, NoNegotiator, RunLost, ShadowGivenUp, ViewServerLost
from exporter.model.absences import Absence
from exporter.model.episodes import Episode, Outage
from exporter.model.host import Host, HostEpisode
from exporter.model.period import Period
from exporter.model.pool import Clue, Pool

_CHILD = {"schedd": "shadow", "startd": "starter"}


def downtime(pool: Pool, host: Host, outage: Outage) -> Period:
    """The one duration of an outage, for its finding and for the timeline."""
    if outage.daemon == "collector" and (collector := pool.collectors.of(host)):
        return pool.collectors.absences[collector].stops[outage].period
    return host.downtime(outage, pool.now)


def of_outage(pool: Pool, host: Host, outage: Outage) -> list[Clue]:
    start, end = host.window(outage, pool.now)
    return of_absence(pool, host, outage.daemon, start, end, is_over=not host.is_down_since(outage))


def of_absence(pool: Pool, host: Host, daemon: str, start: float, end: float, *, is_over: bool = True) -> list[Clue]:
    """What follows from this daemon being down or frozen in that time."""
    found: list[Clue] = [*of_its_peers(pool, host, daemon, start, end)]
    if pool.collector_needs(host, daemon) and (collector := pool.collectors.of(host)):
        # Failures that began earlier, or that go on long after its return, have another cause.
        during = (
            one
            for one in pool.collectors.absences[collector].failures.during(start, end)
            if one.episode.first.time >= start
        )
        found += pool.left(one for one in during if one.episode.last.time <= end + pool.timers.gap)
        found += of_silent_collector(pool, host, start, end, is_over=is_over)
        found += () if is_over else pool.left(collector.probes)
    return found


def of_absent_host(pool: Pool, host: Host, start: float, end: float, *, is_over: bool) -> list[Clue]:
    return [each for daemon in host.daemons for each in of_absence(pool, host, daemon, start, end, is_over=is_over)]


def of_silent_collector(pool: Pool, host: Host | None, start: float, end: float, *, is_over: bool = True) -> list[Clue]:
    """What follows when the collector on `host` does not answer, besides the failed updates themselves."""

    def needs_it(each: Episode) -> bool:
        # The collector is usually the broker too, and the schedd asks it for the negotiator.
        is_other_broker = isinstance(each.fact, BrokerLost) and each.fact.socket not in ("", "collector")
        return each.first.time >= start - pool.timers.aftermath and not is_other_broker

    found: list[Clue] = [
        *(one for one in pool.during(start, end, NegotiationFailure) if one.episode.reason == "collector"),
        *(one for one in pool.during(start, end, SocketError) if one.episode.peer.is_collector),
        *(one for one in pool.during(start, end, BrokerLost, NoNegotiator) if needs_it(one.episode)),
    ]
    for other in pool.hosts:
        if other.is_tunnel:  # All its connections pass through the broker.
            found += pool.on(other, start, end, lambda each: each.kind is SocketError and each.first.time >= start)
        if not is_over and other.was_up("negotiator"):  # It waits for the collector, and ends no cycle.
            found += pool.left([other.daemons["negotiator"]])
    return [*found, *(of_its_peers(pool, host, "collector", start, end) if host else ())]


def of_blackout(pool: Pool, period: Period, others: Sequence[Absence]) -> list[Clue]:
    """The aborted cycles of a time without any collector, and what shows that the others were away too."""
    aborted = pool.collectors.aborted_cycles.during(period.first, period.end(pool.now))
    found: list[Clue] = [one for cycles in aborted for one in cycles]
    for other in pool.collectors.told_with(period, others):
        found += other.failures
        if stop := other.stop:
            found += of_its_peers(pool, stop.host, "collector", *stop.host.window(stop.outage, pool.now))
    return found


def of_its_peers(pool: Pool, host: Host, daemon: str, start: float, end: float) -> list[HostEpisode]:
    found = [one for one in pool.towards(host, start, end) if _needs(one.episode, daemon)]
    late = pool.towards(host, start, end + pool.timers.unnoticed)
    found += [one for one in late if one.episode.kind is StaleAd and one.episode.target]
    if daemon == "schedd":
        found += (one for one in pool.during(start, end, ClaimFailure) if one.episode.stage == "lease")
        found += (one for one in pool.during(start, end, SocketError) if one.episode.daemon == "starter")
        found += pool.during(start, end, ShadowGivenUp)
        # The schedd's next shadows find that their jobs are gone.
        found += pool.on(host, start, end, lambda each: each.stage == "reconnect")
    if daemon == "collector":
        found += (
            one for one in pool.during(start, end, ViewServerLost) if pool.names.host_of(one.episode.peer) is host
        )
    if daemon == "negotiator":
        found += pool.during(start, end, NoNegotiator)
    if daemon == "startd":
        found += (one for one in pool.during(start, end, RunLost) if pool.names.host_of(one.episode.peer) is host)
    found += pool.on(host, start, end, lambda each: _is_beside(each, daemon))
    # What began long before has another cause.
    return [one for one in found if one.episode.first.time >= start - pool.timers.aftermath]


def episodes_among(clues: Iterable[Clue]) -> list[HostEpisode]:
    return [each for each in clues if isinstance(each, HostEpisode)]


def _needs(episode: Episode, daemon: str) -> bool:
    """Whether this failure with the daemon's machine is one with that daemon."""
    if episode.daemon in ("schedd", "shadow") and daemon in ("startd", "shared_port"):
        return episode.kind is SocketError or episode.reason != "refused"
    if episode.daemon == "negotiator" and daemon in ("schedd", "shared_port"):
        return episode.kind is not CollectorFailure and episode.reason != "collector"
    return False


def _is_beside(episode: Episode, daemon: str) -> bool:
    if episode.kind is SharedPortFailure:
        return episode.target in (daemon, "")
    if episode.daemon == daemon and (episode.op == "connect" or episode.peer.is_collector):
        return False  # It runs, and another does not answer.
    # A schedd's shadows and a startd's starters lose their sockets with it; a daemon that wakes finds them closed.
    return episode.kind is SocketError and episode.daemon in (daemon, _CHILD.get(daemon))
