"""The exporters themselves: can their counts be trusted, and what do they cost."""

from __future__ import annotations

from grafana_foundation_sdk.models.dashboard import Dashboard

from exporter.events.families import LimitOverflow
from exporter.metrics import catalog
from grafana import frame
from grafana.panels import Panel, graph, listing, number
from grafana.promql import EXPORTERS, HOSTS, TOP, top, union

_TO_SELF = frame.HEALTH.links_from("instance")
_OVERFLOWS = catalog.COUNTER_OF[LimitOverflow]
_select = EXPORTERS.select


def build() -> Dashboard:
    rows = {"Can the counts be trusted?": _trust(), "Reading": _reading(), "Cost": _cost()}
    restarts = frame.annotation(
        "Exporters start",
        "blue",
        f"count({_ours('time() - ' + _select('process_start_time_seconds') + ' < 60 + $__interval_ms / 1000')})",
        "At least one exporter has just started.",
    )
    about = "Whether the exporters run, keep up and lose nothing. Backfilled history has only the limits."
    return frame.assemble(frame.HEALTH, about, rows, [restarts])


def _ours(query: str) -> str:
    """For the series that every scrape job has, when the variable `job` is All."""
    return f"({query} and on (job) group by (job) (last_over_time({_select(catalog.BUILD_INFO)}[1h])))"


def _trust() -> list[Panel]:
    up = _select("up")
    problems = {
        "does not answer": _ours(f"{up} == 0"),
        "reading has stalled": f"{_select(catalog.HEALTHY)} == 0",
        "still catching up": f"{_select(catalog.READY)} == 0",
        "follows no log": f"{_select(catalog.FILES)} == 0",
        "cannot read a log": f"{_select(catalog.PROBLEMS)} > 0",
        "reload was refused": f"{_select(catalog.CONFIG_OK)} == 0",
        "clock or time zone is off": f"abs({_select(catalog.CLOCK_OFFSET)}) > 300",
        "lost log files": EXPORTERS.in_range(catalog.FILES_LOST, "pool, instance"),
        "checkpoint errors": EXPORTERS.in_range(catalog.CHECKPOINT_ERRORS, "pool, instance"),
    }
    return [
        number("Exporters", "Exporters that answer their scrape.", f"sum({_ours(up)})"),
        number("Down", "Exporters that do not answer their scrape.", f"sum({_ours(f'1 - {up}')})", alarm="red"),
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
        listing(
            "Exporters with a problem",
            f"Up to {TOP} of them. The exporter's status page and its log give the details.",
            top(f"group by (pool, instance, problem, reason) ({union('problem', problems)})"),
            ("instance", "pool", "problem", "reason"),
            links=_TO_SELF,
        ),
        listing(
            "Quietest hosts",
            "How long ago any log of a host was last written or touched. A running daemon does that every minute.",
            top(f"time() - max by (pool, host, instance) ({HOSTS.select(catalog.HEARTBEAT)})"),
            ("host", "pool", "instance"),
            "Quiet for",
            unit="s",
            links=frame.HOST.links_from("host") | _TO_SELF,
        ),
        listing(
            "Limits reached",
            f"{_OVERFLOWS.help} The {TOP} largest counts in the time range.",
            top(HOSTS.in_range(_OVERFLOWS, "pool, instance, host, daemon, limit")),
            ("host", "pool", "instance", "daemon", "limit"),
            "Times",
            links=frame.HOST.links_from("host") | _TO_SELF,
        ).span(24),
    ]


def _reading() -> list[Panel]:
    errors = {
        "read errors": catalog.READ_ERRORS,
        "lost files": catalog.FILES_LOST,
        "checkpoint errors": catalog.CHECKPOINT_ERRORS,
    }
    return [
        _spread("Read", catalog.BYTES_READ.help, "Bps", f"rate({_select(catalog.BYTES_READ)}[$__rate_interval])"),
        _spread("Behind", catalog.BYTES_BEHIND.help, "bytes", _select(catalog.BYTES_BEHIND)),
        graph(
            "Errors",
            "Logs that became unreadable or were gone before their end, and failed checkpoints.",
            "cpm",
            {name: f"60 * sum(rate({_select(metric)}[$__rate_interval]))" for name, metric in errors.items()},
        ),
        _spread("Unsaved for", catalog.CHECKPOINT_AGE.help, "s", _select(catalog.CHECKPOINT_AGE)),
        _spread("Clock offset", catalog.CLOCK_OFFSET.help, "s", f"abs({_select(catalog.CLOCK_OFFSET)})"),
        _spread("Folders only polled", catalog.POLLED.help, "short", _select(catalog.POLLED)),
    ]


def _cost() -> list[Panel]:
    cpu = f"rate({_select('process_cpu_seconds_total')}[$__rate_interval])"
    return [
        _spread("Memory", "Resident memory, on Linux.", "bytes", _ours(_select("process_resident_memory_bytes"))),
        _spread("CPU", "The share of one core, on Linux.", "percentunit", _ours(cpu)),
        _spread("Scrape time", "As Prometheus measures it.", "s", _ours(_select("scrape_duration_seconds"))),
        listing(
            "Versions",
            "The scanner `re` is the slower stand-in for Hyperscan.",
            f"count by (version, scanner) ({_select(catalog.BUILD_INFO)})",
            ("version", "scanner"),
            "Exporters",
        ).height(7),
    ]


def _spread(title: str, about: str, unit: str, query: str) -> Panel:
    """Two lines, however many exporters there are."""
    return graph(title, about, unit, {"highest": f"max({query})", "median": f"quantile(0.5, {query})"})
