"""The series of one host: which exist, and their values now."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from exporter.classify.rule import Rule
from exporter.events.counted import PEER_DAEMONS, Counted, CounterKey
from exporter.events.families import NEVER_UPDATE, LimitOverflow, Restart, SiteCount
from exporter.metrics import catalog
from exporter.metrics.catalog import Metric
from exporter.model.ledger import Ledger
from exporter.model.lives import is_long_lived
from exporter.model.peers import OTHER
from exporter.model.reach import Reach

Samples = dict[Metric, dict[tuple[str, ...], float]]  # The inner key has the values of the metric's labels.
_SeriesName = tuple[Metric, tuple[str, ...]]

_COUNTERS = {family.kind: metric for family, metric in catalog.COUNTER_OF.items()}
# A job's daemon has its series before its first log, or the first job's failure would not show as an increase.
JOB_DAEMON_OF = {"startd": "starter", "schedd": "shadow"}
_CAN_OVERFLOW = ("schedd", "shadow")  # Only these have so many connections at once.


class Series:
    """This knows from the rules which counters each daemon can raise, so that those exist at 0."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self._rules = rules
        self._site_counters = catalog.site_counters(rules)
        self.metrics = (*catalog.OF_HOSTS, *self._site_counters.values())
        self._zeros: dict[str, list[tuple[str, CounterKey]]] = {}
        self._names: dict[tuple[str, CounterKey], _SeriesName | None] = {}
        self._restarts = tuple(Restart().possible_counters(""))

    def counters(self, ledger: Ledger) -> Samples:
        daemons = {*ledger.logged, *(JOB_DAEMON_OF[each] for each in ledger.logged if each in JOB_DAEMON_OF)}
        counts = {key: 0 for daemon in daemons for key in self._zeros_of(daemon)}
        counts.update({(daemon, counter): 0 for daemon in ledger.daemons.records for counter in self._restarts})
        counts.update(ledger.counts)
        samples: Samples = {}
        for key, count in counts.items():
            if key not in self._names:  # The names are kept, so that a thousand hosts share one set of label tuples.
                self._names[key] = self._name(*key)
            if name := self._names[key]:
                samples.setdefault(name[0], {})[name[1]] = count
        for daemon in daemons & PEER_DAEMONS:
            samples.setdefault(catalog.PEER_FAILURES, {})[daemon, OTHER] = 0
        for daemon, table in ledger.peers.items():
            peers = samples.setdefault(catalog.PEER_FAILURES, {})
            peers.update({(daemon, peer): count for peer, count in (*table.counts.items(), (OTHER, table.other))})
        return samples

    def _name(self, daemon: str, counter: CounterKey) -> _SeriesName | None:
        """A checkpoint can hold counters of a rule that was removed, or of a later release. Those have no series."""
        if counter.kind == SiteCount.kind:
            metric, labels = self._site_counters.get("".join(counter.labels)), (daemon,)
            return metric and (metric, labels)
        metric = _COUNTERS.get(counter.kind)
        return (metric, (daemon, *counter.labels)) if metric and len(metric.labels) == 1 + len(counter.labels) else None

    def _zeros_of(self, daemon: str) -> list[tuple[str, CounterKey]]:
        if daemon not in self._zeros:
            self._zeros[daemon] = [(daemon, counter) for counter in sorted(set(self._possible_counters(daemon)))]
        return self._zeros[daemon]

    def _possible_counters(self, daemon: str) -> Iterator[CounterKey]:
        for rule in self._rules:
            if isinstance(rule.event, Counted) and rule.applies_to(daemon):
                yield from rule.event.possible_counters(daemon)
        if daemon in _CAN_OVERFLOW:
            yield LimitOverflow("pending_processes").counter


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
        if record.log:
            put(catalog.MISCONFIGURED, status.misconfigured, daemon)
        if record.starts:
            put(catalog.START_TIME, record.starts[-1].time, daemon)
        if record.version:
            put(catalog.INFO, 1, daemon, record.version)
        if beat and not status.left_over:
            put(catalog.HEARTBEAT, beat, daemon)
    if ledger.cycles.ended:
        put(catalog.CYCLE_END, ledger.cycles.ended, "negotiator")
    if ledger.cycles.seconds is not None:
        put(catalog.CYCLE_DURATION, round(ledger.cycles.seconds, 3), "negotiator")
    collectors = ledger.collectors
    for daemon in ledger.logged:
        if (is_long_lived(daemon) and daemon not in NEVER_UPDATE) or daemon in collectors.state.links:
            for collector, role, reachable, failed_at in collectors.statuses(daemon, now):
                put(catalog.REACHABLE, reachable, daemon, collector, role)
                if failed_at:
                    put(catalog.LAST_FAILURE, failed_at, daemon, collector, role)
        if is_long_lived(daemon) and (success := collectors.state.last_success.get(daemon)):
            put(catalog.LAST_SUCCESS, success, daemon)
    if ledger.is_tunnel:
        put(catalog.IS_TUNNEL, 1)
    return samples | _reach(Reach(ledger, now)) if collectors.state.links or collectors.state.refusals else samples


def _reach(reach: Reach) -> Samples:
    spans: dict[Metric, dict[tuple[str, ...], float | None]] = {
        catalog.FAILING_FOR: {(collector,): span for collector, span in reach.failing().items()},
        catalog.IS_SPARE: {(collector,): is_spare for collector, is_spare in reach.spares().items()},
        catalog.CUT_OFF_FOR: {("logs",): reach.cut_off()},
        catalog.UNRESPONSIVE_FOR: {("negotiator",): reach.unanswered()},
        catalog.REJECTED_FOR: {(): reach.rejected()},
    }
    known = {
        metric: {key: each for key, each in series.items() if each is not None} for metric, series in spans.items()
    }
    return {metric: series for metric, series in known.items() if series}
