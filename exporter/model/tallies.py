"""The parts of a journal that are counts and not episodes: when runs began, and the error lines that no rule knows."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from exporter.events.event import Event
from exporter.events.families import OtherError, SiteCount

_FINE, _COARSE = 10, 600  # Runs are counted by so many seconds, and older ones by so many.
# Beside each daemon's tally, there is one for each way in which a starter's runs fail, and for each failing worker.
FAILED, GIVEN_TO = "failed ", "given to "

RunTimes = dict[int, int]  # The key is the beginning of a stretch of time.


@dataclass(eq=False, slots=True)
class ErrorShape:
    """The lines of one daemon that have one shape, or that one of the site's counters counts."""

    first: Event
    last: float
    count: int = 1


def count_run(tallies: dict[str, RunTimes], name: str, time: float, limit: int) -> None:
    """Logs are read in any order, so a count by time is the only way to know the runs of a given period."""
    times, step = tallies.setdefault(name, {}), 1 if name == "starter" else _FINE
    key = int(time // step * step)
    times[key] = times.get(key, 0) + 1
    if len(times) > limit:
        edge = sorted(times)[-limit // 2]
        coarse = _coarser(times, edge)
        oldest = sorted(coarse)[-limit * 3 // 4 :][0]
        for each in [name, *(each for each in tallies if name == "starter" and each.startswith(FAILED))]:
            tallies[each] = {start: n for start, n in _coarser(tallies[each], edge).items() if start >= oldest}


def _coarser(times: RunTimes, edge: int) -> RunTimes:
    coarse = Counter[int]()
    for start, runs in times.items():
        coarse[start if start >= edge else start // _COARSE * _COARSE] += runs
    return coarse


def count_failure(tallies: dict[str, RunTimes], problem: str, began: float, limit: int) -> None:
    """A failure goes where its run is counted, so that the two tallies give a share for any stretch of time."""
    runs, key = tallies.get("starter", {}), int(began)
    if key not in runs:
        if key // _COARSE * _COARSE in runs and key < max(runs):
            key = key // _COARSE * _COARSE
        else:
            count_run(tallies, "starter", began, limit)
    failed = tallies.setdefault(FAILED + problem, {})
    failed[key] = failed.get(key, 0) + 1


def runs_between(times: RunTimes, start: float, end: float) -> int:
    return sum(runs for time, runs in times.items() if start - _FINE < time <= end)


def count_error(shapes: dict[str, ErrorShape], event: Event, limit: int) -> int:
    """Add a line to its shape. The result is how many lines of other shapes were forgotten to make room."""
    assert isinstance(event.fact, OtherError | SiteCount)
    key = f"{event.origin.daemon} {event.fact.likeness[-1]}"
    if shape := shapes.get(key):
        shape.count, shape.last = shape.count + 1, max(shape.last, event.time)
        if event.time < shape.first.time:
            shape.first = event
        return 0
    shapes[key] = ErrorShape(event, event.time)
    if len(shapes) <= limit:
        return 0
    # The frequent and the recent stay, in equal parts.
    frequent = sorted(shapes, key=lambda each: shapes[each].count)[-limit * 3 // 8 :]
    recent = sorted(shapes, key=lambda each: shapes[each].last)[-limit * 3 // 8 :]
    return sum(shapes.pop(each).count for each in shapes.keys() - {*frequent, *recent})
