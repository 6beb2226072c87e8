"""Tell a paste from a real log.

A real log can quote anything that a job or a plug-in prints, so a strange line proves nothing. Each sign here is
damage to what HTCondor itself writes: its stamps, its addresses, its wording, or the ends of its lines.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from exporter.parse.header import Dialect
from exporter.parse.paste.shapes import (
    COLOUR_CODE,
    IP_ADDRESS,
    NARROWEST_WRAP,
    ODD_SPACE,
    OWN_HEADERLESS_LINE,
    STAMP_IN_MID_LINE,
    TERMINAL_WIDTHS,
    compiled,
    margin_of,
    without_padding,
)

_MAIL_OPENING = (
    rb"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+){0,60}?"
    rb"(?:(?:From|To|Cc|Sent|Date|Subject|MIME-Version|Content-[\w-]+): .*\n(?:[ \t].*\n)*+){2}"
    rb"|\s*(?:Hi|Hello|Dear|Greetings)\b[\w -]{0,40},\r?\n"
)
_REPLY = rb" wrote:\s*\n *>"
_SPACED_ADDRESS = rb"<(?: %b ?:\d|%b :\d|%b:\d+ (?:>|<http))" % ((IP_ADDRESS,) * 3)
_ADDRESS = rb"<%b:\d" % IP_ADDRESS
# HTCondor writes these quotes, apostrophes and dots in ASCII, and never as entities.
_OWN_PUNCTUATION = (
    rb"(?:ERROR|Received|DaemonCore process|obituary for|log file to|exec\() (?:%b)"
    rb"|(?:[\d)]|DaemonCore:|\d:) (?:Can|Couldn)(?:%b)t "
)
_TYPESET = _OWN_PUNCTUATION % (rb"\xe2\x80\x9c", rb"\xe2\x80\x99") + rb"|#\d+#\xe2\x80\xa6"
_ESCAPED = _OWN_PUNCTUATION % (b"&quot;", rb"&[#\w]+;") + rb"|&lt;%b:\d|\n&gt;[&gt; ]*\d+/\d" % IP_ADDRESS
_TIME = rb":\d\d:\d\d"
_GREP_COLOUR = b"\x1b[01;31m\x1b[K"

_OPEN_ADDRESS = rb"<%b:\d*(?:\?[^\s<>]*)?$" % IP_ADDRESS
_REST_OF_ADDRESS = rb"[\w=&%.+#:?\[\]-]*>"
# No message of HTCondor's ends in one of these.
_UNFINISHED = (
    rb"(?: (?:to|from|of|for|with|at|on|by|in|via|as|the|an?|and|or|not|because|when|while|trying|errno|=)"
    rb"|> failed:|\w,| from host| DaemonCore process)$"
)
_CONNECT_WITHOUT_ERRNO = rb"attempt to connect to <\S+ failed:(?!.*errno = |.*\.$)"
_PROOF_OF_WRAPPING = 4  # One clear break earns this many points, and so do a few that only keep the column.
_MAIL_COLUMNS = range(66, 81)
_WIDEST_MAIL = 100


class _Break(NamedTuple):
    """A break lies before a line without a stamp, in what may be one message."""

    before: bytes
    after: bytes
    is_first: bool  # `before` has the stamp.


def is_pasted(text: bytes, dialect: Dialect) -> bool:
    """Say whether `text`, which is whole lines, shows what a mail program or a terminal does to a log."""
    stamp = rb"(?:\xef\xbb\xbf|)[ \t]*+(?:%b)" % "|".join(form.shape for form in dialect.formats).encode()
    # One split gives the lines with a stamp and the others, so that a real log needs no loop over all of its lines.
    parts = compiled(rb"\n(?!%b)([^\n]*)" % stamp).split(b"\n" + text)
    stamped, others = b"".join(parts[::2]), parts[1::2]
    return (
        _is_in_a_mail(text)
        or _has_lost_its_breaks(text, stamped, stamp)
        or _has_margins(stamped, others, dialect)
        or _has_odd_space_in_a_header(text, dialect)
        or _has_changed_characters(stamped, dialect)
        or _has_links(stamped)
        or _is_wrapped(parts, stamped)
    )


def is_quoted_printable(text: bytes) -> bool:
    """This is for a mail's source without its headers. Quoted-printable leaves none of HTCondor's `=` as it was."""
    if b"=3D" not in text and b"=\n" not in text and b"=\r" not in text:
        return False
    is_encoded = compiled(rb"(?m)(?:errno|pid|PID|pgroup|addrs|sock) ?=3D|^.{71,74}[^=\n]=\r?$").search(text)
    return bool(is_encoded) and not compiled(rb"(?m)%b.*=(?![\dA-F]{2}|\r?$)|^[^\r\n]{79}" % _TIME).search(text)


def is_html(text: bytes) -> bool:
    """A whole page lies between tags. In a piece of one, HTCondor's writing is escaped, or its lines end in tags."""
    if compiled(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]").match(text) and compiled(rb"(?:</\w+|--)>\s*\Z").search(text):
        return text.count(b"</html>") <= 1  # A log can quote several.
    if b";" in text and compiled(rb"&(?:[lg]t|quot|apos|#\w+);").search(text) and compiled(_ESCAPED).search(text):
        return not compiled(_ADDRESS).search(text)
    if b"<br" not in text and b"</" not in text:
        return False
    tagged = compiled(rb"%b.{0,2000}?(?:<br ?/?>|</div>|</p>)" % _TIME).findall(text)
    return _is_most(len(tagged), len(compiled(_TIME).findall(text)))


