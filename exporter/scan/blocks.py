"""Read a stored file or a stream from start to end, compressed or not, as blocks of whole lines."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO

from exporter.follow import files
from exporter.follow.packing import MAGIC_BYTES, Unpacked, packing_of
from exporter.parse.header import Dialect
from exporter.parse.lines import LineCutter
from exporter.parse.paste import MAX_PASTE
from exporter.scan.pastes import is_a_mail, texts_in
from exporter.scan.unreadable import Unreadable, refuse_unmarked_utf_16


class Content:
    """The content of a file or stream. Its beginning is read at once, to learn whether it is small enough for a paste.

    A saved mail counts as small whatever its size, since it can only be taken apart as a whole.
    `count` is told of every byte read, as it is stored. `blocks` raises OSError, after all that could be read.
    """

    def __init__(self, raw: IO[bytes], count: Callable[[int], None], largest: float = math.inf) -> None:
        self._raw, self._failure, self._room = raw, None, largest
        self._head: list[bytes] = []
        size, is_mail = 0, False
        try:
            counted = io.BufferedReader(_CountingReader(raw, count))
            packing = packing_of(counted.peek(MAGIC_BYTES))
            # `read1` unpacks one step at a time, so that all before any damage is counted.
            self._step = Unpacked(counted, packing).read1 if packing else counted.read
            while (is_mail or size <= MAX_PASTE) and (data := self._read()):
                if not size:
                    refuse_unmarked_utf_16(data)
                    is_mail = not packing and is_a_mail(data)
                self._head.append(data)
                size += len(data)
        except OSError as error:
            self._failure = error
        self.is_small = (is_mail or size <= MAX_PASTE) and not self._failure
        if self.is_small or self._failure:
            self.close()  # A host can have more logs than a process has descriptors.

    def close(self) -> None:
        self._raw.close()

    @property
    def first_bytes(self) -> bytes:
        return self._head[0] if self._head else b""

    def take_head(self) -> bytes:
        """Hand over the beginning, which is all of small content. It is not kept, as many files can be half read."""
        head, self._head = b"".join(self._head), []
        return head

    def blocks(self, dialect: Dialect, max_line: int) -> Iterator[bytes]:
        """Yield blocks of whole lines. Small content comes as one, repaired if it is a paste."""
        if self.is_small:
            yield b"".join(text.repaired for text in texts_in(self.take_head(), dialect))
        else:
            yield from self.as_written(max_line)

    def as_written(self, max_line: int) -> Iterator[bytes]:
        cutter = LineCutter(max_line)
        with closing(self._raw):
            yield cutter.feed(self.take_head())
            if self._failure:
                raise self._failure
            if not self.is_small:
                yield from map(cutter.feed, iter(self._read, b""))
            yield cutter.flush()

    def _read(self) -> bytes:
        data = self._step(files.BLOCK)
        self._room -= len(data)
        if self._room < 0:
            raise Unreadable("it unpacks to more than a file in an archive may; unpack the archive first")
        return data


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
