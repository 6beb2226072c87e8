"""Whether `03/02/24` is 2 March, as HTCondor writes it, or 3 February, as many a site's DEBUG_TIME_FORMAT does."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import tzinfo

from exporter.parse.header import Dialect
from exporter.parse.timeformats import STOCK, TimeFormat
from exporter.parse.timestamps import CLOCK_ERROR, StampReader

_MONTH_FIRST = STOCK[:2]
_DAY_FIRST = tuple(
    TimeFormat(
        form.name.replace("month/day", "day/month"),
        re.sub(r"<(month|day)>", lambda group: "<day>" if group[1] == "month" else "<month>", form.pattern),
    )
    for form in _MONTH_FIRST
)
_STAMP = re.compile(rb"(?m)^((\d\d?)/(\d\d?)(?:/\d\d(?:\d\d)?)? \d\d?:\d\d:\d\d)")
_TOUCHED = b" ** Log last touched "  # The month comes first here, whatever the format.
_BANNER_DATE = re.compile(rb"(\d\d?)/(\d\d?) ")
_OVERNIGHT = 86400.0
_ZONE_STEP, _LATE = 900.0, 5.0


def day_first(dialect: Dialect) -> Dialect:
    return replace(dialect, custom_formats=_DAY_FIRST)


class DateOrder:
    """Takes in the lines of one host, until something settles the order of day and month."""

    def __init__(self, zone: tzinfo | None, now: float) -> None:
        self.is_day_first: bool | None = None
        self.leans_day_first = False  # A log that was quiet for a month looks the same, so all else outweighs this.
        self.doubtful = ""  # This date was seen, and has two meanings.
        self._readers = [StampReader(formats, zone, now) for formats in (_MONTH_FIRST, _DAY_FIRST)]
        self._now, self._last = now, b""

    def start_file(self) -> None:
        self._last = b""

    def feed(self, lines: bytes) -> bool:
        """The result says whether the lines have such dates at all."""
        if not (found := _STAMP.search(lines, 0, 4096)):
            return False
        self._compare_banners(lines)
        while found and self.is_day_first is None:
            self._take(found[1])
            date = found[1].partition(b" ")[0] + b" "
            if last_of_day := _STAMP.match(lines, lines.rfind(b"\n" + date) + 1):  # One search skips the whole day.
                found = max(found, last_of_day, key=lambda each: each.start())
            self._last, found = found[1], _STAMP.search(lines, found.end())
        return True

    def end_file(self, written_at: float) -> None:
        """A file that has kept its time was last written at its last line's, give or take a time zone."""
        if self._last:
            offsets = (abs(time - written_at) for time in self._times(self._last))
            self._decide(*(each <= CLOCK_ERROR and (each + _LATE) % _ZONE_STEP <= 2 * _LATE for each in offsets))

    def end(self) -> None:
        self._decide(False, self.leans_day_first)

    def _take(self, stamp: bytes) -> None:
        times = self._times(stamp)
        self._decide(*(0 < time <= self._now + CLOCK_ERROR for time in times))
        if self._last:
            steps = (time - last for time, last in zip(times, self._times(self._last), strict=True))
            by_month, by_day = (0 < step < _OVERNIGHT for step in steps)
            self.leans_day_first |= by_day and not by_month
            self._decide(by_month, by_day and by_month)
        if times[0] != times[1] and all(times):
            self.doubtful = stamp.partition(b" ")[0].decode()

    def _compare_banners(self, lines: bytes) -> None:
        """A daemon that restarts last touched its log on the same day."""
        at = lines.find(_TOUCHED)
        while at >= 0 and self.is_day_first is None:
            stamp = _STAMP.match(lines, lines.rfind(b"\n", 0, at) + 1)
            if stamp and (touched := _BANNER_DATE.match(lines, at + len(_TOUCHED))):
                written, said = [int(stamp[2]), int(stamp[3])], [int(touched[1]), int(touched[2])]
                self._decide(written == said, written[::-1] == said)
            at = lines.find(_TOUCHED, at + 1)

    def _times(self, stamp: bytes) -> list[float]:
        return [reader.read(stamp, 0.0) or 0.0 for reader in self._readers]

    def _decide(self, month_first_fits: bool, day_first_fits: bool) -> None:
        if self.is_day_first is None and month_first_fits != day_first_fits:
            self.is_day_first = day_first_fits
