"""The table of collectors. The findings decide its colours, so that it cannot contradict them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from exporter.diagnose.phrases import counted
from exporter.metrics.catalog import REACHABLE
from exporter.report.page.selection import Selection
from exporter.report.page.tone import Tone

_NO_COLLECTOR_ANSWERS = "collector_down"


@dataclass
class CollectorRow:
    name: str
    pool: str
    role: str
    pool_size: int  # So many of the pool's hosts were read.
    is_down: bool = False  # An ongoing finding says so.
    failing: set[str] = field(default_factory=set)
    lapsed: set[str] = field(default_factory=set)  # Their last attempt failed, and no finding says that this goes on.
    probes: int = 0
    answers: int = 0

    @property
    def tone(self) -> Tone:
        if self.is_down or self.failing:
            return Tone.BAD if self.is_down else Tone.WARN
        return Tone.GOOD if self.answers else Tone.PLAIN

    @property
    def state(self) -> str:
        if self.is_down:
            return "failing"
        if self.failing:
            return f"fails for {len(self.failing):,} of {counted(max(self.pool_size, len(self.failing)), 'host')}"
        return "answers" if self.answers else "failed earlier" if self.lapsed else "no failures"

    @property
    def probed(self) -> str:
        if not self.probes:
            return "not probed"
        return f"answers {self.answers:,} of {self.probes:,}" if self.answers else "does not answer"


def collector_rows(selection: Selection) -> list[CollectorRow]:
    ongoing = [each for each in selection.findings if each.ongoing]
    involved = {host for finding in ongoing for host in finding.hosts}
    down = {(each.pool, each.hosts[0].installation) for each in ongoing if each.cause.id == _NO_COLLECTOR_ANSWERS}
    sizes = Counter(pool for pool, _ in {(host.pool, host.name) for host in selection.hosts})
    rows: dict[tuple[str, str], CollectorRow] = {}

    def row_of(pool: str, installation: str, name: str, role: str) -> CollectorRow:
        row = rows.setdefault((pool, name), CollectorRow(name, pool, role, sizes[pool]))
        row.is_down |= role == "pool" and (pool, installation) in down
        return row

    for host in selection.hosts:
        for (_, name, role), reachable in host.samples.get(REACHABLE, {}).items():
            row = row_of(host.pool, host.installation, name, role)
            if not reachable:
                (row.failing if host in involved else row.lapsed).add(host.name)
    for probe in selection.probes:
        row = row_of(probe.pool, probe.installation, probe.collector, "pool")
        row.probes += 1
        row.answers += probe.connects and not probe.failing
        if probe.failing:
            row.failing.add(probe.host)
    return sorted(rows.values(), key=lambda row: (not row.is_down, not row.failing, row.role != "pool", row.name))
