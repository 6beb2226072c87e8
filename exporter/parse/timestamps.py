"""Turn time stamps into seconds since the epoch. Most carry no zone, and old ones no year."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache

from exporter.parse.repeatedhour import Passes
from exporter.parse.timeformats import TimeFormat

# A stamp without a year may be this far ahead (a wrong zone, a fast clock) and still be this year's.
CLOCK_ERROR = 26 * 3600
_MONTHS = (b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec")
_MINUTE_OR_SECOND = {b":%02d" % number: number for number in range(60)}


@cache
def _compiled(form: TimeFormat) -> re.Pattern[bytes]:
    return re.compile(form.pattern.encode())


class StampReader:
    """A reader for the stamps of one log. A `zone` of None is this machine's. The caller keeps `now` current."""

    def __init__(self, formats: tuple[TimeFormat, ...], zone: tzinfo | None, now: float) -> None:
        self.now = now
        self.format_name = ""
        self._formats, self._zone = formats, zone
        # The next stamp is most often in the same hour, and then only `:MM:SS` and a fraction need reading.
        self._hour, self._hour_start, self._width = b"", 0.0, -1
        self._minute, self._minute_start = b"\n", 0.0
        # A stamp in the repeated hour is asked for several times in a row.
        self._ambiguous_stamp, self._ambiguous_passes = b"\n", Passes(0.0, 0.0)

    def read(self, stamp: bytes, previous: float | None) -> float | None:
        """The stamp's time, or None if there is no such date.

        `previous` is the time of the line before, or 0. If it is None, a stamp in the repeated hour gives None too,
        and the caller can ask `BlockTimes`.
        """
        if stamp[:-3] == self._minute and (second := _MINUTE_OR_SECOND.get(stamp[-3:])) is not None:
            return self._minute_start + second
        at = len(self._hour)
        if len(stamp) == self._width and stamp[:at] == self._hour:
            minute, second = _MINUTE_OR_SECOND.get(stamp[at : at + 3]), _MINUTE_OR_SECOND.get(stamp[at + 3 : at + 6])
            if minute is not None and second is not None:
                if self._width == at + 6:
                    self._minute, self._minute_start = stamp[:-3], self._hour_start + 60 * minute
                    return self._minute_start + second
                if stamp[at + 6] in b".," and (digits := stamp[at + 7 :]).isdigit():
                    return self._hour_start + 60 * minute + second + _fraction(digits)
        passes = self._convert_any(stamp)
        if passes is None or not passes.is_ambiguous:
            return passes.first if passes else None
        if previous is None:
            return None
        return passes.second if passes.second_is_recent(self.now) else passes.after(previous)

    def passes(self, stamp: bytes) -> Passes | None:
        """Both times that the stamp can mean, or None if there is no such date."""
        time = self.read(stamp, None)
        return self._convert_any(stamp) if time is None else Passes(time, time)

    def _convert_any(self, stamp: bytes) -> Passes | None:
        if stamp == self._ambiguous_stamp:
            return self._ambiguous_passes
        for form in self._formats:
            if found := _compiled(form).fullmatch(stamp):
                try:
                    passes = self._convert(found)
                except (ValueError, OverflowError, OSError):
                    continue
                self.format_name = form.name
                if passes.is_ambiguous:
                    self._ambiguous_stamp, self._ambiguous_passes = stamp, passes
                return passes
        return None

    def _convert(self, found: re.Match[bytes]) -> Passes:
        fields = found.groupdict()
        fraction = _fraction(fields["fraction"]) if fields.get("fraction") else 0.0
        if fields.get("epoch"):
            time = int(fields["epoch"]) + fraction
            return Passes(time, time)
        second = int(fields.get("second") or 0)
        minute = self._start_of_minute(fields)
        start, repeated = minute.timestamp(), minute.replace(fold=1).timestamp()
        if repeated <= start:
            repeated = start
            if fields.get("second"):
                self._remember_hour(found, minute)
        elif name := fields.get("zone"):  # A name such as CEST or CET tells the pass.
            named = [time for time in (start, repeated) if self._zone_name(time) == name]
            start, repeated = (named[0], named[-1]) if named else (start, repeated)
        return Passes(start + second + fraction, repeated + second + fraction)

    def _zone_name(self, time: float) -> bytes:
        return (datetime.fromtimestamp(time, UTC).astimezone(self._zone).tzname() or "").encode()

    def _remember_hour(self, found: re.Match[bytes], minute: datetime) -> None:
        stamp, at = found.string, found.start("minute") - 1
        last = "fraction" if found.groupdict().get("fraction") else "second"
        if (
            found.span("second") == (at + 4, at + 6)
            and found.end(last) == len(stamp)
            and stamp[at : at + 3] in _MINUTE_OR_SECOND
        ):
            start, end = minute.replace(minute=0).timestamp(), minute.replace(minute=59, fold=1).timestamp()
            if end - start == 59 * 60:  # The clocks are not changed in this hour.
                self._hour, self._hour_start, self._width = stamp[:at], start, len(stamp)

    def _start_of_minute(self, fields: dict[str, bytes]) -> datetime:
        hour = int(fields["hour"])
        if half := fields.get("half"):
            hour = hour % 12 + 12 * (half.lower() == b"pm")
        zone = _written_zone(fields) or self._zone
        for day in self._days(fields):
            minute = datetime(day.year, day.month, day.day, hour, int(fields["minute"]), tzinfo=zone)
            slack = CLOCK_ERROR if "day" in fields or "day_of_year" in fields else 3600
            if fields.get("year") or minute.timestamp() <= self.now + slack:
                return minute
        raise ValueError("no such date")

    def _days(self, fields: dict[str, bytes]) -> Iterator[date]:
        """The days that the stamp can mean, latest first."""
        tomorrow = datetime.fromtimestamp(self.now + CLOCK_ERROR, UTC).date()
        name = fields.get("name")
        month = _MONTHS.index(name[:3].lower()) + 1 if name else int(fields.get("month") or 0)
        if "day_of_year" not in fields and not ("day" in fields and (name or "month" in fields)):
            yield from (tomorrow - timedelta(days=back) for back in range(4))
            return
        written = int(fields.get("year") or 0)
        # Eight years back always reaches a 29 February.
        years = (
            [written + 2000 * (written < 100)] if fields.get("year") else range(tomorrow.year, tomorrow.year - 9, -1)
        )
        for year in years:
            try:
                if "day" in fields:
                    yield date(year, month, int(fields["day"]))
                else:
                    yield date(year, 1, 1) + timedelta(days=int(fields["day_of_year"]) - 1)
            except ValueError:
                continue


def _fraction(digits: bytes) -> float:
    """The fraction of a second that the digits mean. HTCondor 8.4 rounds .9996 up to ".1000"."""
    return 1.0 if digits == b"1000" else int(digits) / 10 ** len(digits)


def _written_zone(fields: dict[str, bytes]) -> tzinfo | None:
    offset = fields.get("offset")
    if offset == b"Z" or fields.get("zone") in (b"UTC", b"GMT"):
        return UTC
    if not offset:
        return None
    digits = offset[1:].replace(b":", b"")
    delta = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return timezone(-delta if offset.startswith(b"-") else delta)
