"""What the routes show of a `serve` that has no logs of its own, and only the page of a pool."""

from __future__ import annotations

import threading

from exporter import __version__
from exporter.classify.scanner import engine_name
from exporter.config.settings import Settings
from exporter.metrics import catalog
from exporter.metrics.exposition import Part, render
from exporter.metrics.series import Samples


class NoLogs:
    """It stands in for `Live`. If it is scraped as a host's exporter, its 0 followed files raise an alert."""

    ready, fault = True, ""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.config_ok = settings, True

    def reload(self, settings: Settings) -> threading.Event:
        self.settings, applied = settings, threading.Event()
        applied.set()
        return applied

    def page(self, *, openmetrics: bool = False) -> bytes:
        samples: Samples = {catalog.READY: {(): 1}, catalog.HEALTHY: {(): 1}, catalog.CONFIG_OK: {(): self.config_ok}}
        samples[catalog.FILES] = {(): 0}
        samples[catalog.BUILD_INFO] = {(__version__, engine_name(self.settings.scanner)): 1}
        return render(catalog.OF_EXPORTER, [Part({}, samples)], openmetrics=openmetrics)
