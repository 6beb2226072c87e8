"""From the words of the command line to a call."""

from __future__ import annotations

import logging
import math
import os
import re
from collections.abc import Sequence
from dataclasses import field
from typing import Any

from exporter.cli.commands import COMMANDS, DEFAULT_COMMAND, Program
from exporter.cli.flags import FLAGS
from exporter.config import values
from exporter.config.condor import CondorConfiguration
from exporter.config.loader import load_settings
from exporter.config.settings import Settings
from exporter.errors import UsageError
from exporter.records import dataclass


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
    if not command and {"-h", "--help"} & set(rest):
        Program().with_default_flags().parse_args(["--help"])
    command = command or DEFAULT_COMMAND
    # argparse's own way to a subparser has no default command, and lets no flag stand before it or between two PATHs.
    parser = Program([command]).commands[command]
    parsed, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        parser.error(_explain(unknown[0].partition("=")[0], list(parser.flags)))
    given = {key: tuple(value) if isinstance(value, list) else value for key, value in vars(parsed).items()}
    options = {key.removeprefix("option."): given.pop(key) for key in list(given) if key.startswith("option.")}
    return Call(command, list(given.pop("paths", ())), given, options)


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
    return any(word in each.flags and each.flags[word].nargs != 0 for each in Program().commands.values())


def _split_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command is the first word that is not a flag or a flag's value."""
    for at, word in enumerate(argv):
        if word.startswith("-") or (at and _takes_value(argv[at - 1])):
            continue
        if word in COMMANDS:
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


def _closest(word: str, valid: Sequence[str]) -> str:
    import difflib

    return "".join(difflib.get_close_matches(word, valid, n=1, cutoff=0.65))


def _explain(word: str, flags: Sequence[str]) -> str:
    if takers := [name for name, parser in Program().commands.items() if word in parser.flags]:
        return f"{word} is a flag of {', '.join(takers)} only"
    close = _closest(word, flags)
    return f"unknown {'flag' if word.startswith('-') else 'argument'} {word}" + (
        f"; did you mean {close}?" if close else ""
    )
