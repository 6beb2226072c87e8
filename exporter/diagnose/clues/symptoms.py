"""What others log while a daemon is away."""

from __future__ import annotations

from exporter.diagnose.case import Case, HostEpisode, HostView, span
from exporter.events.event import Event
from exporter.events.fact import Fact
from exporter.events.families import (
    ClaimFailure,
    CollectorFailure,
    NegotiationFailure,
    SharedPortFailure,
    SocketError,
    StaleAd,
)
from exporter.events.lifecycle import Banner, Crash, FatalError
from exporter.events.notes import BrokerLost, NoNegotiator, RunLost
from exporter.model.episodes import Episode, Outage

AFTERMATH = 60.0  # Peers still trip over their old sessions and sockets for this long.
BUSY = 20  # Among this many accepted claims, a lost one or two are routine.


AD_LIFETIME = 900.0


_UNNOTICED = 3600.0  # The master sees a hang only after an hour, and a power cut only afterwards.
_LAST_WORDS = 660.0  # A crash's own lines have the time of the line before, and a quiet daemon writes few.


_CHILD = {"schedd": "shadow", "startd": "starter"}


def window(case: Case, outage: Outage) -> tuple[float, float]:
    start = outage.stop.time - (_UNNOTICED if outage.reason in ("hung", "unknown") else 5)
    return start, (outage.back.time if outage.back else case.now) + AFTERMATH


def of_absence(case: Case, host: HostView, daemon: str, start: float, end: float) -> list[HostEpisode]:
    """The failures that follow from this daemon being down or frozen in that time."""
    found = _of_its_peers(case, host, daemon, start, end)
    if host.pool_collector_needs(daemon):
        found += case.unexplained(
            CollectorFailure,
            where=lambda each: start <= each.first.time <= end and case.may_be(each.peer, host),
        )
        found += of_silent_collector(case, host, start, end)
    return found


def of_absent_host(case: Case, host: HostView, start: float, end: float) -> list[HostEpisode]:
    """The same for all of the host's daemons."""
    return [one for daemon in host.daemons for one in of_absence(case, host, daemon, start, end)]


def of_silent_collector(case: Case, host: HostView | None, start: float, end: float) -> list[HostEpisode]:
    """What follows when the collector on `host` does not answer, besides the failed updates themselves."""
    found = case.unexplained(
        NegotiationFailure, where=lambda each: each.reason == "collector" and each.overlaps(start, end)
    )
    found += case.unexplained(SocketError, where=lambda each: each.peer.is_collector and each.overlaps(start, end))
    for tunnelled in (each for each in case.hosts if each.is_tunnel):  # All its connections pass through the broker.
        found += case.on(tunnelled, start, end, lambda each: each.kind is SocketError and each.first.time >= start)
    # The collector is usually the broker too, and the schedd asks it for the negotiator.
    found += case.unexplained(
        BrokerLost, NoNegotiator, where=lambda each: each.overlaps(start, end) and each.first.time >= start - AFTERMATH
    )
    return found + (_of_its_peers(case, host, "collector", start, end) if host else [])


def _of_its_peers(case: Case, host: HostView, daemon: str, start: float, end: float) -> list[HostEpisode]:
    found = [one for one in case.towards(host, start, end) if _needs(one.episode, daemon)]
    found += [
        one
        for one in case.towards(host, start, end + 2 * AD_LIFETIME)
        if one.episode.kind is StaleAd and one.episode.target
    ]
    if daemon == "schedd":
        found += case.unexplained(ClaimFailure, where=lambda each: is_lease(each) and each.overlaps(start, end))
        found += case.unexplained(
            SocketError, where=lambda each: each.daemon == "starter" and each.overlaps(start, end)
        )
        # The schedd's next shadows find that their jobs are gone.
        found += case.on(host, start, end, lambda each: each.stage == "reconnect")
    if daemon == "negotiator":
        found += case.unexplained(NoNegotiator, where=lambda each: each.overlaps(start, end))
    if daemon == "startd":
        found += case.unexplained(
            RunLost, where=lambda each: each.overlaps(start, end) and case.host_of(each.peer) is host
        )
    found += case.on(host, start, end, lambda each: _is_beside(each, daemon))
    # What began long before has another cause.
    return [one for one in found if one.episode.first.time >= start - AFTERMATH]


def _needs(episode: Episode, daemon: str) -> bool:
    """Whether this failure with the daemon's machine is one with that daemon."""
    if episode.daemon in ("schedd", "shadow") and daemon in ("startd", "shared_port"):
        return episode.kind is SocketError or episode.reason != "refused"
    if episode.daemon == "negotiator" and daemon in ("schedd", "shared_port"):
        return episode.kind is not CollectorFailure and episode.reason != "collector"
    return False


def _is_beside(episode: Episode, daemon: str) -> bool:
    if episode.kind is SharedPortFailure:
        return episode.target in (daemon, "")
    if episode.daemon == daemon and (episode.op == "connect" or episode.peer.is_collector):
        return False  # It runs, and another does not answer.
    # A schedd's shadows and a startd's starters lose their sockets with it; a daemon that wakes finds them closed.
    return episode.kind is SocketError and episode.daemon in (daemon, _CHILD.get(daemon))


def is_looping(case: Case, outage: Outage) -> bool:
    if outage.count < 3:
        return False
    return case.now - outage.last_stop <= 2 * (outage.last_stop - outage.stop.time) / (outage.count - 1)


def time_down(case: Case, outage: Outage) -> float | None:
    """It is not known for a daemon that hung or vanished, because that is noticed late."""
    return None if outage.reason in ("hung", "unknown") else outage.time_down(case.now)


def was_killed(outage: Outage) -> bool:
    """Whether it was ended from outside, so that its own log cannot say why."""
    return outage.reason == "unknown" or (outage.reason == "crash" and outage.end.signal == 9)


def went_with_master(outage: Outage) -> bool:
    """Whether all that shows its end is the banner of the next master."""
    return outage.reason == "unknown" and isinstance(outage.end.shown_by, Banner)


def is_lease(episode: Episode) -> bool:
    return episode.stage == "lease"


def is_waking(episode: Episode) -> bool:
    return isinstance(episode.fact, SocketError) and episode.fact.late_answer


def context(host: HostView, daemon: str, kind: type[Fact], start: float, end: float) -> list[Event]:
    """Lines that explain, such as a fatal error or the order to stop."""
    episodes = (each for each in host.episodes if isinstance(each.fact, kind) and each.daemon == daemon)
    lines = {line for each in episodes for line in (each.first, each.last) if start <= line.time <= end}
    return sorted(lines, key=lambda line: (line.time, line.line))


def last_words(host: HostView, outage: Outage) -> list[Event]:
    """The daemon's own line on its crash. A stack dump has no time stamp, so it gets the crash's."""
    lines = context(host, outage.daemon, Crash, outage.stop.time - _LAST_WORDS, outage.stop.time)[:1]
    return [line if isinstance(line.fact, FatalError) else line._replace(time=outage.stop.time) for line in lines]


def accepted_claims(case: Case, group: list[HostEpisode]) -> int:
    """How many claims the same daemons got accepted at about that time."""
    start, end = span(group)
    daemons = {(host, episode.daemon) for host, episode in group}
    return sum(host.runs_begun(daemon, start - case.timers.gap, end + case.timers.gap) for host, daemon in daemons)


def is_claim_lost_on_the_way(episode: Episode, *stages: str) -> bool:
    return episode.stage in stages and episode.reason == "network"
