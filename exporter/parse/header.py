"""What stands before the message: time stamp, debug tags, and the shadow's or slot's prefix."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache

from exporter.parse.timeformats import BUILT_IN, TimeFormat
from exporter.parse.timestamps import StampReader

# `(?:x|)` and possessive repeats match a third faster in `re` than `(?:x)?` and plain ones.
_LEAD = r"(?:\xef\xbb\xbf|)[ \t]*+"  # files joined with `cat` have a byte order mark in mid-stream
_TAGS = r"(?:\(fd:-?\d+\) |)(?:\(pid:(\d++)\) |)(?:\((?:tid:|cid:|bt:|D_)[\w:|]+\) )*+"
_SHADOW = r"\([-\d?]++\.[-\d?]++\) ?+\((\d++(?:>\d+|))\):"
_SLOT = r"[A-Za-z_][\w-]*+(?<=\d)(?:\[[^\]\n]*\])?: "


@cache
def _patterns(formats: tuple[TimeFormat, ...]) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    stamp = f"{_LEAD}({'|'.join(form.shape for form in formats)})"
    header = rf"{stamp}[ \t]*+{_TAGS}(?:{_SHADOW}|{_SLOT}|)[ \t]*+"
    return re.compile(header.encode()), re.compile(f"^{stamp}".encode(), re.MULTILINE)


@dataclass(frozen=True)
class Dialect:
    """How a host writes its time stamps. `zone` None is this machine's."""

    zone: tzinfo | None = None
    custom_formats: tuple[TimeFormat, ...] = ()

    @property
    def formats(self) -> tuple[TimeFormat, ...]:
        return self.custom_formats + BUILT_IN

    @property
    def header(self) -> re.Pattern[bytes]:
        """Matches up to the message. Its groups are the stamp, the `(pid:)` tag and the shadow's pid."""
        return _patterns(self.formats)[0]

    @property
    def stamps(self) -> re.Pattern[bytes]:
        """Finds the stamp of each line in a block."""
        return _patterns(self.formats)[1]

    def stamp_reader(self, now: float) -> StampReader:
        return StampReader(self.formats, self.zone, now)

    def first_time(self, lines: bytes, now: float) -> float | None:
        reader = self.stamp_reader(now)
        times = (reader.read(found[1], 0.0) for found in self.stamps.finditer(lines))
        return next((time for time in times if time is not None), None)

    def last_header(self, block: bytes, start: int, end: int) -> re.Match[bytes] | None:
        """The header of the last line of `block[start:end]` that has one."""
        reach, stamps = 256, self.stamps
        while True:
            since = max(start, end - reach)
            if found := list(stamps.finditer(block, since, end)):
                return self.header.match(block, found[-1].start(), end)
            if since == start:
                return None
            reach *= 16
