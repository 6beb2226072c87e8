"""Daemons that took connections, and did not answer them in time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import counted, time_in, times
from exporter.events.families import ClaimFailure, NegotiationFailure, SharedPortFailure, SocketError
from exporter.events.notes import PeerFailure
from exporter.model import fallout
from exporter.model.episodes import Episode
from exporter.model.host import HostEpisode
from exporter.model.incidents import span, total
from exporter.model.period import Period
from exporter.model.pool import Pool
from exporter.model.timers import MOMENT
from exporter.parse.addresses import Peer

_ASKS = {"negotiator": "schedd", "schedd": "startd", "shadow": "startd"}
_OFTEN = 3


def stalls(pool: Pool) -> Iterator[Hypothesis]:
    found = pool.episodes(
        SharedPortFailure, SocketError, where=lambda each: each.reason == "busy" or each.is_late_answer
    )
    yield from (_kept_waiting(pool, group) for group in pool.incidents(found, lambda one: one.host))
    yield from _woke_too_late(pool)
    yield from _slow_schedd(pool)


def _kept_waiting(pool: Pool, group: list[HostEpisode]) -> Hypothesis:
    """Shared port waited for the daemon in vain, or the daemon found that shared port had given up."""
    host, (start, end) = group[0].host, span(group)
    waiting = [one for one in group if one.episode.kind is SharedPortFailure]
    woke = [one.episode for one in group if one not in waiting]
    daemon = next(filter(None, [*(one.episode.target for one in waiting), *(each.daemon for each in woke)]), "")
    goes_on = bool(waiting) and pool.period(waiting).ongoing and not any(each.last.time >= end for each in woke)
    return Hypothesis(
        rests_on=group,
        explains=fallout.of_its_peers(pool, host, daemon, start - pool.timers.aftermath, end + MOMENT),
        summary=wording.sentences(
            f"{f'The {wording.spoken(daemon)}' if daemon else 'A daemon'} on {host.name} "
            "was running but did not answer.",
            f"Shared port gave up on handing it {counted(total(waiting), 'connection')}." if waiting else "",
            f"When it woke at {time_in(pool, woke[-1].last.time)}, its clients had gone." if woke else "",
        ),
        impact=Impact.DAEMON if total(group) > 1 else Impact.LITTLE,
        period=Period(start, end, goes_on),
        culprit=Culprit(host, daemon),
        doubt=wording.sentences(
            "These lines do not say what blocked it.",
            "" if daemon in host.logged else f"Its own log just before {time_in(pool, start)} may.",
        ),
    )


def _woke_too_late(pool: Pool) -> Iterator[Hypothesis]:
    """Peers connected and timed out, and then the daemon wrote to connections that they had closed."""
    found = pool.episodes(ClaimFailure, NegotiationFailure, PeerFailure, where=_has_asked)
    waited = (one for one in found if pool.names.host_of(one.episode.peer) and _time_outs(pool, one))
    for group in pool.incidents(waited, lambda one: (pool.names.host_of(one.episode.peer), _ASKS[one.episode.daemon])):
        host, daemon = pool.names.host_of(group[0].episode.peer), _ASKS[group[0].episode.daemon]
        start, end = span([*group, *(each for one in group for each in _time_outs(pool, one))])
        latest = end + pool.timers.update_interval
        if not host or not (woke := pool.on(host, end - MOMENT, latest, partial(_wrote_too_late, daemon))):
            continue
        when = min(time for _, each in woke for time in (each.first.time, each.last.time) if time >= end - MOMENT)
        yield Hypothesis(
            rests_on=[one for one in woke if one.episode.first.time >= start] or woke,
            explains=[*group, *fallout.of_its_peers(pool, host, daemon, start, latest)],
            summary=f"The {wording.spoken(daemon)} on {host.name} was running but did not answer: connections from "
            f"{wording.names(group)} opened and timed out. When it got to them at {time_in(pool, when)}, its "
            "clients had gone.",
            impact=Impact.DAEMON,
            period=Period(start, max(end, when)),
            culprit=Culprit(host, daemon),
            lines=[woke[0].episode.last],
            doubt="The stall may also have been in the shared port daemon, which hands it its connections.",
        )


def _slow_schedd(pool: Pool) -> Iterator[Hypothesis]:
    """The negotiator's connection opened, and its read timed out. A dead or walled-off schedd takes no connection."""
    found = pool.episodes(
        NegotiationFailure, PeerFailure, where=lambda each: each.daemon == "negotiator" and _has_asked(each)
    )
    # A peer that is a bare address had connected to the negotiator, and not the other way round.
    called = (
        one
        for one in found
        if one.episode.kind is NegotiationFailure or one.episode.peer != Peer(ip=one.episode.peer.ip)
    )
    for group in pool.incidents(
        (one for one in called if _time_outs(pool, one)), lambda one: pool.names.machine(one.episode.peer)
    ):
        (start, end), peer, schedds = span(group), group[0].episode.peer, pool.that_logged("schedd")
        name, skipped = "".join(pool.names.machines(group)[:1]), total(group, NegotiationFailure)
        host = pool.names.any_host(name) or (schedds[0] if len(schedds) == 1 else None)
        if (host and "schedd" in host.daemons and not host.was_up("schedd")) or (not skipped and total(group) < _OFTEN):
            continue
        start, end = start - pool.timers.aftermath, end + pool.timers.update_interval
        # A bare address may be that of a schedd whose log was read.
        read = [host] if peer.name or host in pool.hosts else [*schedds]
        yield Hypothesis(
            rests_on=group,
            explains=[
                *group,
                *(fallout.of_its_peers(pool, host, "schedd", start, end) if host and host.logged else ()),
            ],
            summary=wording.sentences(
                f"{f'The schedd on {host.name}' if host else 'A schedd'} took the connections of the negotiator on "
                f"{wording.names(group)}, but did not answer in time.",
                f"The negotiator skipped a submitter {times(skipped)}." if skipped else "",
            ),
            impact=Impact.DAEMON,
            period=pool.period(group),
            culprit=Culprit(host, "schedd"),
            wanted=wording.would_show("That machine's", ["schedd"], read, "what it was busy with"),
            machine_answers=True,
        )


def _has_asked(episode: Episode) -> bool:
    return episode.daemon in _ASKS and episode.reason not in ("refused", "collector") and episode.stage != "reconnect"


def _time_outs(pool: Pool, one: HostEpisode) -> list[HostEpisode]:
    """The reads that timed out with that failure's peer at about that time."""
    host, failure = one

    def is_one(each: Episode) -> bool:
        return (each.op, each.reason) == ("read", "timeout") and pool.led_to(failure, each)

    return pool.on(host, failure.first.time - 1, failure.last.time + 1, is_one)


def _wrote_too_late(daemon: str, episode: Episode) -> bool:
    return episode.daemon == daemon and (episode.op, episode.reason) == ("write", "closed")
