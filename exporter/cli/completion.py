"""`completion`: print a shell's completion script, made from the parser. Pressing Tab starts no Python."""

from __future__ import annotations

import sys

import shtab

from exporter.cli.arguments import Call
from exporter.cli.commands import Program

_OFFERS = {"FILE": shtab.FILE, "PATH": shtab.FILE, "DIR": shtab.DIRECTORY}


def run(call: Call) -> int:
    program = Program().with_default_flags()
    for parser in (program, *program.commands.values()):
        for action in parser._actions:
            if action.metavar in _OFFERS:
                vars(action)["complete"] = _OFFERS[action.metavar]
            elif isinstance(action.metavar, str):
                action.metavar = action.metavar.replace(":", " ")  # shtab leaves it unescaped, and zsh splits there.
    sys.stdout.buffer.write(f"{shtab.complete(program, call.options['shell'])}\n".encode())
    return 0
