"""Undo what mail and terminals do to a log: quoting, wrapping, links, stray spaces.

Every line keeps its number, unless the paste has lost its line breaks. A real log comes back with the same messages.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from exporter.parse.header import Dialect
from exporter.parse.lines import LineCutter
from exporter.parse.lognames import STANDARD_NAMES

MAX_PASTE = 1 << 20  # nobody mails more, and larger input must stay on the fast path
_WRAP_COLUMN = 60  # no mail program wraps earlier
_WIDEST_WRAP = 90
_TERMINAL_WIDTHS = (80, 100, 120, 132)
_RUN_ON = 300  # bytes a line, on average, that no log has

# These patterns are compiled when they are first needed, which for a real log is never.
_ODD_SPACE = (
    rb"(?:\xc3\x82|\xc3\x83\xc2\x82)?\xc2\xa0|\xc3\x82(?=[ \xc3])|(?<![\x80-\xff])\xc2?\xa0|\xe2\x80[\x80-\x8a\xaf]"
)
_TYPESET = {"\u2018": b"'", "\u2019": b"'", "\u201c": b'"', "\u201d": b'"', "\u2026": b"...", "\u200b": b""}
_ENTITIES = {
    b"&lt;": b"<",
    b"&gt;": b">",
    b"&quot;": b'"',
    b"&nbsp;": b" ",
    **dict.fromkeys((b"&#39;", b"&#x27;", b"&apos;"), b"'"),
    b"&amp;": b"&",
}
_TAG = rb"(?i)</?(?:br|p|div|pre|span|font|a|tt|code|blockquote|html|body)(?: [^<>\n]*)?/?>"
_COLOUR = rb"\x1b\[[\d;]*+[mK]"
_LINK = rb" ?<(?:mailto:|https?://)[^<>\s]*>"
_ADDRESS = rb"< ?(?:[\d.]{7,15}|\[[\da-f:]+\]) ?: ?\d[\d ]{0,6}(?:\?[^<>\n]{0,600})?>"
_SOFT_BREAK = rb"(?m)^.{70,75}\S=$"
_INNER_STAMP = rb"(?<!touched)(?<! ) ++(?=\d\d?/\d\d?(?:/\d\d)? \d\d:\d\d:\d\d[ .])"
# Before the stamp: the quote marks of a reply, the file name from `grep`, the number from `grep -n` or `cat -n`.
_QUOTE = rb"(?:[ \t]*[>|])*"
_MARGINS = (_QUOTE, _QUOTE + rb" *(?:(?P<file>[^\s>|]{0,200}?(?i:log)[\w.]{0,40})[:-])?(?:\d{1,9}[:\t -])?")
# What HTCondor itself writes on a line without a header.
_OWN_LINE = rb'[ \t]|\||"[ ]|Caught signal|Stack dump|\*\*\*\*|dprintf\(\)|errno: |[A-Z_]\w* = |\S{1,300}\(.*\[0x'
_LOG_NAME = rb"(?i)(?:%b|StartdLog|ScheddLog|MatchLog|ProcLog)(?:\.\w+)?" % "|".join(STANDARD_NAMES).encode()


@cache
def _pattern(source: bytes) -> re.Pattern[bytes]:
    return re.compile(source)


class Section(NamedTuple):
    """A stretch of a paste that one daemon wrote."""

    title: str  # the name of its file, or ''
    first_line: int  # from 0
    lines: list[bytes]
    continues: bool  # nothing says that it is another log than the one before


def whole_lines(data: bytes) -> bytes:
    """All of a small input, whatever ends its lines."""
    cutter = LineCutter(len(data))
    text = cutter.feed(data) + cutter.flush()
    return text.replace(b"\r", b"\n") if text.count(b"\n") <= 1 else text


def repair(text: bytes, dialect: Dialect) -> bytes:
    """`text` is whole lines."""
    if b"\x1b" in text:
        text = _pattern(_COLOUR).sub(b"", text)
    if not text.isascii():
        text = _plain_characters(text)
    if _is_html(text) or b"=3D" in text or _has_foreign_lines(text, dialect):
        text = _decode(_pattern(rb"(?<!\r)\r++\n").sub(b"\n", text))
        lines = _without_margins(text.split(b"\n"), dialect)
        text = _restore_breaks(b"\n".join(_unwrap(lines, dialect.stamps.match)), dialect)
    elif not _pattern(rb"<[ mh]").search(text):
        return text
    text = _pattern(_LINK).sub(b"", text)
    return _pattern(_ADDRESS).sub(lambda address: address[0].replace(b" ", b""), text)


def _has_foreign_lines(text: bytes, dialect: Dialect) -> bool:
    """Whether it is worth going through the lines one by one."""
    if text[:1] in b" \t" or len(text) > _RUN_ON * text.count(b"\n"):
        return True
    stamp = dialect.stamps.pattern.removeprefix(b"^")
    foreign = _pattern(rb"\n(?!%b|\r*\n|\Z|(?![ \t]*[>|]|  +\d)(?:%b))" % (stamp, _OWN_LINE))
    return bool(foreign.search(b"\n" + text))


def _is_html(text: bytes) -> bool:
    return b"&lt;" in text or b"&quot;" in text or b"<br" in text


def _plain_characters(text: bytes) -> bytes:
    text = _pattern(_ODD_SPACE).sub(b" ", text.removeprefix(b"\xef\xbb\xbf"))
    for typeset, plain in _TYPESET.items():
        text = text.replace(typeset.encode(), plain)
    return text


def _decode(text: bytes) -> bytes:
    """The source of a mail is quoted-printable, and that of a mail archive's page is HTML."""
    if b" = " not in text and (b" =3D " in text or _pattern(_SOFT_BREAK).search(text)):
        import binascii

        lines = _pattern(rb"(?:.*=\n)*+.*\n").findall(text)
        text = b"".join(binascii.a2b_qp(line) + b"\n" * (line.count(b"\n") - 1) for line in lines)
        text = _plain_characters(text)
    if _is_html(text):
        text = _pattern(_TAG).sub(b"", _pattern(rb"(?i)(?:<br ?/?>|</div>|</p>)(?!\n)").sub(b"\n", text))
        for entity, char in _ENTITIES.items():
            text = text.replace(entity, char)
    return text


