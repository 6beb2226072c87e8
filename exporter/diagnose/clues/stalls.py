"""Daemons that took connections, and did not answer them in time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, incidents, span, total
from exporter.diagnose.clues import symptoms
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, counted, duration, times
from exporter.events.families import ClaimFailure, NegotiationFailure, SharedPortFailure, SocketError
from exporter.events.notes import PeerFailure
from exporter.metrics import catalog
from exporter.model.episodes import Episode
from exporter.parse.addresses import Peer

WAKING = 300.0  # A stalled daemon's peers may try again only after this long.
_ASKS = {"negotiator": "schedd", "schedd": "startd", "shadow": "startd"}


def stalls(case: Case) -> Iterator[Finding]:
    found = case.unexplained(SharedPortFailure, SocketError, where=_shows_stall)
    for group in incidents(case, found, lambda one: one.host):
        yield _stall(case, group)
    yield from _woke_too_late(case)
    yield from _slow_schedd(case)


def _slow_schedd(case: Case) -> Iterator[Finding]:
    """The negotiator's connection opened, and its read timed out. A dead or walled-off schedd takes no connection."""
    found = case.unexplained(
        NegotiationFailure, PeerFailure, where=lambda each: each.daemon == "negotiator" and _has_asked(each)
    )
    # A peer that is a bare address had connected to the negotiator, and not the other way round.
    found = [
        one
        for one in found
        if one.episode.kind is NegotiationFailure or one.episode.peer != Peer(ip=one.episode.peer.ip)
    ]
    for group in incidents(
        case, (one for one in found if _time_outs(case, one)), lambda one: case.machine(one.episode.peer)
    ):
        start, end = span(group)
        schedds = case.that_logged("schedd")
        host = case.host_of(group[0].episode.peer) or (
            schedds[0] if len(schedds) == 1 and not case.machines(group) else None
        )
        skipped = total(group, NegotiationFailure)
        if (host and host.gauge(catalog.UP, "schedd") == 0) or (not skipped and total(group) < 3):
            continue
        followed = symptoms.of_absence(case, host, "schedd", start - symptoms.AFTERMATH, end + WAKING) if host else []
        name = host.name if host else "".join(case.machines(group)[:1])
        is_named = host or group[0].episode.peer.name  # A bare address may be that of a schedd whose log was read.
        yield Finding(
            wording.sentences(
                f"{f'The schedd on {name}' if name else 'A schedd'} took the connections of the negotiator on "
                f"{wording.names(group)}, but did not answer in time.",
                f"The negotiator skipped a submitter {times(skipped)}." if skipped else "",
            ),
            Impact.DAEMON,
            case.goes_on(group),
            case.explain([*group, *followed]),
            at=[host] if host else [],
            doubt=wording.would_show(
                "That machine's", ["schedd"], [host] if is_named else schedds, "what it was busy with"
            ),
            host=name,
            daemon="schedd",
        )


def _woke_too_late(case: Case) -> Iterator[Finding]:
    """Peers connected and timed out, and then the daemon wrote to connections that they had closed."""
    found = case.unexplained(ClaimFailure, NegotiationFailure, PeerFailure, where=_has_asked)
    waited = (one for one in found if case.host_of(one.episode.peer) and _time_outs(case, one))
    for group in incidents(case, waited, lambda one: (case.host_of(one.episode.peer), _ASKS[one.episode.daemon])):
        host, daemon = case.host_of(group[0].episode.peer), _ASKS[group[0].episode.daemon]
        start, end = span([*group, *(each for one in group for each in _time_outs(case, one))])
        woke = case.on(host, end - 5, end + WAKING, partial(_is_late_answer, daemon)) if host else []
        if not host or not woke:
            continue
        when = min(time for _, each in woke for time in (each.first.time, each.last.time) if time >= end - 5)
        episodes = case.explain([*group, *woke, *symptoms.of_absence(case, host, daemon, start, end + WAKING)])
        yield Finding(
            wording.sentences(
                f"The {daemon} on {host.name} was running but did not answer: connections from "
                f"{wording.names(group)} opened and timed out.",
                f"When it got to them at {clock(when, case.zone)}, its clients had gone.",
                wording.claims_lost(episodes),
            ),
            Impact.DAEMON,
            False,
            episodes,
            [woke[0].episode.last],
            [host],
            "The stall may also have been in the shared port daemon, which hands it its connections.",
            host=host.name,
            daemon=daemon,
        )


def _has_asked(episode: Episode) -> bool:
    return episode.daemon in _ASKS and episode.reason not in ("refused", "collector") and episode.stage != "reconnect"


def _time_outs(case: Case, one: HostEpisode) -> list[HostEpisode]:
    """The reads that timed out with that failure's peer at about that time."""
    host, failure = one

    def is_one(each: Episode) -> bool:
        return (each.op, each.reason) == ("read", "timeout") and case.led_to(failure, each)

    return case.on(host, failure.first.time - 1, failure.last.time + 1, is_one)


def _is_late_answer(daemon: str, episode: Episode) -> bool:
    return episode.daemon == daemon and (episode.op, episode.reason) == ("write", "closed")


def _shows_stall(episode: Episode) -> bool:
    return episode.reason == "busy" or symptoms.is_waking(episode)


def _stall(case: Case, group: list[HostEpisode]) -> Finding:
    host, (start, end) = group[0].host, span(group)
    waiting = [one for one in group if one.episode.kind is SharedPortFailure]
    woke = [one.episode for one in group if one not in waiting]
    daemon = next(filter(None, [*(one.episode.target for one in waiting), *(each.daemon for each in woke)]), "")
    episodes = case.explain([*group, *symptoms.of_absence(case, host, daemon, start - symptoms.AFTERMATH, end + 5)])
    length = f" for at least {duration(end - start)}" if end - start >= 5 else ""
    summary = wording.sentences(
        f"{f'The {daemon}' if daemon else 'A daemon'} on {host.name} was running but did not answer{length}.",
        f"Shared port gave up on handing it {counted(total(waiting), 'connection')}." if waiting else "",
        f"When it woke at {clock(woke[-1].last.time, case.zone)}, its clients had gone." if woke else "",
        wording.claims_lost(episodes),
    )
    return Finding(
        summary,
        Impact.DAEMON if total(group) > 1 else Impact.LITTLE,
        case.goes_on(waiting) and not any(each.last.time >= end for each in woke),
        episodes,
        at=[host],
        doubt=wording.sentences(
            "These lines do not say what blocked it.",
            "" if daemon in host.logged else f"Its own log just before {clock(start, case.zone)} may.",
        ),
        host=host.name,
        daemon=daemon,
    )
