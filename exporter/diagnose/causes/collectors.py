"""Updates and queries that got no answer, where no log shows the collector stopping."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, HostView, Seen, hosts_of, incidents, span, total
from exporter.diagnose.causes import symptoms
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import QUERY_FAILED, Episode
from exporter.diagnose.phrases import counted, times
from exporter.metrics import catalog
from exporter.parse.addresses import COLLECTOR_PORT

_UPDATE_INTERVAL = 300.0
_FLOCKING = frozenset({"schedd", "collector"})


def collector_symptoms(case: Case, host: HostView | None, start: float, end: float) -> list[Seen]:
    """What follows when the collector on `host` does not answer, besides the failed updates themselves."""
    found = case.open(
        events.NEGOTIATION_FAILURE, where=lambda each: each.reason == "collector" and each.overlaps(start, end)
    )
    found += case.open(
        events.SOCKET_ERROR, where=lambda each: b"collector" in each.first.peer and each.overlaps(start, end)
    )
    return found + (symptoms.of_absence(case, host, "collector", start, end) if host else [])


def answered_meanwhile(case: Case, start: float, end: float, hosts: list[HostView] | None = None) -> bool:
    """Whether a negotiator got its ads in that time."""
    return any(
        each.rule == "query-answered"
        and each.first.time < end
        and start < each.last.time
        and (hosts is None or host in hosts)
        # A short stop can fall between two cycles.
        and (end - start > 150 or start < each.first.time or each.last.time < end)
        for host, each in case.all(events.COLLECTOR_CONTACT)
    )


def name_unknown(case: Case) -> Iterator[Finding]:
    for group in incidents(case.open(events.COLLECTOR_FAILURE, where=lambda each: each.reason == "dns")):
        hosts, name = hosts_of(group), "".join(case.machines(group)[:1])
        flocking = all(each.episode.daemon in _FLOCKING for each in group)
        seen = case.take([*group, *collector_symptoms(case, None, *span(group))])
        doubt = (
            "Only a daemon that flocks or forwards fails, so the name may be in FLOCK_TO rather than COLLECTOR_HOST."
        )
        yield Finding(
            "collector_name_unknown",
            f"On {symptoms.names(hosts)}, {f'the collector name {name}' if name else 'the name of a collector'} does not "
            f"resolve. No address was found {times(total(group))}, so nothing was sent.",
            Reach.SOME if flocking else Reach.DAEMON,
            case.goes_on(group),
            seen,
            doubt=doubt if flocking else "",
            host=hosts[0].name,
            daemon=group[0].episode.daemon,
            peer=name,
        )
    for group in incidents(case.open(events.NOTE, where=lambda each: each.rule == "no-collector-configured")):
        hosts = hosts_of(group)
        summary = f"On {symptoms.names(hosts)}, COLLECTOR_HOST is not set, so the daemons join no pool."
        started = max(host.gauge(catalog.START_TIME, each.daemon) or 0 for host, each in group)
        yield Finding(
            "collector_name_unknown",
            summary,
            Reach.DAEMON,
            started <= span(group)[1],
            case.take(group),
            host=hosts[0].name,
        )


def unanswered(case: Case) -> Iterator[Finding]:
    def is_for_collector(episode: Episode) -> bool:
        return episode.kind == events.COLLECTOR_FAILURE or episode.target == "collector"

    found = case.open(events.COLLECTOR_FAILURE, events.SHARED_PORT_FAILURE, where=is_for_collector)
    for together in incidents(found):
        known = [seen for seen in together if seen.episode.peer.machine]
        # Lines that name no collector go with the first that is named.
        default = _collector(case, known[0]) if known else ""
        for group in incidents(together, lambda seen: _collector(case, seen) or default):  # noqa: B023
            yield _judge(case, group, next(filter(None, (_collector(case, seen) for seen in group)), ""))


def _collector(case: Case, seen: Seen) -> str:
    peer = seen.episode.peer
    return case.machine(peer) + (f":{peer.port}" if peer.port not in (0, COLLECTOR_PORT) else "")


def _judge(case: Case, group: list[Seen], name: str) -> Finding:
    """Dead, a spare, or only out of some hosts' reach? It depends on who fails, and who does not."""
    start, end = span(group)
    failing = hosts_of(group)
    peers = (case.host_of(seen.episode.peer) for seen in group)
    handing_over = (seen.host for seen in group if seen.episode.kind == events.SHARED_PORT_FAILURE)
    manager = next(filter(None, (*handing_over, *peers)), None)
    manager = manager if manager and manager.gauge(catalog.UP, "collector") is not None else None
    ongoing = case.goes_on(group)
    spare = _is_spare(case, group, name, start, end)
    seen = case.take(
        [*group, *([] if spare else collector_symptoms(case, manager, start - 60, end + symptoms.AFTERMATH))]
    )
    collector = f"the collector {name}".strip()
    how = symptoms.how_it_failed(group, events.COLLECTOR_FAILURE)
    number = total(group, events.COLLECTOR_FAILURE) or total(group)
    fact = f"{symptoms.names(failing)} could not reach {collector}: {'one attempt' if number == 1 else 'each of ' + counted(number, 'attempt')} {how}."
    fact = f"Daemons on {fact}"
    others = [host for host in case.hosts if host is not manager]
    most = 2 * sum(host in failing for host in others) > len(others) > 1
    no_query = any(each.episode.rule == QUERY_FAILED for each in group)
    alive = not no_query and manager not in failing and answered_meanwhile(case, start - 150, end + 150)
    cause, reach, verdict, doubt = "collector_down", Reach.POOL, "", ""
    if spare:
        cause, reach, verdict = "backup_collector_down", Reach.SOME, spare
    elif alive and most:
        verdict = "The collector runs and answers its negotiator, but most hosts do not get through: suspect a firewall, the network or shared port on the manager."
    elif alive or (
        not no_query and not most and manager not in failing and len(others) > 1 and end - start >= _UPDATE_INTERVAL
    ):
        cause, reach = "host_cut_off", Reach.DAEMON
        verdict = (
            "The collector answered its negotiator meanwhile" if alive else "The other hosts logged no such failure"
        )
        verdict += ", so the fault is on the way between them."
        doubt = "" if alive else "The manager's NegotiatorLog would show whether the collector kept answering."
    elif number == 1:
        reach, doubt = (
            Reach.LITTLE,
            "One failure does not prove an outage. The manager's MasterLog and CollectorLog would show one.",
        )
    elif manager and how == "timed out":
        verdict = "It logged no exit, so it was frozen or overloaded."
    elif manager:
        verdict = "It logged no exit."
        doubt = "It may have been killed together with its master; the machine's own system log would show that."
    elif len(case.hosts) == 1:
        doubt = "One host's logs cannot tell a dead collector from a cut cable. The manager's MasterLog and CollectorLog, or another host's MasterLog, would."
    else:
        doubt = "The manager's MasterLog and CollectorLog would show why."
    machine = next(iter(case.machines(group)), "")
    return Finding(
        cause,
        f"{fact} {verdict}".strip(),
        reach,
        ongoing,
        seen,
        at=[manager] if manager and cause == "collector_down" else [],
        doubt=doubt,
        host=failing[0].name if cause == "host_cut_off" else manager.name if manager and not spare else machine,
        daemon="collector" if cause != "host_cut_off" else group[0].episode.daemon,
        peer=machine,
    )


