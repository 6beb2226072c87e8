"""A collector's name does not resolve, or none is configured."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import counted
from exporter.events.families import CollectorFailure
from exporter.events.notes import NoCollectorConfigured
from exporter.model import fallout
from exporter.model.incidents import hosts_of, span, total
from exporter.model.links import STAY_HOME
from exporter.model.period import Period
from exporter.model.pool import Pool

_MAY_FLOCK = "Only a daemon that flocks or forwards fails, so the name may be in FLOCK_TO rather than COLLECTOR_HOST."


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for group in pool.incidents(pool.episodes(CollectorFailure, where=lambda each: each.reason == "dns")):
        name, period = "".join(pool.names.machines(group)[:1]), pool.period(group)
        flocking = not any(each.daemon in (*STAY_HOME, "unknown") for _, each in group)
        what = f"the collector name {name}" if name else "the name of a collector"
        probes = (
            each for each in pool.probes if period.ongoing and pool.names.host_named(each.host) in hosts_of(group)
        )
        yield Hypothesis(
            rests_on=group,
            explains=[*fallout.of_silent_collector(pool, None, *span(group)), *(() if flocking else probes)],
            summary=f"On {wording.names(group)}, {what} does not resolve: {counted(total(group), 'attempt')} found no "
            "address.",
            impact=Impact.SOME if flocking else Impact.DAEMON,
            period=period,
            culprit=Culprit(group[0].host),
            doubt=_MAY_FLOCK if flocking else "",
            blanks={"peer": name},
        )
    for group in pool.incidents(pool.episodes(NoCollectorConfigured)):
        start, end = span(group)
        yield Hypothesis(
            rests_on=group,
            summary=f"On {wording.names(group)}, COLLECTOR_HOST is not set, so the daemons join no pool.",
            impact=Impact.DAEMON,
            period=Period(start, end, all(host.started(each.daemon) <= end for host, each in group)),
            culprit=Culprit(group[0].host),
        )
