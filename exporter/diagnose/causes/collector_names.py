"""A collector that has no address."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, incidents, span, total
from exporter.diagnose.causes import symptoms, telling
from exporter.diagnose.causes.collectors import FLOCKING
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.phrases import counted
from exporter.metrics import catalog

_MAY_FLOCK = "Only a daemon that flocks or forwards fails, so the name may be in FLOCK_TO rather than COLLECTOR_HOST."


def name_unknown(case: Case) -> Iterator[Finding]:
    for group in incidents(case.open(events.COLLECTOR_FAILURE, where=lambda each: each.reason == "dns")):
        name = "".join(case.machines(group)[:1])
        flocking = all(each.episode.daemon in FLOCKING for each in group)
        what = f"the collector name {name}" if name else "the name of a collector"
        yield Finding(
            "collector_name_unknown",
            f"On {telling.names(group)}, {what} does not resolve: {counted(total(group), 'attempt')} found no address.",
            Reach.SOME if flocking else Reach.DAEMON,
            case.goes_on(group),
            case.take([*group, *symptoms.of_silent_collector(case, None, *span(group))]),
            doubt=_MAY_FLOCK if flocking else "",
            host=group[0].host.name,
            peer=name,
        )


def none_configured(case: Case) -> Iterator[Finding]:
    for group in incidents(case.open(events.NOTE, where=lambda each: each.rule == "no-collector-configured")):
        started = max(host.gauge(catalog.START_TIME, each.daemon) or 0 for host, each in group)
        yield Finding(
            "collector_name_unknown",
            f"On {telling.names(group)}, COLLECTOR_HOST is not set, so the daemons join no pool.",
            Reach.DAEMON,
            started <= span(group)[1],
            case.take(group),
            host=group[0].host.name,
        )
