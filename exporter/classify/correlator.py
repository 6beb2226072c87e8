"""Fold the lines of one failure into one event.

The first line of a failed connection counts, and the rest join its trail (see `trails`). Outcomes that are themselves
logged twice *fold* in the same way, within their rule's group.

Whether a line counts depends on the lines alone. The passing of time only releases what is held.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain

from exporter.classify import events, rulebook
from exporter.classify.events import Event, Origin
from exporter.classify.matcher import Reading
from exporter.classify.trails import (
    NETWORK,
    OUTCOME,
    Parked,
    Retries,
    Trail,
    cause_of,
    expire,
    is_last_try,
    joined,
    park,
    unpark,
)
from exporter.parse.addresses import different_peers

WINDOW = 5.0  # seconds of log time that the lines of one failure can be apart
MAX_PROCESSES = 1024
_MAX_TRAILS = 16
_new = tuple.__new__  # makes an Event in half the time of its own constructor


@dataclass(slots=True)
class Fold:
    time: float
    step: int
    subject: bytes = b""
    held: Event | None = None
    op: str = ""
    reason: str = ""


@dataclass(slots=True)
class Process:
    time: float
    trails: list[Trail] = field(default_factory=list)
    folds: dict[str, Fold] = field(default_factory=dict)
    retries: Retries = field(default_factory=dict)
    parked: Parked = field(default_factory=dict)


class Correlator:
    """Serves one log. `processes` is its whole state; events collect in `out`."""

    def __init__(self, origin: Origin, processes: dict[bytes, Process], max_processes: int = MAX_PROCESSES) -> None:
        self.origin, self.processes, self.max_processes = origin, processes, max_processes
        self.out: list[Event] = []
        self._by_peer = origin.daemon in events.PEER_DAEMONS
        # The line in hand.
        self._time, self._line, self._text = 0.0, 0, b""

    def take(self, reading: Reading, pid: bytes, time: float, line: int, text: bytes) -> None:
        handle = _HANDLERS.get(reading.event)
        if handle is None:
            if reading.event == events.CLAIM and pid in self.processes:
                self._end_group(self.processes[pid], reading.rule.group)
            labels = reading.labels
            if reading.event == events.CRASHED and not labels[0]:  # it may be only a forked worker's line
                labels = (pid[:10].decode(),)
            fields = time, reading.event, labels, reading.peer, reading.rule.id, self.origin, line, text
            self.out.append(_new(Event, fields))
            return
        self._time, self._line, self._text = time, line, text
        process = self.processes.get(pid) or self._admit(pid)
        process.time = time
        trails = process.trails
        while trails and not -WINDOW <= time - trails[0].time <= WINDOW:
            self._retire(process, trails.pop(0))
        handle(self, process, reading)

    def advance(self, now: float) -> None:
        """The log has reached `now`: release and forget what no line can join any more."""
        for pid, process in list(self.processes.items()):
            if abs(now - process.time) > WINDOW:
                self._release(process)
            for trail in expire(process.parked, now) if process.parked else ():
                self._blame_peer(trail)
            if process.retries:
                process.retries = {peer: ends for peer, ends in process.retries.items() if max(ends, default=0) >= now}
            if abs(now - process.time) > 12 * WINDOW and not process.retries:
                del self.processes[pid]

    def release(self) -> None:
        """The log has gone quiet: give out what is held. Lines that still come join as before."""
        for process in self.processes.values():
            self._release(process)

    def _admit(self, pid: bytes) -> Process:
        if len(self.processes) >= self.max_processes:
            self._release(self.processes.pop(next(iter(self.processes))))
        process = self.processes[pid] = Process(self._time)
        return process

    def _release(self, process: Process) -> None:
        for trail in chain(process.trails, *process.parked.values()):
            self._blame_peer(trail)
        for fold in process.folds.values():
            if fold.held:
                self.out.append(fold.held)
                fold.held = None

    def _retire(self, process: Process, trail: Trail) -> None:
        unanswered = trail.step == 1 and trail.op == "connect" and trail.peer
        for given_up in park(process.parked, trail) if unanswered else (trail,):
            self._blame_peer(given_up)

    def _end_group(self, process: Process, group: str) -> None:
        if (fold := process.folds.pop(group, None)) and fold.held:
            self.out.append(fold.held)

    def _event(self, kind: str, labels: tuple[str, ...], peer: bytes, reading: Reading) -> Event:
        return _new(Event, (self._time, kind, labels, peer, reading.rule.id, self.origin, self._line, self._text))

    def _blame_peer(self, trail: Trail) -> None:
        if trail.first and trail.peer:
            self.out.append(_as_peer_failure(trail.first, trail.peer))
        trail.first = None

    # Causes: the socket, the handshake, authentication.

    def _cause(self, process: Process, reading: Reading, step: int | None = None) -> Trail | None:
        op, rule = reading.op, reading.rule
        step = rule.step if step is None else step
        trail = joined(process.trails, reading, step) if process.trails else None
        if process.parked and op == "connect" and step > 1:
            trail = self._prefer_parked(process, reading.peer, trail)
        if trail is None:
            return self._open(process, reading, step) if op or rule.event == rulebook.ERROR_STACK else None
        trail.step, trail.time, trail.dead_end = step, self._time, rule.incoming or step > OUTCOME
        if reading.peer and step < OUTCOME and reading.peer != trail.peer:
            trail.peer = reading.peer + b"\n" + trail.peer if trail.peer else reading.peer
        if not trail.op:  # so far there was only a wrapper, whose inner error has now come
            trail.op, trail.reason, trail.first = op, reading.reason, self._count_cause(reading)
        elif rule.loose and trail.op in NETWORK:  # the layers above know it as this operation
            trail.op = op
        elif op == "handshake" and trail.op == "auth":
            broken = [other for other in process.trails if other.op in NETWORK]
            trail.op, trail.reason = op, broken[-1].reason if broken else reading.reason
        return trail

    def _prefer_parked(self, process: Process, peer: bytes, found: Trail | None) -> Trail | None:
        if (found and not different_peers(peer, found.peer)) or not (trail := unpark(process.parked, peer, self._time)):
            return found
        if abs(self._time - trail.time) > WINDOW:  # as `advance` may have done by now
            self._blame_peer(trail)
        process.trails.append(trail)
        if len(process.trails) > _MAX_TRAILS:
            self._retire(process, process.trails.pop(0))
        return trail

    def _inner_error(self, process: Process, reading: Reading) -> None:
        """It tells the cause if the stack's first line did not, and is never a failure of its own."""
        if process.trails and not process.trails[-1].op:
            trail = process.trails[-1]
            trail.op, trail.reason, trail.first = reading.op, reading.reason, self._count_cause(reading)

    def _open(self, process: Process, reading: Reading, step: int) -> Trail:
        retried = process.retries or reading.retry_seconds is not None
        counted = None if retried and is_last_try(process.retries, reading, self._time) else self._count_cause(reading)
        dead_end = reading.rule.incoming or step > OUTCOME
        trail = Trail(self._time, step, reading.op, reading.reason, reading.peer, counted, dead_end)
        process.trails.append(trail)
        if len(process.trails) > _MAX_TRAILS:
            self._retire(process, process.trails.pop(0))
        return trail

    def _count_cause(self, reading: Reading) -> Event | None:
        if reading.counts is None:
            return None
        kind, labels = reading.counts
        event = self._event(kind, labels, reading.peer, reading)
        self.out.append(event)
        return event if self._by_peer else None

    # Outcomes: what the daemon was trying to do.

    def _take_trail(self, process: Process, reading: Reading, *, last: bool = False) -> tuple[Trail | None, bytes]:
        """The trail that ends in this line, and all that the two say of the peer. `last` closes the ones before it."""
        trails, peer = process.trails, reading.peer
        trail = self._cause(process, reading, OUTCOME) if reading.op else cause_of(trails, peer)
        if trail is None:
            return None, peer
        if last and trail is not trails[0]:
            for earlier in trails[: trails.index(trail)]:
                earlier.dead_end = True
        trails.remove(trail)
        if trail.peer and trail.peer != peer:
            peer = peer + b"\n" + trail.peer if peer else trail.peer
        return trail, peer

    def _failure(self, process: Process, reading: Reading) -> None:
        rule, labels = reading.rule, reading.labels
        trail, peer = None, reading.peer
        if reading.caused:
            trail, peer = self._take_trail(process, reading)
        if reading.event == events.CLAIM_FAILURE and not labels[1]:
            labels = (labels[0], _claim_reason(trail))
        if not rule.group:
            self.out.append(self._event(reading.event, labels, peer, reading))
            return
        fold = process.folds.get(rule.group)
        if fold and self._follows(fold, reading):
            held, fold.held = fold.held, None
            fold.step, fold.time = rule.step + rule.twice, self._time
            if held is None:
                return
            peer = peer or held.peer
        else:
            if fold and fold.held:
                self.out.append(fold.held)
            fold = process.folds[rule.group] = Fold(self._time, rule.step, reading.subject)
        event = self._event(reading.event, labels, peer, reading)
        if rule.hold:
            fold.held = event
        else:
            self.out.append(event)

    def _follows(self, fold: Fold, reading: Reading) -> bool:
        return (
            fold.step < reading.rule.step + reading.rule.twice
            and abs(self._time - fold.time) <= WINDOW
            and (fold.subject == reading.subject or not fold.subject or not reading.subject)
        )

    def _retract(self, process: Process, reading: Reading) -> None:
        fold = process.folds.pop(reading.rule.group, None)
        if fold and fold.held:
            held = fold.held
            self.out.append(_as_peer_failure(held, held.peer) if self._follows(fold, reading) else held)

    def _collector_failure(self, process: Process, reading: Reading) -> None:
        last = process.folds.get(events.COLLECTOR_FAILURE)
        if last and abs(self._time - last.time) > WINDOW:
            last = None
        if last and last.step < reading.rule.step and not cause_of(process.trails, reading.peer):
            last.step = reading.rule.step
        else:
            self._collector_outcome(process, reading, last)

    def _collector_avoided(self, process: Process, reading: Reading) -> None:
        if cause_of(process.trails, reading.peer):  # a query: no other line will say that it failed
            self._collector_outcome(process, reading, None)
        self.out.append(self._event(reading.event, reading.labels, reading.peer, reading))

    def _collector_outcome(self, process: Process, reading: Reading, last: Fold | None) -> None:
        if given := reading.rule.labels.get("reason"):
            trail, peer, op, reason = None, reading.peer, "connect", given
            for earlier in process.trails:
                earlier.dead_end = True
        else:
            trail, peer = self._take_trail(process, reading, last=True)
            op, reason = (trail.op, trail.reason) if trail else ("", "")
            # Updates that waited for the same session fail together, and only the first says why.
            if not op and last and not different_peers(peer, last.subject):
                op, reason = last.op, last.reason
        process.folds[events.COLLECTOR_FAILURE] = Fold(self._time, reading.rule.step, peer, None, op, reason)
        if op and op not in NETWORK:  # it answered, if only to say no
            if trail:
                self._blame_peer(trail)
            self.out.append(self._event(events.COLLECTOR_CONTACT, (), peer, reading))
        else:
            self.out.append(self._event(events.COLLECTOR_FAILURE, (reason or "other",), peer, reading))


def _claim_reason(trail: Trail | None) -> str:
    """With no cause in sight, the peer closed the connection in good order, which leaves no line."""
    if trail is None or trail.op in NETWORK:
        return "network"
    return "refused" if trail.reason == "denied" else "other"


def _as_peer_failure(event: Event, peer: bytes) -> Event:
    return _new(Event, (event.time, events.PEER_FAILURE, (), peer, event.rule, event.origin, event.line, event.text))


_HANDLERS: dict[str, Callable[[Correlator, Process, Reading], object]] = {
    events.SOCKET_ERROR: Correlator._cause,
    events.AUTH_FAILURE: Correlator._cause,
    rulebook.STALE_SESSION: Correlator._cause,
    rulebook.ERROR_STACK: Correlator._cause,
    rulebook.INNER_ERROR: Correlator._inner_error,
    events.CLAIM_FAILURE: Correlator._failure,
    events.NEGOTIATION_FAILURE: Correlator._failure,
    events.HOST_ERROR: Correlator._failure,
    events.STALE_AD: Correlator._failure,
    rulebook.RETRACT: Correlator._retract,
    events.COLLECTOR_FAILURE: Correlator._collector_failure,
    events.COLLECTOR_AVOIDED: Correlator._collector_avoided,
}
