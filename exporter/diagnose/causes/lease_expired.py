"""Claim leases expired."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, incidents, total
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues import symptoms
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import counted, listed
from exporter.events.families import ClaimFailure, SocketError
from exporter.events.notes import PeerFailure
from exporter.model.episodes import Episode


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
        yield Finding(
            wording.sentences(
                f"{ended} and ended {counted(total(startds), 'claim')}." if startds else "",
                f"{lost}{f' to {listed(workers)}' * bool(workers)} before the lease ran out." if shadows else "",
                "Any job on such a claim must start again.",
            ),
            Impact.JOBS,
            case.goes_on(group),
            episodes,
            doubt="" if startds and shadows else _of_the_other_side(case, episodes, "schedd" if startds else "startd"),
            host=group[0].host.name,
        )


def _of_the_other_side(case: Case, episodes: list[HostEpisode], daemon: str) -> str:
    named = [case.host_of(each.peer) for _, each in episodes if each.peer.machine]
    whose = "The access point's" if daemon == "schedd" else "The worker's"
    what = "whether that side was down or only out of reach"
    asked = wording.would_show(whose, [daemon, "master"], named or [*case.that_logged(daemon)], what)
    return asked or f"{whose} logs do not show {what}."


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
        "Check that both ends run, with `condor_status -schedd` and `condor_status -compact`.",
        "Look for a network break, or for a firewall or NAT that drops idle connections. For the latter, set "
        "TCP_KEEPALIVE_INTERVAL below its time-out.",
        "To ride out longer breaks, raise JOB_DEFAULT_LEASE_DURATION on the access point, and run `condor_reconfig`.",
    ),
)
