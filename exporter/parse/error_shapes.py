"""The shape of a message: what is left when its names and numbers are taken out."""

from __future__ import annotations

import re
import zlib

_WORDS = 9  # What comes later is mostly an argument or a nested error.
_VALUES = re.compile(
    rb"""<[^<>]*>|(?<!^ERROR )"[^"]*"|(?<!\w)'[^']*'|\([^()]*[\d/@][^()]*\)|\S*[\d/\\@]\S*|\S+\.\w\S*"""
)


def shape_of(message: bytes) -> int:
    """Messages that come from one statement in HTCondor nearly always get the same number."""
    return zlib.crc32(b" ".join(_VALUES.sub(b"", message).split()[:_WORDS]))
