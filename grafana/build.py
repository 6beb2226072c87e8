"""The dashboards as JSON."""

from __future__ import annotations

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana import health, host, pool

FOLDER = Path(__file__).parent / "dashboards"


def documents() -> dict[str, str]:
    """By file name."""
    boards = {"pool.json": pool.build(), "host.json": host.build(), "exporter.json": health.build()}
    return {name: json.dumps(board, cls=JSONEncoder, indent=2, sort_keys=True) + "\n" for name, board in boards.items()}
