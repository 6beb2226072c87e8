"""Updates and queries that got no answer, where no log shows the collector stopping: who failed, and who did not?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from exporter.events.families import CollectorFailure, SocketError
from exporter.model import fallout
from exporter.model.absences import Absence, hull
from exporter.model.collectors import Collector
from exporter.model.episodes import Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import hosts_of, span, total
from exporter.model.majority import Vote, vote
from exporter.model.period import Period
from exporter.model.pool import Clue, Pool
from exporter.model.spares import Blackout, Spare


class Shows(Enum):
    """What the hosts' logs show of a collector that some of them cannot reach."""

    BLIP = auto()  # One connection was lost, and the next try was answered.
    ANSWERS_NEGOTIATOR = auto()  # A few hosts fail meanwhile.
    OTHERS_CONTENT = auto()  # A few hosts fail, and the others do not complain.
    BLOCKED = auto()  # It answers its negotiator, and most hosts fail.
    MANAGER_BLIND = auto()
    MANAGER_MUTE = auto()  # Its negotiator has logged neither an answer nor a failure.
    WOKE = auto()  # It later found that its clients had gone.
    ONE_FAILURE = auto()
    TIMES_OUT = auto()
    NOT_RUNNING = auto()  # The shared port before it says so.
    NO_MORE = auto()


CUT_OFF = (Shows.ANSWERS_NEGOTIATOR, Shows.OTHERS_CONTENT)


class Silence(NamedTuple):
    collector: Collector
    failures: list[HostEpisode]
    period: Period
    shows: Shows | Spare
    followed: list[Clue]
    rests_on: Sequence[Clue]
    blackouts: Sequence[Blackout] = ()


def silences(pool: Pool) -> Iterator[Silence]:
    for collector, absences in pool.collectors.absences.items():
        for group in pool.incidents(pool.left(collector.failures)):
            if (total(group) == 1 and group[0].episode.closed) or absences.are_of_restart(group):
                followed = fallout.of_silent_collector(pool, None, *span(group))
                yield Silence(collector, group, pool.period(group), Shows.BLIP, followed, group)
            else:
                yield from _split(pool, absences.shown_by(group))


def _split(pool: Pool, absence: Absence) -> Iterator[Silence]:
    """The time in which the pool did without the collector, and the blackouts that its going began."""
    collector, group = absence.collector, list(absence.failures)
    blackouts, spare, spared = pool.collectors.effect(absence)
    if not spared:
        yield _of_needed(pool, collector, group, blackouts)
        return
    for blackout in (each for each in blackouts if each.went_last):
        start, end = blackout.period.first, blackout.period.end(pool.now)
        during = [one for one in group if one.episode.overlaps(start, end)] or group
        aborted = [one for one in during if one.episode.no_collector_answered]
        yield _of_needed(pool, collector, aborted or during, [blackout])._replace(rests_on=[blackout, *aborted])
    if rest := [one for one in group if not one.episode.no_collector_answered]:
        probes: list[Clue] = [*collector.probes] if spared.ongoing else []
        yield Silence(collector, rest, spared, spare, probes, rest, blackouts)


def is_waking(episode: Episode) -> bool:
    return episode.daemon == "collector" and episode.is_late_answer


