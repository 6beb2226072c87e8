"""The commands, and the parser of each."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from exporter import PROGRAM, __version__
from exporter.cli.flags import FLAGS
from exporter.errors import UsageError

SUMMARY = "Count failures in HTCondor daemon logs, for Prometheus"
DEFAULT_COMMAND = "serve"
EXAMPLES = (
    "demo",
    "serve /var/log/condor --collector cm.example.org",
    "diagnose /var/log/condor --since 2h",
    "diagnose --prometheus http://prometheus.example.org:9090",
)

_PATH_HELP = (
    "a log file, a log folder, or a folder of log folders named after their hosts (default: `condor_config_val LOG`)"
)
_STDIN = "; - is standard input"
_READING = ("--config", "--host", "--timezone", "--collector", "--log.level")
_ASKING = ("--prometheus", "--prometheus.job", "--http.config.file", "--prometheus.http.config.file")
_SERVING = (
    *("--state-dir", "--from-start", "--web.listen-address", "--web.config.file"),
    *("--web.enable-lifecycle", "--web.show-log-lines", "--textfile"),
    *_ASKING,
)

_AddArguments = Callable[[argparse.ArgumentParser], object]


class Command(NamedTuple):
    about: str
    flags: tuple[str, ...] = ()
    add_own_arguments: _AddArguments | None = None


def _paths(more: str = "") -> _AddArguments:
    return lambda parser: parser.add_argument("paths", nargs="*", metavar="PATH", help=_PATH_HELP + more)


def _shell(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("option.shell", metavar="SHELL", choices=("bash", "zsh", "fish"), help="one of %(choices)s")


def _target_list(parser: argparse.ArgumentParser) -> None:
    from exporter.cli.pool_targets import add_arguments  # here, so that the other commands start without it

    add_arguments(parser)


COMMANDS = {
    "serve": Command("follow the logs and serve metrics (the default command)", _READING + _SERVING, _paths()),
    "scan": Command("read the logs once and print the metrics", _READING, _paths(_STDIN)),
    "diagnose": Command(
        "say what went wrong",
        (*_READING, "--format", "--since", "--until", *_ASKING, "--pool"),
        _paths(f"{_STDIN}; or the URL of a running exporter"),
    ),
    "backfill": Command(
        "print the logs' history as OpenMetrics", (*_READING, "--step", "--label", "--since", "--until"), _paths(_STDIN)
    ),
    "check": Command(
        "test the configuration and the rules; list each file and how it is read",
        (*_READING, *_SERVING, "--config-only"),
        _paths(_STDIN),
    ),
    "rules": Command("print Prometheus's alert rules, with the settings under `alerts`", ("--config",)),
    "targets": Command("keep a list of the pool's hosts for Prometheus, from its collector", (), _target_list),
    "demo": Command(
        "replay a recorded outage through `serve`; needs no HTCondor",
        ("--log.level", "--speed", "--state-dir", "--web.listen-address", "--web.config.file"),
    ),
    "completion": Command("print the completion script for bash, zsh or fish", (), _shell),
    "manual": Command("print the man page, as roff"),
}


class Parser(argparse.ArgumentParser):
    """Of one command. Without a name it is the default command's, with the help of the whole program."""

    def __init__(self, name: str = "") -> None:
        command = COMMANDS[name or DEFAULT_COMMAND]
        super().__init__(
            prog=f"{PROGRAM} {name}".strip(),
            description=command.about if name else _overview(),
            epilog=None if name else _examples(),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        self.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
        if command.add_own_arguments:
            command.add_own_arguments(self)
        for flag in command.flags:
            self.add_argument(flag, **FLAGS[flag])
        self.flags = [action for action in self._actions if action.option_strings]
        self.operands = [action for action in self._actions if not action.option_strings]
        operands = (f"[{each.metavar}...]" if each.nargs == "*" else str(each.metavar) for each in self.operands)
        self.synopsis = " ".join(["[FLAG...]" if name else "[COMMAND] [FLAG...]", *operands])
        self.usage = f"%(prog)s {self.synopsis}"

    def error(self, message: str) -> NoReturn:
        hint = "" if message.endswith("?") else f"; see `{self.prog} --help`"
        raise UsageError(message.removeprefix("argument ") + hint)


def _overview() -> str:
    listing = "".join(f"  {name:12}{command.about}\n" for name, command in COMMANDS.items())
    return f"{SUMMARY}.\n\ncommands:\n{listing}"


def _examples() -> str:
    calls = "".join(f"  {PROGRAM} {example}\n" for example in EXAMPLES)
    return f"examples:\n{calls}\nThe flags above are those of `serve`; `{PROGRAM} COMMAND --help` has each command's.\n"
