"""Ask Prometheus what Grafana would when a dashboard opens."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from urllib.parse import urlencode

from bench.figures import Figure, rounded
from bench.process import ROOT, BenchError
from bench.servers import Prometheus

_STEP = 60  # Grafana takes this for the dashboards' default range.


def loads(prometheus: Prometheus, what: str, host: str, seconds: int) -> Iterator[Figure]:
    """The queries go one after another, over the last `seconds`. Folded rows ask nothing."""
    for path in sorted((ROOT / "grafana" / "dashboards").glob("*.json")):
        board, now = json.loads(path.read_text()), int(time.time())
        values = {each["name"]: each.get("allValue") or host for each in board["templating"]["list"]}
        values |= {"__range": f"{seconds}s", "__interval": f"{_STEP}s", "__interval_ms": str(1000 * _STEP)}
        values |= {"__rate_interval": "120s", "__to": str(1000 * now)}
        queries = [(panel["title"], target) for panel in board["panels"] for target in panel.get("targets", ())]
        queries += [(each["name"], each) for each in board["annotations"]["list"] if each["enable"]]
        times = [
            (_seconds(prometheus, _filled(each["expr"], values), now - seconds, now, each.get("instant", False)), title)
            for title, each in queries
        ]
        slowest, title = max(times)
        detail = f'{len(times)} queries, the slowest {rounded(slowest)} s for "{title}"'
        yield Figure(f"{what}: the dashboard `{path.stem}`", f"{rounded(sum(each for each, _ in times))} s ({detail})")


def _filled(query: str, values: dict[str, str]) -> str:
    return re.sub(r"\$([a-z_]+)", lambda name: values[name[1]], query)


def _seconds(prometheus: Prometheus, query: str, start: int, end: int, is_instant: bool) -> float:
    path, times = ("query", {"time": end}) if is_instant else ("query_range", {"start": start, "end": end})
    began = time.perf_counter()
    status, body = prometheus.request(
        f"/api/v1/{path}", body=urlencode({"query": query, "step": _STEP, **times}).encode()
    )
    if status != 200:
        raise BenchError(f"a dashboard's query failed with {body.decode()[:200]}: {query[:200]}")
    return time.perf_counter() - began
