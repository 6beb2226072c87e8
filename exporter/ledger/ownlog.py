"""What a daemon's log says of that daemon. Each method takes the life cycle event of its name."""

from __future__ import annotations

from exporter.classify.events import Event
from exporter.ledger.lives import ASKED, GRACE, MASTER, Daemon, Lives, View
from exporter.ledger.masterlog import MasterLog


class OwnLog:
    def __init__(self, lives: Lives, master_log: MasterLog) -> None:
        self._lives, self._master_log = lives, master_log

    def started(self, record: Daemon, event: Event) -> None:
        if event.origin.daemon == MASTER:
            self._master_log.master_began(record, event)
        self._lives.start(record, event, by_master=False)
        record.own = View(event.time, up=True)
        if event.origin.daemon == MASTER:
            record.master = View()

    def ran_before(self, record: Daemon, event: Event) -> None:
        start = next((start for start in reversed(record.starts) if start.by_own), None)
        if start and abs(event.time - record.own.time) <= GRACE:
            start.is_restart = True
            self._lives.count_if_final(record, start)

    def version(self, record: Daemon, event: Event) -> None:
        record.version = event.labels[0]

    def pid(self, record: Daemon, event: Event) -> None:
        record.own.pid = event.labels[0]

    def stopping(self, record: Daemon, event: Event) -> None:
        if record.own.down:
            if event.origin.daemon == MASTER and event.time < record.due:  # a Windows service restarts by stopping
                return
            record.own = View(event.time, up=True)  # its start was not seen, but it runs
        view = record.own
        if view.reason in ("", "planned"):
            view.reason, view.asked_at = event.labels[0], view.asked_at or event.time

    def exited(self, record: Daemon, event: Event) -> None:
        reason = record.own.reason or ("planned" if event.labels[0] in ("0", "99") else "crash")
        self._lives.stop(record, record.own, event, reason)
        if event.origin.daemon == MASTER and reason in ASKED:
            self._master_log.master_ended(record, event, for_good=not record.due)

    def crashed(self, record: Daemon, event: Event) -> None:
        view, (pid,) = record.own, event.labels
        if pid.isdigit() and view.pid and pid != view.pid and (view.up or view.time == event.time):
            # Only a forked worker. The "Caught signal" before its stack dump named no process, so take that back.
            if view.reason == "crash" and event.rule == "stack-dump":
                view.up, view.reason = True, ""
        else:
            self._lives.stop(record, view, event, view.reason if view.reason in ASKED else "crash")

    def parent_lost(self, record: Daemon, event: Event) -> None:
        if event.origin.daemon != MASTER:
            record.own.reason = "unknown"
            master = self._lives.records.setdefault(MASTER, Daemon())
            if not master.own.down and not master.own.reason:
                self._lives.stop(master, master.master, event, "crash")
