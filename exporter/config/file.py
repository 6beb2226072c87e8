"""The configuration file: its keys, and how each value is read."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from exporter import yamlfile
from exporter.classify.rulebook import site_rules
from exporter.classify.scanner import ENGINES
from exporter.config import values
from exporter.config.settings import STDIN, Limits, Web
from exporter.errors import UsageError
from exporter.parse.lognames import DAEMONS, IGNORED
from exporter.yamlfile import Node

T = TypeVar("T")
Options = dict[str, Any]
Readers = Mapping[str, Callable[[Node], Any]]

_LEAST_LIMITS = {"line_bytes": 1024, "peers": 0}
_MOST_LIMITS = {"line_bytes": 1 << 24}
_PROBE_SPELLINGS = {"true": "on", "yes": "on", "on": "on", "false": "off", "no": "off", "off": "off"}


def read_file(config: Path) -> Options:
    return _section(read_yaml(config, "configuration file"), TOP_KEYS)


def read_yaml(path: Path, what: str) -> Node:
    try:
        with path.open("rb") as file:
            return yamlfile.load(file.read(yamlfile.MAX_BYTES + 1), str(path))
    except OSError as error:
        raise UsageError(
            f"cannot read the {what} {path}: {error.strerror}; check the path and its permissions"
        ) from None


def absolute(path: str | Path) -> Path:
    return STDIN if path == "-" else Path(os.path.abspath(os.path.expanduser(path)))


def _section(node: Node, readers: Readers, required: tuple[str, ...] = ()) -> Options:
    try:
        entries = node.mapping(readers, required, _RIGHT_PLACES)
    except UsageError:
        # The key may be one of the alerts'. They take time to load, so only a mistake pays for that.
        from exporter.alerts.render import defaults
        from exporter.config.alerts import right_places

        entries = node.mapping(readers, required, right_places(defaults()) | _RIGHT_PLACES)
    return {key: readers[key](value) for key, value in entries.items()}


def _alerts(node: Node) -> Options:
    from exporter.config.alerts import read_alerts

    return read_alerts(node, _RIGHT_PLACES)


def _checked(convert: Callable[[str], T]) -> Callable[[Node], T]:
    def read(node: Node) -> T:
        try:
            return convert(node.text())
        except ValueError as error:
            raise node.error(f"{node.name}: {error}") from None

    return read


def _each(convert: Callable[[str], T]) -> Callable[[Node], tuple[T, ...]]:
    return lambda node: tuple(map(_checked(convert), node.items()))


def _path(node: Node) -> Path:
    """The path that a value names. A relative path starts at the file's own folder."""
    if any(char < " " for char in node.text()):
        raise node.error(f"{node.name} holds a control character; put a Windows path in 'single quotes'")
    return absolute(Path(node.file).parent / os.path.expanduser(node.text()))


def _logs(node: Node) -> list[Options]:
    entries: dict[Path, Options] = {}
    for item in node.items():
        entry = _section(item, LOG_KEYS, required=("path",)) if item.is_mapping else {"path": _path(item)}
        if entries.setdefault(entry["path"], entry) is not entry:
            raise item.error(f"{entry['path']} is listed twice; remove one")
    return list(entries.values())


def _limit(node: Node) -> int:
    if node.name == "host_expiry":
        return _checked(values.seconds)(node)
    return node.integer(_LEAST_LIMITS.get(node.name, 1), _MOST_LIMITS.get(node.name, 1_000_000))


# These keys stand at the top for all logs, or in an entry of `logs` for that one.
PER_SOURCE: Readers = {
    "host": _checked(values.label),
    "timezone": _checked(values.zone),
    "time_format": _each(values.time_format),
    "collectors": lambda node: sum(_each(values.collectors)(node), ()),
    "collector_port": _checked(values.port),
    "names": lambda node: tuple((name, value.choice((*DAEMONS, IGNORED))) for name, value in node.mapping().items()),
}
LOG_KEYS: Readers = {"path": _path, "installation": _checked(values.label), "copies": Node.boolean, **PER_SOURCE}
LIMIT_KEYS: Readers = {limit.name: _limit for limit in dataclasses.fields(Limits)}
WEB_KEYS: Readers = {
    "listen_address": lambda node: _each(values.listen_address)(node) or Web.listen_address,
    "config_file": _path,
    "enable_lifecycle": Node.boolean,
    "show_log_lines": Node.boolean,
}
TOP_KEYS: Readers = {
    "logs": _logs,
    **PER_SOURCE,
    "update_interval": _checked(values.seconds),
    "resolve_collectors": Node.boolean,
    "probe": lambda node: _PROBE_SPELLINGS.get(node.text().lower()) or node.choice(("auto", "on", "off")),
    "scanner": lambda node: node.choice(ENGINES),
    "rules": site_rules,
    "limits": lambda node: Limits(**_section(node, LIMIT_KEYS)),
    "state_dir": _path,
    "from_start": Node.boolean,
    "textfile": _path,
    "log_level": lambda node: node.choice(values.LOG_LEVELS),
    "web": lambda node: _section(node, WEB_KEYS),
    "alerts": _alerts,
    "prometheus": _checked(values.url),
    "prometheus_job": _checked(values.label),
    "prometheus_http_config_file": _path,
    "http_config_file": _path,
}
# The commonest mistake in YAML is a right key at the wrong depth.
_RIGHT_PLACES = {
    **dict.fromkeys(LOG_KEYS, "in an entry of 'logs'"),
    **dict.fromkeys(LIMIT_KEYS, "under 'limits'"),
    **dict.fromkeys(WEB_KEYS, "under 'web'"),
    **dict.fromkeys(TOP_KEYS, "at the top, not indented"),
}
