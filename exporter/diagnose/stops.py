"""Tell of a collector whose own host shows that it stopped."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from exporter.diagnose import deaths, wording
from exporter.diagnose.deaths import Death
from exporter.diagnose.phrases import duration, listed, time_in
from exporter.events.event import Event
from exporter.events.families import CollectorFailure
from exporter.events.lifecycle import ChildSwitchedOff, Stopping
from exporter.model.absences import Absence, Stop
from exporter.model.episodes import Outage
from exporter.model.host import HostEpisode, State
from exporter.model.pool import Pool


class Story(NamedTuple):
    text: str
    lines: list[Event | None]
    outages: list[Outage]  # These are the collector's, and those of the daemons that went with it.


def story(pool: Pool, stop: Stop) -> Story:
    _, host, outage = stop
    if outage.asked:
        return _of_request(pool, stop)
    death = Death(host, outage)
    died = deaths.how_it_died(pool, death, f"The collector on {host.name}")
    text = wording.sentences(died, deaths.what_came_after(pool, death))
    return Story(text, deaths.lines_of(death), [outage, *deaths.gone_with(pool, host, outage)])


def effect(episodes: Sequence[HostEpisode], *, ongoing: bool) -> str:
    failures = [each for each in episodes if each.episode.kind is CollectorFailure]
    if len({each.episode.reason for each in failures}) == 1:
        how, names = wording.how(failures[0].episode.reason), wording.names(failures)
        return f"While it {'has been' if ongoing else 'was'} down, every update logged on {names} {how}."
    attempts = wording.attempts(failures, CollectorFailure)
    return f"Daemons on {wording.names(failures)} could not reach it: {attempts}." if failures else ""


def away_too(others: Sequence[Absence]) -> str:
    """Why no other collector stood in."""
    names = list(dict.fromkeys(each.stop.host.name if each.stop else each.collector.name for each in others))
    if not names:
        return ""
    how = "had gone before it" if all(each.stop for each in others) else "did not answer either"
    return f"The {'collectors' if names[1:] else 'collector'} on {listed(names)} {how}, so the pool had none."


def _of_request(pool: Pool, stop: Stop) -> Story:
    (_, host, outage), timers = stop, pool.timers
    stopped = outage.stop.time
    wave = [
        each
        for each in host.outages
        if each.reason == outage.reason and abs(each.stop.time - stopped) <= timers.stopping
    ]
    master = next((each for each in wave if each.daemon == "master"), None)
    orders = host.lines("master", Stopping if master else ChildSwitchedOff, stopped - timers.stopping, stopped)
    order = orders[-1] if orders else outage.stop
    when, why = time_in(pool, order.time), " because its binary changed" if outage.reason == "upgrade" else ""
    if master and master.back and not outage.back and host.state("collector") is State.DOWN:
        returned = [each for each in wave if each.back and each is not master]
        missing = wording.daemons(each.daemon for each in [outage, *wave] if not each.back).replace(" and ", " or ")
        started = f"started {wording.daemons(each.daemon for each in returned)} again but never"
        started = started if returned else "never started"
        text = f"The master on {host.name} restarted at {when}{why}. It {started} {missing}."
        return Story(text, [order, outage.stop, master.back, *(each.back for each in returned[:1])], wave)
    who = f"HTCondor on {host.name}, with the collector," if master else f"The collector on {host.name}"
    after = f"came back {duration(outage.back.time - stopped)} later" if outage.back else "has not been started since"
    text = f"{who} was stopped {'' if why else 'on request '}at {when}{why}, and {after}."
    # A daemon that stayed away after the collector's return has a story of its own.
    limit = outage.back.time + timers.stopping if outage.back else pool.now
    return Story(
        text,
        [order, outage.stop, outage.back],
        [each for each in wave if (each.back.time if each.back else pool.now) <= limit],
    )
