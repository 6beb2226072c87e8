"""Real exporters, a real Prometheus, and servers that misbehave, all on the loopback address."""

import json
import socket
import subprocess
import threading
import urllib.parse
import urllib.request
from contextlib import ExitStack, contextmanager, suppress

from tests.support import Served, free_port, need, run, wait_for


@contextmanager
def exporters(work, folders, *flags):
    """One for each folder, by the folder's name."""
    with ExitStack() as stack:
        started = {
            folder.name: stack.enter_context(Served(work / f"of-{folder.name}", folder, "--host", folder.name, *flags))
            for folder in folders
        }
        yield {name: served.ready() for name, served in started.items()}


def diagnosis(*arguments, **options):
    return json.loads(run("diagnose", "--format", "json", *arguments, **options).stdout)


@contextmanager
def server(answer):
    """`answer` gets each connection and its request. The result is the URL, and the requests so far."""
    requests = []

    def converse(connection):
        with connection, suppress(OSError):
            requests.append(connection.recv(10_000))
            answer(connection, requests[-1])

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=converse, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", requests
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def says(body, status=200, *headers):
    head = "".join(f"{each}\r\n" for each in (f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers))
    return lambda connection, _: connection.sendall(f"{head}\r\n".encode() + body)


def hangs(connection, _):
    connection.recv(1)


@contextmanager
def unplugged():
    """The address of a port whose queue is full, so that the kernel drops what comes, as a dead machine does."""
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            yield f"127.0.0.1:{address[1]}"


class Prometheus:
    """`jobs` has a list of static configurations for each job, or else all of the job's keys."""

    def __init__(self, work, jobs, interval="1s", flags=(), **more):
        work.mkdir(parents=True)
        self.url = f"http://127.0.0.1:{free_port()}"
        scrapes = [
            {"job_name": job, **(keys if isinstance(keys, dict) else {"static_configs": keys})}
            for job, keys in jobs.items()
        ]
        (work / "prometheus.yml").write_text(
            json.dumps({"global": {"scrape_interval": interval}, "scrape_configs": scrapes, **more})
        )
        flags = [*flags, f"--config.file={work}/prometheus.yml", f"--storage.tsdb.path={work}/data"]
        flags.append(f"--web.listen-address={self.url.removeprefix('http://')}")
        with (work / "log").open("wb") as log:
            self.process = subprocess.Popen([need("prometheus", "prometheus"), *flags], stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def wait_until(self, expression, seconds=90):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def holds():
            with (
                suppress(OSError),
                opener.open(f"{self.url}/api/v1/query?query={urllib.parse.quote(expression)}") as got,
            ):
                return json.load(got)["data"]["result"]

        wait_for(holds, seconds)


def target(address, **labels):
    return {"targets": [address.removeprefix("http://")], "labels": labels}
