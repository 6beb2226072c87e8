"""The commands, and their parser. Help, completion and the man page are made from it."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn, Self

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
    "jobs /var/log/condor --job 12.3",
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
    operands: str = "[PATH...]"


def _paths(more: str = "") -> _AddArguments:
    return lambda parser: parser.add_argument("paths", nargs="*", metavar="PATH", help=_PATH_HELP + more)


def _paths_and_format(parser: argparse.ArgumentParser) -> None:
    _paths(_STDIN)(parser)
    without_html: dict[str, Any] = {**FLAGS["--format"], "choices": ("text", "json")}
    parser.add_argument("--format", **without_html)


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
    "jobs": Command(
        "say what happened to a job, why jobs are held or wait, and how a worker's runs went",
        (*_READING, "--job", "--owner", "--worker", "--since", "--until"),
        _paths_and_format,
    ),
    "backfill": Command(
        "print the logs' history as OpenMetrics", (*_READING, "--step", "--label", "--since", "--until"), _paths(_STDIN)
    ),
    "check": Command(
        "test the configuration and the rules; list each file and how it is read",
        (*_READING, *_SERVING, "--config-only"),
        _paths(_STDIN),
    ),
    "rules": Command("print Prometheus's alert rules, with the settings under `alerts`", ("--config",), operands=""),
    "targets": Command("keep a list of the pool's hosts for Prometheus, from its collector", (), _target_list, "FILE"),
    "demo": Command(
        "replay a recorded outage through `serve`; needs no HTCondor",
        ("--log.level", "--speed", "--state-dir", "--web.listen-address", "--web.config.file"),
        operands="",
    ),
    "completion": Command("print the completion script for bash, zsh or fish", (), _shell, "SHELL"),
    "manual": Command("print the man page, as roff", operands=""),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
            **settings,
        )
        self.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")

    @property
    def flags(self) -> dict[str, argparse.Action]:
        return {action.option_strings[-1]: action for action in self._actions if action.option_strings}

    def error(self, message: str) -> NoReturn:
        hint = "" if message.endswith("?") else f"; see `{self.prog} --help`"
        raise UsageError(message.removeprefix("argument ") + hint)


class Program(Parser):
    """The parser of the whole program. A call starts sooner if it has only the command that it needs."""

    def __init__(self, names: Iterable[str] = COMMANDS) -> None:
        super().__init__(prog=PROGRAM, usage="%(prog)s [COMMAND] [FLAG...] [PATH...]", description=f"{SUMMARY}.")
        subparsers = self.add_subparsers(title="commands", metavar="COMMAND", prog=PROGRAM, parser_class=Parser)
        for name in names:
            command = COMMANDS[name]
            usage = f"%(prog)s [FLAG...] {command.operands}".strip()
            parser = subparsers.add_parser(name, help=command.about, description=command.about, usage=usage)
            if command.add_own_arguments:
                command.add_own_arguments(parser)
            for flag in command.flags:
                parser.add_argument(flag, **FLAGS[flag])
        self.commands = subparsers.choices

    def with_default_flags(self) -> Self:
        """Help and completion offer the default command's flags before any command."""
        group = self.add_argument_group(f"flags of `{DEFAULT_COMMAND}`")
        for flag in COMMANDS[DEFAULT_COMMAND].flags:
            group.add_argument(flag, **FLAGS[flag])
        calls = "".join(f"  {PROGRAM} {example}\n" for example in EXAMPLES)
        self.epilog = f"examples:\n{calls}\n`{PROGRAM} COMMAND --help` has each command's flags."
        return self
