"""The timers of a host that HTCondor cannot be asked about, from the rhythm of its logs.

A rhythm only ever lengthens a wait, so no burst can make one too short.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import field, replace

from exporter.model.timers import MOMENT, Timers
from exporter.records import dataclass

UPDATING = ("master", "startd", "schedd")  # The negotiator also fails in each cycle.
_STOCK = Timers()
_ALIKE = 2 * MOMENT  # A timer is set anew when its work is done, so its pauses differ a little.
_SLOWEST = 1500.0  # Failures that are further apart may be those of a restart from cron.
_SLOWEST_TOUCH = 7200.0
_UNSEEN_TOUCH = 600.0  # Until a daemon of the host has shown its pace, it may be as slow as this.
_STAMP_EARLY = 2.0  # A line's stamp is cut off at the second.


@dataclass
class Rhythm:
    last: float = 0.0
    pause: float = 0.0  # This is the time between the last two beats.
    interval: float = 0.0  # Two pauses in a row have had this length.
    is_firm: bool = False  # A longer pause is a missed beat, until the daemon has read its configuration again.

    def beat(self, time: float, together: float, slowest: float, usual: float = math.inf) -> bool:
        """Beats within `together` are one. The `usual` pause need not come twice. True means a new interval."""
        pause = time - self.last
        if 0 <= pause < together:
            return False
        is_regular = 0 < pause <= slowest and min(abs(pause - usual), abs(pause - self.pause)) <= _ALIKE
        self.last, self.pause = time, pause if pause <= slowest else 0.0
        if not is_regular or (self.is_firm and pause > self.interval + _ALIKE):
            return False
        self.interval = round(pause)
        return True

    def interrupt(self) -> None:
        self.last = self.pause = 0.0


@dataclass
class Rhythms:
    """Each key is a daemon."""

    updates: dict[str, Rhythm] = field(default_factory=dict)
    touches: dict[str, Rhythm] = field(default_factory=dict)
    cycles: Rhythm = field(default_factory=Rhythm)

    def update_failed(self, daemon: str, time: float) -> float:
        """The result is the daemon's interval if this failure has changed it, and otherwise 0."""
        rhythm = self.updates.get(daemon) or self.updates.setdefault(daemon, Rhythm())
        before = rhythm.interval
        if not rhythm.beat(time, 2 * _STOCK.connecting, _SLOWEST):
            return 0.0
        rhythm.is_firm = rhythm.interval >= _STOCK.update_interval - _ALIKE  # A job's changes cause faster ones.
        return rhythm.interval if rhythm.interval != before else 0.0

    def update_taken(self, daemon: str) -> None:
        if daemon in self.updates:
            self.updates[daemon].interrupt()

    def cycle_ended(self, began: float, seconds: float) -> bool:
        """Whether the timers may have changed. A slow cycle delays the next, which says nothing of them."""
        if seconds > _STOCK.connecting:
            self.cycles.interrupt()
            return False
        before = self.cycles.interval
        is_regular = self.cycles.beat(began, MOMENT, _SLOWEST)
        return is_regular and max(before, self.cycles.interval) > _STOCK.negotiator_interval

    def touched(self, daemon: str, time: float, last_line: float) -> None:
        """Only touches with no line between them show the pace, since a line can hide one."""
        rhythm = self.touches.get(daemon) or self.touches.setdefault(daemon, Rhythm())
        if last_line + _STAMP_EARLY >= rhythm.last:
            rhythm.interrupt()
        known = rhythm.interval
        if time > last_line + _STAMP_EARLY and rhythm.beat(time, MOMENT, _SLOWEST_TOUCH, _STOCK.touch_log_interval):
            rhythm.is_firm = abs(rhythm.interval - known) <= _ALIKE  # One pause may have ended with a `chmod`.

    def doubt(self, daemon: str) -> None:
        """The daemon has read its configuration."""
        for rhythm in filter(None, (self.updates.get(daemon), self.touches.get(daemon))):
            rhythm.is_firm = False

    def timers(self, given: Timers, touching: Collection[str], *, with_updates: bool) -> Timers:
        """`touching` are the daemons whose touches can be seen."""
        update = max((each.interval for each in self.updates.values() if with_updates), default=0.0)
        paces = {daemon: each.interval for daemon, each in self.touches.items() if each.interval}
        usual = min(paces.values(), default=_UNSEEN_TOUCH)
        return replace(
            given,
            update_interval=_unless_stock(update, given.update_interval),
            negotiator_interval=_unless_stock(self.cycles.interval, given.negotiator_interval),
        ).with_touches({each: _unless_stock(paces.get(each, usual), given.touch_log_interval) for each in touching})


def _unless_stock(seen: float, stock: float) -> float:
    """The stock waits have room for a timer that is somewhat late."""
    return seen if seen > stock + _STOCK.connecting else stock
