"""The hosts of one pool together, and the clues that they hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from datetime import tzinfo
from functools import partial
from typing import NamedTuple, TypeVar

from exporter.events.counted import PEER_DAEMONS
from exporter.events.fact import Fact
from exporter.events.families import MatchRejection, SocketError
from exporter.events.notes import PeerFailure
from exporter.model.answers import Answers
from exporter.model.bytime import ByTime
from exporter.model.changes import by_its_time, changes_of
from exporter.model.collectors import Probe, find_collectors
from exporter.model.episodes import Episode, Outage
from exporter.model.exporters import Unanswered
from exporter.model.host import DaemonStatus, Host, HostEpisode, State
from exporter.model.incidents import goes_on, incidents, span
from exporter.model.names import Names
from exporter.model.period import Period
from exporter.model.runs.activity import Standstill
from exporter.model.runs.spells import Suspicion
from exporter.model.spares import Blackout, Collectors, Gap
from exporter.model.suspects import suspicions_of
from exporter.model.timers import Timers

# A clue is something that asks for an explanation. A daemon's status is one if the daemon is silent or stuck.
Clue = HostEpisode | Outage | Gap | Blackout | Probe | DaemonStatus | Suspicion | Standstill
C = TypeVar("C", bound=Clue)
_NEEDED_BY_JOBS = ("collector", "negotiator", "schedd", "startd")


class Stoppage(NamedTuple):
    """No job can start, since each of the pool's daemons of this kind has stopped."""

    daemon: str
    hosts: list[Host]


def _stands_in(host: Host, daemon: str, stopped: list[Host]) -> bool:
    if daemon == "schedd" and not host.is_access_point and any(each.is_access_point for each in stopped):
        return False
    return host.was_up(daemon) or (daemon == "negotiator" and host.was_up("had"))


