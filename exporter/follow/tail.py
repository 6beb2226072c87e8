"""Follow one log through its rotations, a block of whole lines at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from exporter.follow import system
from exporter.follow.cursor import ANCHOR_BYTES, HEAD_BYTES, Cursor, digest
from exporter.follow.discovery import Entry
from exporter.follow.files import BLOCK, LogFile, oldest_first
from exporter.follow.rotation import Match, Matching, Moved, open_entry, settled_version
from exporter.parse.lines import LineCutter

UNFINISHED_WAIT = 10.0  # seconds after which a last line without a line break is taken as whole
REMEMBER_GONE = 900.0
_LATE_WRITER = 10.0
_FILLING = 60.0  # a file that is being copied in is found before its old lines are
_HOLE_WAIT = 0.5  # NFS can show NULs where the data has not arrived yet
_LOSS_WAIT = 0.5  # a listing made in mid-rotation can miss a file
_MAX_GONE = 4


class Chunk(NamedTuple):
    lines: bytes
    cursor: Cursor
    path: str
    since: float  # earlier lines are history
    ends_history: bool
    written_at: float  # the file's time, if this is the end of the current file; else 0


class Loss(NamedTuple):
    file: str
    known_bytes: int


class Handles:
    """Keeps some current logs open, so that one that is deleted or rotated twice can still be read to its end."""

    def __init__(self, budget: int = 128) -> None:
        self.budget = budget if system.MAY_HOLD_OPEN else 0


@dataclass
class _Progress:
    """What only this process needs to know about a cursor's file."""

    changed_at: float
    entry: Entry | None = None
    handle: LogFile | None = None
    examined: int = -1  # offset up to which there is no further whole line
    offered: bool = False  # its unfinished last line
    holes_end: int = 0
    not_before: float = 0.0
    error: OSError | None = None


