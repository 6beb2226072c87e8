"""The values of series over time, written as OpenMetrics.

That format wants each series whole, while the logs give all series an instant at a time. So the changes wait in a
temporary database on disk, and memory does not grow with the logs.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise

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
        for metric in (before.keys() | after.keys()) & self._ranks.keys():
            old, new = before.get(metric, {}), after.get(metric, {})
            if old != new:
                changed = (labels for labels in old.keys() | new.keys() if old.get(labels) != new.get(labels))
                rank = self._ranks[metric]
                rows += [(rank, series_name(metric, labels, common), time, new.get(labels)) for labels in changed]
        self._database.executemany("INSERT INTO changes VALUES (?, ?, ?, ?)", rows)

    @property
    def first_step(self) -> int:
        return int(self._database.execute("SELECT MIN(time) FROM changes").fetchone()[0] or 0)

    def size(self, last: int) -> int:
        """How many bytes of samples `write` gives."""
        runs = (run for rank in self._ranks.values() for run in self._runs(rank, last))
        return sum((len(lead) + len(f"{steps.start}\n")) * len(steps) for lead, steps in runs)

    def write(self, last: int) -> Iterator[bytes]:
        """The text up to the step `last`, in pieces."""
        for metric, rank in self._ranks.items():
            head = heading(metric, openmetrics=True)
            for lead, steps in self._runs(rank, last):
                for at in range(0, len(steps), _LINES_A_WRITE):
                    yield head + b"".join([b"%b%d\n" % (lead, time) for time in steps[at : at + _LINES_A_WRITE]])
                    head = b""
        yield OPENMETRICS_END

    def close(self) -> None:
        self._database.close()

    def _runs(self, rank: int, last: int) -> Iterator[tuple[bytes, range]]:
        """Each series of a metric with a value, and the steps for which it keeps that."""
        rows = self._database.execute(
            "SELECT series, time, value FROM changes WHERE rank = ? ORDER BY series, time", (rank,)
        )
        for (series, since, value), (following, until, _) in pairwise(chain(rows, [("", 0, None)])):
            end = min(until, last + 1) if following == series else last + 1
            if value is not None and since < end:
                yield f"{series} {number(value)} ".encode(), range(since, end, self._step)
