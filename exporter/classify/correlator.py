"""Fold the lines of one failure into one event.

The first line of a failed connection counts, and the rest join its trail (see `trails`). Outcomes that are themselves
logged twice *fold* in the same way, within their rule's group.

Whether a line counts depends on the lines alone. The passing of time only releases what is held.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from exporter.classify import connects
from exporter.classify.message import Message
from exporter.classify.processes import WINDOW, Fold, Process
from exporter.classify.rule import Action
from exporter.classify.runs import OF_RUNS, Runs, RunsState
from exporter.classify.trails import NETWORK, OUTCOME, Trail, joined, leading_to
from exporter.events.counted import PEER_DAEMONS, Failure
from exporter.events.event import Event, Origin
from exporter.events.fact import Fact
from exporter.events.families import (
    AuthFailure,
    ClaimFailure,
    CollectorFailure,
    JobFailure,
    LimitOverflow,
    SocketError,
)
from exporter.events.kinds import FAILURES
from exporter.events.lifecycle import FatalError
from exporter.events.notes import CollectorAvoided, CollectorContact, PeerFailure
from exporter.parse.addresses import Peer, different_peers, merged

_MAX_TRAILS = 16
_FORGET_AFTER = 60.0
_CROWD = 1000  # With this many processes, going through them all after each block would take most of the time.
_OVERFLOW, _CONTACT = LimitOverflow("pending_processes"), CollectorContact()
_PEER_FAILURE, _PREFETCH_FAILURE = PeerFailure(), PeerFailure(in_prefetch=True)


class Correlator:
    """A correlator serves one log. `processes` and `runs` are its whole state, and events collect in `out`.

    `limit` bounds the processes, and the connects that one of them waits for.
    """

    def __init__(self, origin: Origin, processes: dict[bytes, Process], runs: RunsState, limit: int) -> None:
        self._runs = Runs(runs, limit)
        self.origin, self.processes, self._limit = origin, processes, limit
        self.out: list[Event] = []
        self._by_peer = origin.daemon in PEER_DAEMONS
        self._swept_at = 0.0
        # These describe the line in hand.
        self._time, self._line, self._text = 0.0, 0, b""

    def take(self, message: Message, pid: bytes, time: float, line: int, text: bytes) -> None:
        fact, rule = message.fact, message.rule
        kind = type(fact) if fact else rule.event
        handle = _HANDLERS.get(kind)
        if kind in OF_RUNS and not self._runs.admits(message, pid, time):
            return
        if handle is None or (kind is JobFailure and not rule.group):
            if rule.group and pid in self.processes:  # A success ends its group's failure.
                self._end_group(self.processes[pid], rule.group)
            if isinstance(fact, FatalError):  # The line may be only a forked worker's.
                fact = replace(fact, pid=pid[:10].decode())
            assert fact is not None
            event = Event(time, fact, message.peer, self.origin, line, text)
            self.out.append(self._runs.completed(event, pid) if kind in OF_RUNS else event)
            return
        self._time, self._line, self._text = time, line, text
        process = self.processes.get(pid) or self._admit(pid)
        process.time = time
        trails = process.trails
        while trails and not -WINDOW <= time - trails[0].time <= WINDOW:
            self._retire(process, trails.pop(0))
        handle(self, process, message)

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
            self._emit(_OVERFLOW, None)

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
                self._emit(_OVERFLOW, None)

    def _end_group(self, process: Process, group: str) -> None:
        if (fold := process.folds.pop(group, None)) and fold.held:
            self.out.append(fold.held)

    def _emit(self, fact: Fact, peer: Peer | None) -> Event:
        event = Event(self._time, fact, peer, self.origin, self._line, self._text)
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

    # These take the lines of a failed connection: the socket, the handshake, authentication.

    def _connection_failed(self, process: Process, message: Message, step: int | None = None) -> Trail | None:
        op, rule = message.op, message.rule
        step = rule.step if step is None else step
        trail = joined(process.trails, message, step) if process.trails else None
        if process.parked and op == "connect" and step > 1:
            trail = self._prefer_parked(process, message.peer, trail)
        if trail is None:
            return self._open(process, message, step) if op or rule.event is Action.ERROR_STACK else None
        trail.step, trail.time, trail.dead_end = step, self._time, rule.incoming or step > OUTCOME
        if message.peer and step < OUTCOME:
            trail.peer = merged(message.peer, trail.peer)
        if not trail.op:  # So far there was only a wrapper, whose inner error has now come.
            trail.op, trail.reason, trail.first = op, message.reason, self._count_connection(message)
        elif rule.loose and trail.op in NETWORK:  # The layers above know it as this operation.
            trail.op = op
        elif op == "handshake" and trail.op == "auth":
            broken = [other for other in process.trails if other.op in NETWORK]
            trail.op, trail.reason = op, broken[-1].reason if broken else message.reason
            if trail.held and not message.method_failed:  # Nobody was rejected after all.
                instead = trail.held._replace(fact=SocketError(trail.reason, "read"))
                trail.held, trail.first = (None, None) if broken else (instead, trail.first and instead)
        if message.retry_seconds is not None:
            self._is_last_try(process, message)
        self._give_out(trail)
        return trail

    def _prefer_parked(self, process: Process, peer: Peer | None, found: Trail | None) -> Trail | None:
        if found and not different_peers(peer, found.peer):
            return found
        if not (trail := connects.unpark(process.parked, peer, self._time)):
            return found
        if abs(self._time - trail.time) > WINDOW:  # `advance` may have done the same by now.
            self._blame_peer(trail)
        self._keep(process, trail)
        return trail

    def _inner_error(self, process: Process, message: Message) -> None:
        """The line tells how the connection failed if the stack's first did not, and is no failure of its own."""
        if process.trails and not process.trails[-1].op:
            trail = process.trails[-1]
            trail.op, trail.reason, trail.first = message.op, message.reason, self._count_connection(message)

    def _open(self, process: Process, message: Message, step: int) -> Trail:
        retried = process.retries or message.retry_seconds is not None
        counted = None if retried and self._is_last_try(process, message) else self._count_connection(message)
        dead_end = message.rule.incoming or step > OUTCOME
        trail = Trail(self._time, step, message.op, message.reason, message.peer, counted, dead_end)
        if message.rule.hold and message.op == "auth":
            trail.held = self.out.pop()
        self._keep(process, trail)
        return trail

    def _keep(self, process: Process, trail: Trail) -> None:
        process.trails.append(trail)
        if len(process.trails) > _MAX_TRAILS:
            self._retire(process, process.trails.pop(0))

    def _is_last_try(self, process: Process, message: Message) -> bool:
        address = message.peer.address if message.peer else ""
        if message.retry_seconds is None:
            is_connect = message.op == "connect" and message.rule.step == 1
            return is_connect and connects.is_last_try(process.retries, address, self._time)
        if connects.expect_last_try(process.retries, address, self._time + message.retry_seconds, self._limit):
            self._emit(_OVERFLOW, None)
        return False

    def _count_connection(self, message: Message) -> Event | None:
        """The result is the event, where the daemon keeps a count for each peer."""
        if message.connection_failure is None:
            return None
        event = self._emit(message.connection_failure, message.peer)
        return event if self._by_peer else None

    # These take the outcomes: what the daemon was trying to do.

    def _take_trail(self, process: Process, message: Message, *, last: bool = False) -> Trail | None:
        """The trail that ends in this line. With `last`, no trail before it can have an outcome any more."""
        trails = process.trails
        trail = self._connection_failed(process, message, OUTCOME) if message.op else leading_to(trails, message.peer)
        if trail is None:
            return None
        if last and trail is not trails[0]:
            for earlier in trails[: trails.index(trail)]:
                earlier.dead_end = True
        trails.remove(trail)
        self._give_out(trail)
        return trail

    def _failure(self, process: Process, message: Message) -> None:
        rule, fact, peer = message.rule, message.fact, message.peer
        assert isinstance(fact, Failure)
        trail = self._take_trail(process, message) if fact.follows_broken_connection else None
        if trail:
            peer = merged(peer, trail.peer)
        if not fact.reason and isinstance(fact, ClaimFailure):
            fact = _with_reason(fact, _claim_reason(trail))
        if not rule.group:
            self._emit(fact, peer)
            return
        fold = process.folds.get(rule.group)
        if fold and self._follows(fold, message):
            held, fold.held = fold.held, None
            fold.step, fold.time = rule.step + rule.twice, self._time
            if held is None:
                return
            peer = peer or held.peer
        else:
            if fold and fold.held:
                self.out.append(fold.held)
            fold = process.folds[rule.group] = Fold(self._time, rule.step, message.subject)
        self._emit(fact, peer)
        if rule.hold:
            fold.held = self.out.pop()

    def _follows(self, fold: Fold, message: Message) -> bool:
        return (
            fold.step < message.rule.step + message.rule.twice
            and abs(self._time - fold.time) <= WINDOW
            and (fold.subject == message.subject or not fold.subject or not message.subject)
        )

    def _retract(self, process: Process, message: Message) -> None:
        fold = process.folds.pop(message.rule.group, None)
        if fold and fold.held:
            self.out.append(fold.held._replace(fact=_PREFETCH_FAILURE) if self._follows(fold, message) else fold.held)

    def _collector_failure(self, process: Process, message: Message) -> None:
        assert isinstance(message.fact, CollectorFailure)
        last = process.folds.get(CollectorFailure.kind)
        if last and abs(self._time - last.time) > WINDOW:
            last = None
        if last and last.step < message.rule.step and not leading_to(process.trails, message.peer):
            last.step = message.rule.step
        else:
            self._collector_outcome(process, message, message.fact, last)

    def _collector_avoided(self, process: Process, message: Message) -> None:
        assert message.fact is not None
        if leading_to(process.trails, message.peer):  # It was a query, and no other line will say that it failed.
            self._collector_outcome(process, message, CollectorFailure(), None)
        elif self._query_just_failed(process):  # Old versions can name the collector that they go on to ask.
            self._collector_outcome(process, replace(message, peer=None), CollectorFailure(), None)
        self._emit(message.fact, message.peer)

    def _query_just_failed(self, process: Process) -> bool:
        trail, last = leading_to(process.trails, None), process.folds.get(CollectorFailure.kind)
        if (
            not trail
            or trail.op not in NETWORK
            or self._time - trail.time > 1
            or (last and self._time - last.time <= 1)
        ):
            return False
        return trail.peer is not None and trail.peer.daemon in ("", "collector")

    def _collector_outcome(self, process: Process, message: Message, fact: CollectorFailure, last: Fold | None) -> None:
        trail, peer = None, message.peer
        if fact.reason:
            # With no port to connect from, HTCondor does not know the address either.
            unbound = any(each.op == "connect" and not each.peer and not each.dead_end for each in process.trails)
            op, reason = "connect", "other" if unbound else fact.reason
            for earlier in process.trails:
                earlier.dead_end = True
        else:
            op = reason = ""
            if trail := self._take_trail(process, message, last=True):
                op, reason, peer = trail.op, trail.reason, merged(peer, trail.peer)
            # Updates that waited for the same session fail together, and only the first says why.
            if not op and last and not different_peers(peer, last.peer):
                op, reason = last.op, last.reason
        process.folds[CollectorFailure.kind] = Fold(self._time, message.rule.step, b"", None, op, reason, peer)
        if op and op not in NETWORK:  # The collector answered, if only to say no.
            if trail:
                self._blame_peer(trail)
            self._emit(_CONTACT, peer)
        else:
            self._emit(_with_reason(fact, reason or "other"), peer)


def _claim_reason(trail: Trail | None) -> str:
    """With no failed connection in sight, the peer closed it in good order, which leaves no line."""
    if trail is None or trail.op in NETWORK:
        return "network"
    return "refused" if trail.reason == "denied" else "other"


@lru_cache(maxsize=256)
def _with_reason(fact: Failure, reason: str) -> Failure:
    return replace(fact, reason=reason)


# A fact that is not here becomes an event as it is.
_HANDLERS: dict[object, Callable[[Correlator, Process, Message], object]] = {
    **dict.fromkeys(FAILURES, Correlator._failure),
    SocketError: Correlator._connection_failed,
    AuthFailure: Correlator._connection_failed,
    Action.STALE_SESSION: Correlator._connection_failed,
    Action.ERROR_STACK: Correlator._connection_failed,
    Action.INNER_ERROR: Correlator._inner_error,
    Action.RETRACT: Correlator._retract,
    CollectorFailure: Correlator._collector_failure,
    CollectorAvoided: Correlator._collector_avoided,
}
