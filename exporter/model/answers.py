"""Whether a collector answered. Only a negotiator logs that, in each cycle."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from exporter.model.bytime import ByTime
from exporter.model.episodes import Episode
from exporter.model.host import Host, HostEpisode
from exporter.model.timers import Timers


class Answers:
    def __init__(self, hosts: Sequence[Host], timers: Timers) -> None:
        self.timers = timers
        answers = [HostEpisode(host, each) for host in hosts for each in host.episodes if each.gave_ads]
        self._answers = ByTime(answers, lambda one: (one.episode.first.time, one.episode.last.time))
        self.latest = max((each for _, each in answers), key=lambda each: each.last.time, default=None)
        self.are_logged = any("negotiator" in host.logged for host in hosts)

    def came(self, start: float, end: float, hosts: Collection[Host] | None = None) -> bool:
        """Whether a negotiator got its ads in that time, on one of these hosts if any are given."""
        near = self._answers.during(start, end)
        return any((hosts is None or host in hosts) and self._has_one(each, start, end) for host, each in near)

    def came_around(self, start: float, end: float) -> bool:
        return self.came(start - self.timers.cycle_due, end + self.timers.cycle_due)

    def _has_one(self, answers: Episode, start: float, end: float) -> bool:
        first, last = answers.first.time, answers.last.time
        # A short time can fall between two cycles.
        is_long = end - start > min(self.timers.cycle_due, answers.pause + 1)
        return first < end and start < last and (is_long or start < first or last < end)
