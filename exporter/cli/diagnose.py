"""`diagnose`: say what went wrong."""

from __future__ import annotations

import json
import math
import sys
import time
from functools import partial

from exporter.cli.arguments import Call, apply_log_level
from exporter.cli.progress import reading_bar
from exporter.cli.terminal import print_lines
from exporter.config.settings import Settings
from exporter.errors import UsageError
from exporter.report import text
from exporter.report.report import Report
from exporter.scan.diagnosis import diagnose
from exporter.scan.logs import StoredLogs


def run(call: Call) -> int:
    settings = call.settings()
    apply_log_level(settings)
    now = time.time()
    since, until = call.period(settings, now)
    if call.paths and "prometheus" in call.flags:
        raise UsageError("give either log folders, or exporters' URLs, or --prometheus")
    if settings.pool.urls or (settings.pool.prometheus and not call.paths):
        report = _ask_exporters(settings, since, until)
        status = int(not report.hosts and bool(report.unanswered))
    else:
        stored = StoredLogs(settings, now, number_lines=True)
        with reading_bar(stored):
            report = diagnose(stored, since, until)
        status = stored.finish()
    form = call.options.get("format", "text")
    if form == "json":
        print(json.dumps(report.as_json(), indent=2))
    elif form == "html":
        from exporter.report.html import render

        sys.stdout.buffer.write(render(report).encode())
    else:
        print_lines(partial(text.lines, report))
    return status


def _ask_exporters(settings: Settings, since: float, until: float) -> Report:
    from exporter.pool.ask import ask_pool

    if until != math.inf:
        raise UsageError("running exporters tell of the present, so --until needs log folders")
    return ask_pool(settings.pool, since)
