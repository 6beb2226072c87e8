"""What the master's log says of its children. Each public method takes the life cycle event of its name."""

from __future__ import annotations

import re

from exporter.classify.events import Event
from exporter.ledger.lives import ASKED, GRACE, HOLD, MASTER, Daemon, Lives, View, is_long_lived
from exporter.parse.lognames import DAEMONS

_WAVE = 120.0  # daemons that exit this shortly before the master were stopped with it
_MAX_DAEMONS = 32
_BINARY = re.compile(r"(?:^|[/\\])condor_(\w+)(?:\.exe)?(?: |$)", re.IGNORECASE)


class MasterLog:
    def __init__(self, lives: Lives) -> None:
        self._lives, self._records = lives, lives.records

    def child_started(self, master: Daemon, event: Event) -> None:
        path, pid = event.labels
        record = self._by_path(path)
        if record is None or record.master.up:
            record = self._awaited_stranger() or record
        if record:
            view = record.master
            # The same binary again at once, with no exit between, is a second instance.
            if not (view.up and not view.reason and 0 <= event.time - view.time < HOLD):
                self._lives.start(record, event, by_master=True)
                record.master = View(event.time, up=True, pid=pid)

    def child_not_started(self, master: Daemon, event: Event) -> None:
        if record := self._by_path(event.labels[0]):
            record.due, record.switched_off = event.time, False
            if not record.master.down:
                self._lives.stop(record, record.master, event, "crash")

    def child_due(self, master: Daemon, event: Event) -> None:
        path, seconds = event.labels
        # The line follows the exit at once, which is how a daemon with a name of its own gets its binary.
        gone = [record for record in self._children() if not record.master.up and not record.due]
        latest = max(gone, key=lambda record: record.master.time, default=None)
        if latest and 0 <= event.time - latest.master.time <= HOLD and self._lives.name(latest) not in DAEMONS:
            latest.binary, record = _binary_of(path), latest
        elif (found := self._by_path(path)) is not None:
            record = found
        else:
            return
        if not record.master.down:  # the exit line is missing
            self._lives.stop(record, record.master, event, record.master.reason or "unknown")
        record.due = event.time + int(seconds) + GRACE

    def child_upgraded(self, master: Daemon, event: Event) -> None:
        if record := self._by_path(event.labels[0]):
            record.master.reason = "upgrade"

    def child_switched_off(self, master: Daemon, event: Event) -> None:
        if record := self._records.get(event.labels[0].lower()):
            record.switched_off, record.due = True, 0.0

    def child_signalled(self, master: Daemon, event: Event) -> None:
        if record := self._named(*event.labels):
            if record.master.down:  # its start was not seen, but it runs
                record.master = View(event.time, up=True)
            view = record.master
            view.reason = view.reason or ("upgrade" if master.own.reason == "upgrade" else "planned")
            view.asked_at = view.asked_at or event.time

    def child_hung(self, master: Daemon, event: Event) -> None:
        master.hung_child = event.labels[0]
        for record in self._children():
            if record.master.up and record.master.pid == master.hung_child:
                record.master.reason = "hung"

    def child_exited(self, master: Daemon, event: Event) -> None:
        name, pid, how = event.labels
        if record := self._named(name, pid):
            view = record.master
            foreseen = "" if view.down else view.reason
            if "no longer responding" in how or pid == master.hung_child:
                reason, master.hung_child = "hung", ""
            elif re.match(r"exited with status (?:0|99)\b", how):
                reason = foreseen or _why_asked(master) or "planned"
            else:
                reason = foreseen or "crash"
            view.up, record.due = True, 0.0
            self._lives.stop(record, view, event, reason)

    def children_started(self, master: Daemon, event: Event) -> None:
        for record in self._children():
            if record.went_with_master:
                record.due, record.went_with_master = min(record.due, event.time), False

    def not_alone(self, master: Daemon, event: Event) -> None:
        """The banner before this was a second master's, so nothing ended with it."""
        for record in self._children():
            view = record.master
            if record.went_with_master and (view.time, view.reason) == (master.own.time, "unknown"):
                view.up, view.reason, record.due, record.went_with_master = True, "", 0.0, False
        master.own.pid = ""

    def master_leaving(self, master: Daemon, event: Event) -> None:
        returns = bool(event.labels[0])
        self._lives.stop(master, master.own, event, _why_asked(master) or "planned")
        master.due = event.time + _WAVE + GRACE if returns else 0.0
        self.master_ended(master, event, for_good=not returns)

    # What the master's own start and end mean for them.

    def master_ended(self, master: Daemon, event: Event, *, for_good: bool) -> None:
        children = self._children()
        wave = event.time - _WAVE
        asked = [view.asked_at for view in (record.master for record in children) if view.time >= wave]
        began = master.own.asked_at or min([wave, *filter(None, asked)])
        for record in children:
            view = record.master
            if view.up:
                self._lives.stop(record, view, event, view.reason or master.own.reason)
            if not record.switched_off and (view.time >= began or view.reason not in ASKED):
                record.went_with_master = True
        if for_good:
            for record in self._records.values():
                record.due, record.switched_off = 0.0, True

    def master_began(self, master: Daemon, event: Event) -> None:
        for record in self._children():
            view = record.master
            if view.up:
                self._lives.stop(record, view, event, view.reason or _why_asked(master) or "unknown")
                record.went_with_master = True
            if record.went_with_master:
                record.due, record.switched_off = event.time + GRACE, False

    def _children(self) -> list[Daemon]:
        return [record for name, record in self._records.items() if name != MASTER and record.master.time]

    def _named(self, name: str, pid: str = "") -> Daemon | None:
        """The master's names are those of DAEMON_LIST, which need not be the binaries'."""
        name, records = name.lower(), self._records
        if name not in records and name not in DAEMONS:
            for record in self._children():
                if pid and record.master.pid == pid and not record.binary:
                    return record
        if name not in records and len(records) < _MAX_DAEMONS and len(name) <= 32 and is_long_lived(name):
            records[name] = Daemon()
        return records.get(name) if name != MASTER else None

    def _awaited_stranger(self) -> Daemon | None:
        """A daemon with a name of the site's own that should be starting, and whose binary no line has told."""
        strangers = (record for name, record in self._records.items() if name not in DAEMONS and not record.binary)
        return next((record for record in strangers if record.master.down and record.went_with_master), None)

    def _by_path(self, path: str) -> Daemon | None:
        """Of the daemons with this binary, the one that waits to be started, or else the standard one."""
        binary = _binary_of(path)
        standard = self._named(binary) if binary in DAEMONS else self._records.get(binary)
        others = [record for record in self._children() if record.binary == binary]
        waiting = [record for record in (standard, *others) if record and record.master.down]
        return next((record for record in waiting if record.due), waiting[0] if waiting else standard)


def _why_asked(master: Daemon) -> str:
    return master.own.reason if master.own.reason in ASKED else ""


def _binary_of(path: str) -> str:
    found = _BINARY.search(path)
    return found[1].lower() if found else re.split(r"[/\\]", path)[-1][:64]
