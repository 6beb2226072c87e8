"""The dashboards as JSON."""

from __future__ import annotations

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana import health, host, jobs, pool

FOLDER = Path(__file__).parent / "dashboards"


def documents() -> dict[str, str]:
    """By file name."""
    boards = {"pool": pool.build(), "jobs": jobs.build(), "host": host.build(), "exporter": health.build()}
    texts = {name: json.dumps(board, cls=JSONEncoder, indent=2, sort_keys=True) for name, board in boards.items()}
    return {f"{name}.json": f"{text}\n" for name, text in texts.items()}
