"""What is remembered of each process that writes to a log, while more lines of a failure can come."""

from __future__ import annotations

from dataclasses import field
from itertools import chain

from exporter.classify import connects
from exporter.classify.connects import PARKED_FOR, Parked, Retries
from exporter.classify.trails import Trail
from exporter.events.event import Event, Origin
from exporter.events.fact import Fact
from exporter.events.families import LimitOverflow
from exporter.events.notes import PeerFailure
from exporter.parse.addresses import Peer
from exporter.records import dataclass

WINDOW = 5.0  # The lines of one failure can be this many seconds of log time apart.
MAX_PROCESSES = 100_000  # The largest access points run 50,000 shadows, and an outage replaces them all.
OVERFLOW = LimitOverflow("pending_processes")
new_tuple = tuple.__new__  # This makes an Event in half the time of its own constructor.
_FORGET_AFTER = 60.0
_CROWD = 1000  # With this many processes, going through them all after each block would take most of the time.
_PEER_FAILURE = PeerFailure()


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


class ProcessTable:
    """The processes of one log. `processes` is the state, and the events that they give out collect in `out`.

    `limit` bounds the processes, and the connects that one of them waits for.
    """

    def __init__(self, origin: Origin, processes: dict[bytes, Process], limit: int) -> None:
        self.origin, self.processes, self._limit = origin, processes, limit
        self.out: list[Event] = []
        self._swept_at = 0.0
        # These describe the line in hand.
        self._time, self._line, self._text = 0.0, 0, b""

    def advance(self, now: float) -> None:
        """The log has reached `now`, so release and forget what no line can join any more."""
        if len(self.processes) >= _CROWD and abs(now - self._swept_at) < WINDOW:
            return
        self._swept_at = now
        for pid, process in list(self.processes.items()):
            if abs(now - process.time) > WINDOW:
                self._release(process)
            for trail in connects.expire_parked(process.parked, now) if process.parked else ():
                self._blame_peer(trail)
            if process.retries:
                process.retries = {address: ends for address, ends in process.retries.items() if ends[-1] >= now}
            if abs(now - process.time) > _FORGET_AFTER and not process.retries:
                del self.processes[pid]

    def release(self) -> None:
        """The log has gone quiet, so give out what is held. Lines that still come join as before."""
        for process in self.processes.values():
            self._release(process)

    def _admit(self, pid: bytes) -> Process:
        if len(self.processes) >= self._limit:
            self._make_room()
        process = self.processes[pid] = Process(self._time)
        return process

    def _make_room(self) -> None:
        """Forget an eighth of the processes, first those that expect no more lines."""
        ranked = sorted((each.expects_lines(self._time), each.time, pid) for pid, each in self.processes.items())
        forgotten = ranked[: 1 + len(ranked) // 8]
        for _, _, pid in forgotten:
            self._release(self.processes.pop(pid))
        if any(expected_lines for expected_lines, _, _ in forgotten):
            self._emit(OVERFLOW, None)

    def _release(self, process: Process) -> None:
        for trail in chain(process.trails, *process.parked.values()):
            self._blame_peer(trail)
        for fold in process.folds.values():
            if fold.held:
                self.out.append(fold.held)
                fold.held = None

    def _retire(self, process: Process, trail: Trail) -> None:
        if trail.step != 1 or trail.op != "connect" or not trail.peer:
            self._blame_peer(trail)
        elif pushed_out := connects.park(process.parked, trail.peer.ip, trail, self._limit):
            for each in pushed_out:
                self._blame_peer(each)
            if abs(self._time - pushed_out[-1].time) <= connects.PARKED_FOR:
                self._emit(OVERFLOW, None)

    def _emit(self, fact: Fact, peer: Peer | None, job: str = "") -> Event:
        event = new_tuple(Event, (self._time, fact, peer, self.origin, self._line, self._text, True, job))
        self.out.append(event)
        return event

    def _give_out(self, trail: Trail) -> None:
        if trail.held:
            self.out.append(trail.held)
            trail.held = None

    def _blame_peer(self, trail: Trail) -> None:
        self._give_out(trail)
        if trail.first and trail.peer:
            self.out.append(trail.first._replace(fact=_PEER_FAILURE, peer=trail.peer))
        trail.first = None
