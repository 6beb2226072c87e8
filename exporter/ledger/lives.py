"""What is known of each long-lived daemon, and how its starts and stops are recorded.

There are two witnesses, the master's log and the daemon's own. Either can be missing or read late, so each has a
`View` that only its own lines change. A start that both report is paired by its time and counted once.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from exporter.classify import events
from exporter.classify.events import Event
from exporter.parse.lognames import SHORT_LIVED, UNKNOWN

MASTER = "master"
REASONS = ("planned", "upgrade", "crash", "hung", "unknown")
ASKED = ("planned", "upgrade")
HOLD = 5.0  # seconds that a restart waits for the other witness to give its reason
GRACE = 60.0  # seconds that a daemon may be late in coming back
_BANNER_DELAY = (-2.0, 60.0)  # from the master's "Started" to the banner
_MAX_STARTS = 16


@dataclass
class View:
    time: float = 0.0  # of the last start or stop; 0 if this witness has seen neither
    up: bool = False
    pid: str = ""
    reason: str = ""  # why it stopped; while it is up, why it will
    asked_at: float = 0.0

    @property
    def down(self) -> bool:
        return bool(self.time) and not self.up


@dataclass
class Start:
    time: float
    seen_at: float
    by_master: bool
    by_own: bool
    is_restart: bool
    reason: str
    evidence: Event | None  # until it is counted; None from the first in history
    ended: float = 0.0  # when the master saw this run end


@dataclass
class Daemon:
    master: View = field(default_factory=View)
    own: View = field(default_factory=View)
    starts: list[Start] = field(default_factory=list)
    log: str = ""
    last_line: float = 0.0
    version: str = ""
    binary: str = ""
    due: float = 0.0  # when it should be back at the latest
    went_with_master: bool = False
    switched_off: bool = False
    hung_child: str = ""  # the pid that the master has just killed, whose start may not have been seen


def is_long_lived(daemon: str) -> bool:
    return daemon not in SHORT_LIVED and daemon != UNKNOWN


class Lives:
    """`records` is the whole state. Starts, restarts and stops collect in `out`."""

    def __init__(self, records: dict[str, Daemon]) -> None:
        self.records = records
        self.out: list[Event] = []
        self.counted, self.clock = True, 0.0  # for the event in hand

    @property
    def has_master_log(self) -> bool:
        return MASTER in self.records and bool(self.records[MASTER].log)

    def name(self, record: Daemon) -> str:
        return next(name for name, other in self.records.items() if other is record)

    def start(self, record: Daemon, event: Event, *, by_master: bool) -> None:
        view, other = (record.master, record.own) if by_master else (record.own, record.master)
        is_restart, reason = bool(view.time or view.reason), view.reason
        if other.down and other.time <= event.time and (not record.starts or other.time > record.starts[-1].time):
            is_restart = True
            reason = _best(reason, other.reason) if by_master else _best(other.reason, reason)
        start = _partner(record.starts, event.time, by_master)
        if start is None:
            evidence = event if self.counted else None
            start = Start(event.time, self.clock, by_master, not by_master, is_restart, reason, evidence)
            record.starts = [*record.starts[1 - _MAX_STARTS :], start]
            self._report(events.START, record, "", event)
        else:
            start.by_master = start.by_own = True
            start.is_restart |= is_restart
            start.reason = _best(reason, start.reason) if by_master else _best(start.reason, reason)
        record.due, record.went_with_master, record.switched_off = 0.0, False, False
        self.count_if_final(record, start)

    def stop(self, record: Daemon, view: View, event: Event, reason: str) -> None:
        if not view.down:
            self._report(events.STOP, record, reason, event)
        view.time, view.up, view.reason = event.time, False, reason
        if view is record.master and (start := next((s for s in reversed(record.starts) if s.by_master), None)):
            start.ended = start.ended or event.time

    def count_if_final(self, record: Daemon, start: Start) -> None:
        """Count at once if the other witness can add nothing."""
        if start.by_master:
            final = start.reason not in ("", "unknown") or start.by_own or not record.log
        else:
            final = self.name(record) == MASTER or not self.has_master_log or record.master.down
        if final:
            self.count(record, start)

    def count(self, record: Daemon, start: Start) -> None:
        if start.evidence and start.is_restart:
            self._report(events.RESTART, record, start.reason or "unknown", start.evidence)
            start.evidence = None

    def _report(self, kind: str, record: Daemon, reason: str, evidence: Event) -> None:
        origin = evidence.origin._replace(daemon=self.name(record))
        self.out.append(evidence._replace(kind=kind, labels=(reason,), origin=origin))


def _best(first: str, second: str) -> str:
    return first if first not in ("", "unknown") else second or first


def _partner(starts: list[Start], time: float, by_master: bool) -> Start | None:
    """The same start, as the other witness reported it. A run can end before it has written its banner."""
    earliest, latest = _BANNER_DELAY
    sign = 1 if by_master else -1
    unpaired = (start for start in starts if not (start.by_master if by_master else start.by_own))
    near = (start for start in unpaired if earliest <= sign * (start.time - time) <= latest)
    alive = (start for start in near if not 0 < start.ended < time)
    return min(alive, key=lambda start: abs(start.time - time), default=None)