class Tail:
    """`cursors` is the state to save: one for each of the log's files, oldest first."""

    def __init__(self, cursors: list[Cursor], handles: Handles, max_line: int) -> None:
        self.cursors, self._handles, self.max_line = cursors, handles, max_line
        self.reshaped = False  # files came, went or were renamed
        self.bytes_read = 0
        self._progress: dict[Cursor, _Progress] = {}
        self._listed: list[tuple[str, str, int]] | None = None
        self._unmatched: dict[str, OSError] = {}

    @property
    def errors(self) -> dict[str, OSError]:
        return self._unmatched | {c.file: each.error for c, each in self._progress.items() if each.error}

    @property
    def surveyed(self) -> bool:
        return self._listed is not None

    @property
    def behind(self) -> int:
        return sum(c.size - c.offset for c, each in self._progress.items() if self._has_more(c, each))

    def close(self) -> None:
        for progress in self._progress.values():
            self._let_go(progress)

    def survey(
        self, entries: list[Entry], now: float, first_time: Callable[[bytes], float | None], since: float | None
    ) -> None:
        """Take note of the log's files. `since` is for those that are new: see `_adopt`."""
        listed = [(entry.file, settled_version(entry), entry.status.st_ctime_ns) for entry in entries]
        if listed == self._listed and all(version for _, version, _ in listed) and not self.errors:
            return
        try:
            match = Matching(self.cursors, entries).run()
            self._apply(match, now, first_time, since)
        except Moved:
            self._listed = None
            return
        self._listed = listed

    def _apply(
        self, match: Match, now: float, first_time: Callable[[bytes], float | None], since: float | None
    ) -> None:
        known = bool(self.cursors)
        before = [(cursor.file, cursor.file_id, cursor.copy, cursor.gone_at) for cursor in self.cursors]
        duplicates = [self._as_read(entry, offset) for entry, offset in match.read_elsewhere.items()]
        self.cursors[:] = [cursor for cursor in self.cursors if not cursor.copy]
        for cursor in self.cursors:
            if entry := match.continued.get(cursor):
                self._found(cursor, entry, match, now)
            elif not cursor.gone_at:
                self._gone(cursor, match, now)
        for cursor, entry in duplicates:
            self.cursors.append(cursor)
            self._found(cursor, entry, match, now)
        for entry in oldest_first(match.new, first_time):
            self._adopt(entry, match, now, since, known)
        self.cursors += [Cursor(entry.file, entry.file_id, rotated=True, copy=True) for entry in match.copies]
        if any(not cursor.rotated and not cursor.gone_at for cursor in self.cursors):
            for cursor in self.cursors:
                cursor.rotated |= bool(cursor.gone_at)
        self.cursors.sort(key=lambda cursor: not cursor.rotated)
        matched = {cursor.file for cursor in self.cursors if not cursor.gone_at}
        self._unmatched = {file: error for file, error in match.errors.items() if file not in matched}
        self.reshaped |= before != [
            (cursor.file, cursor.file_id, cursor.copy, cursor.gone_at) for cursor in self.cursors
        ]

    def _as_read(self, entry: Entry, offset: int) -> tuple[Cursor, Entry]:
        cursor = Cursor(entry.file, entry.file_id)
        try:
            with open_entry(entry) as file:
                cursor.move_to(offset, file)
        except OSError:
            raise Moved from None  # it could be read a moment ago
        return cursor, entry

    def _adopt(self, entry: Entry, match: Match, now: float, since: float | None, known: bool) -> None:
        """In a new log, what is there counts from `since` on, or not at all for None.

        In a known log a new current file counts in full, and `since` guards against an old rotated one.
        """
        cursor = Cursor(entry.file, entry.file_id)
        self.cursors.append(cursor)
        self._found(cursor, entry, match, now)
        if since != -math.inf and (not known or entry.name.rotated):
            cursor.history, cursor.since, cursor.straggler = cursor.size, since, known
            cursor.found_at = 0.0 if since is None else now

    def _found(self, cursor: Cursor, entry: Entry, match: Match, now: float) -> None:
        progress = self._progress.setdefault(cursor, _Progress(min(now, entry.status.st_mtime)))
        if progress.entry and progress.entry.version != entry.version:
            progress.changed_at, progress.examined, progress.offered = now, -1, False
        if cursor.file_id != entry.file_id or cursor.gone_at or progress.error:
            self._let_go(progress)
        progress.entry, progress.error = entry, match.errors.get(entry.file)
        if entry.file in match.sizes:
            cursor.size, cursor.version = match.sizes[entry.file], settled_version(entry)
        elif entry.version != cursor.version and not entry.file.endswith(".gz"):
            cursor.size = entry.status.st_size
        cursor.file, cursor.file_id, cursor.rotated = entry.file, entry.file_id, entry.name.rotated
        cursor.gone_at, cursor.unseen_end = 0.0, False
        cursor.history = cursor.size if now < cursor.found_at + _FILLING else min(cursor.history, cursor.size)
        if not (cursor.rotated or progress.handle or progress.error) and self._handles.budget > 0:
            try:
                progress.handle = open_entry(entry)
            except (OSError, Moved):
                return
            self._handles.budget -= 1

    def _gone(self, cursor: Cursor, match: Match, now: float) -> None:
        watched = cursor in self._progress
        progress = self._progress.setdefault(cursor, _Progress(now))
        truncated = any(entry.file_id == cursor.file_id and entry.file == cursor.file for entry in match.new)
        caught_up = cursor.size <= max(cursor.offset, progress.examined, cursor.history if cursor.since is None else 0)
        progress.entry, progress.error, progress.changed_at, cursor.gone_at = None, None, now, now
        # Emptying a log on purpose, under our eyes, loses nothing. An empty file may go on in its copy.
        seen_to_the_end = (
            cursor.rotated or (truncated and watched) or any(e.name.rotated and not cursor.offset for e in match.new)
        )
        cursor.unseen_end = not (caught_up and seen_to_the_end) and not match.read_elsewhere
        if caught_up:
            cursor.size = cursor.offset
        try:
            if progress.handle and not truncated and cursor.continues_in(progress.handle):
                cursor.size, progress.examined = progress.handle.size(), -1
                return
        except OSError:
            pass  # a stale NFS handle
        self._let_go(progress)

    def tidy(self, now: float, *, forget: bool) -> list[Loss]:
        """Close and forget what is done with. Returns the files that went away before their end was read."""
        losses = []
        replaced = any(not cursor.gone_at for cursor in self.cursors)
        for cursor, progress in self._progress.items():
            if progress.handle and (cursor.rotated or cursor.gone_at) and not self._has_more(cursor, progress):
                cursor.unseen_end = False
                if cursor.gone_at:
                    self._look_for_late_writer(cursor, progress, now)
                if now - progress.changed_at > _LATE_WRITER + UNFINISHED_WAIT:
                    self._let_go(progress)
        gone = [c for c in self.cursors if c.gone_at and not (c in self._progress and self._progress[c].handle)]
        for cursor in gone:
            expired = (forget and now - cursor.gone_at > REMEMBER_GONE) or cursor in gone[:-_MAX_GONE]
            unread = max(0, cursor.size - cursor.offset)
            if cursor.unseen_end and (replaced or unread) and (expired or now - cursor.gone_at >= _LOSS_WAIT):
                losses.append(Loss(cursor.file, unread))
                cursor.unseen_end, self.reshaped = False, True
            if expired:
                self.cursors.remove(cursor)
                self._progress.pop(cursor, None)
        return losses

    def _look_for_late_writer(self, cursor: Cursor, progress: _Progress, now: float) -> None:
        try:
            if progress.handle and not progress.handle.compressed and (size := progress.handle.size()) > cursor.size:
                cursor.size, progress.changed_at, progress.offered = size, now, False
        except OSError:
            self._let_go(progress)

    def read(self, now: float, is_whole: Callable[[bytes], bool]) -> Chunk | None:
        """The next lines, oldest file first. `is_whole` judges a last line that has long had no line break."""
        for cursor in self.cursors:
            progress = self._progress.get(cursor)
            if progress is None or progress.error or not (progress.entry or progress.handle):
                continue
            more = self._has_more(cursor, progress)
            overdue = (
                cursor.offset < cursor.size and not progress.offered and now - progress.changed_at >= UNFINISHED_WAIT
            )
            if (more or overdue) and now >= progress.not_before:
                try:
                    return self._read(cursor, progress, now, None if more else is_whole)
                except Moved:
                    self._listed = None
                    if not cursor.gone_at:
                        return None
                except OSError as error:
                    progress.error = None if cursor.gone_at else error
                self._let_go(progress)
        return None

    def _read(
        self, cursor: Cursor, progress: _Progress, now: float, is_whole: Callable[[bytes], bool] | None
    ) -> Chunk | None:
        in_history = cursor.offset < cursor.history and progress.examined < cursor.history
        end = min(cursor.history if in_history else cursor.size, cursor.offset + max(BLOCK, 4 * self.max_line))
        if cursor.offset < progress.holes_end > progress.examined:
            end = min(end, progress.holes_end)
        before = min(cursor.offset, ANCHOR_BYTES)
        # One read, so that the known bytes vouch for the new ones.
        data = self._fetch(progress, cursor.offset - before, before + end - cursor.offset)
        known, data = data[:before], data[before:]
        if digest(known) != cursor.anchor or len(data) < end - cursor.offset:
            raise Moved  # truncated since the survey
        if (
            end == cursor.size > progress.holes_end
            and not cursor.encoding
            and now - progress.changed_at < 2
            and b"\0" in data
        ):
            progress.holes_end, progress.not_before = end, now + _HOLE_WAIT
            return None
        cutter = LineCutter(self.max_line, cursor.encoding, cursor.skipping)
        lines = cutter.feed(data)
        if is_whole:
            progress.offered = True
            if is_whole(cutter.peek()):
                lines += cutter.flush()
        used = len(data) - len(cutter.held)
        was_history = in_history or (is_whole is not None and cursor.history == cursor.size)
        if cursor.offset < HEAD_BYTES:
            cursor.head = digest((known + data[: min(used, HEAD_BYTES)])[:HEAD_BYTES])
        cursor.anchor = digest((known + data[max(0, used - ANCHOR_BYTES) : used])[-ANCHOR_BYTES:])
        cursor.offset, cursor.encoding, cursor.skipping = cursor.offset + used, cutter.encoding, cutter.skipping
        progress.examined = end
        self.bytes_read += used
        since = -math.inf if not was_history else math.inf if cursor.since is None else cursor.since
        entry = progress.entry
        written_at = entry.status.st_mtime if entry and end == cursor.size and not cursor.rotated else 0.0
        path = str(entry.path) if entry else cursor.file
        return Chunk(
            lines, cursor, path, since, was_history and end >= cursor.history and cursor.since is None, written_at
        )

    def _fetch(self, progress: _Progress, offset: int, count: int) -> bytes:
        if progress.handle and (progress.entry is None or progress.handle.compressed):
            return progress.handle.read(offset, count)
        assert progress.entry is not None
        # Opened anew each time, because that is what makes NFS show another client's writes.
        file = open_entry(progress.entry)
        if file.compressed and self._handles.budget > 0:
            progress.handle, self._handles.budget = file, self._handles.budget - 1
            return file.read(offset, count)
        with file:
            return file.read(offset, count)

    def _has_more(self, cursor: Cursor, progress: _Progress) -> bool:
        readable = not progress.error and (progress.entry or progress.handle)
        return bool(readable) and cursor.size > max(cursor.offset, progress.examined)

    def _let_go(self, progress: _Progress) -> None:
        if progress.handle:
            handle, progress.handle = progress.handle, None
            self._handles.budget += 1
            try:
                handle.close()
            except OSError:
                return  # a stale NFS handle is closed all the same
