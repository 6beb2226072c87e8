"""The connection broker (CCB) does not answer, so the machines behind it cannot be reached."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import time_in
from exporter.events.families import ClaimFailure, SharedPortFailure, SocketError
from exporter.events.notes import BrokerLost, PeerFailure
from exporter.model.episodes import Episode, Outage
from exporter.model.host import HostEpisode
from exporter.model.incidents import span
from exporter.model.pool import Pool
from exporter.model.timers import MOMENT
from exporter.parse.lognames import DAEMONS


def propose(pool: Pool) -> Iterator[Explanation]:
    for group in pool.incidents(pool.episodes(BrokerLost)):
        claims = _claims(pool, *span(group))
        if claims or any(each.count > 1 for _, each in group):
            yield _tell(pool, group, claims)
        else:  # Each got through at its next try.
            yield Explanation(rests_on=group, explains=_connections(pool, group))


def _tell(pool: Pool, group: list[HostEpisode], claims: list[HostEpisode]) -> Hypothesis:
    period, retry = pool.period(group), pool.timers.ccb_reconnect_time
    behind = [one for one in group if isinstance(one.episode.fact, BrokerLost) and not one.episode.fact.as_client]
    name = "".join(pool.names.machines([*behind, *group])[:1])
    broker = next(filter(None, (pool.names.host_of(each.peer) for _, each in group)), pool.names.any_host(name))
    sockets = {each.fact.socket for _, each in group if isinstance(each.fact, BrokerLost)} - {""}
    stops: list[Outage] = []
    handed: list[HostEpisode] = []
    if broker:
        stops = [
            each
            for each in pool.outages(broker)
            if _is_broker(each, sockets) and abs(each.stop.time - period.first) <= retry
        ]
        handed = pool.on(
            broker,
            period.first,
            period.last + retry,
            lambda each: each.kind is SharedPortFailure and each.target in sockets,
        )
    why = "Shared port there found that it was not running." if handed else ""
    if stops:
        why = f"It {'was stopped on request' if stops[0].asked else 'died'} at {time_in(pool, stops[0].stop.time)}."
    is_back = any(each.back and each.back.time >= period.last for each in stops)
    return Hypothesis(
        rests_on=[*behind, *group],
        explains=[*stops, *claims, *handed, *_connections(pool, group)],
        summary=wording.sentences(
            f"The connection broker on {name or 'another host'} did not answer.",
            why,
            f"Without it, nobody can connect to {wording.names(behind)}."
            if behind
            else f"The {group[0].episode.daemon} on {wording.names(group)} needs it to reach workers behind NAT.",
        ),
        impact=Impact.DAEMON,
        period=period._replace(ongoing=period.ongoing and not is_back),
        # A broker that logged no stop may run, so no daemon of its host is blamed.
        culprit=Culprit(broker, stops[0].daemon if stops else ""),
        lines=[*(each.stop for each in stops[:1]), (behind or group)[0].episode.first],
        doubt="" if why else "It may be down, or only out of these hosts' reach.",
        blanks={"peer": behind[0].host.name if behind else ""},
    )


def _is_broker(outage: Outage, sockets: set[str]) -> bool:
    """A broker is a collector, often under a name of the site's own."""
    return outage.daemon == "collector" or outage.daemon in sockets or outage.daemon not in DAEMONS


def _claims(pool: Pool, start: float, end: float) -> list[HostEpisode]:
    """The claims on machines behind a broker, whose addresses name it."""
    end += pool.timers.ccb_reconnect_time
    return pool.episodes(
        ClaimFailure, where=lambda each: each.peer.has_broker and each.reason == "network" and each.overlaps(start, end)
    )


def _connections(pool: Pool, group: list[HostEpisode]) -> list[HostEpisode]:
    """The connections to the broker, and the matches that waited for it."""

    def is_of_it(lost: Episode, each: Episode) -> bool:
        is_to_broker = pool.led_to(lost, each) or (each.daemon == lost.daemon and each.peer.has_broker)
        return (is_to_broker and each.kind in (SocketError, PeerFailure)) or each.stage == "match"

    retry = pool.timers.ccb_reconnect_time
    return [
        one
        for host, lost in group
        for one in pool.on(host, lost.first.time - MOMENT, lost.last.time + retry, partial(is_of_it, lost))
    ]
