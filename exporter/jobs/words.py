"""The sentences of `jobs`, and the commands that say what the logs do not."""

from __future__ import annotations

from exporter.diagnose.failed_runs import how_they_ended
from exporter.diagnose.phrases import counted
from exporter.diagnose.wording import sentences
from exporter.jobs.steps import NOT_MATCHED, What
from exporter.jobs.story import End, Hold, Job, Run, State, Wait
from exporter.jobs.verdicts import Standing, Verdict
from exporter.model.runs.problems import problem_named

_ENDS = {
    End.RUNNING: "was still running at the logs' end",
    End.EXITED: "ended, with a status that these logs do not give",
    End.SIGNALLED: "died of a signal",
    End.HELD: "ended in a hold",
    End.REMOVED: "was removed",
    End.EVICTED: "was evicted",
    End.LOST: "was lost",
}
_WAITS = {
    "": "No line says why.",
    "no_match": "No slot fits, or none that fits is free.",
    "priority": "The slots that fit are taken, and may not be preempted. `condor_userprio` shows who comes first.",
    "quota": "The owner or the group has had its share. `condor_userprio -quotas` shows the shares.",
    "concurrency": "A concurrency limit is reached. `condor_userprio -long` shows how much of each is used.",
    "other": "The negotiator turned it down for the reason that the line gives.",
    What.MATCHED: "The negotiator found a slot, but no run followed in these logs. Another job may have had it.",
    What.POOL_FULL: "No free slot was left for the owner. `condor_status -compact` shows what there is.",
    What.CEILING: "The owner has reached its ceiling, which `condor_userprio -all` shows.",
    NOT_MATCHED: "The schedd offered the owner's jobs, and got no slot for them.",
    "max_jobs_running": "The schedd runs as many jobs as it may: see `condor_config_val -v MAX_JOBS_RUNNING` there.",
    "reserved_swap": "The schedd has too little swap space for another job: see `condor_config_val -v RESERVED_SWAP`.",
}


def how_it_ended(run: Run) -> str:
    if run.status is not None:
        return f"exited with status {run.status}"
    return f"died of signal {run.signal}" if run.signal else _ENDS[run.end]


def what_went_wrong(run: Run) -> str:
    """A hold tells its own reason."""
    if not run.failure or run.end is End.HELD:
        return ""
    if run.failure.what == What.LOST:
        return "The shadow could not reach it again."
    return f"That was because {problem_named(run.failure.problem).words}." if run.failure.problem else ""


def why_held(hold: Hold) -> str:
    """This follows "held"."""
    if hold.person:
        return f"by {hold.person}"
    if not hold.cause:
        return "for a reason that these logs do not give"
    if hold.problem in ("", "unlisted"):
        return "for the reason that the line gives"
    return f"because {problem_named(hold.problem).words}"


def why_waiting(reason: str) -> str:
    return _WAITS.get(reason, "The line says why.")


def like(wait: Wait) -> str:
    return f"The line names {wait.like}, and holds for all jobs that ask for the same." * bool(wait.like)


def where_else(job: Job) -> list[str]:
    """What the logs do not say of this job, and what does. An id has only digits, so it is safe in a command."""
    name, run, hold, found = job.id, job.runs[-1] if job.runs else None, job.hold, []
    if hold and not hold.cause:
        found.append(f"`condor_q -hold {name}` gives the hold's reason.")
    elif hold:
        found.append(f"`condor_q -hold {name}` shows whether it is still held, and `condor_release {name}` ends that.")
    elif job.state is State.WAITING:
        found.append(
            f"`condor_q -better-analyze {name}` shows which slots fit it. The logs do not show the removal of a job "
            f"that waits; `condor_history {name}` does."
        )
    elif job.state is State.UNKNOWN:
        found.append(f"On its access point, `condor_q {name}` or `condor_history {name}` shows what became of it.")
    elif job.state is State.REMOVED and not job.removal:
        found.append(
            f"`condor_history {name} -af RemoveReason` says who removed it. A person's hold can look the same in "
            f"these logs, and `condor_q -hold {name}` shows that."
        )
    elif run and job.state is State.COMPLETED and run.status is None and run.signal is None:
        found.append(f"`condor_history {name} -af ExitCode ExitSignal` gives its status.")
    if not job.owner and job.state is not State.UNKNOWN:
        command = "condor_history" if job.state in (State.COMPLETED, State.REMOVED) else "condor_q"
        found.append(f"`{command} {name} -af Owner` names its owner.")
    if run and run.universe == What.SCHEDULER:
        found.append(
            "If it is a DAG, its nodes are clusters of their own. "
            f"`condor_history -constraint 'DAGManJobId == {job.cluster}'` lists those that have ended, and "
            "`condor_q -allusers -dag -nobatch` the others."
        )
    return found


def verdict_on(worker: str, verdict: Verdict, last_failure: str, *, well: int, untold: int, runs: int) -> str:
    """The numbers count the selected runs there. The `untold` ones ended with a status that the logs lack."""
    spell, standing = verdict.spell, verdict.standing
    if not spell:
        if not runs:
            return f"These logs show no run on {worker}, so they cannot tell whether it works."
        if untold and not well:
            return f"These logs do not say how the runs on {worker} ended, so they cannot tell whether it works."
        proof = f"{well:,} of {counted(runs, 'run')} there ended well" if well else "no run has ended well there yet"
        return f"The comparison with other workers holds nothing against {worker}{':' if well else ', but'} {proof}."
    failures = sentences(
        f"Up to {last_failure}, {spell.failed:,} of {counted(spell.runs, 'run')} failed there, because "
        f"{problem_named(spell.problem).words}.",
        how_they_ended([spell]),
    )
    since = f"It has had {counted(verdict.good_since, 'good run') if verdict.good_since else 'no good run'} since."
    trial = f"It counts as mended after {spell.good_needed} good runs in a row of such jobs as it failed."
    lead, advice = {
        Standing.FAILING: ("is not safe: it fails its jobs", f"{trial} `diagnose` has the next steps."),
        Standing.UNPROVEN: ("failed its jobs, and nothing shows a repair yet", trial),
        Standing.CLEAR: ("runs well again, and nothing shows that it was at fault", ""),
        Standing.MENDED: ("failed its jobs, and is mended", ""),
        Standing.UNSURE: (
            "may be at fault, or its jobs may be",
            "One run of the same jobs on another worker would settle that.",
        ),
    }[standing]
    return sentences(f"The worker {worker} {lead}.", failures, since, advice)
