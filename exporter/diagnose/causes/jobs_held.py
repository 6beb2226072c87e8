"""Jobs that fail wherever they run, or on the access point's side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, hosts_of, incidents, span, total
from exporter.diagnose.cause import Cause, Turn, Variant, joined
from exporter.diagnose.clues import failed_runs
from exporter.diagnose.clues.failed_runs import AFTERWARDS, LEAD, ONLY_IF_USUAL, PROBLEMS, Blame, by_problem, problem_of
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import HostError, JobFailure
from exporter.events.notes import RunLost
from exporter.model.episodes import Episode

_SHARE = 0.05  # A large access point always has a few holds.
_MANY = 100
_LEAST_UNHELD, _SHARE_UNHELD = 5, 0.5  # Jobs that only end badly are the user's business, unless most do.
_MAX_REASONS = 5

_POLICY = Variant(
    when="a hold policy applies",
    steps=(
        "On {host}, `condor_config_val -dump SYSTEM_PERIODIC_HOLD` shows the site's policy.",
        "On a worker, `condor_config_val -dump WANT_HOLD` shows that worker's own.",
    ),
)
_HELD = Variant(
    when="the jobs are held",
    steps=(
        "On {host}, `condor_q -allusers -hold -af Owner HoldReasonCode | sort | uniq -c` shows whose jobs are held, "
        "and `condor_q -allusers -hold` why.",
        "Tell the owners. Once the cause is gone, each can release their own jobs with `condor_release -all`.",
    ),
)
_NOT_HELD = Variant(
    when="the jobs end with an error, and are not held",
    steps=(
        "On {host}, `condor_history -limit 50 -constraint 'ExitCode != 0' -af:j Owner ExitCode Err` shows whose they "
        "are, and their error files. Tell the owners.",
    ),
)


def _find(case: Case) -> Iterator[Finding]:
    found = [
        *failed_runs.on_starters(case),
        *case.unexplained(RunLost),
        *case.unexplained(JobFailure, where=lambda each: each.reason == "held"),
    ]
    for group in incidents(case, found):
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
            sum(host.runs_begun(daemon, start - LEAD, end + AFTERWARDS) for host in case.hosts)
            for daemon in ("starter", "shadow", "schedd")
        )
        if _is_trouble(total(held), by_problem(reasons), runs):
            yield _explain(case, group, held, reasons)
        else:
            case.explain(group)


def _is_trouble(held: int, problems: Counter[str], runs: int) -> bool:
    """Failures other than a quick exit end in a hold, which the worker's logs alone do not show."""
    lost = max(held, problems.total() - problems["quick_exit"])
    if lost >= _MANY or lost >= max(_SHARE * runs, 2 if runs > 2 else 1):
        return True
    return problems["quick_exit"] >= max(_LEAST_UNHELD, _SHARE_UNHELD * runs)


def _explain(case: Case, group: list[HostEpisode], held: list[HostEpisode], reasons: list[HostEpisode]) -> Finding:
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
                *case.machines(one for one in reasons if one.episode.kind is RunLost),
            ]
        )
    )
    submit_hosts = hosts_of([*held, *(one for one in group if one.episode.daemon == "shadow")]) or [
        host for host in case.hosts if host.was_up("schedd")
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
    short = [one for host in submit_hosts for one in case.on(host, start - LEAD, end + LEAD, _is_about_a_users_file)]
    return Finding(
        wording.sentences(
            f"{what}{why}.",
            f"They fail on {listed(names)}, so no single worker is to blame." if names[1:] and not of_workers else "",
        ),
        Impact.JOBS,
        case.goes_on([*held, *reasons]),
        case.explain([*held, *group, *short, *failed_runs.fallout(case, workers, start, end)]),
        failed_runs.first_of_each([one for one in reasons if problem_of(one.episode) in problems])[:_MAX_REASONS],
        submit_hosts[:1],
        "These logs show only one worker's failures, so it may be at fault where the reason is not the job's own."
        if unsure
        else "",
        variant=_NOT_HELD
        if set(problems) == {"quick_exit"}
        else joined(_POLICY if "policy" in problems else None, _HELD),
        host=submit_hosts[0].name if submit_hosts else "",
        daemon="schedd",
    )


def _is_about_a_users_file(episode: Episode) -> bool:
    return episode.kind is HostError and episode.daemon == "shadow" and episode.reason in ("disk", "storage")


CAUSE = Cause(
    id="jobs_held",
    title="Jobs fail wherever they run",
    meaning=(
        "Jobs are held, or end at once, for a reason of their own or on the access point's side. No worker is at fault."
    ),
    find={Turn.JOBS: _find},
    variants=(_HELD, _POLICY, _NOT_HELD),
    unnamed={"host": "the access point"},
    steps=(),
)
