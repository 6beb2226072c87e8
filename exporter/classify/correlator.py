"""Fold the lines of one failure into one event.

The first line of a failed connection counts, and the rest join its trail (see `trails`). Outcomes that are themselves
logged twice *fold* in the same way, within their rule's group.

Whether a line counts depends on the lines alone. The passing of time only releases what is held.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from exporter.classify.connections import ConnectionFolder
from exporter.classify.message import Message
from exporter.classify.processes import WINDOW, Fold, Process, new_tuple
from exporter.classify.rule import Action
from exporter.classify.runs import OF_RUNS, Runs, RunsState
from exporter.classify.trails import NETWORK, OUTCOME, Trail, leading_to
from exporter.events.counted import Failure
from exporter.events.event import Event, Origin
from exporter.events.families import (
    AuthFailure,
    Claim,
    ClaimFailure,
    CollectorFailure,
    JobExit,
    JobFailure,
    Match,
    MatchRejection,
    SocketError,
    StaleAd,
)
from exporter.events.kinds import FAILURES
from exporter.events.lifecycle import FatalError
from exporter.events.notes import (
    CollectorAvoided,
    CollectorContact,
    JobNamed,
    JobOwned,
    JobStep,
    ParallelRun,
    PeerFailure,
    RunEnded,
    RunResumed,
)
from exporter.parse.addresses import different_peers, merged
from exporter.parse.lognames import SHORT_LIVED

_PREFETCH_FAILURE = PeerFailure(in_prefetch=True)
# The job of such a line is its rule's subject, or else the one that a shadow's header names.
_OF_A_JOB = frozenset(
    {Claim, JobExit, JobNamed, JobOwned, JobStep, Match, MatchRejection, ParallelRun, RunEnded, RunResumed}
)


class Correlator(ConnectionFolder):
    """A correlator serves one log, and takes the outcomes: what the daemon was trying to do."""

    def __init__(self, origin: Origin, processes: dict[bytes, Process], runs: RunsState, limit: int) -> None:
        super().__init__(origin, processes, limit)
        self._runs = Runs(runs, self.out)

    def advance(self, now: float) -> None:
        super().advance(now)
        self._runs.release(now)

    def release(self, *, for_good: bool = True) -> None:
        """Unless the log has ended or has long been quiet, a job that has exited may yet be started again."""
        super().release()
        if for_good:
            self._runs.release(math.inf)

    def take(self, message: Message, pid: bytes, header_job: bytes, time: float, line: int, text: bytes) -> None:
        kind, fact = message.rule.kind, message.fact
        if kind in _OF_A_JOB:
            job = (message.subject or header_job).decode()
            self.out.append(new_tuple(Event, (time, fact, message.peer, self.origin, line, text, True, job)))
            if message.rule.group and pid in self.processes:
                self._end_group(self.processes[pid], message.rule.group)
            return
        handle = _HANDLERS.get(kind)
        if handle is None or kind is JobFailure:
            if type(fact) is FatalError:  # The line may be only a forked worker's.
                # A job's paths are only for those who may see its lines.
                path = "" if self.origin.daemon in SHORT_LIVED else fact.path
                fact = replace(fact, pid=pid[:10].decode(), path=path)
            event = new_tuple(Event, (time, fact, message.peer, self.origin, line, text, True, ""))
            if kind in OF_RUNS and not self._runs.take(message, pid, event):
                return
            if handle is None or not message.rule.group:
                if message.rule.group and pid in self.processes:  # A success ends its group's failure.
                    self._end_group(self.processes[pid], message.rule.group)
                self.out.append(event)
                return
        self._time, self._line, self._text = time, line, text
        process = self.processes.get(pid) or self._admit(pid)
        process.time = time
        trails = process.trails
        while trails and not -WINDOW <= time - trails[0].time <= WINDOW:
            self._retire(process, trails.pop(0))
        handle(self, process, message)

    def _end_group(self, process: Process, group: str) -> None:
        if (fold := process.folds.pop(group, None)) and fold.held:
            self.out.append(fold.held)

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
        if trail.held:
            self._give_out(trail)
        return trail

    def _failure(self, process: Process, message: Message) -> None:
        rule, fact, peer = message.rule, message.fact, message.peer
        assert isinstance(fact, Failure)
        trail = self._take_trail(process, message) if fact.follows_broken_connection else None
        if trail:
            peer = merged(peer, trail.peer)
        if not fact.reason and isinstance(fact, ClaimFailure):
            fact = fact.because(_claim_reason(trail))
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
        self._emit(fact, peer, message.subject.decode(errors="replace") if rule.kind is JobFailure else "")
        if rule.hold:
            fold.held = self.out.pop()

    def _ad_heading(self, process: Process, message: Message) -> None:
        process.folds[Action.AD_HEADING.value] = Fold(self._time, 0, message.subject)

    def _stale_ad(self, process: Process, message: Message) -> None:
        """Only the master's ad stands for the machine. A schedd or a startd that hangs loses one of the same name."""
        heading = process.folds.get(Action.AD_HEADING.value)
        is_other = heading and heading.subject != b"Master"
        self._failure(process, replace(message, fact=StaleAd()) if is_other else message)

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
            self._emit(CollectorContact(refused=op), peer)
        else:
            self._emit(fact.because(reason or "other"), peer)


def _claim_reason(trail: Trail | None) -> str:
    """With no failed connection in sight, the peer closed it in good order, which leaves no line."""
    if trail is None or trail.op in NETWORK:
        return "network"
    return "refused" if trail.reason == "denied" else "other"


# A fact that is not here becomes an event as it is.
_HANDLERS: dict[object, Callable[[Correlator, Process, Message], object]] = {
    **dict.fromkeys(FAILURES, Correlator._failure),
    SocketError: Correlator._connection_failed,
    AuthFailure: Correlator._connection_failed,
    Action.STALE_SESSION: Correlator._connection_failed,
    Action.ERROR_STACK: Correlator._connection_failed,
    Action.INNER_ERROR: Correlator._inner_error,
    Action.RETRACT: Correlator._retract,
    Action.AD_HEADING: Correlator._ad_heading,
    StaleAd: Correlator._stale_ad,
    CollectorFailure: Correlator._collector_failure,
    CollectorAvoided: Correlator._collector_avoided,
}
