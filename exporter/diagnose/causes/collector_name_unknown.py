"""Collector name unknown."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, incidents, span, total
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.collector_silence import FLOCKING
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted
from exporter.events.families import CollectorFailure
from exporter.events.notes import NoCollectorConfigured
from exporter.metrics import catalog

_MAY_FLOCK = "Only a daemon that flocks or forwards fails, so the name may be in FLOCK_TO rather than COLLECTOR_HOST."


def _name_unknown(case: Case) -> Iterator[Finding]:
    for group in incidents(case, case.unexplained(CollectorFailure, where=lambda each: each.reason == "dns")):
        name = "".join(case.machines(group)[:1])
        flocking = all(each.episode.daemon in FLOCKING for each in group)
        what = f"the collector name {name}" if name else "the name of a collector"
        yield Finding(
            f"On {wording.names(group)}, {what} does not resolve: {counted(total(group), 'attempt')} found no address.",
            Impact.SOME if flocking else Impact.DAEMON,
            case.goes_on(group),
            case.explain([*group, *symptoms.of_silent_collector(case, None, *span(group))]),
            doubt=_MAY_FLOCK if flocking else "",
            host=group[0].host.name,
            peer=name,
        )


def _none_configured(case: Case) -> Iterator[Finding]:
    for group in incidents(case, case.unexplained(NoCollectorConfigured)):
        started = max(host.gauge(catalog.START_TIME, each.daemon) or 0 for host, each in group)
        yield Finding(
            f"On {wording.names(group)}, COLLECTOR_HOST is not set, so the daemons join no pool.",
            Impact.DAEMON,
            started <= span(group)[1],
            case.explain(group),
            host=group[0].host.name,
        )


def _without_address(case: Case) -> Iterator[Finding]:
    yield from _name_unknown(case)
    yield from _none_configured(case)


CAUSE = Cause(
    id="collector_name_unknown",
    title="Collector name unknown",
    meaning="A collector's name does not resolve, or none is configured, so no update is sent.",
    find={Turn.HOSTS: _without_address},
    explains_probe=True,
    fits_dead_machine=False,
    steps=(
        "On {host}, find the name with `condor_config_val -v COLLECTOR_HOST CONDOR_HOST FLOCK_TO`.",
        (
            "Test it there with `getent hosts {peer}` (Windows has `nslookup`). Correct the name or the DNS record.",
            "Set CONDOR_HOST to the manager's name, and test it with `getent hosts $(condor_config_val CONDOR_HOST)`.",
        ),
        "Then run `condor_reconfig`.",
    ),
)
