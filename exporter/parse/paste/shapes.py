"""The shapes of text that recognising a paste and repairing it both go by."""

from __future__ import annotations

import re
from functools import cache

from exporter.parse.header import Dialect

NARROWEST_WRAP = 60  # No mail program wraps at an earlier column.
TERMINAL_WIDTHS = (80, 100, 120, 132)

# A no-break space comes as UTF-8, as Latin-1, or misread as `Â`. The last range has the typographic spaces.
ODD_SPACE = (
    rb"(?:\xc3\x82|\xc3\x83\xc2\x82)?\xc2\xa0|\xc3\x82(?=[ \xc3])|(?<![\x80-\xff])\xc2?\xa0|\xe2\x80[\x80-\x8a\xaf]"
)
HTML_TAG = rb"</?(?i:br|p|div|pre|span|font|a|tt|code|blockquote|html|body)(?: [^<>\n]*)?/?>"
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


def margin_of(line: bytes, dialect: Dialect) -> re.Match[bytes] | None:
    """Match what stands before the line's stamp. A line without a stamp gives None."""
    for margin in (QUOTE_MARKS, TOOL_PREFIX):
        found = compiled(margin + rb"[ \t]*").match(line)
        if found and dialect.stamps.match(line[found.end() :]):
            return found
    return None
