"""The report as one HTML page that needs nothing else: a file for a ticket, or the live status page."""

from __future__ import annotations

from functools import cache

import jinja2
from markupsafe import Markup

from exporter import __version__
from exporter.diagnose import phrases
from exporter.diagnose.wording import spoken
from exporter.events.notes import PeerFailure
from exporter.model.host import Host, HostEpisode
from exporter.parse.secrets import printable
from exporter.records import dataclass
from exporter.report import gathering
from exporter.report.changes import rounds
from exporter.report.page import policy, typesetting
from exporter.report.page.collectors import collector_rows
from exporter.report.page.findings import Room, element_id, grouped
from exporter.report.page.first_step import first_step
from exporter.report.page.hosts import host_rows, host_table
from exporter.report.page.jobs import hold_rows, worker_rows
from exporter.report.page.selection import Selection
from exporter.report.page.timeline import timeline
from exporter.report.page.verdict import STALE_AFTER, verdict
from exporter.report.report import Quote, Report


@dataclass(frozen=True)
class View:
    """What a visitor of the status page may see, and has asked for."""

    show_lines: bool = True
    pool: str = ""
    host_filter: str = ""
    finding: str = ""  # A link leads to the finding with this id.
    is_of_pool: bool = False  # The server gathers a pool's exporters.


# The status page is fetched every few seconds, and its filter reaches the rest. A saved report has no filter.
_LIVE, _SAVED = Room(groups=30, repeats=8), Room(groups=200, repeats=50)


def render(report: Report, view: View | None = None, age: float | None = None) -> str:
    """The live page has an `age`, which is the seconds since the report was made. Without one, the page is a file."""
    view, live = view or View(), age is not None
    selection, room = Selection(report, view.pool, view.host_filter), _LIVE if live else _SAVED
    report = selection.report
    all_rows, collectors = host_rows(selection), collector_rows(selection)
    rows = [row for row in all_rows if selection.shows(row.name)]
    views = [row.view for row in rows if row.view]
    table = host_table(rows, is_filtered=bool(selection.host_filter))
    names, with_files = {row.name for row in rows}, {(row.pool, row.name) for row in table.detailed}
    findings = selection.shown(selection.findings)
    groups = grouped(findings)
    at_fault = {finding.culprit.host: rank for rank, finding in reversed(list(enumerate(findings)))}
    by_fault = sorted(views, key=lambda host: at_fault.get(host, len(findings)))
    drawn, holds = timeline(by_fault, report.pools, report.began, report.now), hold_rows(selection)
    earliest = min(
        [report.began or report.now, drawn.start if drawn else report.now, *(each.first for each in findings)]
    )
    quoted = [(line, hosts) for line, hosts in report.quoted if selection.shows(*hosts)]
    quoted += [(row.line, row.hosts) for row in holds if row.line]
    return (
        _environment()
        .get_template("report.html")
        .render(
            report=report,
            view=view,
            live=live,
            is_stale=(age or 0.0) > STALE_AFTER,
            withheld=report.why_withheld(quoted, "" if view.show_lines else _keeper(view, report)),
            policy=policy.status_page_policy() if live else policy.REPORT_POLICY,
            room=room,
            times=typesetting.Times(report.now, report.zone, earliest),
            selection=selection,
            verdict=verdict(selection, all_rows, collectors, age),
            groups=groups,
            linked_group=next((group.id for group in groups if group.has(view.finding)), ""),
            hidden_faults=sum(each.ongoing for each in selection.findings) - sum(each.ongoing for each in findings),
            other_errors=[each for each in report.other_errors if not names.isdisjoint(each.hosts)],
            workers=worker_rows(selection),
            holds=holds,
            changes=rounds(each for each in report.changes if selection.shows(each.host.name))[::-1],
            collectors=collectors,
            timeline=drawn,
            forgetful=[host.name for host in views if host.journal.dropped],
            hosts=table,
            detailed={row.name for row in table.detailed},
            recent=_latest_failures(views),
            files=[
                file
                for file in report.files
                if (file.pool, file.host) in with_files or (file.problem and file.host in names)
            ],
        )
    )


def _keeper(view: View, report: Report) -> str:
    """The server of this page, as the one that withholds lines."""
    if view.is_of_pool:
        return "the pool's status page"
    return (
        f"the exporter on {report.hosts[0].name}" if len(report.hosts) == 1 else "the exporter that serves this report"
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
    environment.filters |= {
        "prose": typesetting.prose,
        "spoken": spoken,
        "unbroken": typesetting.unbroken,
        "printable": printable,
    }
    environment.filters |= {"quote": Quote.of, "how_often": phrases.times, "first_step": first_step}
    environment.globals |= {"counted": phrases.counted, "element_id": element_id, "gathering": gathering.STEPS}
    environment.globals |= {"version": __version__, "script": Markup(policy.script())}
    return environment
