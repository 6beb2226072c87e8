"""Which logs a PATH holds."""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from exporter.follow import system
from exporter.parse.lognames import IGNORED, LogName, read_name

Names = tuple[tuple[str, str], ...]  # a site's own: pattern and daemon


class Entry(NamedTuple):
    folder: Path
    file: str
    name: LogName
    status: os.stat_result

    @property
    def path(self) -> Path:
        return self.folder / self.file

    @property
    def file_id(self) -> str:
        return system.file_id(self.status)

    @property
    def version(self) -> str:
        """Changes whenever the content does, but not when the file is only touched."""
        return f"{self.file_id}:{self.status.st_size}:{self.status.st_mtime_ns}"


@dataclass
class Listing:
    logs: dict[str, list[Entry]] = field(default_factory=dict)  # each log's files
    skipped: dict[str, str] = field(default_factory=dict)  # file name, and why
    failed: dict[str, OSError] = field(default_factory=dict)


class Layout(NamedTuple):
    folder: Path
    only: str  # the file, if the PATH is one
    hosts: list[str]  # the subfolders, if they can be hosts' log folders


def name_of(file: str, names: Names) -> LogName:
    name = read_name(file)
    for pattern, daemon in names:
        if fnmatchcase(name.log, pattern) or fnmatchcase(file, pattern):
            if daemon == IGNORED:
                return name._replace(skipped="ignored under `names` in the configuration")
            return name if file.startswith(".") else name._replace(daemon=daemon, skipped="")
    return name


def layout(path: Path, names: Names) -> Layout:
    """Raises OSError if the PATH cannot be read."""
    if not stat.S_ISDIR(path.stat().st_mode):
        return Layout(path.parent, path.name, [])
    hosts, has_logs = [], False
    with os.scandir(path) as entries:
        for entry in entries:
            # Links are not followed here: one into a hung mount must not stop the others from being found.
            name = name_of(entry.name, names)
            if name.daemon and not name.skipped and not entry.is_dir(follow_symlinks=False):
                has_logs = True
            elif entry.name[0] != "." and entry.name != "lost+found" and not entry.is_file(follow_symlinks=False):
                hosts.append(entry.name)
    return Layout(path, "", [] if has_logs else sorted(hosts))


def list_logs(folder: Path, names: Names, only: str = "") -> Listing:
    """The files that may be logs; with `only`, that one's. Raises OSError if the folder cannot be read."""
    listing = Listing()
    wanted = name_of(only, names).log if only else ""
    try:
        files = os.listdir(folder)
    except PermissionError:
        if not only:
            raise
        files = [only]
    named = [(name_of(file, names), file) for file in files]
    seen: set[str] = set()
    prefix = os.path.join(folder, "")
    # Where two names lead to one file, the daemon's current name comes first and wins.
    for name, file in sorted(named, key=lambda each: (not each[0].daemon, each[0].rotated, each[1])):
        if wanted and name.log != wanted:
            continue
        if name.skipped:
            listing.skipped[file] = name.skipped
            continue
        try:
            entry = Entry(folder, file, name, os.stat(prefix + file))
        except FileNotFoundError:
            continue  # rotated since the listing, or a dangling link
        except OSError as error:
            listing.failed[file] = error
            continue
        if not stat.S_ISREG(entry.status.st_mode):
            listing.skipped[file] = "a folder" if stat.S_ISDIR(entry.status.st_mode) else "not a regular file"
        elif (file_id := entry.file_id) and file_id in seen:
            listing.skipped[file] = "another name for a file that is read"
        else:
            seen.add(file_id)
            listing.logs.setdefault(name.log, []).append(entry)
    return listing
