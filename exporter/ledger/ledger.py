"""Everything that is known about one installation on one host."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter

from exporter.classify import events
from exporter.classify.events import Event
from exporter.ledger.collectors import Collectors, CollectorsState
from exporter.ledger.daemons import Daemon, Daemons, is_long_lived
from exporter.ledger.merge import TimeMerge
from exporter.ledger.peers import PeerTable
from exporter.parse.addresses import parse_peer

ALWAYS, NEVER = -math.inf, math.inf  # for `since`
_COUNTED = frozenset({*events.LABEL_VALUES, events.CLAIM, events.STALE_AD, events.SITE_COUNT})
_BY_PEER = frozenset(
    {events.PEER_FAILURE, events.CLAIM_FAILURE, events.COLLECTOR_FAILURE, events.NEGOTIATION_FAILURE, events.STALE_AD}
)
_SETS_STATE = frozenset(
    {events.COLLECTOR_FAILURE, events.COLLECTOR_CONTACT, events.COLLECTOR_AVOIDED, *events.LIFE_CYCLE}
)
_what_and_where = itemgetter(*map(Event._fields.index, ("kind", "origin", "labels")))
_HISTORY = "history"  # replaces the rule's id in a waiting event that must not be counted

CountKey = tuple[str, str, tuple[str, ...]]  # kind, daemon, labels


@dataclass(frozen=True)
class LedgerOptions:
    collectors: tuple[str, ...] = ()
    update_interval: float = 300.0
    max_peers: int = 40
    max_collectors: int = 16


@dataclass
class LedgerState:
    logged: list[str] = field(default_factory=list)  # the daemons whose log has been seen
    counts: dict[str, int] = field(default_factory=dict)  # by kind, daemon and labels, joined with spaces
    daemons: dict[str, Daemon] = field(default_factory=dict)
    collectors: CollectorsState = field(default_factory=CollectorsState)
    peers: dict[str, PeerTable] = field(default_factory=dict)
    life_cycle: TimeMerge = field(default_factory=TimeMerge)


class Ledger:
    """`observer` is shown every event, and the starts, restarts and stops that follow from them."""

    def __init__(
        self,
        options: LedgerOptions,
        state: LedgerState | None = None,
        observer: Callable[[list[Event]], None] | None = None,
    ) -> None:
        self.options, self._state, self._observer = options, state or LedgerState(), observer
        self.logged, self.peers = self._state.logged, self._state.peers
        self.daemons = Daemons(self._state.daemons)
        self.collectors = Collectors(
            self._state.collectors, options.collectors, options.update_interval, options.max_collectors
        )
        self.counts: dict[CountKey, int] = {}
        for key, count in self._state.counts.items():
            kind, daemon, *labels = key.split(" ")
            self.counts[kind, daemon, tuple(labels)] = count
        for table in self.peers.values():
            table.shrink(options.max_peers)

    def state(self) -> LedgerState:
        self._state.counts = {" ".join((kind, daemon, *labels)): n for (kind, daemon, labels), n in self.counts.items()}
        return self._state

    @property
    def waiting(self) -> int:
        return len(self._state.life_cycle)

    def see_log(self, daemon: str, log: str, last_line: float) -> None:
        if daemon not in self.logged:
            self.logged.append(daemon)
        if daemon in events.PEER_DAEMONS and daemon not in self.peers:
            self.peers[daemon] = PeerTable()
        if is_long_lived(daemon):
            self.daemons.add_log(daemon, log)
            self.daemons.wrote(daemon, log, last_line)

    def apply(self, batch: list[Event], since: float = ALWAYS) -> None:
        """Events before `since` are history: they set states, and are not counted."""
        new = batch if since == ALWAYS else [event for event in batch if event.time >= since]
        tally = Counter(map(_what_and_where, new))
        for (kind, origin, labels), number in tally.items():
            if kind in _COUNTED:
                key = (kind, origin.daemon, labels)
                self.counts[key] = self.counts.get(key, 0) + number
        if new is not batch or any(kind != events.CLAIM for kind, _, _ in tally):  # claims are only counted
            self._count_peers(new)
            self._set_states(batch, since)
        if self._observer and batch:
            self._observer(batch)

    def _set_states(self, batch: list[Event], since: float) -> None:
        collectors = self.collectors
        for event in batch:
            kind = event.kind
            if kind not in _SETS_STATE:
                continue
            if kind == events.COLLECTOR_FAILURE:
                collectors.failed(event.origin.daemon, event.peer, event.time, unresolved=event.labels[0] == "dns")
            elif kind == events.COLLECTOR_CONTACT:
                collectors.answered(event.origin.daemon, event.peer, event.time)
            elif kind == events.COLLECTOR_AVOIDED:
                collectors.avoided(event.origin.daemon, event.peer, event.time, int(event.labels[0]))
            else:
                self._state.life_cycle.add(event if event.time >= since else event._replace(rule=_HISTORY))

    def _count_peers(self, batch: list[Event]) -> None:
        tables, places = self.peers, self.options.max_peers
        for event in batch:
            if event.kind in _BY_PEER and event.peer and (table := tables.get(event.origin.daemon)):
                table.add(parse_peer(event.peer), event.time, places)

    def advance(self, horizon: float, clock: float | None = None) -> None:
        """Every log has been read up to `horizon`. `clock` times the waits; without it, log time does."""
        daemons = self.daemons
        for event in self._state.life_cycle.release(horizon):
            if clock is None:
                daemons.settle(event.time, event.time)
            daemons.apply(event, counted=event.rule != _HISTORY, clock=event.time if clock is None else clock)
        daemons.settle(horizon, horizon if clock is None else clock)
        derived = daemons.drain()
        for event in derived:
            if event.kind == events.RESTART:
                key = (event.kind, event.origin.daemon, event.labels)
                self.counts[key] = self.counts.get(key, 0) + 1
        if self._observer and derived:
            self._observer(derived)
