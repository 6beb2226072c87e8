"""Keep a stream's lines, so that they can be read again in another order."""

from __future__ import annotations

import os
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator

from exporter.errors import ExporterError
from exporter.follow.files import BLOCK

_IN_MEMORY = 1 << 21


class Spool:
    """A spool holds whole lines, in memory while they are few and else in a temporary file."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.size = 0
        self._failure: OSError | None = None  # The stream broke off with this, and all before it is kept.
        try:
            for block in blocks:
                self.append(block)
        except OSError as error:
            self._failure = error

    def append(self, block: bytes) -> None:
        try:
            self._file.write(block)
            self._file.flush()
        except OSError as error:
            raise ExporterError(
                f"cannot keep the input in a temporary file: {error.strerror or error}; "
                "set TMPDIR to a folder with room for it, or give the log folder"
            ) from None
        self.size += len(block)

    def raise_failure_once(self) -> None:
        """Raise the error that ended the stream, if there was one and it has not been raised yet."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def read(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(end - start)

    def read_in_any_process(self, start: int, end: int) -> bytes:
        """Forked processes share a file's position."""
        if sys.platform != "win32" and self.size > _IN_MEMORY:
            return os.pread(self._file.fileno(), end - start, start)
        return self.read(start, end)

    def blocks(self, start: int, end: int, size: int = BLOCK) -> Iterator[bytes]:
        """Yield the lines between two offsets, in blocks of about `size` bytes."""
        while start < end:
            block = self.read(start, min(end, start + size))
            if not block.endswith(b"\n") and start + len(block) < end:
                block += self._file.readline(end - start - len(block))
            start += len(block)
            yield block if block.endswith(b"\n") else block + b"\n"
