"""Whether each daemon of a host reaches each collector.

Recovery is mostly silent, so a failure holds only until the next update should have failed too.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field

from exporter.model.host import LinkStatus
from exporter.model.timers import Timers
from exporter.parse.addresses import Peer, same_name
from exporter.parse.collectorhost import ANY_PORT, DEFAULT_COLLECTOR_PORT, CollectorAddress
from exporter.records import dataclass

UNKNOWN = "unknown"
STAY_HOME = ("master", "startd", "negotiator")  # These never talk to another pool's collector.
_MAX_NAMES = 256
# Only these also talk to collectors outside the pool: flocking targets and view servers.
_ROAMING = frozenset({"schedd", "collector", "job_router", "gangliad", "unknown"})


@dataclass
class Link:
    peer: Peer
    failed_at: float = 0.0
    down_until: float = 0.0
    avoided: bool = False  # So there are others, and a success that names none may be theirs.
    failing_since: float = 0.0


@dataclass
class Spell:
    """A run of like failures. `last` is 0 until one of them counts."""

    first: float = 0.0
    last: float = 0.0


@dataclass
class LinksState:
    links: dict[str, dict[str, Link]] = field(default_factory=dict)  # The keys are daemon and collector.
    last_success: dict[str, float] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # Failures gave these names with their addresses.
    aborted: Spell | None = None  # These cycles of the negotiator had no answer from any collector.
    refusals: dict[str, dict[str, Spell]] = field(default_factory=dict)  # The keys are daemon and collector.


class Links:
    def __init__(self, state: LinksState, configured: tuple[CollectorAddress, ...], timers: Timers, limit: int) -> None:
        self.state, self.timers, self._limit = state, timers, limit
        self._configured = {collector.label: collector for collector in configured}
        self.listed = tuple(self._configured)
        self._addresses: Mapping[str, frozenset[str]] = {}
        self._labels: dict[tuple[str, Peer | None], str] = {}
        self._relabel()

    @property
    def hold(self) -> float:
        return self.timers.update_due

    def use_addresses(self, addresses: Mapping[str, frozenset[str]]) -> None:
        """What DNS says of the configured names. It is asked elsewhere, and may never answer."""
        if addresses != self._addresses:
            self._addresses = addresses
            self._relabel()

    def failed(self, daemon: str, peer: Peer | None, time: float, *, unresolved: bool) -> None:
        label = self.label(daemon, peer)
        links = self.state.links.get(daemon) or self.state.links.setdefault(daemon, {})
        if label == UNKNOWN and not unresolved and not self._configured and len(links) == 1:
            (label,) = links
        link = links.get(label)
        if link is None:
            strangers = [name for name in links if name not in self._configured]
            if len(strangers) >= self._limit:
                del links[min(strangers, key=lambda name: links[name].failed_at)]
            link = links[label] = Link(peer or Peer())
        if time < link.failing_since or not self.is_failing(link, time):
            link.failing_since = time
        elif not link.failing_since:  # An earlier release saved this link.
            link.failing_since = link.failed_at
        link.failed_at = time
        link.down_until = max(link.down_until, time + self.hold)

    def failed_throughout(self, daemon: str, since: float, time: float) -> None:
        """The updates have turned out to be so slow that the failure at this time belongs with those since then."""
        for link in self.state.links.get(daemon, {}).values():
            if link.failed_at == time:
                link.failing_since = min(link.failing_since, since)
                link.down_until = max(link.down_until, time + self.hold)

    def is_failing(self, link: Link, now: float) -> bool:
        """A collector can be avoided for an hour after it is back, so it must also have failed lately."""
        return now < link.down_until and now - link.failed_at < 2 * self.hold

    def aborted_cycle(self, time: float) -> None:
        spell = self.state.aborted
        if spell and 0 <= time - spell.last < self.hold:
            spell.last = time
        else:
            self.state.aborted = Spell(time, time)

    def refused(self, daemon: str, peer: Peer | None, time: float, *, stale_session: bool) -> None:
        """A restarted collector first rejects the old session, and only the next update shows whether it refuses."""
        label, spells = self.label(daemon, peer), self.state.refusals.setdefault(daemon, {})
        spell = spells.get(label)
        if not spell or not 0 <= time - max(spell.first, spell.last) < self.hold:
            if spell and stale_session and spell.last:
                spell.first = time  # Its last refusal stays, so that the series does.
                return
            if not spell and len(spells) >= self._limit + len(self.listed):
                del spells[min(spells, key=lambda name: spells[name].last)]
            spell = spells[label] = Spell(time)
        if not stale_session or spell.last >= spell.first:  # To restart the collector need not end its refusals.
            spell.last = time

    def avoided(self, daemon: str, peer: Peer | None, time: float, seconds: float) -> None:
        label = self.label(daemon, peer)
        link = self.state.links.get(daemon, {}).get(label)
        if link and link.down_until > time:
            link.avoided, link.down_until = True, max(link.down_until, time + seconds + self.hold)

    def answered(self, daemon: str, peer: Peer | None, time: float) -> None:
        label = self.label(daemon, peer) if peer else UNKNOWN
        if label == UNKNOWN or self.role(label) == "pool":
            self.state.last_success[daemon] = time
            if daemon == "negotiator" and self.state.aborted:
                self.state.aborted = Spell()
        if links := self.state.links.get(daemon):
            link = self._who_answered(links, time) if label == UNKNOWN else links.get(label)
            if link:
                link.down_until = 0.0

    def statuses(self, daemon: str, now: float) -> Iterator[LinkStatus]:
        links = self.state.links.get(daemon, {})
        for label in dict.fromkeys([*self._configured, *links]):
            link = links.get(label) or Link(Peer())
            yield LinkStatus(daemon, label, self.role(label), now >= link.down_until, link.failed_at)

    def cap_future(self, now: float) -> None:
        """A log whose clock is ahead must not keep a collector down for that much longer."""
        for links in self.state.links.values():
            for link in links.values():
                if link.failed_at > now + self.timers.connecting and not link.avoided:
                    link.down_until = min(link.down_until, now + self.hold)

    def listed_as(self, own: Peer | None) -> str:
        """The configured collector that has this address, if one does."""
        label = self._identify("collector", own) if own and self._configured else ""
        return label if label in self._configured else ""

    def role(self, label: str) -> str:
        return "pool" if label in self._configured or not self._configured else "other"

    def label(self, daemon: str, named: Peer | None) -> str:
        label = self._labels.get((daemon, named))
        if label is None:
            peer, names = named or Peer(), self.state.names
            if peer.name and peer.ip and names.get(peer.ip) != peer.name:
                if len(names) >= _MAX_NAMES:
                    del names[next(iter(names))]
                names[peer.ip] = peer.name
                self._relabel()
            if len(self._labels) >= _MAX_NAMES:
                self._labels.clear()
            label = self._labels[daemon, named] = self._identify(daemon, peer)
        return label

    def _who_answered(self, links: dict[str, Link], time: float) -> Link | None:
        """A success that names no collector clears one only if none other can have answered."""
        pool = [links.get(label) for label in self._configured or links]
        down = [link for link in pool if link and link.down_until > time]
        if len(down) < len(pool) or (len(down) == 1 and down[0].avoided and not self._configured):
            return None
        return min(down, key=lambda link: (link.avoided, link.failed_at))

    def _identify(self, daemon: str, peer: Peer) -> str:
        name = peer.name or self.state.names.get(peer.ip, "")
        ips = {peer.ip} if peer.ip else self._known_addresses(name)
        port = peer.port or DEFAULT_COLLECTOR_PORT
        on_host = {
            label: collector
            for label, collector in self._configured.items()
            if same_name(name, collector.name) or ips & self._known_addresses(collector.name) or collector.ip in ips
        }
        candidates = [label for label, collector in on_host.items() if collector.port == port]
        if not candidates:
            candidates = [label for label, each in on_host.items() if not peer.port or each.port == ANY_PORT]
        if candidates[1:]:  # Several collectors can share a port, each with a socket of its own.
            candidates.sort(key=lambda label: (on_host[label].socket or "collector") != (peer.socket or "collector"))
        if candidates:
            return candidates[0]
        if daemon not in _ROAMING and (not name or peer.is_loopback):
            # It must be one of the pool's. That settles it if only one can have this address.
            candidates = [
                label
                for label, collector in self._configured.items()
                if (peer.port in (0, collector.port) or collector.port == ANY_PORT)
                and (not peer.ip or peer.is_loopback or not (collector.ip or self._known_addresses(collector.name)))
            ]
            if len(candidates) == 1:
                return candidates[0]
        host = name or peer.ip
        if not host or port == DEFAULT_COLLECTOR_PORT:
            return host or UNKNOWN
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def _known_addresses(self, name: str) -> set[str]:
        seen = {ip for ip, known in self.state.names.items() if same_name(name, known)}
        return seen | self._addresses.get(name, frozenset())

    def _relabel(self) -> None:
        """More is known about names and addresses, so two links may turn out to be one."""
        self._labels.clear()
        for daemon, links in self.state.links.items():
            by_age = sorted(links.items(), key=lambda item: item[1].failed_at)
            merged = {
                label if label in self._configured else self._identify(daemon, link.peer): link
                for label, link in by_age
            }
            links.clear()
            links.update(merged)
