"""Find where a person's text says that another log begins."""

from __future__ import annotations

from exporter.parse.header import Dialect
from exporter.parse.lognames import STANDARD_NAMES
from exporter.parse.paste.shapes import OWN_HEADERLESS_LINE, compiled, margin_of

_LONGEST_TITLE = 300
_LOG_NAME = rb"(?i)(?:%b|StartdLog|ScheddLog|MatchLog|ProcLog)(?:\.\w+)?" % "|".join(STANDARD_NAMES).encode()
_HEADING_OR_PROMPT = rb"(?i)(?:[:=*#-]|^\W*\w+log(?:\.\w+)?\W*)\s*$|[$#] (?:cat|tail|grep) "


def announced_file(line: bytes) -> str:
    """Return the file that a line such as `StartLog:` or `==> /var/log/condor/SchedLog <==` announces, or ''."""
    if len(line) > _LONGEST_TITLE:
        return ""
    if from_tail := compiled(rb"==> (?:.*[/\\])?(.+) <==").search(line):
        return from_tail[1].decode(errors="replace")
    names = compiled(_LOG_NAME).findall(line)
    return str(names[-1], "ascii") if names and compiled(_HEADING_OR_PROMPT).search(line) else ""


def find_titles(given: bytes, repaired: bytes, dialect: Dialect) -> dict[int, str]:
    """Map each title's offset in `repaired` to its file's name, which is '' for prose such as `and on the worker:`."""
    given_lines, lines = given.split(b"\n"), repaired.split(b"\n")
    may_be_grepped = given != repaired and len(given_lines) == len(lines)
    titles: dict[int, str] = {}
    offset, file, has_stamp = 0, "", dialect.stamps.match
    for number, line in enumerate(lines):
        if has_stamp(line):
            if may_be_grepped and (grepped := _grepped_file(given_lines[number], dialect)) not in ("", file):
                titles[offset] = file = grepped
        elif announced := announced_file(line):
            titles[offset] = file = announced
        elif line.rstrip().endswith(b":") and not compiled(OWN_HEADERLESS_LINE).match(line):
            titles[offset] = file = ""
        offset += len(line) + 1
    return titles


def _grepped_file(line: bytes, dialect: Dialect) -> str:
    margin = margin_of(line, dialect)
    path = margin.groupdict().get("file") if margin else None
    return str(compiled(rb"[/\\]").split(path)[-1], errors="replace") if path else ""
