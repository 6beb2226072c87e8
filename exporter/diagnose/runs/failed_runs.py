"""Runs that failed, as the workers' starters and the access points' shadows saw them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from exporter.events.event import Event
from exporter.events.families import JobFailure, SharedPortFailure, SocketError
from exporter.events.notes import PeerFailure, RunLost
from exporter.model.episodes import Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.pool import Pool


class Blame(Enum):
    WORKER = auto()
    JOB = auto()  # The job, or the access point's side, is at fault.
    EITHER = auto()  # Only the other workers can tell.


class Problem(NamedTuple):
    blame: Blame
    words: str  # They follow "because".


PROBLEMS = {
    "scratch": Problem(Blame.WORKER, "the job's folder under EXECUTE could not be made"),
    "wrapper": Problem(Blame.WORKER, "the USER_JOB_WRAPPER could not be run"),
    "hook": Problem(Blame.EITHER, "the hook that prepares the job failed"),
    "container": Problem(Blame.WORKER, "the container runtime did not work"),
    "worker_write": Problem(Blame.WORKER, "the input could not be written on the worker"),
    "account": Problem(Blame.EITHER, "there was no account to run the job as"),
    "starter": Problem(Blame.EITHER, "the starter died"),
    "vanished": Problem(Blame.EITHER, "the starter was gone moments after it had the job"),
    "sent_back": Problem(Blame.EITHER, "the worker sent the job back at once"),
    "executable": Problem(Blame.EITHER, "the executable could not be run"),
    "image": Problem(Blame.EITHER, "the container's image could not be had"),
    "plugin": Problem(Blame.EITHER, "a transfer from or to a URL failed"),
    "job_files": Problem(Blame.EITHER, "the job's folder or standard files could not be opened"),
    "quick_exit": Problem(Blame.EITHER, "the job ended with an error within seconds"),
    "start": Problem(Blame.EITHER, "the job could not be set up"),
    "input": Problem(Blame.EITHER, "the input did not arrive"),
    "output": Problem(Blame.EITHER, "the output was not delivered"),
    "missing_input": Problem(Blame.JOB, "an input file could not be read on the access point"),
    "missing_output": Problem(Blame.JOB, "the job had not made an output file"),
    "submit_write": Problem(Blame.JOB, "the output or the job's log could not be written on the access point"),
    "memory": Problem(Blame.JOB, "the job went over its memory limit"),
    "disk_limit": Problem(Blame.JOB, "the job went over its disk limit"),
    "policy": Problem(Blame.JOB, "a hold policy of the site or the job applied"),
    "": Problem(Blame.JOB, "of something that these logs do not name"),
}
# A drain or a preemption looks the same from the access point, so these mean nothing unless they are the rule.
ONLY_IF_USUAL = ("vanished", "sent_back")
LEAD = 15.0  # A run that fails began about this long before.
AFTERWARDS = 120.0  # The runs that begin within this time after the last failure show whether the worker is well.


def problem_of(episode: Episode) -> str:
    fact = episode.fact
    assert isinstance(fact, JobFailure | RunLost)
    name = fact.problem or episode.reason
    return name if name in PROBLEMS else ""


def may_be_the_workers(episode: Episode) -> bool:
    """Whether the failure is of a kind that a worker can be at fault for."""
    return PROBLEMS[problem_of(episode)].blame is not Blame.JOB


def on_starters(pool: Pool) -> list[HostEpisode]:
    return pool.episodes(JobFailure, where=lambda each: each.reason not in ("held", "shadow"))


def on_schedds(pool: Pool, reason: str, start: float, end: float) -> list[HostEpisode]:
    return pool.episodes(JobFailure, where=lambda each: each.reason == reason and each.overlaps(start, end))


def by_problem(group: Iterable[HostEpisode]) -> Counter[str]:
    numbers: Counter[str] = Counter()
    for _, episode in group:
        numbers[problem_of(episode)] += episode.count
    return numbers


def first_of_each(group: Sequence[HostEpisode]) -> list[Event]:
    """The first line of each problem, the commonest problem first."""
    return [
        min((each.first for _, each in group if problem_of(each) == problem), key=lambda line: (line.time, line.origin))
        for problem, _ in by_problem(group).most_common()
    ]


def fallout(pool: Pool, workers: Sequence[Host], start: float, end: float) -> list[HostEpisode]:
    """The sockets and claims that break when starters give up, on the workers and on the shadows' side."""

    def is_of_a_job(each: Episode) -> bool:
        if each.kind is SharedPortFailure:
            return each.target in ("", "slot", "starter")
        is_to_a_starter = each.daemon in ("starter", "shadow") or (
            each.daemon == "startd" and not each.peer.is_collector
        )
        return is_to_a_starter and (each.kind in (SocketError, PeerFailure) or each.stage in ("reconnect", "activate"))

    def is_on_the_shadow(each: Episode) -> bool:
        elsewhere = workers and pool.names.host_of(each.peer) not in (None, *workers)
        return each.daemon == "shadow" and not elsewhere and is_of_a_job(each)

    found = [one for host in workers for one in pool.on(host, start - LEAD, end + AFTERWARDS, is_of_a_job)]
    found += [one for host in pool.hosts for one in pool.on(host, start - LEAD, end + AFTERWARDS, is_on_the_shadow)]
    return [one for one in found if one.episode.first.time >= start - LEAD]
