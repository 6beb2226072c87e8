"""The counters, and the graph of failures that the pool's and the host's dashboards share."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

from exporter.events import families
from exporter.events.kinds import FAILURES
from exporter.metrics.catalog import COUNTER_OF, Metric
from grafana.panels import Panel, bars
from grafana.promql import Scope

RESTARTS, RECONFIGS = COUNTER_OF[families.Restart], COUNTER_OF[families.Reconfig]
JOB_RUNS, JOB_FAILURES = COUNTER_OF[families.JobRun], COUNTER_OF[families.JobFailure]
# One run can fail on its starter and then be held by its schedd, so the two sides are never added up.
ON_WORKERS = 'daemon="starter"'
SHADOW_DEATHS = 'daemon="schedd", reason="shadow"'
_ALARMING = ("red", "orange", "purple", "yellow", "#e05fa8", "#a0522d", "dark-blue", "super-light-purple")
_MORE = ("super-light-red", "dark-purple", "dark-orange", "#9c8400", "super-light-orange")


class Kind(NamedTuple):
    title: str
    metric: Metric
    only: tuple[str, ...] = ()


# `job_failures` has each hold too, which is left to `job_holds`.
KINDS = (
    *(Kind(each.family.title, COUNTER_OF[each]) for each in FAILURES if each is not families.JobFailure),
    Kind("Failed runs", JOB_FAILURES, (ON_WORKERS,)),
    Kind("Shadow deaths", JOB_FAILURES, (SHADOW_DEATHS,)),
    Kind("Other errors", COUNTER_OF[families.OtherError]),
)


def alarming(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name, and none of them green."""
    return dict(zip(names, cycle((*_ALARMING, *_MORE)), strict=False))


def failures_by_kind(scope: Scope) -> Panel:
    return bars(
        "Failures",
        "One fault can count as several kinds: a refused update is a socket error too. Read each colour by itself.",
        {kind.title: scope.per_minute(kind.metric, "", *kind.only) for kind in KINDS},
        alarming(kind.title for kind in KINDS),
    )
