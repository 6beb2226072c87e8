"""Combine the flags, the configuration file and this machine's defaults, in that order of precedence."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from exporter.config import machine
from exporter.config.condor import CondorConfiguration, CondorDefaults
from exporter.config.file import PER_SOURCE, Options, absolute, read_file
from exporter.config.settings import DEFAULT_INSTALLATION, Settings, Source, Web
from exporter.parse.collectorhost import DEFAULT_COLLECTOR_PORT
from exporter.parse.header import Dialect


def load_settings(
    paths: Sequence[str], config: Path | None, flags: Mapping[str, Any], condor: CondorConfiguration | None = None
) -> Settings:
    """The settings for one call.

    `flags` holds the flags that were given, under the keys of the file, with `web.x` for those in its `web` section.
    A caller that reloads passes the same `condor` each time, so that HTCondor's last answers outlive a failure.
    """
    options = read_file(config) if config else {}
    options.pop("alerts", None)  # They have been checked, and only the command `rules` uses them.
    web = options.pop("web", {}) | {key[4:]: value for key, value in flags.items() if key.startswith("web.")}
    given = {key: value for key, value in flags.items() if not key.startswith("web.")}
    entries: list[Options] = options.pop("logs", [])
    if paths:
        # A PATH that the file also lists keeps what the file says of it.
        listed = {entry["path"]: entry for entry in entries}
        entries = [listed.get(path, {"path": path}) for path in map(absolute, paths)]
    wanted = [] if entries else ["LOG"]
    if not paths and "collectors" not in options | given:
        wanted += ["COLLECTOR_HOST"] if "collector_port" in options else ["COLLECTOR_HOST", "COLLECTOR_PORT"]
    defaults = (condor or CondorConfiguration()).read(wanted)
    entries = entries or [{"path": defaults.log_folder}]
    shared = {key: options.pop(key) for key in PER_SOURCE if key in options}
    overrides = {key: given.pop(key) for key in PER_SOURCE if key in given}
    if any("host" not in shared | entry | overrides for entry in entries):
        shared["host"] = machine.host_name()
    sources = {entry["path"]: _source(defaults, shared, entry, overrides) for entry in entries}
    if "textfile" in options | given:
        web.setdefault("listen_address", ())  # No port opens unless it is asked for.
    return Settings(sources=tuple(sources.values()), web=Web(**web), **(options | given))


def _source(defaults: CondorDefaults, shared: Options, entry: Options, overrides: Options) -> Source:
    path: Path = entry["path"]
    named = next((part for part in path.parts[-2:] if re.fullmatch(r"condor-ce(?:-\w+)?", part)), DEFAULT_INSTALLATION)
    installation = entry.get("installation", named)
    merged = shared | entry | overrides
    # The pool's collectors are not those of a second installation.
    pool = merged if installation == DEFAULT_INSTALLATION else entry
    if installation == DEFAULT_INSTALLATION and "collectors" not in pool:
        # HTCondor's port goes only with HTCondor's list of collectors.
        pool = {"collectors": defaults.collectors, "collector_port": defaults.collector_port} | pool
    return Source(
        path=path,
        host=merged["host"],
        installation=installation,
        dialect=Dialect(merged.get("timezone"), merged.get("time_format", ())),
        names=entry.get("names", ()) + shared.get("names", ()),
        copies=entry.get("copies", False),
        collectors=tuple(dict.fromkeys(pool.get("collectors", ()))),
        collector_port=pool.get("collector_port", DEFAULT_COLLECTOR_PORT),
    )
