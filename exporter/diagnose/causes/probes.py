"""A collector that only the probe misses. When packets vanish, the logs stay silent for a quarter of an hour."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose.case import Case
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.phrases import listed

_EXPLAINED_BY = ("collector_down", "backup_collector_down", "host_cut_off", "collector_name_unknown")


def failing(case: Case, probes: dict[str, bool], found: list[Finding]) -> Iterator[Finding]:
    dead = [collector for collector, connects in probes.items() if not connects]
    if not dead or any(finding.ongoing and finding.cause in _EXPLAINED_BY for finding in found):
        return
    spare = len(dead) < len(probes)
    yield Finding(
        "backup_collector_down" if spare else "collector_down",
        f"The exporter's last connection to {listed(dead)} did not open. No log shows a failed update yet, which can "
        "take 20 minutes when packets vanish.",
        Reach.SOME if spare else Reach.POOL,
        True,
        at=[host for host in case.hosts if host.runs("schedd")][:1] or case.hosts[:1],
        doubt="The manager may be off, or only the way from this machine to it cut.",
        until=case.now,
        kind="" if spare else "unseen",
        host=dead[0].removesuffix(":9618"),
        peer=dead[0],
    )
