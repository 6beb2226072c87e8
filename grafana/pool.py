"""The pool: is it working, what is wrong, where, and since when. No query returns a series for each host."""

from __future__ import annotations

from grafana_foundation_sdk.models.dashboard import Dashboard

from exporter.metrics import catalog
from grafana import changes, frame, reports, states
from grafana.failures import KINDS, RESTARTS, failures_by_kind
from grafana.panels import (
    NONE_COUNTED,
    WHOLE_STEPS,
    Column,
    Panel,
    count,
    graph,
    lasting,
    listing,
    number,
    state,
    timeline,
    with_bars,
)
from grafana.promql import (
    DAEMON,
    EXPORTERS,
    HOST,
    NOW,
    POOL,
    POOLS,
    TOP,
    WHOLE_STEP,
    either,
    gravest,
    labelled,
    settled,
    top,
    union,
    with_pool_name,
)
from grafana.reports import HOST_COLUMN, POOL_COLUMN
from grafana.states import State

_MEANING = (
    "Collector down and Pool stopped are the alerts that page. No answer comes before the first: every probe fails, "
    "or every manager's collector is away. Unknown means that exporters are down or blind, and none vouches for a "
    "collector. Trouble is any finding, firing alert, or row under Daemons in trouble."
)
_CENTRAL_FIRST = 100  # added to the state of a daemon that the whole pool depends on


def build() -> Dashboard:
    panels = [
        *_tiles(),
        reports.findings(POOLS, name_hosts=True).span(24).height(5),
        reports.alerts(POOLS, name_hosts=True).span(13).height(6),
        _daemons_in_trouble().span(11).height(6),
        timeline(
            "State over time",
            f"The worst state of each step. {_MEANING}",
            with_pool_name(states.pool_state(WHOLE_STEP)),
            "{{pool}}",
            states.POOL_LOOKS,
        ).per_page(4),
        _hosts(),
        _last_cycle(),
    ]
    about = "Whether the pool works, what is wrong, where, and since when."
    return frame.assemble(frame.POOL, about, panels, {"Failures in the time range": _failures()}, changes.of_pool())


def _count(query: str) -> str:
    """It is 0 only where some host is seen."""
    return f"count({query}) or 0 * group({states.hosts_seen(POOLS, NOW)})"


def _tiles() -> list[Panel]:
    outage = f"group({either(*states.outages(NOW).values())})"
    last_without, last_with = (f"max_over_time((vector(time()) {how} {outage})[1d:1m])" for how in ("unless", "and"))
    return [
        state("Pool", f"The worst of the chosen pools. {_MEANING}", states.worst_pool(), states.POOL_LOOKS).span(6),
        lasting(
            "Outage",
            "The latest time of No answer, Pool stopped or Collector down, to a minute.",
            {
                "has lasted": f"time() - {last_without} and {outage}",
                "has lasted over": f"86400 * {outage} unless {last_without}",
                "has been over for": f"time() - {last_with} unless {outage}",
            },
            "None seen in a day",
        ).span(6),
        number("Hosts seen", "Hosts whose logs are read.", f"count({states.hosts_seen(POOLS, NOW)})"),
        number(
            "Hosts cut off",
            "Hosts that reach no collector, by their probe or their logs.",
            _count(states.cut_off(POOLS, NOW)),
            alarm="orange",
        ),
        number(
            "Exporters down",
            "Nothing is known of their hosts. Ephemeral targets do not count.",
            _count(states.exporters_missed(NOW)),
            alarm="orange",
        ),
    ]


