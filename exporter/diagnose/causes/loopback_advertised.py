"""Loopback address advertised."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, incidents, span, total
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted
from exporter.events.families import ClaimFailure, SharedPortFailure
from exporter.model.episodes import Episode


def _find(case: Case) -> Iterator[Finding]:
    found = case.unexplained(ClaimFailure, where=lambda each: each.peer.is_loopback and each.reason != "refused")
    for group in incidents(case, found):
        host, episode = group[0]
        peer = episode.peer
        misdirected = case.on(host, *span(group), _is_handed_to_no_startd)
        yield Finding(
            f"{f'The startd on {peer.name}' if peer.name else 'A startd'} advertises {peer.ip} as its address, so the "
            f"{episode.daemon} on {wording.names(group)} connects to its own machine instead. "
            f"{counted(total(group), 'claim')} failed that way.",
            Impact.DAEMON,
            case.goes_on(group),
            case.explain([*group, *misdirected]),
            doubt=wording.would_show("That worker's", ["startd"], [case.host_of(peer)], "which address it chose"),
            host=peer.name,
            daemon="startd",
        )


def _is_handed_to_no_startd(episode: Episode) -> bool:
    return episode.kind is SharedPortFailure and episode.target in ("startd", "")


CAUSE = Cause(
    id="loopback_advertised",
    title="Loopback address advertised",
    meaning="A startd advertises a 127.x address, so schedds cannot claim it. A new address takes a restart.",
    find={Turn.ADDRESSES: _find},
    unnamed={"host": "each of them"},
    fits_dead_machine=False,
    steps=(
        "List such workers with `condor_status -af Machine MyAddress | grep '<127\\.'`.",
        "On {host}, set NETWORK_INTERFACE to its real address, and see that /etc/hosts does not give its name a "
        "127.x address. If HTCondor starts before the network is up, make its service wait for the network.",
        "Then run `condor_restart` there; a reconfiguration does not change the address.",
    ),
)
