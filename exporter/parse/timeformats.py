"""The shapes of time stamp that HTCondor writes, as regular expressions with one named group a field."""

from __future__ import annotations

import re
from typing import NamedTuple


class TimeFormat(NamedTuple):
    name: str
    pattern: str

    @property
    def shape(self) -> str:
        """The pattern without its groups, for use inside the header's."""
        return re.sub(r"\(\?P<\w+>", "(?:", self.pattern)


_CLOCK = r"(?P<hour>\d{1,2}+):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9})|)"
_OFFSET = r"Z|[+-]\d\d(?::?\d\d)?"
_ZONE = r"(?: (?P<zone>UTC|GMT|[CEW]ET|MSK|[A-Z]{1,3}[DS]T)(?!\S))?"

STOCK = (
    TimeFormat("month/day/year", rf"(?P<month>\d{{1,2}}+)/(?P<day>\d{{1,2}}+)/(?P<year>\d\d(?:\d\d|)) {_CLOCK}"),
    TimeFormat("month/day, no year", rf"(?P<month>\d\d?)/(?P<day>\d\d?) {_CLOCK}"),
    TimeFormat("epoch seconds", r"(?P<epoch>\d{10})(?:\.(?P<fraction>\d{1,9}))?(?!\S)"),
    TimeFormat("(epoch seconds)", r"\((?P<epoch>\d{10})\)"),
)
# The usual choices for DEBUG_TIME_FORMAT need no setting.
BUILT_IN = (
    *STOCK,
    TimeFormat(
        "ISO 8601",
        rf"(?P<year>\d{{4}})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T ]{_CLOCK}"
        rf"(?: ?(?P<offset>{_OFFSET})(?![a-z]))?{_ZONE}",
    ),
    TimeFormat(
        "month name",
        rf"(?:[A-Z][a-z][a-z] )?(?P<name>[A-Z][a-z][a-z]) +(?P<day>\d\d?) {_CLOCK}{_ZONE}"
        r"(?: (?P<year>20\d\d)(?!\S))?",
    ),
)

_SHORTHANDS = {
    "F": "%Y-%m-%d",
    "T": "%H:%M:%S",
    "X": "%H:%M:%S",
    "R": "%H:%M",
    "D": "%m/%d/%y",
    "x": "%m/%d/%y",
    "r": "%I:%M:%S %p",
    "c": "%a %b %e %H:%M:%S %Y",
}
_NUMBER = r"[ \d]?\d"
_FIELDS = {
    "Y": ("year", r"\d{4}"),
    "y": ("year", r"\d\d"),
    "m": ("month", _NUMBER),
    "j": ("day_of_year", r"\d{3}"),
    "M": ("minute", _NUMBER),
    "S": ("second", r"\d\d"),
    "s": ("epoch", r"\d{10}"),
    "z": ("offset", _OFFSET),
    "Z": ("zone", r"[A-Z]{3,5}|[+-]\d+|[A-Z][\w. ]+? Time"),
    "B": ("name", r"[A-Za-z]{3,9}"),
    **dict.fromkeys("bh", ("name", r"[A-Za-z]{3}")),
    **dict.fromkeys("de", ("day", _NUMBER)),
    **dict.fromkeys("HIkl", ("hour", _NUMBER)),
    **dict.fromkeys("pP", ("half", r"[AaPp][Mm]")),
}
_FILLERS = {"%": "%", "t": r"\t", "a": "[A-Za-z]{3}", "A": "[A-Za-z]{6,9}", **dict.fromkeys("CGgUVWuw", r"\d{1,4}")}


def from_strftime(setting: str) -> TimeFormat:
    """Translate a `DEBUG_TIME_FORMAT`. Raises ValueError if its stamps cannot be read back."""
    written = setting.strip().strip('"').strip()
    expanded = re.sub(r"%(.)", lambda code: _SHORTHANDS.get(code[1], code[0]), written)
    seen: set[str] = set()

    def translate(token: re.Match[str]) -> str:
        code = token[1]
        if code is None:
            return re.escape(token[0])
        if code in _FILLERS:
            return _FILLERS[code]
        if code not in _FIELDS:
            raise ValueError(f"%{code} is not a strftime code that can be read back")
        field, digits = _FIELDS[code]
        group = "?:" if field in seen else f"?P<{field}>"
        seen.add(field)
        if field == "second":
            return rf"({group}{digits})(?:\.\d{{3,4}}(?![.\d]))?"  # D_SUB_SECOND appends a fraction.
        return f"({group}{digits})"

    pattern = re.sub(r"%[-_0#EO]?(.)|.", translate, expanded)
    if "epoch" not in seen and not {"hour", "minute"} <= seen:
        raise ValueError("it has no time of day (%H:%M or %s)")
    return TimeFormat(written, pattern)
