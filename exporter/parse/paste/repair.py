"""Undo what mail and terminals do to a log: quoting, wrapping, links, stray spaces.

Every line keeps its number, unless the paste was encoded or has lost its line breaks.
"""

from __future__ import annotations

import quopri
from collections.abc import Callable, Iterator

from exporter.parse.header import Dialect
from exporter.parse.lines import LineCutter
from exporter.parse.paste.shapes import (
    COLOUR_CODE,
    IP_ADDRESS,
    NARROWEST_WRAP,
    ODD_SPACE,
    OWN_HEADERLESS_LINE,
    QUOTE_MARKS,
    STAMP_IN_MID_LINE,
    TERMINAL_WIDTHS,
    TOOL_PREFIX,
    compiled,
    margin_of,
    without_padding,
)
from exporter.parse.paste.signs import is_html, is_pasted, is_quoted_printable
from exporter.parse.paste.titles import announced_file

_WIDEST_WRAP = 90
_TYPESET = {"\u2018": b"'", "\u2019": b"'", "\u201c": b'"', "\u201d": b'"', "\u2026": b"...", "\u200b": b""}
_LINK = rb" ?<(?:mailto:|https?://)[^<>\s]*>"
_ADDRESS_WITH_SPACES = rb"< ?%b ?: ?\d[\d ]{0,6}(?:\?[^<>\n]{0,600})?>" % IP_ADDRESS


def whole_lines(data: bytes) -> bytes:
    """Decode all of a small input, and end its last line."""
    cutter = LineCutter(len(data))
    return cutter.feed(data) + cutter.flush()


def repair_if_pasted(text: bytes, dialect: Dialect) -> bytes:
    """Return a paste without its damage, and a real log as it is. `text` is whole lines."""
    plain = whole_lines(quopri.decodestring(text)) if is_quoted_printable(text) else text
    if is_html(plain):
        from exporter.parse.paste.markup import text_of_html

        plain = text_of_html(plain)
    return repair(plain, dialect) if plain is not text or is_pasted(text, dialect) else text


def repair(text: bytes, dialect: Dialect) -> bytes:
    """Return plain text that is known to be a paste without its damage."""
    if text.count(b"\n") <= 1:
        text = text.replace(b"\r", b"\n")
    text = _plain_characters(compiled(COLOUR_CODE).sub(b"", text))
    text = compiled(rb"(?<!\r)\r++\n").sub(b"\n", text)
    lines = _without_margins(text.split(b"\n"), dialect)
    text = _restore_breaks(b"\n".join(_unwrap(lines, dialect.stamps.match)), dialect)
    text = compiled(_LINK).sub(b"", text)
    return compiled(_ADDRESS_WITH_SPACES).sub(lambda address: address[0].replace(b" ", b""), text)


def _plain_characters(text: bytes) -> bytes:
    text = compiled(ODD_SPACE).sub(b" ", text.removeprefix(b"\xef\xbb\xbf"))
    for typeset, plain in _TYPESET.items():
        text = text.replace(typeset.encode(), plain)
    # HTCondor puts two spaces after a sentence, and mail changes the first of them.
    return compiled(rb"(?<=[.:;])[\x80-\xff]++ ++").sub(b"  ", without_padding(text))


def _without_margins(lines: list[bytes], dialect: Dialect) -> list[bytes]:
    """A line without a stamp loses the kind of margin that the last line with one had."""
    bare, last = [], None
    for line in lines:
        if found := margin_of(line, dialect):
            last, line = found, line[found.end() :]
        elif last and last[0]:
            # A `>` is a quote mark only behind a quoted line, since a wrapped address can leave one too.
            is_quote_only = not last[0].strip(b" \t>|")
            margin = compiled(QUOTE_MARKS if is_quote_only else TOOL_PREFIX).match(line)
            indent = len(last[0]) - len(last[0].rstrip(b" "))
            line = compiled(rb"^[ \t]{0,%d}" % max(indent, 1)).sub(b"", line[margin.end() if margin else 0 :])
        bare.append(line)
    return bare


def _unwrap(lines: list[bytes], has_stamp: Callable[[bytes], object]) -> list[bytes]:
    """Join to each line the pieces that follow it, and leave blank lines in their place."""
    widest = max((len(line) for line in lines if has_stamp(line)), default=0)
    terminal = widest if widest in TERMINAL_WIDTHS else -1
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
            elif not compiled(rb"\w-$").search(piece):
                pieces[at] = piece.rstrip() + b" "
        for number in numbers:
            lines[number] = b""
        lines[numbers[0]] = b"".join(pieces)
    return lines


def _broken_lines(lines: list[bytes], has_stamp: Callable[[bytes], object], terminal: int) -> Iterator[list[int]]:
    """Yield the numbers of the pieces of each line that was wrapped."""
    numbers: list[int] = []
    width = 0
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        if has_stamp(line):
            following = [number]
        elif numbers and _is_rest_of_line(line, width, terminal) and not _introduces_a_log(lines, number, has_stamp):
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


def _is_rest_of_line(line: bytes, width_before: int, terminal: int) -> bool:
    if width_before + 1 + len(line.split()[0]) <= NARROWEST_WRAP or announced_file(line):
        return False
    return width_before == terminal or not compiled(OWN_HEADERLESS_LINE).match(line)


def _introduces_a_log(lines: list[bytes], number: int, has_stamp: Callable[[bytes], object]) -> bool:
    """Say whether the line is a paragraph such as `and on the worker:`, with log lines next."""
    if lines[number - 1].strip() or not lines[number].rstrip().endswith(b":"):
        return False
    return bool(has_stamp(next(filter(bytes.strip, lines[number + 1 : number + 5]), b"")))


def _restore_breaks(text: bytes, dialect: Dialect) -> bytes:
    """Text copied from a web page can come as one paragraph."""
    inner = compiled(STAMP_IN_MID_LINE)
    if len(inner.findall(text)) <= 2 * len(dialect.stamps.findall(text)):
        return text
    return inner.sub(b"\n", b" ".join(text.split())) + b"\n"
