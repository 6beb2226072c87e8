"""The life of a host's long-lived daemons: up, down, failed, restarted. The later witness gives the state."""

from __future__ import annotations

import re
from typing import NamedTuple

from exporter.events.event import Event
from exporter.events.lifecycle import OwnLifeCycle
from exporter.model.lives import ASKED, HOLD, MASTER, Daemon, Lives
from exporter.model.masterlog import MasterLog
from exporter.model.merge import SET_BACK
from exporter.model.ownlog import OwnLog
from exporter.parse.lognames import STANDARD_NAMES

MISSED_FOR = 86400.0  # After that, a daemon that did not come back is taken as removed.
_LAST_WORDS = 10.0  # A dying process still logs for a moment.
_REREADING = 60.0  # Reading the configuration takes a master less time than this.
_NEVER_HUNG_FOR = 7200.0  # A master kills a hung daemon after an hour.


class Status(NamedTuple):
    up: bool
    failed: bool
    left_over: bool  # It has a log here, but does not run under this master.
    misconfigured: bool = False


class Daemons:
    """The daemons of one host. `records` is their whole state."""

    def __init__(self, records: dict[str, Daemon]) -> None:
        self.records, self._lives = records, Lives(records)
        self._master_log = MasterLog(self._lives)
        self._own_log = OwnLog(self._lives, self._master_log)

    def add_log(self, daemon: str, log: str) -> None:
        """Of several logs of one kind of daemon, the one with the standard name speaks for it."""
        record = self.records.setdefault(daemon, Daemon())
        if not record.log or (_is_standard(log) and not _is_standard(record.log)):
            record.log = log

    def wrote(self, daemon: str, log: str, time: float) -> None:
        if time and (record := self.records.get(daemon)) and record.log == log:
            record.last_line = time

    def apply(self, event: Event, clock: float) -> None:
        lives, origin = self._lives, event.origin
        lives.clock = clock
        record = self.records.get(origin.daemon)
        # A second instance beside the first is left to the master's log.
        if not record or (record.log != origin.log and origin.daemon != MASTER and lives.has_master_log):
            return
        if event.time < self._last_said(record) - SET_BACK:
            lives.set_clock_back(event.time)
        (self._own_log if isinstance(event.fact, OwnLifeCycle) else self._master_log).apply(record, event)

    def settle(self, horizon: float, clock: float) -> None:
        """Count the restarts whose other witness has had its time."""
        for record in self.records.values():
            for start in record.starts:
                if start.evidence and clock - start.seen_at >= HOLD and horizon - start.time > HOLD:
                    self._lives.count(record, start)

    def drain(self) -> list[Event]:
        """The starts, restarts and stops since the last call."""
        out, self._lives.out = self._lives.out, []
        return out

    @property
    def holding(self) -> bool:
        return any(start.evidence and start.is_restart for each in self.records.values() for start in each.starts)

    def status(self, name: str, now: float, touched: float = 0.0) -> Status:
        record = self.records[name]
        witness = record.master if record.master.time >= record.own.time else record.own
        if _fell_silent(record, now, touched):
            return Status(False, True, False, True)
        misconfigured = record.misconfigured is not None
        if name != MASTER and not record.master.time and self._is_left_over(record, now, touched):
            return Status(False, False, True)
        if not witness.down or (record.last_line > witness.time + _LAST_WORDS and not record.clock_went_back):
            return Status(True, False, False, misconfigured)
        died = witness.reason not in ASKED
        missed = (died or now >= record.due) and now < record.due + MISSED_FOR
        return Status(False, (missed if record.due else died) and not record.switched_off, False, misconfigured)

    def _last_said(self, record: Daemon) -> float:
        """The time of the last start or stop in this daemon's log."""
        if record is not self.records.get(MASTER):
            return record.own.time
        return max([record.own.time, *(each.master.time for each in self.records.values() if each is not record)])

    def _is_left_over(self, record: Daemon, now: float, touched: float) -> bool:
        master = self.records.get(MASTER)
        if master and master.starts and 0 < record.last_line < master.starts[-1].time - HOLD:
            return True
        return 0 < touched < now - _NEVER_HUNG_FOR


def _fell_silent(record: Daemon, now: float, touched: float) -> bool:
    """Whether this is a master that began to read its configuration, and has given no sign of life since."""
    since = record.rereading_since
    if not since or max(record.last_line, touched) > since + _LAST_WORDS:
        return False
    return now - since > _REREADING or record.master.down


def _is_standard(log: str) -> bool:
    return re.split(r"[/\\]", log)[-1] in STANDARD_NAMES
