"""A file that a one-shot command may read, whether it lies on a disk or in an archive."""

from __future__ import annotations

import io
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

from exporter.follow import files
from exporter.follow.packing import MAGIC_BYTES, Unpacked, packing_of
from exporter.parse.lines import LineCutter
from exporter.parse.lognames import LogName


class StoredFile(NamedTuple):
    path: str
    name: LogName
    size: int
    open: Callable[[], IO[bytes]]
    largest: float = math.inf  # It may unpack to so many bytes.

    @classmethod
    def on_disk(cls, path: Path, name: LogName, size: int) -> StoredFile:
        return cls(str(path), name, size, partial(files.open_raw, path))

    def head(self) -> bytes:
        with self.open() as raw:
            return content_of(raw).read(files.HEAD)

    def head_lines(self) -> bytes:
        cutter = LineCutter()
        return cutter.feed(self.head()) + cutter.flush()

    def content_size(self) -> int:
        with self.open() as raw:
            if (content := content_of(raw)) is raw:
                return self.size
            size = 0
            while size <= self.largest and (data := content.read(files.BLOCK)):
                size += len(data)
            return size


def content_of(raw: IO[bytes]) -> IO[bytes]:
    """The file, or what it unpacks to."""
    packing = packing_of(raw.read(MAGIC_BYTES))
    raw.seek(0)
    return cast("IO[bytes]", Unpacked(raw, packing)) if packing else raw


def unpacked_head(data: bytes) -> bytes:
    """What a file's first bytes unpack to, as far as they go."""
    with suppress(OSError):
        return content_of(io.BytesIO(data)).read(files.HEAD)
    with suppress(OSError):
        return content_of(io.BytesIO(data)).read(512)
    return b""


def is_an_archive(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"PK\5\6")) or head[257:263] in (b"ustar\0", b"ustar ")
