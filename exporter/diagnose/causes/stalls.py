"""Daemons that run and do not answer."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from exporter.classify import events
from exporter.diagnose.case import Case, Seen, incidents, span, total
from exporter.diagnose.causes import symptoms, telling
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import Episode
from exporter.diagnose.phrases import clock, counted, duration
from exporter.metrics import catalog

FROZEN_AFTER = 180.0  # three missed touches of the log
_SLOW_NEGOTIATOR = 600.0  # it waits a minute for each query that gets no answer
_WAKING = 300.0  # a stalled daemon's peers may try again only after this long
_ASKS = {"negotiator": "schedd", "schedd": "startd", "shadow": "startd"}


def is_frozen(daemon: str, heartbeat: float | None, now: float) -> bool:
    return bool(heartbeat and now - heartbeat > (_SLOW_NEGOTIATOR if daemon == "negotiator" else FROZEN_AFTER))


def frozen(case: Case) -> Iterator[Finding]:
    """Only live logs have a heartbeat."""
    for host in case.hosts:
        beats = {name: beat for (name,), beat in host.samples.get(catalog.HEARTBEAT, {}).items() if host.runs(name)}
        stale = {name: beat for name, beat in beats.items() if is_frozen(name, beat, case.now)}
        if not stale:
            continue
        daemon = "collector" if "collector" in stale else min(stale, key=stale.__getitem__)
        followed = [
            each for name, beat in stale.items() for each in symptoms.of_absence(case, host, name, beat, case.now)
        ]
        doubt = "All its logs are still, so the machine may be off, or these may be copies that are no longer updated."
        yield Finding(
            "collector_down" if daemon == "collector" else "daemon_stalled",
            f"On {host.name}, {telling.daemons(stale)} logged no exit, but {'has' if len(stale) == 1 else 'have'} not "
            f"touched the log for {duration(case.now - stale[daemon])}. A running daemon does that every minute.",
            Reach.POOL if daemon == "collector" else Reach.DAEMON,
            True,
            case.take(followed),
            at=[host],
            doubt=doubt if len(stale) == len(beats) else "",
            until=stale[daemon],
            kind="frozen" if daemon == "collector" else "",
            host=host.name,
            daemon=daemon,
        )


def stalled(case: Case) -> Iterator[Finding]:
    found = case.open(events.SHARED_PORT_FAILURE, events.SOCKET_ERROR, where=_shows_stall)
    for group in incidents(found, lambda seen: seen.host):
        yield _stall(case, group)


def woke_too_late(case: Case) -> Iterator[Finding]:
    """Peers connected and timed out, and then the daemon wrote to connections that they had closed."""
    found = case.open(events.CLAIM_FAILURE, events.NEGOTIATION_FAILURE, events.PEER_FAILURE, where=_has_asked)
    waited = (seen for seen in found if case.host_of(seen.episode.peer) and _time_outs(case, seen))
    for group in incidents(waited, lambda seen: (case.host_of(seen.episode.peer), _ASKS[seen.episode.daemon])):
        host, daemon = case.host_of(group[0].episode.peer), _ASKS[group[0].episode.daemon]
        start, end = span([*group, *(each for seen in group for each in _time_outs(case, seen))])
        woke = case.on(host, end - 5, end + _WAKING, partial(_is_late_answer, daemon)) if host else []
        if not host or not woke:
            continue
        when = min(time for _, each in woke for time in (each.first.time, each.last.time) if time >= end - 5)
        seen = case.take([*group, *woke, *symptoms.of_absence(case, host, daemon, start, end + _WAKING)])
        yield Finding(
            "daemon_stalled",
            telling.sentences(
                f"The {daemon} on {host.name} was running but did not answer: connections from "
                f"{telling.names(group)} opened and timed out.",
                f"When it got to them at {clock(when, case.zone)}, its clients had gone.",
                telling.claims_lost(seen),
            ),
            Reach.DAEMON,
            False,
            seen,
            [woke[0].episode.last],
            [host],
            f"A gap in its own log before {clock(when, case.zone)} would tell a stall of the {daemon} from one of the "
            "shared port daemon before it.",
            host=host.name,
            daemon=daemon,
        )


def _has_asked(episode: Episode) -> bool:
    return episode.daemon in _ASKS and episode.reason not in ("refused", "collector") and episode.stage != "reconnect"


def _time_outs(case: Case, seen: Seen) -> list[Seen]:
    """The reads that timed out with that failure's peer at about that time."""
    host, failure = seen

    def is_one(each: Episode) -> bool:
        return each.first.labels == ("read", "timeout") and case.led_to(failure, each)

    return case.on(host, failure.first.time - 1, failure.last.time + 1, is_one)


def _is_late_answer(daemon: str, episode: Episode) -> bool:
    return episode.daemon == daemon and episode.first.labels == ("write", "closed")


def _shows_stall(episode: Episode) -> bool:
    return episode.reason == "busy" or symptoms.is_waking(episode)


def _stall(case: Case, group: list[Seen]) -> Finding:
    host, (start, end) = group[0].host, span(group)
    waiting = [seen for seen in group if seen.episode.kind == events.SHARED_PORT_FAILURE]
    woke = [seen.episode for seen in group if seen not in waiting]
    daemon = next(filter(None, [*(seen.episode.target for seen in waiting), *(each.daemon for each in woke)]), "")
    seen = case.take([*group, *symptoms.of_absence(case, host, daemon, start - symptoms.AFTERMATH, end + 5)])
    length = f" for at least {duration(end - start)}" if end - start >= 5 else ""
    summary = telling.sentences(
        f"{f'The {daemon}' if daemon else 'A daemon'} on {host.name} was running but did not answer{length}.",
        f"Shared port gave up on handing it {counted(total(waiting), 'connection')}." if waiting else "",
        f"When it woke at {clock(woke[-1].last.time, case.zone)}, its clients had gone." if woke else "",
        telling.claims_lost(seen),
    )
    return Finding(
        "daemon_stalled",
        summary,
        Reach.DAEMON if total(group) > 1 else Reach.LITTLE,
        case.goes_on(waiting) and not any(each.last.time >= end for each in woke),
        seen,
        at=[host],
        doubt=f"These lines do not say what blocked it. Its own log just before {clock(start, case.zone)} may.",
        host=host.name,
        daemon=daemon,
    )
