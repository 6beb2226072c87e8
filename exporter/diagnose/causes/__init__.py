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
from exporter.diagnose.clues.silent_exporters import SilentExporters, Unanswered
from exporter.diagnose.finding import Finding
from exporter.model.episodes import Timers


@cache
def all_causes() -> tuple[Cause, ...]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return tuple(import_module(f"{__name__}.{name}").CAUSE for name in names)


def find_causes(
    hosts: list[HostView],
    now: float,
    zone: tzinfo | None,
    timers: Timers,
    probes: Sequence[ProbeView],
    unanswered: Sequence[Unanswered] = (),
) -> list[Finding]:
    """What goes on comes before what is past, then the graver kind, the greater harm, and the later one."""
    installations: dict[tuple[str, str], list[HostView]] = defaultdict(list)
    for host in hosts:
        installations[host.pool, host.installation].append(host)
    findings: list[Finding] = []
    for key, members in installations.items():
        own = [each for each in probes if (each.pool, each.installation) == key]
        silent = SilentExporters(each for each in unanswered if each.pool == key[0])
        findings += _solve(Case(members, now, zone, timers, own, silent))
    return sorted(
        findings, key=lambda finding: (not finding.ongoing, finding.impact, -finding.harm(now), -finding.last)
    )


def _solve(case: Case) -> list[Finding]:
    full_names = {host.name: host.full_name for host in case.hosts}
    for turn in Turn:
        for cause in all_causes():
            for finding in cause.find[turn](case) if turn in cause.find else ():
                finding.cause, finding.full_names, finding.pool = cause, full_names, case.hosts[0].pool
                if finding.ongoing and cause.fits_dead_machine:
                    _add_silent_exporter(case, finding)
                case.findings.append(finding)
    return case.findings


def _add_silent_exporter(case: Case, finding: Finding) -> None:
    names = (finding.host, finding.hosts[0].name, finding.peer)
    machine, silent = next(((name, found) for name in names if (found := case.silent_exporter(name))), ("", None))
    if not silent:
        return
    finding.dead_machine = machine
    finding.summary += (
        f" The exporter on {machine} does not answer either, so that machine is probably off, or off the network."
    )
    if machine in names[:2]:
        finding.doubt, finding.gist = "", "the machine is off, or off the network"
    if machine == finding.host and finding.cause.id == "collector_down" and not case.host_named(machine):
        others = [host for host in finding.at if host.logged]
        finding.at = [HostView.unseen(silent.host, case.hosts[0].installation, finding.pool), *others]
