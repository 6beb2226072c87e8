"""What many tests need: the recordings, the real command, and a way to read a metrics page."""

import atexit
import itertools
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections import deque
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).parent.parent
RECORDINGS = ROOT / "tests" / "recordings"
TROUBLES = ROOT / "tests" / "troubles"
STATES = ROOT / "tests" / "states"
RUNS = ROOT / "tests" / "runs"
STOPPAGES = ROOT / "tests" / "stoppages"
RECORDED = sorted(path.parent for folder in (RECORDINGS, TROUBLES, STATES) for path in folder.glob("*/timeline.json"))
COMMAND = [sys.executable, "-m", "exporter"]
ENVIRONMENT = {**os.environ, "TZ": "UTC"}
PATIENCE = 60  # for what should take a moment, on a machine that may be busy


def run(*arguments, stdin=b"", check=True, **options):
    """Run the real command. Its output comes back as text."""
    options.setdefault("env", ENVIRONMENT)
    done = subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, timeout=120, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert not (check and done.returncode), done.stderr
    return done


@lru_cache(maxsize=50_000)
def _samples_in(line):
    """The library's parser is slow, and most lines are on many pages."""
    return [sample for family in text_string_to_metric_families(line) for sample in family.samples]


class Page:
    """A metrics page. Names go without `htcondor_log_` and `_total`."""

    def __init__(self, text):
        self.text = text.decode() if isinstance(text, bytes) else text
        self.samples = [
            (sample.name.removeprefix("htcondor_log_").removesuffix("_total"), {**sample.labels}, sample.value)
            for line in self.text.split("\n")
            for sample in _samples_in(line)
        ]

    def select(self, name, **labels):
        return [(its, value) for each, its, value in self.samples if each == name and labels.items() <= its.items()]

    def total(self, name, **labels):
        """The sum of the matching series, or None if there is none."""
        found = self.select(name, **labels)
        return sum(value for _, value in found) if found else None


def scan(*arguments, **options):
    return Page(run("scan", *arguments, **options).stdout)


def need(program, package):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is missing: install {package}")
    return path


_PORTS = range(20_000, 32_000)  # The kernel hands out only higher ones.
_TRIES = itertools.count(os.getpid() * 100)
_CLAIMS = deque()
atexit.register(lambda: [claim.close() for claim in _CLAIMS])


def free_port():
    """Other test processes pass this TCP port by even before its server binds it, since we hold its UDP twin."""
    for step in itertools.islice(_TRIES, len(_PORTS)):
        address = ("127.0.0.1", _PORTS[step % len(_PORTS)])
        with socket.socket() as trial, socket.socket(type=socket.SOCK_DGRAM) as claim, suppress(OSError):
            claim.bind(address)
            trial.bind(address)
            _CLAIMS.append(claim.dup())
            if len(_CLAIMS) > 50:
                _CLAIMS.popleft().close()
            return address[1]
    raise OSError("no port is free")


def wait_for(condition, seconds=PATIENCE):
    """For tests of real processes. Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


class Served:
    """The real `serve` on a free loopback port, as a context manager. State and log go to the folder `work`."""

    def __init__(self, work, *arguments, command="serve", **options):
        work.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = work / f"exporter-{self.port}.log"
        own = ["--state-dir", work / "state", "--web.listen-address", f"127.0.0.1:{self.port}"]
        options.setdefault("env", ENVIRONMENT)
        with self._log.open("wb") as log:
            argv = [*COMMAND, command, *map(str, [*own, *arguments])]
            self.process = subprocess.Popen(argv, stdout=log, stderr=log, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def request(self, path, method="GET", headers=None):
        """Status and body. The status is 0 while nothing listens."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(
                urllib.request.Request(self.url + path, None, headers or {}, method=method), timeout=30
            ) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()
        except OSError:
            assert self.process.poll() is None, self.log
            return 0, b""

    def ready(self):
        wait_for(lambda: self.request("/-/ready")[0] == 200)
        return self

    def page(self):
        status, body = self.request("/metrics")
        assert status == 200, self.log
        return Page(body)
