"""A line's header is what stands before the message: time stamp, debug tags, and the prefix of a job or a slot."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from functools import cache, cached_property

from exporter.parse.repeatedhour import choose_passes
from exporter.parse.timeformats import BUILT_IN, TimeFormat
from exporter.parse.timestamps import StampReader
from exporter.records import dataclass

# `(?:x|)` and possessive repeats match a third faster in `re` than `(?:x)?` and plain ones.
_LEAD = r"(?:\xef\xbb\xbf|)[ \t]*+"  # Files joined with `cat` have a byte order mark in mid-stream.
_TAGS = r"(?:\(fd:-?\d+\) |)(?:\(pid:(\d++)\) |)(?:\((?:tid:|cid:|bt:|D_)[\w:|]+\) )*+"
_SHADOW = r"\((?:(\d{1,10}+\.\d{1,10}+)|[-\d?]++\.[-\d?]++)\) ?+\((\d++(?:>\d+|))\):"
# The starter of a local job writes two spaces. With one, the job's id is part of the message.
_LOCAL_JOB = r"\(\d++\.\d++\)  "
_SLOT = r"[A-Za-z_][\w-]*+(?<=\d)(?:\[[^\]\n]*\])?: "
_AFTER_STAMP = rf"[ \t]*+{_TAGS}(?:{_SHADOW}|{_LOCAL_JOB}|{_SLOT}|)[ \t]*+"
_LONGEST_JOINED = 4 << 20  # A log that is busier than this shows the clock's step back by itself.

# These are a line's stamp, `(pid:)` tag, shadow's job and pid, and message. All are empty for a line without a header.
Fields = tuple[bytes, bytes, bytes, bytes, bytes]


@cache
def _pattern(formats: tuple[TimeFormat, ...], before: str, after: str) -> re.Pattern[bytes]:
    return re.compile(f"{before}{_LEAD}({'|'.join(form.shape for form in formats)}){after}".encode())


@dataclass(frozen=True)
class Dialect:
    """A dialect is how a host writes its time stamps. A `zone` of None is this machine's."""

    zone: tzinfo | None = None
    custom_formats: tuple[TimeFormat, ...] = ()

    @property
    def formats(self) -> tuple[TimeFormat, ...]:
        return self.custom_formats + BUILT_IN

    @property
    def header(self) -> re.Pattern[bytes]:
        """The pattern for all before the message. Its groups are the `Fields` but the last."""
        return _pattern(self.formats, "", _AFTER_STAMP)

    @property
    def stamps(self) -> re.Pattern[bytes]:
        """The pattern that finds the stamp of each line in a block."""
        return _pattern(self.formats, "(?m)^", "")

    def split(self, lines: list[bytes]) -> list[Fields]:
        """Take many lines apart in one call."""
        return _pattern(self.formats, "", _AFTER_STAMP + r"(.*+)\n|.*+\n").findall(b"\n".join([*lines, b""]))

    def all_stamps(self, block: bytes) -> list[bytes]:
        """This is several times as fast as `stamps`, since `re` can skip from one line break to the next."""
        return _pattern(self.formats, r"\n", "").findall(b"\n" + block)

    def stamp_reader(self, now: float) -> StampReader:
        return StampReader(self.formats, self.zone, now)

    def first_time(self, lines: bytes, now: float) -> float | None:
        reader = self.stamp_reader(now)
        block_times = BlockTimes(self, reader, lines, 0.0)
        times = (block_times.read(found[1], found.start()) for found in self.stamps.finditer(lines))
        return next((time for time in times if time is not None), None)

    def last_header(self, block: bytes, start: int, end: int) -> re.Match[bytes] | None:
        """The header of the last line of `block[start:end]` that has one."""
        if last := self.header.match(block, max(start, block.rfind(b"\n", start, end - 1) + 1), end):
            return last
        reach, stamps = 256, self.stamps
        while True:
            since = max(start, end - reach)
            if found := list(stamps.finditer(block, since, end)):
                return self.header.match(block, found[-1].start(), end)
            if since == start:
                return None
            reach *= 16


def uncut_in_repeated_hour(blocks: Iterable[bytes], dialect: Dialect, now: float) -> Iterator[bytes]:
    """Join blocks that are cut within the repeated hour, since the lines after it can show which pass it was."""
    reader, held = dialect.stamp_reader(now), b""
    for block in blocks:
        held += block
        last = dialect.last_header(held, 0, len(held))
        passes = last and reader.passes(last[1])
        if not (passes and passes.is_ambiguous and len(held) < _LONGEST_JOINED):
            ready, held, block, last = [held], b"", b"", None  # No block is kept while the caller works.
            yield ready.pop()
    if held:
        yield held


class BlockTimes:
    """The times of one block's lines. Its other stamps are read only when one falls in the repeated hour.

    `previous` is the time of the last line before the block, or 0.
    """

    def __init__(self, dialect: Dialect, reader: StampReader, block: bytes, previous: float) -> None:
        self._dialect, self._reader = dialect, reader
        self._block, self._previous = block, previous

    def read(self, stamp: bytes, line_start: int) -> float | None:
        """The time of a stamp in the line that starts at this offset, or None if there is no such date."""
        if (passes := self._reader.passes(stamp)) is None:
            return None
        if not passes.is_ambiguous:
            return passes.first
        starts, times = self._dated_lines
        # The stamp is the line's own, or that of a line glued to it, which follows in the same way as any other.
        return passes.after(times[bisect_right(starts, line_start)])

    @cached_property
    def _dated_lines(self) -> tuple[list[int], list[float]]:
        """The offsets of the lines that have a date, and their times after that of the line before the block."""
        reader = self._dialect.stamp_reader(self._reader.now)
        starts, stamps, last_stamp = [], [], b""
        for found in self._dialect.stamps.finditer(self._block):
            if found[1] != last_stamp and (passes := reader.passes(found[1])):
                starts.append(found.start())
                stamps.append(passes)
                last_stamp = found[1]
        return starts, [self._previous, *choose_passes(stamps, self._previous, reader.now)]
