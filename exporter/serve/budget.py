"""An allowance for work that is cheap now and then, and costly if it goes on."""

from __future__ import annotations


class Budget:
    """It begins full, and fills again by `rate` each second. The cost of work is known only after it is done."""

    def __init__(self, full: float, rate: float) -> None:
        self._full, self._rate, self._left = full, rate, full
        self._refilled_at: float | None = None

    def earn(self, amount: float) -> None:
        self._left = min(self._left + amount, self._full)

    def spend(self, amount: float, now: float) -> None:
        """Only the last debt is kept, so that work which could not wait does not block later work for long."""
        self._left = max(self._left_at(now), 0.0) - amount

    def is_spent(self, now: float) -> bool:
        return self._left_at(now) < 0

    def is_full(self, now: float) -> bool:
        return self._left_at(now) >= self._full

    def _left_at(self, now: float) -> float:
        if self._refilled_at is not None:
            self.earn(max(0.0, now - self._refilled_at) * self._rate)
        self._refilled_at = now
        return self._left
