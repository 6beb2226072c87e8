"""Which machine a peer text means. Nothing here asks DNS."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

COLLECTOR_PORT = 9618
_NAME = rb"[A-Za-z0-9][\w-]{0,62}(?:\.[\w-]{1,63}){0,8}"
_IP = rb"\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-fA-F:.]{2,45}\]"
_SINFUL = re.compile(rb"<(%b|%b):(\d{1,5})(\?[^>]*)?" % (_IP, _NAME))
_ALIAS = re.compile(rb"[?&]alias=(%b)" % _NAME)
_ADDRS = re.compile(rb"[?&]addrs=([^&>]*)")
# After `schedd` or alone, `alice@example.org` is a submitter. After `startd`, or with a slot's name, it is a machine.
_SLOT = re.compile(rb"(?:^|[ <])(?:startd [^\s@<]+|(?:slot|vm)\d[\d_]*)@(?:[^\s@<]+@)?(%b)" % _NAME)
_NAMED = re.compile(
    rb"(?:(?:collector|startd|schedd|negotiator|master) )?(%b|%b)(?::(\d{1,5}))?(?=$|[ ,?])" % (_IP, _NAME)
)
_AD_KEY = re.compile(rb"< (?:(?:(?:slot|vm)\d\S*@)?(%b)|[^,>]*?) (?:>|, <?(%b)?)" % (_NAME, _IP))
_BARE_IPV6 = re.compile(rb"[0-9a-fA-F]{0,4}(?::[0-9a-fA-F]{0,4}){2,7}")
_IS_IP = re.compile(_IP + b"|" + _BARE_IPV6.pattern)
_NOT_NAMES = {b"collector", b"startd", b"schedd", b"negotiator", b"master", b"daemon", b"starter", b"shadow"}
_NOT_NAMES |= {b"unknown", b"at", b"in", b"parent", b"local", b"file", b"the", b"other", b"tool", b"shared_port"}
_NOT_NAMES |= {b"credd", b"gridmanager", b"transferd", b"dagman", b"job_router", b"defrag", b"kbdd", b"had"}


class Peer(NamedTuple):
    """What is known of a remote end; '' and 0 where nothing is."""

    name: str = ""
    ip: str = ""
    port: int = 0

    @property
    def machine(self) -> str:
        return self.name or self.ip

    @property
    def is_loopback(self) -> bool:
        return self.ip.startswith("127.") or self.ip == "::1"


@lru_cache(maxsize=4096)
def parse_peer(text: bytes) -> Peer:
    """Read texts such as `collector cm.example.org` or `startd slot1@ep <192.0.2.30:9618?alias=...> for alice`.

    What several lines say of one peer can be given together, joined by line breaks.
    """
    if b"\n" in text:
        peers = [parse_peer(part) for part in text.split(b"\n")]
        return Peer(*(next(filter(None, field), field[0]) for field in zip(*peers, strict=True)))
    hosts: list[bytes] = []
    port = b"0"
    if found := _AD_KEY.match(text) or _SLOT.search(text):
        hosts += filter(None, found.groups())
    elif _BARE_IPV6.fullmatch(text):
        hosts.append(text)
    elif (found := _NAMED.match(text)) and found[1].lower() not in _NOT_NAMES:
        hosts.append(found[1])
        port = found[2] or port
    if sinful := _SINFUL.search(text):
        hosts += [sinful[1], *_ALIAS.findall(sinful[3] or b"")]
        port = sinful[2]
    name = next((host for host in hosts if not _IS_IP.fullmatch(host)), b"")
    ip = next((host for host in hosts if _IS_IP.fullmatch(host)), b"")
    return Peer(name.decode().lower(), ip.decode().lower().strip("[]"), int(port))


@lru_cache(maxsize=4096)
def different_peers(one: bytes, other: bytes) -> bool:
    """Whether two peer texts are known to mean two machines. One machine can list several addresses."""
    first, second = parse_peer(one), parse_peer(other)
    if first.ip and second.ip:
        return first.ip != second.ip and not (_lists(one, second.ip) or _lists(other, first.ip))
    both_collectors = one.startswith(b"collector ") and other.startswith(b"collector ")
    return both_collectors and bool(first.name and second.name) and not same_name(first.name, second.name)


def same_name(one: str, other: str) -> bool:
    """A short name stands for any full name that begins with it."""
    if not one or not other:
        return False
    return one == other or one.partition(".")[0] == other or one == other.partition(".")[0]


def _lists(text: bytes, ip: str) -> bool:
    listed = _ADDRS.search(text)
    entries = listed[1].lower().split(b"+") if listed else ()
    return any(entry.rpartition(b"-")[0].strip(b"[]") == ip.replace(":", "-").encode() for entry in entries)


def parse_collector(setting: str) -> Peer:
    """One entry of `COLLECTOR_HOST`. Raises ValueError if it names no host."""
    text = setting.encode()
    peer = parse_peer(text if text.startswith(b"<") else re.sub(rb"\.(?=$|:\d+$)", b"", text))
    if not peer.machine and re.fullmatch(_NAME + rb"(?::\d{1,5})?", text):  # a host that is called `collector`
        name, _, port = setting.lower().partition(":")
        peer = Peer(name, "", int(port or 0))
    if not peer.machine or peer.port > 65535 or re.search(r"[\s,]", setting):
        raise ValueError(f"{setting!r} is not a collector; write HOST or HOST:PORT")
    return peer._replace(port=peer.port or COLLECTOR_PORT)
