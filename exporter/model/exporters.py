"""The exporters of a pool that gave no usable answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit


class Unanswered(NamedTuple):
    """An exporter that gave no usable answer."""

    host: str
    url: str
    why: str  # The words follow "The exporter on HOST".
    pool: str = ""
    is_silent: bool = True  # Nothing came at all, so the machine may be off.


class UnansweredByName:
    """Those of one pool, by the names of their machines."""

    def __init__(self, unanswered: Iterable[Unanswered] = ()) -> None:
        self._by_short_name: dict[str, list[tuple[str, Unanswered]]] = defaultdict(list)
        for each in unanswered:
            for name in (each.host.lower(), _machine_of(each.url)):
                if short := _short(name):
                    self._by_short_name[short].append((name, each))

    def on(self, machine: str) -> Unanswered | None:
        """A short name fits any domain, but two full names must be the same."""
        name = machine.lower()
        alike = self._by_short_name.get(_short(name), ())
        return next((each for other, each in alike if other == name or "." not in other or "." not in name), None)


def _machine_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _short(name: str) -> str:
    """An address has no short form, and a loopback name stands for no machine in particular."""
    try:
        return "" if ip_address(name).is_loopback else name
    except ValueError:
        return "" if name == "localhost" else name.partition(".")[0]
