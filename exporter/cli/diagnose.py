"""`diagnose`: say what went wrong."""

from __future__ import annotations

import json
import math
import shutil
import sys
import time

from exporter.cli.arguments import Call, apply_log_level
from exporter.cli.progress import reading_bar
from exporter.config.settings import Settings
from exporter.errors import UsageError
from exporter.report import text
from exporter.report.report import Report
from exporter.scan.diagnosis import diagnose
from exporter.scan.logs import StoredLogs

_PIPE_WIDTH, _MAX_WIDTH = 80, 110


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
        _print_text(report)
    return status


def _ask_exporters(settings: Settings, since: float, until: float) -> Report:
    from exporter.pool.ask import ask_pool

    if until != math.inf:
        raise UsageError("running exporters tell of the present, so --until needs log folders")
    return ask_pool(settings.pool, since)


def _print_text(report: Report) -> None:
    encoding = sys.stdout.encoding
    if not sys.stdout.isatty():
        page = "".join(f"{line}\n" for line, _ in text.lines(report, _PIPE_WIDTH))
        sys.stdout.write(page.encode(encoding, errors="replace").decode(encoding))
        return
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for line, style in text.lines(report, max(40, min(shutil.get_terminal_size().columns, _MAX_WIDTH))):
        console.print(line.encode(encoding, errors="replace").decode(encoding), style=style or None)
