"""Failures with no known cause."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, HostView, incidents, span, total
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.rejections import rejections
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, listed, times
from exporter.events.counted import Failure
from exporter.events.families import ClaimFailure, CollectorFailure, SharedPortFailure, SocketError
from exporter.events.kinds import FAILURES
from exporter.events.lifecycle import DaemonUp
from exporter.metrics import catalog
from exporter.model.episodes import Outage

_RACE = 5.0


def _lost_a_race(case: Case) -> Iterator[Finding]:
    """Hosts that start together try a collector a moment before it listens. That is no finding."""
    starts = {
        line.time for _, each in case.all(DaemonUp) if each.daemon == "collector" for line in (each.first, each.last)
    }
    for one in case.unexplained(
        CollectorFailure, SharedPortFailure, where=lambda each: each.last.time - each.first.time <= _RACE
    ):
        host, episode = one
        if episode.reason in ("dns", "busy") or (episode.kind is SharedPortFailure and episode.target != "collector"):
            continue
        time = episode.first.time
        has_just_started = symptoms.context(host, episode.daemon, DaemonUp, time - 2 * _RACE, time)
        # A daemon that has just started gets a claim only if a collector has its ad.
        was_matched = host.runs_begun(episode.daemon, time + 2 * _RACE, time + case.timers.gap)
        never_again = (was_matched or case.now - time > case.timers.update_due) and not any(
            each.kind is CollectorFailure and each.overlaps(time + _RACE, time + case.timers.gap)
            for each in host.episodes
        )
        if has_just_started and (never_again or any(abs(start - time) <= _RACE for start in starts)):
            case.explain([one, *symptoms.of_silent_collector(case, None, time, time + _RACE)] if never_again else [one])
    return iter(())


def _stopped_on_request(case: Case) -> Iterator[Finding]:
    """A daemon that is due and missing is a finding. The other planned stops only take the failures that they bring."""
    yield from _not_back(case)
    for host in case.hosts:
        for outage in case.unexplained_outages(host):
            if outage.asked:
                case.explain(_passing(case, host, outage), [outage])


def _not_back(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        away = (each for each in case.unexplained_outages(host) if each.asked and not each.back)
        missing = [each for each in away if host.gauge(catalog.FAILED, each.daemon)]
        if not missing:
            continue
        followed = [
            one
            for each in missing
            for one in symptoms.of_absence(case, host, each.daemon, *symptoms.window(case, each))
        ]
        episodes = case.explain(followed, missing)
        summary = (
            f"On {host.name}, {wording.daemons(each.daemon for each in missing)} stopped for a restart at "
            f"{clock(missing[0].stop.time, case.zone)} and never came back."
        )
        yield Finding(
            wording.sentences(summary, wording.claims_lost(episodes)),
            Impact.DAEMON,
            True,
            episodes,
            [each.stop for each in missing[:4]],
            [host],
            "The logs do not say why. It may have been taken out of DAEMON_LIST.",
            host=host.name,
            daemon=missing[0].daemon,
        )


def _passing(case: Case, host: HostView, outage: Outage) -> list[HostEpisode]:
    start, end = symptoms.window(case, outage)
    end = min(end, start + symptoms.AD_LIFETIME + symptoms.AFTERMATH)
    return [one for one in symptoms.of_absence(case, host, outage.daemon, start, end) if one.episode.last.time <= end]


def _broken_handshakes(case: Case) -> Iterator[Finding]:
    return (each.finding for each in rejections(case, "authentication", broken=True))


def _leftovers(case: Case) -> Iterator[Finding]:
    # Socket errors come last, since the other failures take theirs along.
    for kind in sorted(FAILURES, key=lambda each: each is SocketError):
        for group in incidents(
            case, case.unexplained(kind), lambda one: (one.episode.reason, one.episode.stage == "reconnect")
        ):
            routine, ongoing = _is_routine(case, kind, group), case.goes_on(group)
            episodes = case.explain(group)
            if routine:
                continue
            host, episode = group[0]
            machines = case.machines(group)
            where = f"for {wording.daemons(each.episode.daemon for each in group)} on {wording.names(group)}"
            whom = f", with {listed(machines)}" if machines else ""
            yield Finding(
                f"{kind.family.headline} {times(total(group))} {where}{whom}.",
                Impact.LITTLE,
                ongoing,
                episodes,
                doubt="These lines do not say why.",
                host=host.name,
                daemon=episode.daemon,
                peer=next(iter(machines), ""),
            )


def _is_routine(case: Case, kind: type[Failure], group: list[HostEpisode]) -> bool:
    episode, number = group[0].episode, total(group)
    if kind is ClaimFailure:
        # A failed reconnect costs a running job. The other failures only delay one.
        return number * (symptoms.BUSY if episode.stage == "reconnect" else 1) <= symptoms.accepted_claims(case, group)
    if kind is SocketError and episode.reason == "closed":
        # Idle connections are found closed, and strangers knock on the port.
        start, end = span(group)
        return number < max(30, (end - start) / 10)
    return number < kind.family.noise_below


CAUSE = Cause(
    id="unexplained",
    title="Failures with no known cause",
    meaning="Failures that are more than routine noise, and fit none of the other causes.",
    find={
        Turn.RACES: _lost_a_race,
        Turn.PLANNED_STOPS: _stopped_on_request,
        Turn.REJECTIONS: _broken_handshakes,
        Turn.LEFTOVERS: _leftovers,
    },
    steps=(
        "Read the lines around the evidence, and the other side's log at the same time.",
        "On {host}, `condor_who -quick` shows which daemons run, and `condor_config_val DAEMON_LIST` which should.",
        (
            "For more detail, set `{DAEMON}_DEBUG = D_FULLDEBUG` there, and run `condor_reconfig`.",
            "For more detail, set `ALL_DEBUG = D_FULLDEBUG` there, and run `condor_reconfig`.",
        ),
    ),
)
