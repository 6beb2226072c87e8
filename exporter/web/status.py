"""The status page: the report of `diagnose`, live.

The imports are late, so that an exporter whose page nobody opens stays small.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

if TYPE_CHECKING:
    from exporter.report.html import View
    from exporter.report.report import Report

_LONGEST_NAME = 253


class StatusPage:
    """`on_host` is told each name that a visitor filters by, so that a pool's next report can include that host."""

    def __init__(
        self,
        report: Callable[[], Report],
        on_host: Callable[[str], None] | None = None,
        clock: Callable[[], float] = time.time,
        *,
        is_of_pool: bool = False,
    ) -> None:
        self._report, self._on_host, self._clock, self.is_of_pool = report, on_host, clock, is_of_pool

    def render(self, query: str, *, show_lines: bool) -> bytes:
        from exporter.report import html

        view = self._view(query, show_lines)
        report = self._report()
        return html.render(report, view, age=self._clock() - report.now).encode(errors="replace")

    def download(self, query: str, *, show_lines: bool) -> tuple[str, bytes]:
        """A file's name, and what the page shows as a report that needs no server."""
        from exporter.diagnose.phrases import local
        from exporter.report import html

        view = self._view(query, show_lines)
        report = self._report()
        name = f"htcondor-{local(report.now, report.zone):%Y-%m-%d-%H%M%S}.html"
        return name, html.render(report, view).encode(errors="replace")

    def gathered(self, query: str, *, show_lines: bool) -> bytes:
        """What the page rests on, for `diagnose`."""
        from exporter.pool.relay import write_pools

        return write_pools(self._report(), self._view(query, show_lines).pool, self._clock, with_lines=show_lines)

    def _view(self, query: str, show_lines: bool) -> View:
        from exporter.report.html import View

        asked = parse_qs(query)
        pool, host, finding = (asked.get(key, [""])[0].strip()[:_LONGEST_NAME] for key in ("pool", "host", "finding"))
        if host and self._on_host:
            self._on_host(host)
        return View(show_lines, pool, host, finding, self.is_of_pool)
