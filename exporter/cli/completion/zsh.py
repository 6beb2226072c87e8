"""Completion for zsh. The script can be sourced, or saved in a folder of `fpath`."""

from __future__ import annotations

import re
from shlex import quote

from exporter import PROGRAM
from exporter.cli.commands import DEFAULT_COMMAND
from exporter.cli.outline import Argument, Outline, flags_with_values, outlines

_SCRIPT = """\
#compdef {program}
# Made by `{program} completion zsh`.
_{program}() {{
  local command at
  local -a commands=(
{described}
  )
  for (( at = 2; at < CURRENT; at++ )); do
    case $words[at] in
      {flags_with_values}) (( at++ )) ;;
      {commands}) command=$words[at]; words[at]=(); (( CURRENT-- )); break ;;
    esac
  done
  if [[ -z $command && $at -eq $CURRENT && $PREFIX != -* ]]; then
    _describe command commands && return
  fi
  case ${{command:-{default}}} in
{cases}
  esac
}}
if [[ $funcstack[1] == _{program} ]]; then
  _{program} "$@"
else
  compdef _{program} {program}
fi
"""


def script() -> str:
    commands = outlines()
    return _SCRIPT.format(
        program=PROGRAM,
        default=DEFAULT_COMMAND,
        flags_with_values="|".join(flags_with_values()),
        commands="|".join(commands),
        described="\n".join("    " + quote(f"{name}:{outline.about}") for name, outline in commands.items()),
        cases="\n".join(_case(name, outline) for name, outline in commands.items()),
    )


def _case(name: str, outline: Outline) -> str:
    specifications = (quote(_specification(each)) for each in (*outline.flags, *outline.operands))
    return " \\\n      ".join([f"    {name}) _arguments", *specifications]) + " ;;"


def _specification(argument: Argument) -> str:
    flag = f"{argument.flag}{'=' if argument.value else ''}[{_escaped(argument.help)}]" if argument.flag else ""
    value = f":{_escaped(argument.value)}:{_offer(argument)}" if argument.value else ""
    return ("*" if argument.repeats else "") + flag + value


def _offer(argument: Argument) -> str:
    if argument.choices:
        return f"({' '.join(argument.choices)})"
    return "_files" if argument.takes_file else "_files -/" if argument.takes_folder else " "


def _escaped(text: str) -> str:
    return re.sub(r"[][:\\]", r"\\\g<0>", text.replace("`", ""))
