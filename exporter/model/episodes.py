"""What a journal holds: like events summed up in episodes, and stops and starts in outages."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from exporter.events.counted import Counted, Failure
from exporter.events.event import Event
from exporter.events.fact import Fact
from exporter.events.families import ClaimFailure, CollectorFailure, SocketError
from exporter.events.lifecycle import DaemonDown
from exporter.events.notes import PeerFailure
from exporter.parse.addresses import Peer

MANY = "several machines"
_BURST = 20.0  # Events that all come within this time show no rhythm.
_LONGEST_BACK_OFF = 3600.0  # A master waits at most this long to restart a crashing daemon.
_SHORT_RUN = 660.0  # A daemon that dies again within this time is still in the same trouble.
_NOBODY = Peer()


class Timers(NamedTuple):
    """The waits that follow from the pool's `update_interval`."""

    update_interval: float

    @property
    def update_due(self) -> float:
        """A failure that goes on must have shown again within this time."""
        return self.update_interval + 30

    @property
    def gap(self) -> float:
        """Two missed updates end an episode."""
        return 2 * self.update_due


@dataclass(eq=False, slots=True)
class Episode:
    """Like events of one daemon, with one peer, and no long pause between them."""

    first: Event
    last: Event
    count: int = 1
    target: str = ""  # This is the peer's machine, MANY, or the daemon that shared port could not reach.
    closed: bool = False  # A success has followed, so it is known to be over.
    pause: float = 0.0  # This is the longest between two of its events, or before the first.

    @property
    def fact(self) -> Fact:
        return self.first.fact

    @property
    def kind(self) -> type[Fact]:
        return type(self.first.fact)

    @property
    def daemon(self) -> str:
        return self.first.origin.daemon

    @property
    def stage(self) -> str:
        return self.fact.stage if isinstance(self.fact, ClaimFailure) else ""

    @property
    def op(self) -> str:
        return self.fact.op if isinstance(self.fact, SocketError) else ""

    @property
    def reason(self) -> str:
        return self.fact.reason if isinstance(self.fact, Failure) else ""

    @property
    def noun(self) -> str:
        return self.fact.family.noun if isinstance(self.fact, Failure) else "failure"

    @property
    def labels(self) -> str:
        return ", ".join(self.fact.counter.labels) if isinstance(self.fact, Counted) else ""

    @property
    def peer(self) -> Peer:
        return _NOBODY if self.target == MANY else self.first.peer or _NOBODY

    @property
    def is_failure(self) -> bool:
        return isinstance(self.fact, Failure | PeerFailure)

    @property
    def no_collector_answered(self) -> bool:
        return isinstance(self.fact, CollectorFailure) and self.fact.by_all

    def patience(self, timers: Timers) -> float:
        """How long it can be silent and still go on. Until it has shown a rhythm, that is not known."""
        steady = self.count > 2 and self.last.time - self.first.time >= _BURST
        return 2.5 * max(self.pause, _BURST / 2) if steady else timers.gap

    def overlaps(self, start: float, end: float) -> bool:
        return self.first.time <= end and start <= self.last.time


@dataclass(eq=False, slots=True)
class Outage:
    """A daemon was down, and for crashes perhaps again and again."""

    stop: Event  # This is the first, from the better witness.
    last_stop: float
    witnesses: list[str]  # These logs show the last stop.
    count: int = 1
    back: Event | None = None
    earlier: list[tuple[float, ...]] = field(default_factory=list)  # Each of the latest repeats has its stop and start.
    unlike: list[Event] = field(default_factory=list)  # Each is the first repeat with another signal or status.

    @property
    def daemon(self) -> str:
        return self.stop.origin.daemon

    @property
    def end(self) -> DaemonDown:
        assert isinstance(self.stop.fact, DaemonDown)
        return self.stop.fact

    @property
    def reason(self) -> str:
        return self.end.reason

    @property
    def asked(self) -> bool:
        return self.reason in ("planned", "upgrade")

    @property
    def ways(self) -> list[tuple[int, int | None]]:
        """The signal and the status of the first stop, and of those unlike it."""
        return [way_of(each) for each in (self.stop, *self.unlike)]

    def time_down(self, now: float) -> float:
        """The runs between the repeats do not count. Repeats that are no longer kept are taken to be like the rest."""
        before = sum(back - stop for stop, back in self.earlier) * (self.count - 1) / max(1, len(self.earlier))
        return before + max(0.0, (self.back.time if self.back else now) - self.last_stop)

    def is_repeated_by(self, reason: str, time: float) -> bool:
        return not self.asked and self.reason == reason and time - self.last_stop <= _LONGEST_BACK_OFF + _SHORT_RUN


def way_of(stop: Event) -> tuple[int, int | None]:
    return (stop.fact.signal, stop.fact.status) if isinstance(stop.fact, DaemonDown) else (0, None)
