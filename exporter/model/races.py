"""Hosts that start together try a collector a moment before it listens. That is no failure of the collector."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial

from exporter.events.families import CollectorFailure, SharedPortFailure
from exporter.events.lifecycle import DaemonUp
from exporter.model.episodes import Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.timers import MOMENT


def lost_races(hosts: Sequence[Host], now: float) -> Iterator[HostEpisode]:
    starts = [line.time for host in hosts for line in host.lines("collector", DaemonUp, 0, now)]
    for host in hosts:
        started = cache(partial(host.lines, kind=DaemonUp, start=0, end=now))
        for each in filter(_is_one_refusal, host.episodes):
            time = each.first.time
            has_just_started = any(time - 2 * MOMENT <= line.time <= time for line in started(each.daemon))
            if has_just_started and (any(abs(start - time) <= MOMENT for start in starts) or _got_in(host, each, now)):
                yield HostEpisode(host, each)


def _is_one_refusal(episode: Episode) -> bool:
    is_to_collector = episode.kind is CollectorFailure or (
        episode.kind is SharedPortFailure and episode.target == "collector"
    )
    return (
        is_to_collector and episode.reason not in ("dns", "busy") and episode.last.time - episode.first.time <= MOMENT
    )


def _got_in(host: Host, failure: Episode, now: float) -> bool:
    time, timers = failure.first.time, host.timers
    # A daemon that has just started gets a claim only if a collector has its ad.
    was_matched = host.runs_begun(failure.daemon, time + 2 * MOMENT, time + timers.gap)
    return bool(was_matched or now - time > timers.update_due) and not any(
        each.kind is CollectorFailure and each.overlaps(time + MOMENT, time + timers.gap) for each in host.episodes
    )