def _of_needed(pool: Pool, collector: Collector, group: list[HostEpisode], blackouts: list[Blackout]) -> Silence:
    manager, timers, failing = collector.manager, pool.timers, set(hosts_of(group))
    dark = hull([each.period for each in blackouts])
    # Failures that last through the blackout show more than those at its edges.
    period = pool.period(group) if blackouts[0].period.first <= span(group)[0] + timers.update_due else dark
    start, end = period.first - timers.aftermath, period.last + timers.aftermath
    woke = pool.on(manager, start, end + timers.gap, is_waking) if manager and _mostly_time_out(group) else []
    lost = pool.on(manager, start - timers.unnoticed, end + timers.gap, _lost_touch) if manager else []
    lost_most = Vote(len(pool.names.machines(lost)), len(pool.hosts) - 1).is_most
    votes = vote(pool.hosts, failing, manager)
    followed = [*fallout.of_silent_collector(pool, manager, start, end), *woke, *(lost if lost_most else ())]
    shows = _by_who_fails(pool, collector, group, period, votes, votes.is_most or lost_most)
    shows = shows or _by_how_they_fail(group, fallout.episodes_among(followed), manager)
    # Hosts that fail with this collector fail with the pool's others too, or it would be a spare.
    others = (
        one
        for each, absences in pool.collectors.absences.items()
        if each is not collector and each in pool.collectors.pools_own
        for one in absences.failures.during(start, end + timers.gap)
    )
    followed += (
        one
        for one in others
        if one.host in failing and start <= one.episode.first.time and one.episode.last.time <= end + timers.gap
    )
    probes = [probe for each in pool.collectors.pools_own for probe in pool.left(each.probes) if dark.ongoing]
    if shows in CUT_OFF:
        followed += (each for each in probes if pool.names.host_named(each.host) in failing)
    else:
        away = [other for each in blackouts for other in each.others if not other.stop]
        followed += fallout.of_blackout(pool, dark, away)
        if dark.ongoing:
            followed += [*probes, *fallout.of_silent_collector(pool, manager, start, end, is_over=False)]
    own = set(group)
    return Silence(collector, group, dark, shows, [each for each in followed if each not in own], group, blackouts)


def _by_who_fails(
    pool: Pool, collector: Collector, group: list[HostEpisode], period: Period, votes: Vote, is_most: bool
) -> Shows | None:
    """Is it dead, or only out of some hosts' reach?"""
    manager, start, end, timers = collector.manager, period.first, period.last, pool.timers
    # The hosts of a pool notice a vanished manager one by one, so the first must not pass for being cut off.
    if period.ongoing and collector.host and pool.is_off(collector.host):
        return Shows.NO_MORE
    from_afar = not any(host is manager or each.no_collector_answered for host, each in group)
    # An answer before the first failure says little, unless few hosts fail and the next cycle is not due yet.
    answer = pool.answers.latest
    outdated = bool(answer and answer.last.time <= start)
    overdue = answer and outdated and pool.now - answer.last.time > timers.answer_due(answer.pause)
    if from_afar and not overdue and not (outdated and is_most) and pool.answers.came_around(start, end):
        return Shows.BLOCKED if is_most else Shows.ANSWERS_NEGOTIATOR
    if manager and manager.blind and not manager.may_be_idle and period.ongoing:
        return Shows.MANAGER_BLIND
    if from_afar and overdue and manager:
        return Shows.MANAGER_MUTE
    if from_afar and not is_most and votes.voters > 1 and end - start >= timers.update_interval:
        return Shows.OTHERS_CONTENT
    return None


def _by_how_they_fail(group: list[HostEpisode], followed: list[HostEpisode], manager: Host | None) -> Shows:
    if any(is_waking(each) for _, each in followed):
        return Shows.WOKE
    if total(group) == 1:
        return Shows.ONE_FAILURE
    if manager and (any(each.reason == "busy" for _, each in group) or _mostly_time_out(group)):
        return Shows.TIMES_OUT
    return Shows.NOT_RUNNING if any(each.reason == "dead" for _, each in group) else Shows.NO_MORE


def _mostly_time_out(group: list[HostEpisode]) -> bool:
    explicit = [one for one in group if one.episode.kind is CollectorFailure and one.episode.reason != "other"]
    return 2 * total(one for one in explicit if one.episode.reason == "timeout") >= total(explicit) > 0


def _lost_touch(episode: Episode) -> bool:
    """Whether the collector's kernel gave up on a connection. The other end notices much later."""
    return episode.daemon == "collector" and isinstance(episode.fact, SocketError) and episode.fact.by_kernel
