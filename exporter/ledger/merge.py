"""Put the events of several logs into time order."""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass, field

from exporter.classify.events import Event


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
            count = next((at for at, event in enumerate(queue) if event.time >= horizon), len(queue))
            ready.append(queue[:count])
            del queue[:count]
            if not queue:
                del self.waiting[log]
        return list(heapq.merge(*ready, key=lambda event: event.time))
