"""Which machine a peer text means. Nothing here asks DNS."""

from __future__ import annotations

import re
from typing import NamedTuple

_NAME = rb"[A-Za-z0-9][\w-]{0,62}(?:\.[\w-]{1,63}){0,8}"
_IP = rb"\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-fA-F:.]{2,45}\]"
_SINFUL = re.compile(rb"<(%b|%b):(\d{1,5})(\?[^>]*)?" % (_IP, _NAME))
_ALIAS = re.compile(rb"[?&]alias=(%b)" % _NAME)
_SOCKET = re.compile(r"[?&]sock=([\w.-]+)")
_ADDRS = re.compile(r"[?&]addrs=([^&>]*)")
# After `schedd` or alone, `alice@example.org` is a submitter. After `startd`, or with a slot's name, it is a machine.
_SLOT = re.compile(rb"(?:^|[ <])(?:startd [^\s@<]+|(?:slot|vm)\d[\d_]*)@(?:[^\s@<]+@)?(%b)" % _NAME)
_NAMED = re.compile(
    rb"(?:(?:collector|startd|schedd|negotiator|master) )?(%b|%b)(?::(\d{1,5}))?(?=$|[ ,?])" % (_IP, _NAME)
)
_AD_KEY = re.compile(rb"< (?:(?:(?:slot|vm)\d\S*@)?(%b)|[^,>]*?) (?:>|, <?(%b)?)" % (_NAME, _IP))
_BARE_IPV6 = re.compile(rb"[0-9a-fA-F]{0,4}(?::[0-9a-fA-F]{0,4}){2,7}")
_IS_IP = re.compile(_IP + b"|" + _BARE_IPV6.pattern)
_CALLED = {name.encode(): name for name in ("collector", "startd", "schedd", "negotiator", "master")}
_NOT_NAMES = {b"collector", b"startd", b"schedd", b"negotiator", b"master", b"daemon", b"starter", b"shadow"}
_NOT_NAMES |= {b"unknown", b"at", b"in", b"parent", b"local", b"file", b"the", b"other", b"tool", b"shared_port"}
_NOT_NAMES |= {b"credd", b"gridmanager", b"transferd", b"dagman", b"job_router", b"defrag", b"kbdd", b"had"}


class Peer(NamedTuple):
    """What is known of a remote end. A field is empty or 0 where nothing is."""

    name: str = ""
    ip: str = ""
    port: int = 0
    daemon: str = ""  # The line calls it so, as in `collector cm.example.org`.
    address: str = ""  # This is the whole `<...>`, as `condor_ping` takes it.

    @property
    def machine(self) -> str:
        return self.name or self.ip

    @property
    def is_loopback(self) -> bool:
        return self.ip.startswith("127.") or self.ip == "::1"

    @property
    def is_collector(self) -> bool:
        return "collector" in (self.daemon, self.socket)

    @property
    def has_broker(self) -> bool:
        """Whether the machine can only be reached through a connection broker."""
        return "CCBID=" in self.address

    @property
    def socket(self) -> str:
        """The name that picks the daemon behind a shared port."""
        return found[1] if (found := _SOCKET.search(self.address)) else ""

    def lists(self, ip: str) -> bool:
        """Whether the address gives that IP as another of the same machine."""
        listed = _ADDRS.search(self.address)
        entries = listed[1].lower().split("+") if listed else ()
        return any(entry.rpartition("-")[0].strip("[]") == ip.replace(":", "-") for entry in entries)


def parse_peer(text: bytes) -> Peer:
    """Read texts such as `collector cm.example.org` or `startd slot1@ep <192.0.2.30:9618?alias=...> for alice`."""
    hosts: list[bytes] = []
    port, address = b"0", ""
    if found := _AD_KEY.match(text) or _SLOT.search(text):
        hosts += filter(None, found.groups())
    elif _BARE_IPV6.fullmatch(text):
        hosts.append(text)
    elif (found := _NAMED.match(text)) and found[1].lower() not in _NOT_NAMES:
        hosts.append(found[1])
        port = found[2] or port
    if sinful := _SINFUL.search(text):
        hosts += [sinful[1], *_ALIAS.findall(sinful[3] or b"")]
        port, address = sinful[2], sinful[0].decode(errors="replace") + ">"
    name = ip = b""
    for host in hosts:
        if _IS_IP.fullmatch(host):
            ip = ip or host
        else:
            name = name or host
    daemon = _CALLED.get(text.partition(b" ")[0], "")
    return Peer(name.decode().lower(), ip.decode().lower().strip("[]"), int(port), daemon, address)


def merged(one: Peer | None, other: Peer | None) -> Peer | None:
    """All that two lines say of one peer. Where they differ, the first holds."""
    if one is None or other is None or one == other:
        return one or other
    return Peer(
        one.name or other.name,
        one.ip or other.ip,
        one.port or other.port,
        one.daemon or other.daemon,
        one.address or other.address,
    )


def different_peers(one: Peer | None, other: Peer | None) -> bool:
    """Whether two peers are known to be two machines."""
    if one is None or other is None:
        return False
    if one.ip and other.ip:
        return one.ip != other.ip and not (one.lists(other.ip) or other.lists(one.ip))
    both_collectors = one.daemon == other.daemon == "collector"
    return both_collectors and bool(one.name and other.name) and not same_name(one.name, other.name)


def same_name(one: str, other: str) -> bool:
    """A short name stands for any full name that begins with it."""
    if not one or not other:
        return False
    return one == other or one.partition(".")[0] == other or one == other.partition(".")[0]
