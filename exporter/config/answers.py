"""What one installation's configuration means to the exporter, and where each value came from."""

from __future__ import annotations

import ast
import logging
import operator
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import NamedTuple

from exporter.config import values
from exporter.model.timers import DAY, Timers
from exporter.parse.collectorhost import ANY_PORT, DEFAULT_COLLECTOR_PORT, parse_collector
from exporter.parse.lognames import STANDARD_NAMES
from exporter.parse.timeformats import TimeFormat, from_strftime
from exporter.records import dataclass

# A gridmanager's log is named after its user, so the setting does not tell where it is.
_LOGGING = tuple(daemon for daemon in STANDARD_NAMES.values() if daemon != "gridmanager")
_STARTED_BY = {"shadow": "schedd", "starter": "startd", "credd": "schedd", "shared_port": "master"}
UPDATES = {
    "startd": "UPDATE_INTERVAL",
    "master": "MASTER_UPDATE_INTERVAL",
    "schedd": "SCHEDD_INTERVAL",
    "negotiator": "NEGOTIATOR_UPDATE_INTERVAL",
}
# Each of these is a field of `Timers`. It has the daemons that use it, or else all do.
_TIMERS = {
    "TOUCH_LOG_INTERVAL": (),
    "NEGOTIATOR_INTERVAL": ("negotiator",),
    "NEGOTIATOR_TIMEOUT": ("negotiator",),
    "QUERY_TIMEOUT": ("negotiator",),
    "CLASSAD_LIFETIME": ("collector",),
    "CCB_RECONNECT_TIME": ("master", "startd", "schedd"),
    "NOT_RESPONDING_TIMEOUT": (),
    "MASTER_BACKOFF_CONSTANT": (),
    "MASTER_BACKOFF_CEILING": (),
    "MASTER_RECOVER_FACTOR": (),
    "MASTER_NEW_BINARY_DELAY": ("master",),
}
_SYSLOG = "SYSLOG"
_STOCK_FORMAT = "%m/%d/%y %H:%M:%S"
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
log = logging.getLogger(__name__)


def _spellings(name: str, daemon: str) -> list[str]:
    """The names under which a daemon looks for a setting, the first of which wins."""
    own = daemon.upper()
    if name == "NOT_RESPONDING_TIMEOUT":
        return [f"{own}_{name}", f"{own}.{name}", name]
    if name in ("MASTER_BACKOFF_CONSTANT", "MASTER_BACKOFF_CEILING", "MASTER_RECOVER_FACTOR"):
        return [name.replace("MASTER", f"MASTER_{own}"), name]
    return [f"{own}.{name}", name]


def _names() -> tuple[str, ...]:
    """Before 8.2, condor_config_val stops at the first name that is not defined, so the most needed come first."""
    first = ["LOG", "COLLECTOR_HOST", "DAEMON_LIST", *(f"{daemon.upper()}_LOG" for daemon in _LOGGING)]
    plain = ["COLLECTOR_PORT", "DEBUG_TIME_FORMAT", "SHARED_PORT_DEFAULT_ID", "MASTER.DAEMON_LIST"]
    used = [(name, daemon) for daemon, name in UPDATES.items()]
    used += [(name, daemon) for name, users in _TIMERS.items() for daemon in users or _LOGGING]
    used += [(name, daemon) for daemon in _LOGGING for name in ("LOG", f"{daemon.upper()}_LOG", "LOG_TO_SYSLOG")]
    return tuple(dict.fromkeys([*first, *plain, *(each for pair in used for each in _spellings(*pair))]))


NAMES = _names()


class Setting(NamedTuple):
    value: str
    origin: str = ""  # This is a file and line, or HTCondor's word for another source, such as <Default>.


@dataclass(frozen=True)
class Answers:
    log_folder: Path | None = None
    logs: dict[str, Path] = field(default_factory=dict)  # Each daemon that can run here writes this file.
    daemons: tuple[str, ...] = ()  # This is DAEMON_LIST, in lower case.
    collectors: tuple[str, ...] = ()
    collector_port: int = DEFAULT_COLLECTOR_PORT
    collector_socket: str = ""
    time_formats: tuple[TimeFormat, ...] = ()
    to_syslog: frozenset[str] = frozenset()  # These daemons log there, and to no file.
    timers: Timers = field(default_factory=Timers)
    settings: dict[str, Setting] = field(default_factory=dict, compare=False)  # All the above comes from these.


