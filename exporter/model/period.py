"""A stretch of time, and how much of it the logs show."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Period(NamedTuple):
    first: float
    last: float  # While it goes on, this is its latest sign.
    ongoing: bool = False
    is_exact: bool = False  # Lines show its start, and its end if it has one. Otherwise it lasted at least so long.

    def end(self, now: float) -> float:
        return max(now, self.last) if self.ongoing else self.last

    def lasted(self, now: float) -> float:
        return max(0.0, self.end(now) - self.first)

    def without(self, others: Iterable[Period], now: float) -> list[Period]:
        """The parts of it that none of the others covers."""
        parts, rest = [], self
        for other in sorted(others):
            if other.first > rest.end(now) or other.end(now) < rest.first:
                continue
            is_exact = self.is_exact and other.is_exact
            if other.first > rest.first:
                parts.append(Period(rest.first, other.first, False, is_exact))
            if other.ongoing or (other.last >= rest.last and not rest.ongoing):
                return parts
            rest = Period(other.last, max(other.last, rest.last), rest.ongoing, is_exact)
        return [*parts, rest]
