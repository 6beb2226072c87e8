"""Everything that is known about one installation on one host."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import field, replace
from datetime import tzinfo
from itertools import compress
from operator import attrgetter
from typing import Any

from exporter.events.counted import PEER_DAEMONS, Counted, CounterKey
from exporter.events.event import Event
from exporter.events.fact import Fact
from exporter.events.families import NEVER_UPDATE, CollectorFailure
from exporter.events.kinds import FAMILIES, KINDS
from exporter.events.lifecycle import Banner, LifeCycle, Rereading
from exporter.events.notes import (
    CollectorAvoided,
    CollectorContact,
    CycleFinished,
    CycleStarted,
    JobsWaiting,
    PeerFailure,
)
from exporter.model.daemons import Daemons
from exporter.model.host import Cycles, DaemonStatus, Host, State, is_told_to_go
from exporter.model.links import Links, LinksState
from exporter.model.lives import MASTER, Daemon, is_long_lived
from exporter.model.merge import TimeMerge
from exporter.model.peers import PeerTable
from exporter.model.period import Period
from exporter.model.pulse import Pulse
from exporter.model.reach import reach_of
from exporter.model.rhythms import UPDATING, Rhythms
from exporter.model.runs import shadows, starters
from exporter.model.runs.comparison import MAX_OPEN_RUNS
from exporter.model.runs.shadows import Shadows, ShadowsState
from exporter.model.runs.starters import StarterRun, Starters
from exporter.model.timers import Timers
from exporter.parse.collectorhost import CollectorAddress
from exporter.records import dataclass

_FACT, _COUNTS, _COUNTER = attrgetter("fact"), attrgetter("counts"), attrgetter("origin.daemon", "fact.counter")
_BY_PEER: frozenset[type[Fact]] = frozenset({PeerFailure, *(each for each in FAMILIES if each.family.by_peer)})


@dataclass(frozen=True)
class LedgerOptions:
    collectors: tuple[CollectorAddress, ...] = ()
    timers: Timers = field(default_factory=Timers)
    max_peers: int = 40
    max_collectors: int = 16
    zone: tzinfo | None = None
    max_open_runs: int = MAX_OPEN_RUNS
    daemon_list: tuple[str, ...] = ()  # It is empty if it is not known.
    learns_timers: bool = False  # Then `timers` are only the stock ones.
    knows_updates: bool = False  # Even so, the update interval has been given.


@dataclass
class LedgerState:
    logged: list[str] = field(default_factory=list)  # These daemons' logs have been seen.
    counts: dict[str, int] = field(default_factory=dict)  # A key is kind, daemon and labels, with spaces between.
    daemons: dict[str, Daemon] = field(default_factory=dict)
    collectors: LinksState = field(default_factory=LinksState)
    peers: dict[str, PeerTable] = field(default_factory=dict)
    cycles: Cycles = field(default_factory=Cycles)
    life_cycle: TimeMerge = field(default_factory=TimeMerge)
    shadows: ShadowsState = field(default_factory=ShadowsState)
    starter_runs: list[StarterRun] = field(default_factory=list)
    rhythms: Rhythms = field(default_factory=Rhythms)


class Ledger:
    """The counters and states of one host, as its events change them."""

    def __init__(self, options: LedgerOptions, state: LedgerState | None = None) -> None:
        self.options, self._state = options, state or LedgerState()
        self.logged, self.peers, self.cycles = self._state.logged, self._state.peers, self._state.cycles
        self.daemons = Daemons(self._state.daemons, options.timers, options.zone, options.daemon_list)
        self._pulses: dict[str, Pulse] = {}
        self._job_touches: dict[str, float] = {}
        self.shadows = Shadows(self._state.shadows, options.timers, options.max_open_runs)
        self.starters = Starters(self._state.starter_runs)
        self._newest = 0.0  # This is the time of the last line of any log.
        self.collectors = Links(self._state.collectors, options.collectors, options.timers, options.max_collectors)
        self.counts: Counter[tuple[str, CounterKey]] = Counter()  # The first part of a key is the daemon.
        for key, count in self._state.counts.items():
            kind, _, rest = key.partition(" ")
            daemon, *labels = rest.split(" ")
            self.counts[daemon, CounterKey(kind, tuple(labels))] = count
        for table in self.peers.values():
            table.shrink(options.max_peers)
        self.timers, self._rhythms = options.timers, self._state.rhythms
        self._learn()

    def _learn(self) -> None:
        """Put in force what the logs' rhythm has shown."""
        if (options := self.options).learns_timers:
            timers = self._rhythms.timers(options.timers, self._pulses, with_updates=not options.knows_updates)
            self.timers = self.daemons.timers = self.collectors.timers = self.shadows.activity.timers = timers

    def state(self) -> LedgerState:
        self._state.counts = {
            " ".join((kind, daemon, *labels)): n for (daemon, (kind, labels)), n in self.counts.items()
        }
        return self._state

    @property
    def waiting(self) -> int:
        return len(self._state.life_cycle)

    def feel_pulses(self, touched: Mapping[str, float], now: float) -> None:
        """`touched` is when each daemon's log last changed, or 0 while it cannot be read."""
        records, known = self.daemons.records, self._pulses
        self._job_touches = {name: time for name, time in touched.items() if name not in records}
        self._pulses = {name: known.get(name) or Pulse() for name, time in touched.items() if time and name in records}
        for name in self._pulses if self.options.learns_timers else ():
            self._rhythms.touched(name, touched[name], records[name].last_line)
        self._learn()
        for name, pulse in self._pulses.items():
            pulse.feel(name, touched[name], records[name].last_line, now, self.timers)

    def host(self, name: str, installation: str, now: float) -> Host:
        """The host as it is at that time, if nothing more is logged until then. It has no journal yet."""
        records, links = self.daemons.records, self.collectors
        heard = max([self._newest, *(each.last_line for each in records.values())])
        heard = min(now, max([heard, *(each.alive for each in self._pulses.values())]))
        daemons = {each: self.daemons.status(each, now, self._pulses.get(each), heard) for each in records}
        if collector := daemons.get("collector"):
            daemons["collector"] = self._unless_missed(collector, daemons, now)
        if vanished := self.daemons.vanished(daemons, now):  # A negotiator is given longer only while others live.
            state, vanished = (State.STOPPED, 0.0) if is_told_to_go(daemons) else (State.SILENT, vanished)
            daemons |= {name: replace(each, state=state) for name, each in daemons.items() if each.is_up}
        activity, schedd = self.shadows.activity, daemons.get("schedd")
        idle = activity.idle_times(self._job_touches.get("shadow", 0.0), now) if self._sees_shadows else []
        updating = (each for each in self.logged if each in links.state.links or _sends_updates(each))
        host = Host(
            name,
            installation,
            self.timers,
            daemons,
            tuple(self.logged),
            links.listed,
            links.listed_as(collector.address) if collector else "",
            "negotiator" not in records and any(record.tunnels for record in records.values()),
            tuple(link for daemon in updating for link in links.statuses(daemon, now)),
            {daemon: time for daemon, time in links.state.last_success.items() if is_long_lived(daemon)},
            replace(self.cycles),
            suspicions=self.shadows.comparison.suspicions,
            starter_runs=self.starters.runs[:],
            idle=idle,
            standstills=activity.standstills(idle, heard, may_go_on=schedd.is_up and not vanished) if schedd else [],
            has_jobs=self._has_jobs(idle, now),
            vanished=vanished,
        )
        return replace(host, reach=reach_of(host, links, records, now))

    @property
    def _sees_shadows(self) -> bool:
        """A schedd that has never had a claim has no ShadowLog."""
        return "shadow" in self.logged or ("schedd" in self.logged and not self.shadows.comparison.has_owners)

    def _has_jobs(self, idle: list[Period], now: float) -> bool | None:
        touched = self._job_touches.get("starter") if "startd" in self.logged else None
        if touched and now - touched <= self.timers.silent_after("starter"):
            return True
        return not (idle and idle[-1].ongoing) if self._sees_shadows else None

    def _unless_missed(self, collector: DaemonStatus, daemons: Mapping[str, DaemonStatus], now: float) -> DaemonStatus:
        """A stopped collector is retired once the master beside it has run for long without missing it."""
        master, record = daemons.get(MASTER), self.daemons.records["collector"]
        if collector.state not in (State.STOPPED, State.RETIRED) or not master or not master.is_up:
            return collector
        links = self.collectors.state.links.get(MASTER, {}).values()
        stopped = max(record.master.time, record.own.time)
        if record.master.time and any(self.collectors.is_failing(link, now) for link in links):
            return replace(collector, state=State.STOPPED)
        return replace(collector, state=State.RETIRED) if now - stopped > self.timers.unnoticed else collector

    def see_log(self, daemon: str, log: str, last_line: float) -> None:
        self._newest = max(self._newest, last_line)
        if daemon not in self.logged:
            self.logged.append(daemon)
        if daemon in PEER_DAEMONS and daemon not in self.peers:
            self.peers[daemon] = PeerTable()
        if is_long_lived(daemon):
            self.daemons.add_log(daemon, log)
            self.daemons.wrote(daemon, log, last_line)

    def apply(self, batch: list[Event]) -> Collection[type[Fact]]:
        """The events are of one log. The result is the kinds of their facts."""
        if not batch:
            return ()
        self._newest = max(self._newest, batch[-1].time)
        kinds = list(map(type, map(_FACT, batch)))
        present = set(kinds)

        def of(wanted: Collection[type[Fact]]) -> list[Event]:
            found = present.intersection(wanted)
            if found == present:
                return batch
            return list(compress(batch, map(found.__contains__, kinds))) if found else []

        self._count(of([kind for kind in present if issubclass(kind, Counted)]))
        if batch[0].origin.daemon == "starter":
            self.starters.take(of(starters.KINDS))
        elif of_runs := of(shadows.KINDS):
            self.shadows.take(of_runs)
        tables, places = self.peers, self.options.max_peers
        for event in of(_BY_PEER):
            if event.peer and event.counts and (table := tables.get(event.origin.daemon)):
                table.add(event.peer, event.time, places)
        for event in of(_STATE_SETTERS):
            _STATE_SETTERS[type(event.fact)](self, event, event.fact)
        return present

    def advance(self, horizon: float, clock: float | None = None, shadows_to: float = math.inf) -> list[Event]:
        """Act on the life cycle up to `horizon`, to which the logs are read. The ShadowLog is read to `shadows_to`.

        `clock` times the waits, and without it log time does. The result is the events that follow, such as restarts.
        """
        daemons = self.daemons
        for event in self._state.life_cycle.release(horizon):
            if clock is None:
                daemons.settle(event.time, event.time)
            daemons.apply(event, event.time if clock is None else clock)
        daemons.settle(horizon, horizon if clock is None else clock)
        self.shadows.advance(min(horizon, shadows_to), self._newest, clock)
        derived = daemons.drain() + self.shadows.drain()
        self._count([each for each in derived if isinstance(each.fact, Counted)])
        return derived

    def _count(self, counted: list[Event]) -> None:
        self.counts.update(map(_COUNTER, filter(_COUNTS, counted)))

    def _collector_failed(self, event: Event, failure: CollectorFailure) -> None:
        daemon, unresolved = event.origin.daemon, failure.reason == "dns"
        self.collectors.failed(daemon, event.peer, event.time, unresolved=unresolved)
        if daemon == "negotiator" and (failure.by_all or unresolved):
            self.collectors.aborted_cycle(event.time)
        self._update_failed(daemon, event.time)

    def _update_failed(self, daemon: str, time: float) -> None:
        if (
            self.options.learns_timers
            and daemon in UPDATING
            and (interval := self._rhythms.update_failed(daemon, time))
        ):
            hold = self.collectors.hold
            self._learn()
            if self.collectors.hold > hold:
                self.collectors.failed_throughout(daemon, time - 2 * interval, time)

    def _collector_answered(self, event: Event, contact: CollectorContact) -> None:
        daemon = event.origin.daemon
        self.collectors.answered(daemon, event.peer, event.time)
        if contact.refused:
            self.collectors.refused(daemon, event.peer, event.time, stale_session=contact.refused == "session")
            self._update_failed(daemon, event.time)
        else:
            self._rhythms.update_taken(daemon)

    def _collector_avoided(self, event: Event, avoided: CollectorAvoided) -> None:
        self.collectors.avoided(event.origin.daemon, event.peer, event.time, avoided.seconds)

    def _jobs_waited(self, event: Event, waiting: JobsWaiting) -> None:
        self.shadows.activity.waited(event, waiting)

    def _cycle_started(self, event: Event, _: CycleStarted) -> None:
        self.cycles.began = event.time

    def _cycle_finished(self, event: Event, _: CycleFinished) -> None:
        began, self.cycles.began, self.cycles.ended = self.cycles.began, 0.0, event.time
        self.cycles.seconds = event.time - began if 0 < began <= event.time else None
        if self.options.learns_timers and began and self._rhythms.cycle_ended(began, event.time - began):
            self._learn()

    def _queue_in_time_order(self, event: Event, fact: LifeCycle) -> None:
        if isinstance(fact, Banner | Rereading):
            self._rhythms.doubt(event.origin.daemon)
        self._state.life_cycle.add(event)


def _sends_updates(daemon: str) -> bool:
    return is_long_lived(daemon) and daemon not in NEVER_UPDATE


_STATE_SETTERS: dict[type[Fact], Callable[[Ledger, Event, Any], None]] = {
    CollectorFailure: Ledger._collector_failed,
    CollectorContact: Ledger._collector_answered,
    CollectorAvoided: Ledger._collector_avoided,
    JobsWaiting: Ledger._jobs_waited,
    CycleStarted: Ledger._cycle_started,
    CycleFinished: Ledger._cycle_finished,
    **{each: Ledger._queue_in_time_order for each in KINDS.values() if issubclass(each, LifeCycle)},
}
