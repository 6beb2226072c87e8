"""What happened on one host, in bounded memory."""

from __future__ import annotations

import math
from dataclasses import field

from exporter.events.counted import Failure
from exporter.events.event import Event
from exporter.events.fact import Fact
from exporter.events.families import (
    Claim,
    CollectorFailure,
    JobExit,
    JobFailure,
    JobRun,
    Match,
    MatchRejection,
    OtherError,
    Reconfig,
    SharedPortFailure,
    SiteCount,
    SocketError,
    StaleAd,
)
from exporter.events.lifecycle import ChildExited, DaemonDown, DaemonUp, LastAlive, Misconfigured, Reread, Rereading
from exporter.events.notes import AdInserted, CollectorContact, JobNamed, JobOwned, PeerFailure, RunEnded, Sign
from exporter.model.episodes import MANY, Episode, Outage, way_of
from exporter.model.tallies import ErrorShape, RunTimes, count_error, count_run
from exporter.model.timers import MOMENT, Timers
from exporter.parse.collectorhost import DEFAULT_COLLECTOR_PORT
from exporter.records import dataclass

_MAX_REPEATS = 20  # An outage keeps the times of this many.
_MAX_UNLIKE = 4
_MAX_PEERS = 24  # This many can have an episode of their own at one time, for one sort of event.
_KEPT = (Failure, Sign, PeerFailure, CollectorContact)
_RUNS = (Claim, JobRun, Match)
_TALLIED = (*_RUNS, OtherError, SiteCount)
_LEFT_TO_THE_RUNS = (JobExit, JobOwned, JobNamed, RunEnded)  # The ledger derives lost runs and holds from these.
_PLENTY = (SocketError, PeerFailure, CollectorContact, DaemonUp, Rereading, Reread, Reconfig, MatchRejection)
_RUN_TIMES = 8  # For each episode that a journal may have, it counts runs in this many stretches of time.
_MAX_SHAPES = 200


@dataclass
class JournalState:
    episodes: list[Episode] = field(default_factory=list)
    outages: list[Outage] = field(default_factory=list)
    dropped: int = 0
    runs: dict[str, RunTimes] = field(default_factory=dict)  # The key is the daemon.
    other_errors: dict[str, ErrorShape] = field(default_factory=dict)
    dropped_errors: int = 0

    def since(self, time: float, timers: Timers) -> JournalState:
        outages = [outage for outage in self.outages[:] if not outage.back or outage.back.time >= time]
        # The lines that say why a daemon stopped are needed for as long as it is down.
        oldest = min([time, *(outage.stop.time - timers.gap for outage in outages)])
        episodes = [
            each
            for each in self.episodes[:]
            if each.kind is Misconfigured or each.last.time >= (oldest if each.fact.explains else time)
        ]
        runs = {daemon: times.copy() for daemon, times in self.runs.copy().items()}
        errors = {key: shape for key, shape in self.other_errors.copy().items() if shape.last >= time}
        return JournalState(episodes, outages, self.dropped, runs, errors, self.dropped_errors)


_Shape = tuple[str, tuple[object, ...]]  # Like events have the same daemon and the same likeness.


