"""A job's start timed out."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, incidents, total
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues import symptoms
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, counted, duration, listed
from exporter.events.families import ClaimFailure, SocketError


def _find(case: Case) -> Iterator[Finding]:
    broken = case.unexplained(ClaimFailure, where=lambda each: symptoms.is_claim_lost_on_the_way(each, "activate"))
    for group in incidents(case, (one for one in broken if not _could_not_connect(one)), gap=120):
        startds = [one for one in group if one.episode.daemon != "shadow"]
        shadows = [one for one in group if one.episode.daemon == "shadow"]
        episodes, number = case.explain(group), max(total(startds), total(shadows))
        side = (startds or shadows)[0].episode.daemon
        how = wording.how_it_failed(each for each in episodes if each.episode.daemon == side)
        summary, doubt = _tell_activation(case, startds, shadows, how)
        lost = "The job did not start." if number == 1 else f"{counted(number, 'job start')} failed like this."
        yield Finding(
            wording.sentences(summary, lost),
            Impact.JOBS,
            case.goes_on(group),
            episodes,
            doubt=doubt,
            host=shadows[0].host.name if shadows else "".join(case.machines(startds)[:1]),
            peer=startds[0].host.name if startds else "".join(case.machines(shadows)[:1]),
        )


def _could_not_connect(one: HostEpisode) -> bool:
    host, failure = one
    connects = (each for each in host.episodes if each.kind is SocketError and each.op == "connect")
    return any(
        each.daemon == failure.daemon and each.overlaps(failure.first.time - 1, failure.last.time) for each in connects
    )


def _tell_activation(case: Case, startds: list[HostEpisode], shadows: list[HostEpisode], how: str) -> tuple[str, str]:
    """The summary and the doubt."""
    if not startds:
        workers = listed(case.machines(shadows)) or "the worker"
        hosts = [case.host_of(each.episode.peer) for each in shadows]
        return (
            f"The shadow on {wording.names(shadows)} connected to {workers} to start a job, but the exchange {how}.",
            wording.would_show("The worker's", ["startd"], hosts, "whether the startd had given up waiting")
            or "The startd there logged no such failure: it, or the shared port before it, may be stalled.",
        )
    gave_up = startds[0].episode.first.time
    ended = "waited for the shadow to send the job, and gave up" if how == wording.TIMED_OUT else "and lost the shadow"
    summary = f"The startd on {wording.names(startds)} had granted a claim, {ended} at {clock(gave_up, case.zone)}."
    if not shadows:
        submitter = case.host_of(startds[0].episode.peer)
        hosts = [submitter] if submitter or startds[0].episode.peer.name else [*case.hosts]
        asked = wording.would_show("The access point's", ["shadow"], hosts, "what the shadow was doing")
        return summary, asked or "No ShadowLog that was read has such a failure."
    if (late := shadows[0].episode.first.time - gave_up) <= 0:
        return summary, ""
    return (
        f"{summary} The shadow on {shadows[0].host.name} sent it {duration(late)} later and found the connection "
        "closed, so the delay is on the shadow's side.",
        "What held the shadow up is not logged at this level.",
    )


CAUSE = Cause(
    id="activation_timeout",
    title="A job's start timed out",
    meaning="A claim was granted, but the shadow and the startd lost each other while starting the job.",
    find={Turn.CONVERSATIONS: _find},
    unnamed={"host": "the access point", "peer": "the worker"},
    steps=(
        "On {host}, set `SHADOW_DEBUG = D_FULLDEBUG D_SECURITY D_HOSTNAME`, run `condor_reconfig`, and see where the "
        "next job's ShadowLog pauses.",
        "Time the name look-ups between {host} and {peer}, forward and reverse, on both. Slow DNS and an "
        "authentication method that hangs (see SEC_DEFAULT_AUTHENTICATION_METHODS) are the usual causes.",
        "Check the load on {host}, and any firewall or virus scanner that inspects the connection.",
        "The jobs go back to idle and are tried again. On {host}, `condor_q -allusers -af:j NumShadowStarts` "
        "shows how often.",
    ),
)
