"""Read the logs once, and put each job's story together from all the hosts that had a part in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from exporter.jobs.reader import HostReader
from exporter.jobs.selection import Selection, same_machine
from exporter.jobs.starters import runs_on_workers
from exporter.jobs.steps import Step, Steps, What
from exporter.jobs.story import End, Job, Run, State
from exporter.jobs.teller import tell
from exporter.jobs.verdicts import Verdicts
from exporter.jobs.waits import Waits
from exporter.model.host import Host
from exporter.model.timers import MOMENT
from exporter.scan.diagnosis import diagnose
from exporter.scan.logs import StoredLogs

_CLOCKS_APART = 60.0  # A worker's line can be this far from the access point's for the same run.
_OF_NEGOTIATOR = (What.MATCHED, What.REJECTED)
_WITHOUT = {
    "schedd": "No SchedLog was read. It names the owners, and has the holds.",
    "shadow": "No ShadowLog was read. It has each run's exit status; a schedd that has run no job has none.",
}


class History:
    def __init__(self, logs: StoredLogs, selection: Selection) -> None:
        self.selection, self._steps = selection, Steps()
        readers = {key: HostReader(place, selection, self._steps) for place, key in enumerate(logs.hosts)}
        self.report = diagnose(logs, selection.since, selection.until, lambda key: readers[key].feed)
        known = {(host.name, host.installation): host for host in self.report.hosts}
        self._hosts = [known.get(key) or Host(*key) for key in logs.hosts]
        self._readers = list(readers.values())
        self.verdicts = Verdicts(self.report.pools)
        self.waits = Waits(
            ((key.name, reader) for key, reader in readers.items()), self._access_point_of, self.report.now
        )

    def close(self) -> None:
        self._steps.close()

    @property
    def notes(self) -> list[str]:
        """What is missing from the logs that were read."""
        missing = [text for daemon, text in _WITHOUT.items() if not self.has_log_of(daemon)]
        if len(missing) == len(_WITHOUT):
            missing = ["The access point's SchedLog and ShadowLog were not read. They tell most of a job's story."]
        return [*missing, *self.report.limits]

    def has_log_of(self, daemon: str) -> bool:
        return any(daemon in reader.spans for reader in self._readers)

    def jobs(self) -> Iterator[Job]:
        """The selected jobs, by their ids. Only one id's are in memory at a time."""
        selection = self.selection
        for name, steps in self._steps.by_job():
            for job in self._jobs_of(name, steps):
                if not selection.has_owner(job.owner) or (job.last < selection.since and job.state != State.RUNNING):
                    continue
                job.runs = [run for run in job.runs if run.last >= selection.since or run.end is End.RUNNING]
                if not selection.worker or any(selection.has_worker(run.worker) for run in job.runs):
                    yield job

    def _jobs_of(self, name: str, steps: list[Step]) -> list[Job]:
        by_host: dict[int, list[Step]] = defaultdict(list)
        for step in steps:
            if step.daemon != "starter" and step.what not in _OF_NEGOTIATOR:
                by_host[step.host].append(step)
        jobs: list[Job] = []
        for place, own in by_host.items():
            host, reader = self._hosts[place], self._readers[place]
            for job in tell(name, own, reader, host.full_name.lower()):
                job.access_point, job.owner = host.name, job.owner or reader.owners.get(job.cluster, "")
                job.is_in_queue = True
                jobs.append(job)
        for first, run in runs_on_workers(step for step in steps if step.daemon == "starter"):
            self._add_run(name, jobs, first, run)
        last_requests = {step.peer: step for step in steps if step.what in _OF_NEGOTIATOR}.values()
        requests = {self._job_at(name, jobs, self._access_point_of(step)): step for step in last_requests}
        for job in jobs:
            self.waits.explain(job, requests.get(job))
        return jobs

    def _add_run(self, name: str, jobs: list[Job], first: Step, seen: Run) -> None:
        """What a worker logged joins the access point's account of the same run, and stands in if there is none."""
        worker, access_point = self._hosts[first.host], self._access_point_of(first)
        may_be_its = [job for job in jobs if job.access_point == access_point] or jobs
        alike = [
            (abs(run.last - seen.last) + abs((run.first or first.time) - first.time), job, run)
            for job in may_be_its
            for run in job.runs
            if self._is_on(run, worker) and _overlap(run, seen) and not run.is_seen_on_worker
        ]
        if alike:
            _, job, run = min(alike, key=lambda each: each[0])
            _complete(job, run, seen)
            return
        job, seen.worker = self._job_at(name, jobs, access_point), worker.full_name.lower()
        if job.runs and job.runs[-1].end is End.RUNNING and job.runs[-1].last < first.time:
            job.runs[-1].end = End.LOST
        if job.hold and job.hold.time < first.time - _CLOCKS_APART:
            job.hold.released = first.time
        job.runs = sorted([*job.runs, seen], key=lambda run: run.last)
        job.last = max(job.last, seen.last)

    def _is_on(self, run: Run, worker: Host) -> bool:
        names = {worker.name.lower(), worker.full_name.lower(), *_addresses(worker)}
        # The logs of a stream are all one host's, whichever wrote them.
        return len(self._hosts) == 1 or not run.worker or any(same_machine(run.worker, name) for name in names)

    def _job_at(self, name: str, jobs: list[Job], access_point: str) -> Job:
        if not (own := [job for job in jobs if job.access_point == access_point]):
            own = [Job(name, access_point)]
            jobs += own
        return own[-1]

    def _access_point_of(self, step: Step) -> str:
        """The one that a worker's or the negotiator's line means. It goes by its logs' name, if they were read."""
        if not step.peer and self._hosts[step.host] in self._access_points:
            return self._hosts[step.host].name
        for host, names in self._access_points.items():
            if any(same_machine(step.peer, name) for name in names):
                return host.name
        if len(self._access_points) == 1:  # Its own address may have been rotated away.
            (only,) = self._access_points
            if not step.peer or (not only.address("schedd") and len(self._peers) == 1):
                return only.name
        return step.peer

    @cached_property
    def _access_points(self) -> dict[Host, set[str]]:
        """Those whose logs were read, with the names that they go by."""
        return {
            host: {host.name.lower(), *_addresses(host, "schedd")}
            for host, reader in zip(self._hosts, self._readers, strict=True)
            if reader.spans.keys() & {"schedd", "shadow"}
        }

    @cached_property
    def _peers(self) -> set[str]:
        return {name for reader in self._readers for name in reader.access_points}


