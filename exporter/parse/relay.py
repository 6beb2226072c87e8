"""Sort one host's syslog records into the logs that its daemons would have written to files.

HTCondor sends syslog the bare message. What a file's name and a line's header would tell is rebuilt from the pid.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from exporter.parse.lognames import FILE_OF, SHORT_LIVED
from exporter.parse.relaystate import RelayState
from exporter.parse.syslog import Record

_LOCAL_NAME = re.compile(rb"\*\* Configuration: subsystem:\S+ local:(?:<NONE>|([\w-]{1,64}))")
_JOB = re.compile(rb"(?:Initializing a \w+ shadow for|Switching to new) job (\d+\.\d+)")
_CHILD_ENDED = re.compile(rb"(?:\S+: )?(?:Shadow|Starter) pid (\d+)(?: for job \S+)? (?:exited|died)")
_RULE = b"*" * 54
_PROBE = ""  # The startd runs one starter to learn what it can do. Its harmless failures go to StarterLog.testing.
_BANNER_HEAD = 5  # The local name is in this line of a banner at the latest.
_MOST_PROCESSES = {"shadow": 100_000, "starter": 1024}
_MOST_OTHERS = 16


class Log(NamedTuple):
    name: str
    daemon: str


class Relay:
    def __init__(self, state: RelayState) -> None:
        self._state = state

    def sort(self, records: Iterable[Record]) -> dict[Log, bytes]:
        """The lines that these records add to each log."""
        logs: dict[Log, list[bytes]] = {}
        for record in records:
            for tag, line in self._lines(record):
                name = FILE_OF[record.daemon] + f".{tag}" * bool(tag)
                logs.setdefault(Log(name, record.daemon), []).append(line)
        return {log: b"".join(lines) for log, lines in logs.items()}

    def pids(self, log: Log) -> list[int]:
        """The processes that have begun to write this log of a long-lived daemon, and have not said that they exit."""
        own_tag = log.name.partition(".")[2]
        return [int(pid) for pid, tag in self._state.processes.get(log.daemon, {}).items() if tag == own_tag]

    def _lines(self, record: Record) -> Iterator[tuple[str, bytes]]:
        state, daemon, message = self._state, record.daemon, record.message
        if record.boot != state.boot:
            state.boot, state.processes = record.boot, {}
        known = state.processes.setdefault(daemon, {})
        if daemon == "shadow":
            yield "", self._of_shadow(record, known)
        elif daemon == "starter":
            yield from self._of_starter(record, known)
        elif daemon in SHORT_LIVED:
            yield "", _line(record)
        else:
            self._note_children(record)
            yield from self._of_daemon(record, known)
        if message.startswith(b"**** ") and b" EXITING WITH STATUS " in message:
            known.pop(record.pid, None)
        if len(known) > _MOST_PROCESSES.get(daemon, _MOST_OTHERS):
            del known[next(iter(known))]

    def _of_shadow(self, record: Record, jobs: dict[str, str]) -> bytes:
        """All lines need one form of header, or some would pass for the later lines of a message."""
        if found := _JOB.match(record.message):
            jobs[record.pid] = found[1].decode()
        job = "?.?" if found else jobs.get(record.pid, "?.?")
        return b"%b (%b) (%b): %b\n" % (record.stamp, job.encode(), record.pid.encode(), record.message)

    def _of_starter(self, record: Record, numbers: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        """A slot's log has one job after another, so each starter takes the first log that is free."""
        state = self._state
        if not numbers.get(record.pid) and record.message == _RULE:
            taken = set(numbers.values())
            numbers[record.pid] = next(each for each in map(str, range(1, len(taken) + 2)) if each not in taken)
        elif record.pid not in numbers and state.is_probing:
            numbers[record.pid], state.is_probing = _PROBE, False
        if numbers.get(record.pid) == _PROBE:
            return
        state.last_starter = numbers.get(record.pid, state.last_starter)
        # A child that transfers files has no banner, and its parent has as a rule just written.
        yield f"n{state.last_starter or 1}", _line(record)

    def _of_daemon(self, record: Record, names: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        """A second daemon of a kind has a local name, and its start is no restart of the first."""
        banners, pid = self._state.banners.setdefault(record.daemon, {}), record.pid
        if record.message == _RULE and pid not in names:
            banners.setdefault(pid, [])
        if pid not in banners:
            yield names.get(pid, ""), _line(record)
            return
        held, found = banners[pid], _LOCAL_NAME.match(record.message)
        held.append(_line(record))
        if found or len(held) >= _BANNER_HEAD or not record.message.startswith(b"**") or len(banners) > _MOST_OTHERS:
            names[pid] = (found[1] or b"").decode() if found else ""
            yield names[pid], b"".join(banners.pop(pid))

    def _note_children(self, record: Record) -> None:
        state, message = self._state, record.message
        if record.daemon in ("schedd", "startd") and (ended := _CHILD_ENDED.match(message)):
            for daemon in ("shadow", "starter"):
                state.processes.get(daemon, {}).pop(ended[1].decode(), None)
        if record.daemon == "startd":
            if message == _RULE or message.startswith(b"Got SIGHUP"):
                state.is_probing = True
            elif b"Changing activity" in message or b"Changing state" in message:
                state.is_probing = False


def _line(record: Record) -> bytes:
    return b"%b (pid:%b) %b\n" % (record.stamp, record.pid.encode(), record.message)
