"""Which folders change so often that notifications would cost more than the reading. They are only polled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from exporter.serve.budget import Budget

_BURST, _EACH_SECOND = 300, 2.0  # A folder may send so many notifications.


class BusyFolders:
    def __init__(self) -> None:
        self.busy: set[Path] = set()
        self._notified: Counter[Path] = Counter()
        self._budgets: dict[Path, Budget] = {}

    def note(self, folder: Path) -> None:
        """Any thread may call this."""
        self._notified[folder] += 1

    def calm_of(self, folders: Collection[Path], now: float) -> list[Path]:
        """Return those that are worth watching. One that was too busy gets a new try when its budget is full again."""
        notified, self._notified = self._notified, Counter()
        for folder, count in notified.copy().items():
            self._budgets.setdefault(folder, Budget(_BURST, _EACH_SECOND)).spend(min(count, _BURST + 1), now)
        budgets = self._budgets = {
            folder: budget for folder, budget in self._budgets.items() if folder in folders and not budget.is_full(now)
        }
        self.busy = {folder for folder, budget in budgets.items() if folder in self.busy or budget.is_spent(now)}
        return [folder for folder in folders if folder not in self.busy]
