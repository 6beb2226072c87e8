"""Make a job's story from its access point's steps."""

from __future__ import annotations

from collections.abc import Sequence

from exporter.jobs.attempts import Attempt, Timeline
from exporter.jobs.reader import HostReader
from exporter.jobs.steps import Step, What
from exporter.jobs.story import End, Hold, Job, Run
from exporter.model.timers import MOMENT
from exporter.parse.joblines import claim_in, person_in

_LEASE = 2400.0  # By default, a worker keeps a job running for so long without its shadow.
# These are the reasons with which a shadow exits. Any other means that the shadow itself failed.
_BY_REASON = {
    **dict.fromkeys((100, 115), End.EXITED),
    103: End.SIGNALLED,
    **dict.fromkeys((102, 113), End.REMOVED),
    **dict.fromkeys((101, 107, 117), End.EVICTED),
    **dict.fromkeys((112, 114, 118), End.HELD),
    116: End.LOST,
}
_NOT_STARTED = (105, 108, 110, 126, 127)  # The last two are the loader's.
# A shadow says that the job is evicted whenever it leaves early, so any earlier one of these tells more.
_BY_WORDS = {
    What.HELD: End.HELD,
    "removed": End.REMOVED,
    What.LOST: End.LOST,
    "requeued": End.EVICTED,
    "evicted": End.EVICTED,
}
_UNQUOTED = (What.PARALLEL, What.RECONNECTING)
_MAX_QUOTED = 12


def tell(name: str, steps: Sequence[Step], host: HostReader, own_name: str) -> list[Job]:
    """There are several jobs only if the queue was lost, so that its ids began again."""
    reasons = {(step.time, step.text): step for step in steps if step.what == What.HOLD_REASON}
    tellers = [_Teller(Job(name), host, own_name, reasons)]
    for entry in Timeline(step for step in steps if step.what != What.HOLD_REASON).entries:
        if isinstance(entry, Step) and entry.what == What.SUBMITTED and tellers[-1].job.runs:
            tellers.append(_Teller(Job(name), host, own_name, reasons))
        tellers[-1].take(entry)
    return [each.finish() for each in tellers]


