"""The exporters themselves: can their counts be trusted, and what do they cost."""

from __future__ import annotations

from grafana_foundation_sdk.models.dashboard import Dashboard

from exporter.events.families import LimitOverflow
from exporter.metrics import catalog
from grafana import frame
from grafana.failures import alarming
from grafana.panels import NONE_COUNTED, WHOLE_STEPS, Column, Panel, bars, count, duration, graph, listing, number
from grafana.promql import DAEMON, EXPORTERS, HOST, NOW, POOLS, TOP, WHOLE_STEP, either, labelled, top, with_pool_name
from grafana.reports import HOST_COLUMN, POOL_COLUMN
from grafana.states import exporters_down, ours

_INSTANCE = Column("instance", "Exporter", link=frame.HEALTH.link_from("instance"))
_OVERFLOWS = catalog.COUNTER_OF[LimitOverflow]
_select = EXPORTERS.select


def build() -> Dashboard:
    restarts = frame.annotation(
        "Exporters start",
        "blue",
        f"count({ours('time() - ' + _select('process_start_time_seconds') + ' < 60 + $__interval_ms / 1000')})",
        "At least one exporter has just started.",
    )
    about = "Whether the exporters run, keep up and lose nothing. Backfilled history has only the limits."
    panels = [*_tiles(), _problems(), _quietest(), *_load()]
    return frame.assemble(frame.HEALTH, about, panels, {"Details": _details()}, [restarts])


def _tiles() -> list[Panel]:
    ready = _select(catalog.READY)
    down = f"count({exporters_down(NOW)}) or 0 * group({ready})"
    return [
        number("Exporters", "Exporters that answer their scrape.", f"count({ready})"),
        number("Down", "Exporters that do not answer their scrape, or whose textfile is stale.", down, alarm="red"),
        number("Stalled", catalog.HEALTHY.help, f"sum(1 - {_select(catalog.HEALTHY)})", alarm="red"),
        number("Logs followed", catalog.FILES.help, f"sum({_select(catalog.FILES)})"),
        number("Unreadable", catalog.PROBLEMS.help, f"sum({_select(catalog.PROBLEMS)})", alarm="red"),
        number(
            "Lost",
            f"{catalog.BYTES_LOST.help} In the time range.",
            f"sum(increase({_select(catalog.BYTES_LOST)}[$__range]))",
            unit="bytes",
            alarm="orange",
        ),
    ]


def _problems() -> Panel:
    mildest_first = {
        ("Checkpoint errors", "yellow"): EXPORTERS.in_range(catalog.CHECKPOINT_ERRORS, "pool, instance"),
        ("Reload was refused", "yellow"): f"{_select(catalog.CONFIG_OK)} == 0",
        ("Clock or zone is off", "yellow"): f"abs({_select(catalog.CLOCK_OFFSET)}) > 300",
        ("Still catching up", "yellow"): f"{_select(catalog.READY)} == 0",
        ("Lost log files", "orange"): EXPORTERS.in_range(catalog.FILES_LOST, "pool, instance"),
        ("Cannot read a log", "orange"): f"{_select(catalog.PROBLEMS)} > 0",
        ("Follows no log", "red"): f"{_select(catalog.FILES)} == 0",
        ("Reading has stalled", "red"): f"{_select(catalog.HEALTHY)} == 0",
        ("Does not answer", "red"): exporters_down(NOW),
    }
    rows = (
        labelled(f"{level} * group by (pool, instance, reason) ({query})", "level", level)
        for level, query in enumerate(mildest_first.values())
    )
    problem = Column("Value", "Problem", 160, looks=dict(enumerate(mildest_first)))
    return listing(
        "Exporters with a problem",
        f"The {TOP} gravest. The exporter's status page and its log give the details.",
        top(either(*rows)),
        (problem, _INSTANCE, POOL_COLUMN, Column("reason", "Reason", 100)),
        "None reports a problem",
        first_by="level",
    )


def _quietest() -> Panel:
    return listing(
        "Quiet hosts",
        "No log of theirs has been written or touched for 2 minutes. A running daemon does that every minute.",
        top(with_pool_name(f"time() - max by ({HOST}) ({POOLS.select(catalog.HEARTBEAT)}) > 120")),
        (HOST_COLUMN, POOL_COLUMN, duration("Quiet for")),
        "No host that is seen is quiet",
    )


def _load() -> list[Panel]:
    cpu = f"rate({_select('process_cpu_seconds_total')}[$__rate_interval])"
    memory = WHOLE_STEP.highest(_select("process_resident_memory_bytes"))
    panels = [
        _spread("Behind", catalog.BYTES_BEHIND.help, "bytes", WHOLE_STEP.highest(_select(catalog.BYTES_BEHIND))),
        _spread("Memory", "Resident memory, on Linux.", "bytes", ours(memory)),
        _spread("CPU", "The share of one core, on Linux.", "percentunit", ours(cpu)),
    ]
    return [panel.span(8) for panel in panels]


def _details() -> list[Panel]:
    errors = {
        "read errors": catalog.READ_ERRORS,
        "lost files": catalog.FILES_LOST,
        "checkpoint errors": catalog.CHECKPOINT_ERRORS,
    }

    def highest(metric: catalog.Metric | str) -> str:
        return WHOLE_STEP.highest(_select(metric))

    return [
        listing(
            "Limits reached",
            f"{_OVERFLOWS.help} The {TOP} largest counts in the time range.",
            top(with_pool_name(POOLS.in_range(_OVERFLOWS, f"{DAEMON}, limit"))),
            (HOST_COLUMN, POOL_COLUMN, Column("daemon", "Daemon", 105), Column("limit", "Limit", 160), count("Times")),
            NONE_COUNTED,
        ),
        bars(
            "Errors",
            "Logs that became unreadable or were gone before their end, and failed checkpoints.",
            {name: EXPORTERS.per_minute(metric, "") for name, metric in errors.items()},
            alarming(errors),
        ),
        _spread("Read", catalog.BYTES_READ.help, "Bps", f"rate({_select(catalog.BYTES_READ)}[$__rate_interval])"),
        _spread("Unsaved for", catalog.CHECKPOINT_AGE.help, "s", highest(catalog.CHECKPOINT_AGE)),
        _spread("Clock offset", catalog.CLOCK_OFFSET.help, "s", f"abs({_select(catalog.CLOCK_OFFSET)})"),
        _spread("Folders only polled", catalog.POLLED.help, "short", highest(catalog.POLLED)),
        _spread("Scrape time", "As Prometheus measures it.", "s", ours(highest("scrape_duration_seconds"))),
        listing(
            "Versions",
            "The scanner `re` is the slower stand-in for Hyperscan.",
            f"count by (version, scanner) ({_select(catalog.BUILD_INFO)})",
            (Column("version", "Version"), Column("scanner", "Scanner"), count("Exporters")._replace(width=110)),
            "No exporter answers",
        ),
    ]


def _spread(title: str, about: str, unit: str, query: str) -> Panel:
    """Two lines, however many exporters there are."""
    lines = {"highest": f"max({query})", "median": f"quantile(0.5, {query})"}
    return graph(title, about, unit, lines, {"median": "gray"}, WHOLE_STEPS).no_value("Unknown")
