"""Whether the touches of a daemon's log show that it lives. A `chmod` or a `chown` looks like one touch."""

from __future__ import annotations

from exporter.model.timers import Timers
from exporter.records import dataclass


@dataclass
class Pulse:
    touched: float = 0.0  # The log was last written or touched then.
    alive: float = 0.0  # This is the latest touch that can be trusted.
    _last_line: float = 0.0
    _was_silent: bool = False

    def feel(self, daemon: str, touched: float, last_line: float, now: float, timers: Timers) -> None:
        """A daemon that was seen silent is back with a new line, or with two touches at its own pace."""
        if touched:
            at_its_pace = timers.touch_interval(daemon) / 2 <= touched - self.touched <= timers.silent_after(daemon)
            if not self._was_silent or at_its_pace or last_line != self._last_line:
                self.alive = touched
            self.touched, self._last_line = touched, last_line
            self._was_silent = now - self.alive > timers.silent_after(daemon)
