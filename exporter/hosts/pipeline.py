"""The one way from a host's events to its metrics and findings. Every command drives this, so they cannot disagree."""

from __future__ import annotations

import math
from typing import NamedTuple

from exporter.config.settings import Settings, Source
from exporter.events.event import Event
from exporter.events.families import LimitOverflow
from exporter.events.lifecycle import CaughtSignal, StackDump
from exporter.hosts.places import HostKey
from exporter.metrics.series import Samples, Series, failing_workers, gauges
from exporter.model.host import Host
from exporter.model.journal import Journal, JournalState
from exporter.model.ledger import Ledger, LedgerState

ALWAYS = -math.inf  # As the time from which events count, this means that there is no history.
_REMEDIES = {
    "pending_processes": "more connections failed at once than limits.pending_processes allows, so some may be "
    "counted twice; raise that limit",
    "open_runs": "more jobs ran at once than limits.open_runs allows, so the oldest runs are left out when workers are "
    "compared; raise that limit",
    "pattern_time": "a site rule's pattern ran out of time, so some lines are not counted by it; simplify the pattern",
}


class Batch(NamedTuple):
    """What a stretch of one log gave."""

    daemon: str
    log: str
    events: list[Event]
    last_line: float = 0.0  # This is the time of the log's last line so far, or 0 if that is not known.


class JournalOptions(NamedTuple):
    state: JournalState
    episodes: int
    since: float = 0.0


class HostPipeline:
    """The pipeline leaves out what comes after `until`, and keeps a journal only for a command that diagnoses."""

    def __init__(
        self,
        settings: Settings,
        source: Source,
        state: LedgerState | None = None,
        journal: JournalOptions | None = None,
        until: float = math.inf,
    ) -> None:
        self.ledger, self._until = Ledger(settings.ledger_options(source), state), until
        self.ledger.daemons.own_logs = set(source.own_logs)  # In `scan`, a log is known by its path.
        self._journal = journal and Journal(journal.state, self.ledger.options.timers, journal.episodes, journal.since)
        if journal:
            self.ledger.shadows.since = self.ledger.starters.since = journal.since
            self.ledger.starters.limit = journal.episodes
        self._counters: Samples | None = None
        # Each limit that was reached has a sentence on what that means, and the log time when it last happened.
        self.overflows: dict[str, float] = {}

    def take(self, batch: Batch, since: float = ALWAYS) -> None:
        """Events before `since` are history: they set states, and add to no counter."""
        events = batch.events if self._until == math.inf else _up_to(batch.events, self._until)
        if since != ALWAYS:
            events = [event if event.time >= since else event._replace(counts=False) for event in events]
        if events or batch.daemon not in self.ledger.logged:
            self._counters = None
        self.ledger.see_log(batch.daemon, batch.log, batch.last_line if batch.last_line <= self._until else 0.0)
        if LimitOverflow in self.ledger.apply(events):
            self._note_overflows(events)
        if self._journal and events:
            self._journal.add(events)

    def advance(self, horizon: float, clock: float | None = None, shadows_to: float = math.inf) -> list[Event]:
        """The arguments and the result are those of `Ledger.advance`."""
        known = len(self.ledger.daemons.records)
        derived = self.ledger.advance(horizon, clock, shadows_to)
        self._note_overflows(derived)
        if derived or known != len(self.ledger.daemons.records):
            self._counters = None
        if self._journal and derived:
            self._journal.add(derived)
        return derived

    def _note_overflows(self, events: list[Event]) -> None:
        for event in events:
            if type(event.fact) is LimitOverflow:
                self.overflows[f"in the log of the {event.origin.daemon}, {_REMEDIES[event.fact.limit]}"] = event.time

    def host(self, key: HostKey, now: float) -> Host:
        return self.ledger.host(*key, now)

    def samples(self, series: Series, host: Host, now: float) -> Samples:
        """All of the host's series."""
        if self._counters is None:
            self._counters = series.counters(self.ledger)
        return self._counters | gauges(host, now) | failing_workers(host, now, self.ledger.options.max_peers)


def _up_to(events: list[Event], until: float) -> list[Event]:
    """A crash's lines have the time of the line before, which can be far earlier than the stack dump's own."""
    later = {each.time for each in events if isinstance(each.fact, StackDump) and each.fact.dumped_at > until}
    return [
        each
        for each in events
        if each.time <= until and not (each.time in later and isinstance(each.fact, CaughtSignal | StackDump))
    ]
