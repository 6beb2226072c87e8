"""Daemons, other than the collector, that were stopped on request."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose.case import Case, HostView, Seen
from exporter.diagnose.causes import symptoms, telling
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import Outage
from exporter.diagnose.phrases import clock
from exporter.metrics import catalog


def not_back(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        away = (each for each in case.open_outages(host) if each.asked and not each.back)
        missing = [each for each in away if host.gauge(catalog.FAILED, each.daemon)]
        if not missing:
            continue
        followed = [
            seen
            for each in missing
            for seen in symptoms.of_absence(case, host, each.daemon, *symptoms.window(case, each))
        ]
        seen = case.take(followed, missing)
        summary = (
            f"On {host.name}, {telling.daemons(each.daemon for each in missing)} stopped for a restart at "
            f"{clock(missing[0].stop.time, case.zone)} and never came back."
        )
        yield Finding(
            "unexplained",
            telling.sentences(summary, telling.claims_lost(seen)),
            Reach.DAEMON,
            True,
            seen,
            [each.stop for each in missing],
            [host],
            "The logs do not say why. It may have been taken out of DAEMON_LIST.",
            host=host.name,
            daemon=missing[0].daemon,
        )


def planned(case: Case) -> Iterator[Finding]:
    """No finding: it only takes the failures that a planned stop brings until the daemon's ad has expired."""
    for host in case.hosts:
        for outage in case.open_outages(host):
            if outage.asked:
                case.take(_passing(case, host, outage), [outage])
    return iter(())


def _passing(case: Case, host: HostView, outage: Outage) -> list[Seen]:
    start, end = symptoms.window(case, outage)
    end = min(end, start + symptoms.AD_LIFETIME + symptoms.AFTERMATH)
    return [
        seen for seen in symptoms.of_absence(case, host, outage.daemon, start, end) if seen.episode.last.time <= end
    ]
