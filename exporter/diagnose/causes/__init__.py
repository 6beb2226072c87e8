"""The causes, roots before symptoms.

Each is a function that looks for its pattern among the episodes that are still unexplained, takes those that it
explains, and yields findings. To add one: write the function, put it in its place here, and give it next steps in
`runbooks.yaml`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import tzinfo

from exporter.diagnose.case import Case, HostView
from exporter.diagnose.causes import (
    claims,
    collector_host,
    collector_names,
    collectors,
    crashes,
    leftovers,
    probes,
    resources,
    schedds,
    security,
    stalls,
    stops,
)
from exporter.diagnose.finding import Finding

CAUSES: tuple[Callable[[Case], Iterable[Finding]], ...] = (
    collector_host.collector_stopped,
    crashes.died,
    stalls.frozen,
    stops.not_back,
    stops.planned,
    resources.short_of_resources,
    collector_names.name_unknown,
    collector_names.none_configured,
    collectors.unanswered,
    stalls.stalled,
    stalls.woke_too_late,
    security.rejected,
    claims.loopback_advertised,
    claims.activation_timeout,
    schedds.unreachable,
    crashes.master_vanished,
    claims.startd_unreachable,
    claims.lease_expired,
    leftovers.unexplained,
)


def find_causes(hosts: list[HostView], now: float, zone: tzinfo | None, probed: dict[str, bool]) -> list[Finding]:
    """What goes on comes before what is past; then the wider fault, then the later one."""
    installations: dict[str, list[HostView]] = defaultdict(list)
    for host in hosts:
        installations[host.installation].append(host)
    cases = [Case(members, now, zone) for members in installations.values()]
    findings = [finding for case in cases for cause in CAUSES for finding in cause(case)]
    if cases:
        findings += list(probes.failing(cases[0], probed, findings))
    return sorted(findings, key=lambda finding: (not finding.ongoing, finding.reach, -finding.last))
