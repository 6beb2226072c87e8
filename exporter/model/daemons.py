"""The life of a host's long-lived daemons: up, down, failed, restarted. The later witness gives the state."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import tzinfo

from exporter.events.event import Event
from exporter.events.lifecycle import Banner, OwnLifeCycle, Reread, Rereading
from exporter.model.host import DaemonStatus, State
from exporter.model.lives import ASKED, HOLD, MASTER, Daemon, Lives
from exporter.model.masterlog import MasterLog
from exporter.model.merge import SET_BACK
from exporter.model.ownlog import OwnLog
from exporter.model.pulse import Pulse
from exporter.model.timers import DAY, MOMENT, Timers
from exporter.parse.lognames import DAEMONS, STANDARD_NAMES

_LAST_WORDS = 2 * MOMENT  # A dying process still logs for a moment.
_UNLISTED = (MASTER, "shared_port", "credd")  # These can run without being in DAEMON_LIST.


class Daemons:
    """The daemons of one host. `records` is their whole state."""

    def __init__(self, records: dict[str, Daemon], timers: Timers, zone: tzinfo | None, listed: Sequence[str]) -> None:
        self.records, self.timers, self._lives = records, timers, Lives(records, timers)
        self._master_log = MasterLog(self._lives)
        self._own_log = OwnLog(self._lives, self._master_log, zone)
        self._listed = listed  # This is DAEMON_LIST, or empty if that is not known.
        self.own_logs: set[str] = set()  # HTCondor's configuration names these.
        self.configured_at = 0.0  # The master was last seen to read its configuration then.

    def add_log(self, daemon: str, log: str) -> None:
        """Of several logs of one kind of daemon, the configured one speaks for it, or else the standard one."""
        record = self.records.setdefault(daemon, Daemon())
        if not record.log or (log != record.log and self._rank(log) > self._rank(record.log)):
            record.log = log

    def _rank(self, log: str) -> tuple[bool, bool]:
        return log in self.own_logs, _is_standard(log)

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
        if origin.daemon == MASTER and isinstance(event.fact, Banner | Rereading | Reread):
            self.configured_at = event.time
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

    def status(self, name: str, now: float, pulse: Pulse | None, heard: float) -> DaemonStatus:
        """`heard` is the host's last sign of life."""
        record, pulse = self.records[name], pulse or Pulse()
        state, has_given_up = self._state(name, now, pulse, heard), self._has_given_up(record, now)
        misconfigured = has_given_up or (record.misconfigured is not None and state is not State.RETIRED)
        return DaemonStatus(
            name,
            State.DOWN if has_given_up else state,
            record.starts[-1].time if record.starts else 0.0,
            pulse.touched,
            pulse.alive,
            record.last_line,
            record.version,
            misconfigured if record.log else None,
            record.address,
            self._leaving(record, pulse) if state in (State.RUNNING, State.SILENT) else "",
        )

    def running(self, started_by: float) -> list[str]:
        """The daemons that run by their master's log and were started by that time, apart from a site's own."""
        master = self.records.get(MASTER)
        if not master or master.own.down or master.master.down:
            return []
        running = (name for name, each in self.records.items() if each.master.up and each.master.time <= started_by)
        return [name for name in running if name in DAEMONS]

    def vanished(self, statuses: Mapping[str, DaemonStatus], now: float) -> float:
        """If the master and all that ran with it have fallen silent, the last sign of life of any. Otherwise 0.

        Each touches its log at its own moment, so the last of them has missed one touch less than the first.
        """
        master, timers = statuses.get(MASTER), self.timers
        running = [each for each in statuses.values() if each.is_up]
        if not (master and master.is_up and master.alive) or all(each.state is State.RUNNING for each in running):
            return 0.0
        alive = max(each.alive for each in running)
        return alive if now - alive > timers.silent_after(MASTER) - timers.touch_log_interval else 0.0

    def _state(self, name: str, now: float, pulse: Pulse, heard: float) -> State:
        record, timers = self.records[name], self.timers
        witness = record.master if record.master.time >= record.own.time else record.own
        if name != MASTER and not record.master.time and self._is_left_over(record, now, pulse.alive):
            return State.RETIRED
        if not witness.down or (record.last_line > witness.time + _LAST_WORDS and not record.clock_went_back):
            if not 0 < pulse.alive < now - timers.silent_after(name):
                return State.RUNNING
            return State.RETIRED if not record.master.up and self._is_listed(name) is False else State.SILENT
        died, is_listed = witness.reason not in ASKED, self._is_listed(name)
        # Logs that end before it is due would not show its start.
        if (died and is_listed is False) or (is_listed is None and record.reconfigured and 0 < record.due <= heard):
            return State.RETIRED
        # After a day, a daemon that did not come back is taken as removed.
        missed = (died or now >= record.due) and now < record.due + DAY
        if (missed if record.due else died) and not record.switched_off:
            return State.DOWN
        master = self.records.get(MASTER)
        is_passed_over = master and master.own.up and witness.time < master.own.time < now - timers.starting
        return State.RETIRED if is_passed_over and name != MASTER and now >= record.due else State.STOPPED

    def _is_listed(self, name: str) -> bool | None:
        """Whether DAEMON_LIST has it, or None if that cannot be told. A name of the site's own may be any daemon's."""
        if name in self._listed:
            return True
        is_told = self._listed and name not in _UNLISTED and (name not in DAEMONS or set(self._listed) <= set(DAEMONS))
        return False if is_told else None

    def _has_given_up(self, record: Daemon, now: float) -> bool:
        """Whether this is a master that began to read its configuration, and has logged nothing since.

        One that survives always says so. A touch proves nothing, since the admin's `chmod` is one too.
        """
        since = record.rereading_since
        if not since or record.last_line > since + _LAST_WORDS:
            return False
        return now - since > self.timers.starting or record.master.down

    def _last_said(self, record: Daemon) -> float:
        """The time of the last start or stop in this daemon's log."""
        if record is not self.records.get(MASTER):
            return record.own.time
        return max([record.own.time, *(each.master.time for each in self.records.values() if each is not record)])

    def _is_left_over(self, record: Daemon, now: float, alive: float) -> bool:
        master = self.records.get(MASTER)
        if master and master.starts and 0 < record.last_line < master.starts[-1].time - HOLD:
            return True
        # Its master would long have killed a daemon that hangs.
        return 0 < alive < now - 2 * self.timers.not_responding_timeout

    def _leaving(self, record: Daemon, pulse: Pulse) -> str:
        """No line says that a machine has woken, so any later sign of life does."""
        is_asked = any(each.up and each.asked_at and each.reason in ASKED for each in (record.own, record.master))
        sleeps = record.asleep and max(record.last_line, pulse.alive) <= record.asleep + self.timers.stopping
        return "stopping" if is_asked or sleeps else "draining" * record.draining


def _is_standard(log: str) -> bool:
    return re.split(r"[/\\]", log)[-1] in STANDARD_NAMES
