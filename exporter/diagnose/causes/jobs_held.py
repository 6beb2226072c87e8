"""Jobs that are held, or that fail wherever they run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from exporter.diagnose import failed_runs, wording
from exporter.diagnose.failed_runs import LEAD, by_problem, problem_of
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import HostError, JobHold
from exporter.events.notes import RunLost
from exporter.model.episodes import MANY, Episode
from exporter.model.host import HostEpisode
from exporter.model.incidents import goes_on, hosts_of, span, total
from exporter.model.period import Period
from exporter.model.pool import Pool
from exporter.model.runs.problems import ALSO_HARMLESS, ENDED_BADLY, PROBLEMS, Blame

_LEAST_UNHELD, _SHARE_UNHELD = 5, 0.5  # Jobs that only end badly are the user's business, unless most do.
_MAX_REASONS = 5


def propose(pool: Pool) -> Iterator[Explanation]:
    on_shadows = pool.episodes(RunLost, where=lambda each: each.daemon != "starter")
    for group in pool.incidents([*failed_runs.on_starters(pool), *on_shadows, *pool.episodes(JobHold)]):
        yield from _of_incident(pool, group)


def _of_incident(pool: Pool, group: list[HostEpisode]) -> Iterator[Explanation]:
    held = [one for one in group if one.episode.kind is JobHold]
    on_starters = [one for one in group if one.episode.daemon == "starter"]
    lost = [one for one in group if one.episode.daemon == "shadow" and problem_of(one.episode) not in ALSO_HARMLESS]
    failures = max(on_starters, lost, key=total)  # Both sides see most of them.
    problems = by_problem(failures)
    ended, runs = sum(problems[name] for name in ENDED_BADLY), failed_runs.runs_around(pool, *span(group))
    # Any other failure ends in a hold, which the worker's logs alone do not show.
    if failed_runs.stand_out(holds := max(total(held), problems.total() - ended), runs):
        reasons = _apart_from_exits(failures)
        told = failed_runs.why_held(pool, held, on_starters) if held else (by_problem(reasons), reasons)
        yield _explain(pool, _apart_from_exits(group), held, *told)
        # A job that ends badly can also be held, as for the output that it has not made.
        ended -= holds
        group, failures = _exits(group), _exits(failures)
    if ended >= max(_LEAST_UNHELD, _SHARE_UNHELD * runs):
        yield _explain(pool, group, [], by_problem(failures), failures)
    else:
        yield Explanation(rests_on=group)


def _exits(group: list[HostEpisode]) -> list[HostEpisode]:
    return [one for one in group if problem_of(one.episode) in ENDED_BADLY]


def _apart_from_exits(group: list[HostEpisode]) -> list[HostEpisode]:
    return [one for one in group if problem_of(one.episode) not in ENDED_BADLY]


def _explain(
    pool: Pool, group: list[HostEpisode], held: list[HostEpisode], problems: Counter[str], shown: list[HostEpisode]
) -> Hypothesis:
    start, end = span(group)
    why = "; ".join(f"{number:,} because {PROBLEMS[name].words}" for name, number in problems.most_common(_MAX_REASONS))
    why += "; and others" if len(problems) > _MAX_REASONS else ""
    why = f", because {PROBLEMS[next(iter(problems))].words}" if len(problems) == 1 else f": {why}"
    workers = hosts_of(one for one in shown if one.episode.daemon == "starter")
    seen = pool.names.machines(one for one in shown if one.episode.daemon != "starter")
    names = list(dict.fromkeys([*(host.full_name for host in workers), *seen]))
    submit_hosts = hosts_of(one for one in (*held, *group) if one.episode.daemon != "starter") or [
        host for host in pool.hosts if host.was_up("schedd")
    ]
    is_widespread = len(names) > 1 or MANY in names
    blames = {PROBLEMS[name].blame for name in problems}
    what = f"HTCondor held {counted(total(held), 'job')} on {wording.names(held)}"
    short = [one for host in submit_hosts for one in pool.on(host, start - LEAD, end + LEAD, _is_about_a_users_file)]
    on_workers = hosts_of(one for one in group if one.episode.daemon == "starter")
    return Hypothesis(
        rests_on=[*held, *group],
        explains=[*short, *failed_runs.fallout(pool, on_workers, start, end, failed_runs.given_up(group))],
        summary=wording.sentences(
            f"{what if held else counted(problems.total(), 'run') + ' failed'}{why}.",
            f"They fail on {listed(names)}, so no single worker is to blame."
            if is_widespread and Blame.WORKER not in blames
            else "",
        ),
        impact=Impact.JOBS,
        period=Period(*span([*held, *shown]), goes_on([*held, *shown], pool.now)),
        lines=failed_runs.first_of_each(shown)[:_MAX_REASONS],
        culprit=Culprit(next(iter(submit_hosts), None)),
        doubt="These logs show only one worker's failures, so it may be at fault where the reason is not the job's own."
        if not is_widespread and blames - {Blame.JOB}
        else "",
        variants=["not_held"]
        if problems.keys() <= {*ENDED_BADLY}
        else [
            *(name for name in ("policy", "memory") if name in problems),
            *(["untold"] if "" in problems else []),
            "held",
        ],
    )


def _is_about_a_users_file(episode: Episode) -> bool:
    return episode.kind is HostError and episode.daemon == "shadow" and episode.reason in ("disk", "storage")
