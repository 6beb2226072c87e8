"""One host: what is wrong with it, what its daemons did, and why they failed."""

from __future__ import annotations

from grafana_foundation_sdk.models.dashboard import Dashboard

from exporter.metrics import catalog
from grafana import changes, frame, reports, states
from grafana.failures import JOB_FAILURES, JOB_RUNS, KINDS, ON_WORKERS, failures_by_kind
from grafana.panels import NONE_COUNTED, Column, Panel, count, duration, graph, listing, state, timeline
from grafana.promql import DAEMON, HOST, NOW, ONE_HOST, WHOLE_STEP, Now, either, gravest, labelled, top, union
from grafana.states import State

_ITSELF = 'worker=~"$host([.].*)?"'
_OF_HOST: dict[int, str] = {
    State.RUNNING: "All is well",
    State.STOPPED: "Daemon stopped",
    State.CRASHED: "Daemon crashed",
    State.SILENT: "Daemon silent",
    State.DOWN: "Daemon down",
}
_LINKS = {0: ("Reachable", "green"), 1: ("Not running", "blue"), 2: ("Unknown", "gray"), 3: ("Unreachable", "red")}


def build() -> Dashboard:
    panels = [
        _state().span(5).height(5),
        reports.findings(ONE_HOST, name_hosts=False).span(19).height(5),
        _daemons().span(14).height(6),
        reports.alerts(ONE_HOST, name_hosts=False).span(10).height(6),
        failures_by_kind(ONE_HOST).span(14).height(6),
        _reasons().span(10).height(6),
        _collectors().span(14).height(6),
        _versions().span(10).height(6),
    ]
    about = "What is wrong with one host, what its daemons did, and why they failed."
    return frame.assemble(frame.HOST, about, panels, {"Runs and peers": [_runs(), _peers()]}, changes.of_host())


def _unseen(metric: catalog.Metric, when: Now, *more: str) -> str:
    """The series that the host has lately had, while its exporter is down or blind."""
    lately = f"present_over_time({ONE_HOST.select(metric, *more)}[1d])"
    return (
        f"{lately} and on (pool, instance) ({states.exporters_down(when)} or {when.present(states.exporter_faults())})"
    )


def _daemon_levels(when: Now) -> dict[int, str]:
    gone = states.in_state(ONE_HOST, when, "vanished")
    return {
        State.RUNNING: f"{when.highest(ONE_HOST.select(catalog.UP))} == 1",
        State.LEAVING: states.in_state(ONE_HOST, when, "draining|stopping"),
        State.STOPPED: states.stopped(ONE_HOST, when),
        State.UNKNOWN: _unseen(catalog.UP, when),
        **states.daemon_faults(ONE_HOST, when),
        State.VANISHED: gone,  # also where that is no fault of the pool's, as with a desktop
    }


def _state() -> Panel:
    trouble = f"{states.reported(ONE_HOST, NOW)} or {NOW.present(ONE_HOST.select(catalog.WORKER_FAILING, _ITSELF))}"
    levels = {**_daemon_levels(NOW), **states.host_faults(ONE_HOST, NOW), State.TROUBLE: trouble}
    return state(
        "Host",
        "The worst state of its daemons and of its link to the collectors. Trouble is a finding or a firing alert. "
        "Unknown means that its exporter is down or blind.",
        f"max({gravest(HOST, levels)}) or vector({State.UNKNOWN})",
        {level: (_OF_HOST.get(level, text), color) for level, (text, color) in states.LOOKS.items()},
    )


def _row_names(query: str, *labels: str) -> str:
    """Rows name their installation only if it is not the usual one."""
    parts = ", ".join(f'"{label}"' for label in ("installation", *labels))
    joined = f'label_join({query}, "row", " ", {parts})'
    return f'max by (row) (label_replace({joined}, "row", "$1", "row", "condor (.+)"))'


