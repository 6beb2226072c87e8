"""`manual`: print the man page, made from the parser."""

from __future__ import annotations

import re
import sys

from argparse_manpage.manpage import Manpage

from exporter import PROGRAM, __version__
from exporter.cli.arguments import Call
from exporter.cli.commands import EXAMPLES, SUMMARY, Program

_DESCRIPTION = (
    "Reads the logs of HTCondor's daemons, counts the failures in them for Prometheus, and says what went wrong.",
    "On a machine with HTCondor it needs no configuration: it asks `condor_config_val` for the logs and collectors.",
    "A flag takes precedence over the configuration file, and the file over those defaults.",
    "A command's name always means the command. To serve a folder called `rules`, write `./rules` or `serve rules`.",
)
_STATUSES = {
    "0": "The job is done, whatever the logs say.",
    "1": "It failed, or some logs could not be read; what the others give is still printed. A log without any known "
    "time stamp fails `check`, and the other commands if nothing else was read.",
    "2": "The call or the configuration is wrong.",
    "130": "Ctrl-C ended `scan`, `diagnose`, `jobs`, `backfill` or `check`.",
}
_FILES = {
    f"/etc/{PROGRAM}/config.yaml": f"The service's configuration. Apply a change with `systemctl reload {PROGRAM}`.",
    f"/var/lib/{PROGRAM}": "The service's checkpoint, which keeps the counters over a restart.",
}


def run(call: Call) -> int:
    program = Program()
    program.description = "\n".join(_DESCRIPTION)
    for parser in program.commands.values():
        parser.description = None  # The page has the same words as the command's heading.
    page = Manpage(program, format="single-commands-section")
    page.description, page.source, page.manual = SUMMARY, f"{PROGRAM} {__version__}", "User Commands"
    sections = {
        "files": _entries(_FILES),
        "exit status": _entries(_STATUSES),
        "examples": "\n.br\n".join(page.format_text(f"{PROGRAM} {example}") for example in EXAMPLES),
        "see also": "condor_config_val(1), condor_status(1), prometheus(1)",
    }
    for heading, content in sections.items():
        page.add_section(heading, "=", content)
    roff = str(page).replace(page.format_text(page.date), page.date, 1)  # mandoc cannot read the date once escaped.
    sys.stdout.buffer.write(re.sub(r"`([^`]*)`", r"\\fB\1\\fR", roff).encode())
    return 0


def _entries(entries: dict[str, str]) -> str:
    return "\n".join(f".TP\n{term}\n{text}" for term, text in entries.items()).replace("-", r"\-")
