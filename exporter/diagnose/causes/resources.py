"""Hosts that are short of something, where no daemon died of it."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, incidents, total
from exporter.diagnose.causes import telling
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.phrases import times

SHORT_OF = {"disk": "disk space", "descriptors": "file descriptors", "memory": "memory"}


def short_of_resources(case: Case) -> Iterator[Finding]:
    for group in incidents(case.open(events.HOST_ERROR), lambda seen: (seen.host, seen.episode.reason)):
        (host, episode), often = group[0], times(total(group))
        if episode.reason in SHORT_OF:
            daemons = telling.daemons(each.episode.daemon for each in group)
            summary = f"On {host.name}, {daemons} ran short of {SHORT_OF[episode.reason]} {often}."
        else:
            summary = f"The clock on {host.name} jumped. A large jump makes the master restart all daemons."
        yield Finding(
            "host_resources",
            summary,
            Reach.DAEMON,
            episode.reason in SHORT_OF and case.goes_on(group),
            case.take(group),
            kind=episode.reason,
            host=host.name,
            daemon=episode.daemon,
        )
