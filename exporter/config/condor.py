"""Take defaults from HTCondor's own configuration, which is often broken just when the logs are needed."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from exporter.config import machine, values
from exporter.errors import ExporterError
from exporter.follow.discovery import layout, list_logs
from exporter.parse.collectorhost import ANY_PORT, DEFAULT_COLLECTOR_PORT, parse_collector
from exporter.parse.secrets import display

PATIENCE_SECONDS = 10
_LONGEST_MESSAGE = 500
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


def condor_setting(name: str) -> str:
    """The value that `condor_config_val` gives, or '' if the name is not defined. Raises NoAnswer."""
    import subprocess

    command = ["condor_config_val", name]
    shown = f"`{' '.join(command)}`"
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_SECONDS)
    except FileNotFoundError:
        raise NotInstalled("condor_config_val is not installed, or not in PATH") from None
    except OSError as error:
        raise NotRunnable(f"{shown} cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise TimedOut(f"{shown} timed out after {PATIENCE_SECONDS} s") from None
    if done.returncode == 0:
        return os.fsdecode(done.stdout).strip()
    # An undefined name and a broken configuration both give status 1, so only the message tells them apart.
    if re.search(rb"(?m)^Not defined\b", done.stderr + b"\n" + done.stdout):
        return ""
    message = display(b" ".join((done.stderr.strip() or done.stdout).split()))
    if len(message) > _LONGEST_MESSAGE:
        message = message[:_LONGEST_MESSAGE] + "..."
    ending = f"status {done.returncode}" if done.returncode > 0 else f"signal {-done.returncode}"
    raise NoAnswer(f"{shown} failed with {ending}" + (f' and said "{message}"' if message else ""))


@dataclass(frozen=True)
class CondorDefaults:
    log_folder: Path
    collectors: tuple[str, ...]
    collector_port: int


@dataclass
class CondorConfiguration:
    """HTCondor's configuration, as it was last known. One instance serves a process through all its reloads."""

    _answers: dict[str, str] = field(default_factory=dict)

    def read(self, names: Sequence[str]) -> CondorDefaults:
        """Ask for some of LOG, COLLECTOR_HOST and COLLECTOR_PORT. A name that gets no answer keeps its last one."""
        for at, name in enumerate(names):
            try:
                answer = condor_setting(name)
            except NoAnswer as failure:
                # The other names would fail in the same way, and could each take as long.
                self._report(failure, names[at:])
                break
            if name == "COLLECTOR_HOST" and self._answers.get(name) and not answer:
                log.warning("HTCondor no longer defines COLLECTOR_HOST, so no collectors are set; define it again")
            if name == "LOG" and not answer and not _has_logs(machine.log_folder()):
                log.warning("HTCondor does not define LOG, so %s is tried", machine.log_folder())
            self._answers[name] = answer
        answers = {name: self._answers.get(name, "") for name in names}
        return CondorDefaults(
            Path(answers.get("LOG") or machine.log_folder()),
            _collectors(answers.get("COLLECTOR_HOST", "")),
            _collector_port(answers.get("COLLECTOR_PORT", "")),
        )

    def _report(self, failure: NoAnswer, unanswered: Sequence[str]) -> None:
        """Say what the failure leads to. Raises ExporterError if it leaves no logs to read."""
        usual = machine.log_folder()
        unknown = [name for name in unanswered if name not in self._answers]
        kept = [name for name in unanswered if name in self._answers]
        if "LOG" in unknown and not _has_logs(usual):
            problem = f"{failure}, and {usual} has no logs; {failure.remedy}, or give the log folder"
            if not isinstance(failure, NotInstalled):
                raise ExporterError(problem)
            log.warning("%s", problem)  # A service can start before HTCondor is installed, and then waits for logs.
        elif kept or not isinstance(failure, NotInstalled):  # A container has the logs without HTCondor.
            fallbacks = {
                "LOG": f"the logs in {usual} are read",
                "COLLECTOR_HOST": "no collectors are set",
                "COLLECTOR_PORT": "" if "COLLECTOR_HOST" in unknown else f"port {DEFAULT_COLLECTOR_PORT} is assumed",
            }
            effects = [fallbacks[name] for name in unknown if fallbacks[name]]
            if kept:
                effects.append(f"the last answer for {', '.join(kept)} stays in force")
            log.warning("%s, so %s; %s", failure, " and ".join(effects), failure.remedy)


def has_local_logs() -> bool:
    """Whether HTCondor has logs on this machine. A machine without HTCondor is worth no warning here."""
    try:
        folder = condor_setting("LOG")
    except NoAnswer:
        folder = ""
    return _has_logs(Path(folder or machine.log_folder()))


def _has_logs(folder: Path) -> bool:
    try:
        folders = [folder, *(folder / host for host in layout(folder, ()).hosts)]
        listings = (list_logs(each, ()) for each in folders if each.is_dir())
        return any(entries[0].name.daemon for listing in listings for entries in listing.logs.values())
    except OSError as error:
        return isinstance(error, PermissionError)  # The reader will give the remedy for that.


def _collectors(setting: str) -> tuple[str, ...]:
    """The usable entries of COLLECTOR_HOST. HTCondor's daemons also carry on past one that is wrong."""
    entries = []
    for entry in values.list_entries(setting):
        try:
            entries.append(parse_collector(entry).label)
        except ValueError as error:
            log.warning("an entry of COLLECTOR_HOST is left out: %s, or list them with --collector", error)
    return tuple(entries)


def _collector_port(setting: str) -> int:
    try:
        return values.port(setting) if setting else DEFAULT_COLLECTOR_PORT
    except ValueError:
        # HTCondor takes an expression such as 9000+1 here, which condor_config_val prints without working it out.
        log.warning("COLLECTOR_PORT is %r, so any port is taken as the collector's; set collector_port", setting)
        return ANY_PORT
