"""Tell whether a folder would be listed as it was before, for little more than the system calls."""

from __future__ import annotations

import os
import stat
from operator import attrgetter

from exporter.follow.discovery import Listing

_marks = attrgetter("st_dev", "st_ino", "st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")


class Fingerprint:
    """It makes the same calls as `list_logs`, so it sees whatever that would.

    The folder's own time would be cheaper than its names, but NFS caches that time, and FAT does not move it.
    """

    def __init__(self, listing: Listing) -> None:
        self._folder, self._names = listing.folder, listing.names
        files = {path: each for path, each in listing.statuses.items() if each and stat.S_ISREG(each.st_mode)}
        self._files, self._marks = list(files), list(map(_marks, files.values()))
        self._others = [path for path in listing.statuses if path not in files]

    def holds(self) -> bool:
        try:
            return (
                os.listdir(self._folder) == self._names
                and list(map(_marks, map(os.stat, self._files))) == self._marks
                and not any(map(os.path.isfile, self._others))
            )
        except OSError:
            return False
