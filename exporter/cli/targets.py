"""`targets`: keep the list of a pool's hosts. The work is in `pool_targets`, which also runs as a script of its own."""

from __future__ import annotations

from argparse import Namespace

from exporter import PROGRAM
from exporter.cli.arguments import Call
from exporter.cli.pool_targets import update


def run(call: Call) -> int:
    return update(Namespace(**call.flags), PROGRAM)