def understand(settings: Mapping[str, Setting]) -> Answers:
    """`settings` has those of NAMES that are defined. A value that cannot be used is logged and passed over."""
    return _Reader(settings).answers()


class _Reader:
    def __init__(self, settings: Mapping[str, Setting]) -> None:
        self._settings, self._used = settings, dict[str, Setting]()
        self._folder = self._text("LOG")
        self._listed = tuple(values.list_entries(self._text(*_spellings("DAEMON_LIST", "master")).lower()))
        self._running = [daemon for daemon in _LOGGING if self._can_run(daemon)]

    def answers(self) -> Answers:
        return Answers(
            Path(self._folder) if self._folder else None,
            {daemon: path for daemon in self._running if (path := self._log(daemon))},
            self._listed,
            _collectors(self._text("COLLECTOR_HOST")),
            _collector_port(self._text("COLLECTOR_PORT")),
            self._text("SHARED_PORT_DEFAULT_ID"),
            _time_formats(self._text("DEBUG_TIME_FORMAT")),
            frozenset(daemon for daemon in STANDARD_NAMES.values() if self._logs_to_syslog(daemon)),
            self._timers(),
            self._used,
        )

    def _text(self, *names: str) -> str:
        if name := next((name for name in names if name in self._settings), ""):
            return self._used.setdefault(name, self._settings[name]).value
        return ""

    def _can_run(self, daemon: str) -> bool:
        """A daemon with a name of the site's own may be any."""
        if not self._listed or not set(self._listed) <= set(STANDARD_NAMES.values()):
            return True
        return not {daemon, _STARTED_BY.get(daemon)}.isdisjoint(("master", *self._listed))

    def _logs_to_syslog(self, daemon: str) -> bool:
        is_for_all = self._text(*_spellings("LOG_TO_SYSLOG", daemon)).lower() in ("true", "t", "1")
        is_named = daemon in self._running and self._text(*_spellings(f"{daemon.upper()}_LOG", daemon)) == _SYSLOG
        return is_for_all or is_named

    def _log(self, daemon: str) -> Path | None:
        if self._logs_to_syslog(daemon):
            return None
        path, own_folder = Path(self._text(*_spellings(f"{daemon.upper()}_LOG", daemon))), f"{daemon.upper()}.LOG"
        if path.parent == Path(self._folder) and own_folder in self._settings:  # A tool expands $(LOG) for itself.
            path = Path(self._text(own_folder), path.name)
        return path if path.is_absolute() else None  # The others are such as NUL.

    def _timers(self) -> Timers:
        """Where daemons differ, the longest counts. Only updates shorten waits, since a daemon can block for long."""
        stock = Timers()
        updates = (self._seconds(name, daemon) for daemon, name in UPDATES.items() if daemon in self._running)
        update_interval = max(each or stock.update_interval for each in updates)
        longest = {
            name.lower(): max(getattr(stock, name.lower()), *(self._seconds(name, each) for each in users or _LOGGING))
            for name, users in _TIMERS.items()
        }
        touches = {each: self._seconds("TOUCH_LOG_INTERVAL", each) for each in self._running}
        return Timers(update_interval, **longest).with_touches(touches)

    def _seconds(self, name: str, daemon: str) -> float:
        """This is 0 if it is not set, or the daemon does not run here."""
        known = len(self._used)
        text = self._text(*_spellings(name, daemon)) if daemon in self._running else ""
        try:
            return max(0.0, min(DAY, _worked_out(ast.parse(text or "0", mode="eval").body)))
        except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
            if len(self._used) > known:
                log.warning("%s is %r, so its stock value is assumed; write it as a number", name, text)
            return 0.0


def _worked_out(node: ast.expr) -> float:
    """HTCondor takes an expression such as 15 * $(MINUTE), which condor_config_val prints without working it out."""
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return float(node.value)
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        return float(_ARITHMETIC[type(node.op)](_worked_out(node.left), _worked_out(node.right)))
    raise ValueError("it is not arithmetic")


def _time_formats(setting: str) -> tuple[TimeFormat, ...]:
    try:
        return () if setting.strip('" ') in ("", _STOCK_FORMAT) else (from_strftime(setting),)
    except ValueError as error:
        log.warning("the time stamps of DEBUG_TIME_FORMAT = %s cannot be read: %s", setting, error)
        return ()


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
        log.warning("COLLECTOR_PORT is %r, so any port is taken as the collector's; set collector_port", setting)
        return ANY_PORT
