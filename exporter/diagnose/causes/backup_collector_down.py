"""A collector does not answer, and the pool can do without it."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import stops, wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import clock
from exporter.diagnose.unanswered import tell_dead, tell_silence
from exporter.model import fallout, probes
from exporter.model.pool import Pool
from exporter.model.silences import silences
from exporter.model.spares import Gap, Spare

_WHY = {
    Spare.NEGOTIATOR_ANSWERED: "The negotiator got its ads from another collector, so the pool could go on.",
    Spare.ANOTHER_RAN: "Another of the pool's collectors did not fail, so the pool could go on.",
    Spare.NOT_LISTED: "It is not one of this pool's collectors.",
    Spare.ONLY_FLOCKED_TO: "The master beside it had no such trouble, so this is a flocking target or a view server.",
}


def propose(pool: Pool) -> Iterator[Hypothesis]:
    yield from (_stopped(pool, gap, _WHY[gap.spare]) for gap in pool.left(pool.collectors.gaps) if gap.spare)
    for silence in silences(pool):
        if isinstance(silence.shows, Spare):
            yield tell_silence(silence, _WHY[silence.shows], Impact.SOME)
    if (dead := probes.dead(pool)) and not dead.is_whole_pool:
        yield tell_dead(pool, dead, Impact.SOME)


def _stopped(pool: Pool, gap: Gap, why: str) -> Hypothesis:
    collector, host, outage = gap.stop
    story, failures = stops.story(pool, gap.stop), pool.left(pool.collectors.failures_during(gap.stop))
    beside = fallout.of_its_peers(pool, host, "collector", *host.window(outage, pool.now))
    # Another collector does not make up for the negotiator that went with this one.
    is_missed = gap.spare is not Spare.NEGOTIATOR_ANSWERED
    outages = [each for each in story.outages if each.daemon != "negotiator" or not is_missed]
    is_part = gap.period != pool.collectors.downtime(gap.stop)
    but = f"That holds only from {clock(gap.period.first, pool.zone)}" if is_part else ""
    but += ("." if gap.period.ongoing else f" to {clock(gap.period.last, pool.zone)}.") * is_part
    return Hypothesis(
        rests_on=[gap],
        explains=[*outages, *failures, *beside, *collector.probes * gap.period.ongoing],
        summary=wording.sentences(story.text, stops.effect(failures, ongoing=gap.period.ongoing), why, but),
        impact=Impact.SOME,
        period=gap.period,
        culprit=Culprit(host, "collector"),
        lines=story.lines,
        blanks={"peer": collector.name},
    )
