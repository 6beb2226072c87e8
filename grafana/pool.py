"""The pool: is it up, since when, and who fails most. No query returns a series for each host."""

from __future__ import annotations

from grafana_foundation_sdk.models.dashboard import Dashboard

from exporter.metrics import catalog
from grafana import frame
from grafana.failures import (
    CLAIM_FAILURES,
    CLAIMS,
    FAMILIES,
    JOB_FAILURES,
    JOB_RUNS,
    ON_ACCESS_POINTS,
    ON_WORKERS,
    OTHER_ERRORS,
    RESTARTS,
    runs_and_failures,
)
from grafana.panels import Panel, graph, legend_of, listing, number, state, timeline
from grafana.promql import HOSTS, POOLS, TOP, Scope, top, union

_POOL = "pool, installation"
_HOST = f"{_POOL}, host"
_POOL_NAME = legend_of("pool", "installation")
_STATES = {0: ("Up", "green"), 1: ("Down", "red")}
_TO_HOST = frame.HOST.links_from("host")
_CENTRAL = "collector|negotiator|schedd"
_ALERTS = Scope('pool=~"$pool"')  # an alert on a whole pool has no job and no instance
_LEAST_FAILED = 3  # Otherwise workers that failed their only run would fill the ranking.

_COLLECTOR = 'daemon="collector"'
_COLLECTORS = POOLS.select(catalog.UP, _COLLECTOR)
_OWN = 'role="pool"'
_EACH_HOST = f"group by ({_HOST}) ({POOLS.select(catalog.UP)})"
_REPORTING = f"count by ({_POOL}) ({_EACH_HOST})"
# 1 or 0 for each host. Without a list of collectors, a host has no link until one fails.
_IS_CUT_OFF = (
    f"1 - min by ({_HOST}) (max by ({_HOST}, daemon) ({POOLS.select(catalog.REACHABLE, _OWN)})) or 0 * {_EACH_HOST}"
)


def build() -> Dashboard:
    rows = {
        "Is the pool up?": _state(),
        "Where it hurts": _worst(),
        "Jobs": _jobs(),
        "Matchmaking": _matchmaking(),
        "Failures by reason": _failures(),
    }
    annotations = [
        frame.annotation(
            "Central restarts",
            "blue",
            HOSTS.just_grew(RESTARTS, "host, daemon, reason", f'daemon=~"{_CENTRAL}"'),
            "{{daemon}} on {{host}}: {{reason}}",
        ),
        frame.annotation(
            "Other crashes",
            "orange",
            HOSTS.just_grew(RESTARTS, "daemon, reason", f'daemon!~"{_CENTRAL}"', 'reason=~"crash|hung"'),
            "{{daemon}}: {{reason}}",
        ),
    ]
    about = "Whether the collector answers, whether jobs are matched and run, and which hosts and peers fail most."
    return frame.assemble(frame.POOL, about, rows, annotations, folded=["Failures by reason"])


def _down() -> str:
    """1 or 0 for each pool."""
    links = POOLS.select(catalog.REACHABLE, _OWN, _COLLECTOR)
    named = f"count by ({_POOL}) (group by ({_POOL}, collector) ({links}))"
    paging = _ALERTS.select(
        "ALERTS", 'installation=~"$installation"', 'alertname="HTCondorCollectorDown"', 'alertstate="firing"'
    )
    # A collector whose logs nobody reads may still run.
    exited = f"max by ({_POOL}) ({_COLLECTORS}) == 0 unless {named} > count by ({_POOL}) ({_COLLECTORS})"
    return f"group by ({_POOL}) ({paging}\nor ({exited}))\nor avg by ({_POOL}) ({_IS_CUT_OFF}) > bool 0.5"


def _since() -> str:
    """When each state was last seen. The one that is not the latest step ended at the change."""
    last_seen = f'max_over_time((0 * count_values by ({_POOL}) ("down", {_down()}) + time())[$__range:$__interval])'
    return f"1000 * (min by ({_POOL}) ({last_seen}) <= time() - $__interval_ms / 1000)\nand {_REPORTING}"


