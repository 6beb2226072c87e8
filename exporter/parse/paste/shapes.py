"""The shapes of text that recognising a paste and repairing it both go by."""

from __future__ import annotations

import re
from functools import cache

from exporter.parse.header import Dialect

NARROWEST_WRAP = 60  # No mail program wraps at an earlier column.
TERMINAL_WIDTHS = (80, 100, 120, 132)

# A no-break space comes as UTF-8 or as Latin-1. The last range has the typographic spaces.
ODD_SPACE = rb"\xc2\xa0|(?<![\x80-\xff])\xa0|\xe2\x80[\x80-\x8a\xaf]"
_BEFORE_THE_MESSAGE = rb"(?m)^[^A-Za-z\n]{0,80}?\d:\d\d:\d\d(?:\([\w:.?]+\)|slot[\d_]+:|[^A-Za-z\n])*+"
COLOUR_CODE = rb"\x1b\[[\d;]*+[mK]"
IP_ADDRESS = rb"(?:[\d.]{7,15}|\[[\da-f:]+\])"
STAMP_IN_MID_LINE = rb"(?<!touched)(?<! ) ++(?=\d\d?/\d\d?(?:/\d\d)? \d\d:\d\d:\d\d[ .])"
QUOTE_MARKS = rb"(?:[ \t]*[>|])*"
# `grep` puts the file's name before a line, and `grep -n` or `cat -n` its number.
TOOL_PREFIX = QUOTE_MARKS + rb" *(?:(?P<file>[^\s>|]{0,200}?(?i:log)[\w.]{0,40})[:-])?(?:\d{1,9}[:\t -])?"
# HTCondor itself starts a line without a header in these ways.
OWN_HEADERLESS_LINE = (
    rb'[ \t]|\||"[ ]|Caught signal|Stack dump|\*\*\*\*|dprintf\(\)|errno: |[A-Z_]\w* = |\S{1,300}\(.*\[0x'
)


@cache
def compiled(source: bytes) -> re.Pattern[bytes]:
    """Compile a pattern when it is first needed, since a real log needs few of them."""
    return re.compile(source)


def without_padding(text: bytes) -> bytes:
    """HTCondor writes only ASCII up to a message's first letter. Anything else there, before a space, was a space."""
    padding = compiled(rb"(?<![\x80-\xff])[\x80-\xff]++ ++")
    return compiled(_BEFORE_THE_MESSAGE).sub(lambda lead: padding.sub(b" ", lead[0]), text)


def margin_of(line: bytes, dialect: Dialect) -> re.Match[bytes] | None:
    """Match what stands before the line's stamp. A line without a stamp gives None."""
    for margin in (QUOTE_MARKS, TOOL_PREFIX):
        found = compiled(margin + rb"[ \t]*").match(line)
        if found and dialect.stamps.match(line[found.end() :]):
            return found
    return None
