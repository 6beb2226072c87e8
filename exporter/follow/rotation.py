"""Match a log's files, as they are now, to the cursors from before."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from exporter.follow import system
from exporter.follow.cursor import ANCHOR_BYTES, HEAD_BYTES, Cursor
from exporter.follow.discovery import Entry
from exporter.follow.files import LogFile

_MAX_OPEN = 8


class Moved(Exception):
    """The folder changed after it was listed. Nothing has been decided; look again."""


@dataclass
class Match:
    continued: dict[Cursor, Entry] = field(default_factory=dict)
    new: list[Entry] = field(default_factory=list)
    copies: list[Entry] = field(default_factory=list)  # of the current file, which still has their content
    read_elsewhere: dict[Entry, int] = field(default_factory=dict)  # and up to where
    sizes: dict[str, int] = field(default_factory=dict)  # by file name, of the content
    errors: dict[str, OSError] = field(default_factory=dict)


class Matching:
    """Changes nothing; `run` gives the result."""

    def __init__(self, cursors: list[Cursor], entries: list[Entry]) -> None:
        self._cursors, self._free = cursors, list(entries)
        self._match, self._files = Match(), ExitStack()
        self._open: dict[str, LogFile] = {}

    def run(self) -> Match:
        # Present cursors before those that are gone, and the longest read first, as it has the most to prove.
        order = sorted((c for c in self._cursors if not c.copy), key=lambda c: (bool(c.gone_at), -c.offset))
        with self._files:
            for cursor in order:
                self._claim(cursor, self._same_file)
            for cursor in order:
                if cursor.offset and cursor not in self._match.continued:
                    self._claim(cursor, self._same_content)
            for entry in self._free:
                try:
                    self._sort_out(entry)
                except OSError as error:
                    self._match.errors[entry.file] = error
                    # It may continue a cursor that has lost its file. If there is none, it can only be new.
                    if all(c in self._match.continued or c.gone_at or c.rotated or not c.offset for c in order):
                        self._match.new.append(entry)
        return self._match

    def _claim(self, cursor: Cursor, fits: Callable[[Cursor, Entry], bool]) -> None:
        # A rotated file never gets the current name back.
        candidates = [entry for entry in self._free if entry.name.rotated or not cursor.rotated]
        for entry in sorted(candidates, key=lambda entry: entry.file != cursor.file):
            try:
                if not fits(cursor, entry):
                    continue
                if entry.version != cursor.version:
                    self._measure(entry)
            except OSError as error:
                self._match.errors[entry.file] = error
                if not cursor.file_id or cursor.file_id != entry.file_id or cursor.gone_at:
                    continue
            self._match.continued[cursor] = entry
            self._free.remove(entry)
            return

    def _same_file(self, cursor: Cursor, entry: Entry) -> bool:
        if cursor.file_id != entry.file_id or (not cursor.file_id and cursor.file != entry.file):
            return False
        if entry.name.rotated and entry.version == cursor.version:
            return True
        return cursor.continues_in(self._file(entry)) and (bool(cursor.offset) or not cursor.gone_at)

    def _same_content(self, cursor: Cursor, entry: Entry) -> bool:
        return cursor.continues_in(self._file(entry))

    def _sort_out(self, entry: Entry) -> None:
        match, size = self._match, self._measure(entry)
        was_copy = any(cursor.copy and cursor.file == entry.file for cursor in self._cursors)
        current = next((c for c in self._cursors if not (c.rotated or c.gone_at or c.copy)), None)
        now_named = match.continued.get(current) if current else None
        if self._file(entry).compressed:
            for cursor in match.continued:
                if cursor.offset and self._same_content(cursor, entry):  # gzip has not yet removed the original
                    if cursor.offset >= size:
                        match.read_elsewhere[entry] = size
                    return
        elif entry.name.rotated and now_named and (was_copy or not now_named.name.rotated):
            if self._is_start_of(entry, now_named):
                if now_named.name.rotated:
                    match.read_elsewhere[entry] = size
                else:
                    match.copies.append(entry)
                return
        elif was_copy and current:  # lines were written, and read, between the copy and the truncation
            match.read_elsewhere[entry] = min(size, current.offset)
            return
        match.new.append(entry)

    def _is_start_of(self, entry: Entry, whole: Entry) -> bool:
        size = self._match.sizes[entry.file]
        spots = [(0, min(size, HEAD_BYTES)), (max(0, size - ANCHOR_BYTES), min(size, ANCHOR_BYTES))]
        return [self._file(entry).read(*spot) for spot in spots] == [self._file(whole).read(*spot) for spot in spots]

    def _measure(self, entry: Entry) -> int:
        self._match.sizes[entry.file] = self._file(entry).size()
        return self._match.sizes[entry.file]

    def _file(self, entry: Entry) -> LogFile:
        if entry.file not in self._open:
            if len(self._open) >= _MAX_OPEN:
                self._files.close()
                self._open.clear()
            self._open[entry.file] = self._files.enter_context(open_entry(entry))
        return self._open[entry.file]


def open_entry(entry: Entry) -> LogFile:
    """Open the very file that was listed."""
    try:
        file = LogFile(entry.path)
    except FileNotFoundError:
        raise Moved from None
    if file.file_id != entry.file_id:
        file.close()
        raise Moved
    return file


def settled_version(entry: Entry) -> str:
    return "" if system.just_written(entry.status) else entry.version
