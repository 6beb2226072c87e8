"""The negotiator cannot talk to a schedd, so its jobs are not matched."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.addresses import address_of
from exporter.diagnose.deaths import deaths, gone_with
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import listed, time_in, times
from exporter.events.families import ClaimFailure, NegotiationFailure, SharedPortFailure
from exporter.events.notes import PeerFailure, UnknownNegotiator
from exporter.model import fallout
from exporter.model.episodes import Ending, Episode
from exporter.model.host import HostEpisode
from exporter.model.incidents import hosts_of, total
from exporter.model.pool import Pool

_ASKING = (NegotiationFailure, PeerFailure)
_WHY_IT_HANGS_UP = (
    "A schedd hangs up like this when it has restarted, or does not accept this negotiator, as when flocking is set "
    "up in one direction only."
)


def propose(pool: Pool) -> Iterator[Explanation]:
    for group in pool.incidents(
        pool.episodes(*_ASKING, UnknownNegotiator, SharedPortFailure, where=_is_about_a_schedd)
    ):
        # If one connection was stale in the prefetch round, the submitter still had its turn.
        is_stale = total(group) == 1 and group[0].episode.kind is PeerFailure
        yield Explanation(rests_on=group) if is_stale else _tell(pool, group)


def _is_about_a_schedd(episode: Episode) -> bool:
    if episode.kind is NegotiationFailure:
        return episode.reason == "schedd"
    in_prefetch = isinstance(episode.fact, PeerFailure) and episode.fact.in_prefetch
    return in_prefetch or episode.kind is UnknownNegotiator or episode.target == "schedd"


def _tell(pool: Pool, group: list[HostEpisode]) -> Hypothesis:
    period, timers = pool.period(group), pool.timers
    start, end = period.first - timers.gap, period.last + timers.gap
    asking = [one for kind in _ASKING for one in group if one.episode.kind is kind]
    asked = [one for one in group if one.episode.kind not in _ASKING]
    at = list(dict.fromkeys([*hosts_of(asked), *filter(None, (pool.names.host_of(each.peer) for _, each in asking))]))
    machines = pool.names.machines(asking) or [host.name for host in at]
    host = at[0] if at else pool.names.any_host("".join(machines[:1]))
    leases = pool.episodes(ClaimFailure, where=lambda each: each.stage == "lease" and each.overlaps(start, end))
    missed = (each.outage for each in deaths(pool, Ending.MISSED_BY_CHILD) if each.host is host)
    master = next((each for each in missed if start <= each.stop.time <= end), None)
    reason = wording.usual_reason(each for each in pool.with_connections(asking) if each.episode.daemon == "negotiator")
    read = at if machines else pool.that_logged("schedd")
    verdict, doubt, wanted, variants, gone = "", "", "", [], []
    if host and master:
        when, gone = time_in(pool, master.stop.time), [master, *gone_with(pool, host, master)]
        verdict = f"The master there had died without a word by {when}, so the schedd is probably gone too."
        doubt, variants = f"The system log on {host.name} may show what killed them.", ["gone"]
        period = period._replace(ongoing=not master.back)
    elif any(each.kind is UnknownNegotiator for _, each in asked):
        verdict, variants = "The schedd does not know this negotiator: its pool is not in FLOCK_TO.", ["hangs_up"]
    elif any(each.reason == "dead" for _, each in asked):
        verdict = "Shared port there found that it was not running."
    elif reason == "closed":
        wanted, variants = wording.would_show("Its", ["schedd"], read, "which"), ["restarted", "hangs_up"]
        doubt = wording.sentences(_WHY_IT_HANGS_UP, "" if wanted else "No known line in its SchedLog says which.")
    elif not at:
        wanted = wording.would_show("That machine's", ["schedd", "master"], read, "whether the schedd ran")
    elif reason in ("refused", "unreachable") and not asked and at[0].runs("schedd"):
        verdict = "The schedd logged no exit: suspect a firewall or a wrong address."
    near = period.first - timers.aftermath, period.last + timers.aftermath
    followed = (one for each in at for one in fallout.of_its_peers(pool, each, "schedd", *near))
    return Hypothesis(
        rests_on=[*asking, *asked],
        explains=[*gone, *leases, *(one for one in followed if one not in group)],
        summary=wording.sentences(_what_failed(asking, machines, reason), verdict),
        impact=Impact.DAEMON,
        period=period,
        culprit=Culprit(host, "schedd"),
        also_on=at,
        lines=[master.stop] if master else [],
        doubt=doubt,
        wanted=wanted,
        variants=variants,
        blanks={
            "peer": asking[0].host.name if asking else "",
            "address": address_of("schedd", host, (each.peer for _, each in asking[:1])),
        },
    )


def _what_failed(asking: list[HostEpisode], machines: list[str], reason: str) -> str:
    schedd = f"the schedd on {listed(machines)}" if machines else "a schedd"
    if not asking:
        return f"Connections to {schedd} were turned away."
    skipped = total(asking, NegotiationFailure)
    return wording.sentences(
        f"The negotiator on {wording.names(asking)} could not talk to {schedd}: the connection {wording.how(reason)}.",
        f"It skipped a submitter {times(skipped)}, so those jobs were not matched." if skipped else "",
    )
