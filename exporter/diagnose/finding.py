"""One incident, explained."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from exporter.diagnose.case import HostEpisode, HostView, hosts_of, total
from exporter.diagnose.cause import Cause, Variant, fill
from exporter.diagnose.phrases import counted, listed
from exporter.events.event import Event
from exporter.events.kinds import FAILURES

_MAX_EVIDENCE = 6
_IS_IT_ON = (
    "Check that {host} has power and a network: try `ping {host}`, and then its console, its switch port or its "
    "hypervisor.",
    "Check that the machine has power and a network, at its console, its switch port or its hypervisor.",
)


class Impact(IntEnum):
    """How much suffers. It ranks findings that are all ongoing, or all past."""

    POOL = 0
    DAEMON = 1
    JOBS = 2
    SOME = 3
    LITTLE = 4


@dataclass
class Finding:
    summary: str
    impact: Impact
    ongoing: bool
    episodes: Sequence[HostEpisode] = ()  # It explains these. The one that shows it best comes first.
    lines: Sequence[Event] = ()  # These are quoted before the episodes' lines.
    at: Sequence[HostView] = ()  # The fault is there, if those logs were read.
    doubt: str = ""  # This says what the logs do not show, and which would.
    since: float = 0.0  # It began then, if no line shows that.
    until: float = 0.0  # It ended then, if that is later than its last line.
    down_for: float | None = None  # The daemon was away for so many seconds in all, if its stops and starts show that.
    gist: str = ""  # These few fixed words become a label. Without them the cause's title stands in.
    # The next steps use these.
    variant: Variant | None = None
    host: str = ""
    daemon: str = ""
    peer: str = ""
    client: str = ""
    server: str = ""
    setting: str = ""
    level: str = ""
    address: str = ""
    times: list[float] = field(init=False)
    # These are set as the cause hands the finding in.
    cause: Cause = field(init=False)
    full_names: Mapping[str, str] = field(init=False)
    pool: str = field(init=False, default="")
    dead_machine: str = field(init=False, default="")  # Its exporter does not answer either.

    def __post_init__(self) -> None:
        self.times = [line.time for line in self.lines]
        self.times += [time for _, episode in self.episodes for time in (episode.first.time, episode.last.time)]
        self.times += filter(None, (self.since, self.until))

    @property
    def first(self) -> float:
        return min(self.times)

    @property
    def last(self) -> float:
        return max(self.times)

    def lasted(self, now: float) -> float:
        """The seconds from its start to its end, or to now while it goes on."""
        return max(0.0, (now if self.ongoing else self.last) - self.first)

    def harm(self, now: float) -> float:
        """For how long it hurt, and how widely. Ten times the hosts count as much as that time again."""
        seconds = self.lasted(now) if self.down_for is None else self.down_for
        return seconds * (1 + math.log10(len(self.hosts)))

    @property
    def in_short(self) -> str:
        title = self.cause.title_in_sentence
        return self.gist or (title.replace("a daemon", f"the {self.daemon}") if self.daemon else title)

    @property
    def hosts(self) -> list[HostView]:
        return list(dict.fromkeys([*self.at, *hosts_of(self.episodes)]))

    @property
    def evidence(self) -> list[Event]:
        """A few lines in time order: its own, then the first of each kind that each daemon logged."""
        # The daemon that shows it best comes first, with the socket errors that say how it failed.
        lead = [(host, episode.daemon) for host, episode in self.episodes[:1]]
        firsts: dict[object, Event] = {}
        for _, episode in sorted(self.episodes, key=lambda one: (one.host, one.episode.daemon) not in lead):
            firsts.setdefault(
                (episode.kind, episode.daemon, episode.op or episode.stage or episode.reason), episode.first
            )
        unique = {(line.origin.file, line.line, line.text): line for line in (*self.lines, *firsts.values())}
        # The summary rests on its own lines, so none of them is left out.
        kept = list(unique.values())[: max(_MAX_EVIDENCE, len(set(self.lines)))]
        return sorted(kept, key=lambda line: (line.time, line.origin.file, line.line))

    @property
    def symptoms(self) -> list[str]:
        return [
            f"{counted(number, kind.family.noun)} on "
            f"{listed((host.name for host, each in self.episodes if each.kind is kind), 3)}"
            for kind in FAILURES
            if (number := total(self.episodes, kind))
        ]

    @property
    def next_steps(self) -> list[str]:
        machines = {"host": self.host, "peer": self.peer, "client": self.client, "server": self.server}
        others = {"daemon": self.daemon, "setting": self.setting, "level": self.level, "address": self.address}
        first = [fill(_IS_IT_ON, {"host": self.dead_machine}, self.full_names, {})] if self.dead_machine else []
        return first + self.cause.next_steps(self.variant, machines | others, self.full_names)
