"""Which machine a peer text means. Nothing here asks DNS."""

from __future__ import annotations

import re
from typing import NamedTuple

_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}+(?:\.[A-Za-z0-9_-]{1,63}+){0,8}"
_IPV4 = r"[0-9]{1,3}+\.[0-9]{1,3}+\.[0-9]{1,3}+\.[0-9]{1,3}"
_IP = rf"{_IPV4}|\[[0-9a-fA-F:.]{{2,45}}\]"
# Nearly every peer of an outage is an address, perhaps after its daemon and slot. One match reads that form.
# `(?(2)|...)` asks for the alias only if no slot has given the name.
_USUAL = re.compile(
    rf"(?:(startd|schedd|collector|negotiator|master) |)(?:slot[0-9][0-9_]*+@(?![0-9])({_NAME}) |(?=[^@]*+$))"
    rf"(<({_IPV4}):([0-9]{{1,5}}+)(?:\?(?(2)|addrs=[^&>?]*+&alias=(?![0-9])({_NAME}))[^>]*+|)>)"
)
_SINFUL = re.compile(rf"<({_IP}|{_NAME}):(\d{{1,5}})(\?[^>]*)?", re.ASCII)
_ALIAS = re.compile(rf"[?&]alias=({_NAME})", re.ASCII)
_SOCKET = re.compile(r"[?&]sock=([\w.-]+)")
_ADDRS = re.compile(r"[?&]addrs=([^&>]*)")
# After `schedd` or alone, `alice@example.org` is a submitter. After `startd`, or with a slot's name, it is a machine.
_SLOT = re.compile(rf"(?:^|[ <])(?:startd [^\s@<]++|(?:slot|vm)\d[\d_]*+)@(?:[^\s@<]++@|)({_NAME})", re.ASCII)
_NAMED = re.compile(
    rf"(?:(?:collector|startd|schedd|negotiator|master) )?({_IP}|{_NAME})(?::(\d{{1,5}}))?(?=$|[ ,?])", re.ASCII
)
_AD_KEY = re.compile(rf"< (?:(?:(?:slot|vm)\d\S*@)?({_NAME})|[^,>]*?) (?:>|, <?({_IP})?)", re.ASCII)
_BARE_IPV6 = re.compile(r"[0-9a-fA-F]{0,4}(?::[0-9a-fA-F]{0,4}){2,7}")
_IS_IP = re.compile(f"{_IP}|{_BARE_IPV6.pattern}", re.ASCII)
_CALLED = {"collector", "startd", "schedd", "negotiator", "master"}
_NOT_NAMES = {*_CALLED, "daemon", "starter", "shadow", "unknown", "at", "in", "parent", "local", "file", "the", "other"}
_NOT_NAMES |= {"tool", "shared_port", "credd", "gridmanager", "transferd", "dagman", "job_router"}
_NOT_NAMES |= {"defrag", "kbdd", "had"}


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


def parse_peer(raw: bytes) -> Peer:
    """Read texts such as `collector cm.example.org` or `startd slot1@ep <192.0.2.30:9618?alias=...> for alice`."""
    text = raw.decode("utf-8", "replace")
    if usual := _USUAL.match(text):
        daemon, name, address, ip, port, alias = usual.groups("")
        # A named tuple's own constructor takes twice as long.
        return tuple.__new__(Peer, ((name or alias).lower(), ip, int(port), daemon, address))
    return parse_any_peer(text)


def parse_any_peer(text: str) -> Peer:
    """This reads every form, and the usual one with the same result."""
    hosts: list[str] = []
    port, address = "0", ""
    if found := _AD_KEY.match(text) or _SLOT.search(text):
        hosts += filter(None, found.groups())
    elif _BARE_IPV6.fullmatch(text):
        hosts.append(text)
    elif (found := _NAMED.match(text)) and found[1].lower() not in _NOT_NAMES:
        hosts.append(found[1])
        port = found[2] or port
    if sinful := _SINFUL.search(text):
        hosts += [sinful[1], *_ALIAS.findall(sinful[3] or "")]
        port, address = sinful[2], sinful[0] + ">"
    name = ip = ""
    for host in hosts:
        if _IS_IP.fullmatch(host):
            ip = ip or host
        else:
            name = name or host
    daemon = text.partition(" ")[0]
    return Peer(name.lower(), ip.lower().strip("[]"), int(port), daemon if daemon in _CALLED else "", address)


def machine_in(resource: bytes) -> str:
    """The machine in a grid resource's name, which can be a URL or `batch slurm carol@login`. Else its last word."""
    text = re.sub(r"\w+://|[^\s@]*@", "", resource.decode("latin-1"))
    names: list[str] = re.findall(rf"(?<!\S){_NAME}", text)
    return next((name for name in names if "." in name), "".join(names[-1:])).lower()


def merged(one: Peer | None, other: Peer | None) -> Peer | None:
    """All that two lines say of one peer. Where they differ, the first holds."""
    if one is None or other is None or one == other:
        return one or other
    name, ip, port, daemon, address = one
    if name and ip and port and address and (daemon or not other.daemon):
        return one
    return tuple.__new__(
        Peer, (name or other.name, ip or other.ip, port or other.port, daemon or other.daemon, address or other.address)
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
