"""The schedd cannot connect to a worker that it was matched with."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.addresses import address_of
from exporter.diagnose.claims import BUSY, accepted_claims, lost_on_the_way
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import SharedPortFailure
from exporter.model import fallout
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import hosts_of, span, total
from exporter.model.pool import Pool

_ASKING = ("schedd", "shadow", "unknown")
_FEW = 3


def propose(pool: Pool) -> Iterator[Explanation]:
    found = lost_on_the_way(pool, "match", "request", "activate")
    found += pool.episodes(SharedPortFailure, where=lambda each: each.target == "startd" and each.reason != "busy")
    for group in pool.incidents(found):
        start, end = span(group)
        gone = hosts_of(one for one in group if one.episode.reason == "dead")
        peers = (
            one for host in gone for one in fallout.of_its_peers(pool, host, "startd", start, end + pool.timers.gap)
        )
        followed = [one for one in peers if one not in group]
        if total(group) < _FEW and accepted_claims(pool, group) >= BUSY:
            yield Explanation(rests_on=group, explains=followed)
        else:
            yield _tell(pool, group, followed)


def _tell(pool: Pool, group: list[HostEpisode], followed: list[HostEpisode]) -> Hypothesis:
    asking = [one for one in group if one.episode.daemon in _ASKING]
    waiting = [one for one in group if one.episode.daemon not in _ASKING]
    machines = pool.names.machines(asking) or [each.host.name for each in waiting]
    workers = list(dict.fromkeys(filter(None, (pool.names.host_of(each.peer) for _, each in asking))))
    summary, doubt, wanted = (
        _as_asked(pool, asking, waiting, machines, workers) if asking else _as_awaited(pool, waiting)
    )
    worker = pool.names.any_host("".join(machines[:1]))
    called = [each.peer for _, each in asking if pool.names.machine(each.peer) in machines[:1]]
    return Hypothesis(
        rests_on=[*asking, *waiting],
        explains=followed,
        summary=summary,
        impact=Impact.JOBS,
        period=pool.period(group),
        culprit=Culprit(worker, "startd"),
        also_on=workers,
        doubt="" if wanted else doubt,
        wanted=wanted,
        blanks={"peer": asking[0].host.name if asking else "", "address": address_of("startd", worker, called)},
    )


def _as_asked(
    pool: Pool, asking: list[HostEpisode], waiting: list[HostEpisode], machines: list[str], workers: list[Host]
) -> tuple[str, str, str]:
    """The summary, the doubt, and the logs that would settle it."""
    how = wording.how(wording.usual_reason(pool.with_connections([*asking, *waiting])))
    summary = (
        f"The schedd on {wording.names(asking)} was given matches on {listed(machines) or 'workers'}, but could "
        f"not claim them: the connection {how}. {counted(total(asking), 'claim')} failed."
    )
    if workers and not waiting and all(host.runs("startd") and "startd" in host.logged for host in workers):
        summary += " The startd there logged no exit and no failed request: suspect a firewall or a wrong address."
    whose, read = (
        "The workers'" if machines[1:] else "The worker's",
        workers if machines else pool.that_logged("startd"),
    )
    what = "whether the startd ran, and whether the requests arrived"
    return summary, "", wording.would_show(whose, ["master", "startd"], read, what)


def _as_awaited(pool: Pool, waiting: list[HostEpisode]) -> tuple[str, str, str]:
    if dead := [each for each in waiting if each.episode.reason == "dead"]:
        return (
            f"Shared port on {wording.names(dead)} could not hand {counted(total(dead), 'connection')} to the startd: "
            "the one that they were meant for was not running.",
            "The system log there may show why.",
            wording.would_show("Its", ["master"], hosts_of(dead), "why"),
        )
    return (
        f"The startd on {wording.names(waiting)} was matched, but the schedd's request did not get through to it.",
        "No SchedLog that was read shows why.",
        wording.would_show("The access point's", ["schedd"], pool.hosts, "why"),
    )
