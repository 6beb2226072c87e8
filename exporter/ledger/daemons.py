"""The life of a host's long-lived daemons: up, down, failed, restarted.

There are two witnesses, the master's log and the daemon's own. Either can be missing or read late, so each has a
`View` that only its own lines change. A start that both report is paired by its time and counted once. The later
view gives the state.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from exporter.classify import events
from exporter.classify.events import Event
from exporter.parse.lognames import DAEMONS, SHORT_LIVED, STANDARD_NAMES, UNKNOWN

MASTER = "master"
REASONS = ("planned", "upgrade", "crash", "hung", "unknown")
HOLD = 5.0  # seconds that a restart waits for the other witness to give its reason
GRACE = 60.0  # seconds that a daemon may be late in coming back
MISSED_FOR = 86400.0  # after that, a daemon that did not come back is taken as removed
_BANNER_DELAY = (-2.0, 60.0)  # from the master's "Started" to the banner
_LAST_WORDS = 10.0  # a dying process still logs for a moment
_WAVE = 120.0  # daemons that exit this shortly before the master were stopped with it
_NEVER_HUNG_FOR = 7200.0  # a master kills a hung daemon after an hour
_MAX_DAEMONS = 32
_MAX_STARTS = 16
_ASKED = ("planned", "upgrade")
_BINARY = re.compile(r"(?:^|[/\\])condor_(\w+)(?:\.exe)?(?: |$)", re.IGNORECASE)


@dataclass
class View:
    time: float = 0.0  # of the last start or stop; 0 if this witness has seen neither
    up: bool = False
    pid: str = ""
    reason: str = ""  # why it stopped; while it is up, why it will
    asked_at: float = 0.0


@dataclass
class Start:
    time: float
    seen_at: float
    by_master: bool
    by_own: bool
    is_restart: bool
    reason: str
    evidence: Event | None  # until it is counted; None from the first in history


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


class Status(NamedTuple):
    up: bool
    failed: bool
    left_over: bool  # it has a log here, but does not run under this master


def binary_of(path: str) -> str:
    found = _BINARY.search(path)
    return found[1].lower() if found else re.split(r"[/\\]", path)[-1][:64]


def is_long_lived(daemon: str) -> bool:
    return daemon not in SHORT_LIVED and daemon != UNKNOWN


class Daemons:
    """`records` is the whole state. Starts, restarts and stops collect in `out`."""

    def __init__(self, records: dict[str, Daemon]) -> None:
        self.records = records
        self.out: list[Event] = []
        self._counted, self._clock = True, 0.0

    def add_log(self, daemon: str, log: str) -> None:
        """Of several logs of one kind of daemon, the one with the standard name speaks for it."""
        record = self.records.setdefault(daemon, Daemon())
        if not record.log or (_is_standard(log) and not _is_standard(record.log)):
            record.log = log

    def wrote(self, daemon: str, log: str, time: float) -> None:
        if (record := self.records.get(daemon)) and record.log == log:
            record.last_line = time

    def apply(self, event: Event, *, counted: bool, clock: float) -> None:
        self._counted, self._clock = counted, clock
        record = self.records.get(event.origin.daemon)
        # A second instance beside the first is left to the master's log.
        if record and (record.log == event.origin.log or event.origin.daemon == MASTER or not self._has_master_log):
            _TRANSITIONS[event.kind](self, record, event)

    def settle(self, horizon: float, clock: float) -> None:
        """Count the restarts whose other witness has had its time."""
        for name, record in self.records.items():
            for start in record.starts:
                if start.evidence and clock - start.seen_at >= HOLD and horizon - start.time > HOLD:
                    self._count(name, start)

    @property
    def holding(self) -> bool:
        return any(start.evidence and start.is_restart for each in self.records.values() for start in each.starts)

    def status(self, name: str, now: float, touched: float = 0.0) -> Status:
        record = self.records[name]
        view = record.master if record.master.time >= record.own.time else record.own
        if name != MASTER and not record.master.time and self._is_left_over(record, now, touched):
            return Status(False, False, True)
        if view.up or not view.time or record.last_line > view.time + _LAST_WORDS:
            return Status(True, False, False)
        died = view.reason not in _ASKED
        missed = (died or now >= record.due) and now < record.due + MISSED_FOR
        return Status(False, (missed if record.due else died) and not record.switched_off, False)

    def _is_left_over(self, record: Daemon, now: float, touched: float) -> bool:
        master = self.records.get(MASTER)
        if master and master.starts and 0 < record.last_line < master.starts[-1].time - HOLD:
            return True
        return 0 < touched < now - _NEVER_HUNG_FOR

    @property
    def _has_master_log(self) -> bool:
        return MASTER in self.records and bool(self.records[MASTER].log)

    def _children(self) -> list[Daemon]:
        return [record for name, record in self.records.items() if name != MASTER and record.master.time]

    def _name(self, record: Daemon) -> str:
        return next(name for name, other in self.records.items() if other is record)

    # Starts.

    def _start(self, record: Daemon, event: Event, *, by_master: bool) -> None:
        view, other = (record.master, record.own) if by_master else (record.own, record.master)
        is_restart, reason = bool(view.time or view.reason), view.reason
        if not other.up and 0 < other.time <= event.time and (not record.starts or other.time > record.starts[-1].time):
            is_restart = True
            reason = _best(reason, other.reason) if by_master else _best(other.reason, reason)
        start = _partner(record.starts, event.time, by_master)
        if start is None:
            start = Start(
                event.time, self._clock, by_master, not by_master, is_restart, reason, event if self._counted else None
            )
            record.starts = [*record.starts[1 - _MAX_STARTS :], start]
            self._report(events.START, self._name(record), "", event)
        else:
            start.by_master = start.by_own = True
            start.is_restart |= is_restart
            start.reason = _best(reason, start.reason) if by_master else _best(start.reason, reason)
        record.due, record.went_with_master, record.switched_off = 0.0, False, False
        self._count_if_final(record, start)

    def _count_if_final(self, record: Daemon, start: Start) -> None:
        name = self._name(record)
        told = start.reason not in ("", "unknown")
        if start.by_master:
            final = told or start.by_own or not record.log
        else:
            final = name == MASTER or not self._has_master_log or (not record.master.up and bool(record.master.time))
        if final:
            self._count(name, start)

    def _count(self, name: str, start: Start) -> None:
        if start.evidence and start.is_restart:
            self._report(events.RESTART, name, start.reason or "unknown", start.evidence)
            start.evidence = None

    def _stop(self, record: Daemon, view: View, event: Event, reason: str) -> None:
        if view.up or not view.time:
            self._report(events.STOP, self._name(record), reason, event)
        view.time, view.up, view.reason = event.time, False, reason

    def _report(self, kind: str, name: str, reason: str, evidence: Event) -> None:
        self.out.append(evidence._replace(kind=kind, labels=(reason,), origin=evidence.origin._replace(daemon=name)))

    # What a daemon says of itself.

    def _started(self, record: Daemon, event: Event) -> None:
        if event.origin.daemon == MASTER:
            self._expect_children(record, event)
        self._start(record, event, by_master=False)
        record.own = View(event.time, up=True)
        if event.origin.daemon == MASTER:
            record.master = View()

    def _ran_before(self, record: Daemon, event: Event) -> None:
        start = next((start for start in reversed(record.starts) if start.by_own), None)
        if start and abs(event.time - record.own.time) <= GRACE:
            start.is_restart = True
            self._count_if_final(record, start)

    def _version(self, record: Daemon, event: Event) -> None:
        record.version = event.labels[0]

    def _pid(self, record: Daemon, event: Event) -> None:
        record.own.pid = event.labels[0]

    def _stopping(self, record: Daemon, event: Event) -> None:
        view = record.own
        if not view.up and view.time:  # its start was not seen, but it runs
            view = record.own = View(event.time, up=True)
        if view.reason in ("", "planned"):
            view.reason, view.asked_at = event.labels[0], view.asked_at or event.time

    def _exited(self, record: Daemon, event: Event) -> None:
        reason = record.own.reason or ("planned" if event.labels[0] in ("0", "99") else "crash")
        self._stop(record, record.own, event, reason)
        if event.origin.daemon == MASTER and reason in _ASKED:
            self._children_went(record, event, for_good=not record.due)

    def _crashed(self, record: Daemon, event: Event) -> None:
        view, (pid,) = record.own, event.labels
        if pid.isdigit() and view.pid and pid != view.pid:  # only a forked worker
            if view.reason == "crash" and view.time == event.time:
                view.up, view.reason = True, ""
        else:
            self._stop(record, view, event, view.reason if view.reason in _ASKED else "crash")

    def _parent_lost(self, record: Daemon, event: Event) -> None:
        if event.origin.daemon != MASTER:
            record.own.reason = "unknown"
            master = self.records.setdefault(MASTER, Daemon())
            if (master.own.up or not master.own.time) and not master.own.reason:
                self._stop(master, master.master, event, "crash")

    # What the master says of its children.

    def _named(self, name: str, pid: str = "") -> Daemon | None:
        """The master's names are those of DAEMON_LIST, which need not be the binaries'."""
        name = name.lower()
        if name not in self.records and name not in DAEMONS:
            for record in self._children():
                if pid and record.master.pid == pid and not record.binary:
                    return record
        if name not in self.records and len(self.records) < _MAX_DAEMONS and len(name) <= 32 and is_long_lived(name):
            self.records[name] = Daemon()
        return self.records.get(name) if name != MASTER else None

    def _by_path(self, path: str) -> Daemon | None:
        """Of the daemons with this binary, the one that waits to be started, or else the standard one."""
        binary = binary_of(path)
        standard = self._named(binary) if binary in DAEMONS else self.records.get(binary)
        others = [record for record in self._children() if record.binary == binary]
        waiting = [record for record in (standard, *others) if record and record.master.time and not record.master.up]
        return next((record for record in waiting if record.due), waiting[0] if waiting else standard)

    def _child_started(self, master: Daemon, event: Event) -> None:
        path, pid = event.labels
        record = self._by_path(path)
        # The same binary again at once, with no exit between, is a second instance.
        if record and not (
            record.master.up and not record.master.reason and 0 <= event.time - record.master.time < HOLD
        ):
            self._start(record, event, by_master=True)
            record.master = View(event.time, up=True, pid=pid)

    def _child_not_started(self, master: Daemon, event: Event) -> None:
        if record := self._by_path(event.labels[0]):
            record.due, record.switched_off = event.time, False
            if record.master.up or not record.master.time:
                self._stop(record, record.master, event, "crash")

    def _child_due(self, master: Daemon, event: Event) -> None:
        path, seconds = event.labels
        # The line follows the exit at once, which is how a daemon with a name of its own gets its binary.
        gone = [record for record in self._children() if not record.master.up and not record.due]
        latest = max(gone, key=lambda record: record.master.time, default=None)
        if latest and 0 <= event.time - latest.master.time <= HOLD and self._name(latest) not in DAEMONS:
            latest.binary, record = binary_of(path), latest
        elif (found := self._by_path(path)) is not None:
            record = found
        else:
            return
        if record.master.up or not record.master.time:  # the exit line is missing
            self._stop(record, record.master, event, record.master.reason or "unknown")
        record.due = event.time + int(seconds) + GRACE

    def _child_upgraded(self, master: Daemon, event: Event) -> None:
        if record := self._by_path(event.labels[0]):
            record.master.reason = "upgrade"

    def _child_switched_off(self, master: Daemon, event: Event) -> None:
        if record := self.records.get(event.labels[0].lower()):
            record.switched_off, record.due = True, 0.0

    def _child_signalled(self, master: Daemon, event: Event) -> None:
        if record := self._named(*event.labels):
            view = record.master
            if not view.up and view.time:  # its start was not seen, but it runs
                view = record.master = View(event.time, up=True)
            view.reason = view.reason or ("upgrade" if master.own.reason == "upgrade" else "planned")
            view.asked_at = view.asked_at or event.time

    def _child_hung(self, master: Daemon, event: Event) -> None:
        for record in self._children():
            if record.master.up and record.master.pid == event.labels[0]:
                record.master.reason = "hung"

    def _child_exited(self, master: Daemon, event: Event) -> None:
        name, pid, how = event.labels
        if record := self._named(name, pid):
            view = record.master
            foreseen = view.reason if view.up or not view.time else ""
            if "no longer responding" in how:
                reason = "hung"
            elif re.match(r"exited with status (?:0|99)\b", how):
                reason = foreseen or master.own.reason or "planned"
            else:
                reason = foreseen or "crash"
            view.up, record.due = True, 0.0
            self._stop(record, view, event, reason)

    def _children_started(self, master: Daemon, event: Event) -> None:
        for record in self._children():
            if record.went_with_master:
                record.due, record.went_with_master = min(record.due, event.time), False

    def _master_leaving(self, master: Daemon, event: Event) -> None:
        returns = bool(event.labels[0])
        self._stop(master, master.own, event, master.own.reason if master.own.reason in _ASKED else "planned")
        master.due = event.time + _WAVE + GRACE if returns else 0.0
        self._children_went(master, event, for_good=not returns)

    def _children_went(self, master: Daemon, event: Event, *, for_good: bool) -> None:
        children = self._children()
        last = [record.master for record in children if record.master.time >= event.time - _WAVE]
        began = min(
            [
                master.own.asked_at or event.time - _WAVE,
                *(view.asked_at for view in last if view.asked_at and not master.own.asked_at),
            ]
        )
        for record in children:
            view = record.master
            if view.up:
                self._stop(record, view, event, view.reason or master.own.reason)
            if not record.switched_off and (view.time >= began or view.reason not in _ASKED):
                record.went_with_master = True
        if for_good:
            for record in self.records.values():
                record.due, record.switched_off = 0.0, True

    def _expect_children(self, master: Daemon, event: Event) -> None:
        for record in self._children():
            view = record.master
            if view.up:
                self._stop(
                    record,
                    view,
                    event,
                    view.reason or (master.own.reason if master.own.reason in _ASKED else "unknown"),
                )
                record.went_with_master = True
            if record.went_with_master:
                record.due, record.switched_off = event.time + GRACE, False


def _is_standard(log: str) -> bool:
    return re.split(r"[/\\]", log)[-1] in STANDARD_NAMES


def _best(first: str, second: str) -> str:
    return first if first not in ("", "unknown") else second or first


def _partner(starts: list[Start], time: float, by_master: bool) -> Start | None:
    """The same start, as the other witness reported it."""
    earliest, latest = _BANNER_DELAY
    sign = 1 if by_master else -1
    unpaired = (start for start in starts if not (start.by_master if by_master else start.by_own))
    near = (start for start in unpaired if earliest <= sign * (start.time - time) <= latest)
    return min(near, key=lambda start: abs(start.time - time), default=None)


_TRANSITIONS: dict[str, Callable[[Daemons, Daemon, Event], None]] = {
    kind: getattr(Daemons, f"_{kind}") for kind in events.LIFE_CYCLE
}
