"""The list of findings: a row for each, and repeats under one heading."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from exporter.diagnose.finding import Finding
from exporter.metrics import catalog


class FindingRow(NamedTuple):
    id: str
    finding: Finding
    lasted: float

    @property
    def daemon(self) -> str:
        return daemon_at_fault(self.finding)

    @property
    def is_down(self) -> bool:
        """Whether its daemon has been down all along, unlike one in a crash loop."""
        host, daemon = self.finding.hosts[0], self.finding.daemon
        once = any(each.daemon == daemon and each.count == 1 and not each.back for each in host.outages)
        return once and host.gauge(catalog.UP, daemon) == 0


class Repeats(NamedTuple):
    """Findings that would read alike. The worst comes first."""

    id: str
    rows: list[FindingRow]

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
    def longest(self) -> float:
        return max(row.lasted for row in self.rows)


def daemon_at_fault(finding: Finding) -> str:
    """It is '' where the finding is about a collector that its first host only tried to reach."""
    host, daemon = finding.hosts[0], finding.daemon
    is_elsewhere = host.logged and daemon not in host.logged and host.gauge(catalog.UP, daemon) is None
    return "" if daemon == "collector" and (is_elsewhere or finding.cause.id == "host_cut_off") else daemon


def element_id(kind: str, *key: object) -> str:
    """An open page knows an element by this from one report to the next. No text of a log gets into it."""
    return f"{kind}-{sha256(ascii(key).encode()).hexdigest()[:10]}"


def grouped(findings: Iterable[Finding], now: float) -> list[Repeats]:
    """Keeps the report's order, which has the worst first."""
    findings = list(findings)
    ids, earlier = {}, Counter[object]()
    # A finding's times shift as evidence comes in, so its id counts the like ones before it instead.
    for finding in sorted(findings, key=lambda each: each.first):
        host = finding.hosts[0]
        place = (finding.pool, finding.cause.id, finding.daemon, host.name, host.installation)
        ids[id(finding)] = element_id("finding", *place, earlier[place])
        earlier[place] += 1
    groups: dict[object, list[FindingRow]] = defaultdict(list)
    for finding in findings:
        alike = (finding.pool, finding.cause.id, daemon_at_fault(finding), finding.gist, finding.ongoing)
        groups[alike].append(FindingRow(ids[id(finding)], finding, finding.lasted(now)))
    return [Repeats(element_id("repeats", key), rows) for key, rows in groups.items()]
