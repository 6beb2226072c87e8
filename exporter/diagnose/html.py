"""The report as one HTML page that needs nothing else: a file for a ticket, or the live status page."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from exporter import __version__
from exporter.diagnose import gathering, phrases
from exporter.diagnose.case import HostEpisode, HostView
from exporter.diagnose.clues.heartbeats import is_frozen
from exporter.diagnose.report import Quote, Report
from exporter.diagnose.timeline import timeline
from exporter.events.notes import PeerFailure
from exporter.metrics import catalog
from exporter.parse.secrets import printable

# What one page shows at most, so that it stays usable with a thousand hosts.
MAX_HOSTS, MAX_FINDINGS, MAX_RECENT = 50, 30, 30


@dataclass(frozen=True)
class LiveView:
    """What only the status page has."""

    show_lines: bool
    warnings: list[str]
    host_filter: str = ""


class DaemonRow(NamedTuple):
    name: str
    state: str
    version: str
    started: float | None
    heartbeat: float | None


class CollectorRow(NamedTuple):
    name: str
    role: str
    hosts: set[str]
    failing: set[str]
    probes: list[bool]


def render(report: Report, live: LiveView | None = None) -> str:
    wanted = live.host_filter.lower() if live else ""
    daemons = {host: _daemons(host, report.now) for host in report.hosts if wanted in host.name.lower()}
    involved = {host for finding in report.findings if finding.ongoing for host in finding.hosts[:3]}
    troubled = {host for host, rows in daemons.items() if any(row.state in ("failed", "silent") for row in rows)}
    hosts = sorted(daemons, key=lambda host: (host not in troubled, host not in involved))[:MAX_HOSTS]
    findings = [finding for finding in report.findings if not wanted or any(host in daemons for host in finding.hosts)]
    failures = (
        HostEpisode(host, each)
        for host in daemons
        for each in host.episodes
        if each.is_failure and each.kind is not PeerFailure
    )
    errors = [each for each in report.other_errors if any(wanted in name.lower() for name in each.hosts)]
    shown = {host.name for host in hosts}
    return (
        _environment()
        .get_template("report.html")
        .render(
            report=report,
            live=live,
            show_lines=live is None or live.show_lines,
            version=__version__,
            findings=findings[:MAX_FINDINGS],
            more_findings=len(findings[MAX_FINDINGS:]),
            other_errors=errors[:MAX_RECENT],
            more_errors=len(errors[MAX_RECENT:]),
            hosts={host: daemons[host] for host in hosts},
            matching=len(daemons),
            collectors=_collectors(report),
            recent=sorted(failures, key=lambda one: -one.episode.last.time)[:MAX_RECENT],
            files=[file for file in report.files if file.host in shown],
            timeline=timeline(hosts, report.began, report.now),
            gathering=gathering.STEPS,
            stamp=partial(phrases.stamp, zone=report.zone),
            period=partial(phrases.period, zone=report.zone),
        )
    )


def _daemons(host: HostView, now: float) -> list[DaemonRow]:
    versions = {key[0]: key[1] for key in host.samples.get(catalog.INFO, {})}
    rows = []
    for (daemon,) in sorted(host.samples.get(catalog.UP, {})):
        beat = host.gauge(catalog.HEARTBEAT, daemon)
        if host.runs(daemon):
            state = "silent" if is_frozen(daemon, beat, now) else "up"
        else:
            state = "failed" if host.gauge(catalog.FAILED, daemon) else "off"
        rows.append(DaemonRow(daemon, state, versions.get(daemon, ""), host.gauge(catalog.START_TIME, daemon), beat))
    return rows


def _collectors(report: Report) -> list[CollectorRow]:
    rows: dict[str, CollectorRow] = {}
    for host in report.hosts:
        for (_, name, role), reachable in host.samples.get(catalog.REACHABLE, {}).items():
            row = rows.setdefault(name, CollectorRow(name, role, set(), set(), []))
            row.hosts.add(host.name)
            if not reachable:
                row.failing.add(host.name)
    for probe in report.probes:
        name = probe.collector
        rows.setdefault(name, CollectorRow(name, "pool", set(), set(), [])).probes.append(not probe.failing)
    return sorted(rows.values(), key=lambda row: (row.role != "pool", row.name))[:MAX_HOSTS]


def _with_code(text: str) -> Markup:
    """Escapes first, so the only markup is our own."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"code": _with_code, "quote": Quote.of, "listed": phrases.listed, "printable": printable}
    environment.globals |= {"counted": phrases.counted, "duration": phrases.duration}
    return environment
