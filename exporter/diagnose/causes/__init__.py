"""The causes. Each module here is named after one, and has it as `CAUSE`. Nothing else needs to know of a new one."""

from __future__ import annotations

import pkgutil
from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo
from functools import cache
from importlib import import_module

from exporter.diagnose.case import Case, HostView, ProbeView
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.episodes import Timers
from exporter.diagnose.finding import Finding


@cache
def all_causes() -> tuple[Cause, ...]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return tuple(import_module(f"{__name__}.{name}").CAUSE for name in names)


def find_causes(
    hosts: list[HostView], now: float, zone: tzinfo | None, timers: Timers, probes: Sequence[ProbeView]
) -> list[Finding]:
    """What goes on comes before what is past, then the wider fault, and then the later one."""
    installations: dict[tuple[str, str], list[HostView]] = defaultdict(list)
    for host in hosts:
        installations[host.pool, host.installation].append(host)
    findings: list[Finding] = []
    for key, members in installations.items():
        own = [each for each in probes if (each.pool, each.installation) == key]
        findings += _solve(Case(members, now, zone, timers, own))
    return sorted(findings, key=lambda finding: (not finding.ongoing, finding.impact, -finding.last))


def _solve(case: Case) -> list[Finding]:
    full_names = {host.name: host.full_name for host in case.hosts}
    for turn in Turn:
        for cause in all_causes():
            for finding in cause.find[turn](case) if turn in cause.find else ():
                finding.cause, finding.full_names = cause, full_names
                case.findings.append(finding)
    return case.findings
