"""Which host of a pool a peer or a name means."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from exporter.model.episodes import MANY
from exporter.model.exporters import Unanswered, UnansweredByName
from exporter.model.host import Host, HostEpisode
from exporter.parse.addresses import Peer, same_name


class Names:
    def __init__(self, hosts: Sequence[Host], unanswered: Iterable[Unanswered]) -> None:
        self._hosts, self.unanswered = hosts, UnansweredByName(unanswered)
        addresses = ((host, each.address) for host in hosts for each in host.daemons.values())
        own = [(host, address) for host, address in addresses if address and not address.is_loopback]
        self._by_name = {address.machine: host for host, address in own}
        self._by_name |= {host.short_name: host for host in hosts} | {host.name.lower(): host for host in hosts}
        peers = [*(each.peer for host in hosts for each in host.episodes), *(address for _, address in own)]
        self._of_ip = {peer.ip: peer.name for peer in peers if peer.ip and peer.name and not peer.is_loopback}
        self._by_name |= self._aliases(peers)
        self._unseen: dict[str, Host] = {}

    def _aliases(self, peers: Iterable[Peer]) -> dict[str, Host]:
        """The other names by which hosts call a collector, known by the address that it announced.

        Only a collector must be within everyone's reach. Other machines can share an address behind their NATs.
        """
        collectors = [(host, address) for host in self._hosts if (address := host.address("collector"))]
        aliases = {}
        for name, ip in sorted({(each.name, each.ip) for each in peers if each.is_collector and not each.is_loopback}):
            there = [host for host, address in collectors if ip == address.ip or address.lists(ip)]
            if name and ip and len(there) == 1 and not self.host_named(name):
                aliases[name] = there[0]
        return aliases

    def machine(self, peer: Peer) -> str:
        return peer.name or self._of_ip.get(peer.ip, peer.ip)

    def machines(self, episodes: Iterable[HostEpisode]) -> list[str]:
        names = (MANY if each.target == MANY else self.machine(each.peer) for _, each in episodes)
        return list(dict.fromkeys(filter(None, names)))

    def host_of(self, peer: Peer) -> Host | None:
        """The peer's host, if its logs were read."""
        return self._by_name.get(self.machine(peer)) or self._by_name.get(self.short(peer))

    def host_named(self, name: str) -> Host | None:
        return self._by_name.get(name.lower()) or self._by_name.get(name.lower().partition(".")[0])

    @cached_property
    def in_full(self) -> dict[str, str]:
        """The name under which the pool knows each host that was read: by its own logs, or else by the others'."""
        called = {self.host_named(name): name for name in self._of_ip.values()}
        return {
            host.name: called.get(host, host.name) if host.full_name == host.name else host.full_name
            for host in self._hosts
        }

    def any_host(self, name: str) -> Host | None:
        """The host of that name, whether its logs were read or not. It goes by its exporter's name if it has one."""
        if not name or name == MANY:
            return None
        return self.host_named(name) or self._unread(name)

    def worker(self, name: str) -> Host | None:
        """The same for the machine in a slot's name. That is its own full name, and other sites have an `n07` too."""
        host = self.any_host(name)
        is_its = not host or name in self._by_name or same_name(name, host.full_name.lower())
        return host if is_its else self._unread(name)

    def _unread(self, name: str) -> Host:
        exporter, like = self.unanswered.on(name), self._hosts[0]
        known_as = exporter.host if exporter else name
        return self._unseen.setdefault(known_as, Host(known_as, like.installation, called=name, pool=like.pool))

    def may_be(self, peer: Peer, host: Host) -> bool:
        return len(self._hosts) == 1 or self.short(peer) in ("", host.short_name)

    def short(self, peer: Peer) -> str:
        """The machine's short name. It is empty where only an address is known, which could be any host's."""
        name = peer.name or self._of_ip.get(peer.ip, "")
        return host.short_name if (host := self._by_name.get(name or peer.ip)) else name.partition(".")[0]