def _is_spare(case: Case, group: list[Seen], name: str, start: float, end: float) -> str:
    """Why the pool does not depend on this collector, or ''."""
    failing = hosts_of(group)
    if any(seen.episode.rule == QUERY_FAILED for seen in group):
        return ""
    negotiating = hosts_of(seen for seen in group if seen.episode.daemon == "negotiator")
    if total(group) > 1 and answered_meanwhile(case, start, end, negotiating):
        return "The negotiator kept getting its ads from another collector, so the pool can go on."
    links = [(key, value) for host in failing for key, value in host.samples.get(catalog.REACHABLE, {}).items()]
    failed = {key for host in failing for key in host.samples.get(catalog.LAST_FAILURE, {})}
    roles = {role for _, collector, role in failed if collector == name}
    if roles == {"other"}:
        return "It is not one of this pool's collectors."
    if name and {key[1] for key, _ in links if key[2] == "pool"} - {key[1] for key in failed}:
        return "Another of the pool's collectors has not failed, so the pool can go on."
    masters_fine = all(host.runs("master") for host in failing) and end - start > _UPDATE_INTERVAL
    if masters_fine and all(seen.episode.daemon in _FLOCKING for seen in group):
        return "The master beside it had no such trouble, so this is a flocking target or a view server, not the pool's own."
    return ""
