"""Describe for `check` where the metrics go."""

from __future__ import annotations

from exporter.config.settings import Settings
from exporter.web.guard import Guard
from exporter.web.textfile import check_textfile


def describe_outputs(settings: Settings) -> list[str]:
    """A line for each output that is configured. Raises UsageError where `serve` would."""
    lines = []
    if path := settings.web.config_file:
        lines.append(f"web configuration: {path}, valid; {Guard(path).policy()}")
    if settings.textfile:
        check_textfile(settings.textfile)
        lines.append(f"textfile: {settings.textfile}")
    if settings.pool.prometheus:
        check_clients(settings)
        lines.append(f"pool: the job {settings.pool.job} of Prometheus, which this check does not ask")
    return lines


def check_clients(settings: Settings) -> None:
    """Raises UsageError for a bad HTTP configuration."""
    if settings.pool.prometheus:
        from exporter.pool.httpconfig import Clients

        Clients.read(settings.pool)
