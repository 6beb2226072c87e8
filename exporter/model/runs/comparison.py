"""Take runs as they begin and end, in the order of time, and keep the verdicts on their workers up to date."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import field
from itertools import islice
from typing import TypeVar

from exporter.events.event import Event
from exporter.model.runs.clusters import SEVERAL, Cluster
from exporter.model.runs.problems import Blame, problem_named
from exporter.model.runs.spells import STAYS_FOR, Spell, Suspicion
from exporter.model.runs.verdict import LEAST_FAILURES, Judge, OpenRun
from exporter.model.timers import DAY, Timers
from exporter.records import dataclass

# These are the worker, the time at which the run began, and its number among its cluster's controls, or 0.
Run = tuple[str, float, int]
MAX_OPEN_RUNS = 100_000  # The largest access points run 50,000 jobs at once.
_MAX_CLUSTERS = 4096
_MAX_SPELLS = 8192
_MAX_PAST, _MAX_UNSURE = 1000, 20
_LEAST_UNSURE = 5  # Fewer failures with nothing to compare are not worth a word.
_MAX_RETRIED = 16
REVIEW_EVERY = 60.0
T = TypeVar("T")


@dataclass
class ComparisonState:
    open: dict[str, Run] = field(default_factory=dict)  # The key is the job's id. The oldest run comes first.
    clusters: dict[str, Cluster] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)  # The key is the cluster.
    spells: dict[str, Spell] = field(default_factory=dict)  # The key is the worker.
    # A worker that has run well again keeps its last spell here, until the comparison has had time to come in.
    mended: dict[str, Spell] = field(default_factory=dict)
    past: list[Suspicion] = field(default_factory=list)
    runs: float = 0.0  # About so many began in the last day.
    reviewed_at: float = 0.0


class Comparison:
    """The cost of a run does not depend on how many came before."""

    def __init__(self, state: ComparisonState, timers: Timers) -> None:
        self._state, self._timers = state, timers
        self.open, self._clusters, self._spells = state.open, state.clusters, state.spells
        self.suspicions = self._gather()
        self.judged = 0  # The last review had so many suspects.

    @property
    def has_suspects(self) -> bool:
        return bool(self._spells or self._state.mended)

    @property
    def has_owners(self) -> bool:
        return bool(self._state.owners)

    def own(self, job: str, owner: str) -> None:
        owners = self._state.owners
        owners[job.partition(".")[0]] = owner
        if len(owners) > 2 * _MAX_CLUSTERS:
            forget_oldest(owners)

    def begin(self, job: str, worker: str, time: float) -> None:
        """A run with no worker, as a parallel job's, takes no part in any comparison."""
        if abs(time - self._state.reviewed_at) > REVIEW_EVERY:
            self.review(time)
        if job in self.open:
            self.end(job)
        number, name = 0, job.partition(".")[0]
        if worker:
            spell = self._spells.get(worker)
            cluster = self._clusters.pop(name, None) or Cluster(time, began_on_suspect=spell is not None)
            self._clusters[name] = cluster
            if not (spell and (trial := spell.trials.get(name)) and trial.failed):
                number = cluster.begin_control(worker, time)
            if len(self._clusters) > _MAX_CLUSTERS:
                forget_oldest(self._clusters)
        self.open[job] = worker, time, number
        self._state.runs += 1

    def end(self, job: str, *, well: bool = False) -> None:
        """The run has ended well, or in a way that says nothing about its worker."""
        worker, began, number = self.open.pop(job)
        name = job.partition(".")[0]
        if cluster := self._clusters.get(name):
            cluster.has_ended_well |= well
            if cluster.has_control(number, began):
                cluster.end_control(number, well=well)
        if well and (spell := self._spells.get(worker) or self._state.mended.get(worker)):
            spell.add_good(name, self._state.owners.get(name, ""), began)
            if spell.good_since >= spell.good_needed and worker in self._spells:
                self._mend(worker)

    def fail(
        self, job: str, time: float, problem: str, line: Event | None = None, status: int = 0, signal: int = 0
    ) -> None:
        blame, (worker, began, number) = problem_named(problem).blame, self.open[job]
        spell = self._spells.get(worker)
        if blame is Blame.JOB or not worker or (spell and job in spell.retried):
            self.end(job)
            return
        del self.open[job]
        if spell is None:
            spell = self._spells[worker] = Spell(began, time)
        if blame is Blame.LIKELY_JOB:  # One broken job that is tried again and again is one failure.
            spell.retried = [*spell.retried[1 - _MAX_RETRIED :], job]
        spell.add_failure(began, time, problem, status, signal)
        spell.among = max(1, round(self._state.runs))
        if spell.failed >= LEAST_FAILURES and spell.problems[problem] == max(spell.problems.values()):
            spell.line = line if spell.problems[problem] <= LEAST_FAILURES or not spell.line else spell.line
        name = job.partition(".")[0]
        cluster = self._clusters.get(name) or self._clusters.setdefault(name, Cluster(time))
        if owner := self._state.owners.get(name):
            spell.owner = owner if spell.owner in ("", owner) else SEVERAL
        trial = spell.trial(name)
        if not trial.failed:
            is_early = 0 <= began - cluster.began <= self._timers.negotiator_interval
            trial.after = cluster.controls
            trial.from_the_start = is_early and not cluster.has_ended_well
        trial.failed, trial.up_to = trial.failed + 1, cluster.controls
        if cluster.has_control(number, began):
            cluster.end_control(number, failed=True)
            trial.own_controls += 1
        cluster.note_failure(worker)

    def review(self, now: float) -> None:
        """Judge each spell by what is known now, and let go of those that are over."""
        state = self._state
        state.runs *= math.exp(-abs(now - state.reviewed_at) / DAY) if state.reviewed_at else 1
        state.reviewed_at = now
        if not self.has_suspects:
            return
        suspects = [*((worker, each) for worker, each in self._spells.items() if each.failed >= LEAST_FAILURES)]
        suspects += state.mended.items()
        self.judged = len(suspects)
        judge, running = Judge(self._clusters, state.owners, now), self._running({worker for worker, _ in suspects})
        for worker, spell in suspects:
            if self._clusters.keys() & spell.trials.keys():
                spell.suspicion = judge.verdict(worker, spell, running.get(worker, ()))
            else:
                spell.outlive_clusters()
            if self._spells.get(worker) is spell and spell.suspicion and spell.suspicion.is_mended:
                self._mend(worker)
        for spells in (self._spells, state.mended):
            over = [worker for worker, each in spells.items() if abs(now - each.last) > STAYS_FOR]
            if len(spells) - len(over) > _MAX_SPELLS:
                over = sorted(spells, key=lambda worker: (spells[worker].failed, spells[worker].last))[:-_MAX_SPELLS]
            for worker in over:
                self._keep(spells.pop(worker))
        self.suspicions = self._gather()

    def _running(self, workers: set[str]) -> dict[str, list[OpenRun]]:
        running = defaultdict(list)
        for job, run in self.open.items() if workers else ():
            if run[0] in workers:
                name = job.partition(".")[0]
                running[run[0]].append(OpenRun(name, self._state.owners.get(name, ""), run[1]))
        return running

    def _mend(self, worker: str) -> None:
        spell = self._spells.pop(worker)
        if spell.failed > LEAST_FAILURES or (spell.failed == LEAST_FAILURES and spell.may_be_its_own):
            if earlier := self._state.mended.pop(worker, None):
                self._keep(earlier)
            self._state.mended[worker] = spell

    def _keep(self, spell: Spell) -> None:
        if spell.suspicion and _is_worth_telling(spell.suspicion):
            self._state.past = [*self._state.past[1 - _MAX_PAST :], spell.suspicion]

    def _gather(self) -> list[Suspicion]:
        state = self._state
        current = (each.suspicion for spells in (state.mended, state.spells) for each in spells.values())
        found = [*state.past, *(each for each in current if each and _is_worth_telling(each))]
        unsure = sorted((each for each in found if not each.blames_worker), key=lambda each: each.last)
        return [*(each for each in found if each.blames_worker), *unsure[-_MAX_UNSURE:]]


def forget_oldest(table: dict[str, T]) -> None:
    """An eighth goes at once, since a dict is slow to find its first entry after many were deleted."""
    for key in list(islice(table, 1 + len(table) // 8)):
        del table[key]


def _is_worth_telling(suspicion: Suspicion) -> bool:
    return suspicion.blames_worker or suspicion.failed >= _LEAST_UNSURE
