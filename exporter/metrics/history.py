"""The values of series over time, written as OpenMetrics.

That format wants each series whole, while the logs give all series an instant at a time. So the changes wait in a
temporary database on disk, and memory does not grow with the logs.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping
from itertools import pairwise

from exporter.metrics.catalog import Metric
from exporter.metrics.exposition import OPENMETRICS_END, heading, number, series_name
from exporter.metrics.series import Samples

_LINES_A_WRITE = 1000


class History:
    def __init__(self, metrics: tuple[Metric, ...], step: int) -> None:
        self._step = step
        self._ranks = {metric: rank for rank, metric in enumerate(metrics)}
        self._database = sqlite3.connect("")  # a temporary file
        self._database.execute(
            "CREATE TABLE changes (rank INT, series TEXT, time INT, value REAL, PRIMARY KEY (rank, series, time))"
            " WITHOUT ROWID"
        )

    def record(self, common: Mapping[str, str], time: int, before: Samples, after: Samples) -> None:
        """One host's series went from `before` to `after` at this step."""
        rows = []
        for metric in before.keys() | after.keys():
            old, new = before.get(metric, {}), after.get(metric, {})
            if old != new:
                changed = (labels for labels in old.keys() | new.keys() if old.get(labels) != new.get(labels))
                rank = self._ranks[metric]
                rows += [(rank, series_name(metric, labels, common), time, new.get(labels)) for labels in changed]
        self._database.executemany("INSERT INTO changes VALUES (?, ?, ?, ?)", rows)

    @property
    def series(self) -> int:
        return int(self._database.execute("SELECT COUNT(DISTINCT series) FROM changes").fetchone()[0])

    def write(self, last: int) -> Iterator[tuple[bytes, bool]]:
        """The text up to the step `last`, in pieces, each with whether it ends a series."""
        for metric, rank in self._ranks.items():
            rows = self._database.execute(
                "SELECT series, time, value FROM changes WHERE rank = ? ORDER BY series, time", (rank,)
            )
            first = rows.fetchone()
            if first is None:
                continue
            yield heading(metric, openmetrics=True), False
            for (series, since, value), (following, until, _) in pairwise(_between(first, rows)):
                steps = range(since, until if following == series else last + 1, self._step)
                lead = "" if value is None else f"{series} {number(value)} "
                for at in range(0, len(steps) if lead else 0, _LINES_A_WRITE):
                    yield "".join([f"{lead}{time}\n" for time in steps[at : at + _LINES_A_WRITE]]).encode(), False
                yield b"", following != series
        yield OPENMETRICS_END, False

    def close(self) -> None:
        self._database.close()


_Change = tuple[str, int, float | None]


def _between(first: _Change, rest: Iterator[_Change]) -> Iterator[_Change]:
    yield first
    yield from rest
    yield "", 0, None
