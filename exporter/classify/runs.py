"""Follow each starter's run, so that it fails at most once, and each shadow that the schedd kills itself."""

from __future__ import annotations

from dataclasses import field, replace

from exporter.classify.message import Message
from exporter.classify.rule import Action, SiteRule
from exporter.events.event import Event
from exporter.events.families import JobFailure, JobRun, OtherError
from exporter.events.lifecycle import Banner, Stopping
from exporter.events.notes import RunLost
from exporter.records import dataclass

QUICK_EXIT = 10.0  # A job that fails within this many seconds of its start has done no work.
RESTART_WITHIN = 30.0  # A job that exits to write a checkpoint is started again within this time, as a rule.
_WHY_WITHIN = 5.0  # The line that says why a start failed comes at most this long before the one that says so.
_MAX_RUNS = 256  # A log is one slot's, unless the site has all its starters write to one.
_ON_THE_SCHEDD = ("held", "shadow")
_EXITS = ("quick_exit", "signal")
_KILL = 9
_LAUNCHED, _IGNORED, _STOPPED, _OVER = Action.RUN_LAUNCHED, Action.RUN_IGNORED, Action.RUN_STOPPED, Action.RUN_OVER
# The correlator shows these kinds of line to the runs.
OF_RUNS = frozenset({JobRun, JobFailure, RunLost, OtherError, Banner, Stopping, _LAUNCHED, _IGNORED, _STOPPED, _OVER})


@dataclass(slots=True)
class Run:
    began: float
    launched: float = 0.0  # The job's process was first started then.
    job_pid: bytes = b""
    settled: bool = False  # It has failed, or somebody has stopped it, so nothing that follows is a failure.
    last_error: Event | None = None  # No rule knows this line, but it may say why the start is about to fail.
    exit: Event | None = None  # The job has ended badly, unless the starter now starts it again from a checkpoint.


@dataclass
class RunsState:
    runs: dict[bytes, Run] = field(default_factory=dict)  # The key is the pid, and the latest run comes last.
    streak: int = 0  # So many runs have failed in a row.
    latest_failed: bool = False
    stopping: bool = False  # A schedd that is told to stop kills its shadows.

    @property
    def awaits_restart(self) -> bool:
        return any(run.exit for run in self.runs.values())


class Runs:
    """The runs of one log. Their events collect in `out`."""

    def __init__(self, state: RunsState, out: list[Event]) -> None:
        self._state, self._runs, self.out = state, state.runs, out

    def take(self, message: Message, pid: bytes, event: Event) -> bool:
        """Show a line to its run. The result is whether the line is still to be made an event, as any other is."""
        fact, kind = message.fact, message.rule.kind
        if kind is JobRun or kind is _IGNORED:
            self._begin(message.subject or pid, Run(event.time, settled=fact is None))
            return fact is not None
        if kind is Banner or kind is Stopping:
            self._state.stopping = kind is Stopping
        elif isinstance(fact, JobFailure) and fact.reason in _ON_THE_SCHEDD:
            return fact.signal != _KILL or not (self._runs.pop(message.subject, None) or self._state.stopping)
        elif kind is OtherError:
            if (run := self._runs.get(pid)) and not (run.launched or run.settled):
                run.last_error = event
        elif isinstance(message.rule, SiteRule):  # The site knows that its line is a failure, whenever it comes.
            if run := self._runs.get(pid):
                was_settled, run.settled = run.settled, True
                return not was_settled
        else:
            if (run := self._run_of(message, pid, event.time)) and not run.settled:
                self._move_on(run, message, event)
            if kind is _OVER:
                self._runs.pop(pid, None)
            return False
        return True

    def release(self, now: float) -> None:
        """A job that has not been started again by that time has ended."""
        for run in self._runs.values():
            if run.exit and abs(now - run.exit.time) > RESTART_WITHIN:
                self._fail(run, run.exit)

    def _begin(self, pid: bytes, run: Run) -> None:
        state, runs = self._state, self._runs
        if runs and (latest := next(reversed(runs.values()))).exit:  # The slot has gone on to its next job.
            self._fail(latest, latest.exit)
        runs.pop(pid, None)
        while len(runs) >= _MAX_RUNS:
            del runs[next(iter(runs))]
        if not state.latest_failed:
            state.streak = 0
        state.latest_failed, runs[pid] = False, run

    def _run_of(self, message: Message, pid: bytes, time: float) -> Run | None:
        """The run that a line is about. One whose beginning was not seen can still fail."""
        if run := self._runs.get(pid):
            return run
        if message.rule.forked and self._runs:
            return next(reversed(self._runs.values()))
        if message.rule.early:  # Without the run's beginning, nothing says that this is early.
            return None
        self._begin(pid, Run(time))
        return self._runs[pid]

    def _move_on(self, run: Run, message: Message, event: Event) -> None:
        fact = message.fact
        if message.rule.kind is _LAUNCHED:
            if run.exit or not run.launched:  # Any other process is only a helper, such as sshd.
                run.launched, run.job_pid, run.last_error = run.launched or event.time, message.subject, None
                run.exit = None
        elif run.exit:
            if not (isinstance(fact, JobFailure) and fact.reason in _EXITS):
                self._fail(run, run.exit)
        elif isinstance(fact, RunLost):
            run.settled = True
            self.out.append(event)
        elif not isinstance(fact, JobFailure):  # Somebody has stopped it, or the starter is done.
            run.settled = True
        elif fact.reason in _EXITS:
            if run.launched and message.subject == run.job_pid:
                is_late = fact.reason == "quick_exit" and event.time - run.launched > QUICK_EXIT
                run.exit = event._replace(fact=RunLost("exit", fact.status)) if is_late else event
        elif fact.reason == "output" or not run.launched:
            self._fail(run, event)

    def _fail(self, run: Run, event: Event) -> None:
        why, run.last_error, run.exit, run.settled = run.last_error, None, None, True
        if isinstance(fact := event.fact, JobFailure):
            self._state.streak += 1
            self._state.latest_failed = True
            event = event._replace(fact=replace(fact, in_a_row=self._state.streak > 2))
            if why and not fact.problem and event.time - why.time <= _WHY_WITHIN:
                event = event._replace(origin=why.origin, line=why.line, text=why.text)
        self.out.append(event)
