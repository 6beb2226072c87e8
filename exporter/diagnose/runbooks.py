"""The next steps for each cause. docs/runbooks.md is built from the same file."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from exporter import yamlfile
from exporter.diagnose.finding import Finding


@cache
def _source() -> dict[str, yamlfile.Node]:
    path = Path(__file__).with_name("runbooks.yaml")
    return yamlfile.load(path.read_bytes(), path.name, trusted=True).mapping()


def gathering() -> list[str]:
    """How to collect a pool's logs while its collector is down."""
    return list(_source()["gather"].texts())


def next_steps(finding: Finding) -> list[str]:
    runbook = _source()["causes"].mapping()[finding.cause].mapping()
    special = runbook["kinds"].mapping()[finding.kind].mapping()["steps"].texts() if finding.kind else ()
    return [fill(step, finding.host, finding.daemon, finding.peer) for step in (*special, *runbook["steps"].texts())]


def fill(step: str, host: str = "", daemon: str = "", peer: str = "") -> str:
    """Names come from logs and folders, and the steps are pasted into shells, so only plain ones are filled in."""
    names = {
        "host": (host, "HOST"),
        "peer": (peer, "PEER"),
        "daemon": (daemon, "daemon"),
        "DAEMON": (daemon.upper(), "SUBSYS"),
    }
    for key, (name, stand_in) in names.items():
        plain = name.lower() != "unknown" and re.fullmatch(r"\w[\w.:-]*", name, re.ASCII)
        step = step.replace(f"{{{key}}}", name if plain else stand_in)
    return step
