"""An outage's hosts as Prometheus sees them: their past, and one scrape target each."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bench import remotewrite
from bench.outage import MANAGER, ROLES, SUBMITTER, WORKER, Outage, Series
from bench.servers import Prometheus

JOB = "htcondor-log"
# A role's series are written once, for this host. A name of the same length can then take its place.
_ANY_HOST = "########"


def host_names(workers: int) -> list[str]:
    counts = {MANAGER: 1, SUBMITTER: 1, WORKER: workers}
    return [f"{role}{number:06}" for role, count in counts.items() for number in range(count)]


def write_past(prometheus: Prometheus, outage: Outage, hosts: list[str], seconds: int) -> None:
    encoded = {}
    for role in ROLES:
        past = outage.past(role, seconds)
        past["up", ()] = [(at, 1) for at, _ in max(past.values(), key=len)]
        encoded[role] = b"".join(
            remotewrite.encode({"__name__": series[0], **_labels(series), **_target_labels(_ANY_HOST)}, samples)
            for series, samples in past.items()
        )
    for host in hosts:
        remotewrite.send(prometheus, _rename(encoded[host[:2]], host))


@contextmanager
def serving(outage: Outage, hosts: list[str]) -> Iterator[dict[str, object]]:
    """Gives the scrape job."""

    @lru_cache(len(ROLES))
    def page(role: str, _second: int) -> bytes:
        return "".join(_line(series, value) for series, value in outage.present(role)).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            host = self.path.removeprefix("/")
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(_rename(page(host[:2], int(time.time())), host))

        def log_message(self, *_: object) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        targets = [
            {"targets": [address], "labels": {**_target_labels(host), "__metrics_path__": f"/{host}"}} for host in hosts
        ]
        try:
            yield {"job_name": JOB, "static_configs": targets}
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, *_: object) -> None:
        """A scrape that Prometheus gave up shows in `up`."""


def _target_labels(host: str) -> dict[str, str]:
    return {"job": JOB, "instance": f"{host}:19618", "pool": "main"}


def _labels(series: Series) -> dict[str, str]:
    return {name: _ANY_HOST if name == "host" else value for name, value in series[1]}


def _line(series: Series, value: float) -> str:
    labels = ",".join(f'{name}="{text}"' for name, text in _labels(series).items())
    return f"{series[0]}{{{labels}}} {value}\n"


def _rename(text: bytes, host: str) -> bytes:
    return text.replace(_ANY_HOST.encode(), host.encode())
