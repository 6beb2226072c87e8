"""The families of failures, as the pool's and the host's dashboards both show them."""

from __future__ import annotations

from typing import NamedTuple

from exporter.events.families import Claim, ClaimFailure, JobFailure, JobRun, OtherError, Restart
from exporter.events.kinds import FAILURES
from exporter.metrics.catalog import COUNTER_OF, Metric
from grafana.panels import Panel, graph
from grafana.promql import Scope


class Family(NamedTuple):
    title: str
    metric: Metric

    @property
    def reasons(self) -> tuple[str, ...]:
        """The labels that say why."""
        return tuple(label for label in self.metric.labels if label != "daemon")


FAMILIES = tuple(Family(kind.family.title, COUNTER_OF[kind]) for kind in FAILURES)
CLAIMS, CLAIM_FAILURES, RESTARTS = COUNTER_OF[Claim], COUNTER_OF[ClaimFailure], COUNTER_OF[Restart]
JOB_RUNS, JOB_FAILURES, OTHER_ERRORS = COUNTER_OF[JobRun], COUNTER_OF[JobFailure], COUNTER_OF[OtherError]
# One run can fail on its starter and then be held by its schedd, so the two sides are never added up.
ON_WORKERS, ON_ACCESS_POINTS = 'daemon="starter"', 'daemon="schedd"'


def runs_and_failures(scope: Scope) -> Panel:
    return graph(
        "Runs and their failures",
        "The jobs that starters were given, and those of them that failed. Workers without an exporter are missing.",
        "cpm",
        {
            "runs": scope.per_minute(JOB_RUNS, "daemon", ON_WORKERS),
            "failed: {{reason}}": scope.per_minute(JOB_FAILURES, "reason", ON_WORKERS),
        },
    )
