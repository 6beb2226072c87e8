"""Connections that arrived and were turned down."""

from __future__ import annotations

import re
from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, Seen, hosts_of, incidents, span, total
from exporter.diagnose.causes import symptoms
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.phrases import listed, times

_CLIENT_SIDE = ("not-authenticated", "denied-by-server", "error-stack", "command-failed")


def rejected(case: Case) -> Iterator[Finding]:
    for group in incidents(case.open(events.AUTH_FAILURE), lambda seen: seen.episode.reason):
        denied = group[0].episode.reason == "denied"
        clients = [seen for seen in group if seen.episode.rule in _CLIENT_SIDE]
        servers = [seen for seen in group if seen not in clients]
        start, end = span(group)
        # The requests and negotiations that failed on these very connections.
        followed = [
            each
            for host, episode in clients
            for each in case.on(
                host,
                start,
                end + 1,
                lambda e: (
                    e.daemon == episode.daemon
                    and e.first.time >= start
                    and e.kind in (events.CLAIM_FAILURE, events.NEGOTIATION_FAILURE)
                ),
            )  # noqa: B023
        ]
        ongoing = case.goes_on(group)
        seen = case.take([*servers, *clients, *followed])
        if servers:
            who = listed(case.machines(servers)) or (symptoms.names(hosts_of(clients)) if clients else "a client")
            what = f"denied requests from {who}" if denied else f"could not authenticate {who}"
            levels = {
                found[1].decode()
                for each in servers
                if (found := re.search(rb"access level ([A-Z_]{1,24})\b", each.episode.first.text))
            }
            summary = f"{_daemons(servers)} {what}, {times(total(servers))}."
            summary += f" The policy for {listed(sorted(levels))} does not allow them." if levels else ""
        else:
            peer = listed(case.machines(clients)) or "its peer"
            what = f"reached {peer}, and was denied" if denied else f"could not authenticate to {peer}"
            summary = f"{_daemons(clients)} {what}, {times(total(clients))}."
        if denied or (servers and clients):
            summary += " The network is fine: the connections arrive."
        lead = (servers or clients)[0]
        client_host = clients[0].host.name if clients else next(iter(case.machines(servers)), "")
        server_host = servers[0].host.name if servers else next(iter(case.machines(clients)), "")
        yield Finding(
            "not_authorized" if denied else "authentication_failed",
            summary,
            Reach.JOBS if total(group) > 2 else Reach.LITTLE,
            ongoing,
            seen,
            doubt=""
            if servers
            else "The peer's own log gives the reason, in a PERMISSION DENIED or DC_AUTHENTICATE line.",
            host=server_host if denied else client_host,
            daemon=lead.episode.daemon if servers or not denied else "",
            peer=client_host if denied else server_host,
        )


def _daemons(seen: list[Seen]) -> str:
    return f"The {listed(each.episode.daemon for each in seen)} on {symptoms.names(hosts_of(seen))}"
