"""Find the hosts in an archive, as if it were a folder."""

from __future__ import annotations

from dataclasses import field

from exporter.config.settings import Source
from exporter.follow.discovery import (
    MASTER_FILES,
    host_of_archive,
    hosts_beside_logs,
    is_a_copys_tag,
    is_on_the_way,
    is_rotated_away,
    may_be_a_host,
)
from exporter.hosts.places import HostKey
from exporter.parse.lognames import UNKNOWN_PACKING
from exporter.records import dataclass
from exporter.scan.archives import Folder
from exporter.scan.grouping import Found


@dataclass
class Bundle:
    """What one archive holds."""

    source: Source
    found: list[Found] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    empty_hosts: list[str] = field(default_factory=list)
    unread_folders: list[str] = field(default_factory=list)  # These have logs, and may be hosts.

    def add(self, folder: Folder, host: HostKey, *, is_named: bool) -> None:
        """With `is_named`, the host is known, and a single folder on the way to its logs does not rename it."""
        for file in folder.files.values():
            if file.name.skipped:
                self.skipped[file.path] = file.name.skipped
            else:
                self.found.append(Found(host, folder.path, self.source, file, is_packed=True))
        daemons = {file.name.daemon for file in folder.files.values() if not file.name.skipped} - {""}
        below = [each for each in (*folder.folders.values(), *folder.archives.values()) if _has_logs(each)]
        is_alone = len(below) == 1 and not daemons
        if daemons:
            self._add_beside_logs(folder, host, daemons)
        else:
            self._add_hosts(folder, host, is_named=is_named, is_alone=is_alone)
        for name, archive in folder.archives.items():
            own = "" if is_named and (is_alone or daemons) else host_of_archive(name)
            self.add(archive, host._replace(name=own or host.name), is_named=is_named or bool(own))
            if own and below and not _has_logs(archive):
                self.empty_hosts.append(archive.path)

    def _add_beside_logs(self, folder: Folder, host: HostKey, daemons: set[str]) -> None:
        hosts = [] if folder.files.keys() & MASTER_FILES else hosts_beside_logs(list(folder.folders), daemons)
        for name, child in folder.folders.items():
            if name in hosts:
                self.add(child, host._replace(name=name), is_named=True)
                continue
            if is_a_copys_tag(name) and (old := [each for each in child.files.values() if is_rotated_away(each.name)]):
                self.found += (Found(host, child.path, self.source, each, is_packed=True) for each in old)
                continue
            self.skipped[child.path] = "a folder"
            if may_be_a_host(name) and _has_logs(child):
                self.unread_folders.append(child.path)

    def _add_hosts(self, folder: Folder, host: HostKey, *, is_named: bool, is_alone: bool) -> None:
        has_hosts, empty = False, []
        for name, child in folder.folders.items():
            if not _has_logs(child):
                empty += [child.path] * may_be_a_host(name)
            if name == "condor-ce":
                self.add(child, host._replace(installation=name), is_named=True)
            elif is_on_the_way(name) or (is_named and (is_alone or not may_be_a_host(name))):
                self.add(child, host, is_named=is_named)
            else:
                self.add(child, host._replace(name=name), is_named=not is_alone)
                has_hosts |= _has_logs(child)
        self.empty_hosts += empty * has_hosts


def _has_logs(folder: Folder) -> bool:
    return any(file.name.skipped in ("", UNKNOWN_PACKING) for file in folder.all_files())
