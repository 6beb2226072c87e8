"""What a host is to its pool, which decides how often its exporter probes, and what a failed probe means."""

from __future__ import annotations

from typing import NamedTuple

from exporter.model.ledger import Ledger


class Role(NamedTuple):
    manages: bool = False
    submits: bool = False
    works: bool = False
    collector_run: float | None = None  # This differs for each run of its collector, and is None while none runs.
    answered_at: float = 0.0  # Its logs last showed an answer from a collector then.

    @classmethod
    def of(cls, ledger: Ledger, now: float) -> Role:
        daemons = ledger.daemons

        def has(daemon: str) -> bool:
            return daemon in ledger.logged and not daemons.status(daemon, now).left_over

        manages, run = ledger.is_manager and has("collector"), None
        if manages and daemons.status("collector", now).up:
            starts = daemons.records["collector"].starts
            run = starts[-1].time if starts else 0.0
        # A schedd's answer may be a flocking target's, and a host behind a tunnel has no direct way to the collector.
        answers = (time for daemon, time in ledger.collectors.state.last_success.items() if daemon != "schedd")
        is_direct = not ledger.is_tunnel
        return cls(manages, is_direct and has("schedd"), is_direct and has("startd"), run, max(answers, default=0.0))
