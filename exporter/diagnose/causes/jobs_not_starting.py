"""An access point has jobs waiting, and none starts or runs, although the pool is neither full nor emptied."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import time_in
from exporter.events.families import MatchRejection
from exporter.model.host import Host, HostEpisode
from exporter.model.period import Period
from exporter.model.pool import Pool
from exporter.model.runs.activity import Standstill

_REASONS = {
    "no_match": "no slot matches them",
    "quota": "their owner or group has no share left",
    "concurrency": "a concurrency limit is reached",
    "other": "of a reason that its line gives",
}


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for host in pool.hosts:
        for each in pool.left(host.standstills):
            parts = [each.period] if each.limit else pool.with_workers(each.period)
            long = [part for part in parts if part.last - part.first >= host.timers.starving]
            if long and each.limit:
                yield _at_its_limit(pool, host, each)
            elif long and not pool.is_in_use(long[-1]):
                yield _without_slots(pool, host, each, long[-1])


def _what(pool: Pool, host: Host, period: Period) -> str:
    return f"From {time_in(pool, period.first)} on, jobs waited on {host.name}, and none started or ran."


def _at_its_limit(pool: Pool, host: Host, standstill: Standstill) -> Hypothesis:
    return Hypothesis(
        rests_on=[standstill],
        summary=f"{_what(pool, host, standstill.period)} Its schedd asks for no slot, because of its own "
        f"{standstill.limit}.",
        impact=Impact.JOBS,
        period=standstill.period,
        culprit=Culprit(host, "schedd"),
        lines=[standstill.line],
        wanted=wording.would_show("Its", ["shadow"], [host], "whether older jobs still ran"),
        gist="at its limit of running jobs",
        variants=["limit"],
        blanks={"setting": standstill.limit},
    )


def _without_slots(pool: Pool, host: Host, standstill: Standstill, period: Period) -> Hypothesis:
    first, last, _, _ = period
    rejected: dict[str, HostEpisode] = {}
    numbers: Counter[str] = Counter()
    for one in pool.during(first, last, MatchRejection):
        if isinstance(fact := one.episode.fact, MatchRejection) and pool.names.may_be(one.episode.peer, host):
            rejected[fact.reason] = one
            numbers[fact.reason] += one.episode.count
    reason = max(numbers, key=numbers.__getitem__, default="")
    why = f"The negotiator turns them down because {_REASONS[reason]}." if reason in _REASONS else "They get no slot."
    return Hypothesis(
        rests_on=[standstill],
        summary=wording.sentences(_what(pool, host, period), why),
        impact=Impact.JOBS,
        period=period,
        also_on=[host],
        lines=[standstill.line, rejected[reason].episode.last if reason else None],
        doubt="No job is known to run elsewhere, but those of an access point that was not read may fill the pool.",
        wanted=wording.would_show("The manager's", ["negotiator"], pool.hosts, "why"),
        variants=[reason] if reason in ("quota", "concurrency") else ["no_match"],
        blanks={"host": host.name},
    )
