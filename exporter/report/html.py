"""The report as one HTML page that needs nothing else: a file for a ticket, or the live status page."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import jinja2
from markupsafe import Markup

from exporter import __version__
from exporter.diagnose import phrases
from exporter.events.notes import PeerFailure
from exporter.model.host import Host, HostEpisode
from exporter.parse.secrets import printable
from exporter.report import gathering
from exporter.report.page import policy, typesetting
from exporter.report.page.collectors import collector_rows
from exporter.report.page.findings import element_id, grouped
from exporter.report.page.first_step import first_step
from exporter.report.page.hosts import host_rows, host_table
from exporter.report.page.selection import Selection
from exporter.report.page.timeline import timeline
from exporter.report.page.verdict import STALE_AFTER, verdict
from exporter.report.report import Quote, Report


@dataclass(frozen=True)
class LiveView:
    """What only the status page has."""

    show_lines: bool
    age: float = 0.0  # The report was made so many seconds ago.
    pool: str = ""
    host_filter: str = ""


@dataclass(frozen=True)
class _Room:
    """How much of each list is shown. The page states what it leaves out."""

    groups: int
    repeats: int  # So many findings of a group are shown in full.
    rows: int = 30


# The status page is fetched every few seconds, and its filter reaches the rest. A saved report has no filter.
_LIVE, _SAVED = _Room(groups=30, repeats=8), _Room(groups=200, repeats=50)


def render(report: Report, live: LiveView | None = None) -> str:
    selection = Selection(report, live.pool, live.host_filter) if live else Selection(report)
    report = selection.report
    all_rows, collectors = host_rows(selection), collector_rows(selection)
    rows = [row for row in all_rows if selection.shows(row.name)]
    views = [row.view for row in rows if row.view]
    table = host_table(rows, is_filtered=bool(selection.host_filter))
    names, detailed = {row.name for row in rows}, {row.name for row in table.detailed}
    with_files = {(row.pool, row.name) for row in table.detailed}
    findings = selection.shown(selection.findings)
    at_fault = {finding.culprit.host: rank for rank, finding in reversed(list(enumerate(findings)))}
    return (
        _environment()
        .get_template("report.html")
        .render(
            report=report,
            live=live,
            is_stale=bool(live and live.age > STALE_AFTER),
            show_lines=live is None or live.show_lines,
            policy=policy.status_page_policy() if live else policy.REPORT_POLICY,
            room=_LIVE if live else _SAVED,
            times=typesetting.Times(report.now, report.zone),
            selection=selection,
            verdict=verdict(selection, all_rows, collectors, live.age if live else None),
            groups=grouped(findings),
            hidden_faults=sum(each.ongoing for each in selection.findings) - sum(each.ongoing for each in findings),
            other_errors=[each for each in report.other_errors if not names.isdisjoint(each.hosts)],
            collectors=collectors,
            timeline=timeline(
                sorted(views, key=lambda host: at_fault.get(host, len(findings))),
                report.pools,
                report.began,
                report.now,
            ),
            forgetful=[host.name for host in views if host.journal.dropped],
            hosts=table,
            detailed=detailed,
            recent=_latest_failures(views),
            files=[
                file
                for file in report.files
                if (file.pool, file.host) in with_files or (file.problem and file.host in names)
            ],
        )
    )


def _latest_failures(hosts: list[Host]) -> list[HostEpisode]:
    failures = (
        HostEpisode(host, each)
        for host in hosts
        for each in host.episodes
        if each.is_failure and each.kind is not PeerFailure
    )
    return sorted(failures, key=lambda one: -one.episode.last.time)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(policy.TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": typesetting.prose, "unbroken": typesetting.unbroken, "printable": printable}
    environment.filters |= {"quote": Quote.of, "how_often": phrases.times, "first_step": first_step}
    environment.globals |= {"counted": phrases.counted, "element_id": element_id, "gathering": gathering.STEPS}
    environment.globals |= {"version": __version__, "script": Markup(policy.script())}
    return environment
