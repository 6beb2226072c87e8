"""What the parsers accept, as plain data for completion, the man page and hints."""

from __future__ import annotations

import argparse
from typing import NamedTuple

from exporter.cli.commands import COMMANDS, Parser


class Argument(NamedTuple):
    flag: str  # empty for an operand
    value: str  # such as FILE; empty for a switch
    help: str
    choices: tuple[str, ...]
    repeats: bool

    @property
    def takes_file(self) -> bool:
        return self.value in ("FILE", "PATH")

    @property
    def takes_folder(self) -> bool:
        return self.value == "DIR"


class Outline(NamedTuple):
    about: str
    synopsis: str
    flags: list[Argument]
    operands: list[Argument]


def outlines() -> dict[str, Outline]:
    found = {}
    for name, command in COMMANDS.items():
        parser = Parser(name)
        flags, operands = list(map(_argument, parser.flags)), list(map(_argument, parser.operands))
        found[name] = Outline(command.about, parser.synopsis, flags, operands)
    return found


def commands_with(flag: str) -> list[str]:
    return [name for name, outline in outlines().items() if any(each.flag == flag for each in outline.flags)]


def flags_with_values() -> list[str]:
    return sorted({each.flag for outline in outlines().values() for each in outline.flags if each.value})


def _argument(action: argparse.Action) -> Argument:
    choices = tuple(map(str, action.choices or ()))
    return Argument(
        flag=action.option_strings[-1] if action.option_strings else "",
        value="" if action.nargs == 0 else str(action.metavar or "|".join(choices) or action.dest.upper()),
        help=(action.help or "") % {"default": action.default, "choices": ", ".join(choices)},
        choices=choices,
        repeats=action.nargs == "*" or isinstance(action, argparse._AppendAction),
    )