def _addresses(host: Host, daemon: str = "startd") -> list[str]:
    return [name for name in (address.name, address.ip) if name] if (address := host.address(daemon)) else []


def _overlap(run: Run, seen: Run) -> bool:
    if run.first is not None and seen.first is not None:
        return abs(run.first - seen.first) <= _CLOCKS_APART
    began = run.first or seen.first or 0.0
    ended = [each.last for each in (run, seen) if each.end is not End.RUNNING]
    return all(began - MOMENT <= time <= min(ended) + _CLOCKS_APART for time in ended)


def _complete(job: Job, run: Run, seen: Run) -> None:
    """The access point's word stands wherever it has one."""
    is_untold = run.end in (End.EXITED, End.SIGNALLED) and run.status is None and run.signal is None
    if is_untold and seen.end in (End.EXITED, End.SIGNALLED):
        run.end, run.status, run.signal = seen.end, seen.status, seen.signal
    run.first = run.first or seen.first
    if not (run.failure and run.failure.problem) and run.status is None:
        run.failure = seen.failure or run.failure
    run.evidence += [step for step in seen.evidence if step.what != What.RECEIVED]
    run.is_seen_on_worker = True
    for hold in job.holds:
        if hold.run is run and not hold.cause:
            hold.cause = seen.failure