def _is_most(count: int, total: int) -> bool:
    """One line alone may be a quotation, however short the text is."""
    return count > max(1, total / 2)


def _is_in_a_mail(text: bytes) -> bool:
    return bool(compiled(_MAIL_OPENING).match(text) or (b" wrote:" in text and compiled(_REPLY).search(text)))


def _has_lost_its_breaks(text: bytes, stamped: bytes, stamp: bytes) -> bool:
    """Text from a web page can come as one paragraph, and text from an old Mac has only carriage returns."""
    if text.count(b"\n") <= 1 and b"\r" in text and compiled(rb"\r" + stamp).search(text):
        return True
    most_in_a_log = 2 * max(1, stamped.count(b"\n"))
    if len(compiled(rb"/\d\d? \d\d:").findall(text)) <= most_in_a_log:  # This is much quicker to search for.
        return False
    return len(compiled(STAMP_IN_MID_LINE).findall(text)) > most_in_a_log


def _has_margins(stamped: bytes, others: list[bytes], dialect: Dialect) -> bool:
    """A message can quote a few lines of another log, but most of a real log's stamps start their lines."""
    indented = stamped.count(b"\n ") + stamped.count(b"\n\t")
    bare = stamped.count(b"\n") - indented
    if indented + len(others) <= bare:
        return False
    decoration = compiled(b"%b|%b" % (COLOUR_CODE, ODD_SPACE))
    plain = (decoration.sub(b" ", line[:1000]) for line in others)
    return indented + sum(margin_of(line, dialect) is not None for line in plain) > bare


def _has_odd_space_in_a_header(text: bytes, dialect: Dialect) -> bool:
    if text.isascii():
        return False
    if without_padding(spaced := compiled(ODD_SPACE).sub(b" ", text.replace(codecs.BOM_UTF8, b""))) != spaced:
        return True
    starts = compiled(rb"\n(\d[\d/-]{2,9}[\x80-\xff].{0,40})").findall(b"\n" + text)
    return any(dialect.stamps.match(compiled(ODD_SPACE).sub(b" ", start)) for start in starts)


def _has_changed_characters(stamped: bytes, dialect: Dialect) -> bool:
    if compiled(_SPACED_ADDRESS).search(stamped):
        return True
    if _GREP_COLOUR in stamped:  # A compiler's errors have the same colour, but grep puts it on most lines.
        lines = stamped.split(b"\n")[1:]
        if _is_most(sum(_GREP_COLOUR in line for line in lines), len(lines)):
            return True
    if b"\xe2\x80" in stamped and compiled(_TYPESET).search(stamped):
        return True
    if stamped.isascii():
        return False
    # Mail keeps a run of spaces by making some of them no-break spaces, and no header ever ends in one.
    odd = compiled(ODD_SPACE)
    for line in stamped.split(b"\n"):
        if not line.isascii() and (header := dialect.header.match(line)):
            marked = odd.sub(b"\0", line[header.end() :])
            if compiled(rb"(?:\([\w:.?]+\):?|slot[\d_]+:)?\0").match(marked) or b"\0 " in marked or b" \0" in marked:
                return True
    return False


