"""What a daemon's log says of that daemon."""

from __future__ import annotations

from datetime import datetime, tzinfo

from exporter.events import lifecycle
from exporter.events.event import Event
from exporter.model.lives import ASKED, MASTER, Daemon, Lives, Witness
from exporter.model.masterlog import MasterLog


class OwnLog:
    def __init__(self, lives: Lives, master_log: MasterLog, zone: tzinfo | None) -> None:
        self._lives, self._master_log, self._zone = lives, master_log, zone

    def apply(self, record: Daemon, event: Event) -> None:
        record.rereading_since = 0.0
        match event.fact:
            case lifecycle.CommandSocket():
                record.address = event.peer
            case lifecycle.Misconfigured() as fact:
                if not (record.misconfigured and record.misconfigured.needs_restart):
                    record.misconfigured = fact
            case lifecycle.Tunnelling():
                record.tunnels = True
            case lifecycle.Rereading():
                self._rereading(record, event)
            case lifecycle.Reread():
                self._master_log.reconfigured()
            case lifecycle.DrainBegan() | lifecycle.DrainEnded() as fact:
                record.draining = isinstance(fact, lifecycle.DrainBegan)
            case lifecycle.Hibernating():
                record.asleep = event.time
            case lifecycle.Banner():
                self._started(record, event)
            case lifecycle.BannerVersion(version=version):
                self._lives.runs_version(record, version, event)
            case lifecycle.BannerPid(pid=pid):
                record.own.pid = pid
            case lifecycle.RanBefore(touched=touched):
                self._ran_before(record, event, touched)
            case lifecycle.Stopping(reason=reason):
                self._stopping(record, event, reason)
            case lifecycle.Exited(status=status):
                self._exited(record, event, status)
            case lifecycle.Crash(pid=pid):
                self._crashed(record, event, pid)
            case lifecycle.ParentLost():
                self._parent_lost(record, event)

    def _started(self, record: Daemon, event: Event) -> None:
        if event.origin.daemon == MASTER:
            self._master_log.master_began(record, event)
        record.misconfigured, record.tunnels, record.draining = None, False, False
        record.own = self._lives.start(record, event, by_master=False)
        if event.origin.daemon == MASTER:
            record.master = Witness()

    def _rereading(self, record: Daemon, event: Event) -> None:
        if record.misconfigured and not record.misconfigured.needs_restart:
            record.misconfigured = None
        if event.origin.daemon == MASTER:
            record.rereading_since = event.time

    def _ran_before(self, record: Daemon, event: Event, touched: str) -> None:
        start = next((start for start in reversed(record.starts) if start.by_own), None)
        if start and abs(event.time - record.own.time) <= self._lives.timers.starting:
            start.is_restart, start.last_alive = True, _time_before(event.time, touched, self._zone)
            self._lives.ran_before(record, start, event)
            self._lives.count_if_final(record, start)

    def _stopping(self, record: Daemon, event: Event, reason: str) -> None:
        if record.own.down:
            if event.origin.daemon == MASTER and event.time < record.due:  # A Windows service stops to restart.
                return
            record.own = Witness(event.time, up=True)  # Its start was not seen, but it runs.
        witness = record.own
        if witness.reason in ("", "planned"):
            witness.reason, witness.asked_at = reason, witness.asked_at or event.time

    def _exited(self, record: Daemon, event: Event, status: int) -> None:
        reason = record.own.reason or ("planned" if status in lifecycle.CLEAN_EXITS else "crash")
        self._lives.stop(record, record.own, event, reason)
        if event.origin.daemon == MASTER and reason in ASKED:
            self._master_log.master_ended(record, event, for_good=not record.due)

    def _crashed(self, record: Daemon, event: Event, pid: str) -> None:
        witness = record.own
        if pid.isdigit() and witness.pid and pid != witness.pid and (witness.up or witness.time == event.time):
            # It was a forked worker. The "Caught signal" before its stack dump named no process, so take that back.
            if witness.reason == "crash" and isinstance(event.fact, lifecycle.StackDump):
                witness.up, witness.reason = True, ""
                self._lives.out[:] = [each for each in self._lives.out if not _is_end_by_signal(each, event)]
        else:
            self._lives.stop(record, witness, event, witness.reason if witness.reason in ASKED else "crash")

    def _parent_lost(self, record: Daemon, event: Event) -> None:
        if event.origin.daemon != MASTER:
            record.own.reason = "unknown"
            master = self._lives.records.setdefault(MASTER, Daemon())
            if not master.own.down and not master.own.reason:
                self._lives.stop(master, master.master, event, "crash")


def _is_end_by_signal(end: Event, dump: Event) -> bool:
    is_by_signal = isinstance(end.fact, lifecycle.DaemonDown) and isinstance(end.fact.shown_by, lifecycle.CaughtSignal)
    return is_by_signal and (end.time, end.origin) == (dump.time, dump.origin)


def _time_before(now: float, stamp: str, zone: tzinfo | None) -> float:
    """The time that a banner gives as `12/31 10:59:44`, or 0 if that is none of the past year."""
    year = datetime.fromtimestamp(now, zone).year
    try:
        moments = (datetime.strptime(f"{each}/{stamp}", "%Y/%m/%d %H:%M:%S") for each in (year, year - 1))
        return next(time for each in moments if (time := each.replace(tzinfo=zone).timestamp()) <= now)
    except (ValueError, StopIteration):
        return 0.0
