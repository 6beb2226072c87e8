"""Find the collectors that a pool's hosts run, list or call, and give each its failures and probes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from functools import cached_property, partial
from typing import NamedTuple

from exporter.events.families import CollectorFailure, SharedPortFailure
from exporter.model.answers import Answers
from exporter.model.bytime import ByTime
from exporter.model.episodes import Episode, Outage
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import incidents, span
from exporter.model.links import STAY_HOME
from exporter.model.names import Names
from exporter.model.races import lost_races
from exporter.parse.addresses import Peer
from exporter.parse.collectorhost import ANY_PORT, DEFAULT_COLLECTOR_PORT, parse_collector
from exporter.records import dataclass


class Probe(NamedTuple):
    """The last probe of one collector from one machine."""

    host: str
    installation: str
    collector: str
    connects: bool
    failing: float  # It has had no answer for so many seconds.


@dataclass(eq=False)
class Collector:
    name: str  # The hosts call it so. It is empty if no line names it.
    host: Host | None
    is_read: bool = False  # Its host's logs tell of it.
    labels: set[str] = field(default_factory=set)  # The metrics and the probes have these for it.
    is_listed: bool = False
    failures: list[HostEpisode] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    own_probes: list[Probe] = field(default_factory=list)  # These are those of them that its own host makes.

    @property
    def manager(self) -> Host | None:
        return self.host if self.is_read else None

    @cached_property
    def is_used(self) -> bool:
        """Whether the hosts are known to report to it, or it has a negotiator beside it or in reserve."""
        if host := self.manager:
            return bool(self.is_listed or self.failures or host.has("negotiator") or host.has("had"))
        return self.is_listed or any(each.daemon in STAY_HOME for _, each in self.failures)

    @property
    def outages(self) -> list[Outage]:
        return [each for each in self.manager.outages if each.daemon == "collector"] if self.manager else []


def find_collectors(
    hosts: Sequence[Host], probes: Sequence[Probe], names: Names, answers: Answers, now: float
) -> list[Collector]:
    return _Finder(hosts, names, answers, now).find(probes)


class _Finder:
    def __init__(self, hosts: Sequence[Host], names: Names, answers: Answers, now: float) -> None:
        self._hosts, self._names, self._answers, self._now, self._timers = hosts, names, answers, now, answers.timers
        self._own = {
            host: Collector(host.full_name, host, is_read=True)
            for host in hosts
            if "collector" in host.daemons and not host.is_tunnel
        }
        self._others: dict[tuple[Host | None, int], Collector] = {}
        self._listed: dict[tuple[Host | None, int], Collector] = {}

    def find(self, probes: Sequence[Probe]) -> list[Collector]:
        self._take_labels(probes)
        self._take_failures()
        self._join_alias()
        # A collector on a worker, or one that has been retired, counts only if hosts call it.
        called = [each for host, each in self._own.items() if host.is_manager or each.is_listed or each.failures]
        found = [*called, *self._others.values()]
        # But a pool has a collector, so one on a worker is no stray if no other is known.
        on_workers = [each for host, each in self._own.items() if host.has("collector") and host.has("startd")]
        if not found and len(on_workers) == 1:
            found = on_workers
        for each in found:
            each.own_probes = [
                one for one in each.probes if each.host and self._names.host_named(one.host) is each.host
            ]
        return found

    def _take_labels(self, probes: Sequence[Probe]) -> None:
        by_label = {host.listed_as: own for host, own in self._own.items() if host.listed_as}
        for label in sorted(
            {*(each for host in self._hosts for each in host.listed), *(each.collector for each in probes)}
        ):
            entry = parse_collector(label)
            peer = Peer(entry.name, entry.ip, entry.port)
            collector = by_label.get(label) or self._called(peer)
            collector.is_listed = True
            collector.labels.add(label)
            collector.probes += (each for each in probes if each.collector == label)
            self._listed[self._key(peer)] = collector

    def _take_failures(self) -> None:
        raced = set(lost_races(self._hosts, self._now))
        found = (HostEpisode(host, each) for host in self._hosts for each in host.episodes if is_unanswered(each))
        for together in incidents((one for one in found if one not in raced), self._timers.gap):
            named = {one: collector for one in together if (collector := self._named_by(one))}
            # Lines that name no collector go with the first that is named.
            first = next(iter(named.values()), None) or self._only_one()
            for one in together:
                named.get(one, first).failures.append(one)

    def _named_by(self, one: HostEpisode) -> Collector | None:
        host, episode = one
        peer = episode.peer
        if episode.kind is SharedPortFailure or peer.is_loopback:
            return self._own.get(host) or self._called(Peer(host.full_name.lower(), port=peer.port * peer.is_loopback))
        return self._called(peer) if peer.machine else None

    def _only_one(self) -> Collector:
        known = set(self._listed.values()) or {each for host, each in self._own.items() if host.is_manager}
        return known.pop() if len(known) == 1 else self._others.setdefault((None, 0), Collector("", None))

    def _key(self, peer: Peer) -> tuple[Host | None, int]:
        host = self._names.host_of(peer) or self._names.any_host(self._names.machine(peer))
        return host, peer.port or DEFAULT_COLLECTOR_PORT

    def _called(self, peer: Peer) -> Collector:
        key = host, port = self._key(peer)
        if known := self._listed.get(key):
            return known
        if host in self._own:
            address = host.address("collector")
            if not address or peer.port in (ANY_PORT, address.port):
                return self._own[host]
        if not peer.port and (known := next((each for (its, _), each in self._others.items() if its is host), None)):
            return known
        name = self._names.machine(peer) + f":{port}" * (port != DEFAULT_COLLECTOR_PORT)
        return self._others.setdefault(key, Collector(name, host))

    def _join_alias(self) -> None:
        """Hosts may call the only manager by a name or an address that its own logs do not have."""
        managers = [each for host, each in self._own.items() if host.is_manager]
        if len(managers) != 1 or (own := managers[0]).is_listed:
            return
        fitting = [key for key, each in self._others.items() if each.failures and self._is_alias_of(each, own)]
        for key in fitting if len(fitting) == 1 else ():
            alias = self._others.pop(key)
            own.name, own.is_listed = alias.name or own.name, alias.is_listed
            own.labels |= alias.labels
            own.failures += alias.failures
            own.probes += alias.probes

    def _is_alias_of(self, other: Collector, own: Collector) -> bool:
        assert own.host
        if other.host and other.host.logged:
            return False
        stops = ByTime(own.outages, partial(own.host.window, now=self._now))
        times = [other.failures[0].episode.first.time, *(each.last.time for _, each in other.failures)]
        if all(stops.during(time, time) for time in times):
            return True
        # Otherwise nothing may speak against it: its own address, or a negotiator that has another collector.
        peers = [each.peer for _, each in other.failures]
        address, negotiating = (
            own.host.address("collector"),
            {host for host, each in other.failures if each.daemon == "negotiator"},
        )
        is_elsewhere = address and any(
            each.ip and each.ip != address.ip and not address.lists(each.ip) for each in peers
        )
        has_another = self._answers.came(*span(other.failures), negotiating) and not any(
            each.no_collector_answered for _, each in other.failures
        )
        fits = all(self._names.may_be(peer, own.host) for peer in peers)
        return own.host.was_up("collector") and fits and not is_elsewhere and not has_another


def is_unanswered(episode: Episode) -> bool:
    """Whether it tells of a collector that was called and did not answer."""
    if episode.kind is SharedPortFailure:
        return episode.target == "collector"
    return episode.kind is CollectorFailure and episode.reason != "dns"
