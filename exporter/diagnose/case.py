"""All hosts' journals together, and which parts of them a finding has already explained."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from typing import NamedTuple

from exporter.classify import events
from exporter.diagnose.journal import GAP, MANY, Episode, Outage
from exporter.metrics import catalog
from exporter.metrics.catalog import Metric
from exporter.metrics.series import Samples
from exporter.parse.addresses import Peer

_UPDATE_DUE = 330.0


@dataclass(frozen=True, eq=False)
class HostView:
    name: str
    installation: str
    episodes: list[Episode]
    outages: list[Outage]
    samples: Samples  # as a scrape would see them now

    def gauge(self, metric: Metric, daemon: str) -> float | None:
        return self.samples.get(metric, {}).get((daemon,))

    def runs(self, daemon: str) -> bool:
        return self.gauge(catalog.UP, daemon) == 1

    @property
    def short_name(self) -> str:
        return self.name.lower().partition(".")[0]


class Seen(NamedTuple):
    """An episode, and where it was logged."""

    host: HostView
    episode: Episode


class Case:
    """The hosts of one installation. Causes take episodes in turn, so each is explained once."""

    def __init__(self, hosts: list[HostView], now: float, zone: tzinfo | None) -> None:
        self.hosts, self.now, self.zone = hosts, now, zone
        self._taken: set[Episode | Outage] = set()
        self._by_kind: dict[str, list[Seen]] = defaultdict(list)
        self._by_peer: dict[str, list[Seen]] = defaultdict(list)
        self._by_name = {host.short_name: host for host in hosts} | {host.name.lower(): host for host in hosts}
        seen = sorted(
            (Seen(host, each) for host in hosts for each in host.episodes), key=lambda s: s.episode.first.time
        )
        peers = (each.episode.peer for each in seen)
        self._names = {peer.ip: peer.name for peer in peers if peer.ip and peer.name and not peer.is_loopback}
        for each in seen:
            self._by_kind[each.episode.kind].append(each)
            if each.episode.daemon in events.PEER_DAEMONS:
                self._by_peer[self._key(each.episode.peer)].append(each)

    def all(self, kind: str) -> list[Seen]:
        return self._by_kind.get(kind, [])

    def open(self, *kinds: str, where: Callable[[Episode], object] = lambda _: True) -> list[Seen]:
        """The episodes of these kinds that are not explained yet."""
        return [
            seen for kind in kinds for seen in self.all(kind) if seen.episode not in self._taken and where(seen.episode)
        ]

    def open_outages(self, host: HostView) -> list[Outage]:
        return [outage for outage in host.outages if outage not in self._taken]

    def is_open(self, outage: Outage) -> bool:
        return outage not in self._taken

    def on(self, host: HostView, start: float, end: float, where: Callable[[Episode], object]) -> list[Seen]:
        """The host's unexplained episodes in that time."""
        found = (
            each for each in host.episodes if each not in self._taken and each.overlaps(start, end) and where(each)
        )
        return [Seen(host, each) for each in found]

    def towards(self, host: HostView, start: float, end: float) -> list[Seen]:
        """The unexplained failures in that time whose peer is the host, or may be."""
        keys = self._by_peer if len(self.hosts) == 1 else (host.short_name, "")
        found = (seen for key in keys for seen in self._by_peer.get(key, ()))
        return [
            s for s in found if s.episode not in self._taken and s.episode.is_failure and s.episode.overlaps(start, end)
        ]

    def take(self, seen: Iterable[Seen], outages: Iterable[Outage] = ()) -> list[Seen]:
        """Mark them as explained, together with the socket errors that led to them."""
        taken = [each for each in dict.fromkeys(seen) if each.episode not in self._taken]
        self._taken.update(each.episode for each in taken)
        self._taken.update(outages)
        for host, outcome in list(taken):
            if outcome.kind != events.SOCKET_ERROR:
                # The write that finds a connection dead can come a whole connect time-out before the outcome.
                causes = self.on(host, outcome.first.time - 30, outcome.last.time + 1, partial(self.led_to, outcome))
                self._taken.update(each.episode for each in causes)
                taken += causes
        return taken

    def led_to(self, outcome: Episode, each: Episode) -> bool:
        if each.kind not in (events.SOCKET_ERROR, events.PEER_FAILURE) or each.daemon != outcome.daemon:
            return False
        one, other = self.machine(each.peer), self.machine(outcome.peer)
        if not one or not other or one == other:
            return True
        if each.peer.ip and outcome.peer.ip:
            return each.peer.ip == outcome.peer.ip
        return one == each.peer.ip or other == outcome.peer.ip  # a name and an address that no line connects

    def machine(self, peer: Peer) -> str:
        return peer.name or self._names.get(peer.ip, peer.ip)

    def machines(self, seen: Iterable[Seen]) -> list[str]:
        names = (MANY if each.episode.target == MANY else self.machine(each.episode.peer) for each in seen)
        return list(dict.fromkeys(filter(None, names)))

    def host_of(self, peer: Peer) -> HostView | None:
        name = self.machine(peer)
        return self._by_name.get(name) or self._by_name.get(self._key(peer))

    def may_be(self, peer: Peer, host: HostView) -> bool:
        return len(self.hosts) == 1 or self._key(peer) in ("", host.short_name)

    def _key(self, peer: Peer) -> str:
        """'' where only an address is known, which could be any host's."""
        return (peer.name or self._names.get(peer.ip, "")).partition(".")[0]

    def goes_on(self, seen: Iterable[Seen]) -> bool:
        """Recovery is mostly silent: a failure goes on until it has missed its own rhythm, or the next update."""
        return any(
            self.now - each.last.time <= min(_UPDATE_DUE, each.patience + 5) and not _answered_since(host, each)
            for host, each in seen
            if each.is_failure and not each.closed
        )


def _answered_since(host: HostView, failure: Episode) -> bool:
    """A collector that is back rejects its clients' old sessions. That ends the matter for all daemons of the host."""
    if failure.kind != events.COLLECTOR_FAILURE or not (peer := failure.peer).ip:
        return False
    later = (each for each in host.episodes if each.last.time > failure.last.time)
    return any(
        each.kind == events.COLLECTOR_CONTACT and (each.peer.ip, each.peer.port) == (peer.ip, peer.port)
        for each in later
    )


def incidents(
    seen: Iterable[Seen], key: Callable[[Seen], object] = lambda _: None, gap: float = GAP
) -> Iterator[list[Seen]]:
    """Group episodes that have the same key and no long pause between them."""
    groups: dict[object, list[list[Seen]]] = defaultdict(list)
    ends: dict[object, float] = {}
    for each in sorted(seen, key=lambda each: each.episode.first.time):
        name, episode = key(each), each.episode
        if name not in ends or episode.first.time - ends[name] > gap:
            groups[name].append([])
        groups[name][-1].append(each)
        ends[name] = max(ends.get(name, 0.0), episode.last.time)
    for runs in groups.values():
        yield from runs


def span(seen: Iterable[Seen]) -> tuple[float, float]:
    times = [time for _, episode in seen for time in (episode.first.time, episode.last.time)]
    return min(times), max(times)


def total(seen: Iterable[Seen], kind: str = "") -> int:
    return sum(episode.count for _, episode in seen if not kind or episode.kind == kind)


def hosts_of(seen: Iterable[Seen]) -> list[HostView]:
    return list(dict.fromkeys(each.host for each in seen))