class Pool:
    """It never changes. `without` gives the same pool with fewer clues left to explain, and with all its facts."""

    def __init__(
        self,
        hosts: Sequence[Host],
        now: float,
        zone: tzinfo | None = None,
        probes: Sequence[Probe] = (),
        unanswered: Iterable[Unanswered] = (),
    ) -> None:
        self.hosts, self.now, self.zone, self.probes = hosts, now, zone, probes
        self.timers = Timers.longest(host.timers for host in hosts)
        self.names, self.answers = Names(hosts, unanswered), Answers(hosts, self.timers)
        self.collectors = Collectors(find_collectors(hosts, probes, self.names, self.answers, now), self.answers, now)
        self.suspicions = suspicions_of(hosts, self.timers, now)
        self._explained: frozenset[Clue] = frozenset()
        self._by_kind: dict[type[Fact], list[HostEpisode]] = defaultdict(list)
        self._by_peer: dict[str, list[HostEpisode]] = defaultdict(list)
        self._by_host = {host: [HostEpisode(host, each) for each in host.episodes] for host in hosts}
        for one in sorted(
            (one for own in self._by_host.values() for one in own), key=lambda one: one.episode.first.time
        ):
            self._by_kind[one.episode.kind].append(one)
            if one.episode.daemon in PEER_DAEMONS and one.episode.is_failure:
                self._by_peer[self.names.short(one.episode.peer)].append(one)
        self._by_time: dict[object, ByTime[HostEpisode]] = {}
        self.changes = by_its_time(each for host in hosts for each in changes_of(host))

    def without(self, explained: Iterable[Clue]) -> Pool:
        fewer = copy(self)
        fewer._explained = self._explained.union(explained)
        return fewer

    # What is so.

    def that_logged(self, daemon: str) -> list[Host]:
        return [host for host in self.hosts if daemon in host.logged]

    def ever(self, kind: type[Fact]) -> list[HostEpisode]:
        """All episodes of that kind, whether they are explained or not."""
        return self._by_kind.get(kind, [])

    def collector_needs(self, host: Host, daemon: str) -> bool:
        """Whether this daemon is a collector of the pool, or the shared port through which one is reached."""
        is_its = daemon == "collector" or (daemon == "shared_port" and host.was_up("collector"))
        return is_its and self.collectors.of(host) is not None

    def is_off(self, host: Host) -> bool:
        """Whether nothing at all came from its exporter, and nothing else shows that the machine is on."""
        exporter = self.names.unanswered.on(host.name) or self.names.unanswered.on(host.full_name)
        if not exporter or not exporter.is_silent or (host.logged and not host.blind):
            return False
        return not any(probe.connects for each in self.collectors.all if each.host is host for probe in each.probes)

    @property
    def stoppages(self) -> Iterator[Stoppage]:
        """What is stopped on request, so that no job can start. HAD keeps a standby negotiator stopped."""
        for daemon in _NEEDED_BY_JOBS:
            hosts = self.collectors.managers if daemon == "collector" else self.hosts
            stopped = [host for host in hosts if host.state(daemon) is State.STOPPED]
            if stopped and not any(_stands_in(host, daemon, stopped) for host in hosts):
                yield Stoppage(daemon, stopped)

    def with_workers(self, period: Period) -> list[Period]:
        """The parts of that time in which the pool was not emptied: some worker took jobs, or none is known."""
        workers = [host for host in self.hosts if host.has("startd")]
        emptied = [period] if workers else []
        for host in workers:
            if emptied:
                served = period.without(host.out_of_service(), self.now)
                emptied = [rest for part in emptied for rest in part.without(served, self.now)]
        return period.without(emptied, self.now)

    def is_in_use(self, period: Period) -> bool:
        """Whether some job ran, or got a slot, or held one against a rival, in that time."""
        first, last = period.first + self.timers.aftermath, period.last
        rejections = (one.episode.fact for one in self.during(first, last, MatchRejection))
        return MatchRejection("priority") in rejections or any(
            (period.ongoing and host.has_jobs)
            or any(host.runs_begun(daemon, first, last) for daemon in ("negotiator", *["starter"] * host.has("startd")))
            or ("shadow" in host.logged and Period(first, last).without(host.idle, self.now))
            for host in self.hosts
        )

    def incidents(
        self, episodes: Iterable[HostEpisode], key: Callable[[HostEpisode], object] = lambda _: None
    ) -> Iterator[list[HostEpisode]]:
        return incidents(episodes, self.timers.gap, key)

    def period(self, episodes: Sequence[HostEpisode]) -> Period:
        return Period(*span(episodes), goes_on(episodes, self.now))

    # The clues that are left.

    def left(self, clues: Iterable[C]) -> list[C]:
        return [each for each in clues if each not in self._explained]

    def episodes(self, *kinds: type[Fact], where: Callable[[Episode], object] = lambda _: True) -> list[HostEpisode]:
        return [one for kind in kinds for one in self.ever(kind) if where(one.episode) and one not in self._explained]

    def during(self, start: float, end: float, *kinds: type[Fact]) -> list[HostEpisode]:
        return self.left(one for kind in kinds for one in self._during(kind, self.ever(kind), start, end))

    def _during(self, key: object, episodes: Iterable[HostEpisode], start: float, end: float) -> list[HostEpisode]:
        if key not in self._by_time:
            self._by_time[key] = ByTime(episodes, lambda one: (one.episode.first.time, one.episode.last.time))
        return self._by_time[key].during(start, end)

    def outages(self, host: Host) -> list[Outage]:
        return self.left(host.outages)

    def on(self, host: Host, start: float, end: float, where: Callable[[Episode], object]) -> list[HostEpisode]:
        """The host's episodes in that time."""
        own = self._during(host, self._by_host.get(host, ()), start, end)
        return self.left(one for one in own if where(one.episode))

    def towards(self, host: Host, start: float, end: float) -> list[HostEpisode]:
        """The failures in that time whose peer is the host, or may be."""
        keys = self._by_peer if len(self.hosts) == 1 else (host.short_name, "")
        return self.left(one for key in keys for one in self._during(key, self._by_peer.get(key, ()), start, end))

    def with_connections(self, episodes: Iterable[HostEpisode]) -> list[HostEpisode]:
        """The episodes, and then the socket errors that led to them."""
        found = dict.fromkeys(episodes)
        for host, outcome in list(found):
            if outcome.kind is not SocketError:
                # The write that finds a connection dead can come a whole connect time-out before the outcome.
                start, end = outcome.first.time - self.timers.connecting, outcome.last.time + 1
                found |= dict.fromkeys(self.on(host, start, end, partial(self.led_to, outcome)))
        return list(found)

    def led_to(self, outcome: Episode, each: Episode) -> bool:
        if each.kind not in (SocketError, PeerFailure) or each.daemon != outcome.daemon:
            return False
        one, other = self.names.machine(each.peer), self.names.machine(outcome.peer)
        if not one or not other or one == other:
            return True
        if each.peer.ip and outcome.peer.ip:
            return each.peer.ip == outcome.peer.ip
        # No line connects the name of the one with the address of the other.
        return one == each.peer.ip or other == outcome.peer.ip
