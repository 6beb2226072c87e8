"""Connections that arrived and were turned down."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, HostView, hosts_of, incidents, span, total
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.addresses import address_of
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted, listed, times
from exporter.events.families import AuthFailure, ClaimFailure, NegotiationFailure, StaleAd
from exporter.events.notes import CollectorContact, MethodsFailed
from exporter.model.episodes import Episode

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
    finding: Finding
    side: Side  # The fault is there, as far as the logs tell.
    is_sure: bool
    methods: list[str] | None  # These failed. The list is empty if only FS was tried, and None if no line says.


def rejections(case: Case, reason: str, *, broken: bool = False) -> Iterator[Rejection]:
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
        yield _explain(case, group, episodes, _BROKEN[timed_out] if broken else "")


def _explain(case: Case, group: list[HostEpisode], episodes: list[HostEpisode], broken: str) -> Rejection:
    clients = [one for one in group if _fact(one).as_client]
    servers = [one for one in group if not _fact(one).as_client]
    denied, (start, end) = group[0].episode.reason == "denied", span(group)
    naming = [*clients, *(each for client in clients for each in _outcomes(client))]
    asked = case.machines(each for each in naming if each.episode.peer.name) or case.machines(naming)
    server = servers[0].host if servers else next(filter(None, (case.host_of(each.peer) for _, each in naming)), None)
    server_name = server.name if server else "".join(asked[:1])
    client = clients[0].host if clients else next(filter(None, (case.host_of(each.peer) for _, each in servers)), None)
    client_name = client.name if client else "".join(case.machines(servers)[:1])
    summary = _tell_server_side(case, servers, clients) if servers else _tell_client_side(clients, asked)
    methods = _methods(case, hosts_of(group), start, end)
    if denied:
        at_server, verdict = (
            not all(_fact(one).of_server for one in group),
            "The network is fine: the connections arrive.",
        )
        doubt = "" if servers or not at_server else _where_the_reason_is(server, server_name)
    else:
        at_server, verdict, doubt = _side_at_fault(case, clients, servers, server, server_name or "the server")
    at_fault = server if at_server else client
    stale = case.on(server, start, end + 2 * symptoms.AD_LIFETIME, lambda each: each.kind is StaleAd) if server else []
    everybody = at_server and not denied and not doubt
    called = [each.peer for _, each in naming]
    is_to_collector = any(each.kind is CollectorContact or each.peer.is_collector for _, each in naming)
    serving = servers[0].episode.daemon if servers else "collector" if is_to_collector else ""
    finding = Finding(
        wording.sentences(summary, "" if broken else _tell_methods(methods), "" if broken else verdict),
        Impact.POOL if everybody else Impact.JOBS if total(group) > 2 else Impact.LITTLE,
        case.goes_on(group),
        [*episodes, *case.explain(stale)],
        [each.first for _, each in methods[:1]],
        [at_fault] if at_fault else [],
        broken or doubt,
        host=server_name if at_server else client_name,
        daemon=group[0].episode.daemon,
        peer=client_name if at_server else server_name,
        client=client_name,
        server=server_name,
        level=next((level for one in servers if (level := _fact(one).level) in _PINGABLE), ""),
        address=address_of(serving, server, called),
    )
    side = Side.SERVER if at_server else Side.CLIENT
    return Rejection(finding, side, not doubt, _methods_in(methods) if methods else None)


def _where_the_reason_is(server: HostView | None, name: str) -> str:
    if server:
        return f"The logs that were read of {name} show no denial at that time, so they do not give the reason."
    return f"The log of the daemon on {name or 'the other side'} gives the reason."


def _side_at_fault(
    case: Case, clients: list[HostEpisode], servers: list[HostEpisode], server: HostView | None, name: str
) -> tuple[bool, str, str]:
    """Whether it is the server, a sentence on that, and what is in doubt. Both sides log the same for either fault."""
    failing = {*hosts_of(clients), *filter(None, (case.host_of(each.peer) for _, each in servers))} - {server}
    others = [host for host in case.hosts if host is not server and (host in failing or host.would_tell("master"))]
    if len(failing) > 1 and 2 * len(failing) > len(others):
        who = "every other host fails" if len(failing) == len(others) else "most hosts fail"
        return True, f"As {who}, the fault is on {name}.", ""
    if failing and len(others) > len(failing):
        return (
            False,
            "Other hosts log no such failure, so the fault is in the credential of "
            f"{listed(sorted(host.name for host in failing))}.",
            "",
        )
    if not clients and len(case.machines(servers)) > 1:
        return True, "", f"Several clients fail, which points to {name}, unless they share one bad credential."
    if set(others) - failing:
        return False, "", "The other hosts that were read log no such failure, which points to the client's credential."
    doubt = (
        f"These logs cannot tell one client's bad credential from a fault on {name} that locks everybody out. Another "
        "host's MasterLog would."
    )
    return False, "", doubt


def _methods(case: Case, hosts: list[HostView], start: float, end: float) -> list[HostEpisode]:
    return case.explain(
        one for host in hosts for one in case.on(host, start, end + 1, lambda each: each.kind is MethodsFailed)
    )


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
