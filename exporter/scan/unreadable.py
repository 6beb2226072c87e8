"""Say why an input is not read, where the fault is in its content and not in the disk."""

from __future__ import annotations

import re
from pathlib import Path

from exporter.follow.files import HEAD
from exporter.hosts.places import cannot_read
from exporter.parse.secrets import printable

_TIME_IN_UTF_16 = re.compile(rb"\d\0:\0\d\0\d\0:\0\d")


class Unreadable(OSError):
    """Its text gives the cause and the remedy."""


def refuse_unmarked_utf_16(data: bytes, subject: str = "it") -> None:
    """No line of such a log would be found, so it could pass for a healthy one, or for no log."""
    if b"\0" in data[:2] and _TIME_IN_UTF_16.search(data, 0, HEAD):
        order = "LE" if data[0] else "BE"
        raise Unreadable(
            f"{subject} is UTF-16 without a byte order mark; "
            f"save it as UTF-8, or convert it with `iconv -f UTF-16{order} -t UTF-8`"
        )


def why_unread(path: Path | str, error: OSError) -> str:
    return f"cannot read {path}: {printable(str(error))}" if isinstance(error, Unreadable) else cannot_read(path, error)
