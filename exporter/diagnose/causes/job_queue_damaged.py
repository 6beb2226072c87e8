"""The schedd could not read all of its job queue."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import time_in
from exporter.events.families import JobQueueError
from exporter.model.incidents import span
from exporter.model.period import Period
from exporter.model.pool import Pool


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for group in pool.incidents(pool.episodes(JobQueueError), lambda one: one.host):
        host, (start, end) = group[0].host, span(group)
        found = f"The schedd on {host.name} found a damaged record in its job queue at {time_in(pool, start)}."
        yield Hypothesis(
            rests_on=group,
            summary=f"{found} It went on without that record and all that followed it, so jobs may be missing from "
            "the queue, or have lost changes.",
            impact=Impact.DAEMON,
            period=Period(start, end),
            culprit=Culprit(host, "schedd"),
            doubt="The logs do not say how many jobs.",
            variants=["dropped"],
        )
