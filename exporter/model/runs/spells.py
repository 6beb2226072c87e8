"""A spell is a worker's runs from one that fails until it has run well again. A healthy worker has none."""

from __future__ import annotations

import math
from dataclasses import field, replace
from enum import StrEnum

from exporter.events.event import Event
from exporter.model.runs.clusters import SEVERAL
from exporter.model.runs.problems import Blame, problem_named
from exporter.model.timers import MOMENT
from exporter.records import dataclass

MENDED_AFTER = 3  # So many good runs in a row end a spell, unless the worker fails only some.
STAYS_FOR = 3600.0  # A black hole that gets no more jobs is still one for this long.
MAX_CLUSTERS = 24  # A spell tells so many clusters apart, which is more than a verdict needs.
_MAX_WAYS = 4
_LUCK = 0.01  # A worker that fails only some runs passes for mended with at most this chance.


class Grounds(StrEnum):
    """Why a worker is blamed. The surer grounds come first."""

    NONE = "none"  # There is nothing to compare, so neither it nor the jobs are.
    OWN_FAULT = "own_fault"  # It fails in a way that only a worker can.
    SAME_JOBS = "same_jobs"  # The same clusters run well elsewhere.
    SAME_OWNER = "same_owner"  # It fails cluster after cluster, while their owner's others run well elsewhere.
    SAME_JOBS_EARLIER = "same_jobs_earlier"  # They ran well, but none has begun elsewhere since it began to fail them.
    EVERY_CLUSTER = "every_cluster"  # It fails cluster after cluster, and none of them has run elsewhere.


@dataclass(frozen=True, eq=False, slots=True)
class Suspicion:
    """The verdict on a spell. It holds no owner, since it is shown where log text is not."""

    worker: str
    grounds: Grounds
    first: float
    last: float
    failed: int
    runs: int
    problem: str  # This is the commonest.
    clusters: tuple[str, ...] = ()  # These failed most often, of those that run well elsewhere if there are any.
    statuses: tuple[int, ...] = ()
    signals: tuple[int, ...] = ()
    well_elsewhere: int = 0
    failed_elsewhere: int = 0
    good_since: int = 0
    runs_others_well: bool = False
    line: Event | None = None
    good_needed: int = MENDED_AFTER

    @property
    def is_mended(self) -> bool:
        return self.good_since >= self.good_needed

    @property
    def blames_worker(self) -> bool:
        return self.grounds is not Grounds.NONE

    def goes_on(self, now: float) -> bool:
        return not self.is_mended and now - self.last <= STAYS_FOR


@dataclass(slots=True)
class Trial:
    """One cluster's runs within a spell."""

    failed: int = 0
    good: int = 0
    good_since: int = 0  # These began after the spell's last failure.
    # The cluster's controls with numbers in this range began while the worker was failing it.
    after: int = 0
    up_to: int = 0
    own_controls: int = 0  # So many of the failed runs were controls themselves.
    from_the_start: bool = False  # It failed among the cluster's first runs, so the jobs cannot have broken later.
    # The outcomes in that range are kept here, since the cluster forgets when its older controls began.
    well_elsewhere: int = 0
    failed_elsewhere: int = 0


@dataclass(slots=True)
class Spell:
    began: float  # Its earliest failed run began then.
    first: float  # The first failure came then.
    last: float = 0.0
    longest: float = 0.0  # No failed run took longer.
    failed: int = 0
    good: int = 0
    good_since: int = 0  # These show that it is mended.
    good_needed: int = MENDED_AFTER
    fails_again: bool = False  # A run failed that it had taken after its first failure.
    among: int = 0  # The host had seen so many runs in the day before the last failure.
    owner: str = ""  # This is the one owner whose jobs have failed, or SEVERAL.
    trials: dict[str, Trial] = field(default_factory=dict)
    problems: dict[str, int] = field(default_factory=dict)
    statuses: list[int] = field(default_factory=list)
    signals: list[int] = field(default_factory=list)
    retried: list[str] = field(default_factory=list)  # These jobs failed of late, and may be tried again.
    line: Event | None = None
    suspicion: Suspicion | None = None

    @property
    def patience(self) -> float:
        """A run that has lasted this long does not fail as these did."""
        return 2 * (self.longest + MOMENT)

    def trial(self, cluster: str) -> Trial:
        trial = self.trials.get(cluster) or Trial()
        if len(self.trials) < MAX_CLUSTERS:
            self.trials[cluster] = trial
        return trial

    def outlive_clusters(self) -> None:
        """Its clusters are forgotten. A blame lasts while it goes on failing, and else the next clusters are tried."""
        if verdict := self.suspicion:
            runs = verdict.runs if verdict.failed == self.failed else self.failed + self.good
            self.suspicion = replace(verdict, last=self.last, failed=self.failed, runs=runs, good_since=self.good_since)
        if not (verdict and verdict.blames_worker):
            self.trials.clear()

    @property
    def may_be_its_own(self) -> bool:
        return any(problem_named(name).blame in (Blame.WORKER, Blame.LIKELY_WORKER) for name in self.problems)

    def shows_mending(self, cluster: str, owner: str, began: float) -> bool:
        """A worker can lack what only some jobs need. So others, which may always have run well there, show nothing."""
        trial = self.trials.get(cluster)
        if began < self.last or (trial and trial.good and not trial.failed):
            return False
        return self.failed < MENDED_AFTER or self.owner in (owner, SEVERAL, "") or self.may_be_its_own

    def add_good(self, cluster: str, owner: str, began: float) -> None:
        if began < self.began - MOMENT:
            return
        trial = self.trial(cluster)
        if self.shows_mending(cluster, owner, began):
            self.good_since += 1
        if began >= self.last:
            trial.good_since += 1
        else:
            self.good, trial.good = self.good + 1, trial.good + 1

    def add_failure(self, began: float, time: float, problem: str, status: int, signal: int) -> None:
        self.good += max(self.good_since, sum(each.good_since for each in self.trials.values()))
        for each in self.trials.values():
            each.good, each.good_since = each.good + each.good_since, 0
        self.fails_again |= self.failed > 0 and began >= self.first
        self.began, self.last = min(self.began, began), max(self.last, time)
        self.failed, self.good_since, self.longest = self.failed + 1, 0, max(self.longest, time - began)
        if self.suspicion and self.suspicion.blames_worker:
            # The more of the same jobs it runs well between its failures, the less a few good runs show.
            good = sum(each.good for each in self.trials.values() if each.failed)
            by_luck = math.ceil(math.log(_LUCK, good / (good + self.failed))) if good else 0
            self.good_needed = max(MENDED_AFTER, by_luck)
        self.problems[problem] = self.problems.get(problem, 0) + 1
        for seen, way in ((self.statuses, status), (self.signals, signal)):
            if way and way not in seen and len(seen) < _MAX_WAYS:
                seen.append(way)