def _margin(line: bytes, dialect: Dialect) -> re.Match[bytes] | None:
    """What stands before the line's stamp, or None if it has no stamp."""
    for margin in _MARGINS:
        found = _pattern(margin + rb"[ \t]*").match(line)
        if found and dialect.stamps.match(line[found.end() :]):
            return found
    return None


def _without_margins(lines: list[bytes], dialect: Dialect) -> list[bytes]:
    """A line without a stamp loses the kind of margin that the last line with one had."""
    bare, last = [], None
    for line in lines:
        if found := _margin(line, dialect):
            last, line = found, line[found.end() :]
        elif last and last[0]:
            # Only then, for a wrapped address can also leave a `>` at the start of a line.
            is_quote_only = not last[0].strip(b" \t>|")
            margin = _pattern(_MARGINS[0 if is_quote_only else 1]).match(line)
            indent = len(last[0]) - len(last[0].rstrip(b" "))
            line = _pattern(rb"^[ \t]{0,%d}" % max(indent, 1)).sub(b"", line[margin.end() if margin else 0 :])
        bare.append(line)
    return bare


def _unwrap(lines: list[bytes], has_stamp: Callable[[bytes], object]) -> list[bytes]:
    """Join to each line the pieces that follow it, and leave blank lines in their place."""
    widest = max((len(line) for line in lines if has_stamp(line)), default=0)
    terminal = widest if widest in _TERMINAL_WIDTHS else -1
    broken = list(_broken_lines(lines, has_stamp, terminal))
    cut = [lines[number] for numbers in broken for number in numbers[:-1]]
    column, shortest = max(map(len, cut), default=0), min(map(len, cut), default=0)
    # A terminal breaks at its last column, even inside a word. A space that falls there is often not copied.
    folded = shortest >= column - 2 and (column == terminal or len({line[-3:] for line in cut}) > 4)
    for numbers in broken:
        pieces = [lines[number] for number in numbers]
        for at, piece in enumerate(pieces[:-1]):
            if folded:
                pieces[at] = piece.ljust(column)
            elif not _pattern(rb"\w-$").search(piece):
                pieces[at] = piece.rstrip() + b" "
        for number in numbers:
            lines[number] = b""
        lines[numbers[0]] = b"".join(pieces)
    return lines


