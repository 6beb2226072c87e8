"""Failures, outages and changes on a common time axis, a row for each host and daemon."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exporter.diagnose.phrases import counted, listed, times
from exporter.events.families import SocketError
from exporter.events.notes import PeerFailure
from exporter.model.changes import changes_of
from exporter.model.episodes import Outage
from exporter.model.fallout import downtime
from exporter.model.host import Host
from exporter.model.pool import Pool

MAX_ROWS = 24
_FINEST = 0.02  # Like bars that are closer than this share of the axis become one, so none has to be left out.
_DOWN = ("died", "stopped")


class Bar(NamedTuple):
    style: str
    start: float
    end: float
    number: int
    kinds: tuple[str, ...]  # These are the reasons for a stop, or the nouns of failures.
    goes_on: bool = False

    @property
    def label(self) -> str:
        if self.style == "change":
            return listed(self.kinds) + f", {times(self.number)}" * (self.number > 1)
        if self.style in _DOWN:
            return f"down ({listed(self.kinds)})" + f", {times(self.number)}" * (self.number > 1)
        if len(self.kinds) > 1:
            return f"{counted(self.number, 'failure')} ({listed(self.kinds, 3)})"
        noun, bracket, labels = self.kinds[0].partition(" (")
        return f"{counted(self.number, noun)}{bracket}{labels}"


class Timeline(NamedTuple):
    start: float
    end: float
    rows: dict[tuple[Host, str], list[Bar]]
    left_out: list[tuple[Host, str]]

    def percent(self, time: float) -> float:
        return round(100 * min(1, max(0, (time - self.start) / (self.end - self.start))), 2)


def timeline(hosts: Sequence[Host], pools: Sequence[Pool], began: float, now: float) -> Timeline | None:
    """Rows keep the order of `hosts`, so those at fault must come first."""
    pool_of = {host: pool for pool in pools for host in pool.hosts}
    rows = {(host, daemon): bars for host in hosts for daemon, bars in _rows_of(pool_of[host], host)}
    shown = dict(list(rows.items())[:MAX_ROWS])
    if not shown:
        return None
    first = min(bar.start for bars in shown.values() for bar in bars)
    end = max(now, first + 1, *(bar.end for bars in shown.values() for bar in bars))
    # Weeks of quiet before the first failure would squeeze it into a line.
    start = min(first, max(began, first - (end - first) / 10))
    merged = {key: _merged(bars, (end - start) * _FINEST) for key, bars in shown.items()}
    return Timeline(start, end, merged, list(rows)[MAX_ROWS:])


def _rows_of(pool: Pool, host: Host) -> list[tuple[str, list[Bar]]]:
    rows: dict[str, list[Bar]] = defaultdict(list)
    for outage in host.outages:
        rows[outage.daemon] += _downs(pool, host, outage)
    for each in host.episodes:
        if each.is_failure and each.kind is not PeerFailure:
            style = "socket" if each.kind is SocketError else "failure"
            kind = f"{each.noun} ({each.labels})" if each.labels else each.noun
            rows[each.daemon].append(Bar(style, each.first.time, each.last.time, each.count, (kind,)))
    for change in changes_of(host):
        if change.what != "stop":  # A stop has its bar.
            rows[change.daemon].append(Bar("change", change.time, change.time, 1, (change.what,)))
    return sorted(rows.items())


def _downs(pool: Pool, host: Host, outage: Outage) -> Iterator[Bar]:
    whole, goes_on = downtime(pool, host, outage), host.is_down_since(outage)
    style, kinds = "stopped" if outage.asked else "died", (outage.reason,)
    start = outage.last_stop if outage.earlier else whole.first
    last = Bar(style, start, pool.now if goes_on else whole.last, 1, kinds, goes_on)
    downs = [*(Bar(style, stop, start, 1, kinds) for stop, start in outage.earlier), last]
    if forgotten := outage.count - len(downs):
        yield Bar(style, whole.first, downs[0].start, forgotten, kinds)
    yield from downs


def _merged(bars: list[Bar], gap: float) -> list[Bar]:
    lanes: dict[str, list[Bar]] = defaultdict(list)
    for bar in sorted(bars, key=lambda bar: bar.start):
        lane = lanes[bar.style]
        if lane and bar.start - (last := lane[-1]).end < gap:
            kinds = tuple(dict.fromkeys(last.kinds + bar.kinds))
            end, goes_on = max(last.end, bar.end), last.goes_on or bar.goes_on
            lane[-1] = Bar(bar.style, last.start, end, last.number + bar.number, kinds, goes_on)
        else:
            lane.append(bar)
    return sorted((bar for lane in lanes.values() for bar in lane), key=lambda bar: bar.start)
