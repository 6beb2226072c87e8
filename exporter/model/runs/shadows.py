"""The runs of an access point, from its ShadowLog and SchedLog. Their view is all there is of a glidein."""

from __future__ import annotations

import math
from dataclasses import field
from itertools import islice, takewhile

from exporter.events.event import Event
from exporter.events.fact import variant
from exporter.events.families import Claim, JobExit, JobFailure, JobHold, LimitOverflow
from exporter.events.notes import JobOwned, ParallelRun, RunEnded, RunLost, RunResumed
from exporter.model.runs.activity import Activity, ActivityState
from exporter.model.runs.comparison import REVIEW_EVERY, Comparison, ComparisonState, forget_oldest
from exporter.model.runs.problems import ALSO_HARMLESS, problem_named
from exporter.model.timers import MOMENT, Timers
from exporter.parse.addresses import Peer
from exporter.records import dataclass

KINDS = frozenset({Claim, JobExit, JobFailure, JobOwned, ParallelRun, RunEnded, RunResumed})
QUICK = 12.0  # A job that fails within this time of its claim has done no work.
_EARLY = 15.0  # A worker that gives a job back within this time could not start it.
_HOLD_WITHIN = 120.0  # A shadow tries for a while to release its claim, and only then does the schedd hold the job.
_LOSS_KEPT = 10 * _HOLD_WITHIN  # Once the SchedLog is so far past a lost run, no hold can ask for its reason.
_MAX_LOSSES = 8192  # This is more than the two logs can be read apart.
_LIVE_REVIEW, _CHEAP = 10.0, 1000  # With more open runs than this, the verdicts are renewed only so often.
_VERDICTS_A_SECOND = 10  # With many suspects they are renewed less often, so that the cost stays the same.
_OVERFLOW = LimitOverflow("open_runs")


@dataclass
class ShadowsState:
    comparison: ComparisonState = field(default_factory=ComparisonState)
    # These are the lines that ended each job's latest runs, other than by the job's exit. The schedd may hold it next.
    losses: dict[str, list[Event]] = field(default_factory=dict)
    holds: list[Event] = field(default_factory=list)  # These wait for the ShadowLog to give their reason.
    activity: ActivityState = field(default_factory=ActivityState)


