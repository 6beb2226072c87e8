"""Stamps that a wrong clock wrote, as on a machine that boots in 1970 and is then set right."""

from __future__ import annotations

from typing import NamedTuple

from exporter.parse.timestamps import CLOCK_ERROR

LONG_GAP = 31 * 86400.0  # A running host logs something more often than this.
_BRIEF = 86400.0
_AGES = 366 * 86400.0


class Run(NamedTuple):
    """Successive lines with no long gap between their stamps."""

    first: float
    last: float

    def holds(self, time: float) -> bool:
        return self.first <= time <= self.last


def stray_runs(times: list[float], now: float) -> list[Run]:
    """Those of a log's stamps, given in the log's order, that its other stamps show to be wrong.

    A quiet log has long gaps too, so a gap alone proves nothing. A brief run is wrong if it lies in the future, ages
    before the rest, or between two runs that belong together.
    """
    runs: list[Run] = []
    for time in times:
        if runs and runs[-1].first - LONG_GAP <= time <= runs[-1].last + LONG_GAP:
            runs[-1] = Run(min(runs[-1].first, time), max(runs[-1].last, time))
        else:
            runs.append(Run(time, time))
    latest = max((run.last for run in runs if run.first <= now + CLOCK_ERROR), default=None)

    def is_stray(at: int, run: Run) -> bool:
        if 0 < at < len(runs) - 1 and abs(runs[at + 1].first - runs[at - 1].last) <= LONG_GAP:
            return _lines(times, run) < _lines(times, Run(runs[at - 1].first, runs[at + 1].last))
        return latest is not None and (run.first > now + CLOCK_ERROR or run.last < latest - _AGES)

    return [run for at, run in enumerate(runs) if run.last - run.first < _BRIEF and is_stray(at, run)]


def _lines(times: list[float], run: Run) -> int:
    return sum(map(run.holds, times))
