"""Connections that arrived and were turned down."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, incidents, total
from exporter.diagnose.episodes import Episode
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted, listed, times
from exporter.events.families import (
    AuthFailure,
    ClaimFailure,
    NegotiationFailure,
)
from exporter.events.notes import CollectorContact


def rejections(case: Case, reason: str, *, broken: bool = False) -> Iterator[Finding]:
    """Explain the rejections with that reason. With `broken`, explain those whose connection had only failed."""
    for group in incidents(case, case.unexplained(AuthFailure, where=lambda each: each.reason == reason)):
        clients = [one for one in group if _fact(one).as_client]
        servers = [one for one in group if not _fact(one).as_client]
        episodes = case.with_connections(
            [*servers, *clients, *(each for client in clients for each in _followed(case, client))]
        )
        timed_out, denied = all(map(_timed_out, group)), reason == "denied"
        closed = (
            not denied
            and not servers
            and sum(each.count for _, each in episodes if each.op == "write") >= total(clients)
        )
        if broken != (timed_out or closed):
            continue
        case.explain(episodes)
        lone = total(clients) <= 1 and total(servers) <= 1
        if timed_out and lone and all(each.daemon in ("schedd", "negotiator") for _, each in group):
            continue  # Now and then these two call each other at once, and each waits for the other.
        client = clients[0].host.name if clients else "".join(case.machines(servers)[:1])
        naming = [*clients, *(each for client in clients for each in _outcomes(client))]
        asked = case.machines(each for each in naming if each.episode.peer.name) or case.machines(naming)
        server = servers[0].host.name if servers else "".join(asked[:1])
        summary = _tell_server_side(case, servers, clients) if servers else _tell_client_side(clients, asked)
        doubt = "" if servers else "The peer's own log (CollectorLog, SchedLog or StartLog) gives the reason."
        if timed_out:
            doubt = "The handshakes timed out, so the credentials may well be fine."
        elif denied or (servers and clients):
            summary += " The network is fine: the connections arrive."
        elif closed:
            doubt = "The peer had closed the connection, so the credentials may well be fine."
        yield Finding(
            summary,
            Impact.JOBS if total(group) > 2 else Impact.LITTLE,
            case.goes_on(group),
            episodes,
            doubt=doubt,
            host=server if denied else client,
            daemon=group[0].episode.daemon,
            peer=client if denied else server,
        )


def _fact(one: HostEpisode) -> AuthFailure:
    assert isinstance(one.episode.fact, AuthFailure)
    return one.episode.fact


def _timed_out(one: HostEpisode) -> bool:
    """Whether these failures to authenticate were only a peer that was too slow."""
    host, failure = one
    if failure.reason != "authentication":
        return False
    reads = (
        each
        for each in host.episodes
        if each.daemon == failure.daemon and (each.op, each.reason) == ("read", "timeout")
    )
    waits = sum(each.count for each in reads if each.overlaps(failure.first.time - 1, failure.last.time))
    return waits >= failure.count or _fact(one).timed_out


def _followed(case: Case, client: HostEpisode) -> list[HostEpisode]:
    """The requests and negotiations that failed on these very connections."""
    host, rejection = client

    def is_outcome(each: Episode) -> bool:
        ended = each.kind in (ClaimFailure, NegotiationFailure)
        return ended and each.daemon == rejection.daemon and each.first.time >= rejection.first.time

    return case.on(host, rejection.first.time, rejection.last.time + 1, is_outcome)


def _outcomes(client: HostEpisode) -> list[HostEpisode]:
    """A rejection's own line seldom names the peer; the line on the request or update that failed by it does."""
    host, rejection = client
    kinds = (ClaimFailure, NegotiationFailure, CollectorContact)
    return [
        HostEpisode(host, each)
        for each in host.episodes
        if each.kind in kinds and each.daemon == rejection.daemon and 0 <= each.first.time - rejection.first.time <= 1
    ]


def _tell_server_side(case: Case, servers: list[HostEpisode], clients: list[HostEpisode]) -> str:
    who = listed(case.machines(servers)) or wording.names(clients) or "a client"
    if servers[0].episode.reason != "denied":
        return f"{_who(servers)} failed {times(total(servers))} to authenticate {who}."
    levels = sorted({_fact(one).level for one in servers} - {""})
    lacking = f" Its policy did not grant {listed(levels).replace(' and ', ' or ')}." if levels else ""
    return f"{_who(servers)} denied {counted(total(servers), 'request')} from {who}.{lacking}"


def _tell_client_side(clients: list[HostEpisode], asked: list[str]) -> str:
    peer, often = listed(asked) or "a peer", times(total(clients))
    if clients[0].episode.reason == "denied":
        return f"{_who(clients)} reached {peer}, which denied {counted(total(clients), 'request')}."
    return f"{_who(clients)} failed {often} to authenticate to {peer}."


def _who(episodes: list[HostEpisode]) -> str:
    return f"The {listed(each.episode.daemon for each in episodes)} on {wording.names(episodes)}"
