"""Which logs one host's folders hold right now."""

from __future__ import annotations

import errno
import logging
import os
from collections.abc import Mapping
from dataclasses import field
from typing import NamedTuple

from exporter.follow import files
from exporter.follow.discovery import Entry, Listing, list_logs, name_of
from exporter.follow.moved import moved_files
from exporter.hosts.places import NOT_A_LOG, Place, looks_like_a_log
from exporter.records import dataclass
from exporter.serve.log import LogState
from exporter.serve.problems import Problem, unreadable

_VANISHED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_MAX_LISTINGS = 4
_MAX_NON_LOGS = 2000
log = logging.getLogger(__name__)


class FoundLog(NamedTuple):
    place: Place
    entries: list[Entry]

    @property
    def path(self) -> str:
        return os.path.join(self.place.folder, self.entries[0].name.log)

    @property
    def daemon(self) -> str:
        """The daemon that writes the log, or '' if its name does not tell."""
        return self.entries[0].name.daemon


@dataclass
class FoundLogs:
    logs: dict[str, FoundLog] = field(default_factory=dict)
    hidden: set[str] = field(default_factory=set)  # These known logs cannot be seen, but may well be there.
    problems: dict[str, Problem] = field(default_factory=dict)
    listings: list[Listing] = field(default_factory=list)  # Each place has one, unless something in it failed.


class LogFinder:
    """A log's key is its name, or its path where another folder of the host has a log of that name."""

    def __init__(self) -> None:
        self._is_new = True
        self._shapes: dict[Place, int] = {}
        self._non_logs: dict[str, str] = {}  # Each file that is no log is kept with its version at that verdict.

    def find(self, places: list[Place], known: Mapping[str, LogState], now: float) -> FoundLogs:
        found, non_logs = FoundLogs(), dict[str, str]()
        folders = {str(place.folder) for place in places}
        owners = {key: state.folder for key, state in known.items() if state.folder in folders}
        for place in places:
            folder = str(place.folder)
            try:
                listing = self._list(place)
            except OSError as error:
                if error.errno not in _VANISHED:
                    found.hidden |= {key for key, owner in owners.items() if owner == folder}
                    if place.is_host_folder or place.guests:  # The host table reports the PATH itself.
                        found.problems |= unreadable(folder, error)
                continue
            is_complete = not listing.failed
            for file, failure in listing.failed.items():
                name = name_of(file, place.names)
                key = _key(name.log, place, owners)
                if key in known and any(each.file == file and not each.gone_at for each in known[key].cursors):
                    found.hidden.add(key)
                if name.daemon or key in known:
                    found.problems |= unreadable(place.folder / file, failure)
            for log_name, entries in listing.logs.items():
                key = _key(log_name, place, owners)
                if key in known and not (place.only or place.guests):
                    entries += moved_files(listing, entries, place.names, known[key].cursors, is_new=self._is_new)
                each = FoundLog(place, entries)
                try:
                    if key in known or each.daemon or place.only or self._is_a_log(each, non_logs, now):
                        found.logs[key], owners[key] = each, folder
                except OSError as error:  # A change of permissions shows in the listing, and other errors may pass.
                    is_complete &= isinstance(error, PermissionError)
            if is_complete:
                found.listings.append(listing)
        self._non_logs, self._is_new = non_logs, False
        return found

    def _list(self, place: Place) -> Listing:
        """List a folder until two listings agree, because one made in mid-rotation can miss a file."""
        for _ in range(_MAX_LISTINGS):
            listing = list_logs(place.folder, place.names, place.only)
            shape = hash(tuple((each.file, each.status.st_ino) for log in listing.logs.values() for each in log))
            if self._shapes.get(place) == shape:
                break
            self._shapes[place] = shape
        return listing

    def _is_a_log(self, found: FoundLog, non_logs: dict[str, str], now: float) -> bool:
        entry = found.entries[0]
        path = str(entry.path)
        if not entry.status.st_size or len(non_logs) >= _MAX_NON_LOGS:
            return False
        # Once its head is full, more bytes change nothing.
        version = entry.file_id if entry.status.st_size > files.HEAD else entry.version
        if self._non_logs.get(path) != version:
            if looks_like_a_log(files.head_lines(entry.path), found.place.source.dialect, now):
                return True
            if path not in self._non_logs:
                log.info("skipping %s: it %s", path, NOT_A_LOG)
        non_logs[path] = version
        return False


def _key(name: str, place: Place, owners: Mapping[str, str]) -> str:
    folder = str(place.folder)
    path = f"{folder}/{name}"
    return path if path in owners or owners.get(name, folder) != folder else name
