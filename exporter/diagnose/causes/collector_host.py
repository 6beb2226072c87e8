"""A collector whose own host shows that it stopped."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.classify.events import Event
from exporter.diagnose.case import Case, HostView, Seen, hosts_of, total
from exporter.diagnose.causes import symptoms
from exporter.diagnose.causes.collectors import answered_meanwhile, collector_symptoms
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import Outage
from exporter.diagnose.phrases import clock, duration, listed
from exporter.metrics import catalog

# A restart that somebody asked for takes this long. An upgrade alone waits 120 s.
_ROUTINE = {"planned": 30.0, "upgrade": 150.0}


def collector_stopped(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        for outage in case.open_outages(host):
            if outage.daemon == "collector" and (finding := _explain(case, host, outage)):
                yield finding


def _explain(case: Case, host: HostView, outage: Outage) -> Finding | None:
    start, end = symptoms.window(case, outage)
    failures = case.open(
        events.COLLECTOR_FAILURE, where=lambda each: each.overlaps(start, end) and each.reason != "dns"
    )
    its_own = [seen for seen in failures if case.may_be(seen.episode.peer, host)]
    # Under an alias its name is not the host's. Failures that began earlier are another collector's.
    failures = [seen for seen in its_own or failures if seen.episode.first.time >= start]
    down = not outage.back and not host.runs("collector")
    length = (outage.back.time if outage.back else case.now) - outage.stop.time
    if not outage.asked and not failures and not down:
        return None  # a crash like any other
    if not outage.asked and case.on(host, start, end, lambda each: each.kind == events.HOST_ERROR):
        return None  # the resource is the root
    seen = case.take([*failures, *collector_symptoms(case, host, start, end)])
    others = [other for other in case.hosts if other is not host and other.runs("collector")]
    spare = bool(others) or (answered_meanwhile(case, outage.stop.time, end - symptoms.AFTERMATH) and outage.count == 1)
    if outage.asked and (
        (length <= _ROUTINE[outage.reason] and not (down and failures)) or (not failures and (spare or not down))
    ):
        case.take((), [outage])
        return None
    story, lines, with_it = _story(case, host, outage)
    case.take((), [outage, *with_it])
    return Finding(
        "backup_collector_down" if spare else "collector_down",
        f"{story} {_effect(seen, down=down, spare=spare)}".strip(),
        Reach.SOME if spare else Reach.POOL,
        down,
        seen,
        lines,
        [host],
        host=host.name,
        daemon="collector",
        peer=host.name,
    )


def _story(case: Case, host: HostView, outage: Outage) -> tuple[str, list[Event], list[Outage]]:
    """What happened on the collector's host, the lines that show it, and the other daemons' outages that it covers."""
    stopped, back = outage.stop.time, [outage.back] if outage.back else []
    wave = [
        each
        for each in case.open_outages(host)
        if abs(each.stop.time - stopped) <= 120 and each.reason == outage.reason
    ]
    if not outage.asked:
        fatal = symptoms.context(host, "collector", "crashed", stopped - 60, stopped)[-1:]
        story = f"{symptoms.how_it_died(case, host, outage)}. {symptoms.what_came_after(case, host, outage)}"
        return story, [*fatal, outage.stop, *back], wave if outage.reason == "unknown" else []
    master = next((each for each in wave if each.daemon == "master"), None)
    order = symptoms.context(host, "master", "stopping" if master else "child_switched_off", stopped - 120, stopped)[
        -1:
    ]
    when = clock((order[0] if order else outage.stop).time, case.zone)
    why = " because its binary changed" if outage.reason == "upgrade" else ""
    if master and master.back and not outage.back and host.gauge(catalog.FAILED, "collector"):
        returned = [each for each in wave if each.back and each is not master]
        missing = listed(f"the {each.daemon}" for each in [outage, *wave] if not each.back).replace(" and ", " or ")
        started = (
            f"started {listed(f'the {each.daemon}' for each in returned)} again but never"
            if returned
            else "never started"
        )
        story = f"The master on {host.name} restarted at {when}{why}. It {started} {missing}."
        return story, [*order, outage.stop, master.back, *(each.back for each in returned[:1] if each.back)], wave
    who = f"HTCondor on {host.name}, with the collector," if master else f"The collector on {host.name}"
    after = f"came back {duration(outage.back.time - stopped)} later" if outage.back else "has not been started since"
    return (
        f"{who} was stopped {'' if why else 'on request '}at {when}{why}, and {after}.",
        [*order, outage.stop, *back],
        wave,
    )


def _effect(seen: list[Seen], *, down: bool, spare: bool) -> str:
    failures = [each for each in seen if each.episode.kind == events.COLLECTOR_FAILURE]
    told = []
    if failures:
        how = symptoms.how_it_failed(failures, events.COLLECTOR_FAILURE)
        told.append(
            f"Every update that {symptoms.names(hosts_of(failures))} logged {'since' if down else 'meanwhile'} {how}."
        )
    if spare:
        told.append("Another collector runs, so the pool can go on.")
    elif total(seen, events.NEGOTIATION_FAILURE):
        told.append("The negotiator could match no jobs.")
    return " ".join(told)
