"""Tell the two passes of the hour that the end of summer time repeats, from all the stamps of a log.

A stamp that steps back proves that the second pass has begun. Where none does, the log was silent while the clocks
went back, and the hour that is missing from its stamps is put into its longest silence.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

OUT_OF_ORDER = 120  # Lines from several writers can be this many seconds out of order.
_CLOCK_AHEAD = 60  # The writer's clock can be this many seconds ahead of ours.
_JUST_WRITTEN = 900  # A line can be this many seconds old when a live log shows it.


class Passes(NamedTuple):
    """The two times that a stamp can mean. They are equal outside the repeated hour."""

    first: float
    second: float

    @property
    def is_ambiguous(self) -> bool:
        return self.first != self.second

    def after(self, previous: float) -> float:
        """The earlier of the two times that can follow a line written at `previous`."""
        return self.second if self.first < previous - OUT_OF_ORDER else self.first

    def second_is_recent(self, now: float) -> bool:
        return -_CLOCK_AHEAD < now - self.second < _JUST_WRITTEN


def choose_passes(stamps: Sequence[Passes], previous: float, now: float) -> list[float]:
    """The time of each of these consecutive lines. `previous` is the time of the line before them, or 0."""
    times: list[float] = []
    for is_ambiguous, group in groupby(stamps, lambda stamp: stamp.is_ambiguous):
        run = list(group)
        chosen = _in_order(run, previous)
        if is_ambiguous and chosen == [stamp.first for stamp in run]:
            end = len(times) + len(run)
            # At the end of a live log, the clock stands in for the line that follows.
            following = stamps[end].first if end < len(stamps) else now if run[-1].second_is_recent(now) else math.inf
            if (start := _start_of_second_pass(run, previous, following)) is not None:
                chosen[start:] = _in_order(run[start:], run[start].second)
        times += chosen
        previous = times[-1]
    return times


def _in_order(run: Sequence[Passes], previous: float) -> list[float]:
    return [previous := stamp.after(previous) for stamp in run]


def _start_of_second_pass(run: Sequence[Passes], previous: float, following: float) -> int | None:
    """The index of the line after the longest silence, or None if the whole run fits the first pass better."""
    last = run[-1]
    silence_after = following - last.second
    # A line that comes before the second pass rules it out, and one that comes long after it says nothing.
    if not -OUT_OF_ORDER <= silence_after < last.second - last.first:
        return None
    silences = [abs(later - earlier) for earlier, later in pairwise([previous, *(stamp.first for stamp in run)])]
    longest = max(silences)
    return silences.index(longest) if longest > abs(silence_after) else None
