"""Replay stored logs step by step, and record what `serve --from-start` would have shown at each."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import groupby

from exporter.classify import events
from exporter.classify.events import Event, Origin
from exporter.ledger.daemons import is_long_lived
from exporter.ledger.ledger import Ledger
from exporter.ledger.merge import TimeMerge
from exporter.metrics.history import History
from exporter.metrics.series import Samples, Series, gauges
from exporter.pipeline.places import Host
from exporter.pipeline.stored.reading import Reading, Step

# Two marks that travel with a log's events: it is about to begin, and it has a line at this time.
_BEGINS, _WROTE = "log_begins", "log_wrote"
_HOUR = 3600


class _Replay:
    """One host."""

    def __init__(
        self, ledger: Ledger, series: Series, history: History, labels: Mapping[str, str], steps: range
    ) -> None:
        self._ledger, self._series, self._history, self._labels, self._steps = ledger, series, history, labels, steps
        self._next: int | None = None
        self._shown: Samples = {}
        self._counters: Samples | None = None
        self._unborn: set[str] = set()  # their counters are shown at 0 a step early, so that increase() sees the first

    def apply(self, ordered: list[Event]) -> None:
        step = self._steps.step
        for due, group in groupby(ordered, lambda event: math.ceil(event.time / step) * step):
            self.record_before(due)
            for is_mark, batch in groupby(group, lambda event: event.kind in (_BEGINS, _WROTE)):
                if is_mark:
                    self._mark(list(batch))
                else:
                    self._ledger.apply(list(batch))
            self._counters = None

    def record_before(self, end: int, *, last: bool = False) -> None:
        if self._next is None:
            self._next = max(end, self._steps.start)
        ledger, step = self._ledger, self._steps.step
        for time in range(self._next, min(end, self._steps.stop), step):
            if ledger.waiting or ledger.daemons.holding:
                ledger.advance(math.inf if last and time + step >= end else math.nextafter(time, math.inf))
                self._counters = None
            if self._counters is None:
                self._counters = self._series.counters(ledger)
            states = gauges(ledger, time)
            if self._unborn:
                states = {
                    m: {key: value for key, value in each.items() if key[0] not in self._unborn}
                    for m, each in states.items()
                }
            samples = self._counters | states
            if samples != self._shown:
                self._history.record(self._labels, time, self._shown, samples)
                self._shown = samples
        self._next = max(self._next, end)
        if end <= self._steps.start:  # nothing is shown yet, but nothing may pile up either
            ledger.advance(end - step)

    def _mark(self, marks: list[Event]) -> None:
        for mark in marks:
            daemon = mark.origin.daemon
            if mark.kind == _WROTE:
                self._unborn.discard(daemon)
            elif daemon not in self._ledger.logged and daemon not in self._ledger.daemons.records:
                self._unborn.add(daemon)
            self._ledger.see_log(daemon, mark.origin.log, mark.time if mark.kind == _WROTE else 0.0)


def replay(
    reading: Reading, series: Series, history: History, labels: Mapping[Host, Mapping[str, str]], steps: range
) -> int:
    """Record those of `steps` that the logs cover. Returns the last of them."""
    replays = []
    for host in sorted(reading.inputs.hosts):
        ledger, merge = reading.new_ledger(host), TimeMerge()
        ledger.collectors.use_addresses(reading.resolver.first_answers())
        replays.append(_Replay(ledger, series, history, labels[host], steps))
        for step in reading.steps(host):
            for event in _with_marks(step, steps.step, reading.now):
                merge.add(event)
            replays[-1].apply(merge.release(step.horizon - steps.step))
    last = min(math.ceil(reading.newest / steps.step) * steps.step, steps[-1])
    for each in replays:
        each.record_before(last + 1, last=True)
    return last


def _with_marks(step: Step, seconds: int, now: float) -> Iterator[Event]:
    origin = Origin(step.log.daemon, step.log.name, "")
    if step.began:
        yield Event(step.began - seconds, _BEGINS, (), b"", "", origin, 0, b"")
        yield Event(step.began, _WROTE, (), b"", "", origin, 0, b"")
    # A held event comes out late, and belongs at its own time. Starts and exits always keep their order.
    latest, keyed = 0.0, []
    for event in step.events:
        latest = max(latest, event.time) if event.kind in events.LIFE_CYCLE else latest
        keyed.append((latest if event.kind in events.LIFE_CYCLE else event.time, event))
    if is_long_lived(origin.daemon):  # that it still writes shows that it is up
        times = _last_line_of_each_step(step, seconds, now)
        keyed += [(time, Event(time, _WROTE, (), b"", "", origin, 0, b"")) for time in times]
    yield from (event for _, event in sorted(keyed, key=lambda each: each[0]))
    if step.time:
        yield Event(step.time, _WROTE, (), b"", "", origin, 0, b"")


def _last_line_of_each_step(step: Step, seconds: int, now: float) -> Iterator[float]:
    """Found by halving the block, since most lines are never looked at. Its very last line is left out."""
    block, dialect = step.block, step.log.source.dialect
    find, stamps = dialect.stamps.search, dialect.stamp_reader(now)
    first = find(block)
    time = stamps.read(first[1], step.time - _HOUR) if first else None
    # Stretches that begin with a stamp: their offsets, the time of that stamp, and that of the one that follows.
    stretches = [(first.start(), len(block), time, step.time)] if first and time else []
    while stretches:
        start, end, began, ended = stretches.pop()
        if math.ceil(began / seconds) >= math.ceil(ended / seconds):
            continue
        middle = find(block, (start + end) // 2 + 1, end) or find(block, start + 1, end)
        if middle is None:
            yield began
        else:
            time = stamps.read(middle[1], began) or began
            time = time if began <= time <= ended else began  # a stray stamp must not hold back what follows it
            stretches += [(middle.start(), end, time, ended), (start, middle.start(), began, time)]