def _broken_lines(lines: list[bytes], has_stamp: Callable[[bytes], object], terminal: int) -> Iterator[list[int]]:
    """The numbers of the pieces of each line that was wrapped."""
    numbers: list[int] = []
    width = 0
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        if has_stamp(line):
            following = [number]
        elif numbers and _continues(line, width, terminal) and not _introduces(lines, number, has_stamp):
            numbers.append(number)
            # Each reply wraps again, and leaves a full line's last word alone on the next.
            width = len(line) + (width if width + len(line) < _WIDEST_WRAP else 0)
            continue
        else:
            following = []
        if numbers[1:]:
            yield numbers
        numbers, width = following, len(line)
    if numbers[1:]:
        yield numbers


def _continues(line: bytes, width_before: int, terminal: int) -> bool:
    if width_before + 1 + len(line.split()[0]) <= _WRAP_COLUMN or _title(line):
        return False
    return width_before == terminal or not _pattern(_OWN_LINE).match(line)


def _introduces(lines: list[bytes], number: int, has_stamp: Callable[[bytes], object]) -> bool:
    """A paragraph of its own such as `and on the worker:`, with log lines next."""
    if lines[number - 1].strip() or not lines[number].rstrip().endswith(b":"):
        return False
    return bool(has_stamp(next(filter(bytes.strip, lines[number + 1 : number + 5]), b"")))


def _restore_breaks(text: bytes, dialect: Dialect) -> bytes:
    """Text copied from a web page can come as one paragraph."""
    inner = _pattern(_INNER_STAMP)
    if len(inner.findall(text)) <= 2 * len(dialect.stamps.findall(text)):
        return text
    return inner.sub(b"\n", b" ".join(text.split())) + b"\n"


def _title(line: bytes) -> str:
    """The file that a line such as `StartLog:` or `==> /var/log/condor/SchedLog <==` announces, or ''."""
    if len(line) > 300:
        return ""
    if from_tail := _pattern(rb"==> (?:.*[/\\])?(.+) <==").search(line):
        return from_tail[1].decode(errors="replace")
    names = _pattern(_LOG_NAME).findall(line)
    is_title = names and _pattern(rb"(?i)(?:[:=*#-]|^\W*\w+log(?:\.\w+)?\W*)\s*$|[$#] (?:cat|tail|grep) ").search(line)
    return str(names[-1], "ascii") if is_title else ""


def sections(text: bytes, dialect: Dialect) -> Iterator[Section]:
    """Repair a paste, and split it wherever another log may begin."""
    given, lines = text.split(b"\n"), repair(text, dialect).split(b"\n")
    starts = [(0, "", False)]
    for number, line in enumerate(lines):
        if not dialect.stamps.match(line):
            if title := _title(line):
                starts.append((number, title, False))
            elif line.rstrip().endswith(b":") and not _pattern(_OWN_LINE).match(line):  # "and on the worker:"
                starts.append((number, "", True))
        elif len(given) == len(lines) and (file := _grepped_file(given[number], dialect)):
            if file != starts[-1][1]:
                starts.append((number, file, False))
        elif b") STARTING UP" in line and not starts[-1][1]:
            starts.append((number, "", True))
    for (start, title, continues), (end, _, _) in pairwise([*starts, (len(lines), "", False)]):
        yield Section(title, start, lines[start:end], continues)


def _grepped_file(line: bytes, dialect: Dialect) -> str:
    margin = _margin(line, dialect)
    path = margin.groupdict().get("file") if margin else None
    return str(_pattern(rb"[/\\]").split(path)[-1], errors="replace") if path else ""
