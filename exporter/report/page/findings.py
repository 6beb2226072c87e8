"""The list of findings: a row for each, and repeats under one heading."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from exporter.diagnose.finding import Finding


class Room(NamedTuple):
    """How much of each list is shown. The page states what it leaves out."""

    groups: int
    repeats: int  # So many findings of a group are shown in full.
    rows: int = 30


class FindingRow(NamedTuple):
    finding: Finding

    @property
    def is_down(self) -> bool:
        """Whether its daemon has been down all along, unlike one in a crash loop."""
        host, daemon = self.finding.culprit
        outages = host.outages if host else []
        return any(each.daemon == daemon and each.count == 1 and host and host.is_down_since(each) for each in outages)


class Repeats(NamedTuple):
    """Findings that would read alike. The worst comes first."""

    id: str
    rows: list[FindingRow]

    def has(self, finding_id: str) -> bool:
        return any(row.finding.id == finding_id for row in self.rows)

    def split(self, most: int, linked: str) -> tuple[list[FindingRow], list[FindingRow]]:
        """The rows to show in full, which always include the one that a link leads to, and the others."""
        rest = self.rows[most:]
        full = self.rows[:most] + [row for row in rest if row.finding.id == linked]
        return full, [row for row in rest if row.finding.id != linked]

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys(row.finding.hosts[0].name for row in self.rows))

    @property
    def first(self) -> float:
        return min(row.finding.first for row in self.rows)

    @property
    def last(self) -> float:
        return max(row.finding.last for row in self.rows)

    @property
    def longest(self) -> Finding:
        return max((row.finding for row in self.rows), key=lambda finding: finding.lasted)


def element_id(kind: str, *key: object) -> str:
    """An open page knows an element by this from one report to the next. No text of a log gets into it."""
    return f"{kind}-{sha256(ascii(key).encode()).hexdigest()[:10]}"


def grouped(findings: Iterable[Finding]) -> list[Repeats]:
    """Keeps the report's order, which has the worst first."""
    groups: dict[object, list[FindingRow]] = defaultdict(list)
    for finding in findings:
        alike = (
            finding.pool,
            finding.cause.id,
            bool(finding.culprit.host),
            finding.culprit.daemon,
            finding.gist,
            finding.ongoing,
        )
        groups[alike].append(FindingRow(finding))
    return [Repeats(element_id("repeats", key), rows) for key, rows in groups.items()]
