"""Which of a host's logs are read in a turn, and how long their starts and stops wait to be put in order."""

from __future__ import annotations

import math
from collections.abc import Iterable

from exporter.follow.files import BLOCK
from exporter.hosts.pipeline import HostPipeline
from exporter.model.ledger import Ledger
from exporter.parse.lognames import SHORT_LIVED
from exporter.serve.log import LiveLog

_TURN_BYTES = 8 * BLOCK
# Each turn looks at every log. Unless the turn grows with their number, catching up takes quadratic time.
_TURN_BYTES_A_LOG = 8192
_LEAST_CHARGE = 2048  # A short block costs time too.
_MAX_WAITING = 2000  # With more life cycle events than this, a log that is ahead waits for the others.
_FEW_WAITING = 16  # So few are applied out of order, rather than wait longer than `_MAX_ORDER_WAIT` for a busy log.
_MAX_ORDER_WAIT = 5.0
_PARTNER = {"schedd": "shadow", "shadow": "schedd"}


class ReadSchedule:
    def __init__(self, logs: dict[str, LiveLog]) -> None:
        self.cut_short = False  # The last turn ended with more to read.
        self._logs = logs
        self._behind_since = math.inf
        self._stuck: set[LiveLog] = set()  # These gave no block in this turn.

    def read_blocks(self, pipeline: HostPipeline, now: float) -> bool:
        """Read a block of each log in turn, so that a busy one starves no other. Return whether any was read."""
        queue = list(self._logs.values())
        allowance = max(_TURN_BYTES, _TURN_BYTES_A_LOG * len(queue))
        spent, check_at, limit = 0, 0, math.inf
        self.cut_short = False
        self._stuck.clear()
        for log in queue:
            if log.behind and self._is_ahead(log):
                queue.append(log)
                continue
            if spent >= check_at:  # The check walks all logs, so it is not made after each short block.
                limit = _horizon(self._logs.values()) if pipeline.ledger.waiting > _MAX_WAITING else math.inf
                check_at = spent + allowance // 16
            before = log.tail.bytes_read
            if log.time <= limit and log.read_block(pipeline, now):
                spent += max(_LEAST_CHARGE, log.tail.bytes_read - before)
                queue.append(log)
                self._logs[log.key] = self._logs.pop(log.key)  # It goes last in the next turn too.
                if spent + BLOCK > allowance:
                    self.cut_short = True
                    break
            else:
                self._stuck.add(log)
        self.cut_short |= bool(spent) and limit < math.inf
        return bool(spent)

    @property
    def shadows_read_to(self) -> float:
        """A hold's reason that is the log's last line is kept back, in case it has more lines."""
        shadows = (log for log in self._logs.values() if log.daemon == "shadow")
        return min((log.time for log in shadows if log.behind or log.state.stream.later_lines.held), default=math.inf)

    def _is_ahead(self, log: LiveLog) -> bool:
        """The SchedLog's holds are joined with the ShadowLog's reasons, so the two are read abreast."""
        other = _PARTNER.get(log.daemon)
        time = log.time
        return bool(other) and any(
            each.daemon == other and each not in self._stuck and each.behind and each.time < time
            for each in self._logs.values()
        )

    def horizon(self, ledger: Ledger, now: float, *, shown: bool) -> float:
        """Return the log time up to which starts and stops apply. They wait neither for ever nor in any number."""
        horizon, waiting = _horizon(self._logs.values()), ledger.waiting
        self._behind_since = min(self._behind_since, now) if shown and horizon < math.inf else math.inf
        impatient = now - self._behind_since > _MAX_ORDER_WAIT and waiting <= _FEW_WAITING
        return math.inf if impatient or waiting > 10 * _MAX_WAITING else horizon


def _horizon(logs: Iterable[LiveLog]) -> float:
    """Return the log time up to which every long-lived daemon's log has been read."""
    behind = (log for log in logs if log.daemon not in SHORT_LIVED and log.behind)
    return min((log.time for log in behind), default=math.inf)
