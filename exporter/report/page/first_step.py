"""The one step that the top of the page gives for a finding. Its command is always one of the finding's own."""

from __future__ import annotations

import re

from exporter.diagnose.finding import Finding
from exporter.metrics import catalog

# This runs to the end of the sentence that has the first command.
_TO_FIRST_COMMAND = re.compile(r"[^`]*`[^`]+`(?:`[^`]+`|[^`])*?(?:\.(?= [A-Z`])|$)")
_START_MASTER = "`systemctl start condor` (Windows: `net start condor`)"


def first_step(finding: Finding) -> str:
    steps = finding.next_steps
    if (start := _start_command(finding)) and any(start in step for step in steps):
        return f"On {finding.hosts[0].name.replace('`', '')}, start it with {start}."
    found = _TO_FIRST_COMMAND.match(" ".join(steps[:2]))
    return found[0] if found else "".join(steps[:1])


def _start_command(finding: Finding) -> str:
    """The steps cover a master that runs and one that does not. The host's state says which it is."""
    host, daemon = finding.hosts[0], finding.daemon
    if host.blind or finding.dead_machine or host.gauge(catalog.UP, daemon) != 0:
        return ""
    if host.gauge(catalog.UP, "master") == 0:
        return _START_MASTER
    # A daemon that failed would fail again, so there the search for the reason comes first.
    return "" if host.gauge(catalog.FAILED, daemon) else f"`condor_on -daemon {daemon}`"
