"""A collector whose own host shows that it stopped."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from exporter.classify import events
from exporter.classify.events import Event
from exporter.diagnose.case import Case, HostView, Seen, total
from exporter.diagnose.causes import symptoms, telling
from exporter.diagnose.causes.collectors import answered_meanwhile
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import Outage
from exporter.diagnose.phrases import clock, duration
from exporter.metrics import catalog

# A restart that somebody asked for takes this long. An upgrade alone waits 120 s.
_ROUTINE = {"planned": 30.0, "upgrade": 150.0}
_RETIRED = 1800.0
_WAVE = 120.0  # daemons that stop this close together were stopped together


class _Story(NamedTuple):
    text: str
    lines: list[Event | None]
    covers: list[Outage]  # of the host's other daemons


def collector_stopped(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        for outage in case.open_outages(host):
            if outage.daemon == "collector" and (finding := _explain(case, host, outage)):
                yield finding


def _explain(case: Case, host: HostView, outage: Outage) -> Finding | None:
    start, end = symptoms.window(case, outage)
    failures = _failed_updates(case, host, start, end)
    down = not outage.back and not host.runs("collector")
    if not outage.asked and not failures and not down:
        return None  # a crash like any other
    if not outage.asked and case.on(host, start, end, lambda each: each.kind == events.HOST_ERROR):
        return None  # the resource is the root
    seen = case.take([*failures, *symptoms.of_silent_collector(case, host, start, end)])
    spare = any(other is not host and other.runs("collector") for other in case.hosts) or (
        outage.count == 1 and answered_meanwhile(case, outage.stop.time, end - symptoms.AFTERMATH)
    )
    if outage.asked:
        length = (outage.back.time if outage.back else case.now) - outage.stop.time
        brief = length <= _ROUTINE[outage.reason]
        # A master that needed this collector would have missed it by now.
        retired = length > _RETIRED and host.runs("master") and not host.gauge(catalog.FAILED, "collector")
        if (brief and not down) if failures else (brief or spare or retired or not down):
            case.take((), [outage])
            return None
    story = _story_of_stop(case, host, outage) if outage.asked else _story_of_death(case, host, outage)
    case.take((), [outage, *story.covers])
    return Finding(
        "backup_collector_down" if spare else "collector_down",
        telling.sentences(story.text, _effect(seen, down=down, spare=spare)),
        Reach.SOME if spare else Reach.POOL,
        down or symptoms.is_looping(case, outage),
        seen,
        [line for line in story.lines if line],
        [host],
        kind="" if spare else _kind(outage, down=down),
        host=host.name,
        daemon="collector",
        peer=host.name,
    )


def _kind(outage: Outage, *, down: bool) -> str:
    if symptoms.was_killed(outage):
        return "killed"
    return {"crash": "died", "hung": "frozen"}.get(outage.reason, "stopped" if down else "back")


def _failed_updates(case: Case, host: HostView, start: float, end: float) -> list[Seen]:
    found = case.open(events.COLLECTOR_FAILURE, where=lambda each: each.overlaps(start, end) and each.reason != "dns")
    its_own = [seen for seen in found if case.may_be(seen.episode.peer, host)]
    # Under an alias its name is not the host's. Failures that began earlier are another collector's.
    return [seen for seen in its_own or found if seen.episode.first.time >= start]


def _wave(case: Case, host: HostView, outage: Outage) -> list[Outage]:
    alike = (each for each in case.open_outages(host) if each.reason == outage.reason)
    return [each for each in alike if abs(each.stop.time - outage.stop.time) <= _WAVE]


def _story_of_death(case: Case, host: HostView, outage: Outage) -> _Story:
    text = telling.sentences(telling.how_it_died(case, host, outage), telling.what_came_after(case, host, outage))
    covers = _wave(case, host, outage) if outage.reason == "unknown" else []
    return _Story(text, [*symptoms.last_words(host, outage), outage.stop, outage.back], covers)


def _story_of_stop(case: Case, host: HostView, outage: Outage) -> _Story:
    stopped, wave = outage.stop.time, _wave(case, host, outage)
    master = next((each for each in wave if each.daemon == "master"), None)
    orders = symptoms.context(host, "master", "stopping" if master else "child_switched_off", stopped - _WAVE, stopped)
    order = orders[-1] if orders else outage.stop
    when, why = clock(order.time, case.zone), " because its binary changed" if outage.reason == "upgrade" else ""
    if master and master.back and not outage.back and host.gauge(catalog.FAILED, "collector"):
        returned = [each for each in wave if each.back and each is not master]
        missing = telling.daemons(each.daemon for each in [outage, *wave] if not each.back).replace(" and ", " or ")
        started = f"started {telling.daemons(each.daemon for each in returned)} again but never"
        started = started if returned else "never started"
        text = f"The master on {host.name} restarted at {when}{why}. It {started} {missing}."
        return _Story(text, [order, outage.stop, master.back, *(each.back for each in returned[:1])], wave)
    who = f"HTCondor on {host.name}, with the collector," if master else f"The collector on {host.name}"
    after = f"came back {duration(outage.back.time - stopped)} later" if outage.back else "has not been started since"
    text = f"{who} was stopped {'' if why else 'on request '}at {when}{why}, and {after}."
    return _Story(text, [order, outage.stop, outage.back], wave)


def _effect(seen: list[Seen], *, down: bool, spare: bool) -> str:
    failures = [each for each in seen if each.episode.kind == events.COLLECTOR_FAILURE]
    told = ""
    if len({each.episode.reason for each in failures}) == 1:
        how = telling.how_it_failed(failures, events.COLLECTOR_FAILURE)
        told = f"While it {'has been' if down else 'was'} down, every update logged on {telling.names(failures)} {how}."
    elif failures:
        how = telling.attempts(failures, events.COLLECTOR_FAILURE)
        told = f"Daemons on {telling.names(failures)} could not reach it: {how}."
    if spare:
        return telling.sentences(told, "Another collector runs, so the pool can go on.")
    return telling.sentences(
        told, "The negotiator could match no jobs." * bool(total(seen, events.NEGOTIATION_FAILURE))
    )
