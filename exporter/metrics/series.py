"""The series of one host: which exist, and their values now."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from exporter.classify.rule import Rule
from exporter.events.counted import PEER_DAEMONS, Counted, CounterKey
from exporter.events.families import JobHold, LimitOverflow, Restart, SiteCount
from exporter.metrics import catalog
from exporter.metrics.catalog import Metric
from exporter.model import duties
from exporter.model.host import Host, State
from exporter.model.ledger import Ledger
from exporter.model.lives import is_long_lived
from exporter.model.peers import OTHER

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

    def counters(self, ledger: Ledger, expected: Collection[str] = ()) -> Samples:
        """The `expected` daemons have no log yet, and get their counters all the same."""
        daemons = {*ledger.logged, *expected}
        daemons |= {JOB_DAEMON_OF[each] for each in daemons if each in JOB_DAEMON_OF}
        long_lived = {*ledger.daemons.records, *filter(is_long_lived, expected)}
        counts = {key: 0 for daemon in daemons for key in self._zeros_of(daemon)}
        counts.update({(daemon, counter): 0 for daemon in long_lived for counter in self._restarts})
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
        if daemon == "shadow":
            yield LimitOverflow("open_runs").counter
        if daemon == "schedd":
            yield from JobHold().possible_counters(daemon)


def failing_workers(host: Host, now: float, limit: int) -> Samples:
    """Beyond the limit, `other` has the number of the rest."""
    workers = host.failing_workers(now)
    series: dict[tuple[str, ...], float] = {(worker,): 1 for worker in workers[:limit]}
    if workers[limit:]:
        series[OTHER,] = len(workers[limit:])
    return {catalog.WORKER_FAILING: series} if series else {}


def gauges(host: Host, now: float) -> Samples:
    samples: Samples = {}

    def put(metric: Metric, value: float | None, *labels: str) -> None:
        if value is not None:
            samples.setdefault(metric, {})[labels] = value

    for name, daemon in host.daemons.items():
        put(catalog.UP, daemon.is_up and not host.vanished, name)
        put(catalog.FAILED, duties.has_failed(host, name, now), name)
        if (condition := host.condition(name)) != State.RUNNING:
            put(catalog.STATE, 1, name, condition)
        put(catalog.MISCONFIGURED, daemon.misconfigured, name)
        put(catalog.START_TIME, daemon.started or None, name)
        put(catalog.INFO, 1 if daemon.version else None, name, daemon.version)
        put(catalog.HEARTBEAT, daemon.touched if daemon.touched and host.has(name) else None, name)
    put(catalog.CYCLE_END, host.cycles.ended or None, "negotiator")
    put(catalog.CYCLE_DURATION, host.cycles.seconds and round(host.cycles.seconds, 3), "negotiator")
    for name, collector, role, reachable, failed_at in host.links:
        put(catalog.REACHABLE, reachable, name, collector, role)
        put(catalog.LAST_FAILURE, failed_at or None, name, collector, role)
    for name, time in host.answered.items():
        put(catalog.LAST_SUCCESS, time, name)
    put(catalog.IS_TUNNEL, host.is_tunnel or None)
    for collector, seconds in host.reach.failing.items():
        put(catalog.FAILING_FOR, seconds, collector)
    for collector, is_spare in host.reach.spares.items():
        put(catalog.IS_SPARE, is_spare, collector)
    put(catalog.CUT_OFF_FOR, host.reach.cut_off, "logs")
    put(catalog.UNRESPONSIVE_FOR, host.reach.unanswered, "negotiator")
    put(catalog.REJECTED_FOR, host.reach.rejected)
    put(catalog.HAS_VOTE, host.has_vote if host.daemons else None)
    put(catalog.UPDATE_INTERVAL, host.timers.update_interval if host.timers.has_slow_updates else None)
    put(catalog.LISTED, len(host.listed) if host.listed and host.daemons else None)
    for name, seconds in duties.silences(host, now).items():
        put(catalog.SILENT_FOR, seconds, name)
    put(catalog.MANAGER_DOWN_FOR, host.reach.collector_down)
    put(catalog.MANAGER_SETTLING_FOR, duties.settling(host, now))
    put(catalog.NEGOTIATOR_IDLE_FOR, host.reach.negotiator_off, "off")
    put(catalog.NEGOTIATOR_IDLE_FOR, host.reach.without_cycle, "no_cycle")
    put(catalog.IS_STANDBY, duties.is_standby(host))
    for name, time in host.reach.down_since.items():
        put(catalog.DOWN_SINCE, time, name)
    put(catalog.HAS_JOBS, host.has_jobs)
    for each in host.standstills:
        if each.period.ongoing:
            put(catalog.WAITING_FOR, round(each.period.last - each.period.first), "limit" if each.limit else "no_slot")
    return samples
