"""A schedd that the negotiator cannot talk to."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, hosts_of, incidents, span, total
from exporter.diagnose.causes import symptoms
from exporter.diagnose.causes.daemons import vanished_master
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import GAP, Episode
from exporter.diagnose.phrases import clock, counted, listed, times


def _is_about_a_schedd(episode: Episode) -> bool:
    if episode.kind == events.NEGOTIATION_FAILURE:
        return episode.reason == "schedd"
    return episode.rule in ("schedd-failed", "negotiator-unknown") or episode.target == "schedd"


def unreachable(case: Case) -> Iterator[Finding]:
    kinds = (events.NEGOTIATION_FAILURE, events.PEER_FAILURE, events.NOTE, events.SHARED_PORT_FAILURE)
    for group in incidents(case.open(*kinds, where=_is_about_a_schedd)):
        start, end = span(group)
        asking = [seen for seen in group if seen.episode.kind in kinds[:2]]
        asking.sort(key=lambda seen: seen.episode.kind != events.NEGOTIATION_FAILURE)
        asked = [seen for seen in group if seen not in asking]
        skipped, ongoing = total(group, events.NEGOTIATION_FAILURE), case.goes_on(group)
        if total(group) == 1 and group[0].episode.kind == events.PEER_FAILURE:
            case.take(group)  # one stale connection in the prefetch round; the submitter still had its turn
            continue
        at = list(
            dict.fromkeys([*hosts_of(asked), *filter(None, (case.host_of(seen.episode.peer) for seen in asking))])
        )
        leases = case.open(
            events.CLAIM_FAILURE, where=lambda each: symptoms.is_lease(each) and each.overlaps(start - GAP, end + GAP)
        )  # noqa: B023
        gone = [outage for host in at[:1] for outage in vanished_master(case, host)]
        gone = gone if gone and start - GAP <= gone[0].stop.time <= end + GAP else []
        followed = [each for host in at for each in symptoms.of_absence(case, host, "schedd", start - 60, end + 60)]
        seen = case.take([*asking, *asked, *leases, *followed], gone)
        machines = case.machines(asking) or [host.name for host in at]
        schedd = f"the schedd on {listed(machines)}" if machines else "a schedd"
        how = symptoms.how_it_failed(each for each in seen if each.episode.daemon == "negotiator")
        if asking:
            summary = f"The negotiator on {symptoms.names(hosts_of(asking))} could not talk to {schedd}: the connection {how}."
        else:
            summary = f"Connections to {schedd} were turned away."
        summary += f" It skipped a submitter {times(skipped)}, so those jobs were not matched." if skipped else ""
        doubt = ""
        if gone:
            ongoing = not gone[0].back
            summary += f" The master there had died without a word by {clock(gone[0].stop.time, case.zone)}, so the schedd is probably gone too."
            doubt = f"The system log on {at[0].name} would show what killed them."
        elif any(each.episode.rule == "negotiator-unknown" for each in asked):
            summary += " The schedd does not know this negotiator: its pool is not in FLOCK_TO."
        elif how.startswith("was cut off"):
            doubt = (
                "A schedd hangs up like this when it has restarted, or does not accept this negotiator, as when flocking is set up on "
                "one side only (FLOCK_TO and ALLOW_NEGOTIATOR on the schedd's). Its SchedLog says which."
            )
        elif not at:
            doubt = "That machine's SchedLog and MasterLog would show whether the schedd ran."
        elif how in ("was refused", "found no route") and not asked and at[0].runs("schedd"):
            summary += " The schedd logged no exit, which points to a firewall or a wrong address."
        summary += f" {counted(total(leases), 'claim')} ended when the lease ran out." if leases else ""
        yield Finding(
            "schedd_unreachable",
            summary,
            Reach.DAEMON,
            ongoing,
            seen,
            [outage.stop for outage in gone[:1]],
            at,
            doubt,
            host=next(iter(machines), ""),
            daemon="schedd",
            peer=asking[0].host.name if asking else "",
        )
