"""`completion`: print a shell's completion script, made from the parsers. Pressing Tab starts no Python."""

from __future__ import annotations

import sys

from exporter.cli.arguments import Call
from exporter.cli.completion import bash, fish, zsh

_SCRIPTS = {"bash": bash.script, "zsh": zsh.script, "fish": fish.script}


def run(call: Call) -> int:
    sys.stdout.buffer.write(_SCRIPTS[call.options["shell"]]().encode())
    return 0
