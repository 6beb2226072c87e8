"""Whether a host's log lines are stamped with the time at which they are written."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from exporter.records import dataclass

NFS_DELAY = 90.0  # A line or a touch can show this many seconds late on a shared folder.
WRONG_CLOCK = 120.0
_ZONE_STEP = 900.0  # Time zones differ by multiples of this.
_WIDEST = 26 * 3600


@dataclass
class HostClock:
    """How far a host's times are ahead of ours. Each is None until a line has been read.

    The model keeps the clock of the first lines for good, and later lines are moved onto that. So what it has
    recorded stays in place when the stamps jump, as they do when only one of two zones changes to summer time.
    """

    model: float | None = None
    lines: float | None = None


class StampCheck(NamedTuple):
    """A log's last line, held against the time of its file."""

    written_at: float
    ahead: float
    is_guess: bool = False  # A copy's or a touch's time may only happen to lie whole hours after the line.

    @classmethod
    def of_old_line(cls, written_at: float, stamp: float, known: float | None = None) -> StampCheck | None:
        """A copy or a touch also makes a file newer than its last line, but hardly by exactly what a zone does.

        That is too weak to overturn a `known` offset. The result is None if the line tells nothing.
        """
        ahead = stamp - written_at
        is_zone = -_WIDEST < ahead < -3590 and (1 - ahead) % 1800 <= 4 and known in (None, steady(ahead, 0.0))
        return cls(written_at, ahead) if ahead > -WRONG_CLOCK or is_zone else None

    @classmethod
    def of_copied_line(cls, previous_copy: float, this_copy: float, stamp: float) -> StampCheck | None:
        """The line was written between the two copies, which tells the zone if only one fits."""
        least, most = stamp - this_copy - 2, stamp - previous_copy + 2
        if least - NFS_DELAY <= 0 <= most + NFS_DELAY:
            return cls(this_copy, 0.0) if most - least < 3600 else None
        zone = most // 1800 * 1800
        fits = least <= zone < least + 1800 and 3600 <= abs(zone) < _WIDEST
        return cls(this_copy, zone) if fits else None


def is_of_zones(seconds: float) -> bool:
    return abs(seconds - round(seconds / _ZONE_STEP) * _ZONE_STEP) <= 60


def stamps_ahead(checks: Collection[StampCheck | None], known: float) -> float:
    """The log that was written last decides, since a quiet one keeps an offset that has been put right.

    Each log that has lines gives a check, or None. A zone would show in all of them, so a guess needs them all.
    """
    sound = (each for each in checks if each and (all(checks) or not each.is_guess))
    return steady(max(sound, default=StampCheck(0.0, known)).ahead, known)


def steady(ahead: float, known: float) -> float:
    """The offset, if it is enough to mislead. It is rounded, so that it stays the same from line to line."""
    if abs(ahead) <= WRONG_CLOCK:
        return 0.0
    if abs(ahead - known) <= 30:
        return known
    return round(ahead / _ZONE_STEP) * _ZONE_STEP if is_of_zones(ahead) else float(round(ahead))
