"""The commands. Each is imported only when it is called, so that `scan` starts quickly."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from exporter.cli.arguments import PROGRAM, parse_arguments
from exporter.errors import ExporterError
from exporter.parse.secrets import printable


class _PlainFormatter(logging.Formatter):
    """File and host names come from outside, and must not steer the terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def main(argv: Sequence[str] | None = None) -> int:
    try:
        call = parse_arguments(sys.argv[1:] if argv is None else argv)
        handler = logging.StreamHandler()
        lead = "%(asctime)s %(levelname)s" if call.command in ("serve", "demo") else f"{PROGRAM}:"
        handler.setFormatter(_PlainFormatter(f"{lead} %(message)s"))
        logging.basicConfig(handlers=[handler], force=True)
        status: int = import_module(f"exporter.cli.{call.command}").run(call)
        sys.stdout.flush()
    except ExporterError as error:
        print(f"{PROGRAM}: {printable(str(error))}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        if isinstance(error, BrokenPipeError):  # as under `| head`
            return 0
        print(f"{PROGRAM}: {printable(str(error))}", file=sys.stderr)
        return 1
    return status