class _Teller:
    def __init__(self, job: Job, host: HostReader, own_name: str, reasons: dict[tuple[float, bytes], Step]) -> None:
        self.job, self._host, self._own_name, self._reasons = job, host, own_name, reasons
        self._attempt = Attempt()
        self._run: Run | None = None  # This is the last attempt's, if it came to one.

    def take(self, entry: Attempt | Step) -> None:
        job = self.job
        job.last = max(job.last, (entry.steps[-1] if isinstance(entry, Attempt) else entry).time)
        if isinstance(entry, Attempt):
            self._take_attempt(entry)
        elif entry.what == What.SUBMITTED:
            job.submitted = entry
        elif entry.what in (What.HELD, What.HELD_AFTER_RUN):
            self._hold(entry, self._run if entry is self._attempt.hold else None)
        elif entry.what == What.ABORTED:
            job.removal = entry
        elif entry.what == What.RELEASED:
            if not job.hold:  # The hold came before the logs begin, or was a person's that left no line.
                self._unlogged_hold(entry.time)
            job.holds[-1].released = entry.time
            job.holds[-1].evidence.append(entry)

    def finish(self) -> Job:
        if self.job.runs and (run := self.job.runs[-1]).end is End.RUNNING:
            # A schedd that restarts takes up its runs again at once, and those on its own host end with it.
            patience = 0 if run.universe in (What.LOCAL, What.SCHEDULER) else _LEASE
            end = self._host.spans.get("schedd", (0.0, 0.0))[1]
            if any(run.last < restart <= end - patience for restart in self._host.restarts):
                run.end = End.LOST
        return self.job

    def _take_attempt(self, attempt: Attempt) -> None:
        job, steps = self.job, attempt.steps
        earlier = job.runs[-1] if job.runs else None
        if earlier and earlier.end is End.REMOVED and not job.hold:  # A shadow calls a person's hold a removal.
            self._unlogged_hold(earlier.last)
        if job.hold:
            job.hold.released = steps[0].time
        self._attempt, self._run, job.removal = attempt, None, None
        if earlier and self._resumes(attempt, earlier):
            self._run = earlier
        else:
            if earlier and earlier.end is End.RUNNING:
                earlier.end = End.LOST
            if self._never_ran(attempt):
                job.failed_starts.append(attempt.told[0] if attempt.told else steps[-1])
            else:
                self._run = self._begin(attempt)
        if attempt.start and attempt.start.what == What.STARTED:
            job.owner = claim_in(attempt.start.message)[1].partition("@")[0] or job.owner
        if self._run:
            self._follow(self._run, attempt)
        if said := next((step for step in attempt.told if step.what == What.HELD), None):
            self._hold(said, self._run)

    def _resumes(self, attempt: Attempt, earlier: Run) -> bool:
        if attempt.told:
            return attempt.opening == What.RECONNECTING and earlier.end in (End.RUNNING, End.LOST, End.EVICTED)
        return earlier.end is End.RUNNING and not earlier.universe and attempt.worker == earlier.worker

    def _never_ran(self, attempt: Attempt) -> bool:
        start, reason = attempt.start, attempt.close and attempt.close.status
        if any(step.what in (What.ACCEPTED, What.RECONNECTING, What.EXITED) for step in attempt.told):
            return False
        if attempt.opening == What.REFUSED or (reason in _NOT_STARTED and attempt.steps[-1].what == What.CLOSED):
            return True
        if not (start and start.what == What.STARTED and attempt.close) or reason in (100, 103, 115):
            return False
        first, last = self._host.spans.get("shadow", (0.0, 0.0))
        return first <= start.time <= last  # The ShadowLog of that time has no accepted claim.

    def _begin(self, attempt: Attempt) -> Run:
        first = attempt.steps[0]
        run = Run(None, first.time)
        if first.what in (What.LOCAL, What.SCHEDULER):
            run.first, run.universe = first.time, first.what
        elif first.what == What.EXITED and first is attempt.close:
            run.universe = What.SCHEDULER
        elif attempt.opening != What.RECONNECTING and first.what in (What.STARTED, What.ACCEPTED, What.PARALLEL):
            run.first, run.universe = first.time, What.PARALLEL if attempt.opening == What.PARALLEL else ""
        named = [step for step in attempt.told if step.peer]
        if run.universe == What.PARALLEL:  # The node at fault says more than the first.
            named.sort(key=lambda step: not step.problem)
        # Any other line can quote the job's owner, so it names the worker only where no claim does.
        claimed = [step.peer for step in named if step.what == What.ACCEPTED or run.universe]
        run.worker = next(filter(None, (*claimed, attempt.worker, *(step.peer for step in named))), "")
        if run.universe in (What.LOCAL, What.SCHEDULER):
            run.worker = self._own_name
        self.job.runs.append(run)
        return run

    def _follow(self, run: Run, attempt: Attempt) -> None:
        told, close = attempt.told, attempt.close
        first_of = {step.what: step for step in reversed(told)}
        said = next((first_of[what] for what in _BY_WORDS if what in first_of), None)
        exited = first_of.get(What.EXITED) or (close if close and close.what == What.EXITED else None)
        if exited:
            run.exit(exited)
        elif said:
            run.end = _BY_WORDS[said.what]
        elif told and told[-1].what == What.FAILED and (close or told[-1].problem == "starter"):
            run.end = End.EVICTED
        else:
            run.end = _BY_REASON.get(close.status or 0, End.LOST) if close else End.RUNNING
        if close and close.status == 102 and run.end is End.EVICTED:
            run.end = End.REMOVED
        ending = exited or said or close
        run.last = (ending or attempt.steps[-1]).time
        run.reconnects += sum(step.what == What.RECONNECTED for step in told)
        if not exited:
            run.failure = next((step for step in told if step.problem or step.what == What.LOST), None)
        # The shadow's lines say more than the schedd's, and it repeats some.
        quoted = {step.message: step for step in reversed(told) if step.what not in _UNQUOTED}
        run.evidence += [attempt.start] if attempt.start and What.ACCEPTED not in first_of else []
        run.evidence += [step for step in told if quoted.get(step.message) is step]
        run.evidence += [close] if close and close is ending else []
        del run.evidence[_MAX_QUOTED // 2 : -_MAX_QUOTED // 2]

    def _hold(self, step: Step, run: Run | None) -> None:
        """The shadow and the schedd can each tell of the same hold."""
        job = self.job
        if not (hold := job.hold) or (step.what == What.HELD and step.time - hold.time > 6 * MOMENT):
            if hold:  # Only a job that is not held can be put on hold.
                hold.released = step.time
            job.holds.append(hold := Hold(step.time, []))
        if run and run.status is None and run.signal is None:
            hold.run, run.end = run, End.HELD
        hold.evidence.append(step)
        if person := person_in(step.message) if step.daemon != "shadow" else "":
            hold.person, hold.cause = person, step
        elif step.daemon != "shadow" and (reason := self._reason_of(step, run)):
            hold.cause = reason
        elif not hold.cause:
            hold.cause = step if step.why else run.failure if run else None

    def _reason_of(self, hold: Step, run: Run | None) -> Step | None:
        """The model gives it, with a line that is the hold's own or one of the run's."""
        lines = (hold, *(self._attempt.told if run else ()))
        return next(filter(None, (self._reasons.get((hold.time, each.text)) for each in lines)), None)

    def _unlogged_hold(self, time: float) -> None:
        run = self.job.runs[-1] if self.job.runs and self.job.runs[-1].end is End.REMOVED else None
        if run:
            run.end = End.HELD
        self.job.removal = None
        self.job.holds.append(Hold(run.last if run else time, [], run))
