"""Watch one host's events on their way into the model, and keep those about jobs as steps."""

from __future__ import annotations

import math
from collections.abc import Iterator

from exporter.events.event import Event
from exporter.events.families import Claim, ClaimFailure, JobExit, JobFailure, JobHold, Match, MatchRejection
from exporter.events.lifecycle import Banner
from exporter.events.notes import (
    CycleFinished,
    CycleStarted,
    JobOwned,
    JobStep,
    JobsWaiting,
    ParallelRun,
    RunEnded,
    RunResumed,
)
from exporter.hosts.pipeline import HostPipeline
from exporter.jobs.selection import Selection
from exporter.jobs.starters import StarterReader
from exporter.jobs.steps import NOT_MATCHED, Step, Steps, What
from exporter.model.runs.problems import problem_named
from exporter.parse.header import Dialect
from exporter.parse.joblines import access_point_in, claim_in, job_in, pid_in, submitter_in
from exporter.scan.reader import Block


class HostReader:
    def __init__(self, host: int, selection: Selection, steps: Steps) -> None:
        self._host, self._selection, self._steps = host, selection, steps
        self.owners: dict[str, str] = {}  # The key is the cluster, since all its jobs have one owner.
        self.restarts: list[float] = []  # The schedd started at these times.
        self.spans: dict[str, tuple[float, float]] = {}  # Each daemon's logs cover this time.
        self.access_points: set[str] = set()  # This host's negotiator or starters call them so.
        # This is the negotiator's last line about each access point's cluster, with the job that it names.
        self.last_requests: dict[tuple[str, str], tuple[str, Step]] = {}
        # These are the last lines that say why jobs wait, and name none. A key is the owner, if any, and the reason.
        self.hindrances: dict[tuple[str, str], Step] = {}
        self.last_cycle = 0.0  # The negotiator's last whole cycle began then.
        self._dialect = Dialect()
        self._starters = StarterReader(host, selection, steps, self.access_points)
        self._job_of_shadow: dict[str, str] = {}
        self._is_scheduler_job_next = False
        self._cycle_began = 0.0

    def feed(self, pipeline: HostPipeline, blocks: Iterator[Block]) -> None:
        for block in blocks:
            self._read(block)
            pipeline.take(block.batch)
            self._take_reasons(pipeline.advance(block.horizon))
        self._take_reasons(pipeline.advance(math.inf))
        self._starters.finish()

    def _read(self, block: Block) -> None:
        daemon, until, self._dialect = block.batch.daemon, self._selection.until, block.dialect
        first, last = self.spans.get(daemon, (math.inf, 0.0))
        self.spans[daemon] = min(first, block.began or math.inf), min(max(last, block.batch.last_line), until)
        events = (each for each in block.batch.events if each.time <= until)
        if daemon in ("startd", "starter"):
            self._starters.take(events, block.dialect)
        else:
            for event in events:
                self._take(event)

    def _take(self, event: Event) -> None:
        fact, job = event.fact, event.job
        if isinstance(fact, JobStep):
            self._take_step(event, fact)
        elif isinstance(fact, ClaimFailure):
            if fact.stage in ("activate", "reconnect"):
                step = self._step(event, What.LOST if fact.stage == "reconnect" else What.REFUSED)
                self._keep(job_in(step.text[: step.header]), step)
        elif isinstance(fact, Banner) and event.origin.daemon == "schedd":
            self.restarts.append(event.time)
        elif isinstance(fact, CycleStarted):
            self._cycle_began = event.time
        elif isinstance(fact, CycleFinished):  # What this cycle has not said again is over.
            said, self.last_cycle = self.hindrances.items(), self._cycle_began
            self.hindrances = {key: s for key, s in said if s.daemon != "negotiator" or s.time >= self._cycle_began}
        elif isinstance(fact, JobsWaiting):
            self._take_hindrance(event, fact.limit.lower() or NOT_MATCHED)
        elif isinstance(fact, Match | MatchRejection):
            self._take_request(event, fact.reason if isinstance(fact, MatchRejection) else "")
        elif not job or not self._selection.has_cluster(job.partition(".")[0]):
            return
        elif isinstance(fact, Claim | JobOwned) and not event.peer:
            self._take_claim(event, What.STARTED if isinstance(fact, Claim) else What.OFFERED)
        elif isinstance(fact, Claim | ParallelRun):
            self._keep(job, self._step(event, What.ACCEPTED if isinstance(fact, Claim) else What.PARALLEL))
        elif isinstance(fact, JobExit):
            status = None if fact.outcome == "signal" else fact.status
            self._keep(job, self._step(event, What.EXITED)._replace(status=status, signal=fact.signal))
        elif isinstance(fact, RunResumed):
            self._keep(job, self._step(event, What.RECONNECTED))
        elif isinstance(fact, RunEnded):
            problem = "" if fact.only_early else fact.problem
            reason = fact.stage or problem_named(problem).hold
            self._keep(job, self._step(event, fact.how)._replace(problem=problem, reason=reason))
        elif isinstance(fact, JobFailure) and fact.reason == "held" and not fact.problem:
            self._keep(job, self._step(event, What.HELD_AFTER_RUN))

    def _take_step(self, event: Event, fact: JobStep) -> None:
        what, job = fact.what, event.job
        if what == What.SCHEDULER:
            self._is_scheduler_job_next = True
        elif what == What.RECORDED:
            if self._is_scheduler_job_next:
                self._keep(job, self._step(event, What.SCHEDULER))
            self._is_scheduler_job_next = False
        elif what in (What.POOL_FULL, What.CEILING):
            self._take_hindrance(event, what)
        elif what == What.SHADOW_DIED:
            step = self._step(event, what)
            self._keep(self._job_of_shadow.pop(pid_in(step.message), ""), step)
        elif not self._selection.has_cluster(job.partition(".")[0]):
            return
        elif what == What.UNCLAIMED:
            self._take_claim(event, what)
        else:
            self._keep(job, self._step(event, what)._replace(status=fact.status, signal=fact.signal))

    def _take_claim(self, event: Event, what: str) -> None:
        step = self._step(event, what)
        worker, owner = claim_in(step.message)
        if owner := owner.partition("@")[0]:
            self.owners[event.job.partition(".")[0]] = owner
            if what != What.UNCLAIMED:
                self.hindrances.pop((owner, NOT_MATCHED), None)
        self._keep(event.job, step._replace(peer=worker))

    def _take_request(self, event: Event, rejected_for: str) -> None:
        step, cluster = self._step(event, What.REJECTED if rejected_for else What.MATCHED), event.job.partition(".")[0]
        step = step._replace(peer=access_point_in(step.message), reason=rejected_for or What.MATCHED)
        self.access_points.update(filter(None, [step.peer]))
        if self._selection.has_cluster(cluster):
            self.last_requests[step.peer, cluster] = event.job, step
            self._keep(event.job, step)

    def _take_hindrance(self, event: Event, reason: str) -> None:
        step = self._step(event, What.HINDERED)._replace(reason=reason)
        self.hindrances[submitter_in(step.message), reason] = step

    def _take_reasons(self, derived: list[Event]) -> None:
        for event in derived:
            if isinstance(fact := event.fact, JobHold) and fact.problem:
                step = self._step(event, What.HOLD_REASON)
                self._keep(event.job, step._replace(problem=fact.problem, reason=fact.reason))

    def _step(self, event: Event, what: str) -> Step:
        return Step.of(event, what, self._host, self._dialect)

    def _keep(self, job: str, step: Step) -> None:
        if not job or not self._selection.has_id(job):
            return
        if step.what in (What.STARTED, What.LOCAL):
            self._job_of_shadow[pid_in(step.message)] = job
        elif step.what == What.CLOSED:
            self._job_of_shadow.pop(pid_in(step.message), None)
        self._steps.add(job, step)
