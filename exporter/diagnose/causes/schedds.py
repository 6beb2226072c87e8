"""A schedd that the negotiator cannot talk to."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, Seen, hosts_of, incidents, span, total
from exporter.diagnose.causes import symptoms, telling
from exporter.diagnose.causes.crashes import vanished_master
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import GAP, Episode
from exporter.diagnose.phrases import clock, counted, listed, times

_ASKING = (events.NEGOTIATION_FAILURE, events.PEER_FAILURE)
_HANGS_UP = (
    "A schedd hangs up like this when it has restarted, or does not accept this negotiator, as when flocking is set "
    "up in one direction only. Its SchedLog says which."
)


def unreachable(case: Case) -> Iterator[Finding]:
    for group in incidents(case.open(*_ASKING, events.NOTE, events.SHARED_PORT_FAILURE, where=_is_about_a_schedd)):
        if total(group) == 1 and group[0].episode.kind == events.PEER_FAILURE:
            case.take(group)  # one stale connection in the prefetch round; the submitter still had its turn
        else:
            yield _explain(case, group)


def _is_about_a_schedd(episode: Episode) -> bool:
    if episode.kind == events.NEGOTIATION_FAILURE:
        return episode.reason == "schedd"
    return episode.rule in ("schedd-failed", "negotiator-unknown") or episode.target == "schedd"


def _explain(case: Case, group: list[Seen]) -> Finding:
    start, end = span(group)
    asking = [seen for kind in _ASKING for seen in group if seen.episode.kind == kind]
    asked = [seen for seen in group if seen.episode.kind not in _ASKING]
    at = list(dict.fromkeys([*hosts_of(asked), *filter(None, (case.host_of(seen.episode.peer) for seen in asking))]))
    leases = case.open(
        events.CLAIM_FAILURE, where=lambda each: symptoms.is_lease(each) and each.overlaps(start - GAP, end + GAP)
    )
    gone = vanished_master(case, at[0]) if at else []
    gone = gone if gone and start - GAP <= gone[0].stop.time <= end + GAP else []
    followed = [each for host in at for each in symptoms.of_absence(case, host, "schedd", start - 60, end + 60)]
    seen = case.take([*asking, *asked, *leases, *followed], gone)
    machines = case.machines(asking) or [host.name for host in at]
    how = telling.how_it_failed(each for each in seen if each.episode.daemon == "negotiator")
    verdict = doubt = kind = ""
    if gone:
        when = clock(gone[0].stop.time, case.zone)
        verdict = f"The master there had died without a word by {when}, so the schedd is probably gone too."
        doubt = f"The system log on {at[0].name} may show what killed them."
    elif any(each.episode.rule == "negotiator-unknown" for each in asked):
        verdict, kind = "The schedd does not know this negotiator: its pool is not in FLOCK_TO.", "hangs_up"
    elif any(each.episode.reason == "dead" for each in asked):
        verdict = "Shared port there found that it was not running."
    elif how == telling.CUT_OFF:
        doubt, kind = _HANGS_UP, "hangs_up"
    elif not at:
        doubt = "That machine's SchedLog and MasterLog would show whether the schedd ran."
    elif how in (telling.REFUSED, telling.NO_ROUTE) and not asked and at[0].runs("schedd"):
        verdict = "The schedd logged no exit: suspect a firewall or a wrong address."
    ended = f"{counted(total(leases), 'claim')} ended when the lease ran out." if leases else ""
    return Finding(
        "schedd_unreachable",
        telling.sentences(_what_failed(asking, machines, how), verdict, ended),
        Reach.DAEMON,
        not gone[0].back if gone else case.goes_on(group),
        seen,
        [outage.stop for outage in gone[:1]],
        at,
        doubt,
        kind=kind,
        host="".join(machines[:1]),
        peer=asking[0].host.name if asking else "",
    )


def _what_failed(asking: list[Seen], machines: list[str], how: str) -> str:
    schedd = f"the schedd on {listed(machines)}" if machines else "a schedd"
    if not asking:
        return f"Connections to {schedd} were turned away."
    skipped = total(asking, events.NEGOTIATION_FAILURE)
    return telling.sentences(
        f"The negotiator on {telling.names(asking)} could not talk to {schedd}: the connection {how}.",
        f"It skipped a submitter {times(skipped)}, so those jobs were not matched." if skipped else "",
    )
