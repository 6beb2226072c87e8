"""Worker out of reach."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, hosts_of, incidents, span, total
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.addresses import address_of
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import ClaimFailure, SharedPortFailure


def _find(case: Case) -> Iterator[Finding]:
    found = case.unexplained(
        ClaimFailure, where=lambda each: symptoms.is_claim_lost_on_the_way(each, "match", "request", "activate")
    )
    found += case.unexplained(SharedPortFailure, where=lambda each: each.target == "startd")
    for group in incidents(case, found):
        asking = [one for one in group if one.episode.daemon in ("schedd", "shadow", "unknown")]
        waiting = [one for one in group if one.episode.daemon not in ("schedd", "shadow", "unknown")]
        start, end = span(group)
        gone = hosts_of(one for one in waiting if one.episode.reason == "dead")
        followed = [
            each for host in gone for each in symptoms.of_absence(case, host, "startd", start, end + case.timers.gap)
        ]
        episodes = case.explain([*asking, *waiting, *followed])
        if total(group) >= 3 or symptoms.accepted_claims(case, group) < symptoms.BUSY:
            yield _unclaimed(case, asking, waiting, episodes)


def _unclaimed(
    case: Case, asking: list[HostEpisode], waiting: list[HostEpisode], episodes: list[HostEpisode]
) -> Finding:
    machines = case.machines(asking) or [each.host.name for each in waiting]
    workers = list(dict.fromkeys(filter(None, (case.host_of(each.episode.peer) for each in asking))))
    if asking:
        doubt = wording.would_show(
            "The workers'" if machines[1:] else "The worker's",
            ["master", "startd"],
            workers if machines else case.that_logged("startd"),
            "whether the startd ran, and whether the requests arrived",
        )
        summary = (
            f"The schedd on {wording.names(asking)} was given matches on {listed(machines) or 'workers'}, but could "
            f"not claim them: the connection {wording.how_it_failed(episodes)}. "
            f"{counted(total(asking), 'claim')} failed."
        )
        if workers and not waiting and all(host.runs("startd") and "startd" in host.logged for host in workers):
            summary += " The startd there logged no exit and no failed request: suspect a firewall or a wrong address."
    elif dead := [each for each in waiting if each.episode.reason == "dead"]:
        doubt = wording.would_show("Its", ["master"], hosts_of(dead), "why") or "The system log there may show why."
        summary = wording.sentences(
            f"Shared port on {wording.names(dead)} could not hand {counted(total(dead), 'connection')} to the startd: "
            "the one that they were meant for was not running.",
            wording.claims_lost(episodes),
        )
    else:
        doubt = (
            wording.would_show("The access point's", ["schedd"], case.hosts, "why")
            or "No SchedLog that was read shows why."
        )
        summary = f"The startd on {listed(machines)} was matched, but the schedd's request did not get through to it."
    called = [each.peer for _, each in asking if case.machine(each.peer) in machines[:1]]
    worker = case.host_of(called[0]) if called else None if asking else waiting[0].host
    return Finding(
        summary,
        Impact.JOBS,
        case.goes_on([*asking, *waiting]),
        episodes,
        at=workers,
        doubt=doubt,
        host="".join(machines[:1]),
        daemon="startd",
        peer=asking[0].host.name if asking else "",
        address=address_of("startd", worker, called),
    )


CAUSE = Cause(
    id="startd_unreachable",
    title="Worker out of reach",
    meaning=(
        "The schedd cannot connect to a matched worker, so jobs stay idle. Open the worker's TCP port 9618, or "
        "behind NAT set CCB_ADDRESS."
    ),
    find={Turn.CLAIMS: _find},
    unnamed={"host": "the worker", "peer": "the access point"},
    steps=(
        "On {host}, `condor_who -quick` shows whether the startd runs.",
        (
            "On {peer}, as root, try `condor_ping -address '{address}' DAEMON`.",
            "On {peer}, as root, try `condor_ping -type STARTD -name {host} DAEMON`.",
        ),
        (
            "See which address it advertises now with `condor_status -af Name MyAddress | grep -F {host}`.",
            "See which addresses the workers advertise with `condor_status -af Name MyAddress`.",
        ),
        "On {host}, open TCP port 9618 to the access points. Behind NAT, set `CCB_ADDRESS = $(COLLECTOR_HOST)` "
        "instead. If the address is wrong, set NETWORK_INTERFACE. Then run `condor_restart`.",
    ),
)
