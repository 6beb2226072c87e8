"""One incident, explained."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from exporter.classify import events
from exporter.classify.events import Event
from exporter.diagnose.case import HostView, Seen, hosts_of, total
from exporter.diagnose.phrases import counted, listed

_MAX_EVIDENCE = 6
_SYMPTOMS = {
    events.COLLECTOR_FAILURE: "unanswered collector contact",
    events.NEGOTIATION_FAILURE: "negotiation failure",
    events.CLAIM_FAILURE: "failed claim",
    events.SHARED_PORT_FAILURE: "failed shared port hand-over",
    events.AUTH_FAILURE: "rejected connection",
    events.STALE_AD: "stale ad",
    events.HOST_ERROR: "resource error",
    events.SOCKET_ERROR: "socket error",
}


class Reach(IntEnum):
    """How much suffers. It ranks findings that are all ongoing, or all past."""

    POOL = 0
    DAEMON = 1
    JOBS = 2
    SOME = 3
    LITTLE = 4


@dataclass
class Finding:
    cause: str
    summary: str
    reach: Reach
    ongoing: bool
    seen: Sequence[Seen] = ()  # the episodes that it explains, the most telling first
    lines: Sequence[Event] = ()  # evidence to quote before theirs
    at: Sequence[HostView] = ()  # where the fault is, if those logs were read
    doubt: str = ""  # what the logs do not show, and which would
    until: float = 0.0  # when it ended, if that is later than its last line
    # For the next steps.
    kind: str = ""  # one of the cause's kinds in runbooks.yaml
    host: str = ""
    daemon: str = ""
    peer: str = ""
    times: list[float] = field(init=False)

    def __post_init__(self) -> None:
        self.times = [line.time for line in self.lines]
        self.times += [time for _, episode in self.seen for time in (episode.first.time, episode.last.time)]
        self.times += [self.until] if self.until else []

    @property
    def first(self) -> float:
        return min(self.times)

    @property
    def last(self) -> float:
        return max(self.times)

    @property
    def hosts(self) -> list[HostView]:
        return list(dict.fromkeys([*self.at, *hosts_of(self.seen)]))

    @property
    def evidence(self) -> list[Event]:
        """A few lines in time order: its own, then the first of each kind that each daemon logged."""
        # The daemon that shows it best comes first, with the socket errors that say how it failed.
        lead = [(host, episode.daemon) for host, episode in self.seen[:1]]
        firsts: dict[tuple[str, str, tuple[str, ...]], Event] = {}
        for _, episode in sorted(self.seen, key=lambda seen: (seen.host, seen.episode.daemon) not in lead):
            firsts.setdefault((episode.kind, episode.daemon, episode.first.labels[:1]), episode.first)
        unique = {(line.origin.file, line.line, line.text): line for line in (*self.lines, *firsts.values())}
        return sorted(list(unique.values())[:_MAX_EVIDENCE], key=lambda line: (line.time, line.origin.file, line.line))

    @property
    def symptoms(self) -> list[str]:
        return [
            f"{counted(number, thing)} on {listed((host.name for host, each in self.seen if each.kind == kind), 3)}"
            for kind, thing in _SYMPTOMS.items()
            if (number := total(self.seen, kind))
        ]