class Shadows:
    def __init__(self, state: ShadowsState, timers: Timers, limit: int) -> None:
        self._state, self._limit = state, limit
        self.comparison = Comparison(state.comparison, timers)
        self.activity = Activity(state.activity, timers)
        self._derived: list[Event] = []
        self.since = -math.inf  # No earlier failure counts against a worker.
        self._open = self.comparison.open
        self._is_stale = False
        self._reviewed = -math.inf  # This is by the clock.
        self._ripe = 0  # So many of the holds were there before the logs were last read.

    @property
    def holding(self) -> bool:
        """Whether a hold is yet to be counted by its reason."""
        return bool(self._state.holds)

    @property
    def is_settled(self) -> bool:
        return not (self._state.holds or self._is_stale)

    def take(self, events: list[Event]) -> None:
        comparison, runs = self.comparison, self._open
        if self._state.losses and events[0].origin.daemon == "schedd":
            self._forget_losses((self._state.holds or events)[0].time - _LOSS_KEPT)
        activity, is_of_shadows, limit = self.activity, events[0].origin.daemon != "schedd", self._limit
        goes_on = False  # The access point is busy and has lost no run, so `activity` learns nothing from a good one.
        for event in events:
            time, fact, peer, _, _, _, _, job = event
            if not job:
                if isinstance(fact, JobFailure) and fact.reason == "held":
                    self._state.holds.append(event)
                continue
            if type(fact) is Claim and not fact.owner:
                if job in runs and not runs[job][0]:
                    continue  # This is one node of a parallel job.
                comparison.begin(job, peer.machine if peer else "", time)
                if len(runs) > limit:
                    self._make_room(event)
            elif type(fact) is JobExit and fact.outcome == "success" and job in runs:
                comparison.end(job, well=True)
            elif type(fact) is JobOwned or type(fact) is Claim:
                comparison.own(job, fact.owner)
            else:
                self._take_unusual(event)
                goes_on = False
            if is_of_shadows and not (goes_on and runs):
                goes_on = activity.follow(event, runs)
        self._is_stale = comparison.has_suspects or bool(comparison.suspicions)

    def _take_unusual(self, event: Event) -> None:
        fact, job = event.fact, event.job
        if isinstance(fact, JobExit):
            if run := self._open.get(job):
                problem = "signal" if fact.signal else "quick_exit" if event.time - run[1] <= QUICK else "exit"
                self._lose(event, RunLost(problem, fact.status, fact.signal))
            else:
                self.activity.ran_unseen()
        elif isinstance(fact, RunEnded):
            self._ended(event, fact)
        elif isinstance(fact, ParallelRun):
            self.comparison.begin(job, "", event.time)
            if len(self._open) > self._limit:
                self._make_room(event)
        elif isinstance(fact, JobFailure) and fact.reason == "held":
            self._state.holds.append(event)

    def advance(self, read_to: float, newest: float, clock: float | None) -> None:
        """The ShadowLog has been read up to `read_to`, and the host's last line is of `newest`."""
        now = min(read_to, newest)
        if self._state.holds:
            self._give_reasons(read_to, clock)
        if not self.comparison.has_suspects and not self._is_stale:
            return
        if clock is None:
            is_due = read_to == math.inf or now - self._state.comparison.reviewed_at >= _LIVE_REVIEW
        else:
            has_news = self._is_stale or now > self._state.comparison.reviewed_at
            pause = min(max(_LIVE_REVIEW, self.comparison.judged / _VERDICTS_A_SECOND), REVIEW_EVERY)
            is_due = has_news and (len(self._open) < _CHEAP or abs(clock - self._reviewed) >= pause)
        if is_due:
            self.comparison.review(now)
            self._is_stale, self._reviewed = False, clock or 0.0

    def drain(self) -> list[Event]:
        """What follows from the lines: each lost run once, and each hold with its reason."""
        derived, self._derived = self._derived, []
        return derived

    def _forget_losses(self, before: float) -> None:
        losses = self._state.losses
        for job in list(takewhile(lambda job: losses[job][-1].time < before, losses)):
            del losses[job]

    def _make_room(self, event: Event) -> None:
        for job in list(islice(self._open, len(self._open) - self._limit + self._limit // 100)):
            self.comparison.end(job)
            self.activity.forget(job)
        self._derived.append(event._replace(fact=_OVERFLOW, peer=None))

    def _ended(self, event: Event, fact: RunEnded) -> None:
        """A run ends at the first line that shows it, and the lines that follow only add a hold's reason."""
        run, losses = self._open.get(event.job), self._state.losses
        if fact.only_early and not (run and event.time - run[1] <= _EARLY):
            if fact.how == "disconnected":  # The shadow may still reconnect.
                return
            fact = variant(fact, problem="")
        earlier = losses.pop(event.job, [])
        is_repeat = run is None and bool(earlier) and abs(event.time - earlier[-1].time) <= _HOLD_WITHIN
        # The text can be the job owner's, so it names the worker only where no line of the shadow's has.
        worker = Peer(run[0]) if run and run[0] else earlier[-1].peer if is_repeat else event.peer
        event = event._replace(fact=fact, peer=worker)
        if not is_repeat:
            earlier = [*earlier[-3:], event]
        elif fact.problem and _is_vague(earlier[-1]):
            earlier[-1] = event
        losses[event.job] = earlier
        if len(losses) > _MAX_LOSSES:
            forget_oldest(losses)
        if fact.problem and not is_repeat:
            self._lose(event, RunLost(fact.problem))
        elif run:
            self.comparison.end(event.job)

    def _lose(self, event: Event, lost: RunLost) -> None:
        job, comparison = event.job, self.comparison
        worker, began, _ = self._open.get(job, ("", event.time, 0))
        if not worker and event.peer:  # It is a parallel job, or its beginning was not seen.
            self._open[job] = event.peer.machine, began, 0
        event = event._replace(fact=lost, peer=Peer(worker) if worker else event.peer)
        self._derived.append(event)
        if job in self._open:
            problem = lost.problem if event.time >= self.since else ""
            comparison.fail(job, event.time, problem, event, lost.status, lost.signal)

    def _give_reasons(self, read_to: float, clock: float | None) -> None:
        """A live ShadowLog may have been read just before it got the reason, so a hold waits for one more look.

        More lines with the stamp `read_to` can follow.
        """
        holds, waiting = self._state.holds, []
        ripe = len(holds) if clock is None else self._ripe
        for place, hold in enumerate(holds):
            assert isinstance(hold.fact, JobFailure)
            if hold.fact.problem or (place < ripe and hold.time < read_to):
                self._derived.append(self._with_reason(hold, hold.fact.problem))
            else:
                waiting.append(hold)
        self._state.holds, self._ripe = waiting, len(waiting)

    def _with_reason(self, hold: Event, problem: str) -> Event:
        losses = () if problem else self._state.losses.get(hold.job, ())
        loss = next((each for each in reversed(losses) if -MOMENT <= hold.time - each.time <= _HOLD_WITHIN), None)
        if loss is None:
            return hold._replace(fact=JobHold(problem_named(problem).hold, problem))
        assert isinstance(loss.fact, RunEnded)
        if _is_vague(loss):
            return hold._replace(fact=JobHold("other"), peer=loss.peer)
        fact = JobHold(loss.fact.stage or problem_named(loss.fact.problem).hold, loss.fact.problem)
        # It counts on the schedd, and quotes the shadow.
        origin = loss.origin._replace(daemon=hold.origin.daemon)
        return loss._replace(time=hold.time, fact=fact, origin=origin, counts=hold.counts)


def _is_vague(loss: Event) -> bool:
    return isinstance(loss.fact, RunEnded) and loss.fact.problem in ("", *ALSO_HARMLESS)
