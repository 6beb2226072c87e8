"""Gather the files that are logs, whether they lie in a folder or in an archive."""

from __future__ import annotations

import io
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from exporter.config.settings import Source
from exporter.follow.discovery import name_of
from exporter.follow.packing import packing_of
from exporter.hosts.places import NOT_A_LOG, HostKey, cannot_read, looks_like_a_log
from exporter.parse.lognames import ARCHIVE, LogName
from exporter.parse.paste.repair import repair_if_pasted, whole_lines
from exporter.scan.blocks import Content
from exporter.scan.grouping import Found
from exporter.scan.inputs import NO_LOGS, UNREAD_FOLDER, Inputs
from exporter.scan.pastes import is_a_mail
from exporter.scan.stored import StoredFile, is_an_archive, unpacked_head
from exporter.scan.unreadable import Unreadable, refuse_unmarked_utf_16, why_unread

if TYPE_CHECKING:
    from exporter.scan.archives import ArchiveReader


class LogFiles:
    """A file that is given twice is kept once. What is no log goes to `inputs`, with the reason."""

    def __init__(self, inputs: Inputs, max_line: int, now: float) -> None:
        self._inputs, self._max_line, self._now = inputs, max_line, now
        self.found: dict[tuple[HostKey, str], Found] = {}

    def add(self, found: Found) -> None:
        self.found[found.host, found.file.path] = found

    def add_archive(self, host: HostKey, source: Source, file: StoredFile, *, is_named: bool = False) -> int:
        from exporter.scan.bundles import Bundle

        inputs, bundle = self._inputs, Bundle(source)
        top = self._archives.read(file, partial(self._name_in_archive, source))
        bundle.add(top, host, is_named=is_named)
        inputs.errors += [why_unread(path, error) for path, error in top.errors.items()]
        inputs.skipped.pop(file.path, None)
        for path, why in bundle.skipped.items():
            inputs.skip(path, why)
        for path in bundle.empty_hosts:
            inputs.note_unread(path, NO_LOGS)
        inputs.unread |= dict.fromkeys(bundle.unread_folders, UNREAD_FOLDER)
        logs = [each for each in bundle.found if each.file.name.daemon or self.is_a_log(each.file, source)]
        for each in logs:
            self.add(each)
        if not logs and not top.errors:
            inputs.skipped[file.path] = "an archive without logs"
        return len(logs) + len(top.errors)

    @cached_property
    def _archives(self) -> ArchiveReader:
        from exporter.scan.archives import ArchiveReader

        return ArchiveReader()

    def _name_in_archive(self, source: Source, file: str, head: bytes | None) -> LogName:
        """What plainly is no log takes no memory."""
        name = name_of(file, source.names)
        if head is None or name.skipped or name.daemon:
            return name
        if is_an_archive(unpacked_head(head)):
            return name._replace(skipped=ARCHIVE)
        if packing_of(head) or self.is_a_log(StoredFile("", name, len(head), partial(io.BytesIO, head)), source):
            return name
        return name._replace(skipped=self._inputs.skipped.pop(""))

    def is_a_log(self, file: StoredFile, source: Source) -> bool:
        try:
            refuse_unmarked_utf_16(head := file.head())
            if begins_as_syslog(head):
                return True
            if is_a_mail(head):
                head = next(Content(file.open(), lambda _: None).blocks(source.dialect, self._max_line))
            if looks_like_a_log(repair_if_pasted(whole_lines(head), source.dialect), source.dialect, self._now):
                return True
            self._inputs.skipped[file.path] = NOT_A_LOG
        except Unreadable:
            return True  # The reading reports it.
        except OSError as error:
            self._inputs.skipped[file.path] = cannot_read("it", error)
        return False


def holds_syslog(file: StoredFile) -> bool:
    with suppress(OSError):  # The reading reports it.
        return begins_as_syslog(file.head())
    return False


def begins_as_syslog(head: bytes) -> bool:
    from exporter.parse.syslog import is_syslog

    return is_syslog(head)
