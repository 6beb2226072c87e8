"""Read an entry of `COLLECTOR_HOST` as HTCondor does. Nothing here asks DNS."""

from __future__ import annotations

import re
from ipaddress import IPv6Address
from typing import NamedTuple
from urllib.parse import unquote

DEFAULT_COLLECTOR_PORT = 9618
ANY_PORT = 0  # The collector chooses its port when it starts, so any port matches and none can be probed.
HIGHEST_PORT = 65535

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}(?:\.[a-z0-9_-]{1,63})*")
_IPV4 = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
# An IPv6 address needs its brackets only if a port follows it.
_ENTRY = re.compile(
    r"(?:\[(?P<bracketed>[0-9a-fA-F:.]+)\]|(?P<bare>(?:[0-9a-fA-F.]*+:){2,}+[0-9a-fA-F.]*+)|(?P<host>[\w.-]+))"
    r"(?::(?P<port>\d{0,5}))?(?:\?(?P<parameters>[^\s,<>]*))?",
    re.ASCII,
)


class CollectorAddress(NamedTuple):
    """One configured collector. A part that its entry does not give is empty."""

    label: str  # This is the entry as it was configured, and the value of the label `collector`.
    name: str
    ip: str
    port: int
    socket: str  # This is the value of `sock=`, which picks one daemon behind a shared port.

    @property
    def machine(self) -> str:
        return self.name or self.ip


def parse_collector(entry: str, default_port: int = DEFAULT_COLLECTOR_PORT) -> CollectorAddress:
    """The address that an entry means. `default_port` is `COLLECTOR_PORT`. Raises ValueError if it names no host."""
    refusal = ValueError(f"{entry!r} is not a collector; write HOST or HOST:PORT")
    found = _ENTRY.fullmatch(entry[1:-1] if entry.startswith("<") and entry.endswith(">") else entry)
    if not found or not entry.isprintable() or (port := int(found["port"] or default_port)) > HIGHEST_PORT:
        raise refusal
    pairs = (pair.partition("=") for pair in re.split("[&;]", found["parameters"] or ""))
    parameters = {key: unquote(value) for key, _, value in pairs}
    name, ip = _host_name(parameters.get("alias", "")), ""
    if not found["host"]:
        try:
            ip = IPv6Address(found["bracketed"] or found["bare"]).compressed  # The logs have this spelling.
        except ValueError:
            raise refusal from None
    elif _IPV4.fullmatch(host := found["host"].removesuffix(".")):
        ip = host
    elif not (name := _host_name(found["host"])):
        raise refusal
    return CollectorAddress(entry, name, ip, port, parameters.get("sock", ""))


def _host_name(text: str) -> str:
    """The name in lower case and without a trailing dot, or '' if the text is no host name."""
    name = text.lower().removesuffix(".")
    return name if _NAME.fullmatch(name) and not _IPV4.fullmatch(name) else ""
