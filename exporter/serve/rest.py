"""A host with nothing to do rests: its polls only check that its folders are as they were."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import NamedTuple

from exporter.follow.fingerprint import Fingerprint
from exporter.hosts.places import HostKey, Place

_SHORTEST, _SPREAD = 60, 15  # A daemon touches its log every minute, which ends a rest anyway.
_POLLS_A_SECOND, _MOST_TURNS = 250, 5


class Rest(NamedTuple):
    began: float
    ends: float
    places: list[Place]
    addresses: Mapping[str, frozenset[str]]
    folders: list[Fingerprint]

    def goes_on(self, now: float, places: list[Place], addresses: Mapping[str, frozenset[str]]) -> bool:
        is_as_planned = self.began <= now < self.ends and (places, addresses) == (self.places, self.addresses)
        return is_as_planned and all(map(Fingerprint.holds, self.folders))


def turns_between_polls(hosts: int) -> int:
    """Among hundreds of hosts, one that rests is not polled in every turn, since the system calls would add up."""
    return min(1 + hosts // _POLLS_A_SECOND, _MOST_TURNS)


def rest_seconds(host: HostKey) -> int:
    """A full step follows in any case. The time differs between hosts, so that not all have theirs at once."""
    return _SHORTEST + zlib.crc32(host.name.encode(errors="replace")) % _SPREAD
