"""The one reader of time spans, such as 3m45s. It must run on the standard library of Python 3.9, for pool_targets."""

import re

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_SPAN = "".join(rf"(?:(\d{{1,9}}(?:\.\d+)?) ?{unit} ?)?" for unit in _UNITS)


def seconds(text: str) -> float:
    """Numbers with units, from the largest to the smallest. Only 0 needs no unit."""
    found = re.fullmatch(_SPAN, "0s" if text == "0" else text, re.ASCII)
    if not text or not found:
        raise ValueError(f"{text!r} is not a time span; write one such as 100ms or 1s")
    return sum(float(found[at] or 0) * unit for at, unit in enumerate(_UNITS.values(), 1))


def whole_seconds(text: str) -> int:
    """A span in whole days, hours, minutes and seconds, which Prometheus reads alike."""
    try:
        if not re.search(r"\.|[mun]s", text):
            return int(seconds(text))
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a time span; write one such as 30m, 3m45s, 12h or 3d")
