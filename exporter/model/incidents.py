"""Episodes taken together: which belong to one incident, how long it lasted, and whether it goes on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from exporter.events.fact import Fact
from exporter.events.families import CollectorFailure
from exporter.events.notes import CollectorContact, Sign
from exporter.model.episodes import Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.timers import MOMENT


def incidents(
    episodes: Iterable[HostEpisode], gap: float, key: Callable[[HostEpisode], object] = lambda _: None
) -> Iterator[list[HostEpisode]]:
    """Group episodes that have the same key, and no pause between them that is longer than `gap`."""
    groups: dict[object, list[list[HostEpisode]]] = defaultdict(list)
    ends: dict[object, float] = {}
    for each in sorted(episodes, key=lambda each: each.episode.first.time):
        name, episode = key(each), each.episode
        if name not in ends or episode.first.time - ends[name] > gap:
            groups[name].append([])
        groups[name][-1].append(each)
        ends[name] = max(ends.get(name, 0.0), episode.last.time)
    for runs in groups.values():
        yield from runs


def span(episodes: Iterable[HostEpisode]) -> tuple[float, float]:
    times = [time for _, episode in episodes for time in (episode.first.time, episode.last.time)]
    return min(times), max(times)


def total(episodes: Iterable[HostEpisode], kind: type[Fact] | None = None) -> int:
    return sum(episode.count for _, episode in episodes if not kind or episode.kind is kind)


def hosts_of(episodes: Iterable[HostEpisode]) -> list[Host]:
    return list(dict.fromkeys(each.host for each in episodes))


def goes_on(episodes: Iterable[HostEpisode], now: float) -> bool:
    """Recovery is mostly silent: a failure goes on until it has missed its own rhythm, or the next update."""
    return any(
        now - each.last.time <= min(host.timers.update_due, each.patience(host.timers) + MOMENT)
        and not _answered_since(host, each)
        for host, each in episodes
        if (each.is_failure or isinstance(each.fact, Sign)) and not each.closed
    )


def _answered_since(host: Host, failure: Episode) -> bool:
    """A collector that is back rejects its clients' old sessions. That ends the matter for all daemons of the host."""
    if failure.kind is not CollectorFailure or not (peer := failure.peer).ip:
        return False
    later = (each for each in host.episodes if each.last.time > failure.last.time)
    return any(
        each.kind is CollectorContact and (each.peer.ip, each.peer.port) == (peer.ip, peer.port) for each in later
    )
