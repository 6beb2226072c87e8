"""What a pool-wide diagnosis needs of one exporter: the JSON of /api/v1/state, written and read."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from exporter import __version__, jsonstate
from exporter.diagnose.case import HostView, ProbeView
from exporter.diagnose.shifting import shifted
from exporter.events.lifecycle import DaemonDown
from exporter.metrics import catalog
from exporter.metrics.series import Samples
from exporter.model.journal import JournalState
from exporter.parse.addresses import Peer
from exporter.parse.secrets import cut_secrets, printable
from exporter.report.report import FileRead, Observation

ROUTE = "/api/v1/state"
FORMAT = 1
_GAUGES = {metric.name: metric for metric in catalog.OF_HOSTS if metric.type == "gauge"}
_LARGEST, _LONGEST_TEXT = 1e11, 4096
_MOST_EPISODES = 2000  # A journal keeps far fewer, and the causes compare each with many others.
_CLOCKS_AGREE = 2.0


@dataclass
class Gauge:
    name: str
    labels: tuple[str, ...]
    value: float


@dataclass
class HostState:
    name: str
    installation: str
    journal: JournalState
    gauges: list[Gauge]
    addresses: dict[str, Peer] = field(default_factory=dict)
    logged: list[str] = field(default_factory=list)
    last_line: float = 0.0
    blind: str = ""
    may_be_idle: bool = False

    def view(self, pool: str, since: float, ahead: int) -> HostView:
        """The host with its times by our clock."""
        samples: Samples = {}
        for gauge in self.gauges:
            if (metric := _GAUGES.get(gauge.name)) and len(gauge.labels) == len(metric.labels):
                samples.setdefault(metric, {})[gauge.labels] = gauge.value - ahead * (metric == catalog.HEARTBEAT)
        # A later release may know other kinds of stops.
        self.journal.outages = [each for each in self.journal.outages if isinstance(each.stop.fact, DaemonDown)]
        journal = self.journal.since(since + ahead)
        own = (self.addresses, self.logged, self.last_line)
        view = HostView(self.name, self.installation, journal, samples, *own, pool, self.blind, self.may_be_idle)
        return shifted(view, -ahead) if ahead else view


@dataclass
class State:
    format: int
    version: str
    clock: float  # The exporter's clock showed this as it answered.
    update_interval: float
    hosts: list[HostState]
    files: list[FileRead] = field(default_factory=list)
    probes: list[ProbeView] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def write_state(seen: Observation, clock: Callable[[], float], *, with_lines: bool) -> bytes:
    hosts = [
        HostState(
            host.name,
            host.installation,
            host.journal,
            [
                Gauge(metric.name, labels, float(value))
                for metric, series in host.samples.items()
                if metric.type == "gauge"
                for labels, value in series.items()
            ],
            dict(host.addresses),
            list(host.logged),
            host.last_line,
            host.blind,
            host.may_be_idle,
        )
        for host in seen.hosts
    ]
    interval = seen.timers.update_interval
    state = State(FORMAT, __version__, 0.0, interval, hosts, seen.files, seen.probes, seen.warnings)
    data = _guard_lines(jsonstate.dump(state), with_lines)
    return json.dumps(data | {"clock": clock()}, separators=(",", ":")).encode()


def _guard_lines(data: Any, with_lines: bool) -> Any:
    """An earlier release may have saved a line with a secret that it did not know, so they are cut again."""
    if isinstance(data, list):
        return [_guard_lines(item, with_lines) for item in data]
    if not isinstance(data, dict):
        return data
    guarded = {key: _guard_lines(item, with_lines) for key, item in data.items()}
    if isinstance(line := data.get("text"), str):
        guarded["text"] = cut_secrets(line.encode("latin-1")).decode("latin-1") if with_lines else ""
    return guarded


def read_state(body: bytes, asked_at: float, answered_at: float) -> tuple[State, int]:
    """The state, and by how many seconds its clock is ahead of ours. Raises ValueError for rubbish."""
    try:
        data = json.loads(body)
        state = jsonstate.load(State, _checked(data)) if (its_format := int(data["format"])) == FORMAT else None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError):
        raise ValueError("it is not an exporter's state") from None
    if state is None:
        raise ValueError(f"its format is {its_format}, and this release reads {FORMAT}")
    if any(len(host.journal.episodes) + len(host.journal.outages) > _MOST_EPISODES for host in state.hosts):
        raise ValueError("it holds more than an exporter keeps")
    in_step = asked_at - _CLOCKS_AGREE <= state.clock <= answered_at + _CLOCKS_AGREE
    return state, 0 if in_step else round(state.clock - (asked_at + answered_at) / 2)


def _checked(data: Any, key: str = "") -> Any:
    """Nothing from the network may steer a terminal or overflow a date. Log lines are made printable when quoted."""
    if isinstance(data, str):
        cut = data if len(data) <= _LONGEST_TEXT else data[:_LONGEST_TEXT] + "..."
        return cut if key == "text" else printable(cut)
    if isinstance(data, list):
        return [_checked(item) for item in data]
    if isinstance(data, dict):
        return {printable(name): _checked(item, name) for name, item in data.items()}
    if isinstance(data, int | float) and not (math.isfinite(data) and abs(data) < _LARGEST):
        raise ValueError("it holds a number that cannot be")
    return data