def _has_links(stamped: bytes) -> bool:
    """A mail program links every `user@host` that it sees, and repeats it in the link."""
    if b"<mailto:" not in stamped:
        return False
    linked = len(compiled(rb"@([\w.-]+) ?<mailto:[^@<>\s]+@\1>").findall(stamped))
    names = len(compiled(rb"@[\w-]+\.\w").findall(stamped)) - stamped.count(b"<mailto:")
    return _is_most(linked, names) or bool(compiled(rb"<mailto:slot\d").search(stamped))


def _is_wrapped(parts: list[bytes], stamped: bytes) -> bool:
    """A message's own line breaks fall anywhere. Wrapping falls at one column, and in the middle of a phrase."""
    breaks = list(_breaks(parts))
    if not breaks:
        return False
    column = max(len(line.rstrip()) for line in stamped.split(b"\n"))
    keeps_column = 10 * sum(_is_at_column(each, column) for each in breaks) >= 9 * len(breaks)
    # A message that is logged many times is one piece of evidence, since its own line break repeats too.
    points = {each.before.translate(None, b"0123456789"): _points(each, column, keeps_column) for each in breaks}
    return sum(points.values()) >= _PROOF_OF_WRAPPING


def _breaks(parts: list[bytes]) -> Iterator[_Break]:
    """`parts` has runs of lines with stamps, which may be empty, in turn with single other lines."""
    before, is_first = b"", False
    for run, line in zip(parts[::2], parts[1::2], strict=False):
        if run:
            before, is_first = run[run.rfind(b"\n") + 1 :].rstrip(b"\r"), True
        if not line.strip():
            before = before if is_first else b""  # A letter's prose follows a blank line.
        elif before and (len(before) in TERMINAL_WIDTHS or not compiled(OWN_HEADERLESS_LINE).match(line)):
            yield _Break(before, line.rstrip(b"\r"), is_first)
            before, is_first = line.rstrip(b"\r"), False
        else:
            before = b""


def _width_if_unbroken(each: _Break) -> int:
    return len(each.before.rstrip()) + 1 + len(each.after.split()[0])


def _is_at_column(each: _Break, column: int) -> bool:
    """The next word would not have fitted, allowing for a space that was lost at the end of a line."""
    return NARROWEST_WRAP <= column <= max(TERMINAL_WIDTHS) and _width_if_unbroken(each) > column - 2


def _points(each: _Break, column: int, keeps_column: bool) -> int:
    """Rate how sure it is that HTCondor wrote the two lines as one."""
    before, after = each.before.rstrip(), each.after
    if compiled(_OPEN_ADDRESS).search(before) and compiled(_REST_OF_ADDRESS).match(after):
        return _PROOF_OF_WRAPPING
    if _width_if_unbroken(each) <= NARROWEST_WRAP:
        return 0
    is_folded = len(after) <= len(each.before) == column and column in TERMINAL_WIDTHS
    if not each.is_first:  # A program wraps its own paragraphs too, but they have none of HTCondor's addresses.
        return 2 * (keeps_column and (is_folded or bool(compiled(_ADDRESS).search(before + after))))
    is_at_column = _is_at_column(each, column) and len(after) <= max(column, _width_if_unbroken(each))
    dangles = bool(compiled(_UNFINISHED).search(before[-20:]))
    address_follows = before[-1:].isalnum() and bool(compiled(_ADDRESS).match(after))
    bracket_closes = before.count(b"(") - before.count(b")") == after.count(b")") - after.count(b"(") > 0
    errno_follows = b"errno = " in after and bool(compiled(_CONNECT_WITHOUT_ERRNO).search(before))
    if clues := dangles + address_follows + bracket_closes + errno_follows:
        return 2 * (clues + is_at_column)
    if not is_at_column or not keeps_column or before.endswith((b".", b"!", b"**", b"--")):
        return 0
    if is_folded or (len(before) == column and after[:1].isalnum() and column > _WIDEST_MAIL):
        return 1 + is_folded
    if column in _MAIL_COLUMNS and compiled(rb"[a-z] (?:[a-z]+[ .,)]|[a-z]*\.?$)").match(before[-1:] + b" " + after):
        return 2
    # A very long word fits behind no line, so it says little about the column.
    return int(len(before) > column - 25 and column <= _WIDEST_MAIL)
