"""When one collector was away, by every witness. A time of which nothing was read is unknown, and so is not in it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from exporter.events.lifecycle import DaemonUp
from exporter.model.bytime import ByTime
from exporter.model.collectors import Collector
from exporter.model.episodes import Outage
from exporter.model.host import Host, HostEpisode, State
from exporter.model.incidents import goes_on, incidents, span
from exporter.model.period import Period
from exporter.model.timers import Timers
from exporter.records import dataclass


class Stop(NamedTuple):
    collector: Collector
    host: Host
    outage: Outage


class Witness(Enum):
    OWN_HOST = auto()  # It logged a stop, or its log is no longer touched.
    PROBES = auto()
    CALLERS = auto()  # Their updates or queries failed. It may have been away only for them.


@dataclass(frozen=True, eq=False)
class Absence:
    collector: Collector
    witness: Witness
    period: Period
    failures: Sequence[HostEpisode] = ()
    stop: Stop | None = None
    repeats: Sequence[Period] = ()  # In a crash loop it was away only in these parts of the period.

    @property
    def times(self) -> Sequence[Period]:
        return self.repeats or [self.period]


class Absences:
    """The timeline of one collector."""

    def __init__(self, collector: Collector, timers: Timers, now: float) -> None:
        self._collector, self._timers, self._now = collector, timers, now
        self.failures = ByTime(collector.failures, lambda one: span([one]))
        self.stops = {each.stop.outage: each for each in self._stops() if each.stop}
        self._stops_by_time = ByTime(self.stops.values(), self._span)
        of_stops = {one for each in self.stops.values() for one in each.failures}
        others = incidents((one for one in collector.failures if one not in of_stops), timers.gap)
        self.all = [*self.stops.values(), *self._by_state(), *self._by_probes(), *map(self.shown_by, others)]
        self._by_time = ByTime(self.all, self._span)
        self._of_restarts = {
            one
            for outage, each in self.stops.items()
            if outage.asked and outage.back and each.period.lasted(now) <= timers.restart
            for one in each.failures
        }

    def during(self, start: float, end: float) -> list[Absence]:
        return self._by_time.during(start, end)

    def current(self, witness: Witness) -> Absence | None:
        """The absence that goes on, by that witness."""
        found = self.during(self._now, self._now)
        return next((each for each in found if each.witness is witness and each.times[-1].ongoing), None)

    def shown_by(self, failures: Sequence[HostEpisode]) -> Absence:
        """What failures show beyond the logged stops. They may begin in one and go on, or go on into one."""
        period = Period(*span(failures), goes_on(failures, self._now))
        stopped = (each.period for each in self._stops_by_time.during(period.first, period.last))
        parts = period.without(stopped, self._now) or [period]
        return Absence(self._collector, Witness.CALLERS, hull(parts), failures)

    def are_of_restart(self, failures: Sequence[HostEpisode]) -> bool:
        """Whether they all fall in restarts on request, of the usual length."""
        return all(one in self._of_restarts for one in failures)

    def _span(self, absence: Absence) -> tuple[float, float]:
        return absence.period.first, absence.period.end(self._now)

    def _stops(self) -> Iterator[Absence]:
        if not (host := self._collector.manager):
            return
        for outage, failures in self._failures_by_stop(host).items():
            period, repeats = self._downtime(host, outage, failures), []
            if outage.earlier:
                last = period._replace(first=outage.last_stop, ongoing=period.ongoing and not outage.back)
                repeats = [*(Period(stop, back, is_exact=True) for stop, back in outage.earlier), last]
            stop = Stop(self._collector, host, outage)
            yield Absence(self._collector, Witness.OWN_HOST, period, failures, stop, repeats)

    def _failures_by_stop(self, host: Host) -> dict[Outage, list[HostEpisode]]:
        """Those that began and ended while it was stopped. One run of failures can last through several stops."""
        timers, now = self._timers, self._now
        found: dict[Outage, list[HostEpisode]] = {each: [] for each in self._collector.outages}
        windows = {each: host.window(each, now) for each in found}
        stops = ByTime(found, windows.__getitem__)
        # Hosts also fail with it just before its first start.
        born = min((line.time for line in host.lines("collector", DaemonUp, 0, now)), default=0.0)
        for one in self._collector.failures:
            first, last = span([one])
            skew = 0.0 if one.host is host else timers.clock_skew
            if not (near := stops.during(first, last) or stops.during(first - skew, last + skew)[:1]):
                continue
            start, end = windows[near[0]][0], windows[near[-1]][1]
            # A wrong clock moves the failures, and cannot make them last longer.
            fits = start - skew <= first and last <= end + skew and last - first <= end - start
            if fits or (born - timers.starting - skew <= first <= born and last <= end + skew):
                for outage in near:
                    found[outage].append(one)
        return found

    def _downtime(self, host: Host, outage: Outage, during: list[HostEpisode]) -> Period:
        # Failures that ended long before it was found gone have another cause.
        earliest, lately = host.earliest_start(outage), outage.stop.time - self._timers.gap
        missed = (each.first.time for _, each in during if each.first.time >= earliest and each.last.time >= lately)
        period = host.downtime(outage, self._now, min(missed, default=outage.stop.time))
        failures, probes = self._collector.failures, self._collector.probes
        if not (period.ongoing and host.blind and not host.may_be_idle and (failures or probes)):
            return period
        # Its own logs would not show its return, so only the other hosts can say that it is still away.
        if not (all(each.failing for each in probes) if probes else goes_on(failures, self._now)):
            return Period(period.first, max([period.last, *(each.last.time for _, each in failures)]))
        return period

    def _by_state(self) -> Iterator[Absence]:
        """It cannot answer now, and no stop of its own in the journal says so."""
        host = self._collector.manager
        if not host or any(map(host.is_down_since, self.stops)):
            return
        daemon = host.daemons["collector"]
        if daemon.state is not State.RUNNING:
            missed_touch = daemon.alive + host.timers.touch_interval(daemon.name)
            since = missed_touch if daemon.state is State.SILENT else daemon.last_line
        elif host.state("shared_port") is State.DOWN and (host.may_be_idle or not host.blind):
            since = max((each.last_stop for each in host.outages if each.daemon == "shared_port"), default=self._now)
        else:
            return
        yield Absence(self._collector, Witness.OWN_HOST, Period(since, since, ongoing=True))

    def _by_probes(self) -> Iterator[Absence]:
        """The manager's own probe runs most often, and does not depend on the network."""
        probes = self._collector.probes
        if probes and all(each.failing for each in self._collector.own_probes or probes):
            since = self._now - max(each.failing for each in probes)
            yield Absence(self._collector, Witness.PROBES, Period(since, self._now, ongoing=True))


def hull(parts: Sequence[Period]) -> Period:
    """From the start of the first to the end of the last."""
    return Period(
        min(each.first for each in parts),
        max(each.last for each in parts),
        any(each.ongoing for each in parts),
        all(each.is_exact for each in parts),
    )
