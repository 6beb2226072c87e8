"""A collector that only the probe misses. When packets vanish, the logs stay silent for a quarter of an hour."""

from __future__ import annotations

import re
from collections.abc import Iterator

from exporter.diagnose.case import Case
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import listed


def failing_probes(case: Case, *, spare: bool) -> Iterator[Finding]:
    """Explain failed probes of some collectors, or of all, unless the logs have done that already."""
    dead = [collector for collector, connects in case.probes.items() if not connects]
    explained = any(finding.ongoing and finding.cause.explains_probe for finding in case.findings)
    if not dead or explained or spare != (len(dead) < len(case.probes)):
        return
    yield Finding(
        f"The exporter's last connection to {listed(dead)} did not open. No log shows a failed update yet, which can "
        "take 20 minutes when packets vanish.",
        Impact.SOME if spare else Impact.POOL,
        True,
        at=[host for host in case.hosts if host.runs("schedd")][:1] or case.hosts[:1],
        doubt="The manager may be off, or only the way from this machine to it cut.",
        until=case.now,
        host=re.sub(r":\d+$", "", dead[0]).strip("[]"),
        peer=dead[0],
    )
