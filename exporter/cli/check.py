"""`check`: test the configuration and the rules, and say how each file is read."""

from __future__ import annotations

import time
from collections.abc import Iterator

from exporter.classify.matcher import Matchers
from exporter.classify.samples import sample_faults
from exporter.classify.scanner import engine_name
from exporter.cli.arguments import Call, apply_log_level
from exporter.config.settings import Settings
from exporter.errors import UsageError
from exporter.metrics.series import Series
from exporter.parse.secrets import printable
from exporter.pipeline.inputs import InputFile
from exporter.pipeline.oneshot import Reading


def run(call: Call) -> int:
    settings = call.settings()
    apply_log_level(settings)
    rules = _check_rules(settings)
    print(f"configuration: {call.options.get('config', 'none')}, valid")
    print(f"rules: {rules}; scanner: {engine_name(settings.scanner)}")
    reading = Reading(settings, time.time())
    for host in sorted(reading.inputs.hosts):
        for _ in reading.steps(host):
            pass
    for line in _describe(reading):
        print(printable(line))
    return reading.finish() or bool(reading.headerless)


def _check_rules(settings: Settings) -> str:
    matchers = Matchers(settings.rules, settings.scanner)
    Series(matchers.rules)  # refuses a counter's name that is taken
    faults = [fault for rule in matchers.rules for fault in sample_faults(rule, matchers, settings.sources[0].dialect)]
    if faults:
        raise UsageError(faults[0] + (f" (and {len(faults) - 1} more faults)" if faults[1:] else ""))
    samples = sum(len(rule.samples) + len(rule.near_misses) for rule in matchers.rules)
    own = len(settings.rules)
    return f"{len(matchers.rules) - own} built in and {own} of the site, {samples} samples right"


def _describe(reading: Reading) -> Iterator[str]:
    inputs = reading.inputs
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
    if any(not source.collectors for source in reading.settings.sources):
        yield ""
        yield "warning: no collectors are set, so any that fails is taken as the pool's, a flocking target too."
        yield "List them under `collectors` in the configuration, or with --collector."


def _header(file: InputFile) -> str:
    if file.failed:
        return "CANNOT BE READ"
    return f"header: {file.header}" if file.header else "empty" if file.empty else "NO KNOWN HEADER"
