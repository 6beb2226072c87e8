"""How each cluster's runs have gone on workers that were not failing it. Those runs are the controls of a comparison.

Whether a run is a control is settled as it begins, so its own outcome cannot bias the tally. And a black hole, which
takes most of the runs, does not outweigh the workers that take few.
"""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import field
from operator import attrgetter
from typing import NamedTuple

from exporter.records import dataclass

SEVERAL = "*"
_MAX_STRETCHES = 48
_MAX_WORKERS = 8  # Beyond so many workers, one worker's own share of the controls no longer matters.
_AFTER = attrgetter("after")


class Outcomes(NamedTuple):
    well: int = 0
    failed: int = 0

    @property
    def total(self) -> int:
        return self.well + self.failed


@dataclass(slots=True)
class Stretch:
    """The controls that began between two failures of the cluster. They are numbered from `after` + 1."""

    after: int = 0
    latest: float = 0.0  # The last of them began then.
    open: int = 0
    well: int = 0
    failed: int = 0


@dataclass(slots=True)
class Cluster:
    began: float
    controls: int = 0
    stretches: list[Stretch] = field(default_factory=list)
    cut: bool = True  # The next control begins a new stretch.
    workers: dict[str, int] = field(default_factory=dict)  # The first few have their number of controls here.
    has_ended_well: bool = False
    failed_on: str = ""  # This is the one worker on which it has failed, or SEVERAL.
    began_on_suspect: bool = False  # Its first worker had been failing other clusters.

    def begin_control(self, worker: str, time: float) -> int:
        """The result is the control's number."""
        if self.cut:
            self.cut = False
            if len(self.stretches) >= _MAX_STRETCHES:
                self._coarsen(time)
            self.stretches.append(Stretch(self.controls))
        stretch = self.stretches[-1]
        stretch.latest = time
        stretch.open += 1
        if worker in self.workers or len(self.workers) < _MAX_WORKERS:
            self.workers[worker] = self.workers.get(worker, 0) + 1
        self.controls += 1
        return self.controls

    def has_control(self, number: int, began: float) -> bool:
        """A cluster that was forgotten, and came back, does not know its earlier runs."""
        return 0 < number <= self.controls and began >= self.began

    def end_control(self, number: int, *, well: bool = False, failed: bool = False) -> None:
        if (stretch := self.stretches[-1]).after >= number:
            stretch = self.stretches[bisect_left(self.stretches, number, key=_AFTER) - 1]
        stretch.open -= 1
        stretch.well += well
        stretch.failed += failed

    def note_failure(self, worker: str) -> None:
        self.cut, self.failed_on = True, worker if self.failed_on in ("", worker) else SEVERAL

    def outcomes(self, after: int, up_to: int, begun_by: float) -> Outcomes:
        """Of the controls with numbers in that range. One that began by `begun_by` and still runs is going well."""
        well = failed = 0
        end = self.controls
        for each in reversed(self.stretches):
            if each.after < after:
                break
            if end <= up_to:
                well += each.well + (each.open if each.latest <= begun_by else 0)
                failed += each.failed
            end = each.after
        return Outcomes(well, failed)

    def _coarsen(self, now: float) -> None:
        """Join the third of the stretches that are shortest for their age with the ones before them."""
        stretches = self.stretches

        def length_for_age(place: int) -> float:
            since = stretches[max(0, place - 2)].latest
            return (stretches[place].latest - since + 1) / (abs(now - since) + 1)

        for place in sorted(sorted(range(1, len(stretches), 2), key=length_for_age)[: len(stretches) // 3])[::-1]:
            later, earlier = stretches.pop(place), stretches[place - 1]
            earlier.latest = later.latest
            earlier.open += later.open
            earlier.well += later.well
            earlier.failed += later.failed
