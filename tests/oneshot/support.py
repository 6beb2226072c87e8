"""The command line, called in this process, which is many times quicker than a new one."""

import io
import logging
import socket
import sys
from typing import NamedTuple
from unittest import mock

from exporter.cli import main
from tests.support import PATIENCE, Page

HOST = "here.example.net"
ADDRESSES = {"head.example.net": "10.1.0.1"}  # all that DNS knows


def _look_up(name, *_, **__):
    if name not in ADDRESSES:
        raise socket.gaierror(name)
    return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (ADDRESSES[name], 0))]


class Done(NamedTuple):
    status: int
    out: str
    err: str


def call(*arguments, stdin=b""):
    """The logs are in UTC, unless a flag or a configuration file may say otherwise."""
    argv = [*map(str, arguments)]
    if not {"--timezone", "--config"} & set(argv):
        argv += ["--timezone", "UTC"]
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with (
        mock.patch.multiple(sys, stdin=io.TextIOWrapper(io.BytesIO(stdin)), stdout=out, stderr=err),
        mock.patch.object(logging.root, "handlers", []),
        mock.patch("exporter.config.machine.host_name", return_value=HOST),
        mock.patch("socket.getaddrinfo", side_effect=_look_up),
        mock.patch("exporter.hosts.resolver._PATIENCE", PATIENCE),  # A late thread is not a silent name server.
    ):
        status = main(argv)
    out.flush()
    return Done(status, out.buffer.getvalue().decode(), err.getvalue())


def scan(*arguments, stdin=b""):
    done = call("scan", *arguments, stdin=stdin)
    assert (done.status, done.err) == (0, ""), done.err
    return Page(done.out)


def refusal(*arguments, status=2, stdin=b""):
    """The error message, which must be one line and all of the output."""
    done = call(*arguments, stdin=stdin)
    assert (done.status, done.out) == (status, ""), done.err
    assert done.err.startswith("htcondor-log-exporter: ")
    assert done.err.count("\n") == 1
    return done.err


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def of_hosts(page):
    """The samples without the exporter's own, in a form that can be compared."""
    return {(name, *sorted(its.items())): value for name, its, value in page.samples if "host" in its}


def refused_updates(count=1, minute=0, day="06/03/24"):
    """Each is one socket error and one collector failure, a second after the last."""
    return "".join(
        f"{day} 09:{minute:02}:{second:02} {message}\n"
        for second in range(count)
        for message in (
            "attempt to connect to <10.1.0.1:9618> failed: Connection refused (connect errno = 111).",
            "ERROR: SECMAN:2003:TCP connection to collector <10.1.0.1:9618> failed.",
            "Failed to start non-blocking update to <10.1.0.1:9618>.",
        )
    )
