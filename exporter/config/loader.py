"""Combine the flags, the configuration file and this machine's defaults, in that order of precedence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from exporter.config import machine, values
from exporter.config.condor import CondorConfiguration
from exporter.config.file import PER_SOURCE, Options, absolute, read_file
from exporter.config.settings import PoolSettings, Settings, Web
from exporter.config.sources import SourcePlan
from exporter.errors import UsageError

_POOL_KEYS = {
    "prometheus": "prometheus",
    "prometheus_job": "job",
    "pool": "pool",
    "prometheus_http_config_file": "prometheus_http_config_file",
    "http_config_file": "http_config_file",
}


def load_settings(
    paths: Sequence[str],
    config: Path | None,
    flags: Mapping[str, Any],
    condor: CondorConfiguration | None = None,
    *,
    command: str = "",
) -> Settings:
    """The settings for one call.

    `flags` holds the flags that were given, under the keys of the file, with `web.x` for those in its `web` section.
    A caller that reloads passes the same `condor` each time, so that HTCondor's last answers outlive a failure.
    """
    options = read_file(config) if config else {}
    web = options.pop("web", {}) | {key[4:]: value for key, value in flags.items() if key.startswith("web.")}
    given = {key: value for key, value in flags.items() if not key.startswith("web.")}
    entries: list[Options] = options.pop("logs", [])
    pool = _pool(options, given, paths, takes_urls=command == "diagnose")
    if paths and not pool.urls:
        # A PATH that the file also lists keeps what the file says of it.
        listed = {entry["path"]: entry for entry in entries}
        entries = [listed.get(path, {"path": path}) for path in map(absolute, paths)]
    shared = {key: options.pop(key) for key in PER_SOURCE if key in options}
    overrides = {key: given.pop(key) for key in PER_SOURCE if key in given}
    plan, rest = SourcePlan(entries, shared, overrides, condor or CondorConfiguration(), bool(paths)), options | given
    if command == "serve":
        plan.condor.restore(rest.get("state_dir") or machine.state_folder())
    if pool.urls or (pool.prometheus and not entries and _does_without_logs(command, plan)):
        return Settings(sources=(), web=Web(**web), pool=pool, **rest)
    plan.ask()
    if any("host" not in shared | entry | overrides for entry in entries or [{}]):
        shared["host"] = machine.host_name()
    if "textfile" in rest:
        web.setdefault("listen_address", ())  # No port opens unless it is asked for.
    return Settings(sources=plan.sources(), web=Web(**web), pool=pool, plan=plan, **rest)


def _does_without_logs(command: str, plan: SourcePlan) -> bool:
    """A site may give all hosts the same file, so `serve` still follows the logs where there are any."""
    return command == "diagnose" or (command in ("serve", "check") and not plan.has_local_logs())


def _pool(options: Options, given: Options, paths: Sequence[str], *, takes_urls: bool) -> PoolSettings:
    """Take the pool's keys out of the file's and the flags'."""
    urls = [path for path in paths if values.is_url(path)]
    if urls and not takes_urls:
        raise UsageError("only `diagnose` takes the URL of an exporter; give a log folder")
    if urls and (len(urls) < len(paths) or "prometheus" in given):
        raise UsageError("give either log folders, or exporters' URLs, or --prometheus")
    try:
        checked = tuple(map(values.url, urls))
    except ValueError as error:
        raise UsageError(str(error)) from None
    # Only the command `rules` uses the rest of `alerts`.
    own = {"job": options.pop("alerts", {}).get("job", PoolSettings.job)}
    for source in (options, given):
        own |= {name: source.pop(key) for key, name in _POOL_KEYS.items() if key in source}
    if "pool" in own and len(urls) != 1 and (paths or "prometheus" not in own):
        raise UsageError("--pool needs the address of a pool's status page, or --prometheus URL and no PATH")
    return PoolSettings(checked, zone=(options | given).get("timezone"), **own)
