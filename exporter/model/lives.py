"""What is known of each long-lived daemon, and how its starts and stops are recorded.

There are two witnesses, the master's log and the daemon's own. Either can be missing or read late, so each has a
state that only its own lines change. A start that both report is paired by its time and counted once.
"""

from __future__ import annotations

from dataclasses import field

from exporter.events.event import Event
from exporter.events.fact import Fact
from exporter.events.families import Restart
from exporter.events.lifecycle import DaemonDown, DaemonUp, LastAlive, Misconfigured, NewVersion
from exporter.model.timers import MOMENT, Timers
from exporter.parse.addresses import Peer
from exporter.parse.lognames import SHORT_LIVED, UNKNOWN
from exporter.records import dataclass

MASTER = "master"
ASKED = ("planned", "upgrade")
HOLD = MOMENT  # A restart waits this long for the other witness to give its reason.
_BANNER_EARLY = 2.0  # The banner can be stamped so many seconds before the master's "Started".
_MAX_STARTS = 16


@dataclass
class Witness:
    """What one log has said of a daemon."""

    time: float = 0.0  # This is the time of the last start or stop, and 0 if the log has shown neither.
    up: bool = False
    pid: str = ""
    reason: str = ""  # This is why it stopped or, while it is up, why it will.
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
    evidence: Event | None  # The line is kept until the restart is counted.
    ended: float = 0.0  # The master saw this run end then.
    last_alive: float = 0.0  # The run before it last touched the log then.


@dataclass
class Daemon:
    master: Witness = field(default_factory=Witness)
    own: Witness = field(default_factory=Witness)
    starts: list[Start] = field(default_factory=list)
    log: str = ""
    last_line: float = 0.0
    version: str = ""
    binary: str = ""
    due: float = 0.0  # It should be back by then at the latest.
    went_with_master: bool = False
    switched_off: bool = False
    hung_child: str = ""  # The master has just killed this pid, whose start may not have been seen.
    # This master started these pids beside another instance of their binary, and no line has named them yet.
    unnamed: dict[str, str] = field(default_factory=dict)
    address: Peer | None = None
    misconfigured: Misconfigured | None = None
    rereading_since: float = 0.0  # The master began to read its configuration then, and has not been heard of since.
    draining: bool = False
    asleep: float = 0.0  # This startd last put its machine to sleep then.
    reconfigured: bool = False  # Its master has read DAEMON_LIST again since this daemon died.
    tunnels: bool = False  # Since its last start, its log has said that the host's collector is a tunnel.
    clock_went_back: bool = False  # It did so since the last start, so the log's times prove nothing.


def is_long_lived(daemon: str) -> bool:
    return daemon not in SHORT_LIVED and daemon != UNKNOWN


class Lives:
    """`records` is the whole state. Starts, restarts and stops collect in `out`."""

    def __init__(self, records: dict[str, Daemon], timers: Timers) -> None:
        self.records, self.timers = records, timers
        self.out: list[Event] = []
        self.clock = 0.0

    @property
    def has_master_log(self) -> bool:
        return MASTER in self.records and bool(self.records[MASTER].log)

    def name(self, record: Daemon) -> str:
        return next(name for name, other in self.records.items() if other is record)

    def start(self, record: Daemon, event: Event, *, by_master: bool) -> Witness:
        """Record a start. The result is the new state of the witness that shows it."""
        witness, other = (record.master, record.own) if by_master else (record.own, record.master)
        is_restart, reason = bool(witness.time or witness.reason), witness.reason
        if other.down and other.time <= event.time and (not record.starts or other.time > record.starts[-1].time):
            is_restart = True
            reason = _best(reason, other.reason) if by_master else _best(other.reason, reason)
        start = _partner(record.starts, event.time, by_master, self.timers.starting)
        if start is None:
            evidence = event if event.counts else None
            start = Start(event.time, self.clock, by_master, not by_master, is_restart, reason, evidence)
            record.starts = [*record.starts[1 - _MAX_STARTS :], start]
            self._report(DaemonUp(), record, event)
        else:
            if by_master and witness.down and witness.time >= start.time:
                # The banner was read before the line that showed the end of the last run, so that end is still open.
                self._report(DaemonUp(), record, event)
                self.ran_before(record, start, event)
            start.by_master = start.by_own = True
            start.is_restart |= is_restart
            start.reason = _best(reason, start.reason) if by_master else _best(start.reason, reason)
        self.count_if_final(record, start)
        if 0 < start.ended < start.time:
            # The master has already seen this run end, by a clock that had been set back.
            time = min(event.time, start.ended)
        else:
            time = event.time
            record.due, record.went_with_master, record.switched_off, record.clock_went_back = 0.0, False, False, False
            record.reconfigured = False
        return Witness(time, up=True)

    def stop(self, record: Daemon, witness: Witness, event: Event, reason: str) -> None:
        if not witness.down:
            self._report(DaemonDown(reason, event.fact), record, event)
        witness.time, witness.up, witness.reason = event.time, False, reason
        if witness is record.master and (start := next((s for s in reversed(record.starts) if s.by_master), None)):
            start.ended = start.ended or event.time

    def ran_before(self, record: Daemon, start: Start, event: Event) -> None:
        if start.last_alive:
            self._report(LastAlive(event.time - start.last_alive), record, event)

    def runs_version(self, record: Daemon, version: str, event: Event) -> None:
        if record.version not in ("", version):
            self._report(NewVersion(), record, event)
        record.version = version

    def set_clock_back(self, time: float) -> None:
        """The host's clock was set back to `time`. All that is recorded happened before, whatever its stamp says."""
        for record in self.records.values():
            record.clock_went_back = True
            earlier, later = sorted((record.own, record.master), key=lambda witness: witness.time)
            for witness, latest in ((earlier, time - 2), (later, time - 1)):
                witness.time, witness.asked_at = min(witness.time, latest), min(witness.asked_at, latest)
            record.due = min(record.due, time + self.timers.starting)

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
            self._report(Restart(start.reason or "unknown"), record, start.evidence)
            start.evidence = None

    def _report(self, fact: Fact, record: Daemon, evidence: Event) -> None:
        origin = evidence.origin._replace(daemon=self.name(record))
        self.out.append(evidence._replace(fact=fact, origin=origin))


def _best(first: str, second: str) -> str:
    return first if first not in ("", "unknown") else second or first


def _partner(starts: list[Start], time: float, by_master: bool, latest: float) -> Start | None:
    """The same start, as the other witness reported it. A run can end before it has written its banner."""
    sign = 1 if by_master else -1
    unpaired = (start for start in starts if not (start.by_master if by_master else start.by_own))
    near = (start for start in unpaired if -_BANNER_EARLY <= sign * (start.time - time) <= latest)
    alive = (start for start in near if not start.time <= start.ended < time)
    return min(alive, key=lambda start: abs(start.time - time), default=None)
