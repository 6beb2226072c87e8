"""Claim leases expired."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, incidents, total
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues import symptoms
from exporter.diagnose.episodes import Episode
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import (
    ClaimFailure,
    SocketError,
)
from exporter.events.notes import PeerFailure


def _find(case: Case) -> Iterator[Finding]:
    found = case.unexplained(
        ClaimFailure, where=lambda each: symptoms.is_claim_lost_on_the_way(each, "lease", "reconnect")
    )
    for group in incidents(case, found):
        startds = [one for one in group if symptoms.is_lease(one.episode)]
        shadows = [one for one in group if not symptoms.is_lease(one.episode)]
        episodes = case.explain(group)
        workers = case.machines(each for each in episodes if each.episode.daemon == "shadow")
        episodes += case.explain(each for shadow in shadows for each in _not_released(case, shadow, workers))
        ended = f"The startd on {wording.names(startds)} lost touch with the schedd"
        lost = f"On {wording.names(shadows)}, {counted(total(shadows), 'running job')} could not be reconnected"
        other = "The access point's SchedLog and MasterLog" if startds else "The worker's StartLog and MasterLog"
        yield Finding(
            wording.sentences(
                f"{ended} and ended {counted(total(startds), 'claim')}." if startds else "",
                f"{lost}{f' to {listed(workers)}' * bool(workers)} before the lease ran out." if shadows else "",
                "Any job on such a claim must start again.",
            ),
            Impact.JOBS,
            case.goes_on(group),
            episodes,
            doubt="" if startds and shadows else f"{other} would show whether that side was down or only out of reach.",
            host=group[0].host.name,
        )


def _not_released(case: Case, shadow: HostEpisode, workers: list[str]) -> list[HostEpisode]:
    """When a shadow has given up, its schedd tries to release the claim, and fails in the same way."""

    def is_release(each: Episode) -> bool:
        return each.kind in (SocketError, PeerFailure) and case.machine(each.peer) in workers

    return case.on(shadow.host, shadow.episode.first.time, shadow.episode.last.time + symptoms.AFTERMATH, is_release)


CAUSE = Cause(
    id="lease_expired",
    title="Claim leases expired",
    meaning="A schedd and a startd lost touch for a whole lease, so the claim ended and its job starts again.",
    find={Turn.LEASES: _find},
    steps=(
        "Check that both ends run, with `condor_status -schedd` and `condor_status -startd -compact`.",
        "Look for a network break, or for a firewall or NAT that drops idle connections. For the latter, set "
        "TCP_KEEPALIVE_INTERVAL below its time-out.",
        "To ride out longer breaks, raise JOB_DEFAULT_LEASE_DURATION on the access point, and run `condor_reconfig`.",
    ),
)
