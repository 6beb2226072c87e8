"""The ways in which a run goes wrong, and who can be at fault for each."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Blame(Enum):
    WORKER = auto()  # Only a worker can fail so.
    LIKELY_WORKER = auto()  # It is the worker, unless the same jobs fail on others too.
    EITHER = auto()  # Only a comparison can tell.
    LIKELY_JOB = auto()  # The failure names something of the job's, so only the very same jobs can clear it.
    JOB = auto()  # It is the job, or the access point's side.


class Problem(NamedTuple):
    blame: Blame
    hold: str  # A hold for it has this label.
    words: str  # They follow "because".


PROBLEMS = {
    "scratch": Problem(Blame.WORKER, "start", "the job's folder under EXECUTE could not be made"),
    "wrapper": Problem(Blame.WORKER, "start", "the USER_JOB_WRAPPER could not be run"),
    "container": Problem(Blame.LIKELY_WORKER, "start", "the container runtime did not work"),
    "worker_write": Problem(Blame.LIKELY_WORKER, "input", "the input could not be written on the worker"),
    "hook": Problem(Blame.EITHER, "start", "the hook that prepares the job failed"),
    "account": Problem(Blame.EITHER, "start", "there was no account to run the job as"),
    "starter": Problem(Blame.EITHER, "start", "the starter died"),
    "start": Problem(Blame.EITHER, "start", "the job could not be set up"),
    "worker_memory": Problem(Blame.EITHER, "other", "the worker itself ran out of memory"),
    "vanished": Problem(Blame.EITHER, "other", "the starter was gone moments after it had the job"),
    "sent_back": Problem(Blame.EITHER, "other", "the worker sent the job back at once"),
    "quick_exit": Problem(Blame.EITHER, "other", "the job ended with an error within seconds"),
    "exit": Problem(Blame.EITHER, "other", "the job ended with an error"),
    "signal": Problem(Blame.EITHER, "other", "the job died of a signal"),
    "requeued": Problem(Blame.LIKELY_JOB, "other", "the job's own policy had it run again"),
    "executable": Problem(Blame.LIKELY_JOB, "start", "the executable could not be run"),
    "image": Problem(Blame.LIKELY_JOB, "start", "the container's image could not be had"),
    "job_files": Problem(Blame.LIKELY_JOB, "start", "the job's folder or standard files could not be opened"),
    "plugin": Problem(Blame.LIKELY_JOB, "input", "a transfer from or to a URL failed"),
    "input": Problem(Blame.LIKELY_JOB, "input", "the input did not arrive"),
    "output": Problem(Blame.LIKELY_JOB, "output", "the output was not delivered"),
    "missing_output": Problem(Blame.LIKELY_JOB, "output", "the job had not made an output file"),
    "missing_input": Problem(Blame.JOB, "input", "an input file could not be read on the access point"),
    "submit_write": Problem(
        Blame.JOB, "output", "the output or the job's log could not be written on the access point"
    ),
    "memory": Problem(Blame.JOB, "memory", "the job went over its memory limit"),
    "disk_limit": Problem(Blame.JOB, "disk", "the job went over its disk limit"),
    "credential": Problem(Blame.JOB, "credential", "the job's credential was missing or had expired"),
    "policy": Problem(Blame.JOB, "policy", "a hold policy of the site or the job applied"),
    "unlisted": Problem(Blame.JOB, "other", "of the reason that the line below gives"),
    "": Problem(Blame.JOB, "other", "of a reason that the access point does not log"),
}
# The job itself ran and ended. HTCondor does not hold it for that.
ENDED_BADLY = ("quick_exit", "exit", "signal")
# A drain, a preemption or a job that runs in a loop looks the same, so these mean nothing unless others run well.
ALSO_HARMLESS = ("vanished", "sent_back", "requeued")


def problem_named(name: str) -> Problem:
    """A later release's state can name problems that this one does not know."""
    return PROBLEMS.get(name, PROBLEMS[""])
