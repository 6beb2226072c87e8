"""The address at which a step can try a daemon."""

from __future__ import annotations

import re
from collections.abc import Iterable

from exporter.model.host import Host
from exporter.parse.addresses import Peer
from exporter.parse.collectorhost import DEFAULT_COLLECTOR_PORT

# These only repeat the rest or do not matter to `condor_ping`, and would make the address too long for one line.
_NEEDLESS = re.compile(r"(?<=[?&])(?:addrs=[^&+>]*|noUDP)&")


def address_of(daemon: str, host: Host | None, peers: Iterable[Peer] = ()) -> str:
    """The daemon's own address is preferred, since it is the latest. Otherwise it is the one that its clients used."""
    own = [address] if host and (address := host.address(daemon)) else []
    usable = (each.address for each in (*own, *peers) if _is_whole(each))
    return _NEEDLESS.sub("", next(usable, ""))


def _is_whole(peer: Peer) -> bool:
    """Behind a shared port, only the socket's name picks the daemon."""
    return bool(peer.address and not peer.is_loopback and (peer.socket or peer.port != DEFAULT_COLLECTOR_PORT))
