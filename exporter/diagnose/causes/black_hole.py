"""Workers on which jobs fail, for a reason of those workers'. The model has judged them, and this tells the story."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import failed_runs, wording
from exporter.diagnose.failed_runs import AFTERWARDS, LEAD, by_problem, problem_of, together, worker_of
from exporter.diagnose.hypothesis import Culprit, Explanation, FailingWorker, Hypothesis, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import HostError, JobFailure, JobHold
from exporter.model.episodes import Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import total
from exporter.model.period import Period
from exporter.model.pool import Pool
from exporter.model.runs.problems import ALSO_HARMLESS, ENDED_BADLY, problem_named
from exporter.model.runs.spells import Grounds, Suspicion

_SLACK = 3  # The schedd may have so many more exceptions than the workers have failures.
_MAX_NAMED = 10
_VARIANTS = {
    "scratch": "execute",
    "worker_write": "execute",
    "wrapper": "wrapper",
    "quick_exit": "wrapper",
    "container": "container",
    "signal": "signal",
}
_DOUBTS = {
    Grounds.SAME_JOBS_EARLIER: "None of those jobs has begun elsewhere since, so the jobs may have broken meanwhile. "
    "One more run of them on another worker would settle that.",
    Grounds.EVERY_CLUSTER: "None of those jobs has run elsewhere, so they may all be broken. One run of them on "
    "another worker would settle that.",
}


def propose(pool: Pool) -> Iterator[Explanation]:
    """A rack that fails alike is one finding."""
    by_worker: dict[Host, list[Suspicion]] = defaultdict(list)
    for each in pool.left(pool.suspicions):
        if each.blames_worker:
            by_worker[worker_of(pool, each)].append(each)
    alike: dict[tuple[str, bool], list[Suspicion]] = defaultdict(list)
    for worker, own in by_worker.items():
        for spell in together(own, pool.timers.gap):
            problem = why_it_fails(pool, worker, spell)
            alike["exit" if problem == "quick_exit" else problem, still_fails(pool, spell)] += spell
    for (_, ongoing), found in alike.items():
        yield from (_explain(pool, group, ongoing) for group in together(found, pool.timers.gap))


def still_fails(pool: Pool, spell: list[Suspicion]) -> bool:
    """Whoever has seen the worker run well after the last failure knows best."""
    last = max(each.last for each in spell)
    latest = [each for each in spell if last - each.last <= LEAD]
    return all(each.goes_on(pool.now) for each in latest)


def why_it_fails(pool: Pool, worker: Host, spell: list[Suspicion]) -> str:
    """The access point may see only that jobs come back, while the starter says why."""
    seen = max(spell, key=lambda each: (each.problem not in ALSO_HARMLESS, each.failed)).problem
    if seen not in (*ALSO_HARMLESS, "starter", "input", "output"):
        return seen
    start, end = min(each.first for each in spell) - LEAD, max(each.last for each in spell)
    own = (
        HostEpisode(worker, each) for each in worker.episodes if each.kind is JobFailure and each.overlaps(start, end)
    )
    told = by_problem(one for one in own if one.episode.daemon == "starter").most_common(1)
    return told[0][0] if told and told[0][0] not in ENDED_BADLY else seen


def _explain(pool: Pool, group: list[Suspicion], ongoing: bool) -> Explanation:
    behind = failed_runs.behind(pool, group)
    episodes = pool.left(behind)
    if behind and not episodes:  # Something else, such as a startd that crashed, explains these failures.
        return Explanation(rests_on=group)
    failed, runs = _counts(pool, group)
    # The first to fail stays in front, so that the finding keeps its id.
    began = {worker_of(pool, each): each.first for each in sorted(group, key=lambda each: -each.first)}
    workers = sorted(failed, key=lambda worker: (began[worker], worker.name))
    names = [worker.full_name for worker in workers]
    problem = why_it_fails(pool, workers[0], [each for each in group if worker_of(pool, each) is workers[0]])
    on_starters = [one for one in episodes if one.episode.daemon == "starter"]
    start, end = min(each.first for each in group), max(each.last for each in group)
    # A worker remembers only its latest runs one by one.
    own = [one for one in on_starters if problem_of(one.episode) == problem]
    if not any(pool.suspicions[each] for each in group) and (earlier := total(own) - failed.total()) > 0:
        failed[workers[0]] += earlier
        runs, start = runs + earlier, min(start, *(each.first.time for _, each in own))
    read = [worker for worker in workers if worker.logged]
    short = [one for worker in read for one in pool.on(worker, start - LEAD, end + LEAD, _is_shortage_of_jobs)]
    unsure = [
        each
        for each in pool.suspicions
        if not each.blames_worker and worker_of(pool, each) in failed and each.first <= end and start <= each.last
    ]
    best = _surest(group)
    doubt, held = _DOUBTS.get(best.grounds, ""), total(episodes, JobHold)
    where = f"{len(names):,} workers ({listed(names, _MAX_NAMED)})" if names[1:] else f"the worker {names[0]}"
    return Hypothesis(
        rests_on=[*group, *own, *(one for one in episodes if one.episode.daemon == "shadow")],
        explains=[
            *episodes,
            *unsure,
            *short,
            *_exceptions(pool, start, end, failed.total()),
            *failed_runs.fallout(pool, read, start, end, failed_runs.given_up(behind)),
        ],
        summary=wording.sentences(
            f"On {where}, {failed.total():,} of {counted(runs, 'run')} failed, because {problem_named(problem).words}.",
            failed_runs.how_they_ended(group),
            _comparison(best),
            f"{counted(held, 'job')} went on hold." if held else "",
            _since(group, ongoing, several=bool(names[1:])),
        ),
        impact=Impact.DAEMON,
        period=Period(start, end, ongoing),
        lines=[*failed_runs.first_of_each(own)[:1], best.line, *(each.first for _, each in short[:1])],
        culprit=Culprit(workers[0], "starter"),
        also_on=workers[1:],
        workers=_each_worker(pool, group, workers, failed),
        doubt=doubt,
        wanted=wording.would_show("The worker's", ["starter"], workers[:1], "what went wrong"),
        variants=[
            *(["unsure"] if doubt else []),
            *(["drain"] if ongoing else []),
            *(["several"] if ongoing and names[1:] else []),
            *filter(None, [_VARIANTS.get(problem)]),
        ],
        blanks={"host": names[0]},
    )


def _surest(group: list[Suspicion]) -> Suspicion:
    return min(group, key=lambda each: list(Grounds).index(each.grounds))


def _each_worker(pool: Pool, group: list[Suspicion], workers: list[Host], failed: Counter[Host]) -> list[FailingWorker]:
    spells: dict[Host, list[Suspicion]] = {worker: [] for worker in workers}
    for each in group:
        spells[worker_of(pool, each)].append(each)
    found = []
    for worker, own in spells.items():
        remembered, runs = _counts(pool, own)
        good = runs - remembered.total()
        verdict = replace(_surest(own), problem=why_it_fails(pool, worker, own))
        found.append(
            FailingWorker(worker, failed[worker], failed[worker] + good, verdict, max(each.last for each in own))
        )
    return found


def _counts(pool: Pool, group: list[Suspicion]) -> tuple[Counter[Host], int]:
    """Each worker's failures, and the runs of all. A worker's own logs tell of the same runs as the access points'."""
    sides: dict[Host, dict[bool, list[Suspicion]]] = defaultdict(lambda: defaultdict(list))
    for each in group:
        sides[worker_of(pool, each)][pool.suspicions[each] is None].append(each)
    told = {
        worker: max(side.values(), key=lambda all_: sum(each.failed for each in all_)) for worker, side in sides.items()
    }
    failed = Counter({worker: sum(each.failed for each in spells) for worker, spells in told.items()})
    return failed, sum(each.runs for spells in told.values() for each in spells)


