"""Feed a host's pipeline step by step, and record what `serve --from-start` would have shown at each."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import groupby

from exporter.events.event import Event, Origin
from exporter.events.fact import Fact
from exporter.events.lifecycle import LifeCycle
from exporter.hosts.pipeline import Batch, HostPipeline
from exporter.hosts.places import HostKey
from exporter.metrics.history import History
from exporter.metrics.series import Samples, Series
from exporter.model.lives import is_long_lived
from exporter.model.merge import TimeMerge
from exporter.parse.header import BlockTimes
from exporter.parse.strays import LONG_GAP, stamp_times, stray_times
from exporter.scan.logs import StoredLogs
from exporter.scan.reader import Block

log = logging.getLogger(__name__)


class _Begins(Fact):
    """This mark travels with a log's events, a step before its first line."""

    kind = "log_begins"


class _Wrote(Fact):
    """This mark says that the log has a line at that time."""

    kind = "log_wrote"


class _Recorder:
    """A recorder serves one host."""

    def __init__(
        self, logs: StoredLogs, series: Series, history: History, key: HostKey, labels: Mapping[str, str], steps: range
    ) -> None:
        self._key = key
        self._logs, self._series, self._history, self._labels, self._steps = logs, series, history, labels, steps
        self._next: int | None = None
        self._shown: Samples = {}
        self._noted: set[str] = set()
        self._unborn: set[str] = set()  # Their counters are shown at 0 a step early, so that increase() sees the first.

    def feed(self, pipeline: HostPipeline, blocks: Iterator[Block]) -> None:
        self._pipeline, merge, step = pipeline, TimeMerge(), self._steps.step
        pipeline.ledger.collectors.use_addresses(self._logs.resolver.first_answers())
        for block in blocks:
            for event in _with_marks(block, self._strays(block), step, self._logs.now):
                merge.add(event)
            self._apply(merge.release(block.horizon - step))
        self._apply(merge.release())

    def record_before(self, end: int) -> None:
        if self._next is None:
            self._next = max(end, self._steps.start)
        step = self._steps.step
        if min(end, self._steps.stop) - self._next > LONG_GAP:
            self._break_off(self._next + step)
        else:
            for time in range(self._next, min(end, self._steps.stop), step):
                self._record(time)
        self._next = max(self._next, end)
        if end <= self._steps.start:  # Nothing is shown yet, but nothing may pile up either.
            self._pipeline.advance(end - step)

    def _strays(self, block: Block) -> set[float]:
        """The block's stamps that a wrong clock wrote. All stamps are read only if those at hand are far apart."""
        now = self._logs.now
        ends = (block.follows, block.batch.last_line, block.dialect.first_time(block.lines, now))
        last = block.dialect.last_header(block.lines, 0, len(block.lines))
        times = [
            *filter(None, ends),
            *stamp_times(last[0] if last else b"", block.dialect, now),
            *(event.time for event in block.batch.events),
        ]
        if not times or max(times) - min(times) <= LONG_GAP:
            return set()
        strays = stray_times([*filter(None, [block.follows]), *stamp_times(block.lines, block.dialect, now)], now)
        if strays and block.batch.log not in self._noted:
            self._noted.add(block.batch.log)
            stamp = datetime.fromtimestamp(min(strays), block.dialect.zone)
            log.warning("%s: the stamp %s does not fit the lines around it, and is passed over; its line counts at "
                        "their time", block.batch.log, f"{stamp:%Y-%m-%d %H:%M:%S}")  # fmt: skip
        return strays

    def _apply(self, ordered: list[Event]) -> None:
        step, ledger = self._steps.step, self._pipeline.ledger
        for due, group in groupby(ordered, lambda event: math.ceil(event.time / step) * step):
            self.record_before(due)
            for (daemon, name, *_), run in groupby(group, lambda event: event.origin):
                events, last_line = [], 0.0
                for event in run:
                    if isinstance(event.fact, _Wrote):
                        self._unborn.discard(daemon)
                        last_line = event.time
                    elif not isinstance(event.fact, _Begins):
                        events.append(event)
                    elif daemon not in ledger.logged:
                        self._unborn.add(daemon)
                if events or last_line:
                    self._pipeline.take(Batch(daemon, name, events, last_line))

    def _record(self, time: int) -> None:
        self._pipeline.advance(math.nextafter(time, math.inf))
        samples = self._pipeline.samples(self._series, self._pipeline.host(self._key, time), time)
        if self._unborn:
            samples |= self._series.counters(self._pipeline.ledger, self._unborn)
        if samples != self._shown:
            self._history.record(self._labels, time, self._shown, samples)
            self._shown = samples

    def _break_off(self, time: int) -> None:
        """No log of the host has a line for a long while, so there is nothing to tell of that time."""
        self._record(time - self._steps.step)
        self._history.record(self._labels, time, self._shown, {})
        self._shown = {}
        day = datetime.fromtimestamp(time, self._logs.settings.zone).date()
        log.warning("the logs of %s have no line for over a month from %s on, so that time has no samples",
                    self._labels["host"], day)  # fmt: skip


