"""Sums over the selected jobs, which take no more room for a million jobs than for their clusters and workers."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import field

from exporter.jobs.selection import Selection
from exporter.jobs.story import End, Job, Run, State
from exporter.records import dataclass

WELL, ERROR = "well", "error"
ENDS = (WELL, ERROR, End.EXITED, *(end for end in End if end not in (End.RUNNING, End.EXITED)), End.RUNNING)


@dataclass(slots=True)
class Group:
    """Jobs that are held, or wait, for the same reason."""

    example: Job
    owners: Counter[str] = field(default_factory=Counter)
    clusters: Counter[tuple[str, str]] = field(default_factory=Counter)  # A key is the access point and the cluster.


class Tally:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.states: Counter[State] = Counter()
        self.access_points: set[str] = set()
        # Each key has the number of runs with each of the ends. A cluster's key is its access point, id and owner.
        self.clusters: dict[tuple[str, str, str], list[int]] = defaultdict(lambda: [0] * len(ENDS))
        self.workers: dict[str, list[int]] = defaultdict(lambda: [0] * len(ENDS))
        self.holds: dict[tuple[str, str, str], Group] = {}
        self.waits: dict[str, Group] = {}
        self.released = 0

    def add(self, job: Job) -> None:
        self.states[job.state] += 1
        self.access_points.add(job.access_point)
        for run in job.runs:
            if self._selection.has_worker(run.worker):
                place = ENDS.index(_end(run))
                self.clusters[job.access_point, job.cluster, job.owner][place] += 1
                self.workers[run.worker][place] += 1
        self.released += sum(hold.released is not None and hold.time >= self._selection.since for hold in job.holds)
        if hold := job.hold:
            key = hold.reason, hold.problem, hold.person or ("" if hold.cause else "untold")
            _join(self.holds.setdefault(key, Group(job)), job)
        elif job.state is State.WAITING:
            _join(self.waits.setdefault(job.wait.reason if job.wait else "", Group(job)), job)


def _join(group: Group, job: Job) -> None:
    group.owners[job.owner] += 1
    group.clusters[job.access_point, job.cluster] += 1


def _end(run: Run) -> str:
    """A run that exited with a status that the logs do not give is neither well nor an error."""
    return run.end if run.status is None else ERROR if run.status else WELL
