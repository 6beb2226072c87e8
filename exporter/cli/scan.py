"""`scan`: read the logs once and print the metrics."""

from __future__ import annotations

import sys
import time

from exporter import __version__
from exporter.classify.scanner import engine_name
from exporter.cli.arguments import Call, apply_log_level
from exporter.metrics import catalog
from exporter.metrics.exposition import Part, render
from exporter.metrics.series import Samples, Series
from exporter.scan.logs import StoredLogs


def run(call: Call) -> int:
    settings = call.settings()
    apply_log_level(settings)
    stored = StoredLogs(settings, time.time())
    series = Series(stored.matchers.rules)
    pipelines = stored.for_each_host(stored.read)
    status = stored.finish()
    now = stored.newest
    parts = [
        Part(host.labels, pipeline.samples(series, pipeline.host(host, now), now))
        for host, pipeline in pipelines.items()
    ]
    own: Samples = {
        catalog.BUILD_INFO: {(__version__, engine_name(settings.scanner)): 1},
        catalog.BYTES_READ: {(): stored.inputs.bytes_read},
        catalog.PROBLEMS: {
            ("missing",): len(stored.missing),
            ("unreadable",): len(stored.errors),
            ("no_header",): len(stored.headerless),
            ("limit",): len(stored.overflows),
        }
        | ({("no_logs",): len(stored.inputs.unread)} if stored.inputs.unread else {}),
    }
    sys.stdout.buffer.write(render(series.metrics, parts) + render(catalog.OF_EXPORTER, [Part({}, own)]))
    return status
