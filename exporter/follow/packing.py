"""Unpack compressed data, which is known by its first bytes. A library is imported only when its format is met."""

from __future__ import annotations

import errno
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from types import ModuleType
from typing import Any

MAGIC_BYTES = 4
# `pzstd` begins with a frame that readers skip.
_MAGIC = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<xz>\xfd7)|(?P<bzip2>BZh[1-9])|(?P<zstd>\x28\xb5\x2f\xfd|P\*M\x18)")


class Damaged(OSError):
    """The fault is in the packed data, and not in the disk."""

    def __init__(self, packing: str) -> None:
        super().__init__(errno.EIO, f"the {packing} data is damaged or cut short")


def packing_of(head: bytes) -> str:
    """Return the name of the format, or '' for data that is not compressed."""
    return str(found.lastgroup) if (found := _MAGIC.match(head)) else ""


def zstd() -> ModuleType:
    if sys.version_info >= (3, 14):
        import compression.zstd as library
    else:
        import backports.zstd as library
    return library


def _open(file: Any, packing: str) -> tuple[BufferedIOBase, type[Exception]]:
    """Return the content, and the library's own error."""
    if packing == "gzip":
        import gzip

        return gzip.GzipFile(fileobj=file), zlib.error
    if packing == "xz":
        import lzma

        return lzma.LZMAFile(file), lzma.LZMAError
    if packing == "bzip2":
        import bz2

        return bz2.BZ2File(file), EOFError
    return zstd().ZstdFile(file), zstd().ZstdError


class Unpacked(BufferedIOBase):
    """The content of a compressed file. It raises only OSError, and to go back in it means to start over."""

    def __init__(self, file: object, packing: str) -> None:
        self._packing = packing
        self._content, self._error = _open(file, packing)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, count: int | None = -1, /) -> bytes:
        with self._as_os_errors():
            return self._content.read(count)

    def read1(self, count: int = -1, /) -> bytes:
        with self._as_os_errors():
            return self._content.read1(count)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        with self._as_os_errors():
            return self._content.seek(offset, whence)

    def tell(self) -> int:
        return self._content.tell()

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, self._error):
            raise Damaged(self._packing) from None
        except OSError as error:  # gzip and bz2 tell of bad data with a bare OSError.
            is_of_data = error.errno is None and type(error).__name__ in ("OSError", "BadGzipFile")
            raise (Damaged(self._packing) if is_of_data else error) from None
