"""The series of one host: which exist, and their values now."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from exporter.classify import events
from exporter.classify.rulebook import Rule
from exporter.ledger.daemons import REASONS, is_long_lived
from exporter.ledger.ledger import CountKey, Ledger
from exporter.ledger.peers import OTHER
from exporter.metrics import catalog
from exporter.metrics.catalog import Metric

Samples = dict[Metric, dict[tuple[str, ...], float]]  # by the values of the metric's labels

_NEVER_UPDATE = frozenset({"shared_port", "shadow", "starter", "gridmanager", "kbdd"})
# Rules for these are open to all daemons, but in practice only one raises them.
_ONLY = {events.SHARED_PORT_FAILURE: ("shared_port",)}


class Series:
    """Knows from the rules which counters each daemon can raise, so that those exist at 0."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self._rules = rules
        self._site_counters = catalog.site_counters(rules)
        self.metrics = (*catalog.OF_HOSTS, *self._site_counters.values())
        self._zeros: dict[str, list[CountKey]] = {}
        self._keys: dict[CountKey, tuple[Metric, tuple[str, ...]] | None] = {}

    def counters(self, ledger: Ledger) -> Samples:
        counts = {key: 0 for daemon in ledger.logged for key in self._zeros_of(daemon)}
        counts.update({(events.RESTART, daemon, (why,)): 0 for daemon in ledger.daemons.records for why in REASONS})
        counts.update(ledger.counts)
        samples: Samples = {}
        for key, count in counts.items():
            if series := self._series_of(key):
                samples.setdefault(series[0], {})[series[1]] = count
        for daemon, table in ledger.peers.items():
            peers = samples.setdefault(catalog.PEER_FAILURES, {})
            peers.update({(daemon, peer): count for peer, count in (*table.counts.items(), (OTHER, table.other))})
        return samples

    def _series_of(self, key: CountKey) -> tuple[Metric, tuple[str, ...]] | None:
        """Remembered, so that a thousand hosts share one set of label tuples."""
        if key not in self._keys:
            kind, daemon, labels = key
            metric = self._site_counters.get(labels[0]) if kind == events.SITE_COUNT else catalog.COUNTER_OF[kind]
            self._keys[key] = metric and (metric, (daemon, *labels)[: len(metric.labels)])
        return self._keys[key]

    def _zeros_of(self, daemon: str) -> list[CountKey]:
        if daemon not in self._zeros:
            found = {(rule.event, daemon, labels) for rule in self._rules for labels in _can_raise(rule, daemon)}
            self._zeros[daemon] = sorted(found)
        return self._zeros[daemon]


def _can_raise(rule: Rule, daemon: str) -> Iterator[tuple[str, ...]]:
    kind = rule.event
    if not rule.applies_to(daemon) or (not rule.daemons and daemon not in _ONLY.get(kind, (daemon,))):
        return
    if kind == events.SOCKET_ERROR:
        yield from ((op, reason) for op, reasons in events.SOCKET_REASONS.items() for reason in reasons)
    elif kind == events.COLLECTOR_FAILURE:
        if daemon not in _NEVER_UPDATE:
            yield from ((reason,) for reason in events.LABEL_VALUES[kind]["reason"])
    elif kind == events.CLAIM_FAILURE and "reason" not in rule.labels:
        yield from ((rule.labels["stage"], reason) for reason in events.LABEL_VALUES[kind]["reason"])
    elif kind in catalog.COUNTER_OF or kind == events.SITE_COUNT:
        yield tuple(rule.labels[name] for name in events.LABELS[kind])


def gauges(ledger: Ledger, now: float, touched: Mapping[str, float] | None = None) -> Samples:
    """`touched` is when each daemon's log last changed; only live logs have that."""
    samples: Samples = {}

    def put(metric: Metric, value: float, *labels: str) -> None:
        samples.setdefault(metric, {})[labels] = value

    for daemon, record in ledger.daemons.records.items():
        beat = touched.get(daemon, 0.0) if touched else 0.0
        status = ledger.daemons.status(daemon, now, beat)
        put(catalog.UP, status.up, daemon)
        put(catalog.FAILED, status.failed, daemon)
        if record.starts:
            put(catalog.START_TIME, record.starts[-1].time, daemon)
        if record.version:
            put(catalog.INFO, 1, daemon, record.version)
        if beat and not status.left_over:
            put(catalog.HEARTBEAT, beat, daemon)
    collectors = ledger.collectors
    for daemon in ledger.logged:
        if (is_long_lived(daemon) and daemon not in _NEVER_UPDATE) or daemon in collectors.state.links:
            for collector, role, reachable, failed_at in collectors.reach(daemon, now):
                put(catalog.REACHABLE, reachable, daemon, collector, role)
                if failed_at:
                    put(catalog.LAST_FAILURE, failed_at, daemon, collector, role)
        if is_long_lived(daemon) and (success := collectors.state.last_success.get(daemon)):
            put(catalog.LAST_SUCCESS, success, daemon)
    return samples
