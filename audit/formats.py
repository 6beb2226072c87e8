"""This module turns a printf format into messages that HTCondor could write with it."""

from __future__ import annotations

import re
from collections.abc import Sequence

_CONVERSION = re.compile(r"%[-+#0]*[\d*]*(?:\.[\d*]+)?(?:hh?|ll?|[zjt])?[diouxXeEfgGcsp]")
# Rules tell messages apart by these: an address, a name, a command, an error stack, and the error number.
_VALUES = (
    ("<192.0.2.20:9618>", "111"),
    ("slot1", "0"),
    ("", "2"),
    ("REQUEST_CLAIM", "11"),
    ("ACTIVATE_CLAIM", "28"),
    ("SECMAN:2003:TCP connection to <192.0.2.20:9618> failed.", "-1"),
)
_LEAST_FIXED = 12  # A format with less fixed text than this, such as "%s: %s", fits nearly any message.


def fillings(form: str) -> set[str]:
    return {fill(form, text, number) for text, number in _VALUES}


def fill(form: str, text: str, number: str) -> str:
    return _CONVERSION.sub(lambda found: text if found[0].endswith("s") else number, form).replace("%%", "%")


def fitting(form: str, samples: Sequence[str]) -> list[str]:
    """The result has those samples that the format can produce."""
    pieces = _CONVERSION.split(form.rstrip())
    if len(pieces) == 1 or len("".join(pieces).replace(" ", "")) < _LEAST_FIXED:
        return []
    longest = max(pieces, key=len)
    return [text for text in samples if longest in text and re.fullmatch(".*".join(map(re.escape, pieces)), text)]
