"""Join a quotation's later lines to its first, so that they pass for no message of their own.

HTCondor writes a message in one piece, and prints the line breaks in it as they are. A line after a quotation's first
belongs to it in these cases:

- It comes before the quotation's ending.
- It follows the first line, the ending or another such line, and the daemon cannot have begun a message with it.

Only the next lines can tell, so the end of a block may be held until they come, or until the log has gone quiet.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable

from exporter.classify.matcher import Matcher
from exporter.classify.processes import WINDOW
from exporter.classify.quotations import Quotation, built_in_quotations
from exporter.parse.header import Dialect
from exporter.parse.secrets import cut_secrets
from exporter.parse.timestamps import StampReader
from exporter.records import dataclass

MAX_QUOTED = 160 << 10  # On Linux one argument, and so the reason given to `condor_hold`, has at most 128 KiB.
_KEPT = 1536  # A joined message keeps so many bytes at either end, so that a rule's pattern reaches its ending.


@dataclass
class LaterLinesState:
    held: bytes = b""  # These lines begin with a quotation whose end is not yet known. Their secrets are cut.
    file: str = ""
    serial: int = 0
    line: int = 0
    # The schedd logs a reason with line breaks three times, and only the first two always have an ending. So the
    # third is known by the checksum of its last line. `echo_time` is when the second was logged.
    echo: int = 0
    echo_time: float = 0.0


def can_follow(header: re.Match[bytes], before: re.Match[bytes], stamps: StampReader) -> bool:
    """Whether the daemon can have written this header next after the other: in the same form, and no earlier."""
    if bool(header[2]) != bool(before[2]):
        return False
    if header[1] == before[1]:
        return True
    time, earlier = stamps.passes(header[1]), stamps.passes(before[1])
    return time is not None and (earlier is None or time.second >= earlier.first - WINDOW)


class LaterLines:
    def __init__(
        self,
        state: LaterLinesState,
        matcher: Matcher,
        dialect: Dialect,
        stamps: StampReader,
        max_line: int,
    ) -> None:
        self._state, self._matcher = state, matcher
        self._stamps, self._max_line = stamps, max_line
        self._match_header: Callable[..., re.Match[bytes] | None] = dialect.header.match
        self._quotation_of, self._has_ending = built_in_quotations().of, built_in_quotations().match_with_ending

    def join(self, block: bytes, openings: list[int], *, is_last: bool) -> bytes:
        """The block without what is now held. Joined lines leave empty ones in their place.

        `openings` are offsets in the lines that may begin a quotation.
        """
        pieces: list[bytes] = []
        copied_to = end = 0
        for hit in openings:
            if hit < end:
                continue
            start, end = block.rfind(b"\n", 0, hit) + 1, block.find(b"\n", hit) + 1
            header = self._match_header(block, start, end)
            # Nearly always the next line has the same header, and few quotations could go on beyond that.
            if not header or (block.startswith(header[0], end) and not self._has_ending(block, header.end(), end)):
                continue
            if not (quotation := self._quotation_of(block[header.end() : end])):
                continue
            following = not quotation.ending and self._match_header(block, end)
            if following and can_follow(following, header, self._stamps):
                continue
            lines, count = self._walk(block, header, quotation, is_last)
            if count is None:
                self._state.held = b"\n".join([*lines, b""])
                return b"".join([*pieces, block[copied_to:start]])
            if count > 1:
                for _ in range(count - 1):
                    end = block.find(b"\n", end) + 1
                pieces += block[copied_to:start], _joined(lines[:count]), b"\n" * count
                copied_to = end
        return b"".join([*pieces, block[copied_to:]]) if pieces else block

    def _walk(
        self, block: bytes, first: re.Match[bytes], quotation: Quotation, is_last: bool
    ) -> tuple[list[bytes], int | None]:
        """The lines that were looked at, and how many of them are the message, or None if the block is too short."""
        state, time = self._state, self._time(first)
        echo = state.echo if quotation.ending and abs(time - state.echo_time) <= WINDOW else None
        is_patient = quotation.always_ends or echo is not None
        lines: list[bytes] = []
        at, size, count, is_open, last_words = first.start(), 0, 1, bool(quotation.ending), b""
        while at < len(block) and size <= MAX_QUOTED:
            end = block.find(b"\n", at)
            words, ending = _split_ending(block[at:end][: self._max_line], quotation)
            lines.append(line := words + ending)
            at, size = end + 1, size + len(line) + 1
            if len(lines) > 1:
                header = self._match_header(line)
                if header and can_follow(header, first, self._stamps):
                    # The daemon can have written this line. Only an ending that is yet to come could show otherwise.
                    is_late = header[2] == first[2] and abs(self._time(header) - time) > WINDOW
                    if not is_open or (is_late and not is_patient) or self._has_own_ending(line, header, ending):
                        break
                elif len(lines) == 2 and not header and self._matcher.read(line, headerless=True):
                    if not is_open:  # A crash has no header either, and can follow any message.
                        break
                elif count == len(lines) - 1:
                    count += 1
            if ending or (is_open and len(lines) > 1 and _checksum(line) == echo):
                count, is_open, last_words = len(lines), False, words if len(lines) > 1 else b""
        else:
            if size <= MAX_QUOTED and not is_last:
                return lines, None
        if quotation.ending:
            is_echoed = quotation.always_ends and last_words
            state.echo, state.echo_time = (_checksum(last_words), time) if is_echoed else (0, 0.0)
        return lines, count

    def _has_own_ending(self, line: bytes, header: re.Match[bytes], ending: bytes) -> bool:
        """Whether the line begins another quotation, to which this or a later ending would belong."""
        other = self._quotation_of(line[header.end() :])
        return bool(other and (other.ending or ending))

    def _time(self, header: re.Match[bytes]) -> float:
        passes = self._stamps.passes(header[1])
        return passes.first if passes else 0.0


def _split_ending(line: bytes, quotation: Quotation) -> tuple[bytes, bytes]:
    """The line without its secrets, and apart from that its ending, which the cutting of a secret could take along."""
    found = quotation.ending and quotation.ending.search(line)
    return (cut_secrets(line[: found.start()]), found[0]) if found else (cut_secrets(line), b"")


def _checksum(line: bytes) -> int:
    return zlib.crc32(line.rstrip())


def _joined(lines: list[bytes]) -> bytes:
    text = b" ".join(filter(None, map(bytes.strip, lines)))
    return text if len(text) <= 2 * _KEPT else b"%b ... %b" % (text[:_KEPT], text[-_KEPT:])
