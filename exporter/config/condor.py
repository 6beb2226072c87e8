"""Ask HTCondor for its configuration, which is often broken just when the logs are needed."""

from __future__ import annotations

import json
import logging
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from exporter.config import values
from exporter.config.answers import NAMES, Answers, Setting, understand
from exporter.follow import system
from exporter.follow.discovery import layout, list_logs
from exporter.parse.collectorhost import ANY_PORT, CollectorAddress, parse_collector
from exporter.parse.secrets import display

PROGRAMS = {"condor": "condor_config_val", "condor-ce": "condor_ce_config_val"}  # The key is the installation.
PATIENCE_SECONDS = 10
_LONGEST_MESSAGE = 500
_DRAWS = 64  # Each time that COLLECTOR_HOST is asked for, its random macros are drawn anew.
_KEPT = "htcondor.json"
# A value has one line, or several up to its tag. Its origin follows. Before 8.2, both had other marks.
_ANSWER = re.compile(
    r"^(?P<name>[\w.]+)(?:(?: =|:) (?P<line>.*)| @=(?P<tag>\w+)\n(?P<lines>(?s:.*?))\n@(?P=tag))$"
    r"(?:\n +(?:# at:|Defined in) (?P<origin>.*))?",
    re.MULTILINE,
)
log = logging.getLogger(__name__)


class NoAnswer(Exception):
    """`condor_config_val` could not say whether a name is defined. The text gives the cause."""

    remedy = "correct HTCondor's configuration"


class NotInstalled(NoAnswer):
    remedy = "add HTCondor's programs to PATH"


class NotRunnable(NoAnswer):
    remedy = "check HTCondor's installation"


class TimedOut(NoAnswer):
    remedy = "check DNS, and the mounts and scripts that HTCondor's configuration uses"


def ask(program: str) -> dict[str, Setting]:
    """Those of NAMES that are defined, from one call. Raises NoAnswer."""
    found: dict[str, list[Setting]] = {}
    for each in _ANSWER.finditer(_output(program).replace("\r\n", "\n")):
        if value := (each["line"] or each["lines"] or "").strip():
            found.setdefault(each["name"].upper(), []).append(Setting(value, each["origin"] or ""))
    settings = {name: drawn[0] for name, drawn in found.items()}
    if len(lists := [each.value for each in found.get("COLLECTOR_HOST", ())]) > 1 and len(set(lists)) > 1:
        settings["COLLECTOR_HOST"] = Setting(_covering(lists), f"{settings['COLLECTOR_HOST'].origin}, drawn at random")
    return settings


def _output(program: str) -> str:
    if not shutil.which(program, os.F_OK):
        raise NotInstalled(f"{program} is not installed, or not in PATH")
    import subprocess

    command = [program, "-verbose", *NAMES[:2], *["COLLECTOR_HOST"] * _DRAWS, *NAMES[2:]]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_SECONDS)
    except OSError as error:
        raise NotRunnable(f"`{program}` cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise TimedOut(f"`{program}` timed out after {PATIENCE_SECONDS} s") from None
    # An undefined name and a broken configuration both give status 1, so only the message tells them apart.
    is_whole = done.returncode == 1 and re.search(rb"(?m)^Not defined\b", done.stderr + b"\n" + done.stdout)
    if done.returncode == 0 or is_whole:
        return os.fsdecode(done.stdout)
    said = re.sub(rb"(?m)^Not defined\b.*", b"", done.stderr).strip() or done.stdout
    message = display(b" ".join(said.split()))
    if len(message) > _LONGEST_MESSAGE:
        message = message[:_LONGEST_MESSAGE] + "..."
    ending = f"status {done.returncode}" if done.returncode > 0 else f"signal {-done.returncode}"
    raise NoAnswer(f"`{program}` failed with {ending}" + (f' and said "{message}"' if message else ""))


def _covering(lists: Sequence[str]) -> str:
    """One list of collectors that matches whatever a daemon has drawn, since that is not what we have."""
    draws = [values.list_entries(each) for each in lists]
    fixed = set(draws[0]).intersection(*draws)
    by_machine: dict[str, list[CollectorAddress]] = {}
    for entry in sorted(set().union(*draws) - fixed):
        with suppress(ValueError):
            address = parse_collector(entry)
            by_machine.setdefault(address.machine, []).append(address)
    covering = sorted(fixed)
    for machine, (first, *others) in by_machine.items():
        port = first.port if all(each.port == first.port for each in others) else ANY_PORT
        covering.append(first.label if not others else f"[{machine}]:{port}" if ":" in machine else f"{machine}:{port}")
    return ", ".join(covering)


class CondorConfiguration:
    """Each installation's configuration, as it was last known. One instance serves a process through its reloads."""

    def __init__(self) -> None:
        self.answers: dict[str, Answers] = {}
        self.failures: dict[str, NoAnswer] = {}  # These installations gave no answer the last time.
        self._settings: dict[str, dict[str, Setting]] = {}
        self._saved: object = {}

    def ask(self, installation: str) -> NoAnswer | None:
        """Bring its answers up to date. They stay as they are after a failure, which is returned if it is news."""
        known = self.failures.pop(installation, None)
        try:
            self._take(installation, ask(PROGRAMS[installation]))
        except NoAnswer as failure:
            self.failures[installation] = failure
            return failure if str(failure) != str(known) else None
        return None

    @property
    def is_broken(self) -> bool:
        return any(not isinstance(each, NotInstalled) for each in self.failures.values())

    def restore(self, folder: Path) -> None:
        """Begin with the answers that an earlier process has saved."""
        with suppress(OSError, ValueError, TypeError, AttributeError):  # They are only missed while it is broken.
            saved = {} if self._settings else json.loads((folder / _KEPT).read_bytes())
            for installation in saved.keys() & PROGRAMS.keys():
                settings = {name: Setting(*map(str, each)) for name, each in saved[installation].items()}
                self._take(installation, settings)
                self._saved = dict(self._settings)

    def save(self, folder: Path) -> None:
        if self._settings != self._saved:
            with suppress(OSError):  # The checkpoint reports a folder that cannot be written.
                system.write_atomically(folder / _KEPT, json.dumps(self._settings).encode(), 0o600)
                self._saved = dict(self._settings)

    def _take(self, installation: str, settings: dict[str, Setting]) -> None:
        known = self._settings.get(installation)
        if settings != known:
            if known and "COLLECTOR_HOST" in known.keys() - settings.keys():
                log.warning("HTCondor no longer defines COLLECTOR_HOST, so no collectors are set; define it again")
            self._settings[installation], self.answers[installation] = settings, understand(settings)


def has_logs(folder: Path) -> bool:
    try:
        folders = [folder, *(folder / host for host in layout(folder, ()).hosts)]
        listings = (list_logs(each, ()) for each in folders if each.is_dir())
        return any(entries[0].name.daemon for listing in listings for entries in listing.logs.values())
    except OSError as error:
        return isinstance(error, PermissionError)  # The reader will give the remedy for that.
