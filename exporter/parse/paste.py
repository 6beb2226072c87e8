"""Undo what mail does to a log: quoting, wrapping, stray spaces. Every line keeps its number."""

from __future__ import annotations

import re
from collections.abc import Iterator

from exporter.parse.header import Dialect
from exporter.parse.lines import LineCutter
from exporter.parse.lognames import STANDARD_NAMES, read_name

MAX_PASTE = 1 << 20  # nobody mails more, and larger input must stay on the fast path
_WRAP_COLUMN = 60  # no mail program wraps earlier
_ODD_SPACE = re.compile(rb"(?:\xc3\x82|\xc3\x83\xc2\x82)?\xc2\xa0|\xc3\x82(?=[ \xc3])|(?<![\x80-\xff])\xc2?\xa0")
_ENTITIES = {b"&lt;": b"<", b"&gt;": b">", b"&quot;": b'"', b"&#39;": b"'", b"&nbsp;": b" ", b"&amp;": b"&"}
_QUOTES = {"\u2018": b"'", "\u2019": b"'", "\u201c": b'"', "\u201d": b'"'}
# What HTCondor itself writes on a line without a header.
_OWN_LINE = re.compile(
    rb'\s|\||"[ ]|Caught signal|Stack dump|\*\*\*\*|dprintf\(\)|errno: |(?!errno|pgroup)\w+ = |\S+\(.*\[0x'
)
_TITLE = re.compile(rb"(?:%b)(?:\.slot[\d_]+)?" % "|".join(STANDARD_NAMES).encode(), re.IGNORECASE)


def whole_lines(data: bytes) -> bytes:
    """All of a small input, whatever ends its lines."""
    cutter = LineCutter(len(data))
    text = cutter.feed(data) + cutter.flush()
    return text.replace(b"\r", b"\n") if text.count(b"\n") <= 1 else text


def repair(text: bytes, dialect: Dialect) -> bytes:
    """`text` is whole lines. A real log comes back with the same messages."""
    if not text.isascii():
        text = _ODD_SPACE.sub(b" ", text)
        for curly, straight in _QUOTES.items():
            text = text.replace(curly.encode(), straight)
    if b"&lt;" in text:
        for entity, char in _ENTITIES.items():
            text = text.replace(entity, char)
    if b"\n>" in text or text.startswith(b">"):
        text = _unquote(text, dialect)
    text = _unwrap(text, dialect)
    return re.sub(rb"< ([\d\[][\d.\[\]:a-f]*) ?:(\d+[^>\n]*?) ?>", lambda found: found[0].replace(b" ", b""), text)


def _unquote(text: bytes, dialect: Dialect) -> bytes:
    unquoted = re.sub(rb"(?m)^(?:> ?)+", b"", text)
    # A wrapped address can also leave a `>` at the start of a line.
    return unquoted if len(dialect.stamps.findall(unquoted)) > len(dialect.stamps.findall(text)) else text


def _unwrap(text: bytes, dialect: Dialect) -> bytes:
    """Join to each line the pieces that follow it, and leave blank lines in their place."""
    lines = text.split(b"\n")
    if len(dialect.stamps.findall(text)) >= len(lines) - 1:
        return text
    has_header = dialect.stamps.match
    head, width = -1, 0
    for number, line in enumerate(lines):
        if has_header(line):
            head, width = number, len(line)
        elif line.strip() and head >= 0:
            would_not_fit = width + 1 + len(line.split()[0]) > _WRAP_COLUMN
            if would_not_fit and not _OWN_LINE.match(line) and not _title(line):
                lines[head], lines[number], width = lines[head].rstrip() + b" " + line, b"", len(line)
            else:
                head = -1
    return b"\n".join(lines)


def _title(line: bytes) -> str:
    """The log that a line such as `StartLog:` or `==> /var/log/condor/SchedLog <==` announces, or ''."""
    found = _TITLE.search(line) if len(line) < 100 else None
    return found[0].decode() if found and re.search(rb"(?i)(?:[:=*#-]|^\W*\w+log)\s*$", line) else ""


def sections(text: bytes, dialect: Dialect) -> Iterator[tuple[str, bytes]]:
    """Split a paste of several logs at their titles, into (daemon or '', lines), padded to keep line numbers."""
    daemon, start = "", 0
    lines = text.splitlines(keepends=True)
    for number, line in enumerate(lines):
        if not dialect.stamps.match(line) and (title := _title(line)):
            yield daemon, b"\n" * start + b"".join(lines[start:number])
            daemon, start = read_name(title).daemon, number
    yield daemon, b"\n" * start + b"".join(lines[start:])
