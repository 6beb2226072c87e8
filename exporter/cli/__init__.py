"""The commands. Each is imported only when it is called, so that `scan` starts quickly."""

from __future__ import annotations

import atexit
import errno
import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from exporter import PROGRAM
from exporter.errors import ExporterError, UsageError
from exporter.parse.secrets import cut_secrets, printable

_SERVICES = ("serve", "demo")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _PlainFormatter(logging.Formatter):
    """File and host names come from outside, and must not steer the terminal. An exception can quote a log line."""

    def format(self, record: logging.LogRecord) -> str:
        lines = super().format(record).encode(errors="backslashreplace").split(b"\n")
        return b"\n".join(map(cut_secrets, lines)).decode(errors="replace")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except ExporterError as error:
        return _fail(str(error), error.exit_status)
    except KeyboardInterrupt:
        _drop_output()
        return _fail("interrupted, so the output is incomplete", 130)
    except BrokenPipeError:  # as under `| head`
        _drop_output()
        return 0
    except OSError as error:
        _drop_output()
        if error.errno in _NO_ROOM and not error.filename:
            return _fail(f"cannot write the output: {error.strerror}; make room, or send it elsewhere", 1)
        return _fail(str(error), 1)


def _run(argv: Sequence[str]) -> int:
    _tune_memory()
    from exporter.cli.arguments import parse_arguments  # here, so that an early Ctrl-C is caught too

    call = parse_arguments(argv)
    if call.command in _SERVICES:
        gc.set_threshold(20_000)  # A service must stay small.
    handler = logging.StreamHandler()
    lead = "%(asctime)s %(levelname)s" if call.command in _SERVICES else f"{PROGRAM}:"
    handler.setFormatter(_PlainFormatter(f"{lead} %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    if sys.stdout is None and call.command not in _SERVICES:
        raise UsageError("standard output is closed; send it to a file or a pipe")
    status: int = import_module(f"exporter.cli.{call.command}").run(call)
    if sys.stdout is not None:
        sys.stdout.flush()
    return status


def _tune_memory() -> None:
    gc.set_threshold(100_000)  # Neither the imports nor the events of a block leave cycles behind.
    atexit.register(gc.freeze)  # no need to search for garbage on the way out
    # glibc keeps twice as much free memory as the largest piece that it got back. Without this one, it would return
    # each block of a log to the kernel and fault in the next.
    bytes(2 << 20)


def _fail(message: str, status: int) -> int:
    if sys.stderr is not None:
        print(f"{PROGRAM}: {printable(message)}", file=sys.stderr)
    return status


def _drop_output() -> None:
    """Otherwise the flush at exit fails again, or waits for a reader that has stopped."""
    if sys.__stdout__ is not None and sys.__stdout__ is sys.stdout:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
