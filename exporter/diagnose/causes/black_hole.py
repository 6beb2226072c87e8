"""A worker on which jobs fail, for a reason of that worker's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, HostView, incidents, span, total
from exporter.diagnose.cause import Cause, Turn, Variant, joined
from exporter.diagnose.clues import failed_runs
from exporter.diagnose.clues.failed_runs import AFTERWARDS, LEAD, ONLY_IF_USUAL, PROBLEMS, Blame, by_problem, problem_of
from exporter.diagnose.episodes import Episode
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import (
    HostError,
    JobFailure,
)
from exporter.events.notes import (
    RunLost,
)

_LEAST = 3  # Fewer failures than this can be one user's mistake.
_LEAST_QUICK = 5
_NEARLY_ALL = 0.75
_MOST = 0.5
_ONE_WAVE = 10.0  # A drain or a restart ends all of a worker's runs within this time.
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


class _Suspect(NamedTuple):
    name: str
    host: HostView | None
    failures: list[HostEpisode]
    runs: int  # This is 0 where only the access point tells of it.

    @property
    def problem(self) -> str:
        return by_problem(self.failures).most_common(1)[0][0]


def _find(case: Case) -> Iterator[Finding]:
    """All suspects are judged before any is explained, since each is the others' comparison."""
    suspects = [*_by_their_starters(case), *_by_the_shadows(case)]
    verdicts = [(each, _doubt(case, each)) for each in suspects]
    for suspect, doubt in verdicts:
        if doubt is not None:
            yield _explain(case, suspect, doubt)


def _by_their_starters(case: Case) -> Iterator[_Suspect]:
    theirs = (one for one in failed_runs.on_starters(case) if PROBLEMS[problem_of(one.episode)].blame is not Blame.JOB)
    for group in incidents(case, theirs, lambda one: one.host):
        host, (start, end) = group[0].host, span(group)
        problem, number = by_problem(group).most_common(1)[0]
        runs = max(total(group), host.runs_begun("starter", start - LEAD, end))
        if PROBLEMS[problem].blame is Blame.WORKER:
            is_suspect = number >= _LEAST - 1 and number >= _MOST * runs
        else:
            later = host.runs_begun("starter", start - LEAD, end + AFTERWARDS)
            is_suspect = number >= (
                _LEAST_QUICK if problem == "quick_exit" else _LEAST
            ) and number >= _NEARLY_ALL * max(runs, later)
        if is_suspect:
            yield _Suspect(host.full_name, host, group, runs)


def _by_the_shadows(case: Case) -> Iterator[_Suspect]:
    """These are the workers whose own logs do not show their runs, as for glideins."""
    lost = case.unexplained(RunLost, where=lambda each: PROBLEMS[problem_of(each)].blame is not Blame.JOB)
    for group in incidents(case, lost, lambda one: one.episode.target):
        (start, end), peer = span(group), group[0].episode.peer
        host = case.host_of(peer)
        usual = any(isinstance(each.fact, RunLost) and each.fact.as_usual for _, each in group)
        if not usual or not peer.machine or (host and host.runs_begun("starter", start - LEAD, end) >= _LEAST):
            continue
        suspect = _Suspect(case.machine(peer), host, group, 0)
        held = failed_runs.on_schedds(case, "held", start, end + AFTERWARDS)
        if suspect.problem in ONLY_IF_USUAL and end - start <= _ONE_WAVE and not held:
            continue
        if suspect.problem != "quick_exit" or total(group) >= _LEAST_QUICK:
            yield suspect


def _doubt(case: Case, suspect: _Suspect) -> str | None:
    """What is in doubt about a black hole there, or None if the jobs are at fault and not the worker."""
    if PROBLEMS[suspect.problem].blame is Blame.WORKER:
        return ""
    start, end = span(suspect.failures)
    ran, failed = _elsewhere(case, suspect, start - case.timers.gap, end + case.timers.gap)
    if ran:
        return "" if failed < _MOST * ran else None
    if suspect.problem in ("executable", "plugin", "image", "job_files") and failed_runs.on_schedds(
        case, "held", start, end + AFTERWARDS
    ):
        return None  # With nothing to compare, HTCondor's own verdict stands: it held the jobs.
    return (
        "No other worker's runs are in these logs, so it may be the jobs that are broken. Whether the same jobs run "
        "well elsewhere would settle that."
    )


