"""The table of collectors. The model and the findings decide its colours, so that it cannot contradict them."""

from __future__ import annotations

from typing import NamedTuple

from exporter.diagnose.finding import Finding
from exporter.diagnose.phrases import counted
from exporter.model.collectors import Collector
from exporter.model.incidents import goes_on
from exporter.model.pool import Pool
from exporter.report.page.selection import Selection
from exporter.report.page.tone import Tone


class CollectorRow(NamedTuple):
    name: str
    pool: str
    role: str
    tone: Tone
    state: str
    probed: str
    failing: set[str]


def collector_rows(selection: Selection) -> list[CollectorRow]:
    ongoing = [each for each in selection.findings if each.ongoing]
    rows = (_row(pool, each, ongoing) for pool in selection.report.pools for each in pool.collectors.all)
    return sorted(
        rows, key=lambda row: (row.tone is not Tone.BAD, not row.tone.is_trouble, row.role != "pool", row.name)
    )


def _row(pool: Pool, collector: Collector, ongoing: list[Finding]) -> CollectorRow:
    reported = {one for finding in ongoing for one in finding.episodes}.intersection(collector.failures)
    failing = {one.host.name for one in reported if goes_on([one], pool.now)}
    failing |= {each.host for each in collector.probes if each.failing}
    answers = sum(each.connects and not each.failing for each in collector.probes)
    blamed = {each.culprit.daemon for each in ongoing if collector.host and each.culprit.host is collector.host}
    # Two collectors can share a machine, and only the one that fails is meant.
    is_away = pool.collectors.is_away(collector)
    if ("collector" in blamed and (failing or collector.is_read)) or (is_away and (blamed or failing)):
        tone, state = Tone.BAD, "failing"
    elif failing:
        tone, state = Tone.WARN, f"fails for {len(failing):,} of {counted(max(len(pool.hosts), len(failing)), 'host')}"
    elif is_away:
        tone, state = Tone.WARN, "is stopped"
    elif answers:
        tone, state = Tone.GOOD, "answers"
    else:
        has_failed = collector.failures or any(gap.stop.collector is collector for gap in pool.collectors.gaps)
        tone, state = Tone.PLAIN, "failed earlier" if has_failed else "no failures"
    probed = f"answers {answers:,} of {len(collector.probes):,}" if answers else "does not answer"
    return CollectorRow(
        min(collector.labels, default=collector.name or "unknown"),
        pool.hosts[0].pool,
        "pool" if collector in pool.collectors.pools_own else "other",
        tone,
        state,
        probed if collector.probes else "not probed",
        failing,
    )
