"""What happened on one host, in bounded memory: like events are summed up in episodes, stops and starts in outages."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache

from exporter.classify import events
from exporter.classify.events import Event
from exporter.parse.addresses import COLLECTOR_PORT, Peer, parse_peer

GAP = 660.0  # two of HTCondor's update intervals without a like event end an episode
QUERY_FAILED = "query-failed"
UNDATED = ("fatal-signal", "stack-dump")  # the rules for a crash's lines, which get the time of the line before
MANY = "several machines"
_CONTACT_GAP = 150.0
_LONGEST_BACK_OFF = 3600.0 + GAP  # of a master that restarts a crashing daemon
_BURST = 20.0  # events that all come within this time show no rhythm
_MAX_REPEATS = 20  # of one outage, whose times are kept
_MAX_PEERS = 24  # with an episode of their own at one time, for one kind of event
_FAILURES = frozenset({*events.LABEL_VALUES, events.STALE_AD, events.PEER_FAILURE})
_SUCCESSES = frozenset({events.CLAIM, events.COLLECTOR_CONTACT})
_CONTEXT = frozenset({events.NOTE, events.COLLECTOR_AVOIDED, "stopping", "crashed", "child_switched_off"})
_KEPT = _FAILURES | _SUCCESSES | _CONTEXT
_LIKENESS = slice(Event._fields.index("kind"), Event._fields.index("line"))  # all but the time, line and text
_HANDED_TO = re.compile(rb"(?:connect(?: to)?|passed for|socket to|FD to|pipe id) '?([a-z_]+?)(?:_\d|[ '])")


@dataclass(eq=False, slots=True)
class Episode:
    """Events of one rule and daemon, with one peer, and no long pause between them."""

    first: Event
    last: Event
    count: int = 1
    target: str = ""  # the peer's machine, MANY, or the daemon that shared port could not reach
    closed: bool = False  # by a success, so it is known to be over
    pause: float = 0.0  # the longest between two of its events, or before the first

    @property
    def kind(self) -> str:
        return self.first.kind

    @property
    def rule(self) -> str:
        return self.first.rule

    @property
    def daemon(self) -> str:
        return self.first.origin.daemon

    @property
    def stage(self) -> str:
        """Of a claim; of a socket error, the operation."""
        return self.first.labels[0] if self.first.labels else ""

    @property
    def reason(self) -> str:
        return self.first.labels[-1] if self.first.labels else ""

    @property
    def peer(self) -> Peer:
        return Peer() if self.target == MANY else parse_peer(self.first.peer)

    @property
    def is_failure(self) -> bool:
        return self.kind in _FAILURES

    @property
    def patience(self) -> float:
        """How long it can be silent and still go on. Until it has shown a rhythm, that is not known."""
        steady = self.count > 2 and self.last.time - self.first.time >= _BURST
        return 2.5 * max(self.pause, _BURST / 2) if steady else GAP

    def can_pause(self, seconds: float) -> bool:
        return seconds <= max(self.pause, self.patience, _CONTACT_GAP / 2)

    def overlaps(self, start: float, end: float) -> bool:
        return self.first.time <= end and start <= self.last.time


@dataclass(eq=False, slots=True)
class Outage:
    """A daemon was down; for crashes, perhaps again and again."""

    stop: Event  # the first, from the better witness
    last_stop: float
    witnesses: list[str]  # of the last stop
    count: int = 1
    back: Event | None = None
    earlier: list[tuple[float, ...]] = field(default_factory=list)  # stop and start, of the latest repeats but one

    @property
    def daemon(self) -> str:
        return self.stop.origin.daemon

    @property
    def reason(self) -> str:
        return self.stop.labels[0]

    @property
    def asked(self) -> bool:
        return self.reason in ("planned", "upgrade")

    def is_repeated_by(self, stop: Event) -> bool:
        return not self.asked and self.reason == stop.labels[0] and stop.time - self.last_stop <= _LONGEST_BACK_OFF


@dataclass
class JournalState:
    episodes: list[Episode] = field(default_factory=list)
    outages: list[Outage] = field(default_factory=list)
    dropped: int = 0

    def since(self, time: float) -> JournalState:
        outages = [outage for outage in self.outages[:] if not outage.back or outage.back.time >= time]
        # The lines that say why a daemon stopped are needed for as long as it is down.
        oldest = min([time, *(outage.stop.time - GAP for outage in outages)])
        episodes = [each for each in self.episodes[:] if each.last.time >= (oldest if each.kind in _CONTEXT else time)]
        return JournalState(episodes, outages, self.dropped)


_Shape = tuple[str, str, str, tuple[str, ...]]  # kind, rule, daemon, labels


class Journal:
    """A ledger's observer. Beyond `limit` episodes, old ones are joined, and then the least telling dropped."""

    def __init__(self, state: JournalState, limit: int, since: float = 0.0) -> None:
        self.state, self._limit, self._since = state, limit, since
        self._open: dict[_Shape, dict[str, Episode]] = {}
        self._alike: dict[object, Episode] = {}  # within one batch
        self._unanswered = {each.daemon for each in state.episodes if each.rule == QUERY_FAILED and not each.closed}
        self._index()

    def add(self, batch: list[Event]) -> None:
        # In a storm, nearly every event is like an earlier one and keeps its episode's rhythm.
        alike = self._alike
        for event in batch:
            episode = alike.get(event[_LIKENESS])
            if episode and 0 <= event.time - episode.last.time <= episode.pause:
                episode.count += 1
                episode.last = event
            elif event.kind == events.STOP:
                self._stopped(event)
            elif event.kind == events.START:
                self._started(event)
            elif event.kind in _CONTEXT or (event.kind in _KEPT and event.time >= self._since):
                episode = self._place(event)
                if not _needs_a_closer_look(event):
                    alike[event[_LIKENESS]] = episode
        alike.clear()
        if len(self.state.episodes) > self._limit:
            self._prune()

    def _place(self, event: Event) -> Episode:
        time, kind, labels, peer, rule, (daemon, _, _), _, _ = event
        gap, target = GAP, _target(peer) if peer else ""
        if kind == events.COLLECTOR_CONTACT:
            gap = _CONTACT_GAP
            self._answered(event, target)
        elif kind == events.COLLECTOR_AVOIDED:
            labels = ()
        elif kind == events.SHARED_PORT_FAILURE:
            target = found[1].decode()[:32] if (found := _HANDED_TO.search(event.text)) else ""
        elif rule == QUERY_FAILED:
            self._close(daemon, events.COLLECTOR_CONTACT, "")
            self._unanswered.add(daemon)
        running = self._open.setdefault((kind, rule, daemon, labels), {})
        episode = running.get(target)
        if episode is None and (crowd := running.get(MANY)) and time - crowd.last.time <= gap:
            episode = crowd
        pause = time - episode.last.time if episode else math.inf
        if episode and abs(pause) <= gap and episode.can_pause(pause):
            episode.count += 1
            if pause >= 0:
                episode.last, episode.pause = event, max(pause, episode.pause)
        else:
            episode = self._begin(running, event, target)
            episode.pause = pause if 0 < pause <= gap else 0.0
        return episode

    def _begin(self, running: dict[str, Episode], event: Event, target: str) -> Episode:
        for name in [name for name, episode in running.items() if abs(event.time - episode.last.time) > GAP]:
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
            self._close(daemon, events.COLLECTOR_FAILURE, target)

    def _close(self, daemon: str, kind: str, target: str) -> None:
        self._alike.clear()
        for shape, running in self._open.items():
            if running and shape[0] == kind and shape[2] == daemon:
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
        state.episodes = _joined(state.episodes, latest - GAP)

        def worth(episode: Episode) -> tuple[bool, bool, float]:
            telling = episode.is_failure and episode.kind not in (events.SOCKET_ERROR, events.PEER_FAILURE)
            return latest - episode.last.time <= GAP, telling, episode.last.time

        kept = set(sorted(state.episodes, key=worth)[-self._limit * 3 // 4 :])
        state.dropped += sum(episode.is_failure for episode in state.episodes if episode not in kept)
        state.episodes = [episode for episode in state.episodes if episode in kept]
        self._index()

    def _latest_outage(self, daemon: str) -> Outage | None:
        return next((outage for outage in reversed(self.state.outages) if outage.daemon == daemon), None)

    def _stopped(self, event: Event) -> None:
        outage, witness = self._latest_outage(event.origin.daemon), event.origin.log
        if outage and (not outage.back or (event.time <= outage.back.time and witness not in outage.witnesses)):
            # The other witness of the same stop. The master knows more.
            outage.witnesses = [*outage.witnesses[:1], witness]
            outage.last_stop = max(outage.last_stop, event.time)
            if outage.count == 1 and event.rule == "child-exited":
                outage.stop = event
        elif outage and outage.is_repeated_by(event):
            outage.count += 1
            restarted = outage.back.time if outage.back else event.time
            outage.earlier = [*outage.earlier[1 - _MAX_REPEATS :], (outage.last_stop, restarted)]
            outage.last_stop, outage.witnesses, outage.back = event.time, [witness], None
        else:
            self.state.outages = [*self.state.outages[-self._limit // 2 :], Outage(event, event.time, [witness])]

    def _started(self, event: Event) -> None:
        if (outage := self._latest_outage(event.origin.daemon)) and not outage.back:
            outage.back = event


def _shape(episode: Episode) -> _Shape:
    labels = () if episode.kind == events.COLLECTOR_AVOIDED else episode.first.labels
    return episode.kind, episode.rule, episode.daemon, labels


def _joined(episodes: list[Episode], before: float) -> list[Episode]:
    """Join like episodes that ended before that time. A storm keeps its start and its count, and loses its peers."""
    kept, latest = [], dict[_Shape, Episode]()
    for episode in episodes:
        if episode.last.time < before:
            earlier = latest.get(_shape(episode))
            if (
                earlier
                and episode.first.time - earlier.first.time >= 0
                and episode.first.time - earlier.last.time <= GAP
            ):
                earlier.count += episode.count
                earlier.last = max(earlier.last, episode.last, key=lambda event: event.time)
                earlier.target = earlier.target if earlier.target == episode.target else MANY
                continue
            latest[_shape(episode)] = episode
        kept.append(episode)
    return kept


def _needs_a_closer_look(event: Event) -> bool:
    """A hand-over's target is in its text alone, and a named collector's answer may have failures to end."""
    return event.kind == events.SHARED_PORT_FAILURE or (event.kind == events.COLLECTOR_CONTACT and bool(event.peer))


@lru_cache(maxsize=4096)
def _target(text: bytes) -> str:
    """A loopback address is a fault of its own, and several collectors can share a machine."""
    peer = parse_peer(text)
    machine = peer.ip if peer.is_loopback else peer.machine
    return f"{machine}:{peer.port}" if b"collector " in text and peer.port not in (0, COLLECTOR_PORT) else machine
