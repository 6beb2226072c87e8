"""`backfill`: print the logs' history as OpenMetrics, for `promtool tsdb create-blocks-from openmetrics`."""

from __future__ import annotations

import logging
import math
import sqlite3
import sys
import time
from contextlib import closing
from datetime import datetime

from exporter.cli.arguments import Call, apply_log_level
from exporter.cli.progress import LARGE, progress_bar, reading_bar
from exporter.config.settings import DEFAULT_JOB, DEFAULT_PORT, Settings
from exporter.errors import ExporterError, UsageError
from exporter.metrics.history import History
from exporter.metrics.series import Series
from exporter.scan.backfill import replay
from exporter.scan.logs import StoredLogs

_AHEAD = 400 * 86400  # a stamp beyond this is damage, and must not stretch the output to its date
_HUGE = 2 << 30
log = logging.getLogger(__name__)


def run(call: Call) -> int:
    settings = call.settings()
    apply_log_level(settings)
    now, step = time.time(), call.options.get("step", 60)
    since, until = call.period(settings, now)
    steps = range(math.ceil(max(since, 0) / step) * step, int(min(until, now + _AHEAD)) + 1, step)
    if not steps:
        raise UsageError("no step lies between --since and --until; widen them, or shorten --step")
    stored = StoredLogs(settings, now)
    series = Series(stored.matchers.rules)
    given = dict(call.options.get("label", ()))
    if taken := given.keys() & {"host", "installation", *(name for metric in series.metrics for name in metric.labels)}:
        raise UsageError(f"--label {min(taken)} is one of the metrics' own labels; choose another name")
    labels = {
        host: {"job": DEFAULT_JOB, "instance": f"{host.name}:{DEFAULT_PORT}", **given, **host.labels}
        for host in stored.inputs.hosts
    }
    try:
        with closing(History(series.metrics, step)) as history:
            with reading_bar(stored):
                last = replay(stored, series, history, labels, steps)
            status, written = stored.finish(), 0
            size = history.size(last)
            _warn_of_size(size, history.first_step, settings)
            with progress_bar("Writing", size, wanted=size > LARGE and not sys.stdout.isatty()) as show:
                for text in history.write(last):
                    sys.stdout.buffer.write(text)
                    show(written := written + len(text))
    except sqlite3.Error as error:
        raise ExporterError(f"cannot use a temporary file: {error}; point TMPDIR at a folder with room") from None
    return status


def _warn_of_size(size: int, first_step: int, settings: Settings) -> None:
    if not size:
        log.warning("the logs have no lines for this time, so there are no samples; check --since and --until")
    elif size > _HUGE:
        day = datetime.fromtimestamp(first_step, settings.zone).date()
        log.warning(
            "the history begins on %s and takes %.0f GB; for less, give --since or a longer --step", day, size / 1e9
        )
