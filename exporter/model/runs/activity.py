"""When an access point had no job running, and when it had jobs that got no slot. Both together are a standstill."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import field

from exporter.events.event import Event
from exporter.events.notes import JobsWaiting, RunEnded
from exporter.model.period import Period
from exporter.model.timers import Timers
from exporter.records import dataclass

_KEPT = 20  # So many past stretches of either kind are remembered.


@dataclass(eq=False)
class Wait:
    """In every cycle between these two lines, some of the schedd's jobs got no slot."""

    first: Event
    last: Event
    pause: float = 0.0  # This is the time between the last line and the one before it, which may be a cycle.

    @property
    def limit(self) -> str:
        return self.first.fact.limit if isinstance(self.first.fact, JobsWaiting) else ""


@dataclass(frozen=True, eq=False)
class Standstill:
    period: Period
    limit: str = ""  # This setting of the schedd's own is the reason. Without one, the pool gave no slot.
    line: Event | None = None


@dataclass
class ActivityState:
    is_busy: bool = False
    idle_since: float = 0.0  # This is 0 while the ShadowLog has shown no run.
    idle: list[Period] = field(default_factory=list)
    disconnected: dict[str, float] = field(default_factory=dict)  # These runs are open, and may well be dead.
    waits: list[Wait] = field(default_factory=list)


class Activity:
    """The SchedLog and the ShadowLog are read apart, so each keeps its own stretches, and `standstills` joins them."""

    def __init__(self, state: ActivityState, timers: Timers) -> None:
        self._state, self.timers = state, timers

    def follow(self, event: Event, open_runs: Collection[str]) -> bool:
        """A shadow has logged this, and these runs are open after it. True means that some are, and none is cut off."""
        state, lost = self._state, self._state.disconnected
        if type(event.fact) is RunEnded and event.fact.how == "disconnected" and event.job in open_runs:
            lost[event.job] = event.time
        elif lost:
            lost.pop(event.job, None)
        is_busy = len(open_runs) > len(lost)
        if is_busy and not state.is_busy and event.time - state.idle_since >= self.timers.starving:
            state.idle = [*state.idle[1 - _KEPT :], Period(state.idle_since, event.time)]
        elif not is_busy:
            state.idle_since = event.time
        state.is_busy = is_busy
        return is_busy and not lost

    def forget(self, job: str) -> None:
        self._state.disconnected.pop(job, None)

    def ran_unseen(self) -> None:
        """A run has ended whose beginning was not read, so it ran through all that seemed idle."""
        self._state.idle = []

    def waited(self, event: Event, waiting: JobsWaiting) -> None:
        waits, timers = self._state.waits, self.timers
        pause = abs(event.time - waits[-1].last.time) if waits else 0.0
        if waits and waits[-1].limit == waiting.limit and pause <= self._patience(waits[-1]):
            # Each owner has a line of its own in a cycle, and the short pauses between those are no rhythm.
            waits[-1].last, waits[-1].pause = event, pause if pause >= timers.aftermath else waits[-1].pause
        else:
            long = (each for each in waits[1 - _KEPT :] if each.last.time - each.first.time >= timers.starving)
            self._state.waits = [*long, Wait(event, event, pause if pause <= timers.classad_lifetime else 0.0)]

    def _patience(self, wait: Wait) -> float:
        """A large pool's cycles can be many minutes apart."""
        return max(self.timers.update_due, self.timers.answer_due(wait.pause))

    def idle_times(self, touched: float, now: float) -> list[Period]:
        """Shadows touch their log while they run, which `touched` has if the log is followed where it is written.

        That shows runs whose beginning was not read, and those whose end was never logged.
        """
        state, timers = self._state, self.timers
        if touched and not (state.disconnected and not state.is_busy):
            is_busy = state.is_busy or touched > state.idle_since + timers.restart
            since = None if is_busy and now - touched <= timers.silent_after("shadow") else touched
        else:
            since = None if state.is_busy else state.idle_since
        return state.idle if since is None else [*state.idle, Period(since, since, ongoing=True)]

    def standstills(self, idle: list[Period], now: float, *, may_go_on: bool) -> list[Standstill]:
        """Those that were long, and the one that goes on. `now` is as far as the host's logs reach."""
        found = []
        for wait in self._state.waits:
            for each in idle:
                first, last = max(wait.first.time, each.first), min(wait.last.time, each.end(now))
                is_latest = may_go_on and each.ongoing and wait is self._state.waits[-1]
                goes_on = is_latest and now - last <= self._patience(wait)
                if last - first >= (0 if goes_on else self.timers.starving):
                    line = next((line for line in (wait.last, wait.first) if first <= line.time <= last), None)
                    found.append(Standstill(Period(first, last, goes_on), wait.limit, line))
        return found
