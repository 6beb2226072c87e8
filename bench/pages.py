"""Read a metrics page quickly, so that the benchmark takes little of the machine from what it measures."""

from __future__ import annotations

import re


def total(page: bytes, name: str, label: str = "") -> float | None:
    """The sum of a metric's series, of those with this `name="value"` if given, or None if it has none."""
    series = re.findall(rb"\n%s(\{.*\})? (\S+)" % name.encode(), page)
    values = [value for labels, value in series if label.encode() in labels]
    return sum(map(float, values)) if values else None


def series(page: bytes) -> list[bytes]:
    return [line for line in page.splitlines() if line and not line.startswith(b"#")]
