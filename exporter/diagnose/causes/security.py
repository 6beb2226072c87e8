"""Connections that arrived and were turned down."""

from __future__ import annotations

import re
from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, Seen, incidents, total
from exporter.diagnose.causes import telling
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import Episode
from exporter.diagnose.phrases import counted, listed, times

_CLIENT_SIDE = ("not-authenticated", "denied-by-server", "error-stack", "error-stack-continued", "command-failed")
_DEADLINE = b"AUTHENTICATE:1006"
_READ_TIMED_OUT = ("read", "timeout")
_LEVEL = re.compile(rb"access level ([A-Z_]{1,24})\b")


def rejected(case: Case) -> Iterator[Finding]:
    for group in incidents(case.open(events.AUTH_FAILURE), lambda seen: seen.episode.reason):
        clients = [seen for seen in group if seen.episode.rule in _CLIENT_SIDE]
        servers = [seen for seen in group if seen.episode.rule not in _CLIENT_SIDE]
        seen = case.take([*servers, *clients, *(each for client in clients for each in _followed(case, client))])
        timed_out = all(map(_timed_out, group))
        lone = total(clients) <= 1 and total(servers) <= 1
        if timed_out and lone and all(each.daemon in ("schedd", "negotiator") for _, each in group):
            continue  # now and then these two call each other at once, and each waits for the other
        client = clients[0].host.name if clients else "".join(case.machines(servers)[:1])
        naming = [*clients, *(each for client in clients for each in _outcomes(client))]
        asked = case.machines(each for each in naming if each.episode.peer.name) or case.machines(naming)
        server = servers[0].host.name if servers else "".join(asked[:1])
        denied = group[0].episode.reason == "denied"
        cause = "not_authorized" if denied else "authentication_failed"
        summary = _tell_server_side(case, servers, clients) if servers else _tell_client_side(clients, asked)
        doubt = "" if servers else "The peer's own log (CollectorLog, SchedLog or StartLog) gives the reason."
        if timed_out:
            cause, doubt = "unexplained", "The handshakes timed out, so the credentials may well be fine."
        elif denied or (servers and clients):
            summary += " The network is fine: the connections arrive."
        elif clients and sum(each.count for _, each in seen if each.stage == "write") >= total(clients):
            cause, doubt = "unexplained", "The peer had closed the connection, so the credentials may well be fine."
        yield Finding(
            cause,
            summary,
            Reach.JOBS if total(group) > 2 else Reach.LITTLE,
            case.goes_on(group),
            seen,
            doubt=doubt,
            host=server if denied else client,
            daemon=group[0].episode.daemon,
            peer=client if denied else server,
        )


def _timed_out(seen: Seen) -> bool:
    """Whether these failures to authenticate were only a peer that was too slow."""
    host, failure = seen
    if failure.reason != "authentication":
        return False
    reads = (each for each in host.episodes if each.daemon == failure.daemon and each.first.labels == _READ_TIMED_OUT)
    waits = sum(each.count for each in reads if each.overlaps(failure.first.time - 1, failure.last.time))
    return waits >= failure.count or all(_DEADLINE in line.text for line in (failure.first, failure.last))


def _followed(case: Case, client: Seen) -> list[Seen]:
    """The requests and negotiations that failed on these very connections."""
    host, rejection = client

    def is_outcome(each: Episode) -> bool:
        ended = each.kind in (events.CLAIM_FAILURE, events.NEGOTIATION_FAILURE)
        return ended and each.daemon == rejection.daemon and each.first.time >= rejection.first.time

    return case.on(host, rejection.first.time, rejection.last.time + 1, is_outcome)


def _outcomes(client: Seen) -> list[Seen]:
    """A rejection's own line seldom names the peer; the line on the request or update that failed by it does."""
    host, rejection = client
    kinds = (events.CLAIM_FAILURE, events.NEGOTIATION_FAILURE, events.COLLECTOR_CONTACT)
    return [
        Seen(host, each)
        for each in host.episodes
        if each.kind in kinds and each.daemon == rejection.daemon and 0 <= each.first.time - rejection.first.time <= 1
    ]


def _tell_server_side(case: Case, servers: list[Seen], clients: list[Seen]) -> str:
    who = listed(case.machines(servers)) or telling.names(clients) or "a client"
    if servers[0].episode.reason != "denied":
        return f"{_who(servers)} failed {times(total(servers))} to authenticate {who}."
    lines = (line.text for _, each in servers for line in (each.first, each.last))
    levels = sorted({found[1].decode() for text in lines if (found := _LEVEL.search(text))})
    lacking = f" Its policy did not grant {listed(levels).replace(' and ', ' or ')}." if levels else ""
    return f"{_who(servers)} denied {counted(total(servers), 'request')} from {who}.{lacking}"


def _tell_client_side(clients: list[Seen], asked: list[str]) -> str:
    peer, often = listed(asked) or "a peer", times(total(clients))
    if clients[0].episode.reason == "denied":
        return f"{_who(clients)} reached {peer}, which denied {counted(total(clients), 'request')}."
    return f"{_who(clients)} failed {often} to authenticate to {peer}."


def _who(seen: list[Seen]) -> str:
    return f"The {listed(each.episode.daemon for each in seen)} on {telling.names(seen)}"
