"""Jobs that fail wherever they run, or on the access point's side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.diagnose.runs import failed_runs
from exporter.diagnose.runs.failed_runs import AFTERWARDS, LEAD, ONLY_IF_USUAL, PROBLEMS, Blame, by_problem, problem_of
from exporter.events.families import HostError, JobFailure
from exporter.events.notes import RunLost
from exporter.model.episodes import Episode
from exporter.model.host import HostEpisode
from exporter.model.incidents import goes_on, hosts_of, span, total
from exporter.model.period import Period
from exporter.model.pool import Pool

_SHARE = 0.05  # A large access point always has a few holds.
_MANY = 100
_LEAST_UNHELD, _SHARE_UNHELD = 5, 0.5  # Jobs that only end badly are the user's business, unless most do.
_MAX_REASONS = 5


def propose(pool: Pool) -> Iterator[Explanation]:
    found = [
        *failed_runs.on_starters(pool),
        *pool.episodes(RunLost),
        *pool.episodes(JobFailure, where=lambda each: each.reason == "held"),
    ]
    for group in pool.incidents(found):
        held = [one for one in group if one.episode.reason == "held"]
        on_starters = [one for one in group if one.episode.kind is JobFailure and one not in held]
        lost = [one for one in group if one.episode.kind is RunLost and problem_of(one.episode) not in ONLY_IF_USUAL]
        on_shadows = [one for one in lost if one.episode.daemon == "shadow"]
        by_workers = [one for one in lost if one.episode.daemon == "starter"]
        # Both sides see most failures, so only the one that saw more tells the reasons.
        reasons = max(on_starters, on_shadows, by_workers, key=total) or [
            one for one in held if problem_of(one.episode)
        ]
        start, end = span(group)
        runs = max(
            sum(host.runs_begun(daemon, start - LEAD, end + AFTERWARDS) for host in pool.hosts)
            for daemon in ("starter", "shadow", "schedd")
        )
        if _is_trouble(total(held), by_problem(reasons), runs):
            yield _explain(pool, group, held, reasons)
        else:
            yield Explanation(rests_on=group)


def _is_trouble(held: int, problems: Counter[str], runs: int) -> bool:
    """Failures other than a quick exit end in a hold, which the worker's logs alone do not show."""
    lost = max(held, problems.total() - problems["quick_exit"])
    if lost >= _MANY or lost >= max(_SHARE * runs, 2 if runs > 2 else 1):
        return True
    return problems["quick_exit"] >= max(_LEAST_UNHELD, _SHARE_UNHELD * runs)


def _explain(pool: Pool, group: list[HostEpisode], held: list[HostEpisode], reasons: list[HostEpisode]) -> Hypothesis:
    start, end = span(group)
    problems = by_problem(reasons)
    if held:
        del problems["quick_exit"]
        problems += Counter({"": total(held) - problems.total()})
    why = "; ".join(f"{number:,} because {PROBLEMS[name].words}" for name, number in problems.most_common(_MAX_REASONS))
    why += "; and others" * (len(problems) > _MAX_REASONS)
    why = f", because {PROBLEMS[next(iter(problems))].words}" if len(problems) == 1 else f": {why}"
    workers = hosts_of(one for one in group if one.episode.daemon == "starter")
    names = list(
        dict.fromkeys(
            [
                *(host.full_name for host in workers),
                *pool.names.machines(one for one in reasons if one.episode.kind is RunLost),
            ]
        )
    )
    submit_hosts = hosts_of([*held, *(one for one in group if one.episode.daemon == "shadow")]) or [
        host for host in pool.hosts if host.was_up("schedd")
    ]
    unsure = len(names) < 2 and any(PROBLEMS[name].blame is not Blame.JOB for name in problems)
    of_workers = any(PROBLEMS[name].blame is Blame.WORKER for name in problems)
    what = (
        f"HTCondor held {counted(total(held), 'job')} on {wording.names(held)}"
        if held
        else f"{counted(problems.total(), 'run')} failed"
    )
    if held and problems.total() > total(held):
        what += f", and {counted(problems.total(), 'run')} failed"
    short = [one for host in submit_hosts for one in pool.on(host, start - LEAD, end + LEAD, _is_about_a_users_file)]
    return Hypothesis(
        rests_on=[*held, *group],
        explains=[*short, *failed_runs.fallout(pool, workers, start, end)],
        summary=wording.sentences(
            f"{what}{why}.",
            f"They fail on {listed(names)}, so no single worker is to blame." if names[1:] and not of_workers else "",
        ),
        impact=Impact.JOBS,
        period=Period(start, end, goes_on([*held, *reasons], pool.now)),
        lines=failed_runs.first_of_each([one for one in reasons if problem_of(one.episode) in problems])[:_MAX_REASONS],
        culprit=Culprit(next(iter(submit_hosts), None)),
        doubt="These logs show only one worker's failures, so it may be at fault where the reason is not the job's own."
        if unsure
        else "",
        variants=["not_held"] if set(problems) == {"quick_exit"} else ["policy"] * ("policy" in problems) + ["held"],
    )


def _is_about_a_users_file(episode: Episode) -> bool:
    return episode.kind is HostError and episode.daemon == "shadow" and episode.reason in ("disk", "storage")
