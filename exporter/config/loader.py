"""Combine the flags, the configuration file and this machine's defaults, in that order of precedence."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from exporter import yamlfile
from exporter.classify.rulebook import site_rules
from exporter.classify.scanner import ENGINES
from exporter.config import machine, values
from exporter.config.settings import DEFAULT_INSTALLATION, STDIN, Limits, Settings, Source, Web
from exporter.errors import UsageError
from exporter.parse.header import Dialect
from exporter.parse.lognames import DAEMONS, IGNORED
from exporter.yamlfile import Node

T = TypeVar("T")
Options = dict[str, Any]

_LEAST_LIMITS = {"line_bytes": 1024, "peers": 0}
_MOST_LIMITS = {"line_bytes": 1 << 24}
_PROBE_SPELLINGS = {"true": "on", "yes": "on", "false": "off", "no": "off"}


def load_settings(paths: Sequence[str], config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """`flags` holds those that were given, under the keys of the file; `web.x` for those in its `web` section."""
    options = _read_file(config) if config else {}
    web = options.pop("web", {}) | {key[4:]: value for key, value in flags.items() if key.startswith("web.")}
    given = {key: value for key, value in flags.items() if not key.startswith("web.")}
    entries: list[Options] = options.pop("logs", [])
    if paths:
        # A PATH that the file also lists keeps what the file says of it.
        listed = {entry["path"]: entry for entry in entries}
        entries = [listed.get(path, {"path": path}) for path in map(_absolute, paths)]
    elif not entries:
        entries = [{"path": machine.log_folder()}]
    if not paths and "collectors" not in options | given:
        options["collectors"] = _condor_collectors()
    shared = {key: options.pop(key) for key in _PER_SOURCE if key in options}
    overrides = {key: given.pop(key) for key in _PER_SOURCE if key in given}
    if any("host" not in shared | entry | overrides for entry in entries):
        shared["host"] = machine.host_name()
    sources = {entry["path"]: _source(shared, entry, overrides) for entry in entries}
    return Settings(sources=tuple(sources.values()), web=Web(**web), **(options | given))


def _absolute(path: str | Path) -> Path:
    return STDIN if path == "-" else Path(os.path.abspath(os.path.expanduser(path)))


def _condor_collectors() -> tuple[str, ...]:
    try:
        return values.collectors(machine.condor_setting("COLLECTOR_HOST"))
    except ValueError as error:
        raise UsageError(f"COLLECTOR_HOST: {error}, or list them with --collector") from None


def _source(shared: Options, entry: Options, overrides: Options) -> Source:
    path: Path = entry["path"]
    named = next((part for part in path.parts[-2:] if re.fullmatch(r"condor-ce(?:-\w+)?", part)), DEFAULT_INSTALLATION)
    installation = entry.get("installation", named)
    merged = shared | entry | overrides
    # The pool's collectors are not those of a second installation.
    collectors = merged if installation == DEFAULT_INSTALLATION else entry
    return Source(
        path=path,
        host=merged["host"],
        installation=installation,
        dialect=Dialect(merged.get("timezone"), merged.get("time_format", ())),
        names=entry.get("names", ()) + shared.get("names", ()),
        copies=entry.get("copies", False),
        collectors=tuple(dict.fromkeys(collectors.get("collectors", ()))),
    )


def read_yaml(path: Path, what: str) -> Node:
    try:
        with path.open("rb") as file:
            return yamlfile.load(file.read(yamlfile.MAX_BYTES + 1), str(path))
    except OSError as error:
        raise UsageError(
            f"cannot read the {what} {path}: {error.strerror}; check the path and its permissions"
        ) from None


def _read_file(config: Path) -> Options:
    def path(node: Node) -> Path:
        if "\0" in node.text():
            raise node.error(f"{node.name} is not a path")
        return _absolute(config.parent / os.path.expanduser(node.text()))

    def log(node: Node) -> Options:
        if not node.is_mapping:
            return {"path": path(node)}
        own = {"path": path, "installation": _checked(values.label), "copies": Node.boolean}
        return _section(node, own | _PER_SOURCE, required=("path",))

    web: dict[str, Callable[[Node], Any]] = {
        "listen_address": lambda node: _each(values.listen_address)(node) or Web.listen_address,
        "config_file": path,
        "enable_lifecycle": Node.boolean,
        "show_log_lines": Node.boolean,
    }
    readers: dict[str, Callable[[Node], Any]] = {
        "logs": lambda node: [log(item) for item in node.items()],
        **_PER_SOURCE,
        "update_interval": _checked(values.seconds),
        "resolve_collectors": Node.boolean,
        "probe": lambda node: _PROBE_SPELLINGS.get(node.text().lower()) or node.choice(("auto", "on", "off")),
        "scanner": lambda node: node.choice(ENGINES),
        "rules": site_rules,
        "limits": _limits,
        "state_dir": path,
        "from_start": Node.boolean,
        "textfile": path,
        "log_level": lambda node: node.choice(values.LOG_LEVELS),
        "web": lambda node: _section(node, web),
    }
    return _section(read_yaml(config, "configuration file"), readers)


def _section(node: Node, readers: Mapping[str, Callable[[Node], Any]], required: tuple[str, ...] = ()) -> Options:
    return {key: readers[key](value) for key, value in node.mapping(readers, required).items()}


def _checked(convert: Callable[[str], T]) -> Callable[[Node], T]:
    def read(node: Node) -> T:
        try:
            return convert(node.text())
        except ValueError as error:
            raise node.error(f"{node.name}: {error}") from None

    return read


def _each(convert: Callable[[str], T]) -> Callable[[Node], tuple[T, ...]]:
    return lambda node: tuple(map(_checked(convert), node.items()))


def _limits(node: Node) -> Limits:
    def read(value: Node) -> int:
        if value.name == "host_expiry":
            return _checked(values.seconds)(value)
        return value.integer(_LEAST_LIMITS.get(value.name, 1), _MOST_LIMITS.get(value.name, 1_000_000))

    return Limits(**_section(node, {limit.name: read for limit in dataclasses.fields(Limits)}))


_PER_SOURCE: dict[str, Callable[[Node], Any]] = {
    "host": _checked(values.label),
    "timezone": _checked(values.zone),
    "time_format": _each(values.time_format),
    "collectors": lambda node: sum(_each(values.collectors)(node), ()),
    "names": lambda node: tuple((name, value.choice((*DAEMONS, IGNORED))) for name, value in node.mapping().items()),
}
