"""The verdicts on a pool's workers, from the access points where their logs are read, and else from the workers'."""

from __future__ import annotations

from collections.abc import Sequence

from exporter.model.host import Host
from exporter.model.runs.spells import Suspicion
from exporter.model.runs.starters import compare, own_faults
from exporter.model.timers import Timers


def suspicions_of(hosts: Sequence[Host], timers: Timers, now: float) -> dict[Suspicion, Host | None]:
    """Each verdict, with the access point that came to it."""
    found: dict[Suspicion, Host | None] = {each: host for host in hosts for each in host.suspicions}
    runs = {host.full_name.lower(): host.starter_runs for host in hosts if host.starter_runs}
    if any(host.journal.runs.get("shadow") for host in hosts):
        # A worker's logs can still show a fault of its own, where the access point sees only that jobs come back.
        return found | {each: None for name in runs for each in own_faults(name, runs[name], timers, now)}
    if any(run.problem for each in runs.values() for run in each):
        found |= dict.fromkeys(compare(runs, timers, now))
    return found
