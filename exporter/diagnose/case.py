"""All hosts' journals together, and which parts of them a finding has already explained."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from exporter.diagnose.clues.silent_exporters import SilentExporters, Unanswered
from exporter.events.counted import PEER_DAEMONS
from exporter.events.fact import Fact
from exporter.events.families import CollectorFailure, SocketError
from exporter.events.notes import CollectorContact, PeerFailure, Sign
from exporter.metrics import catalog
from exporter.metrics.catalog import Metric
from exporter.metrics.series import Samples
from exporter.model.episodes import MANY, Episode, Outage, Timers
from exporter.model.journal import JournalState
from exporter.model.tallies import runs_between
from exporter.parse.addresses import Peer
from exporter.parse.collectorhost import parse_collector

if TYPE_CHECKING:
    from exporter.diagnose.finding import Finding


@dataclass(frozen=True, eq=False)
class HostView:
    """What a diagnosis knows of one host."""

    name: str
    installation: str
    journal: JournalState
    samples: Samples  # A scrape would see these now.
    addresses: Mapping[str, Peer] = field(default_factory=dict)  # Each daemon announced this as its own.
    logged: Collection[str] = ()  # The logs of these daemons were read.
    last_line: float = 0.0  # This is the time of the newest line in its long-lived daemons' logs.
    pool: str = ""  # This is the label that Prometheus gives its exporter.
    blind: str = ""  # This says why its present state cannot be vouched for, in words that follow its name.
    may_be_idle: bool = False  # It is blind only because its logs are quiet, as those of an idle host are too.

    @property
    def episodes(self) -> list[Episode]:
        return self.journal.episodes

    @property
    def outages(self) -> list[Outage]:
        return self.journal.outages

    @classmethod
    def unseen(cls, name: str, installation: str, pool: str = "") -> HostView:
        """A host that is at fault, and none of whose logs were read."""
        return cls(name, installation, JournalState(), {}, pool=pool)

    def runs_begun(self, daemon: str, start: float, end: float) -> int:
        """How many runs the starter was given in that time, or how many claims another daemon accepted."""
        return runs_between(self.journal.runs.get(daemon, {}), start, end)

    @property
    def full_name(self) -> str:
        """The name under which the pool knows the host, which need not be that of its folder."""
        return next((address.name for address in self.addresses.values() if address.name), self.name)

    def gauge(self, metric: Metric, daemon: str) -> float | None:
        return self.samples.get(metric, {}).get((daemon,))

    @property
    def daemons(self) -> list[str]:
        """The long-lived daemons that its logs tell of, whether they run or not."""
        return [daemon for (daemon,) in self.samples.get(catalog.UP, {})]

    @property
    def heartbeats(self) -> dict[str, float]:
        """When each daemon that has logged no exit last touched its log."""
        return {name: beat for (name,), beat in self.samples.get(catalog.HEARTBEAT, {}).items() if self.was_up(name)}

    def was_up(self, daemon: str) -> bool:
        """Whether the daemon ran as far as the logs go, which need not be up to the present."""
        return self.gauge(catalog.UP, daemon) == 1

    def runs(self, daemon: str) -> bool:
        return self.was_up(daemon) and not self.blind

    def would_tell(self, daemon: str) -> bool:
        """Whether a failure of this daemon would have been read, so that its silence counts."""
        return self.was_up(daemon) and (self.may_be_idle or not self.blind)

    @property
    def is_tunnel(self) -> bool:
        """Whether its collector is only the broker of USE_OUTBOUND_CCB."""
        return catalog.IS_TUNNEL in self.samples

    @property
    def runs_pool_collector(self) -> bool:
        return self.runs("collector") and not self.is_tunnel

    def pool_collector_needs(self, daemon: str) -> bool:
        """Whether this daemon is a collector of the pool, or the shared port through which one is reached."""
        of_collector = daemon == "collector" or (daemon == "shared_port" and self.was_up("collector"))
        return of_collector and not self.is_tunnel

    @property
    def short_name(self) -> str:
        return self.name.lower().partition(".")[0]


class ProbeView(NamedTuple):
    """The last probe of one collector from one machine."""

    host: str
    installation: str
    collector: str
    connects: bool
    failing: float  # It has had no answer for so many seconds.
    pool: str = ""


class HostEpisode(NamedTuple):
    """An episode, and where it was logged."""

    host: HostView
    episode: Episode


class Case:
    """The hosts of one installation. Causes take episodes in turn, so each is explained once."""

    def __init__(
        self,
        hosts: list[HostView],
        now: float,
        zone: tzinfo | None,
        timers: Timers,
        probes: Sequence[ProbeView],
        silent: SilentExporters,
    ) -> None:
        self._silent = silent
        self.hosts, self.now, self.zone, self.timers, self.probes = hosts, now, zone, timers, probes
        self.findings: list[Finding] = []
        self._taken: set[Episode | Outage] = set()
        self._by_kind: dict[type[Fact], list[HostEpisode]] = defaultdict(list)
        self._by_peer: dict[str, list[HostEpisode]] = defaultdict(list)
        self._by_name = {host.short_name: host for host in hosts} | {host.name.lower(): host for host in hosts}
        episodes = sorted(
            (HostEpisode(host, each) for host in hosts for each in host.episodes),
            key=lambda one: one.episode.first.time,
        )
        own = [(host, address) for host in hosts for address in host.addresses.values() if not address.is_loopback]
        self._by_name = {address.machine: host for host, address in own} | self._by_name
        peers = [*(address for _, address in own), *(each.episode.peer for each in episodes)]
        self._names = {peer.ip: peer.name for peer in peers if peer.ip and peer.name and not peer.is_loopback}
        for each in episodes:
            self._by_kind[each.episode.kind].append(each)
            if each.episode.daemon in PEER_DAEMONS:
                self._by_peer[self._key(each.episode.peer)].append(each)

    def that_logged(self, daemon: str) -> list[HostView]:
        return [host for host in self.hosts if daemon in host.logged]

    def all(self, kind: type[Fact]) -> list[HostEpisode]:
        return self._by_kind.get(kind, [])

    def unexplained(self, *kinds: type[Fact], where: Callable[[Episode], object] = lambda _: True) -> list[HostEpisode]:
        """The episodes of these kinds that are not explained yet."""
        return [
            one for kind in kinds for one in self.all(kind) if one.episode not in self._taken and where(one.episode)
        ]

    def unexplained_outages(self, host: HostView) -> list[Outage]:
        return [outage for outage in host.outages if outage not in self._taken]

    def is_unexplained(self, outage: Outage) -> bool:
        return outage not in self._taken

    def on(self, host: HostView, start: float, end: float, where: Callable[[Episode], object]) -> list[HostEpisode]:
        """The host's unexplained episodes in that time."""
        found = (
            each for each in host.episodes if each not in self._taken and each.overlaps(start, end) and where(each)
        )
        return [HostEpisode(host, each) for each in found]

    def towards(self, host: HostView, start: float, end: float) -> list[HostEpisode]:
        """The unexplained failures in that time whose peer is the host, or may be."""
        keys = self._by_peer if len(self.hosts) == 1 else (host.short_name, "")
        found = (one for key in keys for one in self._by_peer.get(key, ()))
        return [
            one
            for one in found
            if one.episode not in self._taken and one.episode.is_failure and one.episode.overlaps(start, end)
        ]

    def explain(self, episodes: Iterable[HostEpisode], outages: Iterable[Outage] = ()) -> list[HostEpisode]:
        """Mark them as explained, with the failed connections behind them. The result is all that was marked."""
        taken = self.with_connections(episodes)
        self._taken.update(each.episode for each in taken)
        self._taken.update(outages)
        return taken

    def with_connections(self, episodes: Iterable[HostEpisode]) -> list[HostEpisode]:
        """Those of the episodes that are unexplained, and then the socket errors that led to them."""
        found = dict.fromkeys(each for each in episodes if each.episode not in self._taken)
        for host, outcome in list(found):
            if outcome.kind is not SocketError:
                # The write that finds a connection dead can come a whole connect time-out before the outcome.
                behind = self.on(host, outcome.first.time - 30, outcome.last.time + 1, partial(self.led_to, outcome))
                found.update(dict.fromkeys(behind))
        return list(found)

    def led_to(self, outcome: Episode, each: Episode) -> bool:
        if each.kind not in (SocketError, PeerFailure) or each.daemon != outcome.daemon:
            return False
        one, other = self.machine(each.peer), self.machine(outcome.peer)
        if not one or not other or one == other:
            return True
        if each.peer.ip and outcome.peer.ip:
            return each.peer.ip == outcome.peer.ip
        return one == each.peer.ip or other == outcome.peer.ip  # a name and an address that no line connects

    def machine(self, peer: Peer) -> str:
        return peer.name or self._names.get(peer.ip, peer.ip)

    def machines(self, episodes: Iterable[HostEpisode]) -> list[str]:
        names = (MANY if each.episode.target == MANY else self.machine(each.episode.peer) for each in episodes)
        return list(dict.fromkeys(filter(None, names)))

    def host_of(self, peer: Peer) -> HostView | None:
        name = self.machine(peer)
        return self._by_name.get(name) or self._by_name.get(self._key(peer))

    def host_named(self, name: str) -> HostView | None:
        return self._by_name.get(name.lower()) or self._by_name.get(name.lower().partition(".")[0])

    def silent_exporter(self, machine: str) -> Unanswered | None:
        """The machine's exporter, if nothing came from it and nothing else shows that the machine is on."""
        host = self.host_named(machine)
        silent = self._silent.on(machine) or (self._silent.on(host.full_name) if host else None)
        if not silent or (host and not host.blind):
            return None
        connected = {parse_collector(each.collector).machine for each in self.probes if each.connects}
        return None if any(self._silent.on(name) is silent for name in connected) else silent

    def may_be(self, peer: Peer, host: HostView) -> bool:
        return len(self.hosts) == 1 or self._key(peer) in ("", host.short_name)

    def _key(self, peer: Peer) -> str:
        """The machine's short name. It is empty where only an address is known, which could be any host's."""
        name = peer.name or self._names.get(peer.ip, "")
        return host.short_name if (host := self._by_name.get(name or peer.ip)) else name.partition(".")[0]

    def goes_on(self, episodes: Iterable[HostEpisode]) -> bool:
        """Recovery is mostly silent: a failure goes on until it has missed its own rhythm, or the next update."""
        return any(
            self.now - each.last.time <= min(self.timers.update_due, each.patience(self.timers) + 5)
            and not _answered_since(host, each)
            for host, each in episodes
            if (each.is_failure or isinstance(each.fact, Sign)) and not each.closed
        )


def _answered_since(host: HostView, failure: Episode) -> bool:
    """A collector that is back rejects its clients' old sessions. That ends the matter for all daemons of the host."""
    if failure.kind is not CollectorFailure or not (peer := failure.peer).ip:
        return False
    later = (each for each in host.episodes if each.last.time > failure.last.time)
    return any(
        each.kind is CollectorContact and (each.peer.ip, each.peer.port) == (peer.ip, peer.port) for each in later
    )


def incidents(
    case: Case, episodes: Iterable[HostEpisode], key: Callable[[HostEpisode], object] = lambda _: None, gap: float = 0.0
) -> Iterator[list[HostEpisode]]:
    """Group episodes that have the same key and no long pause between them."""
    groups: dict[object, list[list[HostEpisode]]] = defaultdict(list)
    ends: dict[object, float] = {}
    for each in sorted(episodes, key=lambda each: each.episode.first.time):
        name, episode = key(each), each.episode
        if name not in ends or episode.first.time - ends[name] > (gap or case.timers.gap):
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


def hosts_of(episodes: Iterable[HostEpisode]) -> list[HostView]:
    return list(dict.fromkeys(each.host for each in episodes))
