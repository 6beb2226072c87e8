"""A worker's latest runs, from its StarterLogs. They stand in where the access point's logs are not read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from exporter.events.event import Event
from exporter.events.families import JobFailure, JobRun
from exporter.events.notes import JobNamed, RunLost
from exporter.model.runs.comparison import Comparison, ComparisonState
from exporter.model.runs.problems import Blame, problem_named
from exporter.model.runs.spells import Grounds, Suspicion
from exporter.model.runs.verdict import LEAST_FAILURES
from exporter.model.timers import Timers
from exporter.records import dataclass

KINDS = frozenset({JobRun, JobNamed, JobFailure, RunLost})


@dataclass(slots=True)
class StarterRun:
    began: float
    log: str = ""  # Only the latest run of each log has this.
    job: str = ""
    ended: float = 0.0  # It failed then, or the slot took its next job.
    problem: str = ""
    status: int = 0
    signal: int = 0


class Starters:
    """`runs` is the state. It keeps the last `limit` runs, and as many failures that only a worker can have."""

    def __init__(self, runs: list[StarterRun]) -> None:
        self.runs, self.limit = runs, 40
        self.since = float("-inf")
        self._latest = {run.log: run for run in runs if run.log}

    def take(self, events: Iterable[Event]) -> None:
        for event in events:
            fact, log = event.fact, event.origin.log
            run = self._latest.get(log)
            if type(fact) is JobRun or (run is None and isinstance(fact, JobFailure)) or (run and run.problem):
                if type(fact) is JobNamed:
                    continue
                if run:
                    run.log, run.ended = "", run.ended or event.time
                run = self._latest[log] = StarterRun(event.time, log)
                self.runs.append(run)
            if run and type(fact) is JobNamed:
                run.job = event.job
            elif run and isinstance(fact, JobFailure | RunLost):
                problem = fact.problem or (fact.reason if isinstance(fact, JobFailure) else "")
                run.ended, run.problem = event.time, problem if problem and event.time >= self.since else "unlisted"
                run.status, run.signal = fact.status, fact.signal
        if len(self.runs) > 2 * self.limit + len(self._latest):
            self._trim()

    def _trim(self) -> None:
        ordered = sorted(self.runs, key=lambda run: run.began)
        older, latest = ordered[: -self.limit], ordered[-self.limit :]
        own = [run for run in older if is_its_own_fault(run) and not run.log][-self.limit // 2 :]
        self.runs[:] = [*own, *(run for run in older if run.log), *latest]


def is_its_own_fault(run: StarterRun) -> bool:
    return bool(run.problem) and problem_named(run.problem).blame in (Blame.WORKER, Blame.LIKELY_WORKER)


def compare(runs: Mapping[str, Sequence[StarterRun]], timers: Timers, now: float) -> list[Suspicion]:
    """Put the runs of these workers through the comparison that an access point makes of its own."""
    steps: list[tuple[float, int, int, str, str, StarterRun]] = []
    for worker, its_runs in runs.items():
        for run in its_runs:
            # Each run gets an id of its own, since two access points can use the same.
            job = f"{run.job.partition('.')[0]}.{len(steps)}"
            steps.append((run.began, 1, len(steps), job, worker, run))
            if run.ended:
                steps.append((max(run.began, run.ended), 2 * (run.ended <= run.began), len(steps), job, "", run))
    comparison = Comparison(ComparisonState(), timers)
    for time, _, _, job, worker, run in sorted(steps):
        if worker:
            comparison.begin(job, worker, time)
        elif run.problem:
            comparison.fail(job, time, run.problem, None, run.status, run.signal)
        else:
            comparison.end(job, well=True)
    comparison.review(now)
    return comparison.suspicions


def own_faults(worker: str, runs: Sequence[StarterRun], timers: Timers, now: float) -> list[Suspicion]:
    """What a worker's logs prove against it with nothing to compare."""
    if sum(map(is_its_own_fault, runs)) < LEAST_FAILURES:
        return []
    return [each for each in compare({worker: runs}, timers, now) if each.grounds is Grounds.OWN_FAULT]