def _state() -> list[Panel]:
    meaning = (
        "Down while the page fires, or all collectors have exited, or most hosts reach none. "
        "Unlike the page it does not wait, so a short restart shows too."
    )
    cut_off = f"sum by ({_POOL}) ({_IS_CUT_OFF})"
    alerts = _ALERTS.select("ALERTS", 'alertname=~"HTCondor.+"')
    return [
        state("Collector", meaning, _down(), _POOL_NAME, _STATES),
        number(
            "Since",
            "When the collector last went down or came up, to one step of the graphs.",
            _since(),
            unit="dateTimeAsIso",
            legend=_POOL_NAME,
            empty="Before this time range",
        ),
        number(
            "Collector started",
            "The latest start of a collector, by its log.",
            f"1000 * max by ({_POOL}) ({POOLS.select(catalog.START_TIME, _COLLECTOR)})",
            unit="dateTimeFromNow",
            legend=_POOL_NAME,
            empty="Not in the logs",
        ),
        number("Hosts", "Hosts whose logs are read.", f"sum({_REPORTING})"),
        number("Hosts cut off", "Hosts with a daemon that reaches no collector.", f"sum({cut_off})", alarm="orange"),
        number(
            "Daemons failed",
            "Daemons that are down although nobody asked for that.",
            f"sum({POOLS.select(catalog.FAILED)})",
            alarm="red",
        ),
        timeline("Collector over time", meaning, _down(), _POOL_NAME, _STATES).height(4),
        graph(
            "Hosts that reach no collector",
            "Most of the hosts means the collector, a few means their network. "
            "HTCondor logs no recovery, so a host stays here for up to one update interval longer.",
            "short",
            {f"cut off: {_POOL_NAME}": cut_off, f"all: {_POOL_NAME}": _REPORTING},
        ).height(8),
        listing(
            "Alerts",
            "The shipped alerts that fire or are about to, silenced or not. Backfilled history has none.",
            f"count by (alertname, alertstate, severity, pool) ({alerts})",
            ("alertname", "alertstate", "severity", "pool"),
            "Count",
        ),
    ]


def _worst() -> list[Panel]:
    kinds = {family.title: HOSTS.in_range(family.metric, "pool, host") for family in FAMILIES}
    trouble = {
        "failed": f"max by ({_HOST}, daemon) ({HOSTS.select(catalog.FAILED)}) == 1",
        "reaches no collector": f"max by ({_HOST}, daemon) ({HOSTS.select(catalog.REACHABLE, _OWN)}) == 0",
    }
    return [
        listing(
            "Worst hosts",
            f"The {TOP} largest counts of one kind of failure on one host, in the time range.",
            top(union("kind", kinds)),
            ("host", "pool", "kind"),
            "Failures",
            links=_TO_HOST,
        ),
        listing(
            "Worst peers",
            "The machines that schedds, shadows, negotiators and collectors failed with most, in the time range. "
            "They need no exporter of their own. `other` is all that have no series.",
            top(HOSTS.in_range(catalog.PEER_FAILURES, "pool, peer")),
            ("peer", "pool"),
            "Failures",
        ),
        listing(
            "Daemons in trouble",
            f"Up to {TOP} daemons that have failed or reach no collector, at the end of the time range.",
            top(union("trouble", trouble)),
            ("host", "pool", "installation", "daemon", "trouble"),
            links=_TO_HOST,
        ),
        listing(
            "Most restarts",
            f"The {TOP} daemons that restarted most, in the time range.",
            top(HOSTS.in_range(RESTARTS, "pool, host, daemon, reason")),
            ("host", "pool", "daemon", "reason"),
            "Restarts",
            links=_TO_HOST,
        ),
        listing(
            "Misconfigured daemons",
            f"Up to {TOP} daemons that have logged a configuration error, and no start or reconfig without one, "
            "at the end of the time range. `diagnose` on the host quotes the error.",
            top(f"max by ({_HOST}, daemon) ({HOSTS.select(catalog.MISCONFIGURED)}) == 1"),
            ("host", "pool", "installation", "daemon"),
            links=_TO_HOST,
        ),
        listing(
            "Most other errors",
            f"The {TOP} daemons with the most error lines that no rule knows, in the time range. "
            "`diagnose` on the host quotes them.",
            top(HOSTS.in_range(OTHER_ERRORS, "pool, host, daemon")),
            ("host", "pool", "daemon"),
            "Lines",
            links=_TO_HOST,
        ),
    ]


