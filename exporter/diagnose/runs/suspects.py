"""The workers that failed most of their runs for a time, and whether the other workers clear them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from exporter.diagnose.phrases import counted
from exporter.diagnose.runs import failed_runs
from exporter.diagnose.runs.bursts import Burst, bursts, stands_out
from exporter.diagnose.runs.failed_runs import AFTERWARDS, LEAD, ONLY_IF_USUAL, PROBLEMS, Blame, by_problem, problem_of
from exporter.events.notes import RunLost
from exporter.model.episodes import MANY, Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import span, total
from exporter.model.pool import Pool
from exporter.model.tallies import FAILED, GIVEN_TO

_LEAST = 3  # Fewer failures than this can be one user's mistake.
_LEAST_QUICK = 5
_NEARLY_ALL = 0.75
_MOST = 0.5
_ONE_WAVE = 10.0  # A drain or a restart ends all of a worker's runs within this time.
_BRIEF = 60.0  # One user's batch of broken jobs is through within this time.
_TOO_MANY = 4  # If so many other workers fail alike, what they share is the jobs.


class Suspect(NamedTuple):
    name: str
    host: Host | None
    problem: str
    failures: list[HostEpisode]
    start: float
    end: float
    failed: int
    runs: int  # This is 0 where only the access point tells of it.
    well_since: bool

    def is_peer_of(self, pool: Pool, episode: Episode) -> bool:
        return pool.names.machine(episode.peer) == self.name or bool(
            self.host and pool.names.host_of(episode.peer) is self.host
        )


def find(pool: Pool) -> list[Suspect]:
    found = list(_by_their_starters(pool))
    return [*found, *_by_the_shadows(pool, found)]


def _by_their_starters(pool: Pool) -> Iterator[Suspect]:
    theirs = (one for one in failed_runs.on_starters(pool) if failed_runs.may_be_the_workers(one.episode))
    for group in pool.incidents(theirs, lambda one: one.host):
        host, (first, last), gap = group[0].host, span(group), pool.timers.gap
        taken: list[Burst] = []
        for problem, _ in by_problem(group).most_common():
            for burst in _bursts_of(host, problem, first - gap, last):
                near = [one for one in group if one.episode.overlaps(burst.start, burst.end + gap)]
                if not near or any(each.start <= burst.end and burst.start <= each.end for each in taken):
                    continue
                taken.append(burst)
                # An episode that reaches far beyond the burst is the trickle of users' failures.
                failures = [
                    one
                    for one in near
                    if burst.start - gap <= one.episode.first.time and one.episode.last.time <= burst.end + gap
                ] or near
                end = max(burst.end, min(span(failures)[1], burst.end + gap))
                well = _runs_well(host, burst.end + 1, pool.now - LEAD - (end - burst.end))
                yield Suspect(host.full_name, host, problem, failures, burst.start, end, *burst[2:], well)


def _bursts_of(host: Host, problem: str, start: float, end: float) -> list[Burst]:
    tallies = host.journal.runs
    runs, failed = Counter(tallies.get("starter")), Counter(tallies.get(FAILED + problem))
    for other, (blame, _) in PROBLEMS.items():  # A run that fails in another way does not speak for the worker.
        if other != problem and blame is not Blame.JOB:
            runs -= Counter(tallies.get(FAILED + other))
    runs |= failed
    is_certain = PROBLEMS[problem].blame is Blame.WORKER
    least = _LEAST - 1 if is_certain else _LEAST_QUICK if problem == "quick_exit" else _LEAST
    in_time = {time: number for time, number in runs.items() if start <= time <= end}
    found = [each for each in bursts(in_time, failed, _MOST if is_certain else _NEARLY_ALL) if each.failed >= least]
    other_runs = runs.total() - sum(each.runs for each in found)
    other_failures = sum(
        number for time, number in failed.items() if not any(each.start <= time <= each.end for each in found)
    )
    usual = failed.total() < 2 * _LEAST_QUICK + sum(each.failed for each in found)  # So few give no rate.
    return [each for each in found if is_certain or usual or stands_out(each, other_runs, other_failures)]


def _runs_well(host: Host, start: float, end: float) -> bool:
    """This counts to the second. `runs_begun` reaches a little further back, into the burst that has just ended."""

    def begun(tally: str) -> int:
        return sum(number for time, number in host.journal.runs.get(tally, {}).items() if start <= time <= end)

    failed = sum(begun(FAILED + name) for name, problem in PROBLEMS.items() if problem.blame is not Blame.JOB)
    return failed < _MOST * begun("starter")


def _by_the_shadows(pool: Pool, known: list[Suspect]) -> Iterator[Suspect]:
    """These are the workers whose own logs do not show their runs, as for glideins."""
    lost = pool.episodes(RunLost, where=failed_runs.may_be_the_workers)
    for group in pool.incidents(lost, lambda one: one.episode.target):
        (start, end), peer = span(group), group[0].episode.peer
        host = pool.names.host_of(peer)
        if not peer.machine or not any(_is_usual(each) for _, each in group):
            continue
        if host and (
            host.runs_begun("starter", start - LEAD, end) >= _LEAST or any(each.host is host for each in known)
        ):
            continue
        problem = by_problem(group).most_common(1)[0][0]
        held = failed_runs.on_schedds(pool, "held", start, end + AFTERWARDS)
        if problem in ONLY_IF_USUAL and end - start <= _ONE_WAVE and not held:
            continue
        if problem != "quick_exit" or total(group) >= _LEAST_QUICK:
            well = _given_to(pool, peer.machine, end + LEAD, pool.now - AFTERWARDS) > 0
            yield Suspect(pool.names.machine(peer), host, problem, group, start, end, total(group), 0, well)


def _is_usual(episode: Episode) -> bool:
    return isinstance(episode.fact, RunLost) and episode.fact.as_usual


def _given_to(pool: Pool, machine: str, start: float, end: float) -> int:
    return sum(host.runs_begun(GIVEN_TO + machine, start, end) for host in pool.hosts)


def doubt(pool: Pool, suspect: Suspect, suspects: list[Suspect]) -> str | None:
    """What is in doubt about a black hole there, or None if the jobs are at fault and not the worker."""
    if PROBLEMS[suspect.problem].blame is Blame.WORKER:
        return ""
    was_brief = suspect.well_since and suspect.end - suspect.start < _BRIEF
    slots = {line.origin.log for _, each in suspect.failures for line in (each.first, each.last)}
    if was_brief and len(slots) == 1:  # One claim runs one user's jobs, and the access point cannot tell claims apart.
        return None
    start, end = suspect.start - pool.timers.gap, suspect.end + pool.timers.gap
    alike = [
        each
        for each in suspects
        if each.name != suspect.name and each.start <= end and start <= each.end and _is_alike(suspect, each.problem)
    ]
    if len({each.name for each in alike}) >= _TOO_MANY:
        return None
    failing, well = _other_starters(pool, suspect, alike, start, end)
    if not failing and not well:
        failing, well = _other_shadows(pool, suspect, alike, start, end)
    if failing >= _TOO_MANY or failing > well:
        return None
    if failing:
        return (
            f"Runs fail in the same way on {counted(failing, 'other worker')}, and go well on others, so it may also "
            "be one user's jobs that are broken."
        )
    if well:
        return "It lasted under a minute, so it may also have been one user's broken jobs." if was_brief else ""
    if was_brief or (
        suspect.problem in ("executable", "plugin", "image", "job_files")
        and failed_runs.on_schedds(pool, "held", suspect.start, suspect.end + AFTERWARDS)
    ):
        return None  # With nothing to compare, HTCondor's own verdict stands: it held the jobs.
    return (
        "No other worker's runs are in these logs, so it may be the jobs that are broken. Whether the same jobs run "
        "well elsewhere would settle that."
    )


def _is_alike(suspect: Suspect, problem: str) -> bool:
    return problem == suspect.problem or {problem, suspect.problem} <= {*ONLY_IF_USUAL}


def _other_starters(pool: Pool, suspect: Suspect, alike: list[Suspect], start: float, end: float) -> tuple[int, int]:
    """How many other workers failed in the same way, and how many ran well. A black hole takes most of the runs."""
    failing = well = 0
    for host in pool.hosts if suspect.runs else ():
        if host is not suspect.host and (runs := host.runs_begun("starter", start, end)):
            failed = host.runs_begun(FAILED + suspect.problem, start, end)
            if failed >= _MOST * runs or any(each.host is host for each in alike):
                failing += 1
            else:
                well += 1
    return failing, well


def _other_shadows(pool: Pool, suspect: Suspect, alike: list[Suspect], start: float, end: float) -> tuple[int, int]:
    """The same from the access points. They do not keep which workers ran well, so good runs stand in for those."""
    if alike:  # What ran before and after may have run on these very workers.
        start, end = suspect.start, suspect.end
    lost = [one for one in pool.ever(RunLost) if one.episode.overlaps(start, end)]
    ran = sum(host.runs_begun("shadow", start, end) for host in pool.hosts)
    for each in (suspect, *alike):
        own = [one for one in lost if each.is_peer_of(pool, one.episode)]
        given = each.host.runs_begun("starter", start, end) if each.host else 0
        ran -= max(given, total(own), _given_to(pool, each.name, start, end))
        lost = [one for one in lost if one not in own]
    # The shadow has no word for some of what a starter tells apart, so any loss elsewhere may be the same.
    same = [one for one in lost if suspect.runs or _is_alike(suspect, problem_of(one.episode))]
    if any(each.target == MANY and _is_usual(each) for _, each in same):
        return _TOO_MANY, 0
    failing = len({each.name for each in alike})
    if ran > 0 and total(same) >= _MOST * ran:
        return failing + 1, 0
    return failing, max(0, ran - total(same)) // (_LEAST if alike else 1)
