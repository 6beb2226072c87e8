"""One host: what its daemons did, and why they failed."""

from __future__ import annotations

from grafana_foundation_sdk.models.dashboard import Dashboard

from exporter.metrics import catalog
from grafana import frame
from grafana.failures import CLAIMS, FAMILIES, OTHER_ERRORS, RESTARTS, runs_and_failures
from grafana.panels import Panel, bars, legend_of, listing, timeline
from grafana.promql import ONE_HOST, top

_DAEMON = "installation, daemon"
_SILENT_AFTER = 600  # seconds; a daemon touches its log every 60
_STATES = {0: ("Stopped", "gray"), 1: ("Running", "green"), 2: ("Failed", "red"), 3: ("Silent", "orange")}


def build() -> Dashboard:
    restarts = frame.annotation(
        "Restarts", "blue", ONE_HOST.just_grew(RESTARTS, "daemon, reason"), "{{daemon}}: {{reason}}"
    )
    rows = {"Daemons": _daemons(), "Failures by reason": _failures()}
    return frame.assemble(frame.HOST, "The daemons of one host, and their failures by reason.", rows, [restarts])


def _daemons() -> list[Panel]:
    up, failed, beat = (
        f"max by ({_DAEMON}) ({ONE_HOST.select(metric)})" for metric in (catalog.UP, catalog.FAILED, catalog.HEARTBEAT)
    )
    versions = f"{_DAEMON}, version, instance"
    started = ONE_HOST.select(catalog.START_TIME)
    return [
        timeline(
            "Daemon states",
            "Stopped was asked for, and Failed was not. "
            f"Silent has not touched its log for {_SILENT_AFTER // 60} minutes, which backfilled history cannot show.",
            f"3 * group by ({_DAEMON}) (time() - {beat} > {_SILENT_AFTER} and {up} == 1)\nor {up} + 2 * {failed}",
            legend_of("installation", "daemon"),
            _STATES,
        ),
        timeline(
            "Configuration",
            "Misconfigured from a configuration error until a start or a reconfig without one.",
            f"max by ({_DAEMON}) ({ONE_HOST.select(catalog.MISCONFIGURED)})",
            legend_of("installation", "daemon"),
            {0: ("No error", "green"), 1: ("Misconfigured", "red")},
        ),
        timeline(
            "Collectors, as each daemon sees them",
            "Unreachable from a failed attempt until a success, or until the failures stop. "
            "The role `other` is a flocking target or a view server.",
            f"min by ({_DAEMON}, collector, role) ({ONE_HOST.select(catalog.REACHABLE)})",
            "{{daemon}} to {{collector}} ({{role}})",
            {0: ("Unreachable", "red"), 1: ("Reachable", "green")},
        ),
        listing(
            "Versions and starts",
            "Each daemon whose start is in the logs, and the exporter that reads it.",
            f"1000 * max by ({versions}) "
            f"({ONE_HOST.select(catalog.INFO)} * ignoring (version) group_left () {started})",
            ("installation", "daemon", "version", "instance"),
            "Started",
            unit="dateTimeAsIso",
            links=frame.HEALTH.links_from("instance"),
        ),
        listing(
            "Worst peers",
            "The machines that this host failed with most, in the time range. `other` is all that have no series.",
            top(ONE_HOST.in_range(catalog.PEER_FAILURES, "daemon, peer")),
            ("peer", "daemon"),
            "Failures",
        ),
    ]


def _failures() -> list[Panel]:
    counters = {family.title: family.metric for family in FAMILIES}
    counters |= {"Other errors": OTHER_ERRORS, "Restarts": RESTARTS, "Accepted claims": CLAIMS}
    panels = [
        bars(title, metric.help, legend_of(*metric.labels), ONE_HOST.per_minute(metric, ", ".join(metric.labels)))
        for title, metric in counters.items()
    ]
    return [*panels, runs_and_failures(ONE_HOST)]
