"""Real servers on loopback: the exporter's `serve`, mtail and Prometheus."""

from __future__ import annotations

import gzip
import json
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from bench.process import ENVIRONMENT, MIB, ROOT, BenchError, exporter

PATIENCE = 1800.0
SCRAPE_INTERVAL = 30
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_AS_PROMETHEUS = {"Accept": "application/openmetrics-text;version=1.0.0", "Accept-Encoding": "gzip"}


class Server:
    """A context manager. The command gets a flag that gives it a free port."""

    def __init__(self, command: Sequence[object], work: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as holder:
            self.address = f"127.0.0.1:{holder.getsockname()[1]}"
        self._log = work / "server.log"
        self.started = time.monotonic()
        with self._log.open("wb") as log:
            argv = [*map(str, command), *self._listen_flags()]
            self._process = subprocess.Popen(argv, stdout=log, stderr=log, env=ENVIRONMENT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _listen_flags(self) -> list[str]:
        return [f"--web.listen-address={self.address}"]

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def request(
        self, path: str, headers: Mapping[str, str] | None = None, body: bytes | None = None
    ) -> tuple[int, bytes]:
        """Status and body. The status is 0 while nothing listens."""
        request = urllib.request.Request(f"http://{self.address}{path}", body, dict(headers or {}))
        try:
            with _OPENER.open(request, timeout=PATIENCE) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()
        except OSError:
            return 0, b""

    def scrape(self) -> tuple[float, bytes]:
        """Seconds, and the page; empty while nothing listens."""
        began = time.perf_counter()
        status, body = self.request("/metrics", _AS_PROMETHEUS)
        seconds = time.perf_counter() - began
        if status not in (0, 200):
            raise BenchError(f"/metrics answered {status}")
        return seconds, gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body

    def wait_until(self, what: str, condition: Callable[[], object], pause: float = 0.02) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"waited in vain for {what}; the log ends: {self._log.read_text()[-500:].strip()}")
            time.sleep(pause)

    def is_ready(self) -> bool:
        return self.request("/-/ready")[0] == 200

    def wait_ready(self) -> float:
        """Returns the seconds since the start."""
        self.wait_until("/-/ready", self.is_ready)
        return time.monotonic() - self.started

    def wait_logged(self, words: str) -> float:
        """The same by its log, because asking it fifty times a second would slow it down."""
        self.wait_until(repr(words), lambda: words in self._log.read_text(), pause=0.01)
        return time.monotonic() - self.started

    def memory(self, field: str = "VmRSS") -> float:
        """Resident MiB; with `VmHWM`, their peak."""
        status = dict(line.split(":", 1) for line in Path(f"/proc/{self._process.pid}/status").read_text().splitlines())
        return int(status[field].split()[0]) * 1024 / MIB

    def bytes_written(self) -> int:
        """What it has given to write(2), or what that has cost the disk in whole blocks if that is more."""
        io = dict(line.split(": ") for line in Path(f"/proc/{self._process.pid}/io").read_text().splitlines())
        return max(int(io["wchar"]), int(io["write_bytes"]))

    def cpu_seconds(self) -> float:
        """From the process's CPU clock (see clock_getcpuclockid(3)), because /proc counts in steps of 10 ms."""
        return time.clock_gettime((~self._process.pid << 3) | 2)


class Exporter(Server):
    def __init__(self, work: Path, *arguments: object, descriptors: int = 0) -> None:
        work.mkdir(parents=True, exist_ok=True)
        # The hard limit too, which the exporter cannot raise.
        limit = ["sh", "-c", f'ulimit -n {descriptors} && exec "$@"', "sh"] if descriptors else []
        super().__init__([*limit, *exporter("serve", "--state-dir", work / "state", *arguments)], work)


class Mtail(Server):
    """It follows the logs in `folder` from their ends."""

    def __init__(self, program: str, work: Path, folder: Path) -> None:
        work.mkdir(parents=True)
        programs = ROOT / "bench/baseline.mtail"
        super().__init__([program, "--progs", programs, "--logs", folder / "*Log", "--logtostderr"], work)

    def _listen_flags(self) -> list[str]:
        host, port = self.address.split(":")
        return [f"--address={host}", f"--port={port}"]


class Prometheus(Server):
    """Its data are in `work`/data, where blocks may already lie."""

    def __init__(self, program: str, work: Path, config: Mapping[str, object]) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self._config = work / "prometheus.yml"
        self._config.write_text(json.dumps(config))
        paths = [f"--config.file={self._config}", f"--storage.tsdb.path={work / 'data'}"]
        super().__init__([program, *paths, "--web.enable-lifecycle", "--web.enable-remote-write-receiver"], work)

    def post(self, path: str, body: bytes = b"", headers: Mapping[str, str] | None = None) -> None:
        status, answer = self.request(path, headers, body)
        if status not in (200, 204):
            raise BenchError(f"Prometheus answered {status} to {path}: {answer.decode()}")

    def configure(self, config: Mapping[str, object]) -> None:
        self._config.write_text(json.dumps(config))
        self.post("/-/reload")

    def query(self, text: str) -> list[Any]:
        return list(self.api("query", query=text)["result"])

    def api(self, path: str, **parameters: object) -> Any:
        status, body = self.request(f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        if status != 200:
            raise BenchError(f"Prometheus answered {status} to {path} {parameters}: {body.decode()}")
        return json.loads(body)["data"]
