"""One diagnosis from running exporters, for the command line."""

from __future__ import annotations

import time

from exporter.config.settings import PoolSettings
from exporter.pool.gather import View, ask_all, ask_some, given_targets
from exporter.pool.httpconfig import Clients
from exporter.pool.targets import find_targets
from exporter.report.report import Report


def ask_pool(settings: PoolSettings, since: float) -> Report:
    """Raises ExporterError if Prometheus is to find the exporters, and cannot."""
    clients, view = Clients.read(settings), View(settings.zone, since, time.time)
    if settings.urls:
        return ask_all(given_targets(settings.urls), clients.of_exporters, view)
    targets, warnings = find_targets(settings.prometheus, settings.job, clients.of_prometheus, settings.pool)
    return ask_some(targets, clients.of_exporters, view._replace(warnings=warnings))
