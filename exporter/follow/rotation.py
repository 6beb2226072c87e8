"""Match a log's files, as they are now, to the cursors from before."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import field
from itertools import chain

from exporter.follow.cursor import HEAD_BYTES, Cursor, digest
from exporter.follow.discovery import Entry
from exporter.follow.files import HEAD, LogFile
from exporter.follow.listed import ListedFiles, open_entry
from exporter.follow.packing import MAGIC_BYTES
from exporter.parse.lognames import unpacked_name
from exporter.records import dataclass


@dataclass
class FileMatch:
    continued: dict[Cursor, Entry] = field(default_factory=dict)
    new: list[Entry] = field(default_factory=list)
    copies: list[Cursor] = field(default_factory=list)  # The current file still has the content of these.
    # These copies have a cursor behind what was read.
    read_elsewhere: dict[Cursor, Entry] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)  # The content's size is kept by file name.
    errors: dict[str, OSError] = field(default_factory=dict)  # The key is the file name.
    damaged: dict[str, OSError] = field(default_factory=dict)  # The key is a damaged file's version.

    def covers(self, file: LogFile) -> bool:
        """Tell whether this open file is listed after all, or has been copied or packed into a new one."""
        listed = [each.file_id for each in self.copies] + [e.file_id for e in (*self.continued.values(), *self.new)]
        if file.file_id and file.file_id in listed:
            return True
        head = file.read(0, HEAD)
        for entry in self.new:
            if entry.name.rotated:
                with open_entry(entry) as other:
                    if other.read(0, HEAD) == head:
                        return True
        return False


class FileMatcher:
    """The matcher changes no cursor; `run` returns what it found."""

    def __init__(self, cursors: list[Cursor], entries: list[Entry], damaged: Mapping[str, OSError]) -> None:
        self._cursors, self._files = cursors, ListedFiles(damaged)
        self._by_name = {entry.file: entry for entry in entries}
        self._free = dict(self._by_name)
        self._current = next((entry for entry in entries if not entry.name.rotated), None)
        self._match = FileMatch(sizes=self._files.sizes, damaged=self._files.damaged)

    def run(self) -> FileMatch:
        # Present cursors before those that are gone, and the longest read first, as it has the most to prove.
        order = sorted((c for c in self._cursors if not c.copy), key=lambda c: (bool(c.gone_at), -c.offset))
        with self._files:
            for cursor in order:
                self._claim(cursor, self._same_file)
                if cursor.is_current:  # It may have been copied over an older file, which keeps its id.
                    self._claim(cursor, self._same_content)
            for cursor in order:
                self._claim(cursor, self._same_content)
            for entry in self._free.values():
                try:
                    self._sort_out(entry)
                except OSError as error:
                    self._match.errors[entry.file] = error
                    # In a known log it may continue any cursor, so it waits. In a new one, its size is history's end.
                    if not self._cursors and not entry.is_packed:
                        self._match.new.append(entry)
        for entry in self._free.values():
            if entry.is_packed and unpacked_name(entry.file) in self._by_name:
                self._match.errors.pop(entry.file, None)  # It is still being written.
        return self._match

    def _claim(self, cursor: Cursor, fits: Callable[[Cursor, Entry], bool]) -> None:
        if cursor in self._match.continued:
            return
        for entry in self._candidates(cursor):
            try:
                if not fits(cursor, entry):
                    continue
                if entry.version != cursor.version:
                    self._files.measure(entry)
                    if cursor.rotated and self._was_copied_over(cursor, entry):
                        continue
            except OSError as error:
                self._match.errors[entry.file] = error
                if not cursor.file_id or cursor.file_id != entry.file_id or cursor.gone_at:
                    continue
            self._match.continued[cursor] = entry
            del self._free[entry.file]
            return

    def _candidates(self, cursor: Cursor) -> Iterator[Entry]:
        """Return the files that may continue a cursor, first that of the same name, which nearly always does."""
        same = [self._free[cursor.file]] if cursor.file in self._free else []
        others = (entry for entry in self._free.values() if entry.file != cursor.file)
        # A rotated file never gets the current name back.
        return (entry for entry in chain(same, others) if entry.name.rotated or not cursor.rotated)

    def _same_file(self, cursor: Cursor, entry: Entry) -> bool:
        if cursor.file_id != entry.file_id or (not cursor.file_id and cursor.file != entry.file):
            return False
        if entry.name.rotated and entry.version == cursor.version:
            return True
        return cursor.continues_in(self._files.get(entry)) and (bool(cursor.offset) or not cursor.gone_at)

    def _same_content(self, cursor: Cursor, entry: Entry) -> bool:
        return bool(cursor.offset) and cursor.continues_in(self._files.get(entry))

    def _was_copied_over(self, cursor: Cursor, entry: Entry) -> bool:
        """A file that was empty, or began as the current one does, seems only to have grown when it gets a copy."""
        if self._match.sizes[entry.file] <= cursor.size:
            return False
        with suppress(OSError):  # An unreadable current file is not this file's fault.
            if self._current and self._files.is_start_of(entry, self._current):
                return True
        return self._was_copy(entry, longer_than=cursor.size)

    def _was_copy(self, entry: Entry, longer_than: int = 0) -> bool:
        copies = (each for each in self._cursors if each.copy and each.offset > longer_than)
        return any(each.continues_in(self._files.get(entry)) for each in copies)

    def _sort_out(self, entry: Entry) -> None:
        """Decide whether a file that continues no cursor is new or a copy."""
        if self._is_being_packed(entry):
            return
        match, size = self._match, self._files.measure(entry)
        if not entry.name.rotated:
            match.new.append(entry)
            return
        if size < MAGIC_BYTES:  # It is too early to say what the file will be.
            return
        was_copy = self._was_copy(entry)
        current = next((cursor for cursor in self._cursors if cursor.is_current), None)
        original = match.continued.get(current) if current else None
        # Two files of a log differ in their stamps, so equal content is a copy. In a log that is new, nothing tells.
        if self._cursors and self._current and self._files.is_start_of(entry, self._current):
            match.copies.append(self._at_end(entry, copy=True))
        elif was_copy and original and self._files.is_start_of(entry, original):  # The original has rotated since.
            match.read_elsewhere[self._at_end(entry)] = entry
        elif was_copy and current and not original and self._was_start_of(entry, current):
            # Lines were written, and read, between the copy and the truncation.
            match.read_elsewhere[self._at_end(entry)] = entry
        else:
            match.new.append(entry)

    def _is_being_packed(self, entry: Entry) -> bool:
        """Tell whether this file is still being packed, which shows in the original being there too."""
        plain = self._by_name.get(unpacked_name(entry.file), entry)
        return plain is not entry and self._files.get(entry).read(0, HEAD_BYTES) == self._files.get(plain).read(
            0, HEAD_BYTES
        )

    def _at_end(self, entry: Entry, *, copy: bool = False) -> Cursor:
        cursor = Cursor(entry.file, entry.file_id, rotated=True, copy=copy)
        cursor.move_to(self._match.sizes[entry.file], self._files.get(entry))
        return cursor

    def _was_start_of(self, entry: Entry, cursor: Cursor) -> bool:
        size, head = self._match.sizes[entry.file], min(cursor.offset, HEAD_BYTES)
        return size < head or (size < cursor.offset and digest(self._files.get(entry).read(0, head)) == cursor.head)
