"""What a host is to its pool, which decides how often its exporter probes, and what a failed probe means."""

from __future__ import annotations

from typing import NamedTuple

from exporter.model.host import Host


class Role(NamedTuple):
    manages: bool = False
    submits: bool = False
    works: bool = False
    collector_run: float | None = None  # This differs for each run of its collector, and is None while none runs.
    answered_at: float = 0.0  # Its logs last showed an answer from a collector then.

    @classmethod
    def of(cls, host: Host) -> Role:
        def has(daemon: str) -> bool:
            return daemon in host.logged and host.has(daemon)

        manages = host.is_manager and has("collector")
        run = host.started("collector") if manages and host.was_up("collector") else None
        # A schedd's answer may be a flocking target's, and a host behind a tunnel has no direct way to the collector.
        answers = (time for daemon, time in host.answered.items() if daemon != "schedd")
        is_direct = not host.is_tunnel
        return cls(manages, is_direct and has("schedd"), is_direct and has("startd"), run, max(answers, default=0.0))
