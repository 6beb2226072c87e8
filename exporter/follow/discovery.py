"""Find the hosts and the logs that a PATH holds."""

from __future__ import annotations

import os
import re
import stat
from dataclasses import field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from exporter.follow import system
from exporter.parse.lognames import ARCHIVE, ARCHIVE_ENDING, IGNORED, LogName, read_name, unpacked_name
from exporter.records import dataclass

Names = tuple[tuple[str, str], ...]  # Each pair is a site's file name pattern and its daemon.

# A master keeps these in the folder in which it runs.
MASTER_FILES = {".master_address", "InstanceLock"}
# People and HTCondor give these names to the subfolders of one host's log folder.
_NOT_A_HOST = re.compile(
    r"(?<![a-z])(?:old(?:er)?|archived?|archives|backups?|bak|bkp|saved?|prev(?:ious)?|orig|copy|rotated|history|before"
    r"|pre|after|cores?|coredumps?|dumps?|crash(?:es)?|te?mp|debug|grid|spool|execute|lock)(?:logs?)?(?![a-z])"
    r"|^(?:logs?[-_.]?)?(?:(?:19|20)\d\d(?:[-_.]?\d\d){0,2}(?!\d)|\d{1,2}\.\d+(?:\.\d+)?$|$)",
    re.IGNORECASE,
)
# These names lie on the way to a log folder. The last is that of `condor_gather_info`.
_ON_THE_WAY = re.compile(
    r"(?:(?:var|logs?|(?:ht)?condor|local|opt|usr|home|lib|tmp|all|my|daemons?|files|(?:19|20)\d\d(?:[-_.T]?\d\d){0,5})"
    r"[-_. ]*+)++|cgi-.*-jid.*",
    re.IGNORECASE,
)
_BESIDE_HOSTS = re.compile(r"etc|conf(?:ig)?s?(?:\.d)?|notes?|docs?|scripts?|bin|out(?:put)?|reports?", re.IGNORECASE)
_LOGS_OF = re.compile(r"[-_.](?:(?:ht)?condor[-_.]?)?logs?$|^(?:(?:ht)?condor[-_.]?)?logs?[-_.]", re.IGNORECASE)
_DATED = re.compile(r"[-_.](?:19|20)\d\d-?[01]\d-?[0-3]\d(?:[-_.T]?\d\d){0,3}(?=$|[-_.])")


class Entry(NamedTuple):
    """An entry is one file of a log, as it was when its folder was listed."""

    folder: Path
    file: str
    name: LogName
    status: os.stat_result

    @property
    def path(self) -> Path:
        return self.folder / self.file

    @property
    def is_packed(self) -> bool:
        return unpacked_name(self.file) != self.file

    @property
    def file_id(self) -> str:
        return system.file_id(self.status)

    @property
    def version(self) -> str:
        """The version changes whenever the content does, but not when the file is only touched."""
        return f"{self.file_id}:{self.status.st_size}:{self.status.st_mtime_ns}"


@dataclass
class Listing:
    """A listing has a folder's files by log, the reason for each that is skipped, and the error of each that failed."""

    folder: Path
    names: list[str]  # These are all that the folder holds, in the system's order.
    # Each path that was looked at has its status here, or None if there was none to be had.
    statuses: dict[str, os.stat_result | None] = field(default_factory=dict)
    logs: dict[str, list[Entry]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, OSError] = field(default_factory=dict)


class Layout(NamedTuple):
    """A layout says where the logs of a PATH are."""

    folder: Path
    only: str  # This is the file's name, if the PATH is a file.
    hosts: list[str]  # These subfolders may be hosts' log folders; some can turn out to have no logs.
    strays: tuple[str, ...] = ()  # These log files lie beside `hosts`, and are read as the own host's.


def name_of(file: str, names: Names) -> LogName:
    """Read a file's name, giving the site's patterns precedence over HTCondor's names."""
    name = read_name(file)
    for pattern, daemon in names:
        if fnmatchcase(name.log, pattern) or fnmatchcase(file, pattern):
            if daemon == IGNORED:
                return name._replace(skipped="ignored under `names` in the configuration")
            return name if file.startswith(".") or name.skipped == ARCHIVE else name._replace(daemon=daemon, skipped="")
    return name


