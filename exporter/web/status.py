"""The status page: the report of `diagnose`, live."""

from __future__ import annotations

from urllib.parse import parse_qs

from exporter.pipeline.live.loop import Live
from exporter.pipeline.live.problems import FAILED

_MAX_WARNINGS = 5


class StatusPage:
    def __init__(self, live: Live) -> None:
        self._live = live

    def render(self, query: str, *, show_lines: bool) -> bytes:
        # This import is late, so that an exporter whose page nobody opens stays small.
        from exporter.diagnose import html

        wanted = parse_qs(query).get("host", [""])[0].strip()[:253]
        view = html.LiveView(show_lines, self._warnings(), wanted)
        return html.render(self._live.findings.report(), view).encode(errors="replace")

    def _warnings(self) -> list[str]:
        live = self._live
        # A failed host is missing from the report, so its warning must not be cut off.
        problems = [each.message for each in sorted(live.current_problems(), key=lambda each: each.reason != FAILED)]
        if more := len(problems[_MAX_WARNINGS:]):
            problems[_MAX_WARNINGS:] = [f"{more:,} more like these are in the exporter's own log."]
        if live.fault:
            return [f"This page is out of date: {live.fault}.", *problems]
        return problems if live.ready else ["Still reading what the logs held at start.", *problems]
