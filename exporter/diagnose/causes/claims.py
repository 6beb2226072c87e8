"""Claims that failed on the way between a schedd and a startd that both run."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, Seen, hosts_of, incidents, span, total
from exporter.diagnose.causes import symptoms, telling
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import GAP, Episode
from exporter.diagnose.phrases import clock, counted, duration, listed

BUSY = 20  # accepted claims, among which a lost one or two are routine


def accepted(case: Case, group: list[Seen]) -> int:
    """How many claims the same daemons got accepted at about that time."""
    start, end = span(group)
    daemons = {(host, episode.daemon) for host, episode in group}
    theirs = (seen for seen in case.all(events.CLAIM) if (seen.host, seen.episode.daemon) in daemons)
    return total(seen for seen in theirs if seen.episode.overlaps(start - GAP, end + GAP))


def _on_the_way(episode: Episode, *stages: str) -> bool:
    return episode.stage in stages and episode.reason == "network"


def loopback_advertised(case: Case) -> Iterator[Finding]:
    found = case.open(events.CLAIM_FAILURE, where=lambda each: each.peer.is_loopback and each.reason != "refused")
    for group in incidents(found):
        host, episode = group[0]
        peer = episode.peer
        misdirected = case.on(host, *span(group), _is_handed_to_no_startd)
        doubt = "That worker's StartLog shows the address it chose, after `command socket at`."
        yield Finding(
            "loopback_advertised",
            f"{f'The startd on {peer.name}' if peer.name else 'A startd'} advertises {peer.ip} as its address, so the "
            f"{episode.daemon} on {telling.names(group)} connects to its own machine instead. "
            f"{counted(total(group), 'claim')} failed that way.",
            Reach.DAEMON,
            case.goes_on(group),
            case.take([*group, *misdirected]),
            doubt="" if case.host_of(peer) else doubt,
            host=peer.name,
        )


def _is_handed_to_no_startd(episode: Episode) -> bool:
    return episode.kind == events.SHARED_PORT_FAILURE and episode.target in ("startd", "")


def activation_timeout(case: Case) -> Iterator[Finding]:
    broken = case.open(events.CLAIM_FAILURE, where=lambda each: _on_the_way(each, "activate"))
    for group in incidents((seen for seen in broken if not _could_not_connect(seen)), gap=120):
        startds = [seen for seen in group if seen.episode.daemon != "shadow"]
        shadows = [seen for seen in group if seen.episode.daemon == "shadow"]
        seen, number = case.take(group), max(total(startds), total(shadows))
        side = (startds or shadows)[0].episode.daemon
        how = telling.how_it_failed(each for each in seen if each.episode.daemon == side)
        summary, doubt = _tell_activation(case, startds, shadows, how)
        lost = "The job did not start." if number == 1 else f"{counted(number, 'job start')} failed like this."
        yield Finding(
            "activation_timeout",
            telling.sentences(summary, lost),
            Reach.JOBS,
            case.goes_on(group),
            seen,
            doubt=doubt,
            host=shadows[0].host.name if shadows else "",
            peer=startds[0].host.name if startds else "".join(case.machines(shadows)[:1]),
        )


def _could_not_connect(seen: Seen) -> bool:
    host, failure = seen
    connects = (each for each in host.episodes if each.kind == events.SOCKET_ERROR and each.stage == "connect")
    return any(
        each.daemon == failure.daemon and each.overlaps(failure.first.time - 1, failure.last.time) for each in connects
    )


def _tell_activation(case: Case, startds: list[Seen], shadows: list[Seen], how: str) -> tuple[str, str]:
    """The summary and the doubt."""
    if not startds:
        workers = listed(case.machines(shadows)) or "the worker"
        was_read = any(host and host.runs("startd") for host in (case.host_of(each.episode.peer) for each in shadows))
        return (
            f"The shadow on {telling.names(shadows)} connected to {workers} to start a job, but the exchange {how}.",
            "The startd there logged no such failure: it, or the shared port before it, may be stalled."
            if was_read
            else f"The StartLog on {workers} would show whether the startd had given up waiting.",
        )
    gave_up = startds[0].episode.first.time
    ended = "waited for the shadow to send the job, and gave up" if how == telling.TIMED_OUT else "and lost the shadow"
    summary = f"The startd on {telling.names(startds)} had granted a claim, {ended} at {clock(gave_up, case.zone)}."
    if not shadows:
        return summary, "The ShadowLog on the access point would show what the shadow was doing."
    if (late := shadows[0].episode.first.time - gave_up) <= 0:
        return summary, ""
    return (
        f"{summary} The shadow on {shadows[0].host.name} sent it {duration(late)} later and found the connection "
        "closed, so the delay is on the shadow's side.",
        "What held the shadow up is not logged at this level.",
    )


def startd_unreachable(case: Case) -> Iterator[Finding]:
    found = case.open(events.CLAIM_FAILURE, where=lambda each: _on_the_way(each, "match", "request", "activate"))
    found += case.open(events.SHARED_PORT_FAILURE, where=lambda each: each.target == "startd")
    for group in incidents(found):
        asking = [seen for seen in group if seen.episode.daemon in ("schedd", "shadow", "unknown")]
        waiting = [seen for seen in group if seen.episode.daemon not in ("schedd", "shadow", "unknown")]
        start, end = span(group)
        gone = hosts_of(seen for seen in waiting if seen.episode.reason == "dead")
        followed = [each for host in gone for each in symptoms.of_absence(case, host, "startd", start, end + GAP)]
        seen = case.take([*asking, *waiting, *followed])
        if total(group) >= 3 or accepted(case, group) < BUSY:
            yield _unclaimed(case, asking, waiting, seen)


def _unclaimed(case: Case, asking: list[Seen], waiting: list[Seen], seen: list[Seen]) -> Finding:
    machines = case.machines(asking) or [each.host.name for each in waiting]
    workers = list(dict.fromkeys(filter(None, (case.host_of(each.episode.peer) for each in asking))))
    if asking:
        doubt = "The workers' MasterLog and StartLog would show whether the startd ran, and the requests arrived."
        summary = (
            f"The schedd on {telling.names(asking)} was given matches on {listed(machines) or 'workers'}, but could "
            f"not claim them: the connection {telling.how_it_failed(seen)}. {counted(total(asking), 'claim')} failed."
        )
        if workers and not waiting and all(host.runs("startd") for host in workers):
            summary += " The startd there logged no exit and no failed request: suspect a firewall or a wrong address."
    elif dead := [each for each in waiting if each.episode.reason == "dead"]:
        doubt = "The MasterLog and the system log there would show why."
        summary = telling.sentences(
            f"Shared port on {telling.names(dead)} could not hand {counted(total(dead), 'connection')} to the startd: "
            "the one that they were meant for was not running.",
            telling.claims_lost(seen),
        )
    else:
        doubt = "The access point's SchedLog would show why."
        summary = f"The startd on {listed(machines)} was matched, but the schedd's request did not get through to it."
    return Finding(
        "startd_unreachable",
        summary,
        Reach.JOBS,
        case.goes_on([*asking, *waiting]),
        seen,
        at=workers,
        doubt="" if workers else doubt,
        host="".join(machines[:1]),
        peer=asking[0].host.name if asking else "",
    )


def _not_released(case: Case, shadow: Seen, workers: list[str]) -> list[Seen]:
    """When a shadow has given up, its schedd tries to release the claim, and fails in the same way."""

    def is_release(each: Episode) -> bool:
        return each.kind in (events.SOCKET_ERROR, events.PEER_FAILURE) and case.machine(each.peer) in workers

    return case.on(shadow.host, shadow.episode.first.time, shadow.episode.last.time + symptoms.AFTERMATH, is_release)


def lease_expired(case: Case) -> Iterator[Finding]:
    found = case.open(events.CLAIM_FAILURE, where=lambda each: _on_the_way(each, "lease", "reconnect"))
    for group in incidents(found):
        startds = [seen for seen in group if symptoms.is_lease(seen.episode)]
        shadows = [seen for seen in group if not symptoms.is_lease(seen.episode)]
        seen = case.take(group)
        workers = case.machines(each for each in seen if each.episode.daemon == "shadow")
        seen += case.take(each for shadow in shadows for each in _not_released(case, shadow, workers))
        ended = f"The startd on {telling.names(startds)} lost touch with the schedd"
        lost = f"On {telling.names(shadows)}, {counted(total(shadows), 'running job')} could not be reconnected"
        other = "The access point's SchedLog and MasterLog" if startds else "The worker's StartLog and MasterLog"
        yield Finding(
            "lease_expired",
            telling.sentences(
                f"{ended} and ended {counted(total(startds), 'claim')}." if startds else "",
                f"{lost}{f' to {listed(workers)}' * bool(workers)} before the lease ran out." if shadows else "",
                "Any job on such a claim must start again.",
            ),
            Reach.JOBS,
            case.goes_on(group),
            seen,
            doubt="" if startds and shadows else f"{other} would show whether that side was down or only out of reach.",
            host=group[0].host.name,
        )
