"""Completion for fish."""

from __future__ import annotations

from collections.abc import Iterator

from exporter import PROGRAM
from exporter.cli.commands import DEFAULT_COMMAND
from exporter.cli.outline import Argument, flags_with_values, outlines

_HEAD = """\
# Made by `{program} completion fish`.
# Whether the line's command is one of the arguments. `none` stands for a line without one.
function __htcondor_log_exporter_runs
    set -l previous ''
    for word in (commandline -opc)[2..-1]
        if contains -- $word {commands}; and not contains -- $previous {flags_with_values}
            contains -- $word $argv
            return
        end
        set previous $word
    end
    contains -- none $argv
end
complete -c {program} -f
"""


def script() -> str:
    head = _HEAD.format(program=PROGRAM, commands=" ".join(outlines()), flags_with_values=" ".join(flags_with_values()))
    return head + "".join(
        f"complete -c {PROGRAM} -n '__htcondor_log_exporter_runs {when}' {what}\n" for when, what in _offers()
    )


def _offers() -> Iterator[tuple[str, str]]:
    for name, outline in outlines().items():
        yield "none", f"-a {name} -d {_quoted(outline.about)}"
        when = f"{name} none" if name == DEFAULT_COMMAND else name
        for flag in outline.flags:
            value = f" -r {_offer(flag)}" if flag.value else ""
            yield when, f"-l {flag.flag.removeprefix('--')}{value} -d {_quoted(flag.help)}"
        for operand in outline.operands:
            # As a list, since -F here would also offer files as the value of every flag.
            yield when, "-a '(__fish_complete_path (commandline -ct))'" if operand.takes_file else _offer(operand)


def _offer(argument: Argument) -> str:
    if argument.choices:
        return f"-f -a {_quoted(' '.join(argument.choices))}"
    return "-F" if argument.takes_file else "-f -a '(__fish_complete_directories)'" if argument.takes_folder else "-f"


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
