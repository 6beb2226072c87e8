"""Which collectors are the pool's, which is a spare, and when the pool had none."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from exporter.events.lifecycle import DaemonUp
from exporter.model.answers import Answers
from exporter.model.collectors import Collector, is_in
from exporter.model.episodes import Outage
from exporter.model.host import Host, HostEpisode, State
from exporter.model.incidents import goes_on, incidents, span, total
from exporter.model.links import STAY_HOME
from exporter.model.period import Period


class Spare(Enum):
    """Why the pool could go on without a collector."""

    NEGOTIATOR_ANSWERED = auto()
    ANOTHER_RAN = auto()
    NOT_LISTED = auto()
    ONLY_FLOCKED_TO = auto()


class Stop(NamedTuple):
    collector: Collector
    host: Host
    outage: Outage


@dataclass(frozen=True, eq=False)
class Gap:
    """A time in which a collector was down by its own logs. Without a `spare`, the pool had no collector at all."""

    stop: Stop
    period: Period
    spare: Spare | None
    already_down: tuple[Stop, ...] = ()  # The pool's other collectors had gone before it.


class Collectors:
    def __init__(self, found: list[Collector], answers: Answers, now: float) -> None:
        self.all, self._answers, self._now, self._timers = found, answers, now, answers.timers

    def of(self, host: Host) -> Collector | None:
        """The collector of the pool that runs there, or used to."""
        return next((each for each in self.all if each.manager is host), None)

    @property
    def managers(self) -> list[Host]:
        return [each.manager for each in self.all if each.manager]

    @cached_property
    def pools_own(self) -> list[Collector]:
        """Without a list, any that a host calls may be the pool's."""
        has_list = any(each.is_listed for each in self.all)
        return [each for each in self.all if each.is_listed or each.is_read or not has_list]

    # Which is a spare?

    def why_spare(self, collector: Collector, period: Period, failures: Sequence[HostEpisode] = ()) -> Spare | None:
        """Why the pool could do without this collector at the end of that time. `failures` are with it."""
        blackouts, spare = self.blackouts(collector, period, failures)
        if not blackouts:
            return spare
        last = blackouts[-1]
        is_over = not last.ongoing and period.last - last.last > self._timers.update_due
        return spare if is_over else None

    def blackouts(
        self, collector: Collector, period: Period, failures: Sequence[HostEpisode], *, has_stopped: bool = False
    ) -> tuple[list[Period], Spare]:
        """The parts of that time in which the pool had no collector, and what it had in the rest.

        What the negotiator logs settles it. Without its word, another collector must have been there.
        """
        aborted = [one for one in failures if one.episode.no_collector_answered]
        failing = {host for host, _ in failures if not has_stopped}
        # Where its own logs show no stop, only a negotiator that fails with it can be using another.
        is_known_down = has_stopped or not failures
        negotiating = None if is_known_down else {host for host, each in failures if each.daemon == "negotiator"}
        parts = self._without_any(collector, period, failing)

        def had_answers(part: Period) -> bool:
            # One failure says too little of the time around it.
            is_lone = total(failures) == 1 and not is_known_down
            return not is_lone and self._answers.came(part.first, part.end(self._now), negotiating)

        if aborted and (not parts or any(map(had_answers, parts))):
            spans = (
                Period(*span(each), goes_on(each, self._now)) for each in incidents(aborted, self._timers.cycle_due)
            )
            return list(spans), Spare.NEGOTIATOR_ANSWERED
        spare = Spare.NEGOTIATOR_ANSWERED if had_answers(period) else Spare.ANOTHER_RAN
        if not aborted and collector.name and collector not in self.pools_own:
            return [], Spare.NOT_LISTED
        if spare is Spare.ANOTHER_RAN and self._is_only_flocked_to(collector, period, failures):
            return [], Spare.ONLY_FLOCKED_TO
        return [each for each in parts if not had_answers(each)], spare

    def _is_only_flocked_to(self, collector: Collector, period: Period, failures: Sequence[HostEpisode]) -> bool:
        """Only a schedd or a collector talks to other pools, and the master beside it would have failed too."""
        flocks = all(host.was_up("master") and each.daemon not in STAY_HOME for host, each in failures)
        if not failures or not flocks or collector.is_read or collector.is_listed:
            return False
        is_well = total(failures) > 1 and self.managers and self._answers.came_around(period.first, period.last)
        return bool(is_well) or period.last - period.first > self._timers.update_interval

    def _without_any(self, collector: Collector, period: Period, failing: Collection[Host]) -> list[Period]:
        """The parts of that time in which no other collector could stand in, for the failing hosts if any are given."""
        parts = [period]
        for other in (each for each in self.pools_own if each is not collector and self._stands_in(each, collector)):
            served = period.without(self._down(other, failing), self._now)
            parts = [rest for part in parts for rest in part.without(served, self._now)]
        # A sliver between the times of two collectors is no outage.
        return [
            each for each in parts if each == period or each.ongoing or each.lasted(self._now) > self._timers.restart
        ]

    def _stands_in(self, other: Collector, collector: Collector) -> bool:
        """A collector that runs proves nothing unless the hosts use it, and it is not the same one under an alias."""
        if not (other.is_listed or other.manager):
            return False
        if other.is_listed and collector.is_listed:
            return True
        is_another = collector.host and collector.host.logged
        return bool(is_another and other.manager and (other.failures or other.manager.has("negotiator")))

    def _down(self, collector: Collector, failing: Collection[Host]) -> Iterator[Period]:
        """When it could not serve. What some hosts log of a collector that runs says nothing of the others."""
        if host := collector.manager:
            yield from (self.downtime(stop) for stop in self._stops(collector))
            daemon = host.daemons["collector"]
            if not host.runs("collector") and not any(map(host.is_down_since, host.outages)):
                since = daemon.alive or (host.last_line if daemon.is_up else 0.0)
                yield Period(since, since, ongoing=True)
        failures = [one for one in collector.failures if one.host in failing or not (failing or host)]
        for group in incidents(failures, self._timers.gap):
            start, end = span(group)
            yield Period(start - self._timers.connecting, end + self._timers.connecting, goes_on(group, self._now))

    def is_silent_with_no_spare(self, collector: Collector) -> bool:
        host = collector.manager
        if not host or host.state("collector") is not State.SILENT:
            return False
        since = host.daemons["collector"].alive + host.timers.touch_log_interval
        return not self.why_spare(collector, Period(since, since, ongoing=True))

    # When was one down?

    @cached_property
    def gaps(self) -> list[Gap]:
        """Those that are more than a routine restart."""
        stops = [stop for each in self.all for stop in self._stops(each)]
        periods = {stop: self.downtime(stop) for stop in stops}
        gaps = []
        for stop, period in periods.items():
            blackouts, spare = self.blackouts(stop.collector, period, self.failures_during(stop), has_stopped=True)
            for part in blackouts:
                together = (each for each in stops if not part.without([periods[each]], self._now))
                *before, last = sorted({*together, stop}, key=lambda each: (periods[each].first, each.host.name))
                if last == stop:
                    gaps.append(Gap(stop, part, None, tuple(before)))
            # Two collectors never stop and start in the same second, and that edge is no outage of its own.
            rest = period.without(blackouts, self._now)
            gaps += (
                Gap(stop, each, spare)
                for each in rest
                if not blackouts or each.ongoing or each.lasted(self._now) > self._timers.upgrade
            )
        return list(filter(self._is_felt, gaps))

    def _is_felt(self, gap: Gap) -> bool:
        (_, host, outage), lasted, timers = gap.stop, gap.period.lasted(self._now), self._timers
        restart = timers.upgrade if outage.reason == "upgrade" else timers.restart
        window = host.window(outage, self._now)
        if any(
            each.overlaps(*window) and is_in(each.last.time, gap.stop.collector.windows(self._now))
            for _, each in gap.stop.collector.failures
        ):
            return gap.period.ongoing or lasted > restart or not outage.asked
        if not outage.asked:
            return gap.period.ongoing or lasted > restart or not outage.is_seen_at_once
        # Nobody has missed it so far.
        return not gap.spare and host.has("collector") and lasted > (restart if gap.period.ongoing else timers.upgrade)

    def downtime(self, stop: Stop) -> Period:
        host, outage = stop.host, stop.outage
        # Failures that ended long before it was found gone have another cause.
        lasting = (
            each for _, each in self.failures_during(stop) if each.last.time >= outage.stop.time - self._timers.gap
        )
        period = host.downtime(outage, self._now, min((each.first.time for each in lasting), default=outage.stop.time))
        failures, probes = stop.collector.failures, stop.collector.probes
        if period.ongoing and host.blind and not host.may_be_idle and (failures or probes):
            # Its own logs would not show its return, so only the other hosts can say that it is still away.
            is_missed = all(each.failing for each in probes) if probes else goes_on(failures, self._now)
            return (
                period
                if is_missed
                else Period(period.first, max([period.last, *(each.last.time for _, each in failures)]))
            )
        return period

    def failures_during(self, stop: Stop) -> list[HostEpisode]:
        """Those that began and ended while the collector was away, and that no earlier stop has."""
        windows, own = stop.collector.windows(self._now), stop.host.window(stop.outage, self._now)
        # Hosts also fail with it just before its first start.
        first_start = min((line.time for line in stop.host.lines("collector", DaemonUp, 0, self._now)), default=0.0)
        away = [*windows, (first_start - self._timers.starting, first_start)]
        return [
            one
            for one in stop.collector.failures
            if one.episode.overlaps(*own)
            and is_in(one.episode.first.time, away)
            and is_in(one.episode.last.time, away)
            and next(each for each in windows if one.episode.overlaps(*each)) == own
        ]

    @staticmethod
    def _stops(collector: Collector) -> list[Stop]:
        return [Stop(collector, collector.manager, each) for each in collector.outages] if collector.manager else []
