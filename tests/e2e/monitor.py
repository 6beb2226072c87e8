"""Prometheus, Alertmanager and a webhook receiver, on a machine that has a cable to every pool.

That machine's loopback is its own, so the shipped rules and Alertmanager configuration run as they are.
"""

from __future__ import annotations

import json
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tests.e2e.machine import Machine, mounts
from tests.e2e.pool import EXPORTER_PORT, Pool
from tests.support import ROOT

_DEPLOY, _WORK, _SITE = "/mnt", "/srv", "/opt"  # where the machine sees deploy/, its own folder and the exporter
_ROUTES = "alertmanager/alertmanager.yml"
_EXPORTER = ("env", f"PYTHONPATH={_SITE}", "python3", "-m", "exporter")
INTERVAL = 30
_PROMETHEUS, _ALERTMANAGER = "127.0.0.1:9090", "127.0.0.1:9093"
STATUS_URL = f"http://127.0.0.1:{EXPORTER_PORT}/"


class Notice(NamedTuple):
    """One alert of one webhook call."""

    time: float
    receiver: str
    status: str
    labels: dict[str, str]
    annotations: dict[str, str]


def fetch(url: str) -> bytes:
    """Call it in a thread on the monitor's network."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=60) as response:
        return bytes(response.read())


class Monitor:
    """`tree` has the programs, and `site` the exporter, which serves the page of all pools."""

    def __init__(self, tree: Path, site: Path, work: Path, pools: dict[str, Pool]) -> None:
        self._tree, self._site, self._work, self._pools = tree, site, work, pools
        self._cleanup = ExitStack()
        self.notices: list[Notice] = []

    def __enter__(self) -> Monitor:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self) -> None:
        work = self._work
        work.mkdir()
        binds = {_DEPLOY: ROOT / "deploy", _WORK: work, _SITE: self._site}
        machine = self.machine = Machine(mounts(self._tree, binds), self._tree)
        self._cleanup.callback(machine.close)
        self._inside = self._cleanup.enter_context(machine.thread())
        for pool in self._pools.values():
            pool.attach(machine)
        self._receive()
        machine.spawn(
            "prometheus-alertmanager",
            f"--config.file={_DEPLOY}/{_ROUTES}",
            f"--storage.path={_WORK}/alertmanager",
            f"--web.listen-address={_ALERTMANAGER}",
            "--cluster.listen-address=",
            log=work / "alertmanager.out",
        )
        settings = {"prometheus": f"http://{_PROMETHEUS}", "alerts": {"status_url": STATUS_URL}}
        (work / "config.yaml").write_text(yaml.safe_dump(settings))
        (work / "rules.yml").write_text(machine.run(*_EXPORTER, "rules", "--config", f"{_WORK}/config.yaml"))
        machine.spawn(*_EXPORTER, "serve", "--config", f"{_WORK}/config.yaml", log=work / "exporter.out")
        (work / "prometheus.yml").write_text(yaml.safe_dump(self._configuration()))
        machine.spawn(
            "prometheus",
            f"--config.file={_WORK}/prometheus.yml",
            f"--storage.tsdb.path={_WORK}/prometheus",
            f"--web.listen-address={_PROMETHEUS}",
            log=work / "prometheus.out",
        )

    def is_ready(self) -> bool:
        try:
            return all(self._get(f"{address}/-/ready") for address in (_PROMETHEUS, _ALERTMANAGER))
        except OSError:
            return False

    def query(self, expression: str) -> list[tuple[dict[str, str], float]]:
        found = self._api("query?" + urllib.parse.urlencode({"query": expression}))["result"]
        return [(each["metric"], float(each["value"][1])) for each in found]

    def spells(self, expression: str, since: float) -> Iterator[tuple[dict[str, str], float, float]]:
        """The labels, start and end of each unbroken stretch for which the expression had a value."""
        step = 5
        span = {"query": expression, "start": int(since), "end": int(time.time()), "step": step}
        for series in self._api("query_range?" + urllib.parse.urlencode(span))["result"]:
            times = {when for when, _ in series["values"]}
            starts, ends = (sorted(when for when in times if when + side not in times) for side in (-step, step))
            yield from ((series["metric"], start, end + step) for start, end in zip(starts, ends, strict=True))

    def versions(self) -> str:
        alertmanager = json.loads(self._get(f"{_ALERTMANAGER}/api/v2/status"))["versionInfo"]
        return f"Prometheus {self._api('status/buildinfo')['version']}, Alertmanager {alertmanager['version']}"

    def follow(self, link: str) -> str:
        """The page that a link leads to, once its exporter has asked the pool."""
        return self._get(link.removeprefix("http://")).decode()

    def findings(self, pool: str) -> list[dict[str, Any]]:
        """What `diagnose` finds in that pool now."""
        asked = ("--prometheus", f"http://{_PROMETHEUS}", "--pool", pool, "--format", "json")
        # Its status says whether it found something.
        told = self.machine.run(*_EXPORTER, "diagnose", *asked, check=False)
        (self._work / f"{pool}.json").write_text(told)
        return list(json.loads(told)["findings"])

    def rule_errors(self) -> list[str]:
        rules = [rule for group in self._api("rules")["groups"] for rule in group["rules"]]
        return [f"{rule['name']}: {rule['lastError']}" for rule in rules if rule.get("lastError")]

    def _api(self, path: str) -> Any:
        return json.loads(self._get(f"{_PROMETHEUS}/api/v1/{path}"))["data"]

    def _get(self, address: str) -> bytes:
        return self._inside.submit(fetch, f"http://{address}").result()

    def _configuration(self) -> dict[str, Any]:
        targets = [
            {
                "targets": [f"{pool.address(host)}:{EXPORTER_PORT}"],
                "labels": {"pool": name, "instance": f"{pool.name(host)}:{EXPORTER_PORT}"},
            }
            for name, pool in self._pools.items()
            for host in pool.hosts
        ]
        return {
            "global": {"scrape_interval": f"{INTERVAL}s", "evaluation_interval": f"{INTERVAL}s"},
            "rule_files": [f"{_WORK}/rules.yml"],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [_ALERTMANAGER]}]}]},
            "scrape_configs": [{"job_name": "htcondor-log", "static_configs": targets}],
        }

    def _receive(self) -> None:
        """Listen wherever the shipped configuration sends its webhooks."""
        notices, record = self.notices, self._work / "webhooks.jsonl"

        class Hook(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                call, now = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), time.time()
                for alert in call["alerts"]:
                    notices.append(
                        Notice(now, call["receiver"], alert["status"], alert["labels"], alert["annotations"])
                    )
                with record.open("a") as file:
                    print(json.dumps({"time": now, **call}), file=file)
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        receivers = yaml.safe_load((ROOT / "deploy" / _ROUTES).read_text())["receivers"]
        urls = [hook["url"] for receiver in receivers for hook in receiver.get("webhook_configs", ())]
        for port in {urllib.parse.urlsplit(url).port or 80 for url in urls}:
            server = self._inside.submit(ThreadingHTTPServer, ("127.0.0.1", port), Hook).result()
            self._cleanup.callback(server.server_close)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self._cleanup.callback(server.shutdown)
