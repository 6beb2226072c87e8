"""The error lines that no rule knows or no finding tells, grouped across hosts and ranked for a report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from exporter.diagnose.finding import Finding
from exporter.events.event import Event
from exporter.events.families import SiteCount
from exporter.events.lifecycle import Crash, FatalError, GaveUp
from exporter.model.host import Host, HostEpisode
from exporter.model.tallies import ErrorShape

_NEW_FOR = 3600.0
_WEIGHT_OF_NEW = 100  # A line that has just begun to appear ranks with an old one that is so many times as frequent.


class ErrorGroup(NamedTuple):
    example: Event  # This is the first of its lines.
    lines: int
    hosts: list[str]
    last: float
    is_recent: bool  # It may still be going on.
    is_new: bool  # It first appeared within the last hour, in logs that go further back.

    @property
    def counter(self) -> str:
        """The name of the site's counter that counts these lines, if one does."""
        return self.example.fact.name if isinstance(self.example.fact, SiteCount) else ""


def error_groups(hosts: list[Host], findings: list[Finding], began: float, now: float) -> list[ErrorGroup]:
    """The frequent and the new come first."""
    shapes: dict[str, list[tuple[str, ErrorShape]]] = defaultdict(list)
    for host in hosts:
        for key, shape in host.journal.other_errors.items():
            shapes[key.partition(" ")[2]].append((host.name, shape))  # Many daemons log the same.
    for host, episode in _untold_crashes(hosts, findings, began):
        shapes[str(episode.fact.likeness)].append(
            (host.name, ErrorShape(episode.first, episode.last.time, episode.count))
        )
    groups = []
    for found in shapes.values():
        example = min((shape.first for _, shape in found), key=lambda event: (event.time, event.origin))
        names = list(dict.fromkeys(name for name, _ in sorted(found, key=lambda each: -each[1].count)))
        count, last = sum(shape.count for _, shape in found), max(shape.last for _, shape in found)
        groups.append(
            ErrorGroup(
                example, count, names, last, last >= now - hosts[0].timers.gap, began < now - _NEW_FOR <= example.time
            )
        )
    return sorted(
        groups, key=lambda each: (-each.lines * (_WEIGHT_OF_NEW if each.is_new else 1), -each.last, each.example.text)
    )


def _untold_crashes(hosts: list[Host], findings: list[Finding], began: float) -> Iterator[HostEpisode]:
    """The crashes of which no finding quotes one, such as a forked worker's, or one in the course of a stop."""
    quoted = [(finding, line) for finding in findings for line in finding.evidence]
    places = {(line.origin.file, line.line, line.text) for _, line in quoted}
    told = {(host, _sort_of(line)) for each, line in quoted if isinstance(line.fact, Crash) for host in each.hosts}
    for host in hosts:
        for each in host.episodes:
            if isinstance(each.fact, Crash) and each.kind is not GaveUp and each.last.time >= began:
                is_quoted = any((line.origin.file, line.line, line.text) in places for line in (each.first, each.last))
                if not is_quoted and (host, _sort_of(each.first)) not in told:
                    yield HostEpisode(host, each)


def _sort_of(crash: Event) -> tuple[object, ...]:
    """A signal and its stack dump are one crash."""
    return crash.origin.daemon, crash.fact.likeness if isinstance(crash.fact, FatalError) else None
