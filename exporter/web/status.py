"""The status page: the report of `diagnose`, live."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

if TYPE_CHECKING:
    from exporter.report.report import Report

_LONGEST_NAME = 253


class StatusPage:
    """`on_host` is told each name that a visitor filters by, so that a pool's next report can include that host."""

    def __init__(
        self,
        report: Callable[[], Report],
        on_host: Callable[[str], None] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._report, self._on_host, self._clock = report, on_host, clock

    def render(self, query: str, *, show_lines: bool) -> bytes:
        # This import is late, so that an exporter whose page nobody opens stays small.
        from exporter.report import html

        asked = parse_qs(query)
        pool, host = (asked.get(key, [""])[0].strip()[:_LONGEST_NAME] for key in ("pool", "host"))
        if host and self._on_host:
            self._on_host(host)
        report = self._report()
        view = html.LiveView(show_lines, self._clock() - report.now, pool, host)
        return html.render(report, view).encode(errors="replace")
