"""An attempt is one shadow's work on a job. The SchedLog and the ShadowLog tell of it; either can be missing."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import field

from exporter.jobs.steps import Step, What
from exporter.model.timers import MOMENT
from exporter.records import dataclass

_BEGINNINGS = (What.PARALLEL, What.ACCEPTED, What.REFUSED, What.RECONNECTING)
_STARTS = (What.STARTED, What.LOCAL, What.SCHEDULER)
_CLOSINGS = (What.CLOSED, What.SHADOW_DIED, What.EXITED)


@dataclass(slots=True, eq=False)
class Attempt:
    worker: str = ""  # The schedd names this one.
    start: Step | None = None
    told: list[Step] = field(default_factory=list)  # These are the shadow's own lines.
    close: Step | None = None
    hold: Step | None = None  # The schedd's hold ended it.

    @property
    def steps(self) -> list[Step]:
        return list(filter(None, (self.start, *self.told, self.close)))

    @property
    def opening(self) -> str:
        return self.told[0].what if self.told else ""

    @property
    def awaits_shadow(self) -> bool:
        return bool(self.start) and not self.told and not self.close


class Timeline:
    """One job's attempts, and the schedd's other steps between them, in order."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self.entries: list[Attempt | Step] = []
        self._current = Attempt()
        self._offered = ""
        of_schedd, of_shadow = deque[Step](), deque[Step]()
        for step in steps:
            is_the_shadows = step.daemon == "shadow" or step.what in _BEGINNINGS
            (of_shadow if is_the_shadows else of_schedd).append(step)
        while of_schedd or of_shadow:
            if of_schedd and (not of_shadow or self._comes_first(of_schedd[0], of_shadow[0])):
                self._take_schedds(of_schedd.popleft())
            else:
                self._take_shadows(of_shadow.popleft())

    def _comes_first(self, schedds: Step, shadows: Step) -> bool:
        """Within one second, the schedd starts a shadow, the shadow speaks, and the schedd hears of its end."""
        if schedds.time != shadows.time:
            return schedds.time < shadows.time
        current = self._current
        if current.awaits_shadow:
            return False
        is_idle = not current.steps or current.close is not None
        return shadows.what in _BEGINNINGS or (is_idle and schedds.what in _STARTS)

    def _begin(self) -> Attempt:
        self._current = Attempt()
        self.entries.append(self._current)
        return self._current

    def _take_shadows(self, step: Step) -> None:
        current = self._current
        is_another_node = current.opening == What.PARALLEL and step.what == What.ACCEPTED
        is_new = step.what in (What.PARALLEL, What.ACCEPTED, What.REFUSED) and not is_another_node
        if not current.steps or (is_new and not current.awaits_shadow):
            current = self._begin()
        current.told.append(step)

    def _take_schedds(self, step: Step) -> None:
        current, what = self._current, step.what
        if what == What.OFFERED:
            self._offered = step.peer
        elif what in _STARTS:
            # The shadow can be quicker to log its beginning than the schedd is.
            is_late = current.opening in _BEGINNINGS and step.time - current.told[0].time <= MOMENT
            if not is_late or current.start or current.close:
                current = self._begin()
            current.start, current.worker, self._offered = step, step.peer or self._offered, ""
        elif what in _CLOSINGS:
            if not current.steps or (current.close and step.time - current.close.time > 6 * MOMENT):
                current = self._begin()
            current.close = current.close or step  # A shadow that asked for more work can report its end twice.
        elif what == What.UNCLAIMED:
            if current.steps and step.time - current.steps[-1].time <= MOMENT:
                current.worker = current.worker or step.peer
        else:
            ends_it = what == What.HELD_AFTER_RUN or (what == What.HELD and not current.close)
            if ends_it and current.steps and not current.hold:
                current.hold = step
            self.entries.append(step)
