"""The states of pools and daemons, as queries. The exporter's model and the alert rules decide; this only ranks."""

from __future__ import annotations

from enum import IntEnum

from exporter.metrics import catalog
from grafana.failures import RESTARTS
from grafana.promql import (
    DAEMON,
    EXPORTERS,
    HOST,
    NOW,
    POOL,
    POOLS,
    Now,
    Scope,
    either,
    gravest,
    labelled,
    with_pool_name,
)

CENTRAL = 'daemon=~"collector|negotiator|schedd"'
OUR_ALERTS = 'alertname=~"HTCondor.+", alertname!="HTCondorWatchdog"'
LASTING = 'ephemeral!="true"'
_EXPORTER_FAULT = "instance:htcondor_exporter:fault"
_HAS_RULES = "pool:htcondor_hosts:majority"
_MANAGERS = POOLS.select(catalog.MANAGER_DOWN_FOR)


class PoolState(IntEnum):
    WELL = 0
    TROUBLE = 1
    UNKNOWN = 2
    NO_ANSWER = 3
    STOPPED = 4
    COLLECTOR_DOWN = 5


class State(IntEnum):
    """Of a daemon or a host, from the mildest."""

    RUNNING = 0
    NOT_IN_USE = 1
    LEAVING = 2
    STOPPED = 3
    TROUBLE = 4
    REFUSED = 5
    CUT_OFF = 6
    UNKNOWN = 7
    MISCONFIGURED = 8
    CRASHED = 9
    SILENT = 10
    VANISHED = 11
    DOWN = 12


# Only what is known to work is green. What was asked for is blue, and what is not known is grey.
POOL_LOOKS: dict[int, tuple[str, str]] = {
    PoolState.WELL: ("All is well", "green"),
    PoolState.TROUBLE: ("Trouble", "yellow"),
    PoolState.UNKNOWN: ("Unknown", "gray"),
    PoolState.NO_ANSWER: ("No answer", "orange"),
    PoolState.STOPPED: ("Pool stopped", "red"),
    PoolState.COLLECTOR_DOWN: ("Collector down", "dark-red"),
}
LOOKS: dict[int, tuple[str, str]] = {
    State.RUNNING: ("Running", "green"),
    State.NOT_IN_USE: ("Not in use", "super-light-blue"),
    State.LEAVING: ("Stopping", "light-blue"),
    State.STOPPED: ("Stopped", "blue"),
    State.TROUBLE: ("Trouble", "yellow"),
    State.REFUSED: ("Refused", "orange"),
    State.CUT_OFF: ("Cut off", "orange"),
    State.UNKNOWN: ("Unknown", "gray"),
    State.MISCONFIGURED: ("Misconfigured", "orange"),
    State.CRASHED: ("Crashed", "red"),
    State.SILENT: ("Silent", "red"),
    State.VANISHED: ("Vanished", "red"),
    State.DOWN: ("Down", "dark-red"),
}


def ours(query: str) -> str:
    """For the series that every scrape job has, when the variable `job` is All."""
    return f"({query} and on (job) group by (job) (last_over_time({EXPORTERS.select(catalog.BUILD_INFO)}[1h])))"


def exporters_down(when: Now, *more: str) -> str:
    """The rules also know of a textfile that has gone stale, and `up` needs no rules."""
    recorded = when.present(EXPORTERS.select(_EXPORTER_FAULT, 'fault="down"', *more))
    scraped = ours(f"{when.lowest(EXPORTERS.select('up', *more))} == 0")
    return f"group by (pool, instance) ({recorded} or {scraped})"


def exporters_missed(when: Now) -> str:
    return exporters_down(when, LASTING)


def exporter_faults(*more: str) -> str:
    """The exporters that are down or blind."""
    return EXPORTERS.select(_EXPORTER_FAULT, *more)


def with_pool_name_if_needed(query: str) -> str:
    """A table of one pool leaves the name out, which gives its room to the hosts. A pool that is gone still counts."""
    known = f"group by ({POOL}) (present_over_time({POOLS.select(_HAS_RULES)}[14d]))"
    pools = f"count({known} or on (pool) group by (pool) ({exporter_faults()}))"
    alone = f"({labelled(f'({pools} == 1)', 'alone', 'yes')} or on () vector(1))"
    marked = f"{with_pool_name(query)} * on () group_left (alone) {alone}"
    return f'max without (alone) (label_replace({marked}, "pool", "", "alone", "yes"))'


def hosts_seen(scope: Scope, when: Now) -> str:
    return f"group by ({HOST}) ({when.highest(scope.select(catalog.HAS_VOTE))})"


def cut_off(scope: Scope, when: Now) -> str:
    """No rule has run on backfilled history, so there each host's own word stands."""
    own = f"{when.highest(scope.select(catalog.CUT_OFF_FOR))} > 0"
    by_rules = when.highest(scope.select("host:htcondor_cut_off:seconds"))
    hosts = f"group by ({HOST}) ({by_rules} or ({own} unless on ({POOL}) {when.highest(POOLS.select(_HAS_RULES))}))"
    # A manager whose own collector is away has lost no link.
    return f"{hosts} unless on ({HOST}) {when.highest(scope.select(catalog.MANAGER_DOWN_FOR))} > 0"


