"""The families of failures, as the pool's and the host's dashboards both show them."""

from __future__ import annotations

from typing import NamedTuple

from exporter.classify import events
from exporter.metrics.catalog import COUNTER_OF, Metric


class Family(NamedTuple):
    title: str
    metric: Metric

    @property
    def reasons(self) -> tuple[str, ...]:
        """The labels that say why."""
        return tuple(label for label in self.metric.labels if label != "daemon")


FAMILIES = (
    Family("Collector unreachable", COUNTER_OF[events.COLLECTOR_FAILURE]),
    Family("Socket errors", COUNTER_OF[events.SOCKET_ERROR]),
    Family("Claim failures", COUNTER_OF[events.CLAIM_FAILURE]),
    Family("Authentication failures", COUNTER_OF[events.AUTH_FAILURE]),
    Family("Negotiation failures", COUNTER_OF[events.NEGOTIATION_FAILURE]),
    Family("Shared port failures", COUNTER_OF[events.SHARED_PORT_FAILURE]),
    Family("Host errors", COUNTER_OF[events.HOST_ERROR]),
    Family("Stale ads", COUNTER_OF[events.STALE_AD]),
)
CLAIMS = COUNTER_OF[events.CLAIM]
CLAIM_FAILURES = COUNTER_OF[events.CLAIM_FAILURE]
RESTARTS = COUNTER_OF[events.RESTART]
