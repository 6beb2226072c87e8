"""What it takes to declare a cause."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exporter.diagnose.case import Case
    from exporter.diagnose.finding import Finding


class Turn(IntEnum):
    """The order in which causes look at a case, roots before symptoms.

    A cause takes what it explains, so a later turn sees only the rest. Those of one turn look for different things.
    """

    RACES = auto()
    CONFIGURATION = auto()
    BROKERS = auto()
    COLLECTOR_STOPS = auto()
    ROOTS_OF_DEATHS = auto()
    DEATHS = auto()
    HEARTBEATS = auto()
    UNHEEDED_STOPS = auto()
    PLANNED_STOPS = auto()
    WORKERS = auto()
    JOBS = auto()
    SHADOWS = auto()
    SHORTAGES = auto()
    HOSTS = auto()
    COLLECTOR_LINKS = auto()
    STALLS = auto()
    REJECTIONS = auto()
    ADDRESSES = auto()
    CONVERSATIONS = auto()
    VANISHED_MASTERS = auto()
    CLAIMS = auto()
    LEASES = auto()
    MATCHMAKING = auto()
    LEFTOVERS = auto()
    PROBES = auto()


@dataclass(frozen=True)
class Variant:
    """One way in which a cause comes about. Its steps come before the cause's own."""

    when: str
    steps: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Cause:
    id: str  # The id is public: JSON, metrics and the runbooks' anchors have it.
    title: str
    meaning: str
    # Each function looks among the unexplained episodes, explains some, and yields the findings.
    find: Mapping[Turn, Callable[[Case], Iterable[Finding]]]
    steps: tuple[str, ...]
    variants: tuple[Variant, ...] = ()
    first_steps: tuple[str, ...] = ()  # These limit the harm, so they come even before a variant's.
    explains_probe: bool = False  # While it goes on, a failing probe is no finding of its own.

    def next_steps(self, variant: Variant | None, *, host: str, daemon: str, peer: str, setting: str) -> list[str]:
        return [
            fill(step, host, daemon, peer, setting)
            for step in (*self.first_steps, *(variant.steps if variant else ()), *self.steps)
        ]


def fill(step: str, host: str = "", daemon: str = "", peer: str = "", setting: str = "") -> str:
    """Names come from logs and folders, and the steps are pasted into shells, so only plain ones are filled in."""
    names = {
        "host": (host, "HOST"),
        "peer": (peer, "PEER"),
        "setting": (setting, "SETTING"),
        "daemon": (daemon, "daemon"),
        "DAEMON": (daemon.upper(), "SUBSYS"),
    }
    for key, (name, stand_in) in names.items():
        plain = name.lower() != "unknown" and re.fullmatch(r"\w[\w.:-]*", name, re.ASCII)
        step = step.replace(f"{{{key}}}", name if plain else stand_in)
    return step
