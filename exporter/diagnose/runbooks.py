"""The next steps for each cause. docs/runbooks.md is built from the same file."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from exporter import yamlfile


@cache
def _source() -> dict[str, yamlfile.Node]:
    path = Path(__file__).with_name("runbooks.yaml")
    return yamlfile.load(path.read_bytes(), path.name, trusted=True).mapping()


def causes() -> list[str]:
    return list(_source()["causes"].mapping())


def gathering() -> list[str]:
    """How to collect a pool's logs while its collector is down."""
    return [" ".join(step.split()) for step in _source()["gather"].texts()]


def next_steps(cause: str, host: str, daemon: str, peer: str) -> list[str]:
    """Names come from logs and folders, and the steps are pasted into shells, so only plain ones are filled in."""
    given = {"host": host, "daemon": daemon, "DAEMON": daemon.upper(), "peer": peer}
    filled = {
        key: value if re.fullmatch(r"\w[\w.:-]*", value, re.ASCII) else key.upper() for key, value in given.items()
    }
    steps = _source()["causes"].mapping()[cause].mapping()["steps"].texts()
    return [
        re.sub(r"\{(host|daemon|DAEMON|peer)\}", lambda name: filled[name[1]], " ".join(step.split())) for step in steps
    ]
