"""Open the files of one listing of a folder, and notice when the listing is out of date."""

from __future__ import annotations

import errno
from collections.abc import Mapping

from exporter.follow import system
from exporter.follow.cursor import ANCHOR_BYTES, HEAD_BYTES
from exporter.follow.discovery import Entry
from exporter.follow.files import LogFile

_MAX_OPEN = 8


class FolderChanged(Exception):
    """The folder changed after it was listed. Nothing has been decided, so the caller looks again."""


def open_entry(entry: Entry) -> LogFile:
    """Open the very file that was listed."""
    try:
        file = LogFile(entry.path)
    except FileNotFoundError:
        raise FolderChanged from None
    if file.file_id != entry.file_id:
        file.close()
        raise FolderChanged
    return file


class ListedFiles:
    """One log's files, of which a few stay open while they are compared."""

    def __init__(self, damaged_before: Mapping[str, OSError]) -> None:
        self.sizes: dict[str, int] = {}  # The size of the content, by file name.
        self.damaged: dict[str, OSError] = {}  # Damaged files are kept by version, so that each is unpacked once.
        self._damaged_before = damaged_before
        self._open: dict[str, LogFile] = {}

    def __enter__(self) -> ListedFiles:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def get(self, entry: Entry) -> LogFile:
        """Return the entry's open file, which the next call may close."""
        if entry.file not in self._open:
            if len(self._open) >= _MAX_OPEN:
                self._close()
            self._open[entry.file] = open_entry(entry)
        return self._open[entry.file]

    def measure(self, entry: Entry) -> int:
        """Return the size of the entry's content, and note it in `sizes`."""
        file = self.get(entry)
        try:
            if entry.version in self._damaged_before:
                raise self._damaged_before[entry.version].with_traceback(None)
            # The listing sets the limit, because a copy that was made after it may lack the lines beyond.
            size = file.size() if file.compressed else min(file.size(), entry.status.st_size)
        except OSError as error:
            if file.compressed and error.errno != errno.ESTALE:
                self.damaged[entry.version] = error
            raise
        self.sizes[entry.file] = size
        return size

    def is_start_of(self, entry: Entry, whole: Entry) -> bool:
        """Tell whether `whole` begins with the content of `entry`, which must have been measured."""
        size = self.sizes[entry.file]
        spots = [(0, min(size, HEAD_BYTES)), (max(0, size - ANCHOR_BYTES), min(size, ANCHOR_BYTES))]
        return [self.get(entry).read(*spot) for spot in spots] == [self.get(whole).read(*spot) for spot in spots]

    def has_changed(self, entry: Entry) -> bool:
        """Tell whether the entry's file has been written to since the listing."""
        now, listed = self.get(entry).status(), entry.status
        return (now.st_size, system.touched_at(now)) != (listed.st_size, system.touched_at(listed))

    def _close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
