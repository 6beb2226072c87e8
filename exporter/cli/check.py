"""`check`: test the configuration and the rules, and say how each file is read."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.classify.matcher import Matchers
from exporter.classify.samples import sample_faults
from exporter.classify.scanner import engine_name
from exporter.cli.arguments import Call, apply_log_level
from exporter.cli.progress import reading_bar
from exporter.config import machine
from exporter.config.answers import UPDATES, Answers
from exporter.config.settings import DEFAULT_INSTALLATION, Settings
from exporter.diagnose.phrases import listed
from exporter.errors import UsageError
from exporter.metrics.series import Series
from exporter.parse.header import Dialect
from exporter.parse.lognames import UNKNOWN
from exporter.parse.secrets import printable
from exporter.scan.inputs import InputFile
from exporter.scan.logs import StoredLogs
from exporter.web.preflight import describe_outputs

_WRONG_CLOCK = 900.0
_WIDEST = 60


def run(call: Call) -> int:
    settings = call.settings()
    apply_log_level(settings)
    rules = _check_rules(settings)
    outputs = list(describe_outputs(settings))
    config = call.options.get("config")
    _say([f"configuration: {config}, valid" if config else "configuration: no file", *outputs])
    _say([f"rules: {rules}; scanner: {engine_name(settings.scanner)}"])
    if not settings.sources or call.options.get("config_only"):
        return 0
    _say(_asked(settings))
    stored = StoredLogs(settings, time.time())
    with reading_bar(stored):
        stored.for_each_host(stored.read)
    _say(_describe(stored))
    for warning in (*_warnings(stored), *_unwritable(settings)):
        _say(["", f"warning: {warning}"])
    return stored.finish() or int(bool(stored.headerless or stored.missing))


def _say(lines: Iterable[str]) -> None:
    """At once, so that an error comes after it, and whatever the terminal's encoding lacks."""
    text, encoding = "".join(printable(line) + "\n" for line in lines), sys.stdout.encoding
    print(text.encode(encoding, errors="replace").decode(encoding), end="", flush=True)


def _check_rules(settings: Settings) -> str:
    matchers = Matchers(settings.rules, settings.scanner)
    Series(matchers.rules)  # refuses a counter's name that is taken
    dialect = settings.sources[0].dialect if settings.sources else Dialect()
    faults = [fault for rule in matchers.rules for fault in sample_faults(rule, matchers, dialect)]
    if faults:
        raise UsageError(faults[0] + (f" (and {len(faults) - 1} more faults)" if faults[1:] else ""))
    samples = sum(len(rule.samples) + len(rule.near_misses) for rule in matchers.rules)
    own = len(settings.rules)
    return f"{len(matchers.rules) - own} built in and {own} of the site, {samples} samples right"


def _asked(settings: Settings) -> Iterator[str]:
    """What HTCondor has said, and which of the site's own settings take its place."""
    asked = {source.installation: source for source in settings.sources if source.answers}
    for installation, source in asked.items():
        answers = source.answers or Answers()
        replaced = {
            "COLLECTOR_HOST": "collectors" * (source.collectors != tuple(dict.fromkeys(answers.collectors))),
            "COLLECTOR_PORT": "collector_port" * (source.collector_port != answers.collector_port),
            "DEBUG_TIME_FORMAT": "time_format" * (source.dialect.custom_formats != answers.time_formats),
        } | dict.fromkeys(UPDATES.values(), "update_interval" * bool(settings.update_interval))
        lines = {name: f"{name} = {' '.join(each.value.split())}" for name, each in answers.settings.items()}
        width = min(_WIDEST, max(map(len, lines.values()), default=0))
        yield from ("", f"HTCondor's settings, installation {installation}")
        for name, line in lines.items():
            key = replaced.get(name.rpartition(".")[2])
            yield f"  {line:{width}}  {answers.settings[name].origin}" + f"; `{key}` takes its place" * bool(key)
    if unasked := [str(source.path) for source in settings.sources if not source.answers]:
        yield from ("", f"HTCondor cannot be asked about {listed(unasked)}, so the timers come from the logs' rhythm")


def _describe(stored: StoredLogs) -> Iterator[str]:
    inputs = stored.inputs
    width = max(map(len, [*inputs.skipped, *(file.path for log in inputs.logs for file in log.files)]), default=0)
    for host, logs in sorted(inputs.hosts.items()):
        yield ""
        collectors = ", ".join(logs[0].source.collectors) or "not set"
        yield f"host {host.name}, installation {host.installation}, collectors: {collectors}"
        for log in sorted(logs, key=lambda log: log.name):
            for file in log.files:
                yield f"  {file.path:{width}}  {log.daemon:12} {_header(file)}"
    if inputs.skipped:
        yield ""
        yield "skipped"
        yield from (f"  {path:{width}}  {why}" for path, why in sorted(inputs.skipped.items()))


def _warnings(stored: StoredLogs) -> Iterator[str]:
    unset = {source.installation for source in stored.settings.sources if not source.collectors}
    if DEFAULT_INSTALLATION in unset:
        yield (
            "no collectors are set, so any that fails is taken as the pool's, a flocking target too; "
            "list them under `collectors` in the configuration, or with --collector"
        )
    for installation in sorted(unset - {DEFAULT_INSTALLATION}):
        yield f"no collectors are set for {installation}; list them under `collectors` in its entry of `logs`"
    if unknown := [log.files[-1].path for log in stored.inputs.logs if log.daemon == UNKNOWN and log.files[-1].header]:
        yield f"nothing tells which daemon wrote {unknown[0]}; say so under `names` in the configuration"
    yield from stored.notes
    if (ahead := stored.newest - stored.now) > _WRONG_CLOCK:
        yield f"the newest line is {ahead / 3600:.1f} hours ahead of this clock; give the daemons' zone with --timezone"


def _unwritable(settings: Settings) -> Iterator[str]:
    """Only warnings, since the service may run as another user."""
    state = settings.state_dir or machine.state_folder()
    if not _may_write_in(state):
        yield f"this user cannot save a checkpoint in {state}; run as the service's user, or give another --state-dir"
    if settings.textfile and not _may_write_in(settings.textfile.parent):
        yield f"this user cannot write the textfile {settings.textfile}; let the service's user write to its folder"


def _may_write_in(folder: Path) -> bool:
    """Or create it."""
    nearest = next((path for path in (folder, *folder.absolute().parents) if os.path.exists(path)), folder)
    return os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)


def _header(file: InputFile) -> str:
    if file.error:
        return "CANNOT BE READ"
    return f"header: {file.header}" if file.header else "empty" if file.empty else "NO KNOWN HEADER"
