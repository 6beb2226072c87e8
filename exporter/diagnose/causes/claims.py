"""Claims that failed on the way between a schedd and a startd that both run."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, Seen, hosts_of, incidents, span, total
from exporter.diagnose.causes import symptoms
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import GAP, Episode
from exporter.diagnose.phrases import clock, counted, duration, listed


def accepted(case: Case, group: list[Seen]) -> int:
    """How many claims the same daemons got accepted at about that time."""
    start, end = span(group)
    daemons = {(host, episode.daemon) for host, episode in group}
    return total(
        s
        for s in case.all(events.CLAIM)
        if (s.host, s.episode.daemon) in daemons and s.episode.overlaps(start - GAP, end + GAP)
    )


def _on_the_way(episode: Episode, *stages: str) -> bool:
    return episode.first.labels[0] in stages and episode.reason == "network"


def _could_not_connect(case: Case, seen: Seen) -> bool:
    host, failure = seen
    return any(
        each.kind == events.SOCKET_ERROR
        and each.daemon == failure.daemon
        and each.first.labels[0] == "connect"
        and each.overlaps(failure.first.time - 1, failure.last.time)
        for each in host.episodes
    )


def loopback_advertised(case: Case) -> Iterator[Finding]:
    for group in incidents(
        case.open(events.CLAIM_FAILURE, where=lambda each: each.peer.is_loopback and each.reason != "refused")
    ):
        (host, episode), (start, end) = group[0], span(group)
        misdirected = case.on(
            host, start, end, lambda each: each.kind == events.SHARED_PORT_FAILURE and each.target in ("startd", "")
        )
        machine, ongoing = episode.peer.name, case.goes_on(group)
        summary = (
            f"{f'The startd on {machine}' if machine else 'A startd'} advertises {episode.peer.ip} as its address, so the "
            f"{episode.daemon} on {symptoms.names(hosts_of(group))} connects to its own machine instead. "
            f"{counted(total(group), 'claim')} failed that way."
        )
        doubt = (
            ""
            if case.host_of(episode.peer)
            else "That worker's StartLog shows the address it chose, after `command socket at`."
        )
        seen = case.take([*group, *misdirected])
        yield Finding(
            "loopback_advertised",
            summary,
            Reach.DAEMON,
            ongoing,
            seen,
            doubt=doubt,
            host=machine,
            daemon="startd",
            peer=host.name,
        )


def activation_timeout(case: Case) -> Iterator[Finding]:
    broken = case.open(events.CLAIM_FAILURE, where=lambda each: _on_the_way(each, "activate"))
    for group in incidents((seen for seen in broken if not _could_not_connect(case, seen)), gap=120):
        startds = [seen for seen in group if seen.episode.daemon != "shadow"]
        shadows = [seen for seen in group if seen.episode.daemon == "shadow"]
        ongoing, seen = case.goes_on(group), case.take(group)
        how = symptoms.how_it_failed(
            each for each in seen if each.episode.daemon == (startds or shadows)[0].episode.daemon
        )
        workers = symptoms.names(hosts_of(startds)) or listed(case.machines(shadows)) or "the worker"
        if startds:
            ended = (
                "waited for the shadow to send the job, and gave up"
                if how == "timed out"
                else "lost the shadow before it had sent the job"
            )
            summary = f"The startd on {workers} had granted a claim, {ended} at {clock(startds[0].episode.first.time, case.zone)}."
            late = shadows[0].episode.first.time - startds[0].episode.first.time if shadows else 0
            if late > 0:
                summary += f" The shadow on {shadows[0].host.name} sent it {duration(late)} later and found the connection closed, so the delay is on the shadow's side."
                doubt = "What held the shadow up is not logged at this level. SHADOW_DEBUG = D_FULLDEBUG D_SECURITY D_HOSTNAME would show it."
            else:
                doubt = "" if shadows else "The ShadowLog on the access point would show what the shadow was doing."
        else:
            summary = f"The shadow on {symptoms.names(hosts_of(shadows))} connected to {workers} to start a job, but the exchange {how}."
            doubt = f"The StartLog on {workers} would show whether the startd had given up waiting."
        number = max(total(startds), total(shadows))
        summary += " The job did not start." if number == 1 else f" {counted(number, 'job start')} failed like this."
        yield Finding(
            "activation_timeout",
            summary,
            Reach.JOBS,
            ongoing,
            seen,
            doubt=doubt,
            host=shadows[0].host.name if shadows else "",
            daemon="shadow",
            peer=startds[0].host.name if startds else next(iter(case.machines(shadows)), ""),
        )


def startd_unreachable(case: Case) -> Iterator[Finding]:
    found = case.open(events.CLAIM_FAILURE, where=lambda each: _on_the_way(each, "match", "request", "activate"))
    found += case.open(events.SHARED_PORT_FAILURE, where=lambda each: each.target == "startd")
    for group in incidents(found):
        asking = [seen for seen in group if seen.episode.daemon in ("schedd", "shadow", "unknown")]
        waiting = [seen for seen in group if seen not in asking]
        ongoing, routine = case.goes_on(group), total(group) < 3 and accepted(case, group) >= 20
        seen = case.take([*asking, *waiting])
        if routine:
            continue
        machines = case.machines(asking) or [host.name for host in hosts_of(waiting)]
        if asking:
            summary = (
                f"The schedd on {symptoms.names(hosts_of(asking))} was given matches on {listed(machines) or 'workers'}, but could not claim them: "
                f"the connection {symptoms.how_it_failed(seen)}. {counted(total(asking), 'claim')} failed, and those jobs stay idle."
            )
        else:
            summary = (
                f"The startd on {listed(machines)} was matched, but the schedd's request did not get through to it."
            )
        workers = [host for each in asking if (host := case.host_of(each.episode.peer))]
        doubt = "The access point's SchedLog would show why." if not asking else ""
        if asking and not workers:
            doubt = "The workers' MasterLog and StartLog would show whether the startd ran, and whether the requests arrived."
        elif workers and not waiting and all(host.runs("startd") for host in workers):
            summary += (
                " The startd there logged no exit and no failed request, which points to a firewall or a wrong address."
            )
        yield Finding(
            "startd_unreachable",
            summary,
            Reach.JOBS,
            ongoing,
            seen,
            at=workers,
            doubt=doubt,
            host=next(iter(machines), ""),
            daemon="startd",
            peer=asking[0].host.name if asking else "",
        )


def lease_expired(case: Case) -> Iterator[Finding]:
    for group in incidents(
        case.open(events.CLAIM_FAILURE, where=lambda each: symptoms.is_lease(each) or _on_the_way(each, "reconnect"))
    ):
        startds = [seen for seen in group if symptoms.is_lease(seen.episode)]
        shadows = [seen for seen in group if seen not in startds]
        told = []
        if startds:
            told.append(
                f"The startd on {symptoms.names(hosts_of(startds))} lost touch with the schedd and ended {counted(total(startds), 'claim')}."
            )
        if shadows:
            told.append(
                f"On {symptoms.names(hosts_of(shadows))}, {counted(total(shadows), 'running job')} could not be reconnected before the lease ran out."
            )
        other = "The access point's SchedLog and MasterLog" if startds else "The worker's StartLog and MasterLog"
        doubt = "" if startds and shadows else f"{other} would show whether that side was down or only out of reach."
        yield Finding(
            "lease_expired",
            " ".join([*told, "Jobs on those claims must start again."]),
            Reach.JOBS,
            case.goes_on(group),
            case.take(group),
            doubt=doubt,
            host=group[0].host.name,
            daemon=group[0].episode.daemon,
        )
