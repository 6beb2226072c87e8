"""Follow one log through its rotations: which files it has, in what order they are read, and which were lost."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from exporter.follow import system
from exporter.follow.copy_signs import BeingCopied, is_overwritten
from exporter.follow.cursor import LOST, UNSEEN, Cursor
from exporter.follow.discovery import Entry
from exporter.follow.files import oldest_first
from exporter.follow.listed import FolderChanged
from exporter.follow.reader import Chunk, FileReader, HandleBudget
from exporter.follow.rotation import FileMatch, FileMatcher

REMEMBER_GONE = 900.0
FILLING_TIME = 60.0  # A file that is being copied in is found before its old lines are.
INTERRUPTED_COPY = 3600.0  # A copy that is visibly cut gets this long, since only the next run may complete it.
_LOSS_WAIT = 0.5  # A missing file may be on its way to another name.
_MAX_GONE = 4

FirstTime = Callable[[bytes], float | None]  # It gives the time of the first stamp in some lines.


class Loss(NamedTuple):
    file: str
    known_bytes: int = 0
    certain: bool = True  # If this is False, nothing shows that more was written to the file.
    why: str = ""  # This gives the cause and the remedy, unless it was a rotation.


class Tail:
    """The end of one log. `cursors` is the state to save: one for each of the log's files, oldest first."""

    def __init__(self, cursors: list[Cursor], handles: HandleBudget) -> None:
        self.cursors, self._handles = cursors, handles
        self.files_changed = False  # Files came, went or were renamed.
        self.was_replaced = False  # Another file with the same lines has taken the current one's place, as rsync's do.
        self.bytes_read = 0
        self._readers = {cursor: self._new_reader(cursor) for cursor in cursors if not cursor.copy}
        self._listed: list[tuple[str, str, int]] | None = None
        self._unmatched: dict[str, OSError] = {}
        self._damaged: dict[str, OSError] = {}

    @property
    def errors(self) -> dict[str, OSError]:
        """The errors of the files that cannot be read, by file name."""
        return self._unmatched | {cursor.file: each.error for cursor, each in self._readers.items() if each.error}

    @property
    def surveyed(self) -> bool:
        return self._listed is not None

    @property
    def behind(self) -> int:
        return sum(each.behind for each in self._readers.values())

    @property
    def is_cut_short(self) -> bool:
        """Whether the last file that was read is known to lack lines that have already been written."""
        return False

    def is_settled(self, now: float, until: float) -> bool:
        """Tell whether surveys, reads and tidying would do nothing up to `until`, if no file changes."""
        if self._listed is None or self._unmatched or not all(version for _, version, _ in self._listed):
            return False
        # A file whose time is ahead of ours is checked once more when the clock gets there.
        return all(
            each.is_done and each.entry and not system.just_written(each.entry.status, now, until)
            for each in self._readers.values()
        )

    def close(self) -> None:
        for reader in self._readers.values():
            reader.close()

    def hand_over(self, cursor: Cursor) -> Cursor:
        """Give up a cursor whose file now has the name of another log."""
        self._readers.pop(cursor).close()
        self.cursors.remove(cursor)
        self._listed, self.files_changed = None, True
        cursor.rotated, cursor.gone_at, cursor.end = False, 0.0, ""
        cursor.serial = min(cursor.serial, 0)  # The other log gives it one of its own.
        return cursor

    def survey(self, entries: list[Entry], now: float, first_time: FirstTime, since: float | None) -> None:
        """Take note of the log's files.

        What a file already holds when it turns up counts from the time `since` on, or not at all for None. Only the
        file that takes over after a rotation always counts in full. Raise BeingCopied if the files need a CopiedTail.
        """
        listed = [(entry.file, _settled_version(entry, now), entry.status.st_ctime_ns) for entry in entries]
        if listed == self._listed and all(version for _, version, _ in listed) and not self.errors:
            return
        shape = self._shape()
        try:
            self._update(entries, now, first_time, since)
        except FolderChanged:
            self._listed = None
            return
        self._listed = listed
        self.files_changed |= shape != self._shape()

    def read(self, now: float, max_line: int, is_whole: Callable[[bytes], bool]) -> Chunk | None:
        """Return the next lines, oldest file first. `is_whole` judges a last line that has long had no line break."""
        for cursor in self.cursors:
            reader, offset = self._readers.get(cursor), cursor.offset
            if reader is None or not reader.is_due(now):
                continue
            if self._must_wait(cursor, now):
                return None
            try:
                chunk = reader.read(now, max_line, is_whole)
            except FolderChanged:
                self._listed, cursor.version = None, ""
                if not cursor.gone_at:
                    return None
            except OSError as error:
                reader.error = None if cursor.gone_at else error
            else:
                self.bytes_read += cursor.offset - offset
                return chunk
            reader.close()
        return None

    def tidy(self, now: float, *, forget: bool) -> list[Loss]:
        """Close and forget finished files, and return those that went away before their end was read."""
        for cursor, reader in self._readers.items():
            if reader.is_open and (cursor.rotated or cursor.gone_at) and not reader.behind:
                reader.linger(now)
                if cursor.end and not reader.unread:
                    cursor.end, self.files_changed = "", True
        losses = []
        gone = [cursor for cursor in self.cursors if cursor.gone_at and not self._readers[cursor].is_open]
        for cursor in gone:
            if self._may_return(cursor, now):
                continue
            age = abs(now - cursor.gone_at)
            # A file that cannot be read may yet turn out to continue it.
            expired = (forget and age > REMEMBER_GONE and not self._unmatched) or cursor in gone[:-_MAX_GONE]
            if cursor.end and (expired or (self._has_current and age >= _LOSS_WAIT)):
                unread = self._readers[cursor].unread
                if unread or self._has_current:
                    losses.append(Loss(cursor.file, unread, certain=cursor.end == LOST or bool(unread)))
                cursor.end, self.files_changed = "", True
            if expired:
                self.cursors.remove(cursor)
                del self._readers[cursor]
        return losses

    @property
    def _has_current(self) -> bool:
        return any(cursor.is_current for cursor in self.cursors)

    def _shape(self) -> list[object]:
        return [(cursor.file, cursor.file_id, cursor.copy, cursor.gone_at) for cursor in self.cursors]

    def _new_reader(self, cursor: Cursor) -> FileReader:
        return FileReader(cursor, self._handles)

    def _must_wait(self, cursor: Cursor, now: float) -> bool:
        """Tell whether a file with lines to read has to wait for an older one. Only copies arrive out of order."""
        return False

    def _may_return(self, cursor: Cursor, now: float) -> bool:
        """Tell whether a file that has gone is expected back, so that it is neither reported nor forgotten."""
        # The empty file in its place may be a copy that has only begun.
        is_emptied = cursor in self.cursors[-2:-1] and self.cursors[-1].is_current and not self.cursors[-1].offset
        return is_emptied and not cursor.end and abs(now - cursor.gone_at) < INTERRUPTED_COPY

    def _history_end(self, cursor: Cursor, now: float) -> int:
        return cursor.size if now < cursor.found_at + FILLING_TIME else min(cursor.history, cursor.size)

    def _update(self, entries: list[Entry], now: float, first_time: FirstTime, since: float | None) -> None:
        """Bring the cursors in line with the files, or raise FolderChanged and leave them as they are."""
        match = FileMatcher(self.cursors, entries, self._damaged).run()
        if is_overwritten(self.cursors, match):
            raise BeingCopied
        known, self._damaged = bool(self.cursors), match.damaged
        self.cursors[:] = [cursor for cursor in self.cursors if not cursor.copy]
        for cursor in self.cursors:
            if entry := match.continued.get(cursor):
                self._found(cursor, entry, match, now)
            elif not cursor.gone_at:
                self._gone(cursor, match, now)
        takes_over = known and not any(cursor.gone_at and not cursor.rotated for cursor in self.cursors)
        for cursor, entry in match.read_elsewhere.items():
            self._add(cursor, entry, match, now)
        # Only a reused inode may tie a cursor that has read nothing to its file, so that file's place is found anew.
        unbegun = {entry: cursor for cursor, entry in match.continued.items() if match.new and not cursor.offset}
        for entry in oldest_first([*unbegun, *match.new], first_time):
            if entry in unbegun:
                self.cursors.append(self.cursors.pop(self.cursors.index(unbegun[entry])))
                continue
            cursor = Cursor(entry.file, entry.file_id)
            self._add(cursor, entry, match, now)
            if since != 0 and (entry.name.rotated or not takes_over):
                cursor.history, cursor.since, cursor.straggler = cursor.size, since, known and entry.name.rotated
                cursor.found_at = 0.0 if since is None else now
        self.cursors += match.copies
        if self._has_current:
            for cursor in self.cursors:
                cursor.rotated |= bool(cursor.gone_at)
        self.cursors.sort(key=lambda cursor: not cursor.rotated)
        matched = {cursor.file for cursor in self.cursors if not cursor.gone_at}
        self._unmatched = {file: error for file, error in match.errors.items() if file not in matched}

    def _add(self, cursor: Cursor, entry: Entry, match: FileMatch, now: float) -> None:
        self.cursors.append(cursor)
        self._readers[cursor] = self._new_reader(cursor)
        self._found(cursor, entry, match, now)

    def _found(self, cursor: Cursor, entry: Entry, match: FileMatch, now: float) -> None:
        if cursor.offset and (before := self._readers[cursor].entry) and before.file == entry.file:
            # The device's number is left out, since it changes when a share is mounted again.
            self.was_replaced |= cursor.is_current and entry.status.st_ino != before.status.st_ino
        self._readers[cursor].follow(entry, match.errors.get(entry.file), now)
        if entry.file in match.sizes:
            cursor.size, cursor.version = match.sizes[entry.file], _settled_version(entry, now)
        elif entry.version != cursor.version and not entry.is_packed:  # The file cannot be opened.
            cursor.size = entry.status.st_size
        cursor.file, cursor.file_id, cursor.rotated = entry.file, entry.file_id, entry.name.rotated
        cursor.gone_at, cursor.end = 0.0, ""
        cursor.history = self._history_end(cursor, now)

    def _gone(self, cursor: Cursor, match: FileMatch, now: float) -> None:
        reader, watched = self._readers[cursor], self._readers[cursor].entry is not None
        truncated = any((entry.file, entry.file_id) == (cursor.file, cursor.file_id) for entry in match.new)
        rotated_past = any(entry.name.rotated for entry in match.new)
        only_history = cursor.since is None and cursor.size <= cursor.history
        if only_history or (rotated_past and not cursor.offset):  # An unread file looks like a copy.
            cursor.size = cursor.offset
        if reader.unread:
            cursor.end = LOST
        elif cursor.rotated or match.read_elsewhere:
            cursor.end = ""
        elif rotated_past and cursor.offset:  # A daemon writes to the file that it rotates.
            cursor.end = LOST
        else:  # Nothing is lost when a log is emptied on purpose while it is watched.
            cursor.end = "" if truncated and watched else UNSEEN
        cursor.gone_at = now
        reader.lose_name(now, match)


def _settled_version(entry: Entry, now: float) -> str:
    return "" if system.just_written(entry.status, now) else entry.version
