"""Make the sources from the site's settings and HTCondor's answers. The former win."""

from __future__ import annotations

import glob
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path

from exporter.config import machine
from exporter.config.answers import Answers, understand
from exporter.config.condor import PROGRAMS, CondorConfiguration, NoAnswer, NotInstalled, ask, has_logs
from exporter.config.file import Options
from exporter.config.settings import DEFAULT_INSTALLATION, STDIN, Source
from exporter.errors import ExporterError
from exporter.follow.discovery import Names
from exporter.parse.collectorhost import DEFAULT_COLLECTOR_PORT
from exporter.parse.header import Dialect
from exporter.parse.lognames import FILE_OF, IGNORED, IN_JOURNAL, read_name
from exporter.records import dataclass

# With STARTER_LOG = SYSLOG, a starter adds its slot to that word, and so has a file's name after all.
_STARTERS_FILES = (("SYSLOG.testing*", IGNORED), ("SYSLOG.*", "starter"))
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class SourcePlan:
    """What the site has said of the logs. `serve` keeps it, to make the sources anew when HTCondor's answers change."""

    entries: list[Options]
    shared: Options  # These are the keys at the top of the file.
    overrides: Options  # These are the flags.
    condor: CondorConfiguration
    has_paths: bool  # The entries are from the command line, so they need not be of this machine's pool.

    def ask(self) -> None:
        """Raises ExporterError if HTCondor's failure leaves no logs to read."""
        if self.entries and all(entry["path"] == STDIN for entry in self.entries):
            return
        for installation in PROGRAMS:
            if failure := self.condor.ask(installation):
                self._report(installation, failure)

    def sources(self) -> tuple[Source, ...]:
        entries = {entry["path"]: entry for entry in self.entries or self._own_entries()}
        folders = {os.path.realpath(path) for path in entries} if self.condor.answers else set()
        return tuple(self._source(entry, folders) for entry in entries.values())

    def has_local_logs(self) -> bool:
        """A machine without HTCondor is worth no warning here."""
        try:
            answers = understand(ask(PROGRAMS[DEFAULT_INSTALLATION]))
        except NoAnswer:
            answers = self._own_answers
        return bool(answers.to_syslog) or has_logs(answers.log_folder or machine.log_folder())

    @property
    def _own_answers(self) -> Answers:
        return self.condor.answers.get(DEFAULT_INSTALLATION, Answers())

    def _own_entries(self) -> list[Options]:
        """A machine that has only HTCondor-CE's tools has none of its logs."""
        usual, own = machine.log_folder(), self._own_answers.log_folder
        if DEFAULT_INSTALLATION in self.condor.answers and not own and not has_logs(usual):
            log.warning("HTCondor does not define LOG, so %s is tried", usual)
        others = [
            {"path": answers.log_folder, "installation": installation}
            for installation, answers in self.condor.answers.items()
            if answers.log_folder not in (None, own) and (answers.to_syslog or has_logs(Path(answers.log_folder or "")))
        ]
        return [{"path": own or usual}, *others]

    def _report(self, installation: str, failure: NoAnswer) -> None:
        """Say what the failure leads to."""
        usual, is_absent = machine.log_folder(), isinstance(failure, NotInstalled)
        needs_folder = not self.entries and installation == DEFAULT_INSTALLATION
        if installation in self.condor.answers:
            log.warning("%s, so its last answer stays in force; %s", failure, failure.remedy)
        elif needs_folder and not has_logs(usual):
            problem = f"{failure}, and {usual} has no logs; {failure.remedy}, or give the log folder"
            if not is_absent:
                raise ExporterError(problem)
            log.warning("%s", problem)  # A service can start before HTCondor is installed, and then waits for logs.
        elif not is_absent:  # A container has the logs without HTCondor.
            effects = [f"the logs in {usual} are read"] * needs_folder
            effects += ["no collectors are set"] * ("collectors" not in self.shared | self.overrides)
            log.warning("%s, so %s; %s", failure, " and ".join(effects) or "its timers are not known", failure.remedy)

    def _owner(self, path: Path) -> tuple[str, Answers | None]:
        """The installation that writes this folder or file, and its answers if it has given any."""
        for installation, answers in self.condor.answers.items() if path != STDIN else ():
            files = [*answers.logs.values(), *filter(None, [answers.log_folder])]
            is_in_log = answers.log_folder and _is_same(path.parent, answers.log_folder) and os.path.isfile(path)
            if is_in_log or os.path.realpath(path) in map(os.path.realpath, files):
                return installation, answers
        named = (part for part in path.parts[-2:] if re.fullmatch(r"condor-ce(?:-\w+)?", part))
        return next(named, DEFAULT_INSTALLATION), None

    def _source(self, entry: Options, all_paths: set[str]) -> Source:
        path: Path = entry["path"]
        owner, answers = self._owner(path)
        installation = entry.get("installation", owner)
        merged, known = self.shared | entry | self.overrides, answers or Answers()
        # The pool's collectors are not those of a second installation.
        pool: Options = merged if installation == DEFAULT_INSTALLATION else entry
        asked = answers or (self._own_answers if installation == DEFAULT_INSTALLATION and not self.has_paths else known)
        if "collectors" not in pool:  # HTCondor's port goes only with HTCondor's list of collectors.
            pool = {"collectors": asked.collectors, "collector_port": asked.collector_port, **pool}
        is_folder = bool(known.log_folder and _is_same(path, known.log_folder))
        logs = {daemon: _as_seen_from(path, daemon, file) for daemon, file in known.logs.items()} if is_folder else {}
        names = entry.get("names", ()) + self.shared.get("names", ())
        syslog = known.to_syslog if is_folder else frozenset()
        # The file that such a daemon once wrote would say that it has stopped, or fallen silent.
        names += tuple((f"{FILE_OF[daemon]}*", IGNORED) for daemon in sorted(syslog))
        names += _STARTERS_FILES if "starter" in syslog else ()
        return Source(
            path=path,
            host=merged["host"],
            installation=installation,
            dialect=Dialect(merged.get("timezone"), merged.get("time_format", known.time_formats)),
            names=names + _unusual_names((answers or self._own_answers).logs, path),
            copies=entry.get("copies", False),
            collectors=tuple(dict.fromkeys(pool["collectors"])),
            collector_port=pool.get("collector_port", DEFAULT_COLLECTOR_PORT),
            collector_socket=asked.collector_socket,
            answers=answers,
            learns_timers=answers is None,
            own_logs=frozenset([*map(str, logs.values()), *(IN_JOURNAL + FILE_OF[daemon] for daemon in syslog)]),
            elsewhere=_elsewhere(path, logs, all_paths),
            syslog=syslog,
        )


