"""`rules`: print the alert rules for this site. It runs where Prometheus does, so it asks nothing of HTCondor."""

from __future__ import annotations

import sys

from exporter.alerts.render import render
from exporter.cli.arguments import Call
from exporter.config.file import read_file


def run(call: Call) -> int:
    config = call.options.get("config")
    given = read_file(config).get("alerts", {}) if config else {}
    sys.stdout.buffer.write(render(given).encode())  # Prometheus reads UTF-8, whatever the terminal's encoding is.
    return 0
