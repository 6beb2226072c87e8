"""A worker on which jobs fail, for a reason of that worker's."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, HostView, span, total
from exporter.diagnose.cause import Cause, Turn, Variant, joined
from exporter.diagnose.clues import failed_runs, suspects
from exporter.diagnose.clues.failed_runs import AFTERWARDS, LEAD, ONLY_IF_USUAL, PROBLEMS, problem_of
from exporter.diagnose.clues.suspects import Suspect
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import HostError, JobFailure
from exporter.events.notes import RunLost
from exporter.model.episodes import Episode

_SLACK = 3  # The schedd may have so many more than the workers show.
_STAYS_FOR = 3600.0  # A black hole that gets no more jobs is still one.

_DRAIN = Variant(
    when="it still takes jobs",
    steps=(
        (
            "Stop it from taking jobs: on the manager, run `condor_drain -graceful {host}`. For a glidein, have its "
            "factory retire it.",
            "Stop it from taking jobs: set `START = false` on {host}, and run `condor_reconfig` there.",
        ),
    ),
)
_UNSURE = Variant(
    when="the jobs may be at fault instead",
    steps=(
        "On the access point, `condor_history -limit 50 -af:j Owner LastRemoteHost ExitCode` shows whether the same "
        "jobs end well on other workers. If they fail there too, tell their owner, and leave {host} alone.",
    ),
)
_EXECUTE = Variant(
    when="the job's folder cannot be made or written",
    steps=(
        "On {host}, look at `df -h $(condor_config_val EXECUTE)` and `ls -ld $(condor_config_val EXECUTE)`. It must "
        "have room, and be writable for the user condor.",
    ),
)
_WRAPPER = Variant(
    when="the wrapper cannot be run, or every job ends at once",
    steps=(
        "On {host}, `condor_config_val -v USER_JOB_WRAPPER` names the script that starts each job, if there is one. "
        "Run it as a job's user, with `/bin/true` as its argument.",
    ),
)
_CONTAINER = Variant(
    when="the container runtime does not work",
    steps=(
        "On {host}, `condor_config_val -dump SINGULARITY DOCKER` shows the runtime. Check that it is installed, and "
        "runs for a job's user.",
    ),
)
_VARIANTS = {
    "scratch": _EXECUTE,
    "worker_write": _EXECUTE,
    "wrapper": _WRAPPER,
    "quick_exit": _WRAPPER,
    "container": _CONTAINER,
}


def _find(case: Case) -> Iterator[Finding]:
    """All suspects are judged before any is explained, since each is the others' comparison."""
    found = suspects.find(case)
    guilty = [(each, doubt) for each in found if (doubt := suspects.doubt(case, each, found)) is not None]
    for suspect, doubt in guilty:
        yield _explain(case, suspect, doubt, [each for each, _ in guilty])


