"""What a journal holds: like events summed up in episodes, and stops and starts in outages."""

from __future__ import annotations

from dataclasses import field
from enum import Enum, auto

from exporter.events.counted import Counted, Failure
from exporter.events.event import Event
from exporter.events.fact import Fact
from exporter.events.families import ClaimFailure, CollectorFailure, SocketError
from exporter.events.lifecycle import ChildNotStarted, DaemonDown, ParentLost
from exporter.events.notes import CollectorContact, PeerFailure
from exporter.model.timers import Timers
from exporter.parse.addresses import Peer
from exporter.records import dataclass

MANY = "several machines"
SIGKILL = 9
_BURST = 20.0  # Events that all come within this time show no rhythm.
_CANNOT_LOG = 44  # A daemon exits with this status when it cannot write its log.
_NOBODY = Peer()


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

    @property
    def gave_ads(self) -> bool:
        return isinstance(self.fact, CollectorContact) and self.fact.gave_ads

    @property
    def is_late_answer(self) -> bool:
        return isinstance(self.fact, SocketError) and self.fact.late_answer

    def patience(self, timers: Timers) -> float:
        """How long it can be silent and still go on. Until it has shown a rhythm, that is not known."""
        steady = self.count > 2 and self.last.time - self.first.time >= _BURST
        return 2.5 * max(self.pause, _BURST / 2) if steady else timers.gap

    def overlaps(self, start: float, end: float) -> bool:
        return self.first.time <= end and start <= self.last.time


class Ending(Enum):
    ASKED = auto()
    CRASHED = auto()
    KILLED = auto()
    HUNG = auto()  # Its master killed it for not responding.
    NOT_LAUNCHED = auto()
    CANNOT_LOG = auto()
    VANISHED = auto()  # It was found gone, with no exit logged.
    MISSED_BY_CHILD = auto()  # It is a master, and only its children's "parent went away" shows its end.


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
    last_alive: float = (
        0.0  # For an end that was noticed late, this is its last sign of life, if the next banner gave it.
    )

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

    @property
    def ending(self) -> Ending:
        shown_by = self.end.shown_by
        if self.asked or self.reason == "hung":
            return Ending.ASKED if self.asked else Ending.HUNG
        if isinstance(shown_by, ParentLost):
            return Ending.MISSED_BY_CHILD
        if self.reason == "unknown":
            return Ending.VANISHED
        if isinstance(shown_by, ChildNotStarted):
            return Ending.NOT_LAUNCHED
        if self.end.status == _CANNOT_LOG:
            return Ending.CANNOT_LOG
        return Ending.KILLED if self.end.signal == SIGKILL else Ending.CRASHED

    @property
    def is_seen_at_once(self) -> bool:
        return self.ending not in (Ending.HUNG, Ending.VANISHED, Ending.MISSED_BY_CHILD)

    def is_looping(self, now: float) -> bool:
        """Whether it has died again and again, and has not yet outlived that rhythm."""
        return self.count > 2 and now - self.last_stop <= 2 * (self.last_stop - self.stop.time) / (self.count - 1)

    def is_repeated_by(self, reason: str, time: float, timers: Timers) -> bool:
        """A master takes a daemon for recovered once it has run for a while, and a new master starts afresh."""
        ran = time - (self.back.time if self.back else time)
        return reason == self.reason and reason in ("crash", "hung") and ran < timers.master_recover_factor


def way_of(stop: Event) -> tuple[int, int | None]:
    return (stop.fact.signal, stop.fact.status) if isinstance(stop.fact, DaemonDown) else (0, None)