def _patterns(daemon: str, file: str) -> Names:
    """The file name patterns of a daemon's log. Each slot's starter adds to the name."""
    name = glob.escape(read_name(file).log)
    if daemon != "starter":
        return ((name, daemon),)
    unread = ((f"{name}{ending}", IGNORED) for ending in (".testing*", ".boinc*", "*[Ll]ock"))
    return (*unread, (name, daemon), (f"{name}.*", daemon))


def _unusual_names(logs: Mapping[str, Path], path: Path) -> Names:
    """The patterns for those logs under this PATH whose names are the site's own."""
    unusual = ((daemon, file) for daemon, file in logs.items() if file.name != FILE_OF[daemon])
    folder = path.parent if logs and os.path.isfile(path) else path
    here = ((daemon, file) for daemon, file in unusual if _is_same(file.parent, folder))
    return tuple(pattern for daemon, file in here for pattern in _patterns(daemon, file.name))


def _elsewhere(folder: Path, logs: Mapping[str, Path], all_paths: set[str]) -> tuple[tuple[Path, Names], ...]:
    """The other folders in which the daemons write, apart from what is read as a PATH of its own."""
    found: dict[Path, Names] = {}
    for daemon, file in logs.items():
        if file.parent != folder and all_paths.isdisjoint(map(os.path.realpath, (file, file.parent))):
            found[file.parent] = found.get(file.parent, ()) + _patterns(daemon, file.name)
    return tuple(found.items())


def _as_seen_from(folder: Path, daemon: str, file: Path) -> Path:
    """A log that a link in the log folder leads to is read there, and must not be read twice."""
    links = (folder / name for name in (file.name, FILE_OF[daemon]))
    return next((link for link in links if _is_same(link, file)), Path(os.path.normpath(file)))


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
