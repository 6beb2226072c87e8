"""Follow the daemons that log to syslog in systemd's journal, from the cursor that the checkpoint has."""

from __future__ import annotations

import os
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

from exporter.config.settings import Source
from exporter.follow.journalctl import ANY_SYSTEM_ENTRY, Journalctl, JournalError, no_entries, of_htcondor
from exporter.follow.tail import Loss
from exporter.hosts.syslog import NO_LINES, describe_drop, own_records, trusted_users
from exporter.parse.relay import Log, Relay
from exporter.parse.syslog import DROPPED, Record, entries
from exporter.serve.log import SyslogState
from exporter.serve.problems import Problem

_HISTORY = 200_000  # At a first start, the states come from so many entries.
_RETRY = 10.0
_WAIT = 0.05
_STALE = 120.0  # What has waited so long for us may have been vacuumed meanwhile, so the cursor is checked.
_BEAT = 30.0
_VACUUMED = "the journal no longer has the last line that was read; let it keep more with SystemMaxUse, and on disk"


class _Stage(Enum):
    """Each is a run of journalctl. Only one that ends can show that all has been read."""

    ACCESS = auto()
    BACKLOG = auto()
    FOLLOWING = auto()


class SyslogFeed:
    def __init__(self, state: SyslogState, source: Source) -> None:
        self._state, self._source, self._relay = state, source, Relay(state.relay)
        self._users: list[int] = []
        self._run: Journalctl | None = None
        self._stage, self._error = _Stage.ACCESS, ""
        self._has_entries = False  # This run has given one.
        self._looked_at = self._failed_at = self._heard_at = 0.0
        self._boot = ""
        with suppress(OSError):
            self._boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip().replace("-", "")
        self.losses: list[Loss] = []
        self.bytes_read = 0

    @property
    def is_following(self) -> bool:
        return self._stage is _Stage.FOLLOWING

    @property
    def is_catching_up(self) -> bool:
        return bool(self._run) and not self.is_following

    @property
    def is_blind(self) -> bool:
        return bool(self._error)

    @property
    def problem(self) -> Problem | None:
        if self._error:
            return Problem("unreadable", self._error)
        is_empty = self.is_following and not self._state.cursor and "master" in self._source.syslog
        return Problem("no_logs", f"waiting for the logs: {NO_LINES}") if is_empty else None

    def is_idle(self) -> bool:
        return self.is_following and not self.has_more()

    def has_more(self) -> bool:
        return bool(self._run and self._run.has_output())

    def close(self) -> None:
        if self._run:
            self._run.close()
        self._run, self._stage = None, _Stage.ACCESS

    def read(self, now: float) -> dict[Log, bytes]:
        """The next lines of each log. The cursor moves past them, so they must be counted before the next save."""
        found: list[dict[str, Any]] = []
        if self.is_following and now - self._looked_at > _STALE and not self.is_idle():
            self.close()
        self._looked_at = now
        try:
            if not self._run and not 0 <= now - self._failed_at < _RETRY:
                self._begin(_Stage.ACCESS)
                self._heard_at = now
            if self._run:
                found = self._new_entries(self._run)
                if self._run.has_ended:
                    self._go_on(self._run)
                if found or self.is_following:
                    self._heard_at = now
                elif now - self._heard_at > _STALE:
                    raise JournalError("journalctl does not answer", "check the journal's disk")
        except JournalError as error:
            self.close()
            self._error, self._failed_at = str(error), now
        records = list(own_records(found, self._source, self._users))
        self.losses += [Loss("the journal", why=describe_drop(each)) for each in records if self._is_a_loss(each)]
        return self._relay.sort(each for each in records if each.daemon != DROPPED)

    def alive_at(self, log: Log, last_line: float, now: float) -> float:
        """A daemon touches nothing in syslog, so its process stands in. The result is 0 if that is not known."""
        alive, pids = self._state.alive, self._relay.pids(log)
        if not self.is_following:
            return 0.0
        is_this_boot = self._boot in ("", self._state.relay.boot)
        if is_this_boot and not pids:
            return 0.0
        if is_this_boot and abs(now - alive.get(log.name, 0.0)) >= _BEAT and any(map(_exists, pids)):
            alive[log.name] = now
        return max(alive.get(log.name, 0.0), last_line)

    def _is_a_loss(self, record: Record) -> bool:
        since = self._state.since
        return record.daemon == DROPPED and (self._source.dialect.first_time(record.stamp, since) or 0.0) >= since

    def _begin(self, stage: _Stage) -> None:
        state = self._state
        if stage is _Stage.ACCESS:
            self._users, arguments = trusted_users(self._source), list(ANY_SYSTEM_ENTRY)
        else:
            start = [f"--lines={_HISTORY}"] if state.since and stage is _Stage.BACKLOG else ["--no-tail"]
            if state.cursor:
                start = ["--no-tail", f"--cursor={state.cursor}"]
            arguments = [*["--follow"] * (stage is _Stage.FOLLOWING), *start, *of_htcondor(self._users)]
        self._run, self._stage, self._has_entries = Journalctl(*arguments), stage, False

    def _go_on(self, ended: Journalctl) -> None:
        ended.finish()
        if self._stage is _Stage.ACCESS:
            if not self._has_entries:
                raise no_entries()
            self._begin(_Stage.BACKLOG)
        elif self._stage is _Stage.BACKLOG:
            if not self._has_entries:
                self._check_cursor("")
            self._error = ""
            self._begin(_Stage.FOLLOWING)
        else:
            raise JournalError("journalctl has ended", "it is started again")

    def _new_entries(self, run: Journalctl) -> list[dict[str, Any]]:
        lines = run.lines(0.0 if self.is_following else _WAIT)
        found = [each for each in entries(lines) if "__CURSOR" in each]
        is_first, self._has_entries = not self._has_entries, self._has_entries or bool(found)
        if self._stage is _Stage.ACCESS or not found:
            return []
        last = found[-1]["__CURSOR"]
        if is_first and self._check_cursor(found[0]["__CURSOR"]):
            del found[0], lines[0]
        self._state.cursor = last
        self.bytes_read += sum(map(len, lines))
        return found

    def _check_cursor(self, first: str) -> bool:
        """Tell whether a run begins with the entry that was read last, as it does unless the journal has lost that."""
        cursor = self._state.cursor
        is_same = _entry_at(first) == _entry_at(cursor)
        if cursor and not is_same and not self._state.is_lost:
            self.losses.append(Loss("the journal", why=_VACUUMED))
        self._state.is_lost = bool(cursor) and not first
        return is_same


def _entry_at(cursor: str) -> list[str]:
    """An entry gets another series and number when journald moves it from memory to disk."""
    return [part for part in cursor.split(";") if not part.startswith(("s=", "i="))]


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return pid > 0
