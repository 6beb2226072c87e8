"""A collector does not answer, and the pool can do without it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from exporter.diagnose import stops, wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import time_in, times
from exporter.diagnose.unanswered import tell_dead, tell_silence
from exporter.events.notes import ViewServerLost
from exporter.model import fallout, probes
from exporter.model.absences import hull
from exporter.model.host import HostEpisode
from exporter.model.incidents import hosts_of, total
from exporter.model.pool import Pool
from exporter.model.silences import silences
from exporter.model.spares import Blackout, Gap, Spare

_WHY = {
    Spare.NEGOTIATOR_ANSWERED: "The negotiator got its ads from another collector, so the pool could go on.",
    Spare.ANOTHER_RAN: "Another of the pool's collectors did not fail, so the pool could go on.",
    Spare.ANOTHER_MAY_SERVE: "Another host runs a collector, so the pool could probably go on.",
    Spare.NOT_LISTED: "It is not one of this pool's collectors.",
    Spare.ONLY_FLOCKED_TO: "The master beside it had no such trouble, so this is a flocking target or a view server.",
}
_MAY_BE_A_VIEW = "If that is only a view server, the pool had no collector. The NegotiatorLog would show which."


def propose(pool: Pool) -> Iterator[Hypothesis]:
    yield from (_stopped(pool, gap, gap.spare) for gap in pool.left(pool.collectors.gaps) if gap.spare)
    for silence in silences(pool):
        if isinstance(silence.shows, Spare):
            # Jobs that get no slot at home may be waiting for that very pool.
            waits = any(
                each.period.ongoing and not each.limit for one in silence.failures for each in one.host.standstills
            )
            is_needed = waits and silence.shows in (Spare.ONLY_FLOCKED_TO, Spare.NOT_LISTED)
            why = _why(pool, silence.shows, silence.blackouts)
            yield tell_silence(silence, why, Impact.JOBS if is_needed else Impact.SOME)
    if (dead := probes.dead(pool)) and not dead.is_whole_pool:
        yield tell_dead(pool, dead, Impact.SOME)
    for group in pool.incidents(pool.episodes(ViewServerLost), lambda one: pool.names.machine(one.episode.peer)):
        # One ad is lost whenever a view server has restarted, and the next one makes a new connection.
        if total(group) > 1 or pool.period(group).ongoing:
            yield _view_server(pool, group)


def _view_server(pool: Pool, group: list[HostEpisode]) -> Hypothesis:
    peer = group[0].episode.peer
    name = pool.names.machine(peer)
    address = name + f":{peer.port}" * bool(peer.port)
    return Hypothesis(
        rests_on=group,
        explains=pool.with_connections(group)[len(group) :],
        summary=f"The collector on {wording.names(group)} failed {times(total(group))} to pass its ads on to "
        f"{f'the view server {address}' if name else 'a view server'} (CONDOR_VIEW_HOST).",
        impact=Impact.SOME,
        period=pool.period(group),
        culprit=Culprit(pool.names.any_host(name), "collector"),
        blanks={"peer": address},
    )


def _why(pool: Pool, spare: Spare, blackouts: Sequence[Blackout]) -> str:
    """Why the pool could go on, and when it could not."""
    if not blackouts:
        return _WHY[spare]
    dark = hull([each.period for each in blackouts])
    first, last = time_in(pool, dark.first), time_in(pool, dark.last)
    when = f"since {first}" if dark.ongoing else f"at {first}" if first == last else f"from {first} to {last}"
    when = f"{times(len(blackouts))} {when}" if blackouts[1:] else when
    return f"{_WHY[spare].removesuffix('.')}, except {when}, when no other collector answered either."


def _stopped(pool: Pool, gap: Gap, spare: Spare) -> Hypothesis:
    (collector, host, outage), absence = gap.stop, pool.collectors.absence(gap.stop)
    story = stops.story(pool, gap.stop)
    failures = [one for one in absence.failures if not one.episode.no_collector_answered]
    why = _why(pool, spare, pool.collectors.effect(absence).blackouts)
    beside = fallout.of_its_peers(pool, host, "collector", *host.window(outage, pool.now))
    # Another collector does not make up for the negotiator that went with this one.
    is_missed = gap.spare is not Spare.NEGOTIATOR_ANSWERED
    outages = [each for each in story.outages if each.daemon != "negotiator" or not is_missed]
    return Hypothesis(
        rests_on=[gap],
        explains=[*outages, *failures, *beside, *(collector.probes if gap.period.ongoing else ())],
        summary=wording.sentences(story.text, stops.effect(failures, ongoing=absence.period.ongoing), why),
        impact=Impact.SOME,
        period=gap.period,
        culprit=Culprit(host, "collector"),
        also_on=hosts_of(failures),
        lines=story.lines,
        doubt=_MAY_BE_A_VIEW if spare is Spare.ANOTHER_MAY_SERVE else "",
        blanks={"peer": collector.name},
    )
