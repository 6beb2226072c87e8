"""What the model holds against each worker. Nothing is judged here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from exporter.diagnose.causes.black_hole import still_fails, why_it_fails
from exporter.diagnose.failed_runs import LEAD, together, worker_of
from exporter.jobs.story import Run
from exporter.model.pool import Pool
from exporter.model.runs.spells import Suspicion


class Standing(StrEnum):
    FAILING = "failing"
    UNPROVEN = "unproven"  # It was at fault, and has had too few good runs since to show a repair.
    MENDED = "mended"
    UNSURE = "unsure"  # Its runs fail, and nothing can be compared.
    CLEAR = "clear"


class Verdict(NamedTuple):
    standing: Standing = Standing.CLEAR
    spell: Suspicion | None = None  # This is the latest, as the host that saw most of it tells it.
    good_since: int = 0


class Verdicts:
    def __init__(self, pools: Iterable[Pool]) -> None:
        self.by_worker: dict[str, Verdict] = {}
        self._blamed: dict[str, list[Suspicion]] = defaultdict(list)
        for pool in pools:
            by_host = defaultdict(list)
            for each in pool.suspicions:
                by_host[worker_of(pool, each)].append(each)
                self._blamed[each.worker] += [each] * each.blames_worker
            for own in by_host.values():
                verdict = _verdict(pool, [each for each in own if each.blames_worker] or own)
                self.by_worker |= dict.fromkeys((each.worker for each in own), verdict)

    def of(self, worker: str) -> Verdict:
        return self.by_worker.get(worker, Verdict())

    def blames(self, run: Run) -> bool:
        """Whether the run failed while its worker was a black hole."""
        has_failed = run.status or run.signal or (run.failure and run.failure.problem)
        spells = self._blamed.get(run.worker, ())
        return bool(has_failed) and any(each.first - LEAD <= run.last <= each.last + LEAD for each in spells)


def _verdict(pool: Pool, suspicions: list[Suspicion]) -> Verdict:
    spell = max(together(suspicions, pool.timers.gap), key=lambda group: max(each.last for each in group))
    last = max(each.last for each in spell)
    latest = [each for each in spell if last - each.last <= LEAD]
    told, good = max(latest, key=lambda each: each.failed), max(each.good_since for each in latest)
    told = replace(told, problem=why_it_fails(pool, worker_of(pool, told), spell))
    if any(each.is_mended for each in latest):
        return Verdict(Standing.MENDED if told.blames_worker else Standing.CLEAR, told, good)
    if not told.blames_worker:
        return Verdict(Standing.UNSURE, told, good)
    return Verdict(Standing.FAILING if still_fails(pool, spell) else Standing.UNPROVEN, told, good)