def _explain(case: Case, suspect: Suspect, doubt: str, guilty: list[Suspect]) -> Finding:
    name, host, problem, failures, start, end, failed, runs, well_since = suspect
    lost = case.unexplained(
        RunLost,
        where=lambda each: (
            each.overlaps(start - LEAD, end + AFTERWARDS)
            and each.first.time >= start - case.timers.gap
            and failed_runs.may_be_the_workers(each)
            and suspect.is_peer_of(case, each)
        ),
    )
    short = case.on(host, start - LEAD, end + LEAD, _is_shortage_of_jobs) if host else []
    at_once = [each for each in guilty if each.start <= end + AFTERWARDS and start <= each.end + AFTERWARDS]
    holds, held = _holds(case, suspect, at_once)
    died = failed_runs.on_schedds(case, "shadow", start, end + AFTERWARDS)
    exceptions = [one for one in died if isinstance(one.episode.fact, JobFailure) and not one.episode.fact.signal]
    if total(exceptions) > sum(each.failed for each in at_once) + _SLACK:
        exceptions = []
    fallout = failed_runs.fallout(case, [host] if host else [], start, end)
    episodes = case.explain([*failures, *lost, *short, *holds, *exceptions, *fallout])
    how_many = f"{failed:,} of {counted(runs, 'run')}" if runs else f"{counted(failed, 'run')}, nearly all that it got,"
    by_status = {
        each.fact.status: each.first
        for _, each in failures[::-1]
        if isinstance(each.fact, JobFailure) and each.fact.status
    }
    statuses = sorted(by_status)
    variant = joined(_UNSURE if doubt else None, None if well_since else _DRAIN, _VARIANTS.get(problem))
    if not runs:
        doubt = wording.sentences(doubt, wording.would_show("The worker's", ["starter"], [host], "what went wrong"))
    return Finding(
        wording.sentences(
            f"On the worker {name}, {how_many} failed, because {PROBLEMS[problem].words}.",
            f"The jobs' status was {listed(map(str, statuses))}." if statuses and problem == "quick_exit" else "",
            f"{counted(held, 'job')} went on hold." if held else "",
            "Runs have gone well there since." if well_since else "It takes jobs that then do not get done.",
        ),
        Impact.DAEMON,
        not well_since and case.now - end <= _STAYS_FOR,
        episodes,
        [
            *failed_runs.first_of_each(failures)[:2],
            *(map(by_status.__getitem__, statuses[:4]) if problem == "quick_exit" else ()),
            *(each.first for _, each in short[:1]),
        ],
        [host or HostView.unseen(name, failures[0].host.installation, failures[0].host.pool)],
        doubt,
        variant=variant,
        host=name,
        daemon="starter",
    )


def _is_shortage_of_jobs(episode: Episode) -> bool:
    return (
        episode.kind is HostError and episode.daemon in ("starter", "startd") and episode.reason in ("disk", "storage")
    )


def _holds(case: Case, suspect: Suspect, at_once: list[Suspect]) -> tuple[list[HostEpisode], int]:
    """The schedd does not say where a job failed. Its holds go with these runs if other failures leave most of them."""
    holds = failed_runs.on_schedds(case, "held", suspect.start, suspect.end + AFTERWARDS)
    if not holds:
        return [], 0
    start, end = span(holds)

    def is_other(one: HostEpisode) -> bool:
        problem = problem_of(one.episode)
        if not one.episode.overlaps(start - LEAD, end) or problem in ("quick_exit", "starter", *ONLY_IF_USUAL):
            return False
        return not failed_runs.may_be_the_workers(one.episode) or not any(
            one.host is each.host or each.is_peer_of(case, one.episode) for each in at_once
        )

    sides = (failed_runs.on_starters(case), case.unexplained(RunLost))
    rest = total(holds) - max(total(filter(is_other, side)) for side in sides)
    if total(holds) / 2 < rest <= sum(each.failed for each in at_once) + _SLACK:
        return holds, min(rest, suspect.failed)
    return [], 0


CAUSE = Cause(
    id="black_hole",
    title="A worker fails its jobs",
    meaning=(
        "Its EXECUTE folder, job wrapper or container runtime is often at fault. It is free again at once, so it "
        "can use up a whole queue. After the repair, end a drain from the manager with `condor_drain -cancel "
        "{host}`."
    ),
    find={Turn.WORKERS: _find},
    variants=(_DRAIN, _UNSURE, _EXECUTE, _WRAPPER, _CONTAINER),
    unnamed={"host": "the worker"},
    steps=(
        "On {host}, `ls -t $(condor_config_val STARTER_LOG)*` lists the starters' logs, the latest first. The lines "
        "before a failure say what the starter tried.",
        (
            "When it is mended, end the drain from the manager with `condor_drain -cancel {host}`.",
            "When it is mended, let it take jobs again.",
        ),
        "On the access point, `condor_q -allusers -hold` shows which jobs to release.",
    ),
)
