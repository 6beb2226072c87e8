"""Whether a worker is at fault for its spell. This is one test: could the jobs alone have failed so often there?

The controls say how often the same jobs fail elsewhere. The worker is blamed if that rate would hardly ever give its
failures, in all the runs of a day.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from exporter.model.runs.clusters import SEVERAL, Cluster, Outcomes
from exporter.model.runs.problems import ALSO_HARMLESS, ENDED_BADLY, Blame, problem_named
from exporter.model.runs.spells import Grounds, Spell, Suspicion, Trial
from exporter.model.timers import MOMENT

FALSE_BLAMES_A_DAY = 0.01  # This is the aim for an access point of any size, where jobs fail independently.
LEAST_FAILURES = 2
_USUAL = 0.05  # However well the controls ran, this share of jobs is taken to fail anyway.
_ALIKE = 0.25  # Where one cluster of an owner's is broken, so is the next with this chance.
_PRIOR = 0.1  # This weight on each outcome says that most clusters run well, or fail, as a whole.
_SAMPLE = 64  # So many of an owner's clusters are looked at.
_BEGAN = attrgetter("began")


class OpenRun(NamedTuple):
    cluster: str
    owner: str
    began: float


class _Evidence(NamedTuple):
    log_chance: float
    grounds: Grounds
    elsewhere: Outcomes = Outcomes()


class Judge:
    def __init__(self, clusters: Mapping[str, Cluster], owners: Mapping[str, str], now: float) -> None:
        self._clusters, self._owners, self._now = clusters, owners, now

    def verdict(self, worker: str, spell: Spell, running: Sequence[OpenRun]) -> Suspicion | None:
        """The result is None if the jobs fail elsewhere too, or chance explains it."""
        lasting = [each for each in running if spell.began - MOMENT <= each.began < self._now - spell.longest - 1]
        within = [each.cluster for each in lasting if each.began < spell.last]
        runs = spell.failed + spell.good + len(within)
        trials = {name: each for name, each in spell.trials.items() if each.failed}
        runs_well = {each.cluster for each in lasting} | {
            name for name, each in spell.trials.items() if each.good or each.good_since
        }
        compared = {
            name: self._same_jobs(worker, spell, name, each, runs_well=name in runs_well)
            for name, each in trials.items()
        }
        known = {name: each for name, each in compared.items() if each}
        lone = [name for name in trials.keys() - known.keys() if self._failed_on(name) != SEVERAL]

        # Either it fails one cluster, or it fails all that it gets.
        tests = [
            _among(each, trials[name].failed, trials[name].good + within.count(name), len(trials))
            for name, each in known.items()
        ]
        of_all = _together([*known.values(), *self._same_owners(worker, spell, lone)])
        tests.append(_among(of_all, spell.failed, runs - spell.failed, 1))
        best, problem = min(tests), max(spell.problems, key=spell.problems.__getitem__)
        if _is_its_own_fault(spell, runs, _together(known.values()).elsewhere, len(lone) + len(known) < len(trials)):
            best = _Evidence(0.0, Grounds.OWN_FAULT, best.elsewhere)
        elif not spell.fails_again or best.log_chance > math.log(FALSE_BLAMES_A_DAY / spell.among):
            is_harmless = problem == "requeued" or (problem in ALSO_HARMLESS and not spell.fails_again)
            if is_harmless or 2 * spell.failed <= runs or any(self._failed_on(name) == SEVERAL for name in trials):
                return None
            best = best._replace(grounds=Grounds.NONE)
        mending = sum(self._now - each.began >= spell.patience and spell.shows_mending(*each) for each in lasting)
        telling = [name for name, each in known.items() if each.elsewhere.well > each.elsewhere.failed]
        return Suspicion(
            worker,
            best.grounds,
            spell.first,
            spell.last,
            spell.failed,
            runs,
            problem,
            tuple(sorted(filter(None, telling or trials), key=lambda name: -trials[name].failed)[:3]),
            tuple(sorted(spell.statuses)),
            tuple(sorted(spell.signals)),
            *best.elsewhere,
            spell.good_since + mending,
            any(each.good or each.good_since for each in spell.trials.values() if not each.failed),
            spell.line,
            spell.good_needed,
        )

    def _failed_on(self, name: str) -> str:
        return cluster.failed_on if (cluster := self._clusters.get(name)) else ""

    def _same_jobs(self, worker: str, spell: Spell, name: str, trial: Trial, *, runs_well: bool) -> _Evidence | None:
        """Jobs can break at any time, so only runs that began while the worker was failing them count in full.

        A row of broken jobs all land on the one free slot. So if this worker `runs_well` the rest of the cluster too,
        the good runs of other times show nothing by themselves.
        """
        cluster, begun_by = self._clusters.get(name), self._now - spell.patience
        if cluster:
            meanwhile = cluster.outcomes(trial.after, trial.up_to, begun_by)
            if meanwhile.total >= trial.well_elsewhere + trial.failed_elsewhere:
                trial.well_elsewhere, trial.failed_elsewhere = meanwhile
        choices = [(Outcomes(trial.well_elsewhere, trial.failed_elsewhere), Grounds.SAME_JOBS)]
        may_be_a_row = runs_well and not trial.well_elsewhere
        if cluster and (trial.from_the_start or (cluster.failed_on == worker and not may_be_a_row)):
            well, failed = cluster.outcomes(
                0, cluster.controls if cluster.failed_on == worker else trial.up_to, begun_by
            )
            own_others = max(0, cluster.workers.get(worker, 0) - trial.own_controls)
            is_current = trial.from_the_start or cluster.controls > trial.after
            others = Outcomes(max(0, well - own_others), max(0, failed - trial.own_controls))
            choices.append((others, Grounds.SAME_JOBS if is_current else Grounds.SAME_JOBS_EARLIER))
        found = [_Evidence(_log_chance(trial.failed, each), grounds, each) for each, grounds in choices if each.total]
        return min(found, key=lambda each: (each.log_chance, -each.elsewhere.total), default=None)

    def _same_owners(self, worker: str, spell: Spell, lone: Iterable[str]) -> Iterator[_Evidence]:
        """Clusters that ran nowhere else, as DAGMan's do, are compared with their owner's others. Each counts once."""
        failed: dict[str, int] = defaultdict(int)
        for name in lone:
            failed[self._owners.get(name, "")] += 1
        for owner, number in failed.items() if sum(failed.values()) > 1 else ():
            others = [
                (each.began, each.outcomes(0, each.controls, self._now - spell.patience))
                for each in self._sample(owner, spell)
                if each.failed_on != worker and worker not in each.workers
            ]
            controls = [each for began, each in others if began >= spell.first]
            elsewhere = Outcomes(
                sum(each.well > each.failed for each in controls),
                sum(each.well <= each.failed > 0 for each in controls),
            )
            if elsewhere.total:
                yield _Evidence(_log_chance(number, elsewhere), Grounds.SAME_OWNER, elsewhere)
                continue
            # One user can submit the same broken job many times, and ask for this worker or find only it free.
            # A pool's only worker is not chosen so, and no comparison can ever come for it.
            is_one_users = owner and len(failed) == 1 and self._has_several_workers
            is_one_users = is_one_users and not any(each.well for _, each in others)
            if _fails_in_one_way(spell) and not is_one_users and self._failing[owner] <= {worker}:
                yield _Evidence(math.log(_USUAL) + (number - 1) * math.log(_ALIKE), Grounds.EVERY_CLUSTER)

    def _sample(self, owner: str, spell: Spell) -> list[Cluster]:
        clusters = self._by_owner.get(owner, [])
        start = bisect_left(clusters, spell.began - spell.patience, key=_BEGAN)
        end = bisect_right(clusters, spell.last + spell.patience, key=_BEGAN)
        return clusters[start : end : 1 + (end - start) // _SAMPLE]

    @cached_property
    def _by_owner(self) -> dict[str, list[Cluster]]:
        """A black hole takes most clusters, which would crowd the others out of a sample."""
        found = defaultdict(list)
        for name, cluster in self._clusters.items():
            if not cluster.began_on_suspect:
                found[self._owners.get(name, "")].append(cluster)
        return {owner: sorted(clusters, key=_BEGAN) for owner, clusters in found.items()}

    @cached_property
    def _has_several_workers(self) -> bool:
        return len({worker for cluster in self._clusters.values() for worker in cluster.workers}) > 1

    @cached_property
    def _failing(self) -> dict[str, set[str]]:
        """The workers on which each owner's clusters have failed."""
        found = defaultdict(set)
        for name, cluster in self._clusters.items():
            if cluster.failed_on:
                found[self._owners.get(name, "")].add(cluster.failed_on)
        return found


