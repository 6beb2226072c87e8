"""Stamps that a wrong clock wrote, as on a machine that boots in 1970 and is then set right."""

from __future__ import annotations

from exporter.parse.header import Dialect
from exporter.parse.timestamps import CLOCK_ERROR
from exporter.records import dataclass

LONG_GAP = 31 * 86400.0  # A running host logs something more often than this.
_BRIEF = 86400.0
_AGES = 366 * 86400.0


@dataclass(slots=True)
class _Stretch:
    """Successive lines with no long gap between their stamps."""

    first: float
    last: float
    times: list[float]


def stamp_times(lines: bytes, dialect: Dialect, now: float) -> list[float]:
    stamps = dialect.all_stamps(lines)
    reader, times = dialect.stamp_reader(now), [0.0]
    # The reader is quick within one hour, and strays would make it jump back and forth.
    plain = {stamp: reader.read(stamp, None) for stamp in sorted(set(stamps))}
    for stamp in stamps:
        if time := plain[stamp] or reader.read(stamp, times[-1]):
            times.append(time)
    return times[1:]


def stray_times(times: list[float], now: float) -> set[float]:
    """Those of a log's stamps, given in the log's order, that its other stamps show to be wrong.

    A quiet log has long gaps too, so a gap alone proves nothing. A brief stretch is wrong if it lies in the future,
    ages before the rest, or between two longer ones that belong together.
    """
    stretches: list[_Stretch] = []
    for time in times:
        if not stretches or not stretches[-1].first - LONG_GAP <= time <= stretches[-1].last + LONG_GAP:
            stretches.append(_Stretch(time, time, []))
        current = stretches[-1]
        if not current.first <= time <= current.last:
            current.first, current.last = min(current.first, time), max(current.last, time)
        current.times.append(time)
    latest = max((each.last for each in stretches if each.first <= now + CLOCK_ERROR), default=None)

    def is_stray(at: int, stretch: _Stretch) -> bool:
        if 0 < at < len(stretches) - 1:
            before, after = stretches[at - 1], stretches[at + 1]
            if abs(after.first - before.last) <= LONG_GAP and len(stretch.times) < len(before.times) + len(after.times):
                return True
        return latest is not None and (stretch.first > now + CLOCK_ERROR or stretch.last < latest - _AGES)

    brief = ((at, each) for at, each in enumerate(stretches) if each.last - each.first < _BRIEF)
    return {time for at, each in brief if is_stray(at, each) for time in each.times}
