"""What is remembered of each process that writes to a log, while more lines of a failure can come."""

from __future__ import annotations

from dataclasses import dataclass, field

from exporter.classify.connects import PARKED_FOR, Parked, Retries
from exporter.classify.trails import Trail
from exporter.events.event import Event
from exporter.parse.addresses import Peer

WINDOW = 5.0  # The lines of one failure can be this many seconds of log time apart.
MAX_PROCESSES = 100_000  # The largest access points run 50,000 shadows, and an outage replaces them all.


@dataclass(slots=True)
class Fold:
    """The last failure of one group of rules, which a line with a higher step joins."""

    time: float
    step: int
    subject: bytes = b""
    held: Event | None = None
    # A collector failure keeps these for the updates that fail with it.
    op: str = ""
    reason: str = ""
    peer: Peer | None = None


@dataclass(slots=True)
class Process:
    time: float
    trails: list[Trail] = field(default_factory=list)
    folds: dict[str, Fold] = field(default_factory=dict)
    retries: Retries = field(default_factory=dict)
    parked: Parked = field(default_factory=dict)

    def expects_lines(self, now: float) -> bool:
        """Whether a line could be counted twice if this process were forgotten."""
        waits = PARKED_FOR if self.parked or self.trails else WINDOW
        return abs(now - self.time) <= waits or any(ends[-1] >= now for ends in self.retries.values())
