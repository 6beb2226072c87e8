"""No negotiator matches jobs, although the collector answers."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, hosts_of, incidents, span, total
from exporter.diagnose.cause import Cause, Turn, Variant
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.collector_silence import answered_meanwhile
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, duration, times
from exporter.events.families import AuthFailure, CollectorFailure
from exporter.events.lifecycle import ChildSwitchedOff
from exporter.events.notes import NoNegotiator
from exporter.metrics import catalog

_ROUTINE = 120.0  # A restart, or a change of the active negotiator, takes no longer.
_MISSED_FOR = 60.0
_NO_CYCLE = 1800.0

_SWITCHED_OFF = Variant(
    when="the negotiator was switched off",
    steps=("If that was not meant to last, start it on {host} with `condor_on -daemon negotiator`.",),
)
_STUCK = Variant(
    when="the negotiator runs, and finishes no cycle",
    steps=("On {host}, the end of the NegotiatorLog shows what it waits for. Often that is one schedd.",),
)
_MISSING = Variant(
    when="no negotiator is known",
    steps=(
        "On {host}, `condor_config_val -v DAEMON_LIST` must include NEGOTIATOR. If it does not, add it and run "
        "`condor_restart`.",
    ),
)


def _switched_off(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        for outage in case.unexplained_outages(host):
            # HAD stops a standby negotiator.
            if outage.daemon != "negotiator" or not outage.asked or host.was_up("had"):
                continue
            start, end = outage.stop.time, outage.back.time if outage.back else case.now
            if any(
                each.daemon == "collector"
                and abs(each.stop.time - start) <= _MISSED_FOR
                and (not each.back or end - each.back.time <= _ROUTINE)
                for each in host.outages
            ):
                continue  # The whole manager was stopped.
            missed = [one for one in case.unexplained(NoNegotiator) if one.episode.overlaps(start, end)]
            down = not outage.back and not host.was_up("negotiator")
            elsewhere = [other for other in case.hosts if other is not host]
            is_long = end - start > (_MISSED_FOR if missed else _ROUTINE)
            if not is_long or answered_meanwhile(case, start, end, elsewhere) or (down and not host.was_up("master")):
                continue
            after = (
                f"has not been started in the {duration(end - start)} since"
                if down
                else f"came back {duration(end - start)} later"
            )
            yield Finding(
                f"The negotiator on {host.name} was stopped on request at {clock(start, case.zone)}, and {after}. "
                f"{_effect(missed)}",
                Impact.POOL,
                down,
                case.explain(missed, [outage]),
                [*symptoms.context(host, "master", ChildSwitchedOff, start - _ROUTINE, start)[-1:], outage.stop],
                [host],
                "" if missed else "Another host may have taken over its work.",
                until=0.0 if down else end,
                gist="the negotiator was stopped on request",
                variant=_SWITCHED_OFF if down else None,
                host=host.name,
                daemon="negotiator",
            )


def _not_found(case: Case) -> Iterator[Finding]:
    for group in incidents(case, case.unexplained(NoNegotiator)):
        start, end = span(group)
        # A schedd that cannot ask the collector logs the same.
        cut_off = any(
            one.host in hosts_of(group) and one.episode.overlaps(start, end)
            for kind in (CollectorFailure, AuthFailure)
            for one in case.all(kind)
        )
        if end - start < _MISSED_FOR or cut_off or answered_meanwhile(case, start, end):
            continue
        managers = [host for host in case.hosts if host.runs_pool_collector]
        yield Finding(
            f"The collector has known of no negotiator for {duration(end - start)}. {_effect(group)}",
            Impact.POOL,
            case.goes_on(group),
            case.explain(group),
            at=managers[:1],
            doubt=wording.would_show(
                "The manager's", ["master"], managers or case.that_logged("collector"), "whether one runs"
            ),
            variant=_MISSING,
            host=managers[0].name if managers else "",
            daemon="negotiator",
        )
    yield from _without_cycles(case)


def _without_cycles(case: Case) -> Iterator[Finding]:
    """The host's other logs must have gone on, or its logs may only have been copied earlier."""
    ended = {host: time for host in case.hosts if (time := host.gauge(catalog.CYCLE_END, "negotiator"))}
    if not ended or any(finding.ongoing and finding.impact is Impact.POOL for finding in case.findings):
        return
    host = max(ended, key=ended.__getitem__)
    since = max(ended[host], host.gauge(catalog.START_TIME, "negotiator") or 0)
    if host.runs("negotiator") and host.last_line - since > _NO_CYCLE:
        yield Finding(
            f"The negotiator on {host.name} runs, but has finished no cycle since {clock(ended[host], case.zone)}. No "
            "job is matched.",
            Impact.POOL,
            True,
            at=[host],
            until=ended[host],
            variant=_STUCK,
            host=host.name,
            daemon="negotiator",
        )


def _effect(missed: list[HostEpisode]) -> str:
    looked = f"The schedd on {wording.names(missed)} looked for one {times(total(missed))}. " if missed else ""
    return f"{looked}Without a negotiator, no job is matched to a free slot."


CAUSE = Cause(
    id="no_matchmaking",
    title="No matchmaking",
    meaning="The collector answers, but no negotiator matches jobs. Running jobs go on, and idle ones stay idle.",
    find={Turn.UNHEEDED_STOPS: _switched_off, Turn.MATCHMAKING: _not_found},
    variants=(_SWITCHED_OFF, _STUCK, _MISSING),
    unnamed={"host": "the manager"},
    steps=("Confirm with `condor_status -negotiator`, which also shows when the last cycle ended.",),
)
