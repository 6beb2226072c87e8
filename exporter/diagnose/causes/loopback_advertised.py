"""A startd advertises a loopback address, so schedds cannot claim it."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import counted
from exporter.events.families import ClaimFailure, SharedPortFailure
from exporter.model.episodes import Episode
from exporter.model.incidents import span, total
from exporter.model.pool import Pool


def propose(pool: Pool) -> Iterator[Hypothesis]:
    found = pool.episodes(ClaimFailure, where=lambda each: each.peer.is_loopback and each.reason != "refused")
    for group in pool.incidents(found):
        host, episode = group[0]
        peer, worker = episode.peer, pool.names.any_host(episode.peer.name)
        yield Hypothesis(
            rests_on=group,
            explains=[*group, *pool.on(host, *span(group), _is_handed_to_no_startd)],
            summary=f"{f'The startd on {peer.name}' if peer.name else 'A startd'} advertises {peer.ip} as its address, "
            f"so the {wording.spoken(episode.daemon)} on {wording.names(group)} connects to its own machine instead. "
            f"{counted(total(group), 'claim')} failed that way.",
            impact=Impact.DAEMON,
            period=pool.period(group),
            culprit=Culprit(worker, "startd"),
            wanted=wording.would_show("That worker's", ["startd"], [worker], "which address it chose"),
            machine_answers=True,
        )


def _is_handed_to_no_startd(episode: Episode) -> bool:
    return episode.kind is SharedPortFailure and episode.target in ("startd", "")
