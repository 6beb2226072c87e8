"""Connections that arrived and were turned down."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from exporter.diagnose import wording
from exporter.diagnose.addresses import address_of
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import counted, listed, times
from exporter.events.families import AuthFailure, ClaimFailure, NegotiationFailure, StaleAd
from exporter.events.notes import CollectorContact, MethodsFailed
from exporter.model.episodes import Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import hosts_of, total
from exporter.model.majority import vote
from exporter.model.pool import Pool

_BROKEN = {
    True: "The handshakes timed out, so the credentials may well be fine.",
    False: "The peer had closed the connection, so the credentials may well be fine.",
}
# `condor_ping` has a command for each of these.
_PINGABLE = (
    "READ",
    "WRITE",
    "ADMINISTRATOR",
    "CONFIG",
    "DAEMON",
    "NEGOTIATOR",
    "ADVERTISE_MASTER",
    "ADVERTISE_SCHEDD",
    "ADVERTISE_STARTD",
)


class Side(Enum):
    CLIENT = auto()
    SERVER = auto()


class Rejection(NamedTuple):
    told: Hypothesis
    side: Side  # The fault is there, as far as the logs tell.
    is_sure: bool
    methods: list[str] | None  # These failed. The list is empty if only FS was tried, and None if no line says.
    is_broken: bool  # It was only the connection that failed.
    is_collision: bool  # Now and then a schedd and a negotiator call each other at once, and each waits for the other.


def rejections(pool: Pool, reason: str) -> Iterator[Rejection]:
    found = pool.episodes(AuthFailure, where=lambda each: each.reason == reason)
    return (_tell(pool, group) for group in pool.incidents(found))


def _tell(pool: Pool, group: list[HostEpisode]) -> Rejection:
    clients = [one for one in group if _fact(one).as_client]
    servers = [one for one in group if not _fact(one).as_client]
    denied, period, names = group[0].episode.reason == "denied", pool.period(group), pool.names
    followed = [each for client in clients for each in _followed(pool, client)]
    writes = sum(each.count for _, each in pool.with_connections([*clients, *followed]) if each.op == "write")
    timed_out = all(map(_timed_out, group))
    is_broken = timed_out or (not denied and not servers and writes >= total(clients))
    naming = [*clients, *(each for client in clients for each in _outcomes(client))]
    asked = names.machines(each for each in naming if each.episode.peer.name) or names.machines(naming)
    server = servers[0].host if servers else _peer_of(pool, naming, asked)
    client = clients[0].host if clients else _peer_of(pool, servers, names.machines(servers))
    server_name, client_name = server.name if server else "", client.name if client else ""
    is_to_collector = any(each.kind is CollectorContact or each.peer.is_collector for _, each in naming)
    serving = servers[0].episode.daemon if servers else "collector" if is_to_collector else ""
    if denied:
        at_server, verdict = (
            not all(_fact(one).of_server for one in group),
            "The network is fine: the connections arrive.",
        )
        doubt, wanted = ("", "") if servers or not at_server else _where_the_reason_is(server)
    else:
        at_server, verdict, doubt, wanted = _side_at_fault(pool, clients, servers, server)
    is_sure = not (doubt or wanted)
    end = period.last + 1
    methods = [
        one
        for host in hosts_of(group)
        for one in pool.on(host, period.first, end, lambda each: each.kind is MethodsFailed)
    ]
    stale = (
        pool.on(server, period.first, end + pool.timers.unnoticed, lambda each: each.kind is StaleAd) if server else []
    )
    summary = _tell_server_side(pool, servers, clients) if servers else _tell_client_side(clients, asked)
    # All daemons of a client share its credential, so it is the host that is at fault.
    culprit = Culprit(server, serving) if at_server else Culprit(client)
    everybody = at_server and not denied and is_sure
    told = Hypothesis(
        rests_on=[*servers, *clients],
        explains=[*followed, *methods, *stale],
        summary=summary if is_broken else wording.sentences(summary, _tell_methods(methods), verdict),
        impact=Impact.POOL if everybody else Impact.JOBS if total(group) > 2 else Impact.LITTLE,
        period=period,
        culprit=Culprit() if is_broken else culprit,
        lines=[each.first for _, each in methods[:1]],
        doubt=_BROKEN[timed_out] if is_broken else doubt,
        wanted="" if is_broken else wanted,
        machine_answers=True,
        blanks={
            "host": group[0].host.name,
            "daemon": group[0].episode.daemon,
            "client": client_name,
            "server": server_name,
            "level": next((level for one in servers if (level := _fact(one).level) in _PINGABLE), ""),
            "address": address_of(serving, server, (each.peer for _, each in naming)),
        },
    )
    lone = max(total(clients), total(servers)) == 1 and all(
        each.daemon in ("schedd", "negotiator") for _, each in group
    )
    side = Side.SERVER if at_server else Side.CLIENT
    return Rejection(told, side, is_sure, _methods_in(methods) if methods else None, is_broken, timed_out and lone)


def _peer_of(pool: Pool, episodes: list[HostEpisode], machines: list[str]) -> Host | None:
    read = filter(None, (pool.names.host_of(each.peer) for _, each in episodes))
    return next(read, None) or pool.names.any_host("".join(machines[:1]))


def _where_the_reason_is(server: Host | None) -> tuple[str, str]:
    """The doubt, and the log that would settle it."""
    if server and server.logged:
        return (
            f"The logs that were read of {server.name} show no denial at that time, so they do not give the reason.",
            "",
        )
    return "", f"The log of the daemon on {server.name if server else 'the other side'} gives the reason."


def _side_at_fault(
    pool: Pool, clients: list[HostEpisode], servers: list[HostEpisode], server: Host | None
) -> tuple[bool, str, str, str]:
    """Whether it is the server, the verdict, the doubt and the wanted log. Both sides log the same in either case."""
    name = server.name if server else "the server"
    failing = {*hosts_of(clients), *filter(None, (pool.names.host_of(each.peer) for _, each in servers))} - {server}
    votes = vote(pool.hosts, [host for host in failing if host], server)
    if votes.is_most:
        who = "every other host fails" if votes.failing == votes.voters else "most hosts fail"
        return True, f"As {who}, the fault is on {name}.", "", ""
    if 0 < votes.failing < votes.voters:
        whose = listed(sorted(host.name for host in failing if host))
        return False, f"Other hosts log no such failure, so the fault is in the credential of {whose}.", "", ""
    if not clients and len(pool.names.machines(servers)) > 1:
        return True, "", f"Several clients fail, which points to {name}, unless they share one bad credential.", ""
    if votes.voters > votes.failing:
        doubt = "The other hosts that were read log no such failure, which points to the client's credential."
        return False, "", doubt, ""
    doubt = f"These logs cannot tell one client's bad credential from a fault on {name} that locks everybody out."
    return False, "", doubt, "Another host's MasterLog would."


def _methods_in(episodes: Iterable[HostEpisode]) -> list[str]:
    """The methods that failed. FS is left out, since it fails between any two machines."""
    facts = (each.fact for _, each in episodes if isinstance(each.fact, MethodsFailed))
    return sorted({method for fact in facts for method in fact.methods.split()} - {"FS"})


def _tell_methods(episodes: list[HostEpisode]) -> str:
    if methods := _methods_in(episodes):
        return f"The {'methods that failed were' if methods[1:] else 'method that failed was'} {listed(methods)}."
    return (
        "Only FS was tried, which works within one machine, so the client has no token or other credential that the "
        "server accepts."
        if episodes
        else ""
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


def _followed(pool: Pool, client: HostEpisode) -> list[HostEpisode]:
    """The requests and negotiations that failed on these very connections."""
    host, rejection = client

    def is_outcome(each: Episode) -> bool:
        ended = each.kind in (ClaimFailure, NegotiationFailure)
        return ended and each.daemon == rejection.daemon and each.first.time >= rejection.first.time

    return pool.on(host, rejection.first.time, rejection.last.time + 1, is_outcome)


def _outcomes(client: HostEpisode) -> list[HostEpisode]:
    """A rejection's own line seldom names the peer; the line on the request or update that failed by it does."""
    host, rejection = client
    kinds = (ClaimFailure, NegotiationFailure, CollectorContact)
    return [
        HostEpisode(host, each)
        for each in host.episodes
        if each.kind in kinds and each.daemon == rejection.daemon and 0 <= each.first.time - rejection.first.time <= 1
    ]


