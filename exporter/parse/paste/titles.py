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


def find_titles(given: bytes, repaired: bytes, dialect: Dialect) -> dict[int, str | None]:
    """Map each title's offset in `repaired` to its file's name, which is '' for prose such as `and on the worker:`.

    A sentence in the midst of an undamaged log may be part of a message. It gets None, which is only a hint.
    """
    given_lines, lines = given.split(b"\n"), repaired.split(b"\n")
    may_be_grepped = given != repaired and len(given_lines) == len(lines)
    titles: dict[int, str | None] = {}
    offset, file, has_stamp = 0, "", dialect.stamps.match
    for number, line in enumerate(lines):
        if has_stamp(line):
            if may_be_grepped and (grepped := _grepped_file(given_lines[number], dialect)) not in ("", file):
                titles[offset] = file = grepped
        elif (announced := announced_file(line)) or _is_lead_in(line):
            is_sure = given != repaired or number == 0 or not lines[number - 1].strip() or bool(file)
            is_sentence = line.rstrip().endswith(b":") and len(line.split()) > 1
            file = announced if is_sure or not is_sentence else ""
            titles[offset] = file if is_sure or file else None
        offset += len(line) + 1
    return titles


def _is_lead_in(line: bytes) -> bool:
    return line.rstrip().endswith(b":") and not compiled(OWN_HEADERLESS_LINE).match(line)


def _grepped_file(line: bytes, dialect: Dialect) -> str:
    margin = margin_of(line, dialect)
    path = margin.groupdict().get("file") if margin else None
    return str(compiled(rb"[/\\]").split(path)[-1], errors="replace") if path else ""
