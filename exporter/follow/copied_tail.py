"""Follow a log whose files are copies, which may be empty, half written or from either side of a rotation."""

from __future__ import annotations

import math
from typing import Protocol

from exporter.follow.copy_matcher import CopyMatch, CopyMatcher
from exporter.follow.copy_signs import AFTER_ROTATION
from exporter.follow.cursor import LOST, Cursor, line_digests
from exporter.follow.discovery import Entry
from exporter.follow.files import oldest_first
from exporter.follow.reader import FileReader, HandleBudget
from exporter.follow.tail import FILLING_TIME, INTERRUPTED_COPY, FirstTime, Tail

COPY_PAUSE = 60.0  # A copy that looks whole may still be in progress for this many seconds.
_MAX_AWAITED = 64


class LogProgress(Protocol):
    """What the lines that were read say about the log."""

    since: float | None  # Earlier lines are history.
    first_line: float  # No earlier line has ever been read. This is 0 if it is not known.
    closed_at: float  # This is 0 unless the last file that was read has announced its rotation.


class CopiedTail(Tail):
    """Each cursor stands for one file of the source, and they are read in the source's order."""

    def __init__(self, cursors: list[Cursor], progress: LogProgress) -> None:
        cursors[:] = [cursor for cursor in cursors if not cursor.copy]
        if any(each.offset for each in cursors):  # A plain Tail takes a copy that has only begun for a new file.
            cursors[:] = [each for each in cursors if each.offset or each.first_lines or _is_first_history(each)]
        # A file that is overwritten in place gains nothing from being held open.
        super().__init__(cursors, HandleBudget(0))
        self._progress = progress
        self._match = CopyMatch()
        self._waiting_since: float | None = None

    @property
    def behind(self) -> int:
        """The bytes that can be read now, without those of files that wait for an older one."""
        return sum(each.behind for cursor, each in self._readers.items() if cursor.offset or not self._waiting_since)

    @property
    def is_cut_short(self) -> bool:
        last = self._last_begun()
        return last is not None and self._is_cut(last)

    def _new_reader(self, cursor: Cursor) -> FileReader:
        return FileReader(cursor, self._handles, unfinished_wait=INTERRUPTED_COPY)

    def _update(self, entries: list[Entry], now: float, first_time: FirstTime, since: float | None) -> None:
        match = self._match = CopyMatcher(self.cursors, entries, self._damaged).run()
        known, last = bool(self.cursors), self._last_begun()
        was_gone = last is not None and bool(last.gone_at)
        for cursor in self.cursors:
            if entry := match.continued.get(cursor):
                self._found(cursor, entry, match, now)
            elif not cursor.gone_at:
                self._gone(cursor, match, now)
        if last and was_gone and not last.gone_at:  # It was a rotation after all, so the next file counts in full.
            for cursor in self.cursors:
                if cursor.is_current and not cursor.offset:
                    cursor.history, cursor.found_at = 0, 0.0
        for entry in oldest_first(match.new, first_time):
            cursor = Cursor(entry.file, entry.file_id, began=first_time(match.heads[entry.file]) or 0.0)
            self._add(cursor, entry, match, now)
            if not known:
                self._mark_first_history(cursor, entry, now, since)
            elif entry.name.rotated or (last and last.gone_at):
                self._mark_history(cursor, last, now, since)
        for cursor in self.cursors:
            if not cursor.gone_at and (head := match.heads.get(cursor.file)):
                cursor.first_lines = max(cursor.first_lines, line_digests(head), key=len)
                cursor.began = cursor.began or first_time(head) or 0.0
        self.cursors.sort(key=lambda each: (0, 0.0, False) if each.offset else _place_in_line(each))
        self._unmatched, self._damaged = match.errors, match.damaged

    def _mark_first_history(self, cursor: Cursor, entry: Entry, now: float, since: float | None) -> None:
        if since == 0:
            return
        cursor.history, cursor.since = cursor.size, since
        if since is not None or cursor.rotated:
            cursor.found_at = now
        elif entry.file in self._match.cut:  # The rest of this copy is as old as its start.
            cursor.since = cursor.found_at = now

    def _mark_history(self, cursor: Cursor, last: Cursor | None, now: float, since: float | None) -> None:
        """Decide which lines count in a file that turns up, unless it takes over after a rotation."""
        begun = [each.began for each in self.cursors if each.offset and each.began]
        if cursor.rotated and (cursor.began < self._progress.first_line or (begun and cursor.began >= min(begun))):
            since = self._progress.since  # No cursor of its age has been forgotten, so it cannot have been read.
        if last and cursor.rotated:  # Within one second, a rotated file is older than one that is still current.
            cursor.straggler = cursor.began < last.began or (cursor.began == last.began and last.is_current)
        if last and last.gone_at and cursor.rotated and not (cursor.straggler or self._progress.closed_at):
            last.end = LOST
        if since != 0:
            cursor.history, cursor.since, cursor.found_at = cursor.size, since, now

    def _history_end(self, cursor: Cursor, now: float) -> int:
        filling = cursor.found_at and (cursor.straggler or now < cursor.found_at + FILLING_TIME)
        return max(cursor.history, cursor.size) if filling else cursor.history  # A shorter copy will grow again.

    def _must_wait(self, cursor: Cursor, now: float) -> bool:
        """Hold a file back until the one before it is whole, because a failure's lines can straddle the two."""
        if cursor.offset or cursor.straggler:
            self._waiting_since = self._waiting_since and now
            return False
        before = next(
            (each for each in reversed(self.cursors[: self.cursors.index(cursor)]) if not each.straggler), None
        )
        whole = before.offset and self._progress.closed_at if before else not self._lacks_older_file(cursor, now)
        if not whole and not _is_first_history(cursor):
            self._waiting_since = self._waiting_since or now
            if abs(now - self._waiting_since) < (INTERRUPTED_COPY if before and self._is_cut(before) else COPY_PAUSE):
                return True
        self._waiting_since = None
        return False

    def _lacks_older_file(self, first: Cursor, now: float) -> bool:
        """Tell whether the file before a log's first known one may be about to be copied."""
        entry = self._readers[first].entry
        fresh = entry is not None and abs(now - entry.status.st_mtime) < COPY_PAUSE
        rotated = first.is_current and AFTER_ROTATION in self._match.heads.get(first.file, b"")
        return fresh and (rotated or self._match.unidentified)

    def _may_return(self, cursor: Cursor, now: float) -> bool:
        expected = cursor in self._match.awaited or abs(now - cursor.gone_at) < COPY_PAUSE or not self.surveyed
        return expected and cursor in self.cursors[-_MAX_AWAITED:]

    def _is_cut(self, cursor: Cursor) -> bool:
        return cursor in self._match.awaited if cursor.gone_at else cursor.offset < cursor.size

    def _last_begun(self) -> Cursor | None:
        return next((each for each in reversed(self.cursors) if each.offset and not each.straggler), None)


def _is_first_history(cursor: Cursor) -> bool:
    return bool(cursor.history) and cursor.since is None


def _place_in_line(unread: Cursor) -> tuple[int, float, bool]:
    return 1, unread.began or math.inf, unread.is_current
