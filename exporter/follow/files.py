"""Read a log file at any offset, whether it is plain or compressed."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Protocol, TypeVar

from exporter.follow import system
from exporter.follow.packing import MAGIC_BYTES, Unpacked, packing_of
from exporter.parse.lines import LineCutter
from exporter.parse.lognames import LogName

BLOCK = 1 << 19
HEAD = 1 << 16  # This is enough to get past a title or a dump to the first header.
_LOOK_BACK = 1 << 18


def open_raw(path: Path) -> FileIO:
    descriptor = system.open_for_reading(path)
    try:
        return FileIO(descriptor)
    except OSError:
        os.close(descriptor)
        raise


class _Source:
    """The packed bytes, from whichever descriptor the file has at present."""

    def __init__(self, raw: FileIO) -> None:
        self.raw, self._offset = raw, 0

    def read(self, count: int, /) -> bytes:
        self.raw.seek(self._offset)
        data = self.raw.read(count) or b""
        self._offset += len(data)
        return data

    def seek(self, offset: int, /) -> int:
        self._offset = offset
        return offset

    def seekable(self) -> bool:
        return True


class Unpacker:
    """A place in a compressed file. It outlives the descriptor, as finding it again means unpacking all before it."""

    def __init__(self, raw: FileIO, packing: str) -> None:
        self.source = _Source(raw)
        self._stream = Unpacked(self.source, packing)
        self._recent = b""  # Going back means starting over, so the last bytes read are kept.

    def size(self) -> int:
        self._recent = b""
        return self._stream.seek(0, os.SEEK_END)

    def read(self, offset: int, count: int) -> bytes:
        back = self._stream.tell() - offset
        if not 0 < back <= len(self._recent):
            self._stream.seek(offset)
            back, self._recent = 0, b""
        data = self._recent[len(self._recent) - back :] + self._stream.read(max(0, count - back))
        self._recent = data[-max(_LOOK_BACK, count) :]
        return data[:count]

    def forget_before(self, offset: int) -> None:
        """Free the bytes that will not be asked for again."""
        self._recent = self._recent[max(0, len(self._recent) - (self._stream.tell() - offset)) :]


class LogFile:
    def __init__(self, path: Path) -> None:
        self._raw = open_raw(path)
        try:
            self.file_id = system.file_id(os.fstat(self._raw.fileno()))
            packing = packing_of(self._raw.read(MAGIC_BYTES) or b"")
            self.unpacker = Unpacker(self._raw, packing) if packing else None
            self._raw.seek(0)
        except OSError:
            self._raw.close()
            raise

    def __enter__(self) -> LogFile:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._raw.close()

    @property
    def compressed(self) -> bool:
        return self.unpacker is not None

    def resume(self, unpacker: Unpacker) -> None:
        """Go on unpacking where an earlier opening of the same file stopped."""
        self.unpacker, unpacker.source.raw = unpacker, self._raw

    def status(self) -> os.stat_result:
        return os.fstat(self._raw.fileno())

    def size(self) -> int:
        return self.unpacker.size() if self.unpacker else self.status().st_size

    def read(self, offset: int, count: int) -> bytes:
        if self.unpacker:
            return self.unpacker.read(offset, count)
        self._raw.seek(offset)
        return self._raw.read(count) or b""


def head_lines(path: Path) -> bytes:
    with LogFile(path) as file:
        cutter = LineCutter()
        return cutter.feed(file.read(0, HEAD)) + cutter.flush()


class _Named(Protocol):
    @property
    def name(self) -> LogName: ...

    @property
    def path(self) -> Path | str: ...


_File = TypeVar("_File", bound=_Named)


def oldest_first(
    entries: list[_File],
    first_time: Callable[[bytes], float | None],
    head_of: Callable[[_File], bytes] = lambda entry: head_lines(Path(entry.path)),
) -> list[_File]:
    """Sort one log's files by their first stamps, because names can mislead and copying loses the files' times."""
    rotated = sorted((entry for entry in entries if entry.name.rotated), key=lambda entry: entry.name.age)
    if len(rotated) > 1:
        times: dict[Path | str, float] = {}
        time = 0.0
        for entry in rotated:
            with suppress(OSError):  # The file keeps its place by name, and is reported when it is read.
                time = first_time(head_of(entry)) or time
            times[entry.path] = time
        rotated.sort(key=lambda entry: times[entry.path])
    return rotated + [entry for entry in entries if not entry.name.rotated]
