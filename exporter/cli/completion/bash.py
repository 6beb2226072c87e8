"""Completion for bash. It does not need the package bash-completion."""

from __future__ import annotations

from collections.abc import Iterator
from shlex import quote

from exporter import PROGRAM
from exporter.cli.commands import DEFAULT_COMMAND
from exporter.cli.outline import Argument, Outline, flags_with_values, outlines

_SCRIPT = """\
# Made by `{program} completion bash`.
_htcondor_log_exporter() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} command='' flag='' words='' word
  # bash splits --flag=value into three words. The flag is kept while its value is still to come.
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    if [[ $flag ]]; then
      [[ $word == = ]] || flag=''
      continue
    fi
    case $word in
      {flags_with_values}) flag=$word ;;
      {commands}) command=${{command:-$word}} ;;
    esac
  done
  [[ $flag && $current == = ]] && current=''
  [[ ! $flag && $current == -* ]] && flag=-
  [[ ! $flag && ! $command ]] && words={command_words}
  case ${{command:-{default}}}:$flag in
{cases}
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -F _htcondor_log_exporter {program}
"""


def script() -> str:
    commands = outlines()
    return _SCRIPT.format(
        program=PROGRAM,
        default=DEFAULT_COMMAND,
        flags_with_values="|".join(flags_with_values()),
        commands="|".join(commands),
        command_words=quote(" ".join(commands)),
        cases="\n".join(f"    {case} ;;" for name, outline in commands.items() for case in _cases(name, outline)),
    )


def _cases(name: str, outline: Outline) -> Iterator[str]:
    yield f"{name}:-) words={quote(' '.join(each.flag for each in outline.flags))}"
    for argument in (*outline.flags, *outline.operands):
        if offer := _offer(argument):
            yield f"{name}:{argument.flag}) {offer}"


def _offer(argument: Argument) -> str:
    if argument.choices:
        return f"words={quote(' '.join(argument.choices))}"
    return "compopt -o default" if argument.takes_file else "compopt -o dirnames" if argument.takes_folder else ""
