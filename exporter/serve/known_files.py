"""A log that turns up under a new name may be a known one, renamed or copied: `cp SchedLog SchedLog.save`."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from exporter.classify.stream import StreamState
from exporter.follow.cursor import HEAD_BYTES, Cursor, digest
from exporter.follow.listed import FolderChanged, open_entry
from exporter.parse.lognames import UNKNOWN
from exporter.serve.log import LiveLog, LogState
from exporter.serve.logfinder import FoundLogs

_CLOCK_SLACK = 1.0


class KnownFiles:
    """The files of a host that have been read from, indexed so that a new log need not be compared with each."""

    def __init__(self, logs: Iterable[LiveLog], found: FoundLogs) -> None:
        self._found = found
        self._daemons: set[str] = set()
        self._by_id: dict[str, list[tuple[LiveLog, Cursor]]] = {}
        self._by_head: dict[str, list[LiveLog]] = {}
        for log in logs:
            listed = {entry.file_id for entry in found.logs[log.key].entries} if log.key in found.logs else set()
            for cursor in log.state.cursors:
                if cursor.offset and not cursor.copy:
                    self._daemons |= {log.daemon, ""}  # A name that tells no daemon may be any daemon's.
                    if cursor.file_id not in listed:
                        self._by_id.setdefault(cursor.file_id, []).append((log, cursor))
                    if cursor.offset >= HEAD_BYTES:
                        self._by_head.setdefault(cursor.head, []).append(log)

    def first_state(self, key: str, since: float | None, now: float) -> LogState | None:
        """Return the state with which to begin a new log, or None if it is too early to say."""
        new = self._found.logs[key]
        state = LogState(StreamState(new.daemon or UNKNOWN), str(new.place.folder), since)
        # Starters have many logs by design, and those come and go all the time.
        if new.daemon == "starter" or new.daemon not in self._daemons:
            return state
        entry = new.entries[-1]
        if not entry.status.st_size:  # A copy starts empty.
            return None
        with suppress(OSError, FolderChanged), open_entry(entry) as file:
            for log, cursor in self._by_id.get(entry.file_id, ()):
                if new.daemon in ("", log.daemon) and cursor in log.state.cursors and cursor.continues_in(file):
                    state.stream.daemon, state.cursors = log.daemon, [log.tail.hand_over(cursor)]
                    return state
            for log in self._by_head.get(digest(file.read(0, HEAD_BYTES)), ()):
                if new.daemon in ("", log.daemon):
                    state.since = max(now, log.state.stream.time) + _CLOCK_SLACK
        return state