def _tell_server_side(pool: Pool, servers: list[HostEpisode], clients: list[HostEpisode]) -> str:
    who = listed(pool.names.machines(servers)) or wording.names(clients) or "a client"
    if servers[0].episode.reason != "denied":
        return f"{_who(servers)} failed {times(total(servers))} to authenticate {who}."
    levels = sorted({_fact(one).level for one in servers} - {""})
    lacking = f" Its policy did not grant {listed(levels).replace(' and ', ' or ')}." if levels else ""
    return f"{_who(servers)} denied {counted(total(servers), 'request')} from {who}.{lacking}"


def _tell_client_side(clients: list[HostEpisode], asked: list[str]) -> str:
    peer, often = listed(asked) or "a peer", times(total(clients))
    if _fact(clients[0]).of_server:
        return (
            f"{_who(clients)} reached {peer}, and turned it down {often}: ALLOW_CLIENT or DENY_CLIENT on "
            f"{wording.names(clients)} does not admit that server."
        )
    if clients[0].episode.reason == "denied":
        return f"{_who(clients)} reached {peer}, which denied {counted(total(clients), 'request')}."
    return f"{_who(clients)} failed {often} to authenticate to {peer}."


def _who(episodes: list[HostEpisode]) -> str:
    return f"The {listed(wording.spoken(each.episode.daemon) for each in episodes)} on {wording.names(episodes)}"
