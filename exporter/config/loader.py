"""Combine the flags, the configuration file and this machine's defaults, in that order of precedence."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from exporter.config import machine, values
from exporter.config.file import PER_SOURCE, Options, absolute, read_file
from exporter.config.settings import DEFAULT_INSTALLATION, Settings, Source, Web
from exporter.errors import UsageError
from exporter.parse.header import Dialect


def load_settings(paths: Sequence[str], config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """`flags` holds those that were given, under the keys of the file; `web.x` for those in its `web` section."""
    options = read_file(config) if config else {}
    web = options.pop("web", {}) | {key[4:]: value for key, value in flags.items() if key.startswith("web.")}
    given = {key: value for key, value in flags.items() if not key.startswith("web.")}
    entries: list[Options] = options.pop("logs", [])
    if paths:
        # A PATH that the file also lists keeps what the file says of it.
        listed = {entry["path"]: entry for entry in entries}
        entries = [listed.get(path, {"path": path}) for path in map(absolute, paths)]
    elif not entries:
        entries = [{"path": machine.log_folder()}]
    if not paths and "collectors" not in options | given:
        options["collectors"] = _condor_collectors()
    shared = {key: options.pop(key) for key in PER_SOURCE if key in options}
    overrides = {key: given.pop(key) for key in PER_SOURCE if key in given}
    if any("host" not in shared | entry | overrides for entry in entries):
        shared["host"] = machine.host_name()
    sources = {entry["path"]: _source(shared, entry, overrides) for entry in entries}
    if "textfile" in options | given:
        web.setdefault("listen_address", ())  # no port opens unless it is asked for
    return Settings(sources=tuple(sources.values()), web=Web(**web), **(options | given))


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
