"""How the following stands at one moment, for the threads that diagnose beside it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from exporter.serve.host import LiveHost
from exporter.serve.host_table import HostTable
from exporter.serve.probe import ProbeResult
from exporter.serve.problems import Problem


class Reading(NamedTuple):
    table: HostTable
    hosts: list[LiveHost]
    probes: list[ProbeResult]
    problems: list[Problem]
    fault: str  # The counters are frozen for this reason.
    is_ready: bool

    def is_calm(self, now: float) -> bool:
        return not any(each.failing for each in self.probes) and all(
            replace(each.model, journal=each.state.journal).is_calm(now + each.stamps_ahead) for each in self.hosts
        )
