"""A machine that runs grid universe jobs does not answer the gridmanager."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import time_in
from exporter.events.notes import GridResourceDown, GridResourceUp
from exporter.model.host import HostEpisode
from exporter.model.incidents import span
from exporter.model.period import Period
from exporter.model.pool import Pool


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for group in pool.incidents(pool.episodes(GridResourceDown), _resource):
        name, (start, end) = _resource(group[0]), span(group)
        answers = (one.episode for one in pool.ever(GridResourceUp) if _resource(one) == name)
        ups = (line for each in answers for line in (each.first, each.last))
        back = min((line for line in ups if line.time >= end), key=lambda line: line.time, default=None)
        yield Hypothesis(
            rests_on=group,
            explains=pool.with_connections(group)[len(group) :],
            summary=wording.sentences(
                f"The gridmanager on {wording.names(group)} found {f'the grid resource {name}'.strip()} down at "
                f"{time_in(pool, start)}. Jobs for it wait while it is.",
                f"It has answered again since {time_in(pool, back.time)}." if back else "",
            ),
            impact=Impact.JOBS,
            # The gridmanager pings only while it has jobs for the resource, so the lines can just end.
            period=Period(start, back.time if back else end, not back and pool.now - end <= pool.timers.gap),
            culprit=Culprit(pool.names.any_host(name)),
            lines=[group[0].episode.first, back],
            blanks={"peer": group[0].host.name},
        )


def _resource(one: HostEpisode) -> str:
    fact = one.episode.fact
    return fact.resource if isinstance(fact, GridResourceDown | GridResourceUp) else ""
