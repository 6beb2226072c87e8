"""The command line."""

from __future__ import annotations

import argparse
import logging
import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from exporter import PROGRAM, __version__
from exporter.config import values
from exporter.config.condor import CondorConfiguration
from exporter.config.loader import load_settings
from exporter.config.settings import Settings
from exporter.errors import UsageError

_PATH_HELP = (
    "a log file, a log folder, or a folder of log folders named after their hosts (default: `condor_config_val LOG`)"
)


def _checked(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    def check(text: str) -> Any:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return check


def _file(text: str) -> Path:
    if not text:  # an unset variable in a unit file must not switch the protection off
        raise ValueError("the file name is empty; give one, or leave the flag out")
    return Path(os.path.abspath(os.path.expanduser(text)))


def _flag(text: str, metavar: str = "", convert: Callable[[str], Any] = str, **more: Any) -> dict[str, Any]:
    if not metavar and "choices" not in more:
        return {"help": text, "action": "store_true", **more}
    return {"help": text, "metavar": metavar or None, "type": _checked(convert), **more}


# A flag's `dest` is its key in the configuration file. Those that start with `option.` are only the command's.
_FLAGS = {
    "--config": _flag("configuration file (YAML); flags take precedence", "FILE", Path, dest="option.config"),
    "--host": _flag("the `host` label (default: this machine's full name)", "NAME", values.label),
    "--timezone": _flag("the daemons' time zone, such as Europe/Berlin (default: this machine's)", "ZONE", values.zone),
    "--collector": _flag(
        "a collector of the pool; may be repeated", "HOST[:PORT]", values.collectors, dest="collectors", action="extend"
    ),
    "--log.level": _flag(
        "how much the exporter says of itself: debug, info (the default), warn or error",
        "LEVEL",
        choices=values.LOG_LEVELS,
        dest="log_level",
    ),
    "--state-dir": _flag("where the checkpoint is kept", "DIR", Path),
    "--from-start": _flag("on a first start, count what is already in the logs"),
    "--web.listen-address": _flag(
        "where to serve; may be repeated (default: :19618, on every interface)",
        "[HOST]:PORT",
        values.listen_address,
        action="append",
    ),
    "--web.config.file": _flag(
        "TLS and basic auth, in the format of Prometheus's exporter-toolkit", "FILE", _file, dest="web.config_file"
    ),
    "--textfile": _flag(
        "write the metrics to this *.prom file for node_exporter; opens no port unless a listen address is given",
        "FILE",
        _file,
    ),
    "--web.enable-lifecycle": _flag("allow POST /-/reload"),
    "--web.show-log-lines": _flag("quote log lines on the status page even without authentication"),
    "--prometheus": _flag("cover the whole pool, whose exporters this Prometheus scrapes", "URL", values.url),
    "--prometheus.job": _flag(
        "the exporters' job there (default: htcondor-log)", "NAME", values.label, dest="prometheus_job"
    ),
    "--http.config.file": _flag(
        "TLS and passwords for asking exporters, in the format of Prometheus's http_config",
        "FILE",
        _file,
        dest="http_config_file",
    ),
    "--prometheus.http.config.file": _flag(
        "the same for asking Prometheus, if it differs", "FILE", _file, dest="prometheus_http_config_file"
    ),
    "--format": _flag("the report's format (default: text)", choices=("text", "json", "html"), dest="option.format"),
    "--since": _flag("from this time on: '2025-03-30 14:00', or 2h for two hours ago", "TIME", dest="option.since"),
    "--until": _flag("up to this time", "TIME", dest="option.until"),
    "--step": _flag("time between two samples (default: 60)", "SECONDS", values.seconds, dest="option.step"),
    "--label": _flag(
        "add to every series, or replace job or instance; may be repeated",
        "NAME=VALUE",
        values.label_pair,
        dest="option.label",
        action="append",
    ),
    "--speed": _flag(
        "replay this many times faster than life (default: 1)", "FACTOR", values.factor, dest="option.speed"
    ),
}
_READING = ("--config", "--host", "--timezone", "--collector", "--log.level")
_ASKING = ("--prometheus", "--prometheus.job", "--http.config.file", "--prometheus.http.config.file")
_SERVING = (
    *("--state-dir", "--from-start", "--web.listen-address", "--web.config.file"),
    *("--web.enable-lifecycle", "--web.show-log-lines", "--textfile"),
    *_ASKING,
)
_COMMANDS = {
    "serve": ("follow the logs and serve metrics (the default command)", _READING + _SERVING),
    "scan": ("read the logs once and print the metrics", _READING),
    "diagnose": ("say what went wrong", (*_READING, "--format", "--since", "--until", *_ASKING)),
    "backfill": ("print the logs' history as OpenMetrics", (*_READING, "--step", "--label", "--since", "--until")),
    "check": ("test the configuration and the rules; list each file and how it is read", _READING + _SERVING),
    "rules": ("print Prometheus's alert rules, with the settings under `alerts`", ("--config",)),
    "demo": (
        "replay a recorded outage through `serve`; needs no HTCondor",
        ("--log.level", "--speed", "--state-dir", "--web.listen-address", "--web.config.file"),
    ),
}
_WITHOUT_PATHS = ("rules", "demo")

_EXAMPLES = f"""examples:
  {PROGRAM} demo
  {PROGRAM} serve /var/log/condor --collector cm.example.org
  {PROGRAM} diagnose /var/log/condor --since 2h
  {PROGRAM} diagnose --prometheus http://prometheus.example.org:9090

The flags above are those of `serve`; `{PROGRAM} COMMAND --help` has each command's.
"""


@dataclass(frozen=True)
class Call:
    command: str
    paths: list[str]
    flags: dict[str, Any]
    options: dict[str, Any]
    condor: CondorConfiguration = field(default_factory=CondorConfiguration)

    def settings(self) -> Settings:
        """Reads the configuration file each time."""
        pool_will_do = self.command == "diagnose" or (self.command in ("serve", "check") and not self.paths)
        return load_settings(
            self.paths, self.options.get("config"), self.flags, self.condor, needs_logs=not pool_will_do
        )

    def period(self, settings: Settings, now: float) -> tuple[float, float]:
        """--since and --until, which are in the logs' time zone."""
        bounds = []
        for name, unset in (("since", -math.inf), ("until", math.inf)):
            try:
                text = self.options.get(name)
                bounds.append(unset if text is None else values.moment(text, settings.zone, now))
            except ValueError as error:
                raise UsageError(f"--{name}: {error}") from None
        if bounds[0] > bounds[1]:
            raise UsageError("--since is later than --until; swap them")
        return bounds[0], bounds[1]


def apply_log_level(settings: Settings) -> None:
    logging.getLogger("exporter").setLevel(settings.log_level.upper())


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = "" if message.endswith("?") else f"; see `{self.prog} --help`"
        raise UsageError(message.removeprefix("argument ") + hint)


def parse_arguments(argv: Sequence[str]) -> Call:
    command, rest = _split_command(_join_negative_values(argv))
    about, flags = _COMMANDS[command or "serve"]
    listing = "".join(f"  {name:10}{text}\n" for name, (text, _) in _COMMANDS.items())
    parser = _Parser(
        prog=f"{PROGRAM} {command}".strip(),
        usage=f"%(prog)s{'' if command else ' [COMMAND]'} [FLAG...]{'' if command in _WITHOUT_PATHS else ' [PATH...]'}",
        description=about
        if command
        else f"Count failures in HTCondor daemon logs, for Prometheus.\n\ncommands:\n{listing}",
        epilog=None if command else _EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    if command not in _WITHOUT_PATHS:
        stdin = "" if command in ("", "serve") else "; - is standard input"
        url = "; or the URL of a running exporter" if command == "diagnose" else ""
        parser.add_argument("paths", nargs="*", metavar="PATH", help=_PATH_HELP + stdin + url)
    for flag in flags:
        parser.add_argument(flag, **_FLAGS[flag])
    parsed, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        parser.error(_explain(unknown[0].partition("=")[0], flags))
    given = {key: tuple(value) if isinstance(value, list) else value for key, value in vars(parsed).items()}
    options = {key.removeprefix("option."): given.pop(key) for key in list(given) if key.startswith("option.")}
    return Call(command or "serve", list(given.pop("paths", ())), given, options)


def _join_negative_values(argv: Sequence[str]) -> list[str]:
    """argparse would take the offset in `--timezone -05:00` for a flag."""
    words: list[str] = []
    for word in argv:
        if words and _takes_value(words[-1]) and re.match(r"-\d", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _takes_value(word: str) -> bool:
    return "type" in _FLAGS.get(word, ())


def _split_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command is the first word that is not a flag or a flag's value."""
    for at, word in enumerate(argv):
        if word.startswith("-") or (at and _takes_value(argv[at - 1])):
            continue
        if word in _COMMANDS:
            return word, argv[:at] + argv[at + 1 :]
        if not word.isalpha() or os.path.exists(word):
            break
        if word in ("help", "version"):
            return _split_command([*argv[at + 1 :], f"--{word}"])
        # Otherwise `serve` would wait for a folder of that name.
        close = _closest(word, list(_COMMANDS))
        remedy = f"did you mean `{close}`?" if close else f"the commands are {', '.join(_COMMANDS)}"
        raise UsageError(f"there is no command or folder {word!r}; {remedy}")
    return "", argv


def _closest(word: str, valid: Sequence[str]) -> str:
    import difflib

    return "".join(difflib.get_close_matches(word, valid, n=1, cutoff=0.65))


def _explain(word: str, flags: Sequence[str]) -> str:
    if word in _FLAGS:
        return f"{word} is a flag of {', '.join(name for name, (_, its) in _COMMANDS.items() if word in its)} only"
    close = _closest(word, flags)
    return f"unknown {'flag' if word.startswith('-') else 'argument'} {word}" + (
        f"; did you mean {close}?" if close else ""
    )
