"""`diagnose` on a large pool of which half is dead, through a real Prometheus and with every URL given."""

from __future__ import annotations

import json
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bench.figures import Figure, at_most
from bench.process import BenchError, exporter, measure
from bench.rig import Rig
from bench.servers import Exporter, Prometheus
from bench.targets import JOB, host_names
from bench.workloads import RECORDINGS

_ANY_HOST = "########"
_STATE = "/api/v1/state"


def run(rig: Rig) -> Iterator[Figure]:
    hosts = host_names(rig.sizes.workers)
    what, dead = f"`diagnose` of {len(hosts):,} exporters, half of them dead", set(hosts[2::2])
    if rig.prometheus is None:
        yield Figure(what, "Prometheus is missing: install it, or give --prometheus")
        return
    with _serving(_answers(rig)) as living, _unplugged() as gone:
        places = {host: gone if host in dead else living for host in hosts}
        targets = [
            {"targets": [place], "labels": {"instance": f"{host}:19618", "__metrics_path__": f"/{host}/metrics"}}
            for host, place in places.items()
        ]
        job = {"job_name": JOB, "scrape_interval": "15s", "scrape_timeout": "5s", "static_configs": targets}
        with Prometheus(rig.prometheus, rig.new_path(), {"scrape_configs": [job]}) as prometheus:
            prometheus.wait_ready()
            prometheus.wait_until("every scrape", lambda: prometheus.query(f"count(up) == {len(hosts)}"), pause=1)
            yield _timed(f"{what}: through Prometheus", len(dead), "--prometheus", f"http://{prometheus.address}")
        yield _timed(f"{what}: every URL given", len(dead), *(f"http://{places[host]}/{host}" for host in hosts))


def _timed(what: str, dead: int, *arguments: str) -> Figure:
    done = measure(exporter("diagnose", "--format", "json", *arguments))
    read = json.loads(done.output)["read"]
    if len(read["unanswered"]) < dead or not read["hosts"]:
        raise BenchError(f"diagnose names {len(read['unanswered'])} exporters as dead, and {dead} are")
    detail = f"{len(read['hosts']):,} answered, and {len(read['unanswered']):,} were named as not answering"
    return at_most(what, done.seconds, 10, "s", detail)


def _answers(rig: Rig) -> dict[tuple[str, str], bytes]:
    """What real exporters say of a recorded outage, for each role and route. Prometheus needs only the daemons."""
    answers = {}
    for role in ("cm", "ap", "ep"):
        with Exporter(rig.new_path(), "--host", _ANY_HOST, RECORDINGS / "stock-collector-off" / role) as server:
            server.wait_ready()
            lines = server.request("/metrics")[1].splitlines(keepends=True)
            answers[role, "/metrics"] = b"".join(line for line in lines if line.startswith(b"htcondor_log_daemon_up"))
            answers[role, _STATE] = server.request(_STATE)[1]
    return answers


@contextmanager
def _serving(answers: dict[tuple[str, str], bytes]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            _, host, route = self.path.split("/", 2)
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(answers[host[:2], f"/{route}"].replace(_ANY_HOST.encode(), host.encode()))

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 2048

        def handle_error(self, *_: object) -> None:
            """A request that was given up shows in the report."""

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def _unplugged() -> Iterator[str]:
    """The kernel drops what comes to a port whose queue is full, as a dead machine does."""
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener:
        host, port = listener.getsockname()
        with socket.create_connection((host, port)):
            yield f"{host}:{port}"
