"""A worker fails jobs that have run nowhere else, so nothing shows whose fault it is."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import failed_runs, wording
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import JobHold
from exporter.model.incidents import total
from exporter.model.period import Period
from exporter.model.pool import Pool
from exporter.model.runs.problems import problem_named
from exporter.model.runs.spells import Suspicion


def propose(pool: Pool) -> Iterator[Explanation]:
    unsure = (each for each in pool.left(pool.suspicions) if not each.blames_worker)
    for group in failed_runs.together(unsure, pool.timers.gap):
        yield _explain(pool, group)


def _explain(pool: Pool, group: list[Suspicion]) -> Explanation:
    behind, failed = failed_runs.behind(pool, group), sum(each.failed for each in group)
    episodes = pool.left(behind)
    start, end = group[0].first, max(each.last for each in group)
    # Where HTCondor holds the jobs, its own verdict stands.
    if (
        not episodes
        or total(behind, JobHold)
        or not failed_runs.stand_out(failed, failed_runs.runs_around(pool, start, end))
    ):
        return Explanation(rests_on=group)
    worst = max(group, key=lambda each: each.failed)
    workers = list(dict.fromkeys(failed_runs.worker_of(pool, each) for each in (worst, *group)))
    jobs, read = failed_runs.clusters(group), [each for each in workers if each.logged]
    one_of_them = f"cluster {worst.clusters[0]}" if worst.clusters else "them"
    return Hypothesis(
        rests_on=[*group, *episodes],
        explains=[*episodes, *failed_runs.fallout(pool, read, start, end, failed_runs.given_up(behind))],
        summary=wording.sentences(
            f"On {listed(each.full_name for each in workers)}, {failed:,} of "
            f"{counted(sum(each.runs for each in group), 'run')} failed, because {problem_named(worst.problem).words}.",
            failed_runs.how_they_ended(group),
            f"They are jobs of {jobs}." if jobs else "",
        ),
        impact=Impact.JOBS,
        period=Period(start, end, any(each.goes_on(pool.now) for each in group) and pool.now - end <= pool.timers.gap),
        lines=[worst.line],
        culprit=Culprit(pool.suspicions[worst]),
        also_on=workers,
        doubt="These logs have too few runs of the same jobs elsewhere, so it may be the jobs that are broken, or the "
        f"worker. One run of {one_of_them} on another worker would settle that.",
        blanks={"peer": workers[0].full_name, "cluster": "".join(worst.clusters[:1])},
    )
