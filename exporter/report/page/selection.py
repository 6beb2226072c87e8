"""The part of a report that a visitor asked for: one pool, and in it the hosts of one name."""

from __future__ import annotations

from collections.abc import Iterable
from urllib.parse import urlencode

from exporter.diagnose.finding import Finding
from exporter.report.report import Report


class Selection:
    """Its lists cover the whole of the chosen pool. `shows` tells which of their hosts pass the filter."""

    def __init__(self, report: Report, pool: str = "", host_filter: str = "") -> None:
        parts = {each.pool: each for each in report.parts or [report]}
        self.pools = sorted(parts.keys() - {""})
        # Alerts name their pool in every link, also to an exporter that knows of no pools.
        self.pool, self.host_filter = pool if self.pools else "", host_filter
        if self.pool:
            report = parts.get(self.pool) or Report([], [], report.began, report.now, report.zone)
        self.report, self.hosts, self.findings, self.probes = report, report.hosts, report.findings, report.probes
        self.unanswered, self.not_asked = report.unanswered, report.not_asked
        self._matching = self._match(host_filter.lower().rstrip(".")) if host_filter else None

    @property
    def is_unknown_pool(self) -> bool:
        return bool(self.pool) and self.pool not in self.pools

    @property
    def matches_nothing(self) -> bool:
        return self._matching is not None and not self._matching

    @property
    def asked(self) -> int:
        return len(self.hosts) + len(self.unanswered)

    def shows(self, *names: str) -> bool:
        return self._matching is None or not self._matching.isdisjoint(names)

    def shown(self, findings: Iterable[Finding]) -> list[Finding]:
        return [each for each in findings if self.shows(*(host.name for host in each.hosts))]

    def link(self, host: str = "", pool: str | None = None, finding: str = "") -> str:
        """The address has only a query, so it works under any path."""
        wanted = {"pool": self.pool if pool is None else pool, "host": host, "finding": finding}
        return "?" + urlencode({key: value for key, value in wanted.items() if value}, errors="replace")

    def _match(self, wanted: str) -> set[str]:
        """A host's own name finds only that host, so that a link to ep1 does not show ep10 too."""
        views = {*self.hosts, *(host for finding in self.findings for host in finding.hosts)}
        names = {(host.name, spelling.lower()) for host in views for spelling in (host.name, host.full_name)}
        others = [each.host for each in self.unanswered] + [each.host for each in self.not_asked]
        names |= {(name, name.lower()) for name in others}
        return (
            {name for name, spelling in names if wanted in (spelling, spelling.partition(".")[0])}
            or {name for name, spelling in names if wanted in spelling}
            or {name for name, spelling in names if wanted.partition(".")[0] == spelling}
        )