def _elsewhere(case: Case, suspect: _Suspect, start: float, end: float) -> tuple[int, int]:
    """How many runs the other workers had in that time, and how many of them failed in the same way."""

    def alike(each: Episode) -> bool:
        vague = not suspect.runs and {problem_of(each), suspect.problem} <= {*ONLY_IF_USUAL}
        return each.overlaps(start, end) and (vague or problem_of(each) == suspect.problem)

    others = [host for host in case.hosts if host is not suspect.host]
    if suspect.runs and (ran := sum(host.runs_begun("starter", start, end) for host in others)):
        return ran, total(
            one for one in failed_runs.on_starters(case) if one.host is not suspect.host and alike(one.episode)
        )

    def is_its_own(each: Episode) -> bool:
        return case.machine(each.peer) == suspect.name or bool(suspect.host and case.host_of(each.peer) is suspect.host)

    lost = [one for one in case.all(RunLost) if one.episode.overlaps(start, end)]
    own = suspect.host.runs_begun("starter", start, end) if suspect.host else 0
    own = max(own, total(one for one in lost if is_its_own(one.episode)))
    ran = max(0, sum(host.runs_begun("shadow", start, end) for host in case.hosts) - own)
    # The shadow has no word for some of what a starter tells apart, so any loss elsewhere may be the same.
    return ran, total(one for one in lost if not is_its_own(one.episode) and (suspect.runs or alike(one.episode)))


def _explain(case: Case, suspect: _Suspect, doubt: str) -> Finding:
    name, host, failures, runs = suspect
    start, end = span(failures)
    lost = case.unexplained(
        RunLost,
        where=lambda each: (
            each.overlaps(start - LEAD, end + AFTERWARDS)
            and PROBLEMS[problem_of(each)].blame is not Blame.JOB
            and (case.machine(each.peer) == name or bool(host and case.host_of(each.peer) is host))
        ),
    )
    short = case.on(host, start - LEAD, end + LEAD, _is_shortage_of_jobs) if host else []
    on_schedd = _on_schedds(case, total(failures), start, end)
    held = total(one for one in on_schedd if one.episode.reason == "held")
    episodes = case.explain(
        [*failures, *lost, *short, *on_schedd, *failed_runs.fallout(case, [host] if host else [], start, end)]
    )
    how_many = (
        f"{total(failures):,} of {counted(runs, 'run')}"
        if runs
        else f"{counted(total(failures), 'run')}, nearly all that it got,"
    )
    statuses = {each.fact.status for _, each in failures if isinstance(each.fact, JobFailure) and each.fact.status}
    well_since = host.runs_begun("starter", end + LEAD, case.now - LEAD) if host and runs else 0
    variant = joined(_UNSURE if doubt else None, None if well_since else _DRAIN, _VARIANTS.get(suspect.problem))
    if not runs:
        doubt = wording.sentences(doubt, wording.would_show("The worker's", ["starter"], [host], "what went wrong"))
    return Finding(
        wording.sentences(
            f"On the worker {name}, {how_many} failed, because {PROBLEMS[suspect.problem].words}.",
            f"The jobs' status was {listed(map(str, sorted(statuses)))}." if statuses else "",
            f"{counted(held, 'job')} went on hold." if held else "",
            "Runs have gone well there since." if well_since else "It takes jobs that then do not get done.",
        ),
        Impact.DAEMON,
        not well_since and case.now - end <= _STAYS_FOR,
        episodes,
        [*failed_runs.first_of_each(failures)[:2], *(each.first for _, each in short[:1])],
        [host or HostView.unseen(name, failures[0].host.installation)],
        doubt,
        variant=variant,
        host=name,
        daemon="starter",
    )


def _is_shortage_of_jobs(episode: Episode) -> bool:
    return (
        episode.kind is HostError and episode.daemon in ("starter", "startd") and episode.reason in ("disk", "storage")
    )


def _on_schedds(case: Case, failures: int, start: float, end: float) -> list[HostEpisode]:
    """The schedd does not say where a job failed. Its holds and shadow exceptions go with these runs if they can."""
    held = failed_runs.on_schedds(case, "held", start, end + AFTERWARDS)
    died = failed_runs.on_schedds(case, "shadow", start, end + AFTERWARDS)
    exceptions = [one for one in died if isinstance(one.episode.fact, JobFailure) and not one.episode.fact.signal]
    return [one for group in (held, exceptions) if total(group) <= failures + _LEAST for one in group]


CAUSE = Cause(
    id="black_hole",
    title="A worker fails its jobs",
    meaning=(
        "Jobs fail on one worker, for a reason of that worker's. It is free again at once, so it can use up a whole "
        "queue."
    ),
    find={Turn.WORKERS: _find},
    variants=(_UNSURE, _DRAIN, _EXECUTE, _WRAPPER, _CONTAINER),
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
