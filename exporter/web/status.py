"""The status page."""

from exporter.pipeline.live import Live


class StatusPage:
    def __init__(self, live: Live) -> None:
        self._live = live

    def render(self, query: str, *, show_lines: bool) -> bytes:
        return b"<!doctype html><title>htcondor-log-exporter</title>"
