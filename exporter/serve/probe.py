"""Probe the configured collectors, and keep for how long they have failed. When packets vanish, logs stay silent."""

from __future__ import annotations

import math
import threading
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from exporter.config.settings import Settings, Source
from exporter.hosts.places import HostKey
from exporter.metrics import catalog
from exporter.metrics.exposition import Part
from exporter.metrics.series import Samples
from exporter.parse.collectorhost import ANY_PORT, CollectorAddress
from exporter.records import dataclass
from exporter.serve.collector_query import Asker, Outcome, Reply
from exporter.serve.role import Role

_STUCK_AFTER = 30.0  # Only DNS can take so long.
_FIRST_WITHIN = 20  # Workers that start together spread their first tries over so many seconds.
_LONGEST_STEP = 60.0  # A longer time between two failures was a sleep or a restart, and is not all counted.
_FORGOTTEN_AFTER = 600.0
_LAST_WORD = 300.0  # The alert rules hold a series' last value for so long after it has ended.
_LATE_ANSWER = 15.0  # An answer from just before the first failure can reach the log this much later.


class Pace(NamedTuple):
    """The seconds between two tries. A worker only knocks: it checks the way to the port, and leaves no log line."""

    well: float
    failing: float
    only_knocks: bool = False


_OF_MANAGERS, _OF_ACCESS_POINTS, _ON_REQUEST = Pace(10, 10), Pace(30, 10), Pace(30, 30)
_OF_WORKERS = Pace(240, 30, only_knocks=True)


@dataclass
class ProbeState:
    """What the probes of one collector have shown. The checkpoint keeps it."""

    has_worked: bool = False
    is_local: bool = False
    has_answered: bool = False  # So a port that only closes is not that of an old collector, after a restart too.
    failing: float = 0.0  # It has failed for so many seconds.
    unresponsive: float = 0.0  # For so many of those it ought to have answered.
    failed_at: float = 0.0
    overruled: bool = False  # The logs have shown an answer meanwhile, so the probe asks in the wrong place.


class ProbeResult(NamedTuple):
    host: HostKey
    collector: str
    outcome: Outcome
    failing: float
    failed_at: float


def _pace(settings: Settings, role: Role) -> Pace | None:
    if role.manages or role.submits:
        return _OF_MANAGERS if role.manages else _OF_ACCESS_POINTS
    return _ON_REQUEST if settings.probe == "on" else _OF_WORKERS if role.works else None


class _Target:
    """Each try has a thread of its own, so neither the reading nor another collector waits for it."""

    def __init__(self, host: HostKey, collector: CollectorAddress, socket: str, state: ProbeState) -> None:
        self.state, self.socket = state, socket
        self.asker = Asker(collector, has_answered=state.has_answered, default_socket=socket)
        self.collector, self.pace, self.role = collector, _ON_REQUEST, Role()
        self.outcome: Outcome | None = None
        self._spread = zlib.crc32(host.name.encode(errors="replace"))
        self._began, self._wait = math.nan, 0.0
        self._thread: threading.Thread | None = None
        self._replies: list[Reply] = []

    def tick(self, pace: Pace, role: Role, now: float) -> bool:
        """Return whether what is shown or saved of it may have changed."""
        state, changed = self.state, (pace, role) != (self.pace, self.role)
        if role.answered_at != self.role.answered_at and self.outcome and state.failing > _LATE_ANSWER:
            state.overruled = True
        if role.collector_run != self.role.collector_run and self.outcome:
            state.unresponsive = 0.0
        if math.isnan(self._began) or (pace != self.pace and not self._thread):
            self._began, self._wait = now, self._spread % _FIRST_WITHIN if pace.only_knocks else 0.0
        self.pace, self.role = pace, role
        if self._replies:
            self._thread, changed = None, True
            self._take(self._replies.pop(), now)
        if self._thread:
            if now - self._began > _STUCK_AFTER:
                self._take(Reply(Outcome.NO_CONNECTION), now)
                changed = True
        elif not 0 <= now - self._began < self._wait:
            ask = self.asker.knock if pace.only_knocks else self.asker.ask
            self._began = now
            self._thread = threading.Thread(target=lambda: self._replies.append(ask(now)), name="probe", daemon=True)
            self._thread.start()
        return changed

    @property
    def is_evidence(self) -> bool:
        """A probe that has never worked may have the wrong address. Only on an access point is that worth a warning."""
        if self.state.has_worked:
            return not self.state.overruled
        is_expected_to_work = not self.role.manages and not self.pace.only_knocks
        return is_expected_to_work and self.outcome is Outcome.NO_CONNECTION and not self.state.overruled

    def _take(self, reply: Reply, now: float) -> None:
        state, pace, is_first, self.outcome = self.state, self.pace, self.outcome is None, reply.outcome
        if reply.outcome in (Outcome.ANSWERED, Outcome.TOO_OLD):
            has_worked = reply.outcome is Outcome.ANSWERED or not pace.only_knocks
            self.state = ProbeState(
                has_worked, reply.is_local, reply.outcome is Outcome.ANSWERED, failed_at=state.failed_at
            )
            # An old collector notes each connection in its log.
            self._wait = max(pace.well, _ON_REQUEST.well) if reply.outcome is Outcome.TOO_OLD else pace.well
            if is_first and pace.only_knocks:
                self._wait = 1 + self._spread % pace.well
            return
        goes_on = state.failing and 0 <= now - state.failed_at < _FORGOTTEN_AFTER
        took = min(max(now - self._began, 1.0), _LONGEST_STEP)
        step = min(now - state.failed_at, _LONGEST_STEP) if goes_on else took
        runs_here = state.is_local and self.role.collector_run is not None
        if state.has_worked and (reply.outcome is Outcome.SILENT or runs_here):
            state.unresponsive = state.unresponsive + step if goes_on and state.unresponsive else min(took, step)
        else:
            state.unresponsive = 0.0
        state.failing, state.failed_at = state.failing + step if goes_on else step, now
        self._wait = pace.failing if state.has_worked else pace.well


