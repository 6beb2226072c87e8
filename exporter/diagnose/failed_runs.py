"""The episodes of failed runs, as the workers' starters and the access points saw them, and words for them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from exporter.diagnose.phrases import listed
from exporter.events.event import Event
from exporter.events.families import ClaimFailure, JobFailure, JobHold, SharedPortFailure, SocketError
from exporter.events.notes import PeerFailure, RunLost
from exporter.model.episodes import MANY, Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import total
from exporter.model.pool import Pool
from exporter.model.runs.problems import ENDED_BADLY, PROBLEMS, Blame
from exporter.model.runs.spells import Suspicion

LEAD = 15.0  # A run that fails began about this long before.
AFTERWARDS = 120.0  # What follows from a failed run has been logged within this time.
_SEEN_BY_SHADOWS = ("input", "output")  # The access point learns by itself why a transfer failed.
_SHARE, _MANY = 0.05, 100  # A large access point always has a few failures.
_WITHOUT_A_WORD = ("vanished", "sent_back", "worker_memory", "")
_SIDES = 2  # The shadow and the startd can each log a broken claim.


def problem_of(episode: Episode) -> str:
    fact = episode.fact
    assert isinstance(fact, JobFailure | JobHold | RunLost)
    name = fact.problem or (episode.reason if episode.kind is JobFailure else "")
    return name if name in PROBLEMS else ""


def on_starters(pool: Pool) -> list[HostEpisode]:
    return pool.episodes(JobFailure, RunLost, where=lambda each: each.daemon == "starter")


def runs_around(pool: Pool, start: float, end: float) -> int:
    return max(
        sum(host.runs_begun(daemon, start - LEAD, end + AFTERWARDS) for host in pool.hosts)
        for daemon in ("starter", "shadow", "schedd")
    )


def stand_out(failures: int, runs: int) -> bool:
    return failures >= _MANY or failures >= max(_SHARE * runs, 2 if runs > 2 else 1)


def by_problem(group: Iterable[HostEpisode]) -> Counter[str]:
    numbers: Counter[str] = Counter()
    for _, episode in group:
        numbers[problem_of(episode)] += episode.count
    return numbers


def why_held(
    pool: Pool, held: list[HostEpisode], on_starters: list[HostEpisode]
) -> tuple[Counter[str], list[HostEpisode]]:
    """The holds by their problem, and the episodes that show it. A worker's log has what the shadow's lacks."""
    problems, untold = by_problem(held), [one for one in held if not problem_of(one.episode)]
    shown = [one for one in held if problem_of(one.episode)]
    for worker, episode in on_starters if untold else ():
        name = problem_of(episode)
        there = [
            one
            for one in untold
            if one.episode.overlaps(episode.first.time, episode.last.time + AFTERWARDS)
            and (not one.episode.peer.machine or pool.names.host_of(one.episode.peer) is worker)
        ]
        is_known = PROBLEMS[name].hold in _SEEN_BY_SHADOWS and any(problem_of(each) == name for _, each in held)
        if name not in ENDED_BADLY and not is_known and (joined := min(episode.count, total(there), problems[""])):
            problems.update({name: joined, "": -joined})
            shown.append(HostEpisode(worker, episode))
    return +problems, shown + (untold if problems[""] else [])


def first_of_each(group: Sequence[HostEpisode]) -> list[Event]:
    """The first line of each problem, the commonest problem first."""
    return [
        min((each.first for _, each in group if problem_of(each) == problem), key=lambda line: (line.time, line.origin))
        for problem, _ in by_problem(group).most_common()
    ]


def worker_of(pool: Pool, suspicion: Suspicion) -> Host:
    """Its logs need not have been read."""
    host = pool.names.worker(suspicion.worker)
    assert host is not None
    return host


def behind(pool: Pool, suspicions: Sequence[Suspicion]) -> list[HostEpisode]:
    """The failures and holds of these spells, explained or not, but for those that are the jobs' own."""
    spells: dict[Host | None, list[Suspicion]] = {}
    for each in suspicions:
        spells.setdefault(worker_of(pool, each), []).append(each)
    found, crowd = list[HostEpisode](), list[HostEpisode]()
    for one in (one for kind in (JobFailure, RunLost, JobHold) for one in pool.ever(kind)):
        episode = one.episode
        if episode.reason == "shadow" or (PROBLEMS[name := problem_of(episode)].blame is Blame.JOB and name):
            continue
        worker = one.host if episode.daemon == "starter" else pool.names.worker(pool.names.machine(episode.peer))
        during = suspicions if episode.target == MANY else spells.get(worker, ())
        if any(episode.overlaps(each.first - LEAD, each.last + LEAD) for each in during):
            (crowd if episode.target == MANY else found).append(one)
    # The journal tells only so many workers apart, and has the rest in one episode.
    untold = sum(each.failed for each in suspicions) - total(one for one in found if one.episode.daemon == "shadow")
    return found + (crowd if total(crowd, RunLost) <= 2 * untold else [])


def how_they_ended(suspicions: Sequence[Suspicion]) -> str:
    statuses = sorted({status for each in suspicions for status in each.statuses})
    signals = sorted({signal for each in suspicions for signal in each.signals})
    ways = (("exit status", statuses), ("signal", signals))
    return " ".join(f"The {word} was {' or '.join(map(str, seen[:4]))}." for word, seen in ways if seen)


def clusters(suspicions: Sequence[Suspicion]) -> str:
    """As in 'cluster 12', or '' where the logs give no ids."""
    names = list(dict.fromkeys(name for each in suspicions for name in each.clusters))
    word = "clusters such as" if names[2:] else "clusters" if names[1:] else "cluster"  # A verdict names only three.
    return f"{word} {listed(names[:3])}" if names else ""


def given_up(group: Iterable[HostEpisode]) -> int:
    """In so many of these failures the starter may have left without a word. Any other ends its claim in order."""
    numbers = by_problem(group)
    return sum(numbers[name] for name in numbers if PROBLEMS[name].hold == "start" or name in _WITHOUT_A_WORD)


def fallout(pool: Pool, workers: Sequence[Host], start: float, end: float, gone: float = math.inf) -> list[HostEpisode]:
    """The sockets and claims that break when starters give up, on the workers and on the shadows' side.

    If more claims fail than `gone` starters can have broken, they have a cause of their own.
    """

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
    found = [one for one in found if one.episode.first.time >= start - LEAD]
    if total(found, ClaimFailure) > _SIDES * gone:
        return [one for one in found if one.episode.kind is not ClaimFailure]
    return found


def together(suspicions: Iterable[Suspicion], gap: float) -> list[list[Suspicion]]:
    """Spells with no longer pause between them than `gap`."""
    groups: list[list[Suspicion]] = []
    end = 0.0
    for each in sorted(suspicions, key=lambda each: (each.first, each.worker)):
        if not groups or each.first - end > gap:
            groups.append([])
        groups[-1].append(each)
        end = max(end, each.last)
    return groups
