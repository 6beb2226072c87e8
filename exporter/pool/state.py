"""What a pool-wide diagnosis needs of one exporter: the JSON of /api/v1/state, written and read."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import field, replace
from typing import Any, TypeVar

from exporter import __version__, jsonstate
from exporter.events.lifecycle import DaemonDown
from exporter.model.collectors import Probe
from exporter.model.host import Host
from exporter.model.shifting import shifted
from exporter.model.timers import DAY
from exporter.parse.secrets import cut_secrets, printable
from exporter.records import dataclass
from exporter.report.report import FileRead, Observation

ROUTE = "/api/v1/state"
FORMAT = 2
_LARGEST, _LONGEST_TEXT = 1e11, 4096
_MOST_EPISODES = 2000  # A journal keeps far fewer, and the causes compare each with many others.
_CLOCKS_AGREE = 2.0
T = TypeVar("T")


@dataclass
class State:
    format: int
    version: str
    clock: float  # The exporter's clock showed this as it answered.
    hosts: list[Host]
    files: list[FileRead] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    has_lines: bool = True


def as_we_see(host: Host, pool: str, since: float, ahead: int) -> Host:
    """The host in that pool, with its times by our clock."""
    journal = host.journal
    # A later release may know other kinds of stops.
    journal = replace(journal, outages=[each for each in journal.outages if isinstance(each.stop.fact, DaemonDown)])
    return shifted(replace(host.since(since + ahead, journal), pool=pool), -ahead)


def write_state(seen: Observation, clock: Callable[[], float], *, with_lines: bool) -> bytes:
    state = State(FORMAT, __version__, 0.0, seen.hosts, seen.files, seen.probes, seen.warnings, with_lines)
    return to_wire(state, clock, with_lines=with_lines)


def to_wire(state: object, clock: Callable[[], float], *, with_lines: bool) -> bytes:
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
    state = from_wire(State, body)
    check_hosts(state.hosts)
    return state, seconds_ahead(state.clock, asked_at, answered_at)


def from_wire(kind: type[T], body: bytes) -> T:
    try:
        data = json.loads(body)
        state = jsonstate.load(kind, _checked(data)) if (its_format := int(data["format"])) == FORMAT else None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError):
        raise ValueError("it is not an exporter's state") from None
    if state is None:
        raise ValueError(f"its format is {its_format}, and this release reads {FORMAT}; upgrade the older of the two")
    return state


def check_hosts(hosts: list[Host]) -> None:
    if any(len(host.journal.episodes) + len(host.journal.outages) > _MOST_EPISODES for host in hosts):
        raise ValueError("it holds more than an exporter keeps")
    if any(len(host.suspicions) + len(host.starter_runs) > 10 * _MOST_EPISODES for host in hosts):
        raise ValueError("it holds more than an exporter keeps")
    if not all(0 < seconds <= DAY for host in hosts for seconds in host.timers.intervals):
        raise ValueError("it holds a timer that cannot be")


def seconds_ahead(clock: float, asked_at: float, answered_at: float) -> int:
    in_step = asked_at - _CLOCKS_AGREE <= clock <= answered_at + _CLOCKS_AGREE
    return 0 if in_step else round(clock - (asked_at + answered_at) / 2)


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
