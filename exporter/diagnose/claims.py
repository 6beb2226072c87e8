"""What several causes ask about claims."""

from __future__ import annotations

from exporter.events.families import ClaimFailure
from exporter.model.host import HostEpisode
from exporter.model.incidents import span
from exporter.model.pool import Pool

BUSY = 20  # Among this many accepted claims, a lost one or two are routine.


def lost_on_the_way(pool: Pool, *stages: str) -> list[HostEpisode]:
    return pool.episodes(ClaimFailure, where=lambda each: each.stage in stages and each.reason == "network")


def accepted_claims(pool: Pool, group: list[HostEpisode]) -> int:
    """How many claims the same daemons got accepted at about that time."""
    (start, end), gap = span(group), pool.timers.gap
    daemons = {(host, episode.daemon) for host, episode in group}
    return sum(host.runs_begun(daemon, start - gap, end + gap) for host, daemon in daemons)
