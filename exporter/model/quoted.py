"""Change each of the log lines that a host keeps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from exporter.events.event import Event
from exporter.model.episodes import Episode, Outage
from exporter.model.host import Host


def with_lines(host: Host, change: Callable[[Event], Event]) -> Host:
    def episode(old: Episode) -> Episode:
        first, last = change(old.first), change(old.last)
        return old if first is old.first and last is old.last else replace(old, first=first, last=last)

    def outage(old: Outage) -> Outage:
        return replace(
            old, stop=change(old.stop), back=old.back and change(old.back), unlike=list(map(change, old.unlike))
        )

    journal = replace(
        host.journal,
        episodes=list(map(episode, host.episodes)),
        outages=list(map(outage, host.outages)),
        other_errors={key: replace(each, first=change(each.first)) for key, each in host.journal.other_errors.items()},
    )
    return replace(
        host,
        journal=journal,
        standstills=[replace(each, line=each.line and change(each.line)) for each in host.standstills],
        suspicions=[replace(each, line=each.line and change(each.line)) for each in host.suspicions],
    )
