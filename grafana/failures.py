"""The families of failures, as the pool's and the host's dashboards both show them."""

from __future__ import annotations

from typing import NamedTuple

from exporter.events.families import Claim, ClaimFailure, Restart
from exporter.events.kinds import FAILURES
from exporter.metrics.catalog import COUNTER_OF, Metric


class Family(NamedTuple):
    title: str
    metric: Metric

    @property
    def reasons(self) -> tuple[str, ...]:
        """The labels that say why."""
        return tuple(label for label in self.metric.labels if label != "daemon")


FAMILIES = tuple(Family(kind.family.title, COUNTER_OF[kind]) for kind in FAILURES)
CLAIMS, CLAIM_FAILURES, RESTARTS = COUNTER_OF[Claim], COUNTER_OF[ClaimFailure], COUNTER_OF[Restart]