def _comparison(best: Suspicion) -> str:
    well, tried = best.well_elsewhere, best.well_elsewhere + best.failed_elsewhere
    if best.grounds is Grounds.EVERY_CLUSTER:
        return "It fails cluster after cluster."
    if best.grounds is Grounds.SAME_OWNER:
        return f"It fails cluster after cluster, while {well:,} of {tried:,} by the same owners went well elsewhere."
    if not well:
        return ""
    jobs = failed_runs.clusters([best]) or "the jobs"
    return f"On other workers, {well:,} of {counted(tried, 'run')} of {jobs} that were compared went well."


def _since(group: list[Suspicion], ongoing: bool, *, several: bool) -> str:
    latest: dict[str, Suspicion] = {
        each.worker: each for each in sorted(group, key=lambda each: (each.last, each.good_since))
    }
    good = sum(each.good_since for each in latest.values())
    subject = "The failing workers have" if several else "The worker has"
    if good and not (ongoing and good >= max(each.good_needed for each in latest.values())):
        return f"{subject} had {counted(good, 'good run')} since" + (", too few to tell." if ongoing else ".")
    if ongoing and all(each.runs_others_well for each in group):
        return "Other jobs run well there, so these probably need something that is missing."
    if ongoing:
        return f"{'They take' if several else 'It takes'} jobs that then do not get done."
    return f"{subject} had no good run since, so nothing shows a repair."


def _exceptions(pool: Pool, start: float, end: float, failed: int) -> list[HostEpisode]:
    """A shadow ends with an exception when its starter dies."""

    def is_one(each: Episode) -> bool:
        fact = each.fact
        is_exception = isinstance(fact, JobFailure) and fact.reason == "shadow" and not (fact.signal or fact.status)
        return is_exception and each.overlaps(start, end + AFTERWARDS)

    found = pool.episodes(JobFailure, where=is_one)
    return found if total(found) <= failed + _SLACK else []


def _is_shortage_of_jobs(episode: Episode) -> bool:
    return (
        episode.kind is HostError and episode.daemon in ("starter", "startd") and episode.reason in ("disk", "storage")
    )
