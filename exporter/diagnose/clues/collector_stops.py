"""A collector whose own host shows that it stopped."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, HostView, total
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.collector_silence import answered_meanwhile
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, duration
from exporter.events.event import Event
from exporter.events.families import CollectorFailure, HostError, NegotiationFailure
from exporter.events.lifecycle import ChildSwitchedOff, Stopping
from exporter.metrics import catalog
from exporter.model.episodes import Outage

# A restart that somebody asked for takes this long. An upgrade alone waits 120 s.
_ROUTINE = {"planned": 30.0, "upgrade": 150.0}


_RETIRED = 1800.0


_WAVE = 120.0  # Daemons that stop this close together were stopped together.


class _Story(NamedTuple):
    text: str
    lines: list[Event | None]
    covers: list[Outage]  # These are of the host's other daemons.


def collector_stops(case: Case, *, spare: bool) -> Iterator[tuple[Outage, Finding]]:
    """Explain the stops of spare collectors, or those of collectors that the pool needs."""
    for host in case.hosts:
        for outage in () if host.is_tunnel else case.unexplained_outages(host):
            is_wanted = outage.daemon == "collector" and _is_spare(case, host, outage) == spare
            if is_wanted and (finding := _explain(case, host, outage, spare=spare)):
                yield outage, finding


def _is_spare(case: Case, host: HostView, outage: Outage) -> bool:
    if any(other is not host and other.runs_pool_collector for other in case.hosts):
        return True
    return outage.count == 1 and answered_meanwhile(
        case, outage.stop.time, outage.back.time if outage.back else case.now
    )


def _explain(case: Case, host: HostView, outage: Outage, *, spare: bool) -> Finding | None:
    start, end = symptoms.window(case, outage)
    failures = _failed_updates(case, host, start, end)
    down = not outage.back and not host.was_up("collector")
    if not outage.asked and not failures and not down:
        return None  # It is a crash like any other.
    if not outage.asked and case.on(host, start, end, lambda each: each.kind is HostError):
        return None  # The resource is the root.
    episodes = case.explain([*failures, *symptoms.of_silent_collector(case, host, start, end)])
    if outage.asked:
        length = (outage.back.time if outage.back else case.now) - outage.stop.time
        brief = length <= _ROUTINE[outage.reason]
        # A master that needed this collector would have missed it by now.
        retired = length > _RETIRED and host.was_up("master") and not host.gauge(catalog.FAILED, "collector")
        if (brief and not down) if failures else (brief or spare or retired or not down):
            case.explain((), [outage])
            return None
    story = _story_of_stop(case, host, outage) if outage.asked else _story_of_death(case, host, outage)
    case.explain((), [outage, *story.covers])
    return Finding(
        wording.sentences(story.text, _effect(episodes, down=down, spare=spare)),
        Impact.SOME if spare else Impact.POOL,
        down or symptoms.is_looping(case, outage),
        episodes,
        [line for line in story.lines if line],
        [host],
        down_for=symptoms.time_down(case, outage),
        host=host.name,
        daemon="collector",
        peer=host.name,
    )


def _failed_updates(case: Case, host: HostView, start: float, end: float) -> list[HostEpisode]:
    found = case.unexplained(CollectorFailure, where=lambda each: each.overlaps(start, end) and each.reason != "dns")
    its_own = [one for one in found if case.may_be(one.episode.peer, host)]
    # Under an alias its name is not the host's. Failures that began earlier are another collector's.
    return [one for one in its_own or found if one.episode.first.time >= start]


def _wave(case: Case, host: HostView, outage: Outage) -> list[Outage]:
    alike = (each for each in case.unexplained_outages(host) if each.reason == outage.reason)
    return [each for each in alike if abs(each.stop.time - outage.stop.time) <= _WAVE]


def _story_of_death(case: Case, host: HostView, outage: Outage) -> _Story:
    text = wording.sentences(wording.how_it_died(case, host, outage), wording.what_came_after(case, host, outage))
    covers = _wave(case, host, outage) if outage.reason == "unknown" else []
    return _Story(text, [*symptoms.last_words(host, outage), outage.stop, *outage.unlike, outage.back], covers)


def _story_of_stop(case: Case, host: HostView, outage: Outage) -> _Story:
    stopped, wave = outage.stop.time, _wave(case, host, outage)
    master = next((each for each in wave if each.daemon == "master"), None)
    orders = symptoms.context(host, "master", Stopping if master else ChildSwitchedOff, stopped - _WAVE, stopped)
    order = orders[-1] if orders else outage.stop
    when, why = clock(order.time, case.zone), " because its binary changed" if outage.reason == "upgrade" else ""
    if master and master.back and not outage.back and host.gauge(catalog.FAILED, "collector"):
        returned = [each for each in wave if each.back and each is not master]
        missing = wording.daemons(each.daemon for each in [outage, *wave] if not each.back).replace(" and ", " or ")
        started = f"started {wording.daemons(each.daemon for each in returned)} again but never"
        started = started if returned else "never started"
        text = f"The master on {host.name} restarted at {when}{why}. It {started} {missing}."
        return _Story(text, [order, outage.stop, master.back, *(each.back for each in returned[:1])], wave)
    who = f"HTCondor on {host.name}, with the collector," if master else f"The collector on {host.name}"
    after = f"came back {duration(outage.back.time - stopped)} later" if outage.back else "has not been started since"
    text = f"{who} was stopped {'' if why else 'on request '}at {when}{why}, and {after}."
    return _Story(text, [order, outage.stop, outage.back], wave)


def _effect(episodes: list[HostEpisode], *, down: bool, spare: bool) -> str:
    failures = [each for each in episodes if each.episode.kind is CollectorFailure]
    told = ""
    if len({each.episode.reason for each in failures}) == 1:
        how = wording.how_it_failed(failures, CollectorFailure)
        told = f"While it {'has been' if down else 'was'} down, every update logged on {wording.names(failures)} {how}."
    elif failures:
        how = wording.attempts(failures, CollectorFailure)
        told = f"Daemons on {wording.names(failures)} could not reach it: {how}."
    if spare:
        return wording.sentences(told, "Another collector runs, so the pool can go on.")
    return wording.sentences(told, "The negotiator could match no jobs." * bool(total(episodes, NegotiationFailure)))
