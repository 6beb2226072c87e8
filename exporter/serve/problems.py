"""Faults that last a while: logged when they begin and when they end, not at every poll."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import NamedTuple

from exporter.hosts.places import cannot_read

FAILED = "failed"
REASONS = ("missing", "unreadable", "no_logs", "no_header", "stalled", "limit", FAILED)
log = logging.getLogger(__name__)


class Problem(NamedTuple):
    reason: str
    message: str


def unreadable(path: Path | str, error: OSError) -> dict[str, Problem]:
    return {str(path): Problem("unreadable", cannot_read(path, error))}


class Problems:
    def __init__(self) -> None:
        self.current: dict[str, Problem] = {}  # The key is a path. It is replaced and never changed.
        self.begun = 0

    def update(self, current: dict[str, Problem]) -> None:
        for path, problem in current.items():
            if path not in self.current or self.current[path].reason != problem.reason:
                if problem.reason != FAILED:  # That one has been logged with its traceback.
                    log.warning("%s", problem.message)
                self.begun += 1
        for path in self.current.keys() - current.keys():
            log.info("%s: the problem is over", path)
        self.current = current
