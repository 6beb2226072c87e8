"""Find what overlaps a time, without looking at all the rest."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Generic, TypeVar

T = TypeVar("T")


class ByTime(Generic[T]):
    def __init__(self, items: Iterable[T], span: Callable[[T], tuple[float, float]]) -> None:
        self._items = sorted(((*span(each), each) for each in items), key=lambda each: each[0])
        self._starts = [start for start, _, _ in self._items]
        self._latest_ends = list(accumulate((end for _, end, _ in self._items), max))

    def during(self, start: float, end: float) -> list[T]:
        """Those that overlap that time, in the order of their starts."""
        near = self._items[bisect_left(self._latest_ends, start) : bisect_right(self._starts, end)]
        return [each for _, its_end, each in near if its_end >= start]
