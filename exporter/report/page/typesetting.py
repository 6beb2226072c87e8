"""Text as markup in which no word, time or command breaks if it fits a line. All is escaped but our own markup."""

from __future__ import annotations

import math
import re
from datetime import date, datetime, timedelta, tzinfo

from markupsafe import Markup, escape

from exporter.diagnose import phrases
from exporter.model.period import Period
from exporter.parse.secrets import printable
from exporter.records import dataclass

_PHONE_LINE = 24  # A longer word may not fit a phone's line, so it gets a box in which it may break.
_WORD = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\S*|\b\d+ s\b\S*|\S+)")
_BREAKS_INSIDE = re.compile(r"[-/?!|}\] ].|.[(\[{]")  # A browser would end a line at these.
_COMMAND = re.compile(r"(\(?)`([^`]+)`([.,:;)]{0,2})")
_CAN_BE_RUN = re.compile(r" |^condor_")
_BOX = Markup('<span class="command">{}<code>{}</code>{}{}</span>')
_COPY = Markup('<button class="copy" aria-label="Copy the command" title="Copy"></button>')
_MOST_DAY_MARKS = 6


def unbroken(text: str) -> Markup:
    parts = _WORD.split(printable(text))
    return Markup().join(_word(part) if place % 2 else part for place, part in enumerate(parts))


def prose(text: str, *, buttons: bool = False) -> Markup:
    """What stands in backticks is a command. The marks around it stay on its line, as does its copy button."""
    parts = _COMMAND.split(text)
    markup = unbroken(parts[0])
    for bracket, command, mark, after in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True):
        button = _COPY if buttons and _CAN_BE_RUN.search(command) else ""
        markup += _BOX.format(bracket, unbroken(command), button, mark) + unbroken(after)
    return markup


def _word(word: str) -> Markup:
    if len(word) > _PHONE_LINE:
        return Markup('<span class="long">{}</span>').format(word)
    return _whole(word) if _BREAKS_INSIDE.search(word) else escape(word)


def _whole(text: str) -> Markup:
    return Markup('<span class="whole">{}</span>').format(text)


@dataclass(frozen=True)
class Times:
    """Words each time with its zone. The date is left out only if the whole report is of one day."""

    now: float
    zone: tzinfo | None
    earliest: float

    @property
    def zone_name(self) -> str:
        return phrases.zone_name(self.now, self.zone)

    def text(self, time: float, *, dated: bool = False) -> str:
        moment = phrases.local(time, self.zone)
        is_today = moment.date() == self._date(self.now) == self._date(self.earliest)
        return f"{moment:%H:%M:%S %Z}" if is_today and not dated else f"{moment:%Y-%m-%d %H:%M:%S %Z}"

    def midnights(self, start: float, end: float) -> list[tuple[float, str]]:
        """When the days in that time begin, and their names. Of many days, only every so many are given."""
        first, days = self._date(start), (self._date(end) - self._date(start)).days
        step = max(1, math.ceil(days / _MOST_DAY_MARKS))
        dates = (first + timedelta(number) for number in range(1, days + 1, step))
        return [
            (datetime.combine(each, datetime.min.time(), self.zone).timestamp(), f"{each:%b} {each.day}")
            for each in dates
        ]

    def _date(self, time: float) -> date:
        return phrases.local(time, self.zone).date()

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
