"""A claim was granted, and the shadow and the startd lost each other while starting the job."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.claims import lost_on_the_way
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import counted, duration, listed, time_in
from exporter.model.host import HostEpisode
from exporter.model.incidents import incidents, total
from exporter.model.pool import Pool


def propose(pool: Pool) -> Iterator[Hypothesis]:
    connected = (one for one in lost_on_the_way(pool, "activate") if not _could_not_connect(one))
    for group in incidents(connected, pool.timers.cycle_due):  # The job gets its next try in the next cycle.
        startds = [one for one in group if one.episode.daemon != "shadow"]
        shadows = [one for one in group if one.episode.daemon == "shadow"]
        number, side = max(total(startds), total(shadows)), (startds or shadows)[0].episode.daemon
        reason = wording.usual_reason(each for each in pool.with_connections(group) if each.episode.daemon == side)
        is_late = startds and shadows and shadows[0].episode.first.time > startds[0].episode.first.time
        summary, doubt, wanted = (
            _by_startd(pool, startds, shadows, reason) if startds else _by_shadow(pool, shadows, reason)
        )
        lost = "The job did not start." if number == 1 else f"{counted(number, 'job start')} failed like this."
        yield Hypothesis(
            rests_on=group,
            explains=group,  # That the connection was made says more than that it failed.
            summary=wording.sentences(summary, lost),
            impact=Impact.JOBS,
            period=pool.period(group),
            culprit=Culprit(shadows[0].host, "shadow") if is_late else Culprit(),
            doubt="" if wanted else doubt,
            wanted=wanted,
            blanks={
                "host": shadows[0].host.name if shadows else "".join(pool.names.machines(startds)[:1]),
                "peer": startds[0].host.name if startds else "".join(pool.names.machines(shadows)[:1]),
            },
        )


def _could_not_connect(one: HostEpisode) -> bool:
    host, failure = one
    connects = (each for each in host.episodes if each.op == "connect" and each.daemon == failure.daemon)
    return any(each.overlaps(failure.first.time - 1, failure.last.time) for each in connects)


def _by_shadow(pool: Pool, shadows: list[HostEpisode], reason: str) -> tuple[str, str, str]:
    """The summary, the doubt, and the logs that would settle it."""
    workers = listed(pool.names.machines(shadows)) or "the worker"
    hosts = [pool.names.host_of(each.peer) for _, each in shadows]
    return (
        f"The shadow on {wording.names(shadows)} connected to {workers} to start a job, but the exchange "
        f"{wording.how(reason)}.",
        "The startd there logged no such failure: it, or the shared port before it, may be stalled.",
        wording.would_show("The worker's", ["startd"], hosts, "whether the startd had given up waiting"),
    )


def _by_startd(pool: Pool, startds: list[HostEpisode], shadows: list[HostEpisode], reason: str) -> tuple[str, str, str]:
    gave_up, peer = startds[0].episode.first.time, startds[0].episode.peer
    ended = "waited for the shadow to send the job, and gave up" if reason == "timeout" else "and lost the shadow"
    summary = f"The startd on {wording.names(startds)} had granted a claim, {ended} at {time_in(pool, gave_up)}."
    if not shadows:
        submitter = pool.names.host_of(peer)
        hosts = [submitter] if submitter or peer.name else [*pool.hosts]
        wanted = wording.would_show("The access point's", ["shadow"], hosts, "what the shadow was doing")
        return summary, "No ShadowLog that was read has such a failure.", wanted
    if (late := shadows[0].episode.first.time - gave_up) <= 0:
        return summary, "", ""
    return (
        f"{summary} The shadow on {shadows[0].host.name} sent it {duration(late)} later and found the connection "
        "closed, so the delay is on the shadow's side.",
        "What held the shadow up is not logged at this level.",
        "",
    )