def _daemons() -> Panel:
    unused = f"{states.in_state(ONE_HOST, WHOLE_STEP, 'retired')} or {states.standby(ONE_HOST, WHOLE_STEP)}"
    levels = {**_daemon_levels(WHOLE_STEP), State.NOT_IN_USE: unused}
    return timeline(
        "Daemons",
        "The worst state of each step. Stopped was asked for, and Down was not. Silent has stopped touching its log, "
        "and Vanished has done so with all others. Not in use is a standby, or was taken out of DAEMON_LIST.",
        _row_names(gravest(DAEMON, levels), "daemon"),
        "{{row}}",
        states.LOOKS,
    )


def _collectors() -> Panel:
    """Only a daemon that runs can tell."""
    link = f"{DAEMON}, collector"
    reachable = WHOLE_STEP.lowest(ONE_HOST.select(catalog.REACHABLE))
    away = states.in_state(ONE_HOST, WHOLE_STEP, "stopped|retired|down")
    quiet = states.in_state(ONE_HOST, WHOLE_STEP, "silent|vanished")
    runs = f"{WHOLE_STEP.highest(ONE_HOST.select(catalog.UP))} == 1"
    answered, opens = (WHOLE_STEP.lowest(ONE_HOST.select(each)) for each in (catalog.PROBE_ANSWERED, catalog.PROBE))
    probe = labelled(f"{answered} or {opens}", "daemon", "probe")
    levels = {
        0: f"{reachable} or {probe}",
        1: f"{reachable} and on ({DAEMON}) {away}",
        2: either(f"{reachable} and on ({DAEMON}) {quiet}", _unseen(catalog.REACHABLE, WHOLE_STEP)),
        3: either(f"{reachable} == 0 and on ({DAEMON}) {runs}", f"{probe} == 0"),
    }
    arrows = f'label_replace({gravest(link, levels)}, "collector", "to $1", "collector", "(.+)")'
    return timeline(
        "Collectors",
        "As each daemon and the probe see them, at the worst of each step. Unreachable lasts from a failed attempt "
        "until a success, or until the failures stop. Flocking targets and view servers are among them.",
        _row_names(arrows, "daemon", "collector"),
        "{{row}}",
        _LINKS,
    ).no_value("No collector is listed, and none has failed")


def _reasons() -> Panel:
    kinds = {kind.title: ONE_HOST.in_range(kind.metric, "daemon, op, stage, reason", *kind.only) for kind in KINDS}
    rows = f'label_join({union("kind", kinds)}, "reason", " ", "op", "stage", "reason")'
    return listing(
        "Failures by reason",
        "In the time range. `diagnose` on the host quotes their lines.",
        top(f"sum by (kind, daemon, reason) ({rows})"),
        (Column("kind", "Kind"), Column("daemon", "Daemon", 105), Column("reason", "Reason", 145), count("Times")),
        NONE_COUNTED,
    )


def _versions() -> Panel:
    started = (
        f"{ONE_HOST.select(catalog.INFO)} * ignoring (version) group_left () {ONE_HOST.select(catalog.START_TIME)}"
    )
    return listing(
        "Versions and starts",
        "Each daemon whose start is in the logs.",
        f"time() - max by (installation, daemon, version) ({started})",
        (
            Column("daemon", "Daemon"),
            Column("installation", "Installation"),
            Column("version", "Version"),
            duration("Last start"),
        ),
        "No start is known",
    )


def _runs() -> Panel:
    return graph(
        "Runs on this worker, a minute",
        "The jobs that its starters were given, and those of them that failed.",
        "short",
        {
            "begun": ONE_HOST.per_minute(JOB_RUNS, "", ON_WORKERS),
            "failed": ONE_HOST.per_minute(JOB_FAILURES, "", ON_WORKERS),
        },
        {"failed": "red"},
    ).no_value("This host is not seen to be a worker")


def _peers() -> Panel:
    return listing(
        "Worst peers",
        "The machines that this host failed with most, in the time range. `other` is all that have no series.",
        top(ONE_HOST.in_range(catalog.PEER_FAILURES, "daemon, peer")),
        (Column("peer", "Peer"), Column("daemon", "Daemon", 105), count("Failures")),
        NONE_COUNTED,
    )
