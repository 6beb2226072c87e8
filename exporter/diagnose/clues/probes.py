"""A collector that only the probes miss. When packets vanish, the logs stay silent for a quarter of an hour."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from exporter.diagnose.case import Case, HostView, ProbeView
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import duration, listed
from exporter.parse.collectorhost import parse_collector


def failing_probes(case: Case, *, spare: bool) -> Iterator[Finding]:
    """Explain failed probes of some collectors, or of all, unless the logs have done that already."""
    by_collector: dict[str, list[ProbeView]] = defaultdict(list)
    for probe in case.probes:
        by_collector[probe.collector].append(probe)
    dead = [collector for collector, probes in by_collector.items() if all(each.failing for each in probes)]
    explained = any(finding.ongoing and finding.cause.explains_probe for finding in case.findings)
    if not dead or explained or spare != (len(dead) < len(by_collector)):
        return
    probes = [each for collector in dead for each in by_collector[collector]]
    connects, lasted = any(each.connects for each in probes), max(each.failing for each in probes)
    how = "Its port takes the connection, and no answer comes." if connects else "The connection does not open."
    machine = parse_collector(dead[0]).machine
    manager = case.host_named(machine) or HostView.unseen(machine, probes[0].installation)
    probers = [host for each in probes if (host := case.host_named(each.host))]
    yield Finding(
        f"The probe from {listed(each.host for each in probes)} has had no answer from {listed(dead)} for "
        f"{duration(lasted)}. {how} No log shows a failed update yet, which can take 20 minutes.",
        Impact.SOME if spare else Impact.POOL,
        True,
        at=[manager, *(probers or case.hosts[:1])],
        doubt="The collector may be frozen or dead." if connects else "The manager may be off, or the way to it cut.",
        since=case.now - lasted,
        until=case.now,
        gist="the collector takes connections and does not answer" if connects else "the collector's port is closed",
        host=machine,
        peer=dead[0],
    )
