"""Failures that fit no cause, less the routine noise of a working pool."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.classify.rulebook import built_in_rules
from exporter.diagnose.case import Case, Seen, incidents, span, total
from exporter.diagnose.causes import telling
from exporter.diagnose.causes.claims import BUSY, accepted
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.phrases import listed, times

_WHAT = {
    events.CLAIM_FAILURE: "A claim failed",
    events.NEGOTIATION_FAILURE: "Negotiation failed",
    events.SHARED_PORT_FAILURE: "Shared port could not hand over a connection",
    events.STALE_AD: "The collector dropped the ad of a silent daemon",
    events.SOCKET_ERROR: "A socket operation failed",  # last, as the others take theirs along
}


def _is_routine(case: Case, group: list[Seen]) -> bool:
    episode, number = group[0].episode, total(group)
    if episode.kind == events.CLAIM_FAILURE:
        # A failed reconnect costs a running job; the other failures only delay one.
        return number * (BUSY if episode.stage == "reconnect" else 1) <= accepted(case, group)
    if episode.kind == events.STALE_AD:  # machines leave all the time
        return number < 20
    if episode.kind == events.SOCKET_ERROR:
        # Idle connections are found closed, and strangers knock on the port.
        start, end = span(group)
        return number < (max(30, (end - start) / 10) if episode.reason == "closed" else 3)
    return episode.kind == events.SHARED_PORT_FAILURE and number < 3


def unexplained(case: Case) -> Iterator[Finding]:
    meanings = {rule.id: rule.meaning for rule in built_in_rules()}
    for kind, what in _WHAT.items():
        for group in incidents(case.open(kind), lambda seen: (seen.episode.reason, seen.episode.stage == "reconnect")):
            routine, ongoing = _is_routine(case, group), case.goes_on(group)
            seen = case.take(group)
            if routine:
                continue
            host, episode = group[0]
            machines = case.machines(group)
            where = f"for {telling.daemons(each.episode.daemon for each in group)} on {telling.names(group)}"
            summary = f"{what} {times(total(group))} {where}{f', with {listed(machines)}' if machines else ''}."
            # The rest of a rule's meaning is about its wording.
            meaning = "".join(meanings.get(episode.rule, "").partition(".")[:2])
            yield Finding(
                "unexplained",
                telling.sentences(summary, meaning if kind != events.STALE_AD else ""),
                Reach.LITTLE,
                ongoing,
                seen,
                doubt="The lines just before these, and the other side's log, may say more.",
                host=host.name,
                daemon=episode.daemon,
                peer=next(iter(machines), ""),
            )
