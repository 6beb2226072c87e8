"""Read a log file at any offset, whether it is plain or gzipped."""

from __future__ import annotations

import errno
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase, FileIO
from pathlib import Path
from typing import IO

from exporter.follow import system
from exporter.follow.discovery import Entry
from exporter.parse.lines import LineCutter

GZIP_MAGIC = b"\x1f\x8b"
BLOCK = 1 << 19
HEAD = 1 << 16  # enough to get past a title or a dump to the first header
_LOOK_BACK = 1 << 18


def open_raw(path: Path) -> FileIO:
    descriptor = system.open_for_reading(path)
    try:
        return FileIO(descriptor)
    except OSError:
        os.close(descriptor)
        raise


def unzipped(file: IO[bytes]) -> BufferedIOBase:
    import gzip

    return gzip.GzipFile(fileobj=file)


@contextmanager
def gzip_errors() -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error):
        raise OSError(errno.EIO, "the gzip data is damaged or cut short") from None


class LogFile:
    def __init__(self, path: Path) -> None:
        self._raw = open_raw(path)
        try:
            self.file_id = system.file_id(os.fstat(self._raw.fileno()))
            self._unzipped = unzipped(self._raw) if self._raw.read(2) == GZIP_MAGIC else None
            self._raw.seek(0)
        except OSError:
            self._raw.close()
            raise
        self._recent = b""  # going back in gzip means starting over, so the last bytes read are kept

    def __enter__(self) -> LogFile:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._raw.close()

    @property
    def compressed(self) -> bool:
        return self._unzipped is not None

    def size(self) -> int:
        if self._unzipped is None:
            return os.fstat(self._raw.fileno()).st_size
        self._recent = b""
        with gzip_errors():
            return self._unzipped.seek(0, os.SEEK_END)

    def read(self, offset: int, count: int) -> bytes:
        if self._unzipped is None:
            self._raw.seek(offset)
            return self._raw.read(count) or b""
        with gzip_errors():
            back = self._unzipped.tell() - offset
            if not 0 < back <= len(self._recent):
                self._unzipped.seek(offset)
                back, self._recent = 0, b""
            data = self._recent[len(self._recent) - back :] + self._unzipped.read(max(0, count - back))
        self._recent = data[-_LOOK_BACK:]
        return data[:count]


def head_lines(path: Path) -> bytes:
    with LogFile(path) as file:
        cutter = LineCutter()
        return cutter.feed(file.read(0, HEAD)) + cutter.flush()


def oldest_first(entries: list[Entry], first_time: Callable[[bytes], float | None]) -> list[Entry]:
    """One log's files. Names alone can mislead, and copying loses the files' times, so the first stamp decides."""
    rotated = sorted((entry for entry in entries if entry.name.rotated), key=lambda entry: entry.name.age)
    if len(rotated) > 1:
        times: dict[str, float] = {}
        time = 0.0
        for entry in rotated:
            with suppress(OSError):  # it keeps its place by name, and is reported when it is read
                time = first_time(head_lines(entry.path)) or time
            times[entry.file] = time
        rotated.sort(key=lambda entry: times[entry.file])
    return rotated + [entry for entry in entries if not entry.name.rotated]
