"""Whether a host's log lines are stamped with the time at which they are written."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

WRONG_CLOCK = 900.0
_ZONE_STEP = 900.0  # Time zones differ by multiples of this.


class StampCheck(NamedTuple):
    """A log's last line, held against the time of its file."""

    written_at: float
    ahead: float

    @classmethod
    def of_old_line(cls, written_at: float, stamp: float) -> StampCheck:
        """A copy or a touch also makes a file newer than its last line, but hardly by exactly what a zone does."""
        ahead = stamp - written_at
        is_zone = -26 * 3600 < ahead < -3590 and (1 - ahead) % 1800 <= 4
        return cls(written_at, ahead if ahead > 0 or is_zone else 0.0)


def stamps_ahead(checks: Iterable[StampCheck]) -> float:
    """The offset, if it is enough to mislead. It is rounded, so that it stays the same from line to line.

    The log that was written last decides, since a quiet one keeps an offset that has been put right.
    """
    ahead = max(checks, default=StampCheck(0.0, 0.0)).ahead
    if abs(ahead) <= WRONG_CLOCK:
        return 0.0
    of_zones = round(ahead / _ZONE_STEP) * _ZONE_STEP
    return of_zones if abs(ahead - of_zones) <= 60 else round(ahead / 60) * 60.0
