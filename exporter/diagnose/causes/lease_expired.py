"""A schedd and a startd lost touch for a whole lease."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.claims import lost_on_the_way
from exporter.diagnose.hypothesis import Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import ClaimFailure, SocketError
from exporter.events.notes import PeerFailure, ShadowGivenUp
from exporter.model.episodes import Episode
from exporter.model.host import HostEpisode
from exporter.model.incidents import span, total
from exporter.model.pool import Pool

_UNKNOWN = "whether that side was down or only out of reach"


def propose(pool: Pool) -> Iterator[Explanation]:
    yield from (_starters_gave_up(pool, group) for group in pool.incidents(pool.episodes(ShadowGivenUp)))
    for group in pool.incidents(lost_on_the_way(pool, "lease", "reconnect")):
        startds = [one for one in group if one.episode.stage == "lease"]
        shadows = [one for one in group if one.episode.stage != "lease"]
        episodes = pool.with_connections(group)
        workers = pool.names.machines(each for each in episodes if each.episode.daemon == "shadow")
        ended = f"The startd on {wording.names(startds)} lost touch with the schedd"
        lost = f"On {wording.names(shadows)}, {counted(total(shadows), 'running job')} could not be reconnected"
        whose, daemon = ("The access point's", "schedd") if startds else ("The worker's", "startd")
        named = [pool.names.host_of(each.peer) for _, each in episodes if each.peer.machine]
        wanted = wording.would_show(whose, [daemon, "master"], named or [*pool.that_logged(daemon)], _UNKNOWN)
        is_one_sided = not (startds and shadows)
        yield Hypothesis(
            rests_on=group,
            explains=[each for shadow in shadows for each in _not_released(pool, shadow, workers)],
            summary=wording.sentences(
                f"{ended} and ended {counted(total(startds), 'claim')}." if startds else "",
                f"{lost}{f' to {listed(workers)}' * bool(workers)} before the lease ran out." if shadows else "",
                "Any job on such a claim must start again.",
            ),
            impact=Impact.JOBS,
            period=pool.period(group),
            doubt=f"{whose} logs do not show {_UNKNOWN}." * (is_one_sided and not wanted),
            wanted=wanted * is_one_sided,
        )


def _starters_gave_up(pool: Pool, group: list[HostEpisode]) -> Explanation:
    """Where a startd or a shadow tells of the same lease, the finding is that of its lines."""
    (start, end), gap = span(group), pool.timers.gap
    leases = (each for _, each in pool.ever(ClaimFailure) if each.stage in ("lease", "reconnect"))
    if any(each.overlaps(start - gap, end + gap) for each in leases):
        return Explanation(rests_on=group)
    return Hypothesis(
        rests_on=group,
        summary=f"On {wording.names(group)}, {counted(total(group), 'starter')} waited a whole lease for the job's "
        "shadow, and gave up. Any such job must start again.",
        impact=Impact.JOBS,
        period=pool.period(group),
        wanted=wording.would_show("The access point's", ["schedd", "master"], pool.that_logged("schedd"), _UNKNOWN),
    )


def _not_released(pool: Pool, shadow: HostEpisode, workers: list[str]) -> list[HostEpisode]:
    """When a shadow has given up, its schedd tries to release the claim, and fails in the same way."""

    def is_release(each: Episode) -> bool:
        return each.kind in (SocketError, PeerFailure) and pool.names.machine(each.peer) in workers

    host, episode = shadow
    return pool.on(host, episode.first.time, episode.last.time + pool.timers.aftermath, is_release)
