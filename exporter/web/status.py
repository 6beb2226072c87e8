"""The status page: the report of `diagnose`, live."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from exporter.pipeline.live.loop import Live
from exporter.pipeline.live.problems import FAILED

if TYPE_CHECKING:
    from exporter.diagnose.report import Report

_FRESH = 2.0  # A report is reused for this many seconds.
_SHARE = 0.1  # Reports take at most this share of the time, however often the page is loaded.
_MAX_WARNINGS = 5


class StatusPage:
    def __init__(self, live: Live, clock: Callable[[], float] = time.time) -> None:
        self._live, self._clock = live, clock
        self._making = threading.Lock()
        self._report: Report | None = None
        self._good_until = -math.inf

    def render(self, query: str, *, show_lines: bool) -> bytes:
        # This import is late, so that an exporter whose page nobody opens stays small.
        from exporter.diagnose import html

        wanted = parse_qs(query).get("host", [""])[0].strip()[:253]
        view = html.LiveView(show_lines, self._warnings(), wanted)
        return html.render(self._current_report(), view).encode(errors="replace")

    def _current_report(self) -> Report:
        from exporter.pipeline.diagnosis import diagnose_live

        with self._making:
            now = self._clock()
            if self._report is None or not self._report.now <= now < self._good_until:
                self._report = diagnose_live(self._live, now)
                self._good_until = now + max(_FRESH, (self._clock() - now) / _SHARE)
            return self._report

    def _warnings(self) -> list[str]:
        live = self._live
        # A failed host is missing from the report, so its warning must not be cut off.
        problems = [each.message for each in sorted(live.current_problems(), key=lambda each: each.reason != FAILED)]
        if more := len(problems[_MAX_WARNINGS:]):
            problems[_MAX_WARNINGS:] = [f"{more:,} more like these are in the exporter's own log."]
        if live.fault:
            return [f"This page is out of date: {live.fault}.", *problems]
        return problems if live.ready else ["Still reading what the logs held at start.", *problems]
