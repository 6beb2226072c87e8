"""Read a stored file or a stream from start to end, gzipped or not, as blocks of whole lines."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO

from exporter.follow import files
from exporter.parse.header import Dialect
from exporter.parse.lines import LineCutter
from exporter.parse.paste import MAX_PASTE
from exporter.scan.pastes import is_a_mail, texts_in
from exporter.scan.unreadable import refuse_unmarked_utf_16


class Content:
    """The content of a file or stream. Its beginning is read at once, to learn whether it is small enough for a paste.

    A saved mail counts as small whatever its size, since it can only be taken apart as a whole.
    `count` is told of every byte read, as it is stored. `blocks` raises OSError, after all that could be read.
    """

    def __init__(self, raw: IO[bytes], count: Callable[[int], None]) -> None:
        self._raw, self._failure = raw, None
        self._head: list[bytes] = []
        size, is_mail = 0, False
        try:
            with files.gzip_errors():
                counted = io.BufferedReader(_CountingReader(raw, count))
                compressed = counted.peek(2).startswith(files.GZIP_MAGIC)
                # `read1` unpacks one step at a time, so that all before any damage is counted.
                self._read = files.unzipped(counted).read1 if compressed else counted.read
                while (is_mail or size <= MAX_PASTE) and (data := self._read(files.BLOCK)):
                    if not size:
                        refuse_unmarked_utf_16(data)
                        is_mail = not compressed and is_a_mail(data)
                    self._head.append(data)
                    size += len(data)
        except OSError as error:
            self._failure = error
        self.is_small = (is_mail or size <= MAX_PASTE) and not self._failure
        if self.is_small or self._failure:
            self.close()  # A host can have more logs than a process has descriptors.

    def close(self) -> None:
        self._raw.close()

    def take_head(self) -> bytes:
        """Hand over the beginning, which is all of small content. It is not kept, as many files can be half read."""
        head, self._head = b"".join(self._head), []
        return head

    def blocks(self, dialect: Dialect, max_line: int) -> Iterator[bytes]:
        """Yield blocks of whole lines. Small content comes as one, repaired if it is a paste."""
        if self.is_small:
            yield b"".join(text.repaired for text in texts_in(self.take_head(), dialect))
            return
        cutter = LineCutter(max_line)
        with closing(self._raw), files.gzip_errors():
            yield cutter.feed(self.take_head())
            if self._failure:
                raise self._failure
            yield from map(cutter.feed, iter(lambda: self._read(files.BLOCK), b""))
            yield cutter.flush()


class _CountingReader(io.RawIOBase):
    """This reader tells `count` the size of each read."""

    def __init__(self, file: IO[bytes], count: Callable[[int], None]) -> None:
        self._file, self._count = file, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        size: int = self._file.readinto(buffer) or 0  # type: ignore[attr-defined]
        self._count(size)
        return size
