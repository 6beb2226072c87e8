"""Match a copied log's files to the cursors from before.

`cp` empties a file and fills it again, so neither a name nor an inode says what a file holds. Each file is the start
of one of the source's files, and each cursor stands for one of those. So only content decides: a cursor follows the
longest file that holds what it has read, and a file that may still grow into that is left alone.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field

from exporter.follow.cursor import HEAD_BYTES, Cursor, digest, line_digests
from exporter.follow.discovery import Entry
from exporter.follow.listed import FolderChanged, ListedFiles
from exporter.follow.rotation import FileMatch
from exporter.records import dataclass


@dataclass
class CopyMatch(FileMatch):
    awaited: set[Cursor] = field(default_factory=set)  # These have no file, but one may be on its way.
    unidentified: bool = False  # Some file is still too short to tell what it will be.
    cut: set[str] = field(default_factory=set)  # The names of a new log's files that end in mid-line.
    heads: dict[str, bytes] = field(default_factory=dict)  # The first bytes of the changed files, by name.


class CopyMatcher:
    """The matcher changes no cursor; `run` returns what it found."""

    def __init__(self, cursors: list[Cursor], entries: list[Entry], damaged: Mapping[str, OSError]) -> None:
        self._cursors, self._entries = [cursor for cursor in cursors if not cursor.copy], entries
        self._files = ListedFiles(damaged)
        self._match = CopyMatch(sizes=self._files.sizes, damaged=self._files.damaged)
        self._unchanged: dict[Cursor, Entry] = {}
        self._free: list[Entry] = []
        self._half_written: list[Entry] = []

    def run(self) -> CopyMatch:
        """Return the match. Raise FolderChanged if a file was written to meanwhile, which spoils any comparison."""
        with self._files:
            self._examine()
            changed = self._free[:]
            try:
                # The longest read goes first, so that a shorter cursor cannot take its half-written file.
                for cursor in sorted(self._cursors, key=lambda cursor: (-cursor.offset, -len(cursor.first_lines))):
                    self._find_file(cursor)
                self._find_new()
                if any(map(self._files.has_changed, changed)):
                    raise FolderChanged
            except OSError:  # The next look finds out which file it was.
                raise FolderChanged from None
        return self._match

    def _examine(self) -> None:
        known = {(each.file, each.version): each for each in self._cursors if each.first_lines and not each.gone_at}
        for entry in self._entries:
            cursor = known.get((entry.file, entry.version))
            try:
                if cursor and entry.name.rotated:  # This spares unpacking a file at each look.
                    self._files.get(entry)
                    self._unchanged[cursor], self._match.sizes[entry.file] = entry, cursor.size
                else:
                    self._match.heads[entry.file] = self._files.get(entry).read(0, HEAD_BYTES)
                    self._files.measure(entry)
                    self._free.append(entry)
            except OSError as error:
                self._match.errors[entry.file] = error
                with suppress(OSError):
                    if self._files.has_changed(entry):
                        raise FolderChanged from None

    def _find_file(self, cursor: Cursor) -> None:
        match = self._match
        holders = [self._unchanged[cursor]] if cursor in self._unchanged else []
        holders += [entry for entry in self._free if self._holds(entry, cursor)]
        if holders:
            best = max(holders, key=lambda entry: (match.sizes[entry.file], entry.file == cursor.file))
            match.continued[cursor] = best
            self._free = [entry for entry in self._free if entry is not best]
            return
        starts = [entry for entry in self._free + self._half_written if self._may_grow_into(entry, cursor)]
        if starts or match.errors:
            match.awaited.add(cursor)
        self._half_written += [entry for entry in starts if entry in self._free]
        self._free = [entry for entry in self._free if entry not in starts]

    def _holds(self, entry: Entry, cursor: Cursor) -> bool:
        head = self._match.heads[entry.file]
        if self._match.sizes[entry.file] < cursor.offset or not cursor.may_begin_with(head):
            return False
        if cursor.offset:
            return cursor.continues_in(self._files.get(entry))
        return b"\n" in head if cursor.first_lines else entry.file == cursor.file

    def _may_grow_into(self, entry: Entry, cursor: Cursor) -> bool:
        head, known = self._match.heads[entry.file], min(cursor.offset, HEAD_BYTES)
        if not cursor.offset:
            return not line_digests(head)
        same_head = len(head) < known or digest(head[:known]) == cursor.head
        return self._match.sizes[entry.file] < cursor.offset and same_head and cursor.may_begin_with(head)

    def _find_new(self) -> None:
        match = self._match
        for entry in sorted(self._free, key=lambda entry: -match.sizes[entry.file]):
            head = match.heads[entry.file]
            # A new log's current file is followed even while it is empty, because all that it gets is new.
            if b"\n" not in head and len(head) < HEAD_BYTES and (self._cursors or entry.name.rotated):
                match.unidentified = True
            elif not head or not any(self._repeats(entry, other) for other in (*match.continued.values(), *match.new)):
                match.new.append(entry)
                last = max(0, match.sizes[entry.file] - 2)  # A line break in UTF-16 has two bytes.
                if head and not self._cursors and not self._files.get(entry).read(last, 2).endswith((b"\n", b"\n\0")):
                    match.cut.add(entry.file)

    def _repeats(self, entry: Entry, other: Entry) -> bool:
        """Tell whether `other` has all that `entry` has, as when only one of them was copied since a rotation."""
        head = self._match.heads[entry.file]
        return self._match.heads.get(other.file, head).startswith(head) and self._files.is_start_of(entry, other)
