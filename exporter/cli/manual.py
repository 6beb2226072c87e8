"""`manual`: print the man page, made from the parsers."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterator

from exporter import PROGRAM, __version__
from exporter.cli.arguments import Call
from exporter.cli.commands import EXAMPLES, SUMMARY, Parser
from exporter.cli.outline import Argument, outlines

_DESCRIPTION = (
    "Reads the logs of HTCondor's daemons, counts the failures in them for Prometheus, and says what went wrong.",
    "On a machine with HTCondor it needs no configuration: it asks `condor_config_val` for the logs and collectors.",
    "A flag takes precedence over the configuration file, and the file over those defaults.",
    "If the current folder has logs in `rules`, `targets`, `completion` or `manual`, that word is a PATH for `serve`.",
)
_STATUSES = {
    "0": "The job is done, whatever the logs say.",
    "1": "It failed, or some logs could not be read; what the others give is still printed. A log without any known "
    "time stamp fails `check`, and the other commands if nothing else was read.",
    "2": "The call or the configuration is wrong.",
    "130": "Ctrl-C ended `scan`, `diagnose`, `backfill` or `check`.",
}
_FILES = {
    f"/etc/{PROGRAM}/config.yaml": f"The service's configuration. Apply a change with `systemctl reload {PROGRAM}`.",
    f"/var/lib/{PROGRAM}": "The service's checkpoint, which keeps the counters over a restart.",
}


def run(call: Call) -> int:
    sys.stdout.buffer.write("".join(f"{line}\n" for line in _page()).encode())
    return 0


def _page() -> Iterator[str]:
    yield f'.TH {PROGRAM.upper()} 1 {_date()} "{PROGRAM} {__version__}" "User Commands"'
    yield from (".nh", ".ad l")  # A flag that is broken over two lines cannot be searched for.
    yield from (".SH NAME", _roff(f"{PROGRAM} - {SUMMARY}"))
    yield from (".SH SYNOPSIS", _roff(f"`{PROGRAM}` {Parser().synopsis}"))
    yield from (".SH DESCRIPTION", *map(_roff, _DESCRIPTION))
    yield ".SH COMMANDS"
    takers: dict[Argument, list[str]] = {}
    commands = outlines()
    for name, outline in commands.items():
        yield from _entry(f"`{name}` {outline.synopsis}", _sentence(outline.about))
        for operand in outline.operands:
            yield from (".br", _roff(f"{operand.value} is {operand.help}."))
        for flag in outline.flags:
            takers.setdefault(flag, []).append(name)
    groups: dict[str, list[Argument]] = {}
    for flag, names in takers.items():
        groups.setdefault("every command" if len(names) == len(commands) else ", ".join(names), []).append(flag)
    yield ".SH FLAGS"
    for title, flags in groups.items():
        yield f'.SS "For {title}"'
        for flag in flags:
            yield from _entry(f"`{flag.flag}` {flag.value}".strip(), _sentence(flag.help))
    for heading, entries in (("FILES", _FILES), ("EXIT STATUS", _STATUSES)):
        yield f".SH {heading}"
        for term, text in entries.items():
            yield from _entry(term, text)
    yield from (".SH EXAMPLES", ".nf", *(_roff(f"{PROGRAM} {example}") for example in EXAMPLES), ".fi")
    yield from (".SH SEE ALSO", _roff("`condor_config_val`(1), `condor_status`(1), `prometheus`(1)"))


def _date() -> str:
    """The day of the build, so that one build always prints the same page."""
    given = os.environ.get("SOURCE_DATE_EPOCH", "")
    moment = int(given) if re.fullmatch(r"[0-9]{1,10}", given) else os.path.getmtime(__file__)
    return time.strftime("%Y-%m-%d", time.gmtime(moment))


def _entry(term: str, text: str) -> tuple[str, ...]:
    return ".TP", _roff(term), _roff(text)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def _roff(text: str) -> str:
    """One line of text, with what stands in backticks in bold."""
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"`([^`]*)`", r"\\fB\1\\fR", rf"\&{text}" if text.startswith(".") else text)
