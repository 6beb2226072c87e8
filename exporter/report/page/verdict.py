"""The one verdict that the headline and the tab's title give. It is drawn from the rows that the page shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from exporter.diagnose.finding import Finding
from exporter.diagnose.phrases import counted, duration, listed
from exporter.report.page.collectors import CollectorRow
from exporter.report.page.hosts import HostRow, Standing
from exporter.report.page.selection import Selection
from exporter.report.page.tone import Tone
from exporter.report.report import what_is_stopped

STALE_AFTER = 30.0

# These are the headlines for hosts in trouble that no finding covers.
_OF_HOSTS = {
    Standing.DAEMON_DOWN: "A daemon is down on {}",
    Standing.BLIND: "The state of {} is unknown",
    Standing.UNANSWERED: "No usable answer from the exporter on {}",
    Standing.SEEN_IN_TROUBLE: "Prometheus shows trouble on {}",
}


class Verdict(NamedTuple):
    tone: Tone
    headline: str


def verdict(selection: Selection, hosts: list[HostRow], collectors: list[CollectorRow], age: float | None) -> Verdict:
    """`hosts` are those of the whole pool. `age` is that of the report, and None for one that is saved."""
    found = next(_concerns(selection, hosts, collectors), None)
    if age is not None and age > STALE_AFTER:
        tone, then = (found.tone, f". Then: {found.headline}") if found else (Tone.WARN, "")
        return Verdict(tone, f"This report is {duration(age)} old{then}")
    if found:
        return found
    return Verdict(
        Tone.GOOD, "Nothing is failing at the end of these logs" if age is None else "Nothing is failing now"
    )


def _concerns(selection: Selection, hosts: list[HostRow], collectors: list[CollectorRow]) -> Iterator[Verdict]:
    """Every reason not to give the all-clear, the gravest first."""
    report = selection.report
    if selection.is_unknown_pool:
        yield Verdict(Tone.WARN, f"No pool is named “{selection.pool}”")
    if selection.matches_nothing:
        yield Verdict(Tone.WARN, f"No host matches “{selection.host_filter}”")
    ongoing = [each for each in selection.findings if each.ongoing]
    if faults := selection.shown(ongoing):
        yield Verdict(Tone.BAD, _faults(faults))
    yield from (Verdict(Tone.WARN, what_is_stopped(each)) for each in report.stoppages)
    shown = [row for row in hosts if selection.shows(row.name)]
    yield from _of_hosts(shown)
    if ongoing:
        yield Verdict(Tone.WARN, f"No fault found on {_names(shown)}, but {counted(len(ongoing), 'fault')} elsewhere")
    yield from (Verdict(Tone.WARN, each.headline) for each in _of_hosts(hosts))
    yield from (
        Verdict(Tone.WARN, f"The collector {row.name} {row.state}") for row in collectors if row.tone.is_trouble
    )
    if not selection.hosts:
        yield Verdict(Tone.WARN, "No host can be seen")
    if report.warnings or any(file.problem for file in report.files):
        yield Verdict(Tone.WARN, "No known fault goes on, but not everything can be seen")
    if any(each.is_recent for each in report.other_errors):
        yield Verdict(Tone.WARN, "No known fault goes on, but the logs have other errors")


def _of_hosts(rows: list[HostRow]) -> Iterator[Verdict]:
    for standing, headline in _OF_HOSTS.items():
        if found := [row for row in rows if row.standing is standing]:
            yield Verdict(standing.tone, headline.format(_names(found)))


def _names(rows: list[HostRow]) -> str:
    return listed(row.name for row in rows) if 0 < len(rows) <= 2 else counted(len(rows), "host")


def _faults(findings: list[Finding]) -> str:
    if len(findings) == 1:
        return findings[0].cause.title
    titles = Counter(each.cause.title_in_sentence for each in findings)
    named = list(titles.items())[:3]
    parts = [f"{title} ({number:,})" if 1 < number < len(findings) else title for title, number in named]
    if others := len(findings) - sum(number for _, number in named):
        parts.append(f"{others:,} more")
    return f"{counted(len(findings), 'fault')}: {'; '.join(parts)}"