def _fails_in_one_way(spell: Spell) -> bool:
    """Broken clusters fail each in its own way, and name something of their own."""
    ways = {"exit" if name in ENDED_BADLY else name for name in spell.problems}
    return len(ways) == 1 and problem_named(ways.pop()).blame is not Blame.LIKELY_JOB


def _is_its_own_fault(spell: Spell, runs: int, elsewhere: Outcomes, fails_widely: bool) -> bool:
    blames = (
        [Blame.WORKER] if fails_widely or elsewhere.failed > elsewhere.well else [Blame.WORKER, Blame.LIKELY_WORKER]
    )
    own = sum(number for name, number in spell.problems.items() if problem_named(name).blame in blames)
    return own >= LEAST_FAILURES and 2 * own > runs - spell.failed + own


def _log_chance(failures: int, elsewhere: Outcomes) -> float:
    """That so many runs in a row fail, given the controls. This is a beta-binomial, so few controls prove little."""
    failed, total = elsewhere.failed + _PRIOR, elsewhere.total + 2 * _PRIOR
    ratio = math.lgamma(failed + failures) - math.lgamma(failed) - math.lgamma(total + failures) + math.lgamma(total)
    return max(ratio, failures * math.log(_USUAL))


def _among(evidence: _Evidence, failed: int, good: int, choices: int) -> _Evidence:
    """The failures could have fallen on any of the runs, and in any of the clusters."""
    ways = math.lgamma(failed + good + 1) - math.lgamma(failed + 1) - math.lgamma(good + 1)
    return evidence._replace(log_chance=evidence.log_chance + ways + math.log(choices))


def _together(parts: Iterable[_Evidence]) -> _Evidence:
    """The strongest part gives the grounds, and the parts with those grounds the numbers."""
    ranked = sorted(parts)
    grounds = ranked[0].grounds if ranked else Grounds.NONE
    alike = [each.elsewhere for each in ranked if each.grounds is grounds]
    elsewhere = Outcomes(sum(each.well for each in alike), sum(each.failed for each in alike))
    return _Evidence(sum(each.log_chance for each in ranked), grounds, elsewhere)