def layout(path: Path, names: Names) -> Layout:
    """Tell whether a PATH is a file, a log folder or a folder of log folders. Raises OSError if it cannot be read.

    One listing decides. No subfolder is entered and no link is followed, because either may be a hung mount.
    """
    if not stat.S_ISDIR(path.stat().st_mode):
        return Layout(path.parent, path.name, [])
    folders: list[str] = []
    daemon_of: dict[str, str] = {}
    has_own_master = False
    with os.scandir(path) as entries:
        for entry in entries:
            name = name_of(entry.name, names)
            if name.daemon and not name.skipped and not entry.is_dir(follow_symlinks=False):
                daemon_of[entry.name] = name.daemon
            elif entry.name in MASTER_FILES:
                has_own_master = True
            elif entry.name[0] == "." or entry.name == "lost+found":
                continue
            elif entry.is_dir(follow_symlinks=False) or entry.is_symlink():
                folders.append(entry.name)
    if not daemon_of:
        return Layout(path, "", sorted(folders))
    hosts = [] if has_own_master else hosts_beside_logs(folders, set(daemon_of.values()))
    return Layout(path, "", sorted(hosts), tuple(sorted(daemon_of)) if hosts else ())


def hosts_beside_logs(folders: list[str], daemons: set[str]) -> list[str]:
    """Return the subfolders that are hosts, in a folder that also has logs of these daemons."""
    likely = [folder for folder in folders if not _NOT_A_HOST.search(folder)]
    # Every host has the logs of a master and of the daemons that it runs, so less than that is a stray copy.
    is_whole_host = "master" in daemons and len(daemons) > 1
    if len(likely) < (len(daemons) + 1 if is_whole_host else min(len(daemons), 2)):
        return []
    # Where most names are those of hosts, `backup-01` is one too.
    return folders if 2 * len(likely) > len(folders) else likely


def is_on_the_way(name: str) -> bool:
    return bool(_ON_THE_WAY.fullmatch(name))


def is_a_copys_tag(name: str) -> bool:
    """Tell whether a name, such as `save` or `old-2024`, has only words that people give to copies."""
    if re.search(r"[a-z][-_]?\d{1,3}$", name, re.IGNORECASE):  # Hosts are numbered, as `grid1` is.
        return False
    return not re.search(r"[a-z]", _NOT_A_HOST.sub("", name), re.IGNORECASE) and bool(_NOT_A_HOST.search(name))


def is_rotated_away(name: LogName) -> bool:
    """Tell whether a file in a subfolder such as `old` belongs to a log above it, as with logrotate's `olddir`."""
    return bool(name.daemon) and name.rotated and not name.skipped


def may_be_a_host(name: str) -> bool:
    return not (is_a_copys_tag(name) or is_on_the_way(name) or _BESIDE_HOSTS.fullmatch(name))


def host_of_archive(file: str) -> str:
    """Return `n07` for `n07-logs-20250330.tgz`, and '' for a name that tells no host."""
    stem = re.sub(ARCHIVE_ENDING, "", file, flags=re.IGNORECASE)
    name = _LOGS_OF.sub("", _DATED.sub("", stem))
    return name if may_be_a_host(stem) and may_be_a_host(name) and not read_name(name).daemon else ""


def describe_strays(found: Layout, host: str) -> str:
    """Word the warning for logs that lie beside host folders. `host` is the label that they get."""
    more = f" (and {len(found.strays) - 1} more)" if found.strays[1:] else ""
    return (
        f"{found.folder / found.strays[0]}{more} is in no host's folder, and is read as a log of {host}; "
        "if another host wrote it, move it into that host's folder"
    )


def list_logs(folder: Path, names: Names, only: str = "") -> Listing:
    """List the files that may be logs, or those of the log of `only`. Raises OSError if the folder cannot be read."""
    wanted = name_of(only, names).log if only else ""
    try:
        files = os.listdir(folder)
    except PermissionError:
        if not only:
            raise
        files = [only]
    listing = Listing(folder, files)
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
        path = prefix + file
        listing.statuses[path] = None
        try:
            entry = Entry(folder, file, name, os.stat(path))
        except FileNotFoundError:
            continue  # It was rotated since the listing, or is a dangling link.
        except OSError as error:
            listing.failed[file] = error
            continue
        listing.statuses[path] = entry.status
        if not stat.S_ISREG(entry.status.st_mode):
            listing.skipped[file] = "a folder" if stat.S_ISDIR(entry.status.st_mode) else "not a regular file"
        elif (file_id := entry.file_id) and file_id in seen:
            listing.skipped[file] = "another name for a file that is read"
        else:
            seen.add(file_id)
            listing.logs.setdefault(name.log, []).append(entry)
    return listing
