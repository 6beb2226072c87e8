"""The tables of failing workers and of holds. The findings give the first, so that it cannot contradict them."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from exporter.diagnose import failed_runs
from exporter.diagnose.finding import Finding
from exporter.diagnose.hypothesis import FailingWorker
from exporter.events.event import Event
from exporter.events.families import JobHold
from exporter.model.host import HostEpisode
from exporter.model.runs.problems import problem_named
from exporter.model.runs.spells import Grounds
from exporter.report.page.selection import Selection


class WorkerRow(NamedTuple):
    worker: FailingWorker
    finding: Finding

    @property
    def why(self) -> str:
        return problem_named(self.worker.verdict.problem).words

    @property
    def tried_elsewhere(self) -> int:
        return self.worker.verdict.well_elsewhere + self.worker.verdict.failed_elsewhere

    @property
    def compared_with(self) -> str:
        """What the numbers of elsewhere count, or why there are none."""
        verdict = self.worker.verdict
        if not self.tried_elsewhere:
            return "only a worker can fail so" if verdict.grounds is Grounds.OWN_FAULT else "none has run elsewhere"
        if verdict.grounds is Grounds.SAME_OWNER:
            return "clusters of the same owners"
        jobs = failed_runs.clusters([verdict]) or "the same jobs"
        return f"{'earlier ' * (verdict.grounds is Grounds.SAME_JOBS_EARLIER)}runs of {jobs}"


class HoldRow(NamedTuple):
    reason: str  # This is one of the reasons of `job_holds_total`.
    why: str
    jobs: int
    hosts: list[str]
    last: float
    line: Event | None  # It is given only where the words need it.


def worker_rows(selection: Selection) -> list[WorkerRow]:
    """Those that still fail come first, and of them those that have failed most."""
    rows = (
        WorkerRow(worker, finding)
        for finding in selection.findings
        for worker in finding.compared
        if selection.shows(worker.host.name)
    )
    return sorted(rows, key=lambda row: (not row.finding.ongoing, -row.worker.failed, row.worker.name))


def hold_rows(selection: Selection) -> list[HoldRow]:
    """All holds, also those that are too few for a finding. The commonest reason comes first."""
    numbers: Counter[str] = Counter()
    episodes: dict[str, list[HostEpisode]] = defaultdict(list)
    for pool in selection.report.pools:
        holds = [one for one in pool.ever(JobHold) if selection.shows(one.host.name)]
        problems, shown = failed_runs.why_held(pool, holds, failed_runs.on_starters(pool))
        numbers += problems
        for one in shown:
            episodes[failed_runs.problem_of(one.episode)].append(one)
    return [_hold_row(name, jobs, episodes[name]) for name, jobs in numbers.most_common()]


def _hold_row(name: str, jobs: int, episodes: list[HostEpisode]) -> HoldRow:
    problem, latest = problem_named(name), max((each.last for _, each in episodes), key=lambda line: line.time)
    hosts = list(dict.fromkeys(host.name for host, _ in episodes))
    return HoldRow(problem.hold, problem.words, jobs, hosts, latest.time, latest if name == "unlisted" else None)