def _daemons_in_trouble() -> Panel:
    daemons = gravest(DAEMON, {**states.daemon_faults(POOLS, NOW), State.STOPPED: states.missed_daemons(NOW)})
    central = f"{_CENTRAL_FIRST} * group by ({DAEMON}) ({POOLS.select(catalog.UP, states.CENTRAL)})"
    hosts = labelled(gravest(HOST, states.host_faults(POOLS, NOW)), "daemon", "all")
    # The rules give an exporter of one host that host's name.
    faulty = f"({states.exporters_missed(NOW)} or on (pool, instance) {states.exporter_faults(states.LASTING)})"
    named = f"{EXPORTERS.select('instance:htcondor_exporter:host')} and on (pool, instance) {faulty}"
    unnamed = f'label_replace({faulty}, "host", "$1", "instance", "(.*?)(?::[0-9]+)?")'
    unseen = gravest("pool, host", {State.UNKNOWN: f"{named} or on (pool, instance) {unnamed}"})
    managers = f"group by (pool, host) (present_over_time({POOLS.select('manager:htcondor_collector:down')}[14d]))"
    exporters = labelled(f"{unseen} + {_CENTRAL_FIRST} * {managers} or {unseen}", "daemon", "exporter")
    rows = either(f"{daemons} + {central}", daemons, hosts, exporters)
    looks = {level: look for level, look in states.LOOKS.items() if level > State.TROUBLE}
    looks[State.STOPPED] = ("Stopped", "orange")  # Here it is always one that the pool misses.
    looks |= {level + _CENTRAL_FIRST: look for level, look in looks.items()}
    return listing(
        "Daemons in trouble",
        f"The {TOP} gravest: collectors, negotiators, schedds and the managers' exporters first. "
        "Crashed means in the last 5 minutes. "
        "A daemon that was stopped on request is here if it is a manager's collector or the last of its kind.",
        top(states.with_pool_name_if_needed(rows)),
        (Column("Value", "State", 120, looks=looks), Column("daemon", "Daemon", 105), HOST_COLUMN, POOL_COLUMN),
        "None is seen in trouble",
    )


def _hosts() -> Panel:
    panel = graph(
        "Hosts",
        "If most are cut off it is the collector, and if a few it is their network. "
        "HTCondor logs no recovery, so a host stays cut off for up to one update interval longer.",
        "short",
        {
            "seen": settled(f"count({states.hosts_seen(POOLS, WHOLE_STEP)})"),
            "cut off": f"count({states.cut_off(POOLS, WHOLE_STEP)})",
            "exporter down": f"count({states.exporters_missed(WHOLE_STEP)})",
        },
        {"cut off": "orange", "exporter down": "gray"},
        WHOLE_STEPS,
    )
    return with_bars(panel, "cut off|exporter down").decimals(0).no_value("Unknown")


def _last_cycle() -> Panel:
    ended = f"max by ({POOL}) ({POOLS.select(catalog.CYCLE_END)})"
    # A series outlives its last sample, so at the end of the history this would climb by itself.
    fresh = f"present_over_time({POOLS.select(catalog.CYCLE_END)}[1m])"
    return graph(
        "Time since the last negotiation cycle",
        "The longest of each step and of the chosen pools. It stays near NEGOTIATOR_INTERVAL plus a cycle's duration. "
        "While it climbs, no job is matched.",
        "s",
        {"longest": f"max({WHOLE_STEP.ever(f'time() - {ended} and on ({POOL}) {fresh}')})"},
        {},
        WHOLE_STEPS,
    ).no_value("No negotiator's log is read")


def _failures() -> list[Panel]:
    kinds = {kind.title: POOLS.in_range(kind.metric, HOST, *kind.only) for kind in KINDS}
    return [
        failures_by_kind(POOLS),
        listing(
            "Worst hosts",
            f"The {TOP} largest counts of one kind of failure on one host.",
            top(with_pool_name(union("kind", kinds))),
            (HOST_COLUMN, POOL_COLUMN, Column("kind", "Kind", 190), count("Failures")),
            NONE_COUNTED,
        ),
        listing(
            "Worst peers",
            "The machines that schedds, shadows, negotiators and collectors failed with most. "
            "They need no exporter of their own. `other` is all that have no series.",
            top(with_pool_name(POOLS.in_range(catalog.PEER_FAILURES, f"{POOL}, peer"))),
            (Column("peer", "Peer"), POOL_COLUMN, count("Failures")),
            NONE_COUNTED,
        ),
        listing(
            "Most restarts",
            f"The {TOP} daemons that restarted most.",
            top(with_pool_name(POOLS.in_range(RESTARTS, f"{DAEMON}, reason"))),
            (HOST_COLUMN, POOL_COLUMN, Column("daemon", "Daemon", 105), Column("reason", "Reason", 90), count("Times")),
            NONE_COUNTED,
        ),
    ]
