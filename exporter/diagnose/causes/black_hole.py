"""A worker on which jobs fail, for a reason of that worker's."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.diagnose.runs import failed_runs, suspects
from exporter.diagnose.runs.failed_runs import AFTERWARDS, LEAD, ONLY_IF_USUAL, PROBLEMS, problem_of
from exporter.diagnose.runs.suspects import Suspect
from exporter.events.families import HostError, JobFailure
from exporter.events.notes import RunLost
from exporter.model.episodes import Episode
from exporter.model.host import HostEpisode
from exporter.model.incidents import span, total
from exporter.model.period import Period
from exporter.model.pool import Pool

_SLACK = 3  # The schedd may have so many more than the workers show.
_STAYS_FOR = 3600.0  # A black hole that gets no more jobs is still one.

_VARIANTS = {
    "scratch": "execute",
    "worker_write": "execute",
    "wrapper": "wrapper",
    "quick_exit": "wrapper",
    "container": "container",
}


def propose(pool: Pool) -> Iterator[Hypothesis]:
    found = suspects.find(pool)
    guilty = [(each, doubt) for each in found if (doubt := suspects.doubt(pool, each, found)) is not None]
    for suspect, doubt in guilty:
        yield _explain(pool, suspect, doubt, [each for each, _ in guilty])


def _explain(pool: Pool, suspect: Suspect, doubt: str, guilty: list[Suspect]) -> Hypothesis:
    name, host, problem, failures, start, end, failed, runs, well_since = suspect
    lost = pool.episodes(
        RunLost,
        where=lambda each: (
            each.overlaps(start - LEAD, end + AFTERWARDS)
            and each.first.time >= start - pool.timers.gap
            and failed_runs.may_be_the_workers(each)
            and suspect.is_peer_of(pool, each)
        ),
    )
    short = pool.on(host, start - LEAD, end + LEAD, _is_shortage_of_jobs) if host else []
    at_once = [each for each in guilty if each.start <= end + AFTERWARDS and start <= each.end + AFTERWARDS]
    holds, held = _holds(pool, suspect, at_once)
    died = failed_runs.on_schedds(pool, "shadow", start, end + AFTERWARDS)
    exceptions = [one for one in died if isinstance(one.episode.fact, JobFailure) and not one.episode.fact.signal]
    if total(exceptions) > sum(each.failed for each in at_once) + _SLACK:
        exceptions = []
    # Users' failures run through the burst, and would otherwise make a second suspect of it.
    among = (
        pool.on(host, start, end, lambda each: each.kind is JobFailure and problem_of(each) == problem) if host else []
    )
    fallout = failed_runs.fallout(pool, [host] if host else [], start, end)
    how_many = f"{failed:,} of {counted(runs, 'run')}" if runs else f"{counted(failed, 'run')}, nearly all that it got,"
    by_status = {
        each.fact.status: each.first
        for _, each in failures[::-1]
        if isinstance(each.fact, JobFailure) and each.fact.status
    }
    statuses = sorted(by_status)
    return Hypothesis(
        rests_on=failures,
        explains=[*failures, *among, *lost, *short, *holds, *exceptions, *fallout],
        summary=wording.sentences(
            f"On the worker {name}, {how_many} failed, because {PROBLEMS[problem].words}.",
            f"The jobs' status was {listed(map(str, statuses))}." if statuses and problem == "quick_exit" else "",
            f"{counted(held, 'job')} went on hold." if held else "",
            "Runs have gone well there since." if well_since else "It takes jobs that then do not get done.",
        ),
        impact=Impact.DAEMON,
        period=Period(*span(failures), not well_since and pool.now - end <= _STAYS_FOR),
        lines=[
            *failed_runs.first_of_each(failures)[:2],
            *(map(by_status.__getitem__, statuses[:4]) if problem == "quick_exit" else ()),
            *(each.first for _, each in short[:1]),
        ],
        culprit=Culprit(host or pool.names.any_host(name), "starter"),
        doubt=doubt,
        wanted="" if runs else wording.would_show("The worker's", ["starter"], [host], "what went wrong"),
        variants=[
            each for each in ("unsure" * bool(doubt), "drain" * (not well_since), _VARIANTS.get(problem)) if each
        ],
        blanks={"host": name},
    )


def _is_shortage_of_jobs(episode: Episode) -> bool:
    return (
        episode.kind is HostError and episode.daemon in ("starter", "startd") and episode.reason in ("disk", "storage")
    )


def _holds(pool: Pool, suspect: Suspect, at_once: list[Suspect]) -> tuple[list[HostEpisode], int]:
    """The schedd does not say where a job failed. Its holds go with these runs if other failures leave most of them."""
    holds = failed_runs.on_schedds(pool, "held", suspect.start, suspect.end + AFTERWARDS)
    if not holds:
        return [], 0
    start, end = span(holds)

    def is_other(one: HostEpisode) -> bool:
        problem = problem_of(one.episode)
        if not one.episode.overlaps(start - LEAD, end) or problem in ("quick_exit", "starter", *ONLY_IF_USUAL):
            return False
        return not failed_runs.may_be_the_workers(one.episode) or not any(
            one.host is each.host or each.is_peer_of(pool, one.episode) for each in at_once
        )

    sides = (failed_runs.on_starters(pool), pool.episodes(RunLost))
    rest = total(holds) - max(total(filter(is_other, side)) for side in sides)
    if total(holds) / 2 < rest <= sum(each.failed for each in at_once) + _SLACK:
        return holds, min(rest, suspect.failed)
    return [], 0
