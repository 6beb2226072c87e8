"""The error lines that no rule knows, grouped across hosts and ranked for a report."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from exporter.events.event import Event
from exporter.events.families import SiteCount
from exporter.model.host import Host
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


def error_groups(hosts: list[Host], began: float, now: float) -> list[ErrorGroup]:
    """The frequent and the new come first."""
    shapes: dict[str, list[tuple[str, ErrorShape]]] = defaultdict(list)
    for host in hosts:
        for key, shape in host.journal.other_errors.items():
            shapes[key.partition(" ")[2]].append((host.name, shape))  # Many daemons log the same.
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
