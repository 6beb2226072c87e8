"""Text as markup in which no word, time or command breaks. All of it is escaped, so the only markup is our own."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import tzinfo

from markupsafe import Markup, escape

from exporter.diagnose import phrases
from exporter.model.period import Period
from exporter.parse.secrets import printable

_PHONE_LINE = 24  # A longer word may not fit a phone's line, so it gets a box that scrolls by itself.
_WORD = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\S*|\b\d+ s\b\S*|\S+)")
_BREAKS_INSIDE = re.compile(r"[-/?!|}\] ].|.[(\[{]")  # A browser would end a line at these.
_COMMAND = re.compile(r"`([^`]+)`([.,:;)]{0,2})")


def unbroken(text: str) -> Markup:
    parts = _WORD.split(printable(text))
    return Markup().join(_word(part) if place % 2 else part for place, part in enumerate(parts))


def prose(text: str) -> Markup:
    """What stands in backticks is a command. The mark after it stays on its line."""
    parts = _COMMAND.split(text)
    markup = unbroken(parts[0])
    for command, mark, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        markup += _whole(Markup("<code>{}</code>{}").format(unbroken(command), mark)) + unbroken(after)
    return markup


def _word(word: str) -> Markup:
    if len(word) > _PHONE_LINE:
        return Markup('<span class="long">{}</span>').format(word)
    return _whole(word) if _BREAKS_INSIDE.search(word) else escape(word)


def _whole(text: str) -> Markup:
    return Markup('<span class="whole">{}</span>').format(text)


@dataclass(frozen=True)
class Times:
    """Words each time with its zone. The date is left out where it is that of the report."""

    now: float
    zone: tzinfo | None

    def text(self, time: float, *, dated: bool = False) -> str:
        moment = phrases.local(time, self.zone)
        is_today = moment.date() == phrases.local(self.now, self.zone).date()
        return f"{moment:%H:%M:%S %Z}" if is_today and not dated else f"{moment:%Y-%m-%d %H:%M:%S %Z}"

    def span_text(self, first: float, last: float) -> str:
        return " to ".join(dict.fromkeys((self.text(first), self.text(last))))

    def at(self, time: float, *, dated: bool = False) -> Markup:
        return _whole(self.text(time, dated=dated))

    def span(self, first: float, last: float) -> Markup:
        return Markup(" to ").join(dict.fromkeys((self.at(first), self.at(last))))

    def length(self, period: Period) -> Markup:
        return _whole(phrases.length(period, self.now))

    def ago(self, time: float) -> Markup:
        return _whole(f"{phrases.duration(max(0.0, self.now - time))} ago")
