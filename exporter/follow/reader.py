"""Read one file from its cursor on, a block of whole lines at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from exporter.follow import system
from exporter.follow.cursor import ANCHOR_BYTES, Cursor, digest
from exporter.follow.discovery import Entry
from exporter.follow.files import BLOCK, LogFile, Unpacker
from exporter.follow.listed import FolderChanged, open_entry
from exporter.follow.rotation import FileMatch
from exporter.parse.lines import LineCutter

UNFINISHED_WAIT = 10.0  # After this many seconds, a last line without a line break is taken as whole.
_LATE_WRITER = 10.0
_HOLE_WAIT = 0.5  # NFS can show NULs where the data has not arrived yet.
_FRESH = 2.0
_MAX_HANDLES = 128


class Chunk(NamedTuple):
    lines: bytes
    cursor: Cursor
    path: str
    since: float  # Earlier lines are history.
    ends_history: bool
    written_at: float  # This is the file's time at the end of the current file, and 0 elsewhere.


class HandleBudget:
    """The number of files that may yet stay open, so that one that is deleted can still be read to its end."""

    def __init__(self, budget: int | None = None) -> None:
        if budget is None:
            budget = min(_MAX_HANDLES, system.descriptor_limit() // 4) if system.MAY_HOLD_OPEN else 0
        self.remaining = budget


class FileReader:
    """A reader holds what only this process needs to know about a cursor's file."""

    def __init__(self, cursor: Cursor, handles: HandleBudget, unfinished_wait: float = UNFINISHED_WAIT) -> None:
        self.cursor, self._handles, self._unfinished_wait = cursor, handles, unfinished_wait
        self.entry: Entry | None = None  # This is None while the file has no name.
        self.error: OSError | None = None
        self._handle: LogFile | None = None
        self._unpacker: Unpacker | None = None  # It is kept only while a packed file has more to read.
        self._changed_at = 0.0
        self._examined = -1  # There is no further whole line before this offset.
        self._offered = False  # An unfinished last line is offered only once.
        self._holes_end = 0
        self._not_before = 0.0

    @property
    def is_open(self) -> bool:
        return self._handle is not None

    @property
    def behind(self) -> int:
        """The bytes that can be read now."""
        return self.unread if self._readable else 0

    @property
    def unread(self) -> int:
        """The number of bytes left to read, which is 0 if only an unfinished last line is left."""
        cursor = self.cursor
        return cursor.size - cursor.offset if cursor.size > max(cursor.offset, self._examined) else 0

    @property
    def is_done(self) -> bool:
        """Whether there is nothing to read, to wait for or to close until the file changes."""
        lingers = self.is_open and self.cursor.rotated
        return self.entry is not None and not (self.error or self.unread or self._unfinished or lingers)

    @property
    def _unfinished(self) -> bool:
        return self.cursor.offset < self.cursor.size and not self._offered

    @property
    def _readable(self) -> bool:
        return not self.error and bool(self.entry or self._handle)

    def follow(self, entry: Entry, error: OSError | None, now: float) -> None:
        """Note that the cursor's file is now listed as `entry`."""
        if self.entry is None:
            self._note_change(min(now, entry.status.st_mtime))
        elif self.entry.version != entry.version:
            self._note_change(now)
            self._unpacker = None
        if self.entry is None or self.entry.file_id != entry.file_id or self.error:
            self.close()
        self.entry, self.error = entry, error
        if not (entry.name.rotated or self._handle or error) and self._handles.remaining > 0:
            with suppress(OSError, FolderChanged):  # The reading will report it.
                self._hold(open_entry(entry))

    def lose_name(self, now: float, match: FileMatch) -> None:
        """The file is no longer listed. If it is open it can still be read, unless another cursor has its lines."""
        self.entry, self.error, self._changed_at = None, None, now
        with suppress(OSError, FolderChanged):  # An NFS handle can go stale.
            if (handle := self._handle) and self.cursor.continues_in(handle) and not match.covers(handle):
                self._look_for_more(handle, now)
                return
        self.close()

    def linger(self, now: float) -> None:
        """Keep a finished file open a while for a late writer, then close it."""
        try:
            if self._handle and not self.entry:
                self._look_for_more(self._handle, now)
        except OSError:
            self.close()
        if abs(now - self._changed_at) > _LATE_WRITER + UNFINISHED_WAIT:
            self.close()

    def close(self) -> None:
        self._unpacker = None
        if self._handle:
            handle, self._handle = self._handle, None
            self._handles.remaining += 1
            with suppress(OSError):  # A stale NFS handle is closed all the same.
                handle.close()

    def is_due(self, now: float) -> bool:
        if not self._readable or 0 < self._not_before - now <= _HOLE_WAIT:
            return False
        return bool(self.unread) or (self._unfinished and now - self._changed_at >= self._unfinished_wait)

    def read(self, now: float, max_line: int, is_whole: Callable[[bytes], bool]) -> Chunk | None:
        """Read the next block, or raise FolderChanged or OSError. `is_whole` judges a last line with no line break."""
        cursor, overdue = self.cursor, not self.unread
        in_history = max(cursor.offset, self._examined) < cursor.history
        end = min(cursor.history if in_history else cursor.size, cursor.size, cursor.offset + max(BLOCK, 4 * max_line))
        if max(cursor.offset, self._examined) < self._holes_end:
            end = min(end, self._holes_end)
        known, data = self._fetch(end)
        fresh = end == cursor.size > self._holes_end and now - self._changed_at < _FRESH
        if fresh and not cursor.encoding and b"\0" in data:
            self._holes_end, self._not_before = end, now + _HOLE_WAIT
            return None
        cutter = LineCutter(max_line, cursor.encoding, cursor.skipping)
        lines = cutter.feed(data)
        if overdue:
            self._offered, in_history = True, cursor.history >= cursor.size
            if is_whole(cutter.peek()):
                lines += cutter.flush()
        cursor.advance(known, data, len(data) - len(cutter.held))
        cursor.encoding, cursor.skipping, self._examined = cutter.encoding, cutter.skipping, end
        if end == cursor.size:
            self._unpacker = None
        elif self._unpacker:
            self._unpacker.forget_before(cursor.offset - ANCHOR_BYTES)
        at_the_end = end == cursor.size and not cursor.rotated
        return Chunk(
            lines,
            cursor,
            path=str(self.entry.path) if self.entry else cursor.file,
            since=-math.inf if not in_history else math.inf if cursor.since is None else cursor.since,
            ends_history=in_history and end >= cursor.history,
            written_at=self.entry.status.st_mtime if self.entry and at_the_end else 0.0,
        )

    def _fetch(self, end: int) -> tuple[bytes, bytes]:
        """Return the bytes just before the cursor, and those up to `end`."""
        if self._handle and (self.entry is None or self._handle.compressed):
            return self._fetch_from(self._handle, end)
        assert self.entry is not None
        # Opened anew each time, because that is what makes NFS show another client's writes.
        file = open_entry(self.entry)
        if file.compressed:
            if self._unpacker:
                file.resume(self._unpacker)
            if self._handles.remaining > 0:
                self._hold(file)
            self._unpacker = file.unpacker
            if self._handle is file:
                return self._fetch_from(file, end)
        with file:
            return self._fetch_from(file, end)

    def _fetch_from(self, file: LogFile, end: int) -> tuple[bytes, bytes]:
        offset = self.cursor.offset
        before = min(offset, ANCHOR_BYTES)
        if file.compressed:  # It can only be read forwards.
            known, data = file.read(offset - before, before), file.read(offset, end - offset)
        else:  # The anchor is read last, so that it also shows a truncation during the reading.
            data, known = file.read(offset, end - offset), file.read(offset - before, before)
        if digest(known) != self.cursor.anchor or len(data) < end - offset:
            raise FolderChanged  # The file has been truncated since the survey.
        if not offset and not self.cursor.may_begin_with(data):
            raise FolderChanged  # Another file was copied over it since the survey.
        return known, data

    def _hold(self, file: LogFile) -> None:
        self.close()
        self._handle = file
        self._handles.remaining -= 1

    def _look_for_more(self, handle: LogFile, now: float) -> None:
        if not handle.compressed and (size := handle.size()) > self.cursor.size:
            self.cursor.size = size
            self._note_change(now)

    def _note_change(self, time: float) -> None:
        self._changed_at, self._examined, self._offered = time, -1, False
