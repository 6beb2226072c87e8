"""Failures and restarts on a common time axis, a row for each host and daemon."""

from __future__ import annotations

from typing import NamedTuple

from exporter.diagnose.case import HostView
from exporter.diagnose.phrases import counted, times
from exporter.events.families import SocketError
from exporter.events.notes import PeerFailure

_MAX_ROWS, _MAX_BARS = 80, 60
_TICKS = 4


class Bar(NamedTuple):
    style: str
    start: float
    end: float
    label: str


class Timeline(NamedTuple):
    start: float
    end: float
    rows: dict[tuple[str, str], list[Bar]]

    @property
    def ticks(self) -> list[float]:
        return [self.start + (self.end - self.start) * tick / _TICKS for tick in range(_TICKS + 1)]

    def percent(self, time: float) -> float:
        return round(100 * min(1, max(0, (time - self.start) / (self.end - self.start))), 2)


def timeline(hosts: list[HostView], began: float, now: float) -> Timeline | None:
    rows: dict[tuple[str, str], list[Bar]] = {}
    for host in hosts:
        for outage in host.outages:
            back = outage.back.time if outage.back else outage.last_stop if host.runs(outage.daemon) else now
            bars = rows.setdefault((host.name, outage.daemon), [])
            style, label = "stopped" if outage.asked else "died", f"down ({outage.reason})"
            downs = [*outage.earlier, (outage.last_stop if outage.earlier else outage.stop.time, back)]
            if forgotten := outage.count - len(downs):
                bars.append(Bar(style, outage.stop.time, downs[0][0], f"{label}, {times(forgotten)}"))
            bars += (Bar(style, stop, start, label) for stop, start in downs)
            restarts = downs if outage.back else downs[:-1]
            bars += (Bar("restart", start, start, f"restart ({outage.reason})") for _, start in restarts)
        for episode in host.episodes:
            if episode.is_failure and episode.kind is not PeerFailure:
                label = f"{counted(episode.count, episode.noun)} ({episode.labels})"
                style = "socket" if episode.kind is SocketError else "failure"
                bar = Bar(style, episode.first.time, episode.last.time, label.removesuffix(" ()"))
                rows.setdefault((host.name, episode.daemon), []).append(bar)
    shown = {key: sorted(bars, key=lambda bar: bar.end)[-_MAX_BARS:] for key, bars in list(rows.items())[:_MAX_ROWS]}
    if not shown:
        return None
    first = min(bar.start for bars in shown.values() for bar in bars)
    end = max(now, first + 1, *(bar.end for bars in shown.values() for bar in bars))
    # Weeks of quiet before the first failure would squeeze it into a line.
    return Timeline(min(first, max(began, first - (end - first) / 10)), end, dict(sorted(shown.items())))
