"""Put the events of several logs into time order."""

from __future__ import annotations

import heapq
import math
from dataclasses import field
from operator import itemgetter

from exporter.events.event import Event
from exporter.records import dataclass

SET_BACK = 120.0  # A log whose time goes back by more than this many seconds had its clock set.
_WRONG_CLOCK = 2 * 86400.0  # A clock in the wrong zone, or one that has drifted, is off by less.


@dataclass
class TimeMerge:
    """Each log's own order is kept, even where its clock went back."""

    waiting: dict[str, list[Event]] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(map(len, self.waiting.values()))

    def add(self, event: Event) -> None:
        self.waiting.setdefault(event.origin.log, []).append(event)

    def release(self, horizon: float = math.inf) -> list[Event]:
        """The events before `horizon`, the time up to which every log has been read."""
        ready = []
        for log, queue in list(self.waiting.items()):
            places = _places(queue)
            count = next((at for at, place in enumerate(places) if place >= horizon), len(queue))
            ready.append(list(zip(places, queue[:count], strict=False)))
            del queue[:count]
            if not queue:
                del self.waiting[log]
        return [event for _, event in heapq.merge(*ready, key=itemgetter(0))]


def _places(queue: list[Event]) -> list[float]:
    """The times by which a log's events are merged. Those before its clock was set back must not wait for their own."""
    places = [event.time for event in queue]
    set_to = math.inf
    for at in range(len(queue) - 2, -1, -1):
        if SET_BACK < queue[at].time - queue[at + 1].time < _WRONG_CLOCK:
            set_to = places[at + 1]
        places[at] = min(places[at], set_to)
    return places
