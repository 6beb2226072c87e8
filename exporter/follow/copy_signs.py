"""Tell from a log's files that they are copies. Each sign is something that no daemon or logrotate does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from exporter.follow.cursor import HEAD_BYTES, Cursor, digest, line_digests
from exporter.follow.discovery import Entry
from exporter.follow.listed import ListedFiles
from exporter.follow.rotation import FileMatch

AFTER_ROTATION = b"Now in new log file"
_STAMPED = re.compile(rb".*\d")  # A first line without a time can begin any number of files.


class BeingCopied(Exception):
    """The files turn out to be copies. Nothing has been decided, so the caller follows them as such."""


def is_overwritten(cursors: list[Cursor], match: FileMatch) -> bool:
    """Tell whether a file with unknown content is `cp`'s work on one that has been read from."""
    unknown = [*match.new, *(entry for cursor, entry in match.continued.items() if not cursor.offset)]
    unknown = [entry for entry in unknown if match.sizes.get(entry.file)]
    begun = [cursor for cursor in cursors if cursor.offset and not cursor.copy]
    if unknown and begun:
        with suppress(OSError), ListedFiles(match.damaged) as files:  # The reading reports an error.
            files.sizes.update(match.sizes)
            return any(_signs(unknown, begun, match, files))
    return False


def _signs(unknown: list[Entry], begun: list[Cursor], match: FileMatch, files: ListedFiles) -> Iterator[bool]:
    has_new_rotated = any(entry.name.rotated for entry in unknown)
    for entry in unknown:
        head = files.get(entry).read(0, HEAD_BYTES)
        for cursor in begun if _STAMPED.match(head) else ():
            if (own := match.continued.get(cursor)) is None:
                yield _comes_again(cursor, entry, head, files)
            elif entry.name.rotated and not own.name.rotated:
                # The source has rotated, and only the rotated file has been copied since.
                yield match.sizes[entry.file] > files.measure(own) and files.is_start_of(own, entry)
        # The same, but only the current file has been copied, and onto the one that it follows.
        last = begun[-1]
        is_in_place = bool(last.file_id) and (entry.file, entry.file_id) == (last.file, last.file_id)
        if is_in_place and last not in match.continued and not has_new_rotated:
            yield AFTER_ROTATION in head.partition(b"\n")[0]


def _comes_again(cursor: Cursor, entry: Entry, head: bytes, files: ListedFiles) -> bool:
    """Tell whether the file has what the cursor has read, or the start of that, with its time stamp."""
    if not cursor.first_lines or line_digests(head)[:1] != cursor.first_lines[:1]:
        return False
    if files.sizes[entry.file] >= cursor.offset:
        return cursor.continues_in(files.get(entry))
    return len(head) < HEAD_BYTES or digest(head) == cursor.head
