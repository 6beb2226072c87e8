"""The lines before a daemon's end. They often say why it ends, in words that no rule could know beforehand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from exporter.classify.matcher import Matcher
from exporter.classify.processes import WINDOW
from exporter.events.event import Event
from exporter.events.families import OtherError
from exporter.events.lifecycle import CLEAN_EXITS, Exited, FatalError, LastLine, Misconfigured
from exporter.parse.fatalerrors import About, with_line_before
from exporter.parse.header import Dialect
from exporter.parse.secrets import KEPT_TEXT, cut_secrets
from exporter.parse.timestamps import StampReader

_KEPT = 3
_REACH = 4 * KEPT_TEXT  # A secret that begins in the part that is kept ends within this.


class Line(NamedTuple):
    number: int
    text: bytes


def lines_before(block: bytes, end: int, number: int, dialect: Dialect, earlier: Sequence[Line]) -> list[Line]:
    """The last few messages, the latest first. `number` is that of the line at `end`, or 0."""
    found: list[Line] = []
    while len(found) < _KEPT and end and (header := dialect.last_header(block, 0, end)):
        start = header.start()
        number -= block.count(b"\n", start, end) if number else 0
        found.append(Line(number, _continued(b"", block[start : min(end, start + _REACH)])))
        end = start
    if earlier and end and len(found) < _KEPT:  # The block began in the middle of a message.
        earlier = [Line(earlier[0].number, _continued(earlier[0].text, block[: min(end, _REACH)])), *earlier[1:]]
    return [*found, *earlier][:_KEPT]


def recent(lines: Sequence[Line], time: float, dialect: Dialect, stamps: StampReader) -> list[Line]:
    def is_recent(line: Line) -> bool:
        passes = (header := dialect.header.match(line.text)) and stamps.passes(header[1])
        return passes is not None and min(abs(time - passes.first), abs(time - passes.second)) <= WINDOW

    return list(filter(is_recent, lines))


def _continued(text: bytes, lines: bytes) -> bytes:
    """Join a message's lines, up to one with a secret, of which the next could have the rest."""
    for line in filter(None, map(bytes.strip, lines.split(b"\n"))):
        if len(text) >= KEPT_TEXT or b"..." in text or b"#" in text:
            break
        text = b" ".join(filter(None, (text, cut_secrets(line))))
    return text[:KEPT_TEXT]


class LastLines:
    def __init__(self, matcher: Matcher, dialect: Dialect, stamps: StampReader) -> None:
        self._matcher, self._dialect, self._stamps = matcher, dialect, stamps

    def of(self, end: Event, pid: bytes, lines: Sequence[Line]) -> list[Event]:
        """The event of a daemon's end, after those of the lines that led to it."""
        fact = end.fact
        if isinstance(fact, Exited) and fact.status in CLEAN_EXITS:
            return [end]
        kept: list[Event] = []
        for place, (line, message) in enumerate(self._just_before(end, pid, lines)):
            known = self._matcher.read(message)
            if known and known.ignored:
                continue
            is_wanted = not isinstance(fact, FatalError) or bool(known and isinstance(known.fact, OtherError))
            if isinstance(fact, FatalError) and (not place or fact.trouble == "file"):
                about = About(fact.trouble, fact.setting, fact.path, fact.errno)
                if (filled := with_line_before(about, message)) != about:
                    fact, is_wanted = replace(fact, **filled._asdict()), True
            if is_wanted:
                said = LastLine(len(kept), b"" if kept else message)
                kept.append(end._replace(fact=said, line=line.number, text=line.text))
        return [*reversed(kept), end._replace(fact=fact)]

    def _just_before(self, end: Event, pid: bytes, lines: Sequence[Line]) -> Iterator[tuple[Line, bytes]]:
        for line in recent(lines, end.time, self._dialect, self._stamps):
            header = self._dialect.header.match(line.text)
            if header and (header[2] or b"") == pid and (message := line.text[header.end() :].strip()):
                yield line, message


def misconfiguration(fatal: FatalError) -> Misconfigured | None:
    """A daemon that dies of a setting is misconfigured too, which lasts beyond that process."""
    is_of_slots = fatal.trouble == "slots"
    return Misconfigured(fatal.setting, is_of_slots) if is_of_slots or fatal.trouble == "setting" else None
