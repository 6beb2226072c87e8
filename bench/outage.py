"""The series of a large pool in an outage: a recorded one, with its worker cloned.

What moves comes from `backfill`. A real `serve` on a healthy host adds what history lacks: the heartbeats, the
starters' counters and the exporter's own series.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from datetime import datetime

from prometheus_client.parser import text_string_to_metric_families

from bench import pages
from bench.process import BenchError, exporter, measure
from bench.rig import Rig
from bench.servers import SCRAPE_INTERVAL, Exporter
from bench.workloads import RECORDINGS
from exporter.metrics import catalog

RECORDING = RECORDINGS / "stock-collector-off"
MANAGER, SUBMITTER, WORKER = ROLES = "cm", "ap", "ep"

Series = tuple[str, tuple[tuple[str, str], ...]]  # the name, and the labels but for `job` and `instance`
_TIMES = {metric.name for metric in (catalog.START_TIME, catalog.LAST_FAILURE, catalog.LAST_SUCCESS, catalog.CYCLE_END)}


class Outage:
    """The recording stands still just before the worker's second failed update, until `resume` is called."""

    def __init__(self, rig: Rig) -> None:
        self._steps = {role: _backfill(rig, role) for role in ROLES}
        self._constant = {role: _live_only(rig, role, self._steps[role]) for role in ROLES}
        fault = json.loads((RECORDING / "timeline.json").read_text())[1]["time"]
        self._last_healthy = _step(datetime.fromisoformat(fault).timestamp() - 1)
        self._paused_at = _step(self._second_failure() - 1)
        self.now = int(time.time())  # when the recording was at its pause
        self._resumed = 0.0

    def resume(self) -> None:
        self._resumed = time.time()

    def past(self, role: str, seconds: int) -> dict[Series, list[tuple[int, float]]]:
        """Before the recording begins, the pool is as healthy as just before the fault."""
        found: dict[Series, list[tuple[int, float]]] = {}
        for ago in range(seconds, -1, -SCRAPE_INTERVAL):
            step = max(self._paused_at - ago, self._last_healthy)
            for series, value in self._values(role, step, self.now - ago):
                found.setdefault(series, []).append((self.now - ago, value))
        return found

    def present(self, role: str) -> Iterator[tuple[Series, float]]:
        now = time.time()
        step = self._paused_at + (_step(now - self._resumed) + SCRAPE_INTERVAL if self._resumed else 0)
        return self._values(role, min(step, max(self._steps[role])), now)

    def _values(self, role: str, step: int, now: float) -> Iterator[tuple[Series, float]]:
        shift = self.now - self._paused_at
        yield from self._constant[role].items()
        for (name, labels), value in self._steps[role][step].items():
            yield (name, labels), value + shift if name in _TIMES else value
            if name == catalog.UP.name:
                yield (catalog.HEARTBEAT.name, labels), now if value else self._last_healthy + shift

    def _second_failure(self) -> float:
        failures = {
            value
            for values in self._steps[WORKER].values()
            for (name, labels), value in values.items()
            if name == catalog.LAST_FAILURE.name and ("daemon", "startd") in labels
        }
        if len(failures) < 2:
            raise BenchError(f"backfill shows no repeated failure of the startd in {RECORDING.name}")
        return sorted(failures)[1]


def _step(seconds: float) -> int:
    return int(seconds) // SCRAPE_INTERVAL * SCRAPE_INTERVAL


def _backfill(rig: Rig, role: str) -> dict[int, dict[Series, float]]:
    text = measure(exporter("backfill", "--step", SCRAPE_INTERVAL, *rig.flags(), RECORDING / role)).output
    steps: dict[int, dict[Series, float]] = {}
    for line in pages.series(text):
        sample, _, at = line.rpartition(b" ")
        steps.setdefault(int(at), {}).update(_parse(sample))
    return steps


def _live_only(rig: Rig, role: str, steps: dict[int, dict[Series, float]]) -> dict[Series, float]:
    with Exporter(rig.new_path(), *rig.flags(), RECORDINGS / "healthy" / role) as server:
        server.wait_ready()
        page = dict(_parse(server.request("/metrics")[1]))
    recorded, moving = set().union(*steps.values()), {*_TIMES, catalog.HEARTBEAT.name}
    return {series: value for series, value in page.items() if series not in recorded and series[0] not in moving}


def _parse(text: bytes) -> Iterator[tuple[Series, float]]:
    for family in text_string_to_metric_families(text.decode()):
        for sample in family.samples:
            labels = sorted(pair for pair in sample.labels.items() if pair[0] not in ("job", "instance"))
            yield (sample.name, tuple(labels)), sample.value