def _jobs() -> list[Panel]:
    failed, runs = (
        f"sum by (pool, host) (increase({HOSTS.select(metric, ON_WORKERS)}[$__range]))"
        for metric in (JOB_FAILURES, JOB_RUNS)
    )
    return [
        runs_and_failures(HOSTS).span(24),
        listing(
            "Workers by share of failed runs",
            f"The {TOP} highest shares in the time range, among workers with {_LEAST_FAILED} failed runs or more. "
            "One that stands out is a black hole. If all are alike, look at the jobs.",
            # `increase` extrapolates, and a run that began before the time range can fail in it.
            top(f"clamp_max(({failed} > {_LEAST_FAILED - 0.5}) / {runs}, 1)"),
            ("host", "pool"),
            "Failed",
            unit="percentunit",
            links=_TO_HOST,
        ),
        listing(
            "Holds and shadow deaths",
            "By access point, in the time range: jobs that HTCondor held (`held`), and shadows that died (`shadow`). "
            "These include the runs on workers without an exporter.",
            top(HOSTS.in_range(JOB_FAILURES, "pool, host, reason", ON_ACCESS_POINTS)),
            ("host", "pool", "reason"),
            "Jobs",
            links=_TO_HOST,
        ),
    ]


def _matchmaking() -> list[Panel]:
    ended = POOLS.select(catalog.CYCLE_END)
    # A standby negotiator keeps the figures of its last cycle, however old that is.
    is_latest = f"{ended} == on ({_POOL}) group_left () max by ({_POOL}) ({ended})"
    return [
        graph(
            "Negotiation cycle duration",
            "How long the pool's last complete cycle took.",
            "s",
            {_POOL_NAME: f"max by ({_POOL}) ({POOLS.select(catalog.CYCLE_DURATION)} and ({is_latest}))"},
        ),
        graph(
            "Time since the last cycle",
            "It stays near NEGOTIATOR_INTERVAL plus a cycle's duration. While it climbs, no cycle is completed.",
            "s",
            {_POOL_NAME: f"time() - max by ({_POOL}) ({ended})"},
        ),
    ]


def _failures() -> list[Panel]:
    panels: list[Panel] = []
    for family in FAMILIES:
        labels = family.reasons or ("daemon",)
        query = HOSTS.per_minute(family.metric, ", ".join(labels))
        panels.append(graph(family.title, family.metric.help, "cpm", {legend_of(*labels): query}))
    return [
        *panels,
        graph("Other errors", OTHER_ERRORS.help, "cpm", {"{{daemon}}": HOSTS.per_minute(OTHER_ERRORS, "daemon")}),
        graph(
            "Claims",
            "Accepted and failed claims, as each kind of daemon saw them. A healthy pool always refuses some.",
            "cpm",
            {
                "accepted: {{daemon}}": HOSTS.per_minute(CLAIMS, "daemon"),
                "failed: {{daemon}}": HOSTS.per_minute(CLAIM_FAILURES, "daemon"),
            },
        ),
        graph(
            "Collector probes",
            "The share of probing hosts that each collector answers, or for one before 8.7.1 whose connection opens. "
            "Backfilled history has none.",
            "percentunit",
            {
                "{{collector}}": (
                    f"avg by (collector) ({HOSTS.select(catalog.PROBE_ANSWERED)} or {HOSTS.select(catalog.PROBE)})"
                )
            },
        ).max(1),
    ]
