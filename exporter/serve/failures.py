"""What is kept of a host whose turn raised an exception, and when it is tried again.

The host object is dropped, because it may have stopped halfway through a change. A retry builds a new one from the last
consistent state, as a restart would, and the old series are shown until the new ones have caught up.
"""

from __future__ import annotations

import logging
import traceback
from dataclasses import field

from exporter.hosts.places import HostKey, Place
from exporter.metrics import catalog
from exporter.metrics.exposition import Part
from exporter.records import dataclass
from exporter.serve.host import ReadTotals
from exporter.serve.problems import FAILED, Problem, Problems
from exporter.serve.role import Role

_LONGEST_BACK_OFF = 60.0
_PERSISTENT = 6  # This many failures in a row take about half a minute.
_PROBATION = 60.0  # A host that fails again within this many seconds of its recovery has not really recovered.
log = logging.getLogger(__name__)


@dataclass(eq=False)
class HostFailure:
    host: HostKey
    places: list[Place]
    saved: str  # The last consistent state, as JSON.
    count_from: float  # In a log that the saved state lacks, earlier lines are history.
    shown: Part | None = None
    role: Role = field(default_factory=Role)
    totals: ReadTotals = field(default_factory=ReadTotals)
    problems: Problems = field(default_factory=Problems)
    count: int = 0
    cause: str = ""
    retry_at: float = 0.0
    recovered_at: float = 0.0
    _logged: set[tuple[str, str, int | None]] = field(default_factory=set)

    @property
    def problem(self) -> Problem:
        # The exception's text stays out, because it may quote a log line and the status page shows this.
        return Problem(FAILED, f"reading {self.host.name} failed because of a bug ({self.cause}), and is tried again; "
                               "please report it with the traceback from the exporter's log")  # fmt: skip

    @property
    def is_persistent(self) -> bool:
        return self.count >= _PERSISTENT

    def note(self, error: Exception, now: float) -> None:
        """Put off the next try, and log the traceback unless this fault has been logged already."""
        self.retry_at = now + min(2.0 ** min(self.count, 16), _LONGEST_BACK_OFF)
        self.count, self.cause, self.recovered_at = self.count + 1, type(error).__name__, 0.0
        frame = traceback.extract_tb(error.__traceback__)[-1]
        if (fault := (self.cause, frame.filename, frame.lineno)) not in self._logged:
            self._logged.add(fault)
            log.error("%s", self.problem.message, exc_info=error)

    def is_due(self, now: float) -> bool:
        return not 0 < self.retry_at - now <= _LONGEST_BACK_OFF

    def is_over(self, now: float) -> bool:
        return bool(self.recovered_at) and abs(now - self.recovered_at) > _PROBATION


def without_heartbeats(part: Part) -> Part:
    """Return a host's series for the time that it is not read, when an old heartbeat would pass for a hang."""
    return Part(part.common, {key: series for key, series in part.samples.items() if key != catalog.HEARTBEAT}, part)
