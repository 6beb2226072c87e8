"""The life of a host's long-lived daemons: up, down, failed, restarted. The later witness gives the state."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from exporter.classify import events
from exporter.classify.events import Event
from exporter.ledger.lives import ASKED, HOLD, MASTER, REASONS, Daemon, Lives, is_long_lived
from exporter.ledger.masterlog import MasterLog
from exporter.ledger.ownlog import OwnLog
from exporter.parse.lognames import STANDARD_NAMES

__all__ = ["HOLD", "REASONS", "Daemon", "Daemons", "Status", "is_long_lived"]

MISSED_FOR = 86400.0  # after that, a daemon that did not come back is taken as removed
_LAST_WORDS = 10.0  # a dying process still logs for a moment
_NEVER_HUNG_FOR = 7200.0  # a master kills a hung daemon after an hour


class Status(NamedTuple):
    up: bool
    failed: bool
    left_over: bool  # it has a log here, but does not run under this master


class Daemons:
    """`records` is the whole state."""

    def __init__(self, records: dict[str, Daemon]) -> None:
        self.records, self._lives = records, Lives(records)
        master_log = MasterLog(self._lives)
        own_log = OwnLog(self._lives, master_log)
        self._transitions: dict[str, Callable[[Daemon, Event], None]] = {
            kind: getattr(own_log if kind in events.OWN_LIFE_CYCLE else master_log, kind) for kind in events.LIFE_CYCLE
        }

    def add_log(self, daemon: str, log: str) -> None:
        """Of several logs of one kind of daemon, the one with the standard name speaks for it."""
        record = self.records.setdefault(daemon, Daemon())
        if not record.log or (_is_standard(log) and not _is_standard(record.log)):
            record.log = log

    def wrote(self, daemon: str, log: str, time: float) -> None:
        if (record := self.records.get(daemon)) and record.log == log:
            record.last_line = time

    def apply(self, event: Event, *, counted: bool, clock: float) -> None:
        lives, origin = self._lives, event.origin
        lives.counted, lives.clock = counted, clock
        record = self.records.get(origin.daemon)
        # A second instance beside the first is left to the master's log.
        if record and (record.log == origin.log or origin.daemon == MASTER or not lives.has_master_log):
            self._transitions[event.kind](record, event)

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
        view = record.master if record.master.time >= record.own.time else record.own
        if name != MASTER and not record.master.time and self._is_left_over(record, now, touched):
            return Status(False, False, True)
        if not view.down or record.last_line > view.time + _LAST_WORDS:
            return Status(True, False, False)
        died = view.reason not in ASKED
        missed = (died or now >= record.due) and now < record.due + MISSED_FOR
        return Status(False, (missed if record.due else died) and not record.switched_off, False)

    def _is_left_over(self, record: Daemon, now: float, touched: float) -> bool:
        master = self.records.get(MASTER)
        if master and master.starts and 0 < record.last_line < master.starts[-1].time - HOLD:
            return True
        return 0 < touched < now - _NEVER_HUNG_FOR


def _is_standard(log: str) -> bool:
    return re.split(r"[/\\]", log)[-1] in STANDARD_NAMES
