"""Find the stretches in which a worker failed its runs, among the failures that users' jobs have all the time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_BREAK = 30  # So much weight of good runs ends a burst for good.
_BY_CHANCE = 0.001  # A burst that chance would give more often than this, in all of a worker's runs, is none.


class Burst(NamedTuple):
    start: float  # The first and the last of its failed runs began then.
    end: float
    failed: int
    runs: int


def bursts(runs: Mapping[int, int], failed: Mapping[int, int], share: float) -> Iterator[Burst]:
    """The stretches in which at least `share` of the runs failed. Both tallies are by the time at which runs began."""
    weight = share / (1 - share)
    best: Burst | None = None
    score = peak = 0.0
    start = failures = total = 0
    for time in sorted(runs):
        bad = failed.get(time, 0)
        if not total:
            start = time
        failures, total = failures + bad, total + runs[time]
        score += bad - weight * (runs[time] - bad)
        if bad and score >= peak:
            best, peak = Burst(start, time, failures, total), score
        elif score < 0 or peak - score > _BREAK or not failures:
            if best:
                yield best
            best, score, peak, failures, total = None, 0.0, 0.0, 0, 0
    if best:
        yield best


def stands_out(burst: Burst, other_runs: int, other_failures: int) -> bool:
    """Whether the rate at which the worker's other runs fail would hardly ever give such a burst."""
    if not other_failures:
        return True
    rate = other_failures / other_runs
    ways = math.lgamma(burst.runs + 1) - math.lgamma(burst.failed + 1) - math.lgamma(burst.runs - burst.failed + 1)
    return math.log(other_runs) + ways + burst.failed * math.log(rate) < math.log(_BY_CHANCE)
