"""`scan`: read the logs once and print the metrics."""

from __future__ import annotations

import sys
import time

from exporter import __version__
from exporter.classify.scanner import engine_name
from exporter.cli.arguments import Call, apply_log_level
from exporter.metrics import catalog
from exporter.metrics.exposition import Part, render
from exporter.metrics.series import Samples, Series, gauges
from exporter.pipeline.stored.reading import Reading


def run(call: Call) -> int:
    settings = call.settings()
    apply_log_level(settings)
    reading = Reading(settings, time.time())
    series = Series(reading.matchers.rules)
    ledgers = {host: reading.ledger(host) for host in sorted(reading.inputs.hosts)}
    status = reading.finish()
    parts = [
        Part(host.labels, series.counters(ledger) | gauges(ledger, reading.newest)) for host, ledger in ledgers.items()
    ]
    own: Samples = {
        catalog.BUILD_INFO: {(__version__, engine_name(settings.scanner)): 1},
        catalog.BYTES_READ: {(): reading.inputs.bytes_read},
        catalog.PROBLEMS: {("unreadable",): len(reading.inputs.errors), ("no_header",): len(reading.headerless)},
    }
    sys.stdout.buffer.write(render(series.metrics, parts) + render(catalog.OF_EXPORTER, [Part({}, own)]))
    return status