def host_faults(scope: Scope, when: Now) -> dict[int, str]:
    refused = f"{when.highest(scope.select(catalog.REJECTED_FOR))} > 0"
    return {State.REFUSED: refused, State.CUT_OFF: cut_off(scope, when)}


def in_state(scope: Scope, when: Now, states: str, *more: str) -> str:
    return when.present(scope.select(catalog.STATE, f'state=~"{states}"', *more))


def daemon_faults(scope: Scope, when: Now) -> dict[int, str]:
    # A host that has been gone for a day no longer counts as failed.
    has_failed = when.highest(scope.select(catalog.FAILED, 'daemon="master"'))
    return {
        State.MISCONFIGURED: f"{when.highest(scope.select(catalog.MISCONFIGURED))} == 1",
        State.CRASHED: when.grew(scope.select(RESTARTS, 'reason=~"crash|hung"')),
        State.SILENT: in_state(scope, when, "silent"),
        State.VANISHED: f"{in_state(scope, when, 'vanished', LASTING)} and on ({HOST}) {has_failed} == 1",
        State.DOWN: in_state(scope, when, "down"),
    }


def standby(scope: Scope, when: Now) -> str:
    return labelled(f"{when.highest(scope.select(catalog.IS_STANDBY))} == 1", "daemon", "negotiator")


def stopped(scope: Scope, when: Now, *more: str) -> str:
    return f"{in_state(scope, when, 'stopped', *more)} unless on ({DAEMON}) {standby(scope, when)}"


def missed_daemons(when: Now) -> str:
    """The daemons that were stopped on request and that the pool misses: any collector, and the last of a kind."""
    running = when.lowest(POOLS.select(catalog.UP, CENTRAL))
    return either(
        stopped(POOLS, when, 'daemon="collector"') + f" and on ({HOST}) {when.highest(_MANAGERS)}",
        f"{stopped(POOLS, when, CENTRAL)} unless on ({POOL}, daemon) {running} == 1",
        stopped(POOLS, when, 'daemon="startd"')
        + f" and on ({POOL}) {when.present(POOLS.select('pool:htcondor_workers:emptied'))}",
    )


def reported(scope: Scope, when: Now) -> str:
    """The findings, and the alerts that fire."""
    alerts = scope.select("ALERTS", OUR_ALERTS, 'alertstate="firing"')
    return f"{when.present(scope.select(catalog.FINDING))} or {when.present(alerts)}"


def _probes(metric: catalog.Metric) -> str:
    """A dead exporter leaves its last textfile behind."""
    dead = exporter_faults('fault="down"')
    return f"({POOLS.select(metric)} unless on (pool, instance) {dead})"


def outages(when: Now) -> dict[int, str]:
    """The two pages, and what is seen while they still wait."""
    probes = f"max by ({POOL}) ({_probes(catalog.PROBE_ANSWERED)} or {_probes(catalog.PROBE)}) == 0"
    managers = f"min by ({POOL}) ({_MANAGERS}) > 0 unless on ({POOL}) {_probes(catalog.PROBE_ANSWERED)} == 1"
    # A collector whose logs nobody reads may still run.
    listed = f"min by ({POOL}) ({when.highest(POOLS.select(catalog.LISTED))})"
    unread = f"{listed} > count by ({POOL}) ({when.highest(_MANAGERS)})"
    paging = POOLS.select("ALERTS", 'alertname="HTCondorPoolStopped"', 'alertstate="firing"')
    return {
        PoolState.NO_ANSWER: f"{when.ever(probes)} or ({when.ever(managers)} unless {unread})",
        PoolState.STOPPED: when.present(paging),
        PoolState.COLLECTOR_DOWN: when.present(POOLS.select("pool:htcondor_outage:evidence")),
    }


def pool_state(when: Now) -> str:
    seen = hosts_seen(POOLS, when)
    # An exporter is down or blind, and none that works can vouch for a collector.
    faults, pools = exporter_faults(LASTING), POOLS.select(_HAS_RULES)
    vouched = f"({_MANAGERS} == 0 unless on (pool, instance) {faults}) or {_probes(catalog.PROBE_ANSWERED)} == 1"
    missing = EXPORTERS.select("ALERTS", 'alertname="HTCondorLogExporterMissing"')
    # Nothing tells the installation of a pool that is not seen at all.
    unseen = f"group by (pool) ({faults} unless on (pool) {EXPORTERS.select(_HAS_RULES)} or {missing})"
    doubted = f"{pools} and on (pool) {faults} unless on ({POOL}) ({vouched})"
    unknown = when.ever(f"group by ({POOL}) {either(doubted, labelled(unseen, 'installation', 'condor'))}")
    of_exporters = f"{exporters_missed(when)} or {when.present(faults)}"
    trouble = either(
        reported(POOLS, when),
        *host_faults(POOLS, when).values(),
        *daemon_faults(POOLS, when).values(),
        missed_daemons(when),
        when.present(POOLS.select(catalog.WORKER_FAILING)),
        f"{seen} and on (pool) ({of_exporters})",
    )
    levels = outages(when) | {PoolState.WELL: seen, PoolState.TROUBLE: trouble, PoolState.UNKNOWN: unknown}
    return gravest(POOL, levels)


def worst_pool() -> str:
    return f"max({pool_state(NOW)}) or vector({PoolState.UNKNOWN})"
