"""Read a metrics page quickly, so that the benchmark takes little of the machine from what it measures."""

from __future__ import annotations

import re


def total(page: bytes, name: str) -> float | None:
    """The sum of a metric's series, or None if it has none."""
    values = re.findall(rb"\n%s(?:\{.*\})? (\S+)" % name.encode(), page)
    return sum(map(float, values)) if values else None


def series(page: bytes) -> list[bytes]:
    return [line for line in page.splitlines() if line and not line.startswith(b"#")]
