"""What the master's log says of its children."""

from __future__ import annotations

from exporter.events import lifecycle
from exporter.events.event import Event
from exporter.model.lives import ASKED, HOLD, MASTER, Daemon, Lives, Witness, is_long_lived
from exporter.parse.lognames import DAEMONS

_MAX_DAEMONS = 32


class MasterLog:
    def __init__(self, lives: Lives) -> None:
        self._lives, self._records, self._timers = lives, lives.records, lives.timers

    def apply(self, master: Daemon, event: Event) -> None:
        match event.fact:
            case lifecycle.ChildStarted(binary=binary, pid=pid):
                self._child_started(master, event, binary, pid)
            case lifecycle.ChildNotStarted(binary=binary):
                self._child_not_started(event, binary)
            case lifecycle.ChildDue(binary=binary, seconds=seconds):
                self._child_due(event, binary, seconds)
            case lifecycle.ChildUpgraded(binary=binary) if record := self._by_binary(binary):
                record.master.reason = "upgrade"
            case lifecycle.ChildSwitchedOff(name=name) if record := self._records.get(name):
                record.switched_off, record.due = True, 0.0
            case lifecycle.ChildSwitchedOn(name=name) if (record := self._records.get(name)) and record.master.down:
                record.switched_off, record.due = False, event.time + self._timers.starting
            case lifecycle.ChildSignalled(name=name, pid=pid) if record := self._named(name, pid):
                self._child_signalled(master, record, event)
            case lifecycle.ChildHung(pid=pid):
                self._child_hung(master, pid)
            case lifecycle.ChildExited(name=name, pid=pid) as fact if record := self._named(name, pid):
                self._child_exited(master, record, event, fact)
            case lifecycle.ChildrenStarted():
                self._children_started(event)
            case lifecycle.SecondMaster():
                self._second_master(master)
            case lifecycle.MasterLeaving(returns=returns):
                self._master_leaving(master, event, returns=returns)

    def _child_started(self, master: Daemon, event: Event, binary: str, pid: str) -> None:
        record = self._by_binary(binary)
        if record is None or record.master.up:
            record = self._awaited_stranger() or record
        if record:
            witness = record.master
            # The same binary again while the master starts its daemons, with no exit between, is a second instance.
            if witness.up and not witness.reason and 0 <= event.time - witness.time < self._timers.restart:
                master.unnamed = dict([*master.unnamed.items(), (pid, binary)][-_MAX_DAEMONS:])
            else:
                record.master = self._lives.start(record, event, by_master=True)
                record.master.pid = pid

    def _child_not_started(self, event: Event, binary: str) -> None:
        if record := self._by_binary(binary):
            record.due, record.switched_off, record.reconfigured = event.time, False, False
            if not record.master.down:
                self._lives.stop(record, record.master, event, "crash")

    def _child_due(self, event: Event, binary: str, seconds: int) -> None:
        # The line follows the exit at once, which is how a daemon with a name of its own gets its binary.
        gone = [record for record in self._children() if not record.master.up and not record.due]
        latest = max(gone, key=lambda record: record.master.time, default=None)
        if latest and 0 <= event.time - latest.master.time <= HOLD and self._lives.name(latest) not in DAEMONS:
            latest.binary, record = binary, latest
        elif (found := self._by_binary(binary)) is not None:
            record = found
        else:
            return
        if not record.master.down:  # The exit line is missing.
            self._lives.stop(record, record.master, event, record.master.reason or "unknown")
        record.due = event.time + seconds + self._timers.starting

    def _child_signalled(self, master: Daemon, record: Daemon, event: Event) -> None:
        if record.master.down:  # Its start was not seen, but it runs.
            record.master = Witness(event.time, up=True)
        witness = record.master
        witness.reason = witness.reason or ("upgrade" if master.own.reason == "upgrade" else "planned")
        witness.asked_at = witness.asked_at or event.time

    def _child_hung(self, master: Daemon, pid: str) -> None:
        master.hung_child = pid
        for record in self._children():
            if record.master.up and record.master.pid == pid:
                record.master.reason = "hung"

    def _child_exited(self, master: Daemon, record: Daemon, event: Event, fact: lifecycle.ChildExited) -> None:
        witness = record.master
        foreseen = "" if witness.down else witness.reason
        if fact.hung or fact.pid == master.hung_child:
            reason, master.hung_child = "hung", ""
        elif fact.status in lifecycle.CLEAN_EXITS:
            reason = foreseen or _why_asked(master) or "planned"
        else:
            reason = foreseen or "crash"
        witness.up, record.due = True, 0.0
        self._lives.stop(record, witness, event, reason)

    def _children_started(self, event: Event) -> None:
        for record in self._children():
            if record.went_with_master:
                record.due, record.went_with_master = min(record.due, event.time), False

    def _second_master(self, master: Daemon) -> None:
        """The banner before this was a second master's, so nothing ended with it."""
        for record in self._children():
            witness = record.master
            if record.went_with_master and (witness.time, witness.reason) == (master.own.time, "unknown"):
                witness.up, witness.reason, record.due, record.went_with_master = True, "", 0.0, False
        master.own.pid = ""

    def _master_leaving(self, master: Daemon, event: Event, *, returns: bool) -> None:
        self._lives.stop(master, master.own, event, _why_asked(master) or "planned")
        master.due = event.time + self._timers.master_new_binary_delay + self._timers.starting if returns else 0.0
        self.master_ended(master, event, for_good=not returns)

    # These say what the master's own start and end mean for its children.

    def master_ended(self, master: Daemon, event: Event, *, for_good: bool) -> None:
        children = self._children()
        wave = event.time - self._timers.stopping
        asked = [witness.asked_at for witness in (record.master for record in children) if witness.time >= wave]
        began = master.own.asked_at or min([wave, *filter(None, asked)])
        for record in children:
            witness = record.master
            if witness.up:
                self._lives.stop(record, witness, event, witness.reason or master.own.reason)
            if not record.switched_off and (witness.time >= began or witness.reason not in ASKED):
                record.went_with_master = True
        if for_good:
            for record in self._records.values():
                record.due, record.switched_off = 0.0, True

    def master_began(self, master: Daemon, event: Event) -> None:
        self.reconfigured()
        for record in self._children():
            witness = record.master
            if witness.up:
                self._lives.stop(record, witness, event, witness.reason or _why_asked(master) or "unknown")
                record.went_with_master = True
            if record.went_with_master:
                record.due, record.switched_off = event.time + self._timers.starting, False

    def reconfigured(self) -> None:
        """A master says nothing of a dead daemon that it drops. It only fails to start it when that is due."""
        for record in self._children():
            record.reconfigured = record.master.down and record.master.reason not in ASKED

    def _children(self) -> list[Daemon]:
        return [record for name, record in self._records.items() if name != MASTER and record.master.time]

    def _named(self, name: str, pid: str = "") -> Daemon | None:
        """The master's names are those of DAEMON_LIST, which need not be the binaries'."""
        records = self._records
        if name not in records and name not in DAEMONS:
            for record in self._children():
                if pid and record.master.pid == pid and not record.binary:
                    return record
        if name not in records and len(records) < _MAX_DAEMONS and len(name) <= 32 and is_long_lived(name):
            records[name] = Daemon(binary=records[MASTER].unnamed.pop(pid, ""))
        return records.get(name) if name != MASTER else None

    def _awaited_stranger(self) -> Daemon | None:
        """A daemon with a name of the site's own that should be starting, and whose binary no line has told."""
        strangers = (record for name, record in self._records.items() if name not in DAEMONS and not record.binary)
        return next((record for record in strangers if record.master.down and record.went_with_master), None)

    def _by_binary(self, binary: str) -> Daemon | None:
        """Of the daemons with this binary, the one that waits to be started, or else the standard one."""
        standard = self._named(binary) if binary in DAEMONS else self._records.get(binary)
        others = [record for record in self._children() if record.binary == binary]
        waiting = [record for record in (standard, *others) if record and record.master.down]
        return min(waiting, key=lambda record: (not record.due, record.switched_off), default=standard)


def _why_asked(master: Daemon) -> str:
    return master.own.reason if master.own.reason in ASKED else ""
