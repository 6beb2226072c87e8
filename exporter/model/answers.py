"""Whether a collector answered. Only a negotiator logs that, in each cycle."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from exporter.model.episodes import Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.timers import Timers


class Answers:
    def __init__(self, hosts: Iterable[Host], timers: Timers) -> None:
        self.timers = timers
        self._answers = [HostEpisode(host, each) for host in hosts for each in host.episodes if each.gave_ads]

    def came(self, start: float, end: float, hosts: Collection[Host] | None = None) -> bool:
        """Whether a negotiator got its ads in that time, on one of these hosts if any are given."""
        return any((hosts is None or host in hosts) and self._has_one(each, start, end) for host, each in self._answers)

    def came_around(self, start: float, end: float) -> bool:
        return self.came(start - self.timers.cycle_due, end + self.timers.cycle_due)

    @property
    def latest(self) -> Episode | None:
        return max((each for _, each in self._answers), key=lambda each: each.last.time, default=None)

    def _has_one(self, answers: Episode, start: float, end: float) -> bool:
        first, last = answers.first.time, answers.last.time
        # A short time can fall between two cycles.
        is_long = end - start > min(self.timers.cycle_due, answers.pause + 1)
        return first < end and start < last and (is_long or start < first or last < end)
