"""The failures that no cause explains, as far as they are more than the noise of a working pool."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.claims import BUSY, accepted_claims
from exporter.diagnose.hypothesis import Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import listed, times
from exporter.events.counted import Failure
from exporter.events.families import ClaimFailure, SocketError
from exporter.events.kinds import FAILURES
from exporter.model.host import HostEpisode
from exporter.model.incidents import span, total
from exporter.model.pool import Pool

_KNOCKS, _SECONDS_A_KNOCK = 30, 10
_REFUSALS = {
    "slot_policy": "the slot's policy (START) did not accept the job",
    "job_requirements": "the slot did not meet the job's requirements",
    "no_room": "it could not split off a slot that fits both the job and its own policy (START)",
}


def propose(pool: Pool) -> Iterator[Explanation]:
    for kind in FAILURES:
        for group in pool.incidents(
            pool.episodes(kind), lambda one: (one.episode.reason, one.episode.stage == "reconnect")
        ):
            connections = pool.with_connections(group)[len(group) :]
            if _is_noise(pool, kind, group):
                yield Explanation(rests_on=group, explains=connections)
                continue
            (host, episode), machines = group[0], pool.names.machines(group)
            where = f"for {wording.daemons(each.daemon for _, each in group)} on {wording.names(group)}"
            whom = f", with {listed(machines)}" if machines else ""
            yield Hypothesis(
                rests_on=group,
                explains=connections,
                summary=wording.sentences(f"{kind.family.headline} {times(total(group))} {where}{whom}.", _why(group)),
                impact=Impact.LITTLE,
                period=pool.period(group),
                doubt="No known cause fits, so read the evidence.",
                blanks={"host": host.name, "daemon": episode.daemon},
            )


def _why(group: list[HostEpisode]) -> str:
    """The reason that the lines themselves give."""
    refusals = [_REFUSALS[each.fact.why] for _, each in group if isinstance(each.fact, ClaimFailure) and each.fact.why]
    if refusals:
        return f"The startd refused because {listed(refusals)}."
    if group[0].episode.kind is SocketError and (reason := wording.usual_reason(group)):
        return f"The connection {wording.how(reason)}."
    return ""


def _is_noise(pool: Pool, kind: type[Failure], group: list[HostEpisode]) -> bool:
    episode, number = group[0].episode, total(group)
    if kind is ClaimFailure:
        # A failed reconnect costs a running job. The other failures only delay one.
        return number * (BUSY if episode.stage == "reconnect" else 1) <= accepted_claims(pool, group)
    if kind is SocketError and episode.reason == "closed":
        # Idle connections are found closed, and strangers knock on the port.
        start, end = span(group)
        return number < max(_KNOCKS, (end - start) / _SECONDS_A_KNOCK)
    return number < kind.family.noise_below
