"""What others log while a daemon is away, and how to say it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from exporter.classify import events
from exporter.classify.events import Event
from exporter.diagnose.case import Case, HostView, Seen
from exporter.diagnose.journal import Episode, Outage
from exporter.diagnose.phrases import clock, listed, times

AFTERMATH = 60.0  # peers still trip over their old sessions and sockets
AD_LIFETIME = 900.0
_UNNOTICED = 3600.0  # the master sees a hang only after an hour, and a power cut only afterwards
_HOW = {
    "refused": "was refused",
    "closed": "was cut off without an answer",
    "timeout": "timed out",
    "unreachable": "found no route",
}


def window(case: Case, outage: Outage) -> tuple[float, float]:
    start = outage.stop.time - (_UNNOTICED if outage.reason in ("hung", "unknown") else 5)
    return start, (outage.back.time if outage.back else case.now) + AFTERMATH


def of_absence(case: Case, host: HostView, daemon: str, start: float, end: float) -> list[Seen]:
    """The failures that follow from this daemon being down or frozen in that time, not counting the collector's."""

    def local(episode: Episode) -> bool:
        if episode.kind == events.SHARED_PORT_FAILURE:
            return episode.target in (daemon, "")
        # A schedd's shadows and a startd's starters lose their sockets with it; a daemon that wakes finds them closed.
        return episode.kind == events.SOCKET_ERROR and episode.daemon in (daemon, _CHILD.get(daemon))

    def remote(episode: Episode) -> bool:
        if daemon in ("startd", "shared_port") and episode.kind != events.NEGOTIATION_FAILURE:
            if episode.daemon in ("schedd", "shadow"):
                return (
                    episode.kind in _CLAIM_KINDS and episode.reason != "refused"
                ) or episode.kind == events.SOCKET_ERROR
        if daemon in ("schedd", "shared_port") and episode.daemon == "negotiator":
            return episode.kind != events.COLLECTOR_FAILURE and episode.reason != "collector"
        return False

    found = [seen for seen in case.towards(host, start, end) if remote(seen.episode)]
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
    # What began long before has another cause.
    return [seen for seen in found + case.on(host, start, end, local) if seen.episode.first.time >= start - AFTERMATH]


_CHILD = {"schedd": "shadow", "startd": "starter"}
_CLAIM_KINDS = (events.CLAIM_FAILURE, events.PEER_FAILURE)


def is_lease(episode: Episode) -> bool:
    return episode.first.labels[0] == "lease"


def context(host: HostView, daemon: str, kind: str, start: float, end: float) -> list[Event]:
    """Lines that explain, such as a fatal error or the order to stop."""
    lines = (
        line
        for each in host.episodes
        if each.kind == kind and each.daemon == daemon
        for line in (each.first, each.last)
    )
    return sorted({line for line in lines if start <= line.time <= end}, key=lambda line: line.time)


def how_it_failed(seen: Iterable[Seen], kind: str = events.SOCKET_ERROR) -> str:
    """Such as 'was refused'. A connect says more than the dead socket before it."""
    reasons: Counter[str] = Counter()
    for _, episode in seen:
        if episode.kind == kind and episode.reason in _HOW:
            reasons[episode.reason] += episode.count * (2 if episode.first.labels[0] == "connect" else 1)
    return _HOW[reasons.most_common(1)[0][0]] if reasons else "failed"


def how_it_died(case: Case, host: HostView, outage: Outage) -> str:
    """A sentence, without its full stop. Only numbers are taken from the log's text."""
    who, when, text = f"The {outage.daemon} on {host.name}", clock(outage.stop.time, case.zone), outage.stop.text
    if outage.reason == "hung":
        what = f"stopped responding, and its master killed it at {when}"
    elif outage.reason == "unknown":
        what = f"was found gone at {when} with no exit logged: it was killed, or the machine went down"
    elif found := re.search(rb"due to signal (\d+)", text):
        hint = ", which comes from outside, often from the kernel's OOM killer" if found[1] == b"9" else ""
        what = f"died at {when} from signal {int(found[1][:4])}{hint}"
    elif found := re.search(rb"(?i)with status (-?\d{1,10})", text):
        hint = {b"4": " (a fatal error)", b"44": " (it could not write its log)"}.get(found[1], "")
        what = f"exited at {when} with status {int(found[1])}{hint}"
    elif outage.stop.rule == "child-not-started":
        what = f"could not be launched at {when}"
    else:
        what = f"{'gave up with a fatal error' if outage.stop.rule == 'fatal-error' else 'crashed'} at {when}"
    again = f", and went down {times(outage.count)} in all" if outage.count > 1 else ""
    return f"{who} {what}{again}"


def what_came_after(case: Case, host: HostView, outage: Outage) -> str:
    if outage.back:
        return f"It has run again since {clock(outage.back.time, case.zone)}."
    return "It has logged again since." if host.runs(outage.daemon) else "The logs show no start since."


def names(hosts: Iterable[HostView]) -> str:
    return listed(host.name for host in hosts)
