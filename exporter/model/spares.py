"""Which collectors are the pool's, and when it had none. For the rest of a collector's absence, it had a spare."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from exporter.model.absences import Absence, Absences, Stop, Witness, hull
from exporter.model.answers import Answers
from exporter.model.bytime import ByTime
from exporter.model.collectors import Collector
from exporter.model.host import Host, State
from exporter.model.incidents import goes_on, hosts_of, incidents, span, total
from exporter.model.links import STAY_HOME
from exporter.model.period import Period
from exporter.records import dataclass


class Spare(Enum):
    """Why the pool could go on without a collector."""

    NEGOTIATOR_ANSWERED = auto()
    ANOTHER_RAN = auto()
    ANOTHER_MAY_SERVE = auto()  # It ran, and nothing shows whether the hosts use it.
    NOT_LISTED = auto()
    ONLY_FLOCKED_TO = auto()


class Blackout(NamedTuple):
    """A part of a collector's absence in which no other one answered either."""

    collector: Collector
    period: Period
    others: tuple[Absence, ...]  # The pool's other collectors were away too.
    went_last: bool  # So the blackout is told as this collector's.


class Effect(NamedTuple):
    """What an absence meant to the pool."""

    blackouts: list[Blackout]
    spare: Spare
    spared: Period | None  # The pool did without it from the start of this to its end, apart from the blackouts.


@dataclass(frozen=True, eq=False)
class Gap:
    """A time in which a collector was down by its own logs. Without a `spare`, the pool had no collector at all."""

    stop: Stop
    period: Period
    spare: Spare | None
    others: tuple[Absence, ...] = ()  # The pool's other collectors were away too.


