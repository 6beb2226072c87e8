"""Trouble that only the probes show. When packets vanish, the logs stay silent for a quarter of an hour."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from exporter.diagnose.case import Case, HostView, ProbeView
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import duration, listed
from exporter.parse.collectorhost import parse_collector

_OTHERS_HAVE_TRIED = 45.0  # Until then, another host's success may only be older than the fault.
_NOT_IN_LOGS = "No log shows a failed update yet, which can take 20 minutes."


def failing_probes(case: Case, *, spare: bool) -> Iterator[Finding]:
    """Explain failed probes of some collectors, or of all, unless the logs have done that already."""
    by_collector: dict[str, list[ProbeView]] = defaultdict(list)
    for probe in case.probes:
        by_collector[probe.collector].append(probe)
    dead = [collector for collector, probes in by_collector.items() if _is_dead(case, probes)]
    if not dead or _is_explained(case) or spare != (len(dead) < len(by_collector)):
        return
    probes = [each for collector in dead for each in by_collector[collector] if each.failing]
    connects, machine = any(each.connects for each in probes), parse_collector(dead[0]).machine
    how = "Its port takes the connection, and no answer comes." if connects else "The connection does not open."
    manager = _manager(case, machine, probes[0])
    yield Finding(
        f"{_no_answer(probes)} {how} {_NOT_IN_LOGS}",
        Impact.SOME if spare else Impact.POOL,
        True,
        at=[manager, *(_hosts(case, probes) or case.hosts[:1])],
        doubt="The collector may be frozen or dead." if connects else "The manager may be off, or the way to it cut.",
        since=case.now - max(each.failing for each in probes),
        until=case.now,
        gist="the collector takes connections and does not answer" if connects else "no connection to the collector",
        host=machine,
        peer=dead[0],
    )


def blocked_probes(case: Case, *, most: bool) -> Iterator[Finding]:
    """Explain the hosts that reach no collector although others do, if they are most hosts or if they are not."""
    answered = [each for each in case.probes if not each.failing]
    lucky = {each.host for each in answered}
    told = {
        host for finding in case.findings if finding.ongoing and finding.cause.explains_probe for host in finding.hosts
    }
    probes = [each for each in case.probes if each.failing > _OTHERS_HAVE_TRIED and each.host not in lucky]
    failing = _hosts(case, probes)
    others = sum(not host.runs_pool_collector for host in case.hosts)
    if not answered or not failing or told.intersection(failing) or most != (len(failing) > max(1, others / 2)):
        return
    machine = parse_collector(probes[0].collector).machine
    manager = _manager(case, machine, probes[0])
    yield Finding(
        f"{_no_answer(probes)} The probe from {listed(sorted(lucky))} gets one, so suspect a firewall or the network. "
        f"{_NOT_IN_LOGS}",
        Impact.POOL if most else Impact.SOME,
        True,
        at=[manager, *failing] if most else failing,
        since=case.now - max(each.failing for each in probes),
        until=case.now,
        host=machine if most else failing[0].name,
        daemon="collector",
        peer=machine,
    )


def began_failing(case: Case) -> float:
    """Since when the probes of every collector have failed, or 0. They notice long before any log does."""
    longest: dict[str, float] = defaultdict(float)
    for probe in case.probes:
        longest[probe.collector] = max(longest[probe.collector], probe.failing)
    return case.now - lasted if (lasted := min(longest.values(), default=0.0)) else 0.0


def shows_freeze(case: Case, manager: HostView) -> bool:
    """Whether its collector runs by its logs, and its own probe connects and gets no answer."""
    own = [each for each in case.probes if case.host_named(each.host) is manager]
    return manager.runs_pool_collector and all(each.failing for each in own) and any(each.connects for each in own)


def _is_dead(case: Case, probes: list[ProbeView]) -> bool:
    """The manager's own probe runs most often, and does not depend on the network."""
    manager = case.host_named(parse_collector(probes[0].collector).machine)
    own = [each for each in probes if manager and case.host_named(each.host) is manager]
    return all(each.failing for each in own or probes)


def _is_explained(case: Case) -> bool:
    return any(
        each.cause.explains_probe or (each.impact is Impact.POOL and each.daemon in ("collector", "shared_port"))
        for each in case.findings
        if each.ongoing
    )


def _manager(case: Case, machine: str, probe: ProbeView) -> HostView:
    return case.host_named(machine) or HostView.unseen(machine, probe.installation, probe.pool)


def _hosts(case: Case, probes: list[ProbeView]) -> list[HostView]:
    return list(dict.fromkeys(host for each in probes if (host := case.host_named(each.host))))


def _no_answer(probes: list[ProbeView]) -> str:
    hosts, collectors = listed(each.host for each in probes), listed(each.collector for each in probes)
    return (
        f"The probe from {hosts} has had no answer from {collectors} for "
        f"{duration(max(each.failing for each in probes))}."
    )
