"""Runs as a worker's own logs tell them. They give the reasons that the access point does not log."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter

from exporter.events.event import Event
from exporter.events.families import JobFailure, JobRun
from exporter.events.notes import JobNamed, JobStep, RunLost
from exporter.jobs.selection import Selection
from exporter.jobs.steps import Step, Steps, What
from exporter.jobs.story import End, Run
from exporter.model.runs.problems import ENDED_BADLY, problem_named
from exporter.model.timers import MOMENT
from exporter.parse.header import Dialect
from exporter.parse.joblines import access_point_in, job_in, pid_in, slot_in


class StarterReader:
    """A starter names its job late, or never, so a run's steps are kept back until the run is over."""

    def __init__(self, host: int, selection: Selection, steps: Steps, access_points: set[str]) -> None:
        self._host, self._selection, self._steps, self._access_points = host, selection, steps, access_points
        self._runs: dict[str, list[Step]] = defaultdict(list)  # This is the latest run of each log.
        self._jobs: dict[str, str] = {}
        self._unnamed: list[tuple[str, list[Step]]] = []
        self._assigned: dict[str, list[tuple[float, str]]] = defaultdict(list)  # The startd gave a slot a job then.

    def take(self, events: Iterable[Event], dialect: Dialect) -> None:
        for event in events:
            if step := self._step(event, dialect):
                self._take(event, step)

    def finish(self) -> None:
        for log in list(self._runs):
            self._end(log)
        for log, steps in self._unnamed:
            # A log is named after its slot. The startd of a machine with only one may leave the name out.
            assigned = self._assigned.get(log.rpartition(".")[2]) or self._assigned[""]
            place = bisect_right(assigned, steps[0].time, key=itemgetter(0))
            if place and steps[0].time - assigned[place - 1][0] <= 2 * MOMENT:
                self._keep(assigned[place - 1][1], steps)

    def _step(self, event: Event, dialect: Dialect) -> Step | None:
        fact = event.fact
        if isinstance(fact, JobStep):
            return Step.of(event, fact.what, self._host, dialect)._replace(status=fact.status, signal=fact.signal)
        if isinstance(fact, JobRun | JobNamed):
            step = Step.of(event, What.RECEIVED if isinstance(fact, JobRun) else What.NAMED, self._host, dialect)
            return step._replace(peer=access_point_in(step.message))
        if isinstance(fact, JobFailure | RunLost):
            stage = fact.reason if isinstance(fact, JobFailure) else ""
            if (problem := fact.problem or stage) not in ENDED_BADLY:
                reason = stage if stage in ("input", "output") else problem_named(problem).hold
                return Step.of(event, What.FAILED, self._host, dialect)._replace(problem=problem, reason=reason)
        return None

    def _take(self, event: Event, step: Step) -> None:
        log, header = event.origin.log, step.text[: step.header]
        if step.what == What.ASSIGNED:
            assigned, job = self._assigned[slot_in(header)], event.job if self._selection.has_id(event.job) else ""
            if job or (assigned and assigned[-1][1]):
                assigned.append((step.time, job))
        elif local_job := job_in(header):  # All local jobs share one log.
            self._keep(local_job, [step])
        else:
            if step.what == What.RECEIVED:
                self._end(log)
                self._access_points.update(filter(None, [step.peer]))
            elif step.what == What.NAMED:
                self._jobs[log] = event.job
            self._runs[log].append(step)

    def _end(self, log: str) -> None:
        steps, job = self._runs.pop(log, []), self._jobs.pop(log, "")
        if job:
            self._keep(job, steps)
        elif steps and steps[0].what == What.RECEIVED:
            self._unnamed.append((log, steps))

    def _keep(self, job: str, steps: list[Step]) -> None:
        for step in steps if job and self._selection.has_id(job) else ():
            self._steps.add(job, step)


def runs_on_workers(steps: Iterable[Step]) -> Iterator[tuple[Step, Run]]:
    """One job's runs, each with its first step. They do not name their workers yet."""
    runs: list[list[Step]] = []
    for step in steps:
        if not runs or step.what == What.RECEIVED or step.host != runs[-1][0].host:
            runs.append([])
        runs[-1].append(step)
    return ((each[0], _run(each)) for each in runs)


def _run(steps: list[Step]) -> Run:
    first = steps[0]
    run = Run(first=first.time if first.what == What.RECEIVED else None, last=steps[-1].time, is_seen_on_worker=True)
    process, ending = "", None
    for step in steps:
        has_exited = ending is not None and ending.what == What.EXITED
        if step.what == What.LAUNCHED and (has_exited or not process):  # Any other process is a helper, such as sshd.
            process, ending = pid_in(step.message), None if has_exited else ending
        elif step.what == What.FAILED and not run.failure:
            run.failure = ending = step
        elif not ending and (step.what == What.STOPPED or (step.what == What.EXITED and _is_of(step, process))):
            ending = step
    if ending and ending.what == What.EXITED:
        run.exit(ending)
    elif ending:  # Only the access point knows whether the job was then held or removed.
        run.end = End.EVICTED
    run.evidence = [first, ending] if ending and ending is not first else [first]
    return run


def _is_of(step: Step, process: str) -> bool:
    return process in ("", pid_in(step.message))
