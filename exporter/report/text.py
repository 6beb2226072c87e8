"""The report for a terminal or a pipe."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from functools import partial

from exporter.diagnose import phrases
from exporter.diagnose.finding import Finding
from exporter.diagnose.wording import sentences, spoken
from exporter.events.event import Event
from exporter.parse.secrets import printable
from exporter.report import gathering
from exporter.report.changes import rounds
from exporter.report.report import Quote, Report

MAX_FINDINGS, MAX_OTHER_ERRORS = 20, 10
_MAX_NAMED = 10
_GLUE = "\0"  # stands for a space at which no line may break; the report's own text is all printable

Line = tuple[str, str]  # text, and its rich style


def wrapped(width: int, text: str, first: str = "", rest: str = "", style: str = "") -> Iterator[Line]:
    # A command stays on one line if it can, so that it can be copied.
    room = width - max(len(first), len(rest))
    text = re.sub(
        r"`[^`]+`", lambda found: found[0].replace(" ", _GLUE) if len(found[0]) < room - 1 else found[0], text
    )
    for line in textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=rest or " " * len(first), break_on_hyphens=False
    ):
        yield line.replace(_GLUE, " "), style


def lines(report: Report, width: int) -> Iterator[Line]:
    wrap = partial(wrapped, width)

    def quoted(event: Event) -> Iterator[Line]:
        yield from wrap(report.place_of(event), "   ", style="cyan")
        if text := Quote.of(event).text:
            yield from wrap(text, "     ", "       ")

    def describe(number: int, finding: Finding) -> Iterator[Line]:
        yield from wrap(
            f"{finding.cause.title} ({finding.cause.id})",
            f"{number}. ",
            style="bold red" if finding.ongoing else "bold",
        )
        where = phrases.listed((host.name for host in finding.hosts), 6)
        yield from wrap(f"{_when(report, finding)}; on {where}{_in_pool(finding.pool)}", "   ", style="dim")
        yield "", ""
        yield from wrap(sentences(finding.summary, finding.quotation, finding.doubt), "   ")
        if finding.symptoms:
            yield from wrap(f"In all: {'; '.join(finding.symptoms)}.", "   ", style="dim")
        if finding.evidence:
            yield "", ""
            yield "   Evidence", "bold"
        for event in finding.evidence:
            yield from quoted(event)
        yield "", ""
        yield "   Next steps", "bold"
        for step in finding.next_steps:
            yield from wrap(step, "   - ")
        yield "", ""

    for warning in report.all_warnings:
        yield from wrap(warning, "Warning: ", style="bold yellow")
    yield from [("", "")] * bool(report.all_warnings)
    for number, finding in enumerate(report.findings[:MAX_FINDINGS], 1):
        yield from describe(number, finding)
    if more := report.findings[MAX_FINDINGS:]:
        remedy = "narrow the time with --since and --until, or use --format json"
        yield from wrap(f"{phrases.counted(len(more), 'more finding')}: {remedy}.")
    if not report.findings:
        yield from wrap(
            report.no_findings, style="bold green" if report.sees_all and not report.other_errors else "bold yellow"
        )
    if report.other_errors:
        yield from [("", "")] * (not report.findings)
        yield "Other errors, which no built-in rule knows", "bold"
        for group in report.other_errors[:MAX_OTHER_ERRORS]:
            marks = [phrases.times(group.lines), "new" * group.is_new, group.counter and f"counted as {group.counter}"]
            when = _period(report, group.example.time, group.last)
            yield from wrap(
                f"{', '.join(filter(None, marks))}; {when}; on {phrases.listed(group.hosts)}", "-  ", style="dim"
            )
            yield from quoted(group.example)
        if rest := report.other_errors[MAX_OTHER_ERRORS:]:
            yield from wrap(f"{phrases.counted(len(rest), 'more shape')}: use --format json.")
        yield "", ""
    if told := _changes(report):
        yield from [("", "")] * (not report.findings and not report.other_errors)
        yield "Changes", "bold"
        for line in told:
            yield from wrap(line, "-  ")
        yield "", ""
    yield from wrap(report.what_was_read)
    for sentence in _not_heard(report):
        yield from wrap(printable(sentence), "", "  ", style="yellow")
    for note in report.all_notes:
        yield from wrap(note, "Note: ", style="yellow")
    if report.wants_more_logs:
        yield "", ""
        yield "To gather the other hosts' logs", "bold"
        for step in gathering.STEPS:
            yield from wrap(step, "- ")


def _changes(report: Report) -> list[str]:
    """The latest changes, with the same one on many hosts as one line. Then what is still under way."""
    told = [
        f"{_period(report, same[0].time, same[0].time)}: {same[0].what} of the {spoken(same[0].daemon)} on "
        f"{phrases.listed(each.host.name for each in same)}"
        for same in rounds(report.changes)
    ]
    if earlier := len(told[:-_MAX_NAMED]):
        told[:-_MAX_NAMED] = [f"{earlier:,} earlier: use --format json."]
    for state in ("draining", "stopping"):
        if hosts := [host.name for host in report.hosts if state in map(host.condition, host.daemons)]:
            told.append(f"Still {state}: {phrases.listed(hosts)}")
    return told


def _period(report: Report, first: float, last: float) -> str:
    return f"{phrases.period(first, last, report.zone)} {phrases.zone_name(last, report.zone)}"


def _when(report: Report, finding: Finding) -> str:
    length = phrases.length(finding.period, report.now)
    if finding.ongoing:
        state = "ongoing at the logs' end," if report.began else "ongoing"
        return (
            f"{state} since {_period(report, finding.first, finding.first)}{f' (for {length})' * (finding.lasted >= 1)}"
        )
    return f"{_period(report, finding.first, finding.last)}{f' ({length})' * (finding.lasted >= 1)}, over"


def _in_pool(pool: str) -> str:
    return f" in the pool {printable(pool)}" if pool else ""


def _not_heard(report: Report) -> Iterator[str]:
    """The exporters that gave no answer, and those that were not asked."""
    for each in report.unanswered[:_MAX_NAMED]:
        yield f"The exporter on {each.host}{_in_pool(each.pool)} {each.why.rstrip('.')} ({each.url})."
    if more := len(report.unanswered[_MAX_NAMED:]):
        yield f"{phrases.counted(more, 'more exporter')} gave no answer: use --format json."
    if report.not_asked:
        troubled = report.unasked_in_trouble
        yield (
            f"Not asked: {phrases.counted(len(report.not_asked), 'host')}. Prometheus shows trouble on "
            f"{f'{len(troubled):,}' if troubled else 'none'} of them."
        )
        for host in troubled[:_MAX_NAMED]:
            yield f"- {host.host}{_in_pool(host.pool)}: {host.trouble}"
        if more := len(troubled[_MAX_NAMED:]):
            yield f"- {more:,} more: use --format json."
