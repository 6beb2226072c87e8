"""The command line, called in this process, which is many times quicker than a new one."""

import io
import logging
import sys
from typing import NamedTuple
from unittest import mock

from exporter.cli import main
from tests.support import Page

HOST = "here.example.net"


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
    ):
        status = main(argv)
    out.flush()
    return Done(status, out.buffer.getvalue().decode(), err.getvalue())


def scan(*arguments, stdin=b""):
    done = call("scan", *arguments, stdin=stdin)
    assert (done.status, done.err) == (0, "")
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
