"""Move the times that a host's log lines gave, for logs that were read in the wrong time zone."""

from __future__ import annotations

from dataclasses import replace

from exporter.diagnose.case import HostView
from exporter.events.event import Event
from exporter.metrics import catalog
from exporter.model.episodes import Outage
from exporter.model.tallies import RunTimes

_LOG_TIMES = (catalog.START_TIME, catalog.CYCLE_END, catalog.LAST_FAILURE, catalog.LAST_SUCCESS)


def shifted(host: HostView, seconds: float) -> HostView:
    """Heartbeats stay as they are, because the file system gave them."""

    def line(event: Event) -> Event:
        return event._replace(time=event.time + seconds)

    def outage(old: Outage) -> Outage:
        return replace(
            old,
            stop=line(old.stop),
            last_stop=old.last_stop + seconds,
            back=old.back and line(old.back),
            earlier=[tuple(time + seconds for time in times) for times in old.earlier],
            unlike=[line(each) for each in old.unlike],
        )

    def runs(times: RunTimes) -> RunTimes:
        return {start + round(seconds): number for start, number in times.items()}

    journal = replace(
        host.journal,
        episodes=[replace(each, first=line(each.first), last=line(each.last)) for each in host.episodes],
        outages=[outage(each) for each in host.outages],
        runs={name: runs(times) for name, times in host.journal.runs.items()},
        other_errors={
            key: replace(each, first=line(each.first), last=each.last + seconds)
            for key, each in host.journal.other_errors.items()
        },
    )
    samples = {
        metric: {key: time + seconds for key, time in series.items()} if metric in _LOG_TIMES else series
        for metric, series in host.samples.items()
    }
    return replace(host, journal=journal, samples=samples, last_line=host.last_line and host.last_line + seconds)
