"""Tell whether a folder would be listed as it was before, for little more than the system calls."""

from __future__ import annotations

import math
import os
import stat
from operator import attrgetter

from exporter.follow.discovery import Listing

_marks = attrgetter("st_dev", "st_ino", "st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")


class _Files:
    """Only a hash of their status is kept. A thousand hosts' numbers would take longer to fetch than to compare."""

    __slots__ = ("_hash", "_paths")

    def __init__(self, statuses: dict[str, os.stat_result]) -> None:
        self._paths, self._hash = tuple(statuses), hash(tuple(map(_marks, statuses.values())))

    def are_unchanged(self) -> bool:
        return hash(tuple(map(_marks, map(os.stat, self._paths)))) == self._hash


class Fingerprint:
    """A thorough check makes the same calls as `list_logs`, so it sees whatever that would.

    A glance looks only at the folder's own status and at the current logs. That is not enough for long, because NFS
    caches a folder's time, FAT does not move it, and a rotated file can still be written to.
    """

    def __init__(self, listing: Listing) -> None:
        self._folder, self._prefix, self._names = listing.folder, os.path.join(listing.folder, ""), listing.names
        files = {path: each for path, each in listing.statuses.items() if each and stat.S_ISREG(each.st_mode)}
        self._no_files = [path for path in listing.statuses if path not in files]
        current = [self._prefix + each.file for log in listing.logs.values() for each in log if not each.name.rotated]
        self._current = _Files({path: files.pop(path) for path in current})
        self._other_files = _Files(files)
        self._folder_hash, self._listed_at = 0, -math.inf

    def holds(self, now: float, glance_for: float) -> bool:
        """A glance does for `glance_for` seconds after each thorough check."""
        try:
            folder_hash = hash(_marks(os.stat(self._prefix)))
            if folder_hash != self._folder_hash or not 0 <= now - self._listed_at < glance_for:
                if not self._is_listed_as_before():
                    return False
                self._folder_hash, self._listed_at = folder_hash, now
            return self._current.are_unchanged()
        except OSError:
            return False

    def _is_listed_as_before(self) -> bool:
        return (
            os.listdir(self._folder) == self._names
            and self._other_files.are_unchanged()
            and not any(map(_is_file, self._no_files))
        )


def _is_file(path: str) -> bool:
    """Unlike `os.path.isfile`, this raises if it cannot tell."""
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:
        return False
