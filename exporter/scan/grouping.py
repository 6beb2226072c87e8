"""Sort the files that were found into hosts and logs, so that no line is read twice and no two hosts are one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from exporter.config.settings import Source
from exporter.follow.discovery import is_a_copys_tag
from exporter.follow.files import oldest_first
from exporter.hosts.places import HostKey
from exporter.parse.lognames import tag_in, without_tag
from exporter.parse.secrets import printable
from exporter.scan.stored import StoredFile

_ONE_A_HOST = ("master", "startd")
_OF_A_WORKER, _OF_AN_ACCESS_POINT = {"startd", "starter"}, {"schedd", "shadow"}


class Found(NamedTuple):
    host: HostKey
    folder: str
    source: Source
    file: StoredFile
    is_packed: bool = False  # It is in an archive or was moved aside, so the host may have the same log elsewhere too.


class Group(NamedTuple):
    """A group is one log's files, oldest first."""

    host: HostKey
    folder: str
    name: str
    source: Source
    files: list[StoredFile]


def group(found: list[Found], now: float, skipped: dict[str, str]) -> Iterator[Group]:
    """Each file that only repeats another is noted in `skipped`."""
    folders: dict[tuple[HostKey, str], list[Found]] = defaultdict(list)
    for each in sorted(found, key=lambda each: each.is_packed):
        folders[each.host, each.folder].append(each)
    logs: dict[tuple[HostKey, str, str], list[Found]] = defaultdict(list)
    homes: dict[tuple[HostKey, str], str] = {}
    for files in folders.values():
        for each, name in _by_host(files):
            home = homes.setdefault((each.host, name), each.folder)
            logs[each.host, home if each.is_packed else each.folder, name].append(each)
    for (host, folder, name), members in logs.items():
        source, kept = members[0].source, [each.file for each in members]
        if len({(each.folder, each.file.name.log) for each in members}) > 1:  # Names no longer tell the order.
            kept = [file._replace(name=file.name._replace(rotated=True)) for file in _distinct(kept, skipped)]
        first_time = partial(source.dialect.first_time, now=now)
        yield Group(host, folder, name, source, oldest_first(kept, first_time, StoredFile.head_lines))


def _by_host(files: list[Found]) -> Iterator[tuple[Found, str]]:
    """Give each file of a folder its host and its log's name.

    A host has one master, so `MasterLog` and `MasterLog.n07` are of two hosts, unless one is a copy of the other.
    """
    tags = {each.file.path: tag_in(each.file.name.log) for each in files}
    plain = [each.file for each in files if not tags[each.file.path]]
    copies = {
        each.file.path: original.name.log
        for each in files
        for original in (plain if tags[each.file.path] and each.file.name.daemon in _ONE_A_HOST else ())
        if original.name.daemon == each.file.name.daemon and _begin_alike(_head(original), _head(each.file))
    }
    writers: dict[str, set[str]] = defaultdict(set)
    for each in files:
        if each.file.path not in copies:
            writers[each.file.name.daemon].add("" if is_a_copys_tag(tag := tags[each.file.path]) else tag)
    hosts = _host_tags(writers)
    # `condor_gather_info` names only the worker's MasterLog after it.
    is_gathered = len(hosts) == 1 and any("" in writers[daemon] for daemon in _OF_AN_ACCESS_POINT)
    worker = min(hosts) if is_gathered and not hosts & writers["startd"] else ""
    for each in files:
        name, daemon = each.file.name.log, each.file.name.daemon
        tag = _host_in(tags[each.file.path], hosts)
        if each.file.path in copies:
            name, tag = copies[each.file.path], ""
        elif tag:
            name = without_tag(name, tag)
        elif hosts and daemon not in _OF_A_WORKER and "" not in writers["master"] | writers[daemon]:
            tag = tags[each.file.path]  # This host's MasterLog is not here.
        tag = tag or (worker if daemon in _OF_A_WORKER else "")
        yield each._replace(host=each.host._replace(name=printable(tag))) if tag else each, name


def _host_tags(writers: dict[str, set[str]]) -> set[str]:
    """Under one master, a second startd is no second host."""
    masters, startds = writers["master"], writers["startd"]
    are_several = len(masters) > 1 or (len(startds) > 1 and "" not in masters)
    return (masters | startds) - {""} if are_several else set()


def _host_in(tag: str, hosts: set[str]) -> str:
    """A starter's tag has its slot too."""
    if tag in hosts or not tag:
        return tag
    fitting = (host for host in hosts if tag.startswith(f"{host}.slot") or tag.endswith((f".{host}", f"@{host}")))
    return max(fitting, key=len, default="")


def _distinct(files: list[StoredFile], skipped: dict[str, str]) -> list[StoredFile]:
    """Of the copies of one file, keep the longest, which was made last."""
    kept: list[tuple[StoredFile, bytes]] = []
    size = cache(_size)
    for file in files:
        head = _head(file)
        at = next((at for at, (_, other) in enumerate(kept) if _begin_alike(head, other)), None)
        if at is None:
            kept.append((file, head))
            continue
        if size(file) > size(kept[at][0]):
            file, kept[at] = kept[at][0], (file, head)
        skipped[file.path] = f"a copy of {kept[at][0].path}"
    return [file for file, _ in kept]


def _begin_alike(head: bytes, other: bytes) -> bool:
    return bool(head and other) and (head.startswith(other) or other.startswith(head))


def _head(file: StoredFile) -> bytes:
    with suppress(OSError):  # It is reported when it is read.
        return file.head()
    return b""


def _size(file: StoredFile) -> int:
    with suppress(OSError):
        return file.content_size()
    return 0
