"""Follow each run of a job, on the starter and on the shadow, so that a run fails at most once.

A starter serves one run. A shadow serves one after another, and its view is all there is of a glidein.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from exporter.classify.message import Message
from exporter.classify.rule import Action, SiteRule
from exporter.events.event import Event
from exporter.events.families import Claim, JobFailure, JobRun, OtherError
from exporter.events.lifecycle import Banner, Stopping
from exporter.events.notes import RunLost
from exporter.parse.addresses import Peer

QUICK_EXIT = 10.0  # A job that fails within this many seconds of its start has done no work.
_WHY_WITHIN = 5.0  # The line that says why a start failed comes at most this long before the one that says so.
_KEPT_FOR = 3600.0  # A run that has been silent for this long has started well, and needs no watching.
_SWEEP_EVERY = 600.0
_MAX_WORKERS = 2000
_ON_THE_SCHEDD = ("held", "shadow")
_KILL = 9
_BEGINNINGS = frozenset({Claim, JobRun, Action.RUN_IGNORED})
_LAUNCHED = Action.RUN_LAUNCHED  # To look a member up on its class is slow.
# The correlator shows these kinds of line to the runs. Some get fields that only their run knows.
COMPLETED_BY_RUN = frozenset({JobFailure, RunLost, OtherError})
OF_RUNS = _BEGINNINGS | COMPLETED_BY_RUN | {Banner, Stopping, _LAUNCHED, Action.RUN_STOPPED}


@dataclass(slots=True)
class Run:
    began: float
    worker: Peer | None = None
    launched: float = 0.0  # The job's process was started then.
    job_pid: bytes = b""
    settled: bool = False  # It has failed, or somebody has stopped it, so nothing that follows is a failure.
    last_error: Event | None = None  # No rule knows this line, but it may say why the start is about to fail.


@dataclass(slots=True)
class WorkerRecord:
    """How the runs on one worker have gone since the first that failed."""

    runs: int = 1
    failed: int = 0


@dataclass
class RunsState:
    runs: dict[bytes, Run] = field(default_factory=dict)  # The key is the pid, and the latest run comes last.
    workers: dict[str, WorkerRecord] = field(default_factory=dict)
    streak: int = 0  # So many runs have failed in a row.
    latest_failed: bool = False
    swept_at: float = 0.0
    stopping: bool = False  # A schedd that is told to stop kills its shadows.


class Runs:
    """The runs of one log. `limit` bounds how many are remembered."""

    def __init__(self, state: RunsState, limit: int) -> None:
        self._state, self._runs, self._limit = state, state.runs, limit

    def admits(self, message: Message, pid: bytes, time: float) -> bool:
        """Show a line to its run, and tell whether it makes an event."""
        fact, kind = message.fact, message.rule.kind
        if kind in _BEGINNINGS:
            if message.peer or kind is not Claim:  # Only the shadow's claim names a worker.
                self._begin(message, message.subject or pid, time)
            return fact is not None
        if kind is Banner or kind is Stopping:
            self._state.stopping = kind is Stopping
        elif isinstance(fact, JobFailure) and fact.reason in _ON_THE_SCHEDD:
            return fact.signal != _KILL or not (self._runs.pop(message.subject, None) or self._state.stopping)
        elif isinstance(message.rule, SiteRule):  # The site knows that its line is a failure, whenever it comes.
            if isinstance(fact, JobFailure) and (run := self._runs.get(pid.partition(b">")[0])):
                was_settled, run.settled = run.settled, True
                return not was_settled
        elif not isinstance(fact, OtherError):
            run = self._run_of(message, pid, time)
            return run is not None and not run.settled and _fails(run, message, time)
        return True

    def completed(self, event: Event, pid: bytes) -> Event:
        """An event that was admitted, with what only its run knows."""
        fact, run = event.fact, self._runs.get(pid.partition(b">")[0])
        if run is None:
            return event
        if isinstance(fact, RunLost):
            return self._lost(run, fact, event)
        if isinstance(fact, OtherError) and not (run.launched or run.settled or run.worker):
            run.last_error = event
        elif isinstance(fact, JobFailure) and fact.reason not in _ON_THE_SCHEDD:
            self._state.streak += 1
            self._state.latest_failed = True
            event = event._replace(fact=replace(fact, after=event.time - run.began, in_a_row=self._state.streak > 2))
            why, run.last_error = run.last_error, None
            if why and not fact.problem and event.time - why.time <= _WHY_WITHIN:
                return event._replace(origin=why.origin, line=why.line, text=why.text)
        return event

    def _begin(self, message: Message, pid: bytes, time: float) -> None:
        state, runs = self._state, self._runs
        runs.pop(pid, None)
        if len(runs) >= self._limit or abs(time - state.swept_at) > _SWEEP_EVERY:
            self._sweep(time)
        if not state.latest_failed:
            state.streak = 0
        state.latest_failed = False
        run = runs[pid] = Run(time, message.peer)
        run.settled = message.fact is None
        if state.workers and message.peer and (record := state.workers.get(message.peer.machine)):
            record.runs += 1

    def _run_of(self, message: Message, pid: bytes, time: float) -> Run | None:
        """The run that a line is about. One whose beginning was not seen can still fail."""
        if run := self._runs.get(pid.partition(b">")[0]):  # A shadow's forked child has `parent>child`.
            return run
        if message.rule.forked and self._runs:
            latest = next(reversed(self._runs.values()))
            if not latest.worker:
                return latest
        if message.rule.early and message.fact:  # Without the run's beginning, nothing says that this is early.
            return None
        if len(self._runs) >= self._limit:
            self._sweep(time)
        run = self._runs[pid.partition(b">")[0]] = Run(time)
        return run

    def _lost(self, run: Run, fact: RunLost, event: Event) -> Event:
        worker, workers = run.worker or event.peer, self._state.workers
        if worker and worker.machine:
            record = workers.pop(worker.machine, WorkerRecord())
            if record.runs > 2 * record.failed + 8:  # It has been well since, so this is a new story.
                record = WorkerRecord()
            record.failed += 1
            workers[worker.machine] = record
            if len(workers) > _MAX_WORKERS:
                del workers[next(iter(workers))]
            fact = replace(fact, as_usual=record.failed >= 3 and record.failed >= 0.7 * record.runs)
        return event._replace(fact=fact, peer=worker)

    def _sweep(self, now: float) -> None:
        """Forget the runs that began long ago, and the oldest eighth if there are still too many."""
        self._state.swept_at = now
        kept = [(pid, run) for pid, run in self._runs.items() if abs(now - run.began) <= _KEPT_FOR]
        self._runs.clear()
        self._runs.update(kept[len(kept) // 8 + 1 :] if len(kept) >= self._limit else kept)


def _fails(run: Run, message: Message, time: float) -> bool:
    """Move the run on by one line, and tell whether that line shows its failure."""
    fact = message.fact
    if message.rule.kind is _LAUNCHED:
        if not run.launched:  # A later process is only a helper, such as sshd.
            run.launched, run.job_pid, run.last_error = time, message.subject, None
        return False
    if isinstance(fact, RunLost):
        run.settled = not fact.within or time - run.began <= fact.within
    elif not isinstance(fact, JobFailure):  # Somebody has stopped it.
        run.settled = True
        return False
    elif fact.reason == "quick_exit":
        run.settled = bool(run.launched) and message.subject == run.job_pid and time - run.launched <= QUICK_EXIT
    else:
        run.settled = fact.reason == "output" or not run.launched
    return run.settled