class Collectors:
    def __init__(self, found: list[Collector], answers: Answers, now: float) -> None:
        self.all, self._answers, self._now, self._timers = found, answers, now, answers.timers
        self.absences = {each: Absences(each, self._timers, now) for each in found}
        self._of_host = {each.manager: each for each in found if each.manager}
        self._effects: dict[Absence, Effect] = {}
        aborted = (one for each in found for one in each.failures if one.episode.no_collector_answered)
        self.aborted_cycles = ByTime(incidents(aborted, self._timers.cycle_due), span)

    def of(self, host: Host) -> Collector | None:
        """The collector of the pool that runs there, or used to."""
        return self._of_host.get(host)

    @property
    def managers(self) -> list[Host]:
        return list(self._of_host)

    @cached_property
    def pools_own(self) -> list[Collector]:
        """Without a list, any that a host calls may be the pool's."""
        has_list = any(each.is_listed for each in self.all)
        return [each for each in self.all if each.is_listed or each.is_read or not has_list]

    def absence(self, stop: Stop) -> Absence:
        return self.absences[stop.collector].stops[stop.outage]

    def is_away(self, collector: Collector) -> bool:
        """Whether its own host shows that it cannot answer now."""
        host = collector.manager
        is_seen = host and (host.may_be_idle or not host.blind)
        return bool(is_seen and self.absences[collector].current(Witness.OWN_HOST))

    def current_blackout(self, collector: Collector, witness: Witness) -> Blackout | None:
        absence = self.absences[collector].current(witness)
        return next((each for each in self.effect(absence).blackouts if each.period.ongoing), None) if absence else None

    def is_silent_with_no_spare(self, collector: Collector) -> bool:
        is_silent = collector.manager and collector.manager.state("collector") is State.SILENT
        return bool(is_silent and self.current_blackout(collector, Witness.OWN_HOST))

    def told_with(self, period: Period, others: Sequence[Absence]) -> list[Absence]:
        """Those of the absences beside a blackout that have no story of their own."""
        margin = self._timers.update_due
        around = Period(period.first - margin, period.last + margin, period.ongoing)

        def has_story(absence: Absence) -> bool:
            blackouts, _, spared = self.effect(absence)
            if not spared:
                return any(each.period.without([around], self._now) for each in blackouts)
            # Failures that go on belong to what goes on.
            return bool(absence.stop or spared.ongoing or not (absence.period.ongoing and period.ongoing))

        return [each for each in others if not has_story(each)]

    # The logged stops.

    @cached_property
    def gaps(self) -> list[Gap]:
        """Those that are more than a routine restart."""
        stops = (each for timeline in self.absences.values() for each in timeline.stops.values())
        return [gap for absence in stops for gap in self._gaps_of(absence) if not self._is_routine(gap)]

    def _gaps_of(self, absence: Absence) -> Iterator[Gap]:
        assert absence.stop
        blackouts, spare, spared = self.effect(absence)
        own = [each for each in blackouts if each.went_last]
        if own and absence.repeats:  # A crash loop is one story.
            others = tuple(dict.fromkeys(other for each in own for other in each.others))
            yield Gap(absence.stop, _over(absence, [each.period for each in own]), None, others)
        else:
            yield from (Gap(absence.stop, each.period, None, each.others) for each in own)
        if spared:
            yield Gap(absence.stop, spared, spare)

    def _is_routine(self, gap: Gap) -> bool:
        (collector, host, outage), lasted, timers = gap.stop, gap.period.lasted(self._now), self._timers
        restart = timers.upgrade if outage.reason == "upgrade" else timers.restart
        is_brief = not gap.period.ongoing and lasted <= restart
        if any(each.failures for each in self.absences[collector].during(gap.period.first, gap.period.end(self._now))):
            return is_brief and outage.asked
        if not outage.asked:
            return is_brief and outage.is_seen_at_once
        # Nobody has missed it so far.
        longest = restart if gap.period.ongoing else timers.upgrade
        return bool(gap.spare) or not host.has("collector") or lasted <= longest

    # What did an absence mean?

    def effect(self, absence: Absence) -> Effect:
        if absence not in self._effects:
            self._effects[absence] = self._effect(absence)
        return self._effects[absence]

    def _effect(self, absence: Absence) -> Effect:
        """What the negotiator logs settles it. Without its word, another collector must have been there."""
        collector = absence.collector
        was_answered = any(self._was_answered(absence, each) for each in absence.times)
        if not any(each.no_collector_answered for _, each in absence.failures):
            if collector.name and collector not in self.pools_own:
                return Effect([], Spare.NOT_LISTED, absence.period)
            if not was_answered and self._is_only_flocked_to(absence):
                return Effect([], Spare.ONLY_FLOCKED_TO, absence.period)
        spare, stand_ins = self._stand_ins(absence, was_answered=was_answered)
        blackouts = [
            self._blackout(absence, time, part, stand_ins)
            for time in absence.times
            for part in self._without_any(absence, time, stand_ins)
        ]
        if not blackouts:
            return Effect([], spare, absence.period)
        dark = [each.period for each in blackouts]
        parts = [part for time in absence.times for part in time.without(dark, self._now)]
        if absence.witness is Witness.CALLERS or sum(each.lasted(self._now) for each in dark) > self._timers.restart:
            parts = [each for each in parts if not self._is_edge(absence, each)]
        # Between two blackouts, an only collector may have been back and given the answers itself.
        whole = hull(dark)
        if not stand_ins and all(whole.first < each.first < whole.last for each in parts) and not absence.stop:
            parts = []
        return Effect(blackouts, spare, _over(absence, parts) if parts else None)

    def _is_edge(self, absence: Absence, part: Period) -> bool:
        """Two collectors never stop in the same second, and callers notice each at their own pace."""
        if part.ongoing and absence.witness is not Witness.CALLERS:
            return False
        return part.last - part.first <= (self._timers.upgrade if part.is_exact else self._timers.update_due)

    def _was_answered(self, absence: Absence, part: Period) -> bool:
        """Whether another collector answered a negotiator in that time."""
        if absence.witness is Witness.OWN_HOST:
            return self._answers.came(part.first, part.end(self._now))
        # Only a negotiator that fails with it must be using another, and one failure says too little.
        negotiating = {host for host, each in absence.failures if each.daemon == "negotiator"}
        return total(absence.failures) > 1 and self._answers.came(part.first, part.end(self._now), negotiating)

    def _is_only_flocked_to(self, absence: Absence) -> bool:
        """Only a schedd or a collector talks to other pools, and the master beside it would have failed too."""
        collector, period, failures = absence.collector, absence.period, absence.failures
        flocks = all(host.was_up("master") and each.daemon not in STAY_HOME for host, each in failures)
        if not failures or not flocks or collector.is_read or collector.is_listed:
            return False
        is_well = total(failures) > 1 and self.managers and self._answers.came_around(period.first, period.last)
        return bool(is_well) or period.last - period.first > self._timers.update_interval

    def _stand_ins(self, absence: Absence, *, was_answered: bool) -> tuple[Spare, list[Collector]]:
        """A collector that runs proves nothing unless the hosts use it, and it is not the same one under an alias."""
        collector = absence.collector
        others = [each for each in self.pools_own if each is not collector]
        is_no_alias = collector.host and collector.host.logged
        known = [
            each
            for each in others
            if (each.is_listed and collector.is_listed) or (is_no_alias and each.manager and each.is_used)
        ]
        if was_answered:
            return Spare.NEGOTIATOR_ANSWERED, known or [each for each in others if each.is_used]
        if known or collector.is_listed or not absence.stop or self._answers.are_logged:
            return Spare.ANOTHER_RAN, known
        callers = hosts_of(absence.failures)
        return Spare.ANOTHER_MAY_SERVE, [each for each in others if _may_be_standby(each.manager, callers)]

    def _without_any(self, absence: Absence, time: Period, stand_ins: list[Collector]) -> list[Period]:
        """The parts of that time in which all stand-ins were away and no answer came, or a cycle failed for that."""
        now, timers, parts = self._now, self._timers, [time]
        # A daemon tries its collectors one after the other, so a few failures with each need not overlap.
        is_few = absence.witness is Witness.CALLERS and time.last - time.first < timers.update_interval
        margin = timers.connecting if is_few else 0.0
        for other in stand_ins:
            away = (each for one in self._away_too(absence, other, time, margin) for each in one.times)
            served = time.without(
                (each._replace(first=each.first - margin, last=each.last + margin) for each in away), now
            )
            parts = [rest for part in parts for rest in part.without(served, now)]
        parts = [
            each
            for each in parts
            if (each == time or each.is_exact or each.ongoing or each.lasted(now) > timers.restart)
            and not self._was_answered(absence, each)
        ]
        for cycles in self.aborted_cycles.during(time.first, time.end(now)):
            first, last = span(cycles)
            aborted = Period(max(first, time.first), min(last, time.end(now)), time.ongoing and goes_on(cycles, now))
            if aborted.without(parts, now):
                touching = [each for each in parts if each.first <= aborted.end(now) and aborted.first <= each.end(now)]
                parts = [*(each for each in parts if each not in touching), hull([aborted, *touching])]
        return sorted(parts)

    def _away_too(self, absence: Absence, other: Collector, time: Period, margin: float = 0.0) -> list[Absence]:
        """Failures show the other collector away only if most of the hosts that miss this one have them."""
        found = self.absences[other].during(time.first - margin, time.end(self._now) + margin)
        callers = set(hosts_of(absence.failures)) - {absence.collector.host, other.host} if found else set()
        return [
            each
            for each in found
            if each.witness is not Witness.CALLERS
            or not callers
            or 2 * len(callers.intersection(hosts_of(each.failures))) > len(callers)
        ]

    def _blackout(self, absence: Absence, time: Period, part: Period, stand_ins: list[Collector]) -> Blackout:
        def went(one: Absence, times: Sequence[Period]) -> tuple[float, str]:
            # Without a logged stop, it may have gone a whole update before that showed.
            first = max((each.first for each in times if each.first <= part.first), default=one.period.first)
            return first - (0 if one.stop else self._timers.update_due), one.collector.name

        used = (
            each for each in self.pools_own if each is not absence.collector and (each.is_used or each in stand_ins)
        )
        away = (self._away_too(absence, each, part) for each in used)
        others = tuple(next((one for one in each if one.stop), each[0]) for each in away if each)
        rivals = (went(each, each.times) for each in others if each.collector in stand_ins)
        return Blackout(absence.collector, part, others, all(each < went(absence, [time]) for each in rivals))


def _over(absence: Absence, parts: Sequence[Period]) -> Period:
    """From the first of these parts to the last. A crash loop begins before its known repeats, and goes on after."""
    period = hull(parts)
    if absence.repeats and period.first == absence.repeats[0].first:
        period = period._replace(first=absence.period.first)
    if absence.repeats and period.last == absence.period.last:
        period = period._replace(ongoing=absence.period.ongoing)
    return period


def _may_be_standby(host: Host | None, callers: list[Host]) -> bool:
    """A host that does nothing but run a collector, unless its master's log shows that it is outside this pool."""
    return bool(
        host and host.is_manager and not host.has("schedd") and (host in callers or "master" not in host.logged)
    )
