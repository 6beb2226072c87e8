"""Make log text safe to keep and to show."""

from __future__ import annotations

import re

# A claim id is <address>#birthdate#sequence#secret. Session settings in brackets, with any text, can lead the secret.
# A mail's wrapping, or a sender's XXXX, can get into the two numbers. A colon there shows a list of brokers instead.
_CLAIM_SECRET = re.compile(rb"(#[^#()<>:]{1,24}#[^#()<>:]{1,16}#)(?!\.\.\.)(?:\s*\[[^\]]*\]?)?[^)]*")


def cut_secrets(line: bytes) -> bytes:
    return _CLAIM_SECRET.sub(rb"\1...", line)


def printable(text: str) -> str:
    """Replace control and format characters, so that text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def display(line: bytes) -> str:
    return printable(cut_secrets(line).decode(errors="replace").rstrip())