class Probe:
    def __init__(self, saved: Mapping[str, ProbeState]) -> None:
        self._saved = dict(saved)
        self._noted = _worth_saving(saved)
        self._settings: Settings | None = None
        self._listed: dict[Source, list[CollectorAddress]] = {}
        self._targets: dict[HostKey, dict[str, _Target]] = {}
        self._taken_back: dict[HostKey, float] = {}  # These hosts' failures were taken back at that time.
        # These two are replaced and never changed, so any thread may read them.
        self.parts: list[Part] = []
        self.results: list[ProbeResult] = []

    def tick(self, settings: Settings, roles: Mapping[Path, Role], now: float) -> bool:
        """Start the tries that are due, and take in those that have ended. Return whether there is news to save."""
        if changed := settings is not self._settings:
            self._configure(settings, now)
        wanted: dict[HostKey, dict[str, _Target]] = {}
        for source, collectors in self._listed.items():
            role = roles.get(source.path, Role())
            if not (pace := _pace(settings, role)):
                continue
            host = _host_of(source)
            for collector in collectors:
                if collector.label not in wanted.setdefault(host, {}):
                    target = wanted[host][collector.label] = self._target(host, collector, source.collector_socket)
                    changed |= target.tick(pace, role, now)
        taken_back = {host: time for host, time in self._taken_back.items() if abs(now - time) < _LAST_WORD}
        if not changed and (wanted, taken_back) == (self._targets, self._taken_back):
            return False
        self._targets, self._taken_back = wanted, taken_back
        self._publish()
        before, self._noted = self._noted, _worth_saving(self.states())
        return before != self._noted

    def states(self) -> dict[str, ProbeState]:
        """A target that has not come up again yet, since its host is still being read, keeps its saved state."""
        running = {
            _key(host, label): target.state
            for host, targets in self._targets.items()
            for label, target in targets.items()
        }
        return running or self._saved

    def _configure(self, settings: Settings, now: float) -> None:
        """Take back the failures of collectors that are no longer asked. Left alone, they would go on alerting."""
        self._settings = settings
        self._listed = {
            source: [each for each in source.collector_addresses if each.port != ANY_PORT]
            for source in settings.sources
            if settings.probe == "on" or (settings.probe == "auto" and not source.copies)
        }
        listed = {
            _key(_host_of(source), each.label) for source, addresses in self._listed.items() for each in addresses
        }
        for host in map(_host_of, settings.sources):
            failing = {key for key, state in self.states().items() if state.failing and key.startswith(_key(host, ""))}
            if failing and not failing & listed:
                self._taken_back[host] = now
        self._saved = {key: state for key, state in self._saved.items() if key in listed}

    def _publish(self) -> None:
        samples: dict[HostKey, Samples] = {
            host: {catalog.CUT_OFF_FOR: {("probe",): 0}, catalog.UNRESPONSIVE_FOR: {("probe",): 0}}
            for host in self._taken_back
        }
        for host, targets in self._targets.items():
            samples[host] = samples.get(host, {}) | _samples(targets)
        self.parts = [Part(host.labels, each) for host, each in samples.items()]
        self.results = [
            ProbeResult(host, label, target.outcome, target.state.failing, target.state.failed_at)
            for host, targets in self._targets.items()
            for label, target in targets.items()
            # A knock that is answered may be minutes old, and proves only that the port is open.
            if target.outcome and (target.is_evidence if target.state.failing else not target.pace.only_knocks)
        ]

    def _target(self, host: HostKey, collector: CollectorAddress, socket: str) -> _Target:
        known = self._targets.get(host, {}).get(collector.label)
        if known and (known.collector, known.socket) == (collector, socket):  # These can change under one label.
            return known
        state = known.state if known else self._saved.pop(_key(host, collector.label), ProbeState())
        return _Target(host, collector, socket, state)


def _worth_saving(states: Mapping[str, ProbeState]) -> list[tuple[object, ...]]:
    return [(key, *vars(state).values()) for key, state in states.items()]


def _host_of(source: Source) -> HostKey:
    """A probe's result is this machine's, also where it follows the logs of many."""
    return HostKey(source.host, source.installation)


def _key(host: HostKey, collector: str) -> str:
    return f"{host.installation} {collector}"


def _samples(targets: Mapping[str, _Target]) -> Samples:
    samples: Samples = {catalog.PROBE: {}, catalog.PROBE_ANSWERED: {}}
    for label, target in targets.items():
        if target.outcome and not target.pace.only_knocks:
            samples[catalog.PROBE][label,] = target.outcome is not Outcome.NO_CONNECTION
            if not target.asker.is_known_as_old:
                samples[catalog.PROBE_ANSWERED][label,] = target.outcome is Outcome.ANSWERED
    everyone = targets.values()
    # Until the first tries have ended, the rules go by what the last process said.
    if all(each.outcome for each in everyone) and any(each.state.failed_at for each in everyone):
        # A spare that has been dead since before the first try must not hide the loss of the one that worked.
        cut_off = min(each.state.failing for each in everyone) * any(each.is_evidence for each in everyone)
        samples[catalog.CUT_OFF_FOR] = {("probe",): round(cut_off)}
        if not any(each.pace.only_knocks for each in everyone):
            unresponsive = max(each.state.unresponsive * each.is_evidence for each in everyone)
            samples[catalog.UNRESPONSIVE_FOR] = {("probe",): round(min(cut_off, unresponsive))}
    return samples
