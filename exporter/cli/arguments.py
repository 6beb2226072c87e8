"""From the words of the command line to a call."""

from __future__ import annotations

import logging
import math
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from exporter import PROGRAM
from exporter.cli.commands import COMMANDS, DEFAULT_COMMAND, Parser
from exporter.cli.flags import FLAGS
from exporter.config import values
from exporter.config.condor import CondorConfiguration
from exporter.config.loader import load_settings
from exporter.config.settings import Settings
from exporter.errors import UsageError

# These are commands even beside a folder of the same name. Any other word has been a PATH in a release, and stays one.
_RESERVED = ("serve", "scan", "diagnose", "backfill", "check", "demo")
_PROMETHEUS_FILES = (".json", ".yml", ".yaml", ".rules")


@dataclass(frozen=True)
class Call:
    command: str
    paths: list[str]
    flags: dict[str, Any]
    options: dict[str, Any]
    condor: CondorConfiguration = field(default_factory=CondorConfiguration)

    def settings(self) -> Settings:
        """Reads the configuration file each time."""
        return load_settings(self.paths, self.options.get("config"), self.flags, self.condor, command=self.command)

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


def parse_arguments(argv: Sequence[str]) -> Call:
    command, rest = _split_command(_join_negative_values(argv))
    parser = Parser(command)
    parsed, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        parser.error(_explain(unknown[0].partition("=")[0], [flag.option_strings[-1] for flag in parser.flags]))
    given = {key: tuple(value) if isinstance(value, list) else value for key, value in vars(parsed).items()}
    options = {key.removeprefix("option."): given.pop(key) for key in list(given) if key.startswith("option.")}
    return Call(command or DEFAULT_COMMAND, list(given.pop("paths", ())), given, options)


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
    if word in FLAGS or not word.startswith("--") or "=" in word:
        return "type" in FLAGS.get(word, ())
    from exporter.cli.outline import flags_with_values  # here, since it builds every parser

    return word in flags_with_values()


def _split_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command is the first word that is not a flag or a flag's value."""
    for at, word in enumerate(argv):
        if word.startswith("-") or (at and _takes_value(argv[at - 1])):
            continue
        if word in COMMANDS:
            if _is_path(word, argv):
                advice = f"write `{DEFAULT_COMMAND} {word}`, or run the command `{word}` from another folder"
                if sys.stderr is not None:
                    print(f"{PROGRAM}: ./{word} exists, so it is served as logs; {advice}", file=sys.stderr)
                break
            return word, argv[:at] + argv[at + 1 :]
        if not word.isalpha() or os.path.exists(word):
            break
        if word in ("help", "version"):
            return _split_command([*argv[at + 1 :], f"--{word}"])
        # Otherwise `serve` would wait for a folder of that name.
        close = _closest(word, list(COMMANDS))
        remedy = f"did you mean `{close}`?" if close else f"the commands are {', '.join(COMMANDS)}"
        raise UsageError(f"there is no command or folder {word!r}; {remedy}")
    return "", argv


def _is_path(word: str, argv: Sequence[str]) -> bool:
    """Whether a command's name stands for logs to serve."""
    if word in _RESERVED or not os.path.exists(word):
        return False
    flags = {each.partition("=")[0] for each in argv if each.startswith("--")}
    if not flags <= {"--", *COMMANDS[DEFAULT_COMMAND].flags}:
        return False
    # Prometheus's own folder often has `rules` and `targets`, and that is where these commands are run.
    try:
        names = os.listdir(word)
    except OSError:
        return True
    return not (names and all(name.endswith(_PROMETHEUS_FILES) for name in names))


def _closest(word: str, valid: Sequence[str]) -> str:
    import difflib

    return "".join(difflib.get_close_matches(word, valid, n=1, cutoff=0.65))


def _explain(word: str, flags: Sequence[str]) -> str:
    from exporter.cli.outline import commands_with

    if takers := commands_with(word):
        return f"{word} is a flag of {', '.join(takers)} only"
    close = _closest(word, flags)
    return f"unknown {'flag' if word.startswith('-') else 'argument'} {word}" + (
        f"; did you mean {close}?" if close else ""
    )
