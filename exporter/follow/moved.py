"""Find a log's files that have been rotated into a subfolder, as with logrotate's `olddir`."""

from __future__ import annotations

import os
from contextlib import suppress

from exporter.follow.cursor import Cursor
from exporter.follow.discovery import Entry, Listing, Names, is_a_copys_tag, is_rotated_away, list_logs
from exporter.follow.listed import FolderChanged, open_entry


def moved_files(
    listing: Listing, entries: list[Entry], names: Names, cursors: list[Cursor], *, is_new: bool
) -> list[Entry]:
    """Such a folder may also hold backups, so it is entered only once a file has been missed.

    `is_new` says that this is the first look. Later, a file that goes is still open, and is read to its end.
    """
    folders = {os.path.dirname(each.file) for each in cursors if os.sep in each.file and not each.gone_at}
    if is_new and (tags := set(filter(is_a_copys_tag, listing.names))):
        is_missed = any(each.is_current and not any(_continues(each, entry) for entry in entries) for each in cursors)
        folders |= tags if is_missed else set()
    log, found = entries[0].name.log, list[Entry]()
    for folder in sorted(folders):
        with suppress(OSError):  # HTCondor keeps private folders there too.
            for entry in list_logs(listing.folder / folder, names).logs.get(log, ()):
                if is_rotated_away(entry.name):
                    found.append(entry._replace(folder=listing.folder, file=os.path.join(folder, entry.file)))
    return found


def _continues(cursor: Cursor, entry: Entry) -> bool:
    if not cursor.offset:
        return cursor.version == entry.version
    try:
        with open_entry(entry) as file:
            return cursor.continues_in(file)
    except (OSError, FolderChanged):  # The reading reports that.
        return True
