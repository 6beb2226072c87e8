"""What a one-shot command reads: each host's logs, in files or on standard input."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import field

from exporter.config.settings import Source
from exporter.hosts.places import HostKey
from exporter.parse.lognames import UNKNOWN_PACKING
from exporter.records import dataclass

NO_LOGS = "has no HTCondor logs, so the state of its host is not known"
UNREAD_FOLDER = "has logs that were not read; if they are another host's, give a folder of hosts' folders"
_EFFORT_OF_A_FILE = 64 << 10


@dataclass
class InputFile:
    """An input file is one file of a log, or the log's share of a stream."""

    path: str
    size: int  # A stream has size 0.
    blocks: Callable[[], Iterator[bytes]]
    # The reader fills these in.
    header: str = ""
    empty: bool = True
    error: str = ""


@dataclass
class InputLog:
    """An input log is what one daemon wrote, with its files oldest first."""

    name: str
    daemon: str
    source: Source
    files: list[InputFile]

    @property
    def effort(self) -> int:
        """How long it takes to read, in bytes. It is 0 for a share of a stream, which only one process can read."""
        return sum(file.size + _EFFORT_OF_A_FILE for file in self.files if file.size)


@dataclass
class Inputs:
    """The inputs are each host's logs, and what there is to say about the files that are not read."""

    hosts: dict[HostKey, list[InputLog]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # Each path has its reason.
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # These paths may hide a fault. Each has what is said of it.
    bytes_read: int = 0  # The progress bar counts bytes as they are stored.

    def count(self, size: int) -> None:
        self.bytes_read += size

    def skip(self, path: str, why: str) -> None:
        self.skipped[path] = why
        if why == UNKNOWN_PACKING:
            self.note_unread(path, f"is {why}")

    def note_unread(self, path: str, what: str) -> None:
        self.unread[path] = what
        self.warnings.append(f"{path} {what}")

    @property
    def logs(self) -> list[InputLog]:
        return [log for logs in self.hosts.values() for log in logs]

    @property
    def size(self) -> int:
        return sum(file.size for log in self.logs for file in log.files)
