"""How far one file has been read, and how to know that file again.

An inode alone is reused, and first lines alone repeat. So a file continues a cursor if it holds the same bytes at its
start and just before the offset; the inode only breaks ties. Only digests are kept, since log text holds secrets.
"""

from __future__ import annotations

from dataclasses import field
from hashlib import blake2b

from exporter.follow.files import LogFile
from exporter.records import dataclass

HEAD_BYTES = 1024
ANCHOR_BYTES = 1024
_FIRST_LINES = 24
UNNUMBERED = -1  # This is the serial of a file whose first lines were skipped, and so not counted.
LOST, UNSEEN = "lost", "unseen"  # These say that a file went away with lines that were missed, or may have been.


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest() if data else ""


def line_digests(data: bytes) -> list[str]:
    """Return a short digest of each whole line among a file's first bytes."""
    return [digest(line + b"\n")[:8] for line in data[:HEAD_BYTES].split(b"\n")[:-1][:_FIRST_LINES]]


@dataclass(eq=False)
class Cursor:
    file: str
    file_id: str
    rotated: bool = False
    version: str = ""  # This is the file's version at the last check.
    size: int = 0
    offset: int = 0  # The last whole line ends here.
    line: int = 1
    serial: int = 0  # The file's events carry this from its first line on, so they can be traced after a rotation.
    head: str = ""
    anchor: str = ""
    encoding: str | None = None
    skipping: bool = False
    # The bytes before `history` were there when the file was found. Of them, only lines from `since` on are counted.
    history: int = 0
    since: float | None = None
    found_at: float = 0.0
    straggler: bool = False  # A rotated file that turned up late must not even set states with its history.
    copy: bool = False  # The file is a copy of the current one, which is about to be truncated.
    gone_at: float = 0.0
    end: str = ""  # This is LOST or UNSEEN until the loss is reported.
    # These identify a copy that is too short for `head`. A log that is not known to be copied has only one.
    first_lines: list[str] = field(default_factory=list)
    began: float = 0.0  # It puts the files of a copied log in order.

    @property
    def is_current(self) -> bool:
        return not (self.rotated or self.gone_at)

    def continues_in(self, file: LogFile) -> bool:
        anchor = min(self.offset, ANCHOR_BYTES)
        return (
            digest(file.read(0, min(self.offset, HEAD_BYTES))) == self.head
            and digest(file.read(self.offset - anchor, anchor)) == self.anchor
        )

    def may_begin_with(self, data: bytes) -> bool:
        """Tell whether the whole lines in `data` agree with the file's first lines, as far as both go."""
        return not self.first_lines or all(a == b for a, b in zip(self.first_lines, line_digests(data), strict=False))

    def advance(self, known: bytes, data: bytes, used: int) -> None:
        """Move the cursor behind `data[:used]`. `known` is the anchor's bytes, which came just before."""
        if self.offset < HEAD_BYTES:
            head = (known + data[: min(used, HEAD_BYTES)])[:HEAD_BYTES]
            self.head, self.first_lines = digest(head), self.first_lines or line_digests(head)[:1]
        self.anchor = digest((known + data[max(0, used - ANCHOR_BYTES) : used])[-ANCHOR_BYTES:])
        self.offset += used

    def move_to(self, offset: int, file: LogFile) -> None:
        anchor = min(offset, ANCHOR_BYTES)
        self.head = digest(file.read(0, min(offset, HEAD_BYTES)))
        self.anchor, self.offset = digest(file.read(offset - anchor, anchor)), offset
        self.serial = UNNUMBERED if offset else self.serial
