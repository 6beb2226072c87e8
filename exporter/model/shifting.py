"""Move all of a host's times, for one whose clock or time zone is not ours."""

from __future__ import annotations

from dataclasses import replace

from exporter.events.event import Event
from exporter.model.episodes import Outage
from exporter.model.host import DaemonStatus, Host
from exporter.model.period import Period
from exporter.model.quoted import with_lines
from exporter.model.tallies import RunTimes


def shifted(host: Host, seconds: float) -> Host:
    if not seconds:
        return host

    def moved(time: float) -> float:
        return time and time + seconds

    def daemon(old: DaemonStatus) -> DaemonStatus:
        started, touched, alive, last_line = map(moved, (old.started, old.touched, old.alive, old.last_line))
        return replace(old, started=started, touched=touched, alive=alive, last_line=last_line)

    def line(event: Event) -> Event:
        return event._replace(time=event.time + seconds)

    def period(old: Period) -> Period:
        return old._replace(first=moved(old.first), last=moved(old.last))

    def outage(old: Outage) -> Outage:
        return replace(
            old,
            last_stop=old.last_stop + seconds,
            earlier=[tuple(time + seconds for time in times) for times in old.earlier],
            last_alive=moved(old.last_alive),
        )

    def runs(times: RunTimes) -> RunTimes:
        return {start + round(seconds): number for start, number in times.items()}

    host = with_lines(host, line)
    journal = replace(
        host.journal,
        outages=[outage(each) for each in host.outages],
        runs={name: runs(times) for name, times in host.journal.runs.items()},
        other_errors={key: replace(each, last=each.last + seconds) for key, each in host.journal.other_errors.items()},
    )
    return replace(
        host,
        daemons={name: daemon(each) for name, each in host.daemons.items()},
        links=tuple(each._replace(failed_at=moved(each.failed_at)) for each in host.links),
        answered={name: moved(time) for name, time in host.answered.items()},
        cycles=replace(host.cycles, began=moved(host.cycles.began), ended=moved(host.cycles.ended)),
        journal=journal,
        reach=replace(host.reach, down_since={name: moved(time) for name, time in host.reach.down_since.items()}),
        vanished=moved(host.vanished),
        idle=[period(each) for each in host.idle],
        standstills=[replace(each, period=period(each.period)) for each in host.standstills],
        suspicions=[replace(each, first=moved(each.first), last=moved(each.last)) for each in host.suspicions],
        starter_runs=[replace(each, began=moved(each.began), ended=moved(each.ended)) for each in host.starter_runs],
    )
