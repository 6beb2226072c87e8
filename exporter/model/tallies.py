"""The parts of a journal that are counts and not episodes: when runs began, and the error lines that no rule knows."""

from __future__ import annotations

from collections import Counter

from exporter.events.event import Event
from exporter.events.families import OtherError, SiteCount
from exporter.records import dataclass

_FINE, _COARSE = 10, 600  # Runs are counted by so many seconds, and older ones by so many.

RunTimes = dict[int, int]  # The key is the beginning of a stretch of time.


@dataclass(eq=False, slots=True)
class ErrorShape:
    """The lines of one daemon that have one shape, or that one of the site's counters counts."""

    first: Event
    last: float
    count: int = 1


def count_run(tallies: dict[str, RunTimes], name: str, time: float, limit: int) -> None:
    """Logs are read in any order, so a count by time is the only way to know the runs of a given period."""
    times, key = tallies.setdefault(name, {}), int(time // _FINE * _FINE)
    times[key] = times.get(key, 0) + 1
    if len(times) > limit:
        coarse = _coarser(times, sorted(times)[-limit // 2])
        tallies[name] = dict(sorted(coarse.items())[-limit * 3 // 4 :])


def _coarser(times: RunTimes, edge: int) -> RunTimes:
    coarse = Counter[int]()
    for start, runs in times.items():
        coarse[start if start >= edge else start // _COARSE * _COARSE] += runs
    return coarse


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
