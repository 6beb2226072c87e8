"""A host with nothing to do rests: its polls only check that its folders are as they were."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import NamedTuple

from exporter.follow.fingerprint import Fingerprint
from exporter.pipeline.places import Host, Place

_SHORTEST, _SPREAD = 60, 15  # A daemon touches its log every minute, which ends a rest anyway.
_LISTINGS_A_SECOND, _LONGEST_GLANCE = 200, 5


class Rest(NamedTuple):
    began: float
    ends: float
    places: list[Place]
    addresses: Mapping[str, frozenset[str]]
    folders: list[Fingerprint]

    def goes_on(self, now: float, places: list[Place], addresses: Mapping[str, frozenset[str]], hosts: int) -> bool:
        """With hundreds of `hosts`, most polls only glance at the folders, since a listing costs the most."""
        glance_for = min(hosts // _LISTINGS_A_SECOND, _LONGEST_GLANCE)
        is_as_planned = self.began <= now < self.ends and (places, addresses) == (self.places, self.addresses)
        return is_as_planned and all(each.holds(now, glance_for) for each in self.folders)


def rest_seconds(host: Host) -> int:
    """A full step follows in any case. The time differs between hosts, so that not all have theirs at once."""
    return _SHORTEST + zlib.crc32(host.name.encode(errors="replace")) % _SPREAD
