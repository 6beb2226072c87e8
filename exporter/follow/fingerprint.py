"""Tell whether a folder would be listed as it was before, for little more than the system calls."""

from __future__ import annotations

import os
import stat
from operator import attrgetter

from exporter.follow.discovery import Listing

_marks = attrgetter("st_dev", "st_ino", "st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")


class Fingerprint:
    """It makes the same calls as `list_logs`, so it sees whatever that would.

    The folder's own time would not do, because NFS caches it and FAT does not move it.
    """

    def __init__(self, listing: Listing) -> None:
        self._folder, self._names = listing.folder, listing.names
        files = {path: each for path, each in listing.statuses.items() if each and stat.S_ISREG(each.st_mode)}
        self._no_files = [path for path in listing.statuses if path not in files]
        # Only a hash is kept. A thousand hosts' numbers would take longer to fetch than to compare.
        self._files, self._hash = tuple(files), hash(tuple(map(_marks, files.values())))

    def holds(self) -> bool:
        try:
            return (
                os.listdir(self._folder) == self._names
                and hash(tuple(map(_marks, map(os.stat, self._files)))) == self._hash
                and not any(map(_is_file, self._no_files))
            )
        except OSError:
            return False


def _is_file(path: str) -> bool:
    """Unlike `os.path.isfile`, this raises if it cannot tell."""
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:
        return False