def replay(
    logs: StoredLogs, series: Series, history: History, labels: Mapping[HostKey, Mapping[str, str]], steps: range
) -> int:
    """Record those of `steps` that the logs cover. The result is the last of them."""
    recorders = [_Recorder(logs, series, history, host, labels[host], steps) for host in logs.hosts]
    for host, recorder in zip(logs.hosts, recorders, strict=True):
        logs.read(host, until=steps[-1], feed=recorder.feed, with_lines=True)
    last = min(math.ceil(logs.newest / steps.step) * steps.step, steps[-1])
    for recorder in recorders:
        recorder.record_before(last + 1)
    return last


def _with_marks(block: Block, strays: set[float], seconds: int, now: float) -> Iterator[Event]:
    batch = block.batch

    def mark(fact: Fact, time: float) -> Event:
        return Event(time, fact, None, Origin(batch.daemon, batch.log, ""), 0, b"")

    if block.began:
        yield from (mark(_Begins(), block.began - seconds), mark(_Wrote(), block.began))
    # A held event comes out late, and belongs at its own time. Starts and exits always keep their order.
    latest, placed = 0.0, []
    for event in _without_strays(block, strays):
        in_order = isinstance(event.fact, LifeCycle)
        latest = max(latest, event.time) if in_order else latest
        placed.append((latest if in_order else event.time, event))
    if is_long_lived(batch.daemon):  # That it still writes shows that it is up.
        placed += [(time, mark(_Wrote(), time)) for time in _last_line_of_each_step(block, strays, seconds, now)]
    yield from (event for _, event in sorted(placed, key=lambda each: each[0]))
    if batch.last_line:
        yield mark(_Wrote(), batch.last_line)


def _without_strays(block: Block, strays: set[float]) -> Iterator[Event]:
    """An event with a stray stamp still counts, at the time of the one before it."""
    time = block.began or block.follows or block.batch.last_line
    for event in block.batch.events:
        if event.time in strays:
            yield event._replace(time=time)
        else:
            time = event.time
            yield event


def _last_line_of_each_step(block: Block, strays: set[float], seconds: int, now: float) -> Iterator[float]:
    """These are found by halving the block, since most lines are never looked at. Its very last line is left out."""
    lines, last_line = block.lines, block.batch.last_line
    find = block.dialect.stamps.search
    stamps = BlockTimes(block.dialect, block.dialect.stamp_reader(now), lines, block.follows)
    first = find(lines)
    time = block.began or (stamps.read(first[1], first.start()) if first else None)
    if not first or not time or time in strays:
        return
    # Each stretch begins with a stamp. It has its offsets, the time of that stamp, and that of the one that follows.
    stretches = [(first.start(), len(lines), time, last_line)]
    while stretches:
        start, end, began, ended = stretches.pop()
        if math.ceil(began / seconds) >= math.ceil(ended / seconds):
            continue
        middle = find(lines, (start + end) // 2 + 1, end) or find(lines, start + 1, end)
        if middle is None:
            yield began
        else:
            time = stamps.read(middle[1], middle.start()) or began
            time = time if began <= time <= ended else began  # A stray stamp must not hold back what follows it.
            stretches += [(middle.start(), end, time, ended), (start, middle.start(), began, time)]