class Journal:
    """Beyond `limit` episodes, old ones are joined, and then the least informative dropped.

    Before `since`, only what explains later failures is kept.
    """

    def __init__(self, state: JournalState, timers: Timers, limit: int, since: float = 0.0) -> None:
        self.state, self._timers, self._limit, self._since = state, timers, limit, since
        self._gap, self._near = timers.gap, timers.cycle_due / 2
        # A later release may have saved kinds of stops that this one does not know.
        state.outages = [outage for outage in state.outages if isinstance(outage.stop.fact, DaemonDown)]
        self._open: dict[_Shape, dict[str, Episode]] = {}
        self._alike: dict[object, Episode] = {}  # This holds within one batch.
        self._unanswered = {each.daemon for each in state.episodes if each.no_collector_answered and not each.closed}
        self._index()

    def add(self, batch: list[Event]) -> None:
        # In a storm, nearly every event is like an earlier one and keeps its episode's rhythm.
        alike = self._alike
        for event in batch:
            time, fact, peer, origin, _, _, _, _ = event
            if isinstance(fact, _TALLIED):
                self._tally(event)
                continue
            if isinstance(fact, _LEFT_TO_THE_RUNS) or (type(fact) is JobFailure and fact.reason == "held"):
                continue
            episode = alike.get(key := (fact.likeness, peer, origin))
            if episode and 0 <= time - episode.last.time <= episode.pause:
                episode.count += 1
                episode.last = event
            elif isinstance(fact, DaemonDown):
                self._stopped(event, fact)
            elif isinstance(fact, DaemonUp):
                self._started(event)
                self._place(event)
            elif isinstance(fact, AdInserted):
                if peer:
                    self._close(origin.daemon, StaleAd, _target(event))
            elif isinstance(fact, LastAlive):
                self._date_last_end(event, event.time - fact.ago)
            elif fact.explains or (isinstance(fact, _KEPT) and time >= self._since):
                episode = self._place(event)
                if not (peer and isinstance(fact, CollectorContact)):  # A named collector's answer can end failures.
                    alike[key] = episode
        alike.clear()
        if len(self.state.episodes) > self._limit:
            self._prune()

    def _tally(self, event: Event) -> None:
        state = self.state
        if isinstance(event.fact, _RUNS):
            count_run(state.runs, event.origin.daemon, event.time, _RUN_TIMES * self._limit)
        elif event.time >= self._since:
            state.dropped_errors += count_error(state.other_errors, event, min(self._limit, _MAX_SHAPES))

    def _place(self, event: Event) -> Episode:
        time, fact, daemon = event.time, event.fact, event.origin.daemon
        gap, target = self._gap, _target(event)
        if isinstance(fact, CollectorContact):
            gap = self._timers.cycle_due
            self._answered(event, target)
        elif isinstance(fact, CollectorFailure) and fact.by_all:
            self._close(daemon, CollectorContact, "")
            self._unanswered.add(daemon)
        running = self._open.setdefault((daemon, fact.likeness), {})
        episode = running.get(target)
        if episode is None and (crowd := running.get(MANY)) and time - crowd.last.time <= gap:
            episode = crowd
        pause = time - episode.last.time if episode else math.inf
        if (
            episode
            and abs(pause) <= gap
            and (pause <= self._near or pause <= max(episode.pause, episode.patience(self._timers)))
        ):
            episode.count += 1
            if pause >= 0:
                episode.last, episode.pause = event, max(pause, episode.pause)
            elif time < episode.first.time:  # Each slot's log is read by itself.
                episode.first = event
        else:
            episode = self._begin(running, event, target)
            episode.pause = pause if 0 < pause <= gap else 0.0
        return episode

    def _begin(self, running: dict[str, Episode], event: Event, target: str) -> Episode:
        for name in [name for name, episode in running.items() if abs(event.time - episode.last.time) > self._gap]:
            del running[name]
        target = MANY if len(running) >= _MAX_PEERS else target
        running[target] = Episode(event, event, target=target)
        self.state.episodes.append(running[target])
        return running[target]

    def _answered(self, event: Event, target: str) -> None:
        """A success that names no collector ends the failures only if no collector had answered."""
        daemon = event.origin.daemon
        if target or daemon in self._unanswered:
            self._unanswered.discard(daemon)
            self._close(daemon, CollectorFailure, target)

    def _close(self, daemon: str, kind: type[Fact], target: str) -> None:
        self._alike.clear()
        for (its_daemon, likeness), running in self._open.items():
            if running and its_daemon == daemon and likeness[0] == kind.kind:
                for name in [name for name in running if not target or name == target]:
                    running.pop(name).closed = True

    def _index(self) -> None:
        self._open.clear()
        for episode in self.state.episodes:
            if not episode.closed:
                self._open.setdefault(_shape(episode), {})[episode.target] = episode

    def _prune(self) -> None:
        state = self.state
        latest = max(episode.last.time for episode in state.episodes)
        state.episodes = _joined(state.episodes, latest, self._gap)

        def worth(episode: Episode) -> tuple[bool, bool, float]:
            is_outcome = episode.kind not in _PLENTY
            return latest - episode.last.time <= self._gap, is_outcome, episode.last.time

        kept = set(sorted(state.episodes, key=worth)[-self._limit * 3 // 4 :])
        state.dropped += sum(episode.is_failure for episode in state.episodes if episode not in kept)
        state.episodes = [episode for episode in state.episodes if episode in kept]
        self._index()

    def _latest_outage(self, daemon: str) -> Outage | None:
        return next((outage for outage in reversed(self.state.outages) if outage.daemon == daemon), None)

    def _stopped(self, event: Event, end: DaemonDown) -> None:
        outage, witness = self._latest_outage(event.origin.daemon), event.origin.log
        if outage and (not outage.back or (event.time <= outage.back.time and witness not in outage.witnesses)):
            # This is the other witness of the same stop. The master knows more.
            outage.witnesses = [*outage.witnesses[:1], witness]
            if outage.count == 1 and isinstance(end.shown_by, ChildExited):
                outage.stop = event
            elif isinstance(end.shown_by, ChildExited):
                outage.unlike = [each for each in outage.unlike if each.time != outage.last_stop]
                _keep_if_unlike(outage, event)
            outage.last_stop = max(outage.last_stop, event.time)
        elif outage and outage.is_repeated_by(end.reason, event.time, self._timers):
            outage.count += 1
            restarted = outage.back.time if outage.back else event.time
            outage.earlier = [*outage.earlier[1 - _MAX_REPEATS :], (outage.last_stop, restarted)]
            outage.last_stop, outage.witnesses, outage.back = event.time, [witness], None
            _keep_if_unlike(outage, event)
        else:
            self.state.outages = [*self.state.outages[-self._limit // 2 :], Outage(event, event.time, [witness])]

    def _date_last_end(self, event: Event, last_alive: float) -> None:
        """A touch just before the end was noticed is that of a stack dump or a `chown` at boot, and dates nothing."""
        outage = self._latest_outage(event.origin.daemon)
        if not outage or outage.count > 1 or outage.is_seen_at_once or not outage.back:
            return
        if abs(event.time - outage.back.time) <= self._timers.starting and last_alive < outage.stop.time - MOMENT:
            outage.last_alive = last_alive

    def _started(self, event: Event) -> None:
        if (outage := self._latest_outage(event.origin.daemon)) and not outage.back:
            outage.back = event


def _keep_if_unlike(outage: Outage, stop: Event) -> None:
    if way_of(stop) not in [(0, None), *outage.ways] and len(outage.unlike) < _MAX_UNLIKE:
        outage.unlike = [*outage.unlike, stop]


def _shape(episode: Episode) -> _Shape:
    return episode.daemon, episode.fact.likeness


def _joined(episodes: list[Episode], now: float, gap: float) -> list[Episode]:
    """Join like episodes that are over. A storm keeps its start and its count, and loses its peers."""
    kept, latest = [], dict[_Shape, Episode]()
    for episode in episodes:
        if episode.last.time < now - gap:
            earlier = latest.get(_shape(episode))
            if (
                earlier
                and episode.first.time - earlier.first.time >= 0
                and episode.first.time - earlier.last.time <= gap
            ):
                earlier.count += episode.count
                earlier.last = max(earlier.last, episode.last, key=lambda event: event.time)
                earlier.target = earlier.target if earlier.target == episode.target else MANY
                continue
            latest[_shape(episode)] = episode
        kept.append(episode)
    return kept


def _target(event: Event) -> str:
    """A loopback address is a fault of its own, and several collectors can share a machine."""
    if isinstance(event.fact, SharedPortFailure):
        return event.fact.target
    if not (peer := event.peer):
        return ""
    machine = peer.ip if peer.is_loopback else peer.machine
    return (
        f"{machine}:{peer.port}"
        if peer.daemon == "collector" and peer.port not in (0, DEFAULT_COLLECTOR_PORT)
        else machine
    )
