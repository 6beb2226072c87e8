"""The status page: the report of `diagnose`, live."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

if TYPE_CHECKING:
    from exporter.diagnose.report import Report

_LONGEST_NAME = 253


class StatusPage:
    """`on_host` is told each name that a visitor filters by, so that a pool's next report can include that host."""

    def __init__(self, report: Callable[[], Report], on_host: Callable[[str], None] | None = None) -> None:
        self._report, self._on_host = report, on_host

    def render(self, query: str, *, show_lines: bool) -> bytes:
        # This import is late, so that an exporter whose page nobody opens stays small.
        from exporter.diagnose import html

        host = parse_qs(query).get("host", [""])[0].strip()[:_LONGEST_NAME]
        if host and self._on_host:
            self._on_host(host)
        report = self._report()
        return html.render(report, html.LiveView(show_lines, report.warnings, host)).encode(errors="replace")
