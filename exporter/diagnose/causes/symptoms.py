"""What others log while a daemon is away."""

from __future__ import annotations

from exporter.classify import events
from exporter.classify.events import Event
from exporter.diagnose.case import Case, HostView, Seen
from exporter.diagnose.journal import GAP, Episode, Outage

AFTERMATH = 60.0  # peers still trip over their old sessions and sockets
AD_LIFETIME = 900.0
_UNNOTICED = 3600.0  # the master sees a hang only after an hour, and a power cut only afterwards
_CHILD = {"schedd": "shadow", "startd": "starter"}


def window(case: Case, outage: Outage) -> tuple[float, float]:
    start = outage.stop.time - (_UNNOTICED if outage.reason in ("hung", "unknown") else 5)
    return start, (outage.back.time if outage.back else case.now) + AFTERMATH


def of_absence(case: Case, host: HostView, daemon: str, start: float, end: float) -> list[Seen]:
    """The failures that follow from this daemon being down or frozen in that time."""
    found = _of_its_peers(case, host, daemon, start, end)
    if daemon == "collector" or (daemon == "shared_port" and host.runs("collector")):
        found += case.open(
            events.COLLECTOR_FAILURE,
            where=lambda each: start <= each.first.time <= end and case.may_be(each.peer, host),
        )
        found += of_silent_collector(case, host, start, end)
    return found


def of_silent_collector(case: Case, host: HostView | None, start: float, end: float) -> list[Seen]:
    """What follows when the collector on `host` does not answer, besides the failed updates themselves."""
    found = case.open(
        events.NEGOTIATION_FAILURE, where=lambda each: each.reason == "collector" and each.overlaps(start, end)
    )
    found += case.open(
        events.SOCKET_ERROR, where=lambda each: b"collector" in each.first.peer and each.overlaps(start, end)
    )
    return found + (_of_its_peers(case, host, "collector", start, end) if host else [])


def _of_its_peers(case: Case, host: HostView, daemon: str, start: float, end: float) -> list[Seen]:
    found = [seen for seen in case.towards(host, start, end) if _needs(seen.episode, daemon)]
    found += [
        seen
        for seen in case.towards(host, start, end + 2 * AD_LIFETIME)
        if seen.episode.kind == events.STALE_AD and seen.episode.target
    ]
    if daemon == "schedd":
        found += case.open(events.CLAIM_FAILURE, where=lambda each: is_lease(each) and each.overlaps(start, end))
        found += case.open(
            events.SOCKET_ERROR, where=lambda each: each.daemon == "starter" and each.overlaps(start, end)
        )
    found += case.on(host, start, end, lambda each: _is_beside(each, daemon))
    # What began long before has another cause.
    return [seen for seen in found if seen.episode.first.time >= start - AFTERMATH]


def _needs(episode: Episode, daemon: str) -> bool:
    """Whether this failure with the daemon's machine is one with that daemon."""
    if episode.daemon in ("schedd", "shadow") and daemon in ("startd", "shared_port"):
        return episode.kind == events.SOCKET_ERROR or episode.reason != "refused"
    if episode.daemon == "negotiator" and daemon in ("schedd", "shared_port"):
        return episode.kind != events.COLLECTOR_FAILURE and episode.reason != "collector"
    return False


def _is_beside(episode: Episode, daemon: str) -> bool:
    if episode.kind == events.SHARED_PORT_FAILURE:
        return episode.target in (daemon, "")
    if episode.daemon == daemon and (episode.stage == "connect" or b"collector" in episode.first.peer):
        return False  # it runs, and another does not answer
    # A schedd's shadows and a startd's starters lose their sockets with it; a daemon that wakes finds them closed.
    return episode.kind == events.SOCKET_ERROR and episode.daemon in (daemon, _CHILD.get(daemon))


def is_looping(case: Case, outage: Outage) -> bool:
    if outage.count < 3:
        return False
    return case.now - outage.last_stop <= 2 * (outage.last_stop - outage.stop.time) / (outage.count - 1)


def was_killed(outage: Outage) -> bool:
    """From outside, so that its own log cannot say why."""
    return outage.reason == "unknown" or (outage.reason == "crash" and b"due to signal 9" in outage.stop.text)


def went_with_master(outage: Outage) -> bool:
    """All that shows its end is the banner of the next master."""
    return outage.reason == "unknown" and b"STARTING UP" in outage.stop.text


def is_lease(episode: Episode) -> bool:
    return episode.stage == "lease"


def is_waking(episode: Episode) -> bool:
    """Only shared port's hand-over socket has no peer: the daemon answered after shared port had given up."""
    return episode.rule == "write-closed" and not episode.first.peer


def context(host: HostView, daemon: str, kind: str, start: float, end: float) -> list[Event]:
    """Lines that explain, such as a fatal error or the order to stop."""
    episodes = (each for each in host.episodes if each.kind == kind and each.daemon == daemon)
    lines = {line for each in episodes for line in (each.first, each.last) if start <= line.time <= end}
    return sorted(lines, key=lambda line: line.time)


def last_words(host: HostView, outage: Outage) -> list[Event]:
    """The daemon's own line on its crash. A stack dump has no time stamp, so it gets the crash's."""
    lines = context(host, outage.daemon, "crashed", outage.stop.time - GAP, outage.stop.time)[:1]
    return [line if line.rule == "fatal-error" else line._replace(time=outage.stop.time) for line in lines]
