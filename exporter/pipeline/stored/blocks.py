"""Read a stored file or a stream from start to end, gzipped or not, as blocks of whole lines."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO

from exporter.follow import files
from exporter.parse import paste
from exporter.parse.header import Dialect
from exporter.parse.lines import LineCutter


class Content:
    """Reads the beginning at once, to learn whether there is more than a mail could hold.

    `count` is told of every byte read, as it is stored. `blocks` raises OSError, after all that could be read.
    """

    def __init__(self, raw: IO[bytes], count: Callable[[int], None]) -> None:
        self._raw, self._failure = raw, None
        self._head: list[bytes] = []
        size = 0
        try:
            with files.gzip_errors():
                counted = io.BufferedReader(_Counted(raw, count))
                compressed = counted.peek(2).startswith(files.GZIP_MAGIC)
                # One step of unpacking at a time, so that all before any damage is counted.
                self._read = files.unzipped(counted).read1 if compressed else counted.read
                while size <= paste.MAX_PASTE and (data := self._read(files.BLOCK)):
                    self._head.append(data)
                    size += len(data)
        except OSError as error:
            self._failure = error
        self.is_small = size <= paste.MAX_PASTE and not self._failure
        if self.is_small or self._failure:
            self.close()  # a host can have more logs than a process has descriptors

    def close(self) -> None:
        self._raw.close()

    def take_head(self) -> bytes:
        """All of it, if it is small. Nothing is kept, since hundreds of files can be half read."""
        head, self._head = b"".join(self._head), []
        return head

    def blocks(self, dialect: Dialect, max_line: int) -> Iterator[bytes]:
        """Small content comes as one block, with a mail's damage undone."""
        if self.is_small:
            yield paste.repair(paste.whole_lines(self.take_head()), dialect)
            return
        cutter = LineCutter(max_line)
        with closing(self._raw), files.gzip_errors():
            yield cutter.feed(self.take_head())
            if self._failure:
                raise self._failure
            yield from map(cutter.feed, iter(lambda: self._read(files.BLOCK), b""))
            yield cutter.flush()


class _Counted(io.RawIOBase):
    def __init__(self, file: IO[bytes], count: Callable[[int], None]) -> None:
        self._file, self._count = file, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        size: int = self._file.readinto(buffer) or 0  # type: ignore[attr-defined]
        self._count(size)
        return size
