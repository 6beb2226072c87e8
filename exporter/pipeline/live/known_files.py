"""A log that turns up under a new name may be a known one, renamed or copied: `cp SchedLog SchedLog.save`."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from exporter.classify.stream import StreamState
from exporter.follow.cursor import HEAD_BYTES, digest
from exporter.follow.rotation import FolderChanged, open_entry
from exporter.parse.lognames import UNKNOWN
from exporter.pipeline.live.log import LiveLog, LogState
from exporter.pipeline.live.logfinder import FoundLogs

_CLOCK_SLACK = 1.0


def first_state(
    key: str, found: FoundLogs, known: Iterable[LiveLog], since: float | None, now: float
) -> LogState | None:
    """The state with which to begin a new log, or None if it is too early to say."""
    new = found.logs[key]
    state = LogState(StreamState(new.daemon or UNKNOWN), str(new.place.folder), since)
    # Starters have many logs by design, and those come and go all the time.
    alike = [] if new.daemon == "starter" else [each for each in known if new.daemon in ("", each.daemon)]
    begun = [(each, cursor) for each in alike for cursor in each.state.cursors if cursor.offset and not cursor.copy]
    if not begun:
        return state
    entry = new.entries[-1]
    if not entry.status.st_size:  # a copy starts empty
        return None
    with suppress(OSError, FolderChanged), open_entry(entry) as file:
        head = digest(file.read(0, HEAD_BYTES))
        for each, cursor in begun:
            still_there = each.key in found.logs and entry.file_id in (e.file_id for e in found.logs[each.key].entries)
            if cursor.file_id == entry.file_id and not still_there and cursor.continues_in(file):
                state.stream.daemon, state.cursors = each.daemon, [each.tail.hand_over(cursor)]
                break
            if cursor.offset >= HEAD_BYTES and cursor.head == head:
                state.since = max(now, each.state.stream.time) + _CLOCK_SLACK
    return state
