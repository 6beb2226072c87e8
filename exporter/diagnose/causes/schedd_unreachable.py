"""Schedd out of reach."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, hosts_of, incidents, span, total
from exporter.diagnose.cause import Cause, Turn, Variant, joined
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.addresses import address_of
from exporter.diagnose.clues.deaths import vanished_master
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, counted, listed, times
from exporter.events.families import ClaimFailure, NegotiationFailure, SharedPortFailure
from exporter.events.notes import PeerFailure, UnknownNegotiator
from exporter.model.episodes import Episode

_GONE = Variant(
    when="its master has died",
    steps=(
        "On {host}, start HTCondor with `systemctl start condor` (Windows: `net start condor`). `journalctl -k -g oom` "
        "and `journalctl -u condor` may show what killed it.",
    ),
)
_RESTARTED = Variant(
    when="the schedd may have restarted",
    steps=("On {host}, `grep -i schedd $(condor_config_val MASTER_LOG) | tail` shows whether the schedd exited then.",),
)
_HANGS_UP = Variant(
    when="the schedd hangs up",
    steps=(
        "On {host}, check `condor_config_val -v FLOCK_TO FLOCK_NEGOTIATOR_HOSTS ALLOW_NEGOTIATOR_SCHEDD`. A schedd "
        "talks only to the negotiators of its own pool and of those in FLOCK_TO, so they must name {peer}.",
        "For flocking, the pool that runs the jobs must also have {host} in FLOCK_FROM. Each direction needs both "
        "settings. Then run `condor_reconfig` on both sides.",
    ),
)


_ASKING = (NegotiationFailure, PeerFailure)


_WHY_IT_HANGS_UP = (
    "A schedd hangs up like this when it has restarted, or does not accept this negotiator, as when flocking is set "
    "up in one direction only."
)


def _find(case: Case) -> Iterator[Finding]:
    for group in incidents(
        case, case.unexplained(*_ASKING, UnknownNegotiator, SharedPortFailure, where=_is_about_a_schedd)
    ):
        if total(group) == 1 and group[0].episode.kind is PeerFailure:
            case.explain(group)  # One connection was stale in the prefetch round. The submitter still had its turn.
        else:
            yield _explain(case, group)


def _is_about_a_schedd(episode: Episode) -> bool:
    if episode.kind is NegotiationFailure:
        return episode.reason == "schedd"
    in_prefetch = isinstance(episode.fact, PeerFailure) and episode.fact.in_prefetch
    return in_prefetch or episode.kind is UnknownNegotiator or episode.target == "schedd"


def _explain(case: Case, group: list[HostEpisode]) -> Finding:
    start, end = span(group)
    asking = [one for kind in _ASKING for one in group if one.episode.kind is kind]
    asked = [one for one in group if one.episode.kind not in _ASKING]
    at = list(dict.fromkeys([*hosts_of(asked), *filter(None, (case.host_of(one.episode.peer) for one in asking))]))
    leases = case.unexplained(
        ClaimFailure,
        where=lambda each: symptoms.is_lease(each) and each.overlaps(start - case.timers.gap, end + case.timers.gap),
    )
    gone = vanished_master(case, at[0]) if at else []
    gone = gone if gone and start - case.timers.gap <= gone[0].stop.time <= end + case.timers.gap else []
    followed = [each for host in at for each in symptoms.of_absence(case, host, "schedd", start - 60, end + 60)]
    episodes = case.explain([*asking, *asked, *leases, *followed], gone)
    machines = case.machines(asking) or [host.name for host in at]
    how = wording.how_it_failed(each for each in episodes if each.episode.daemon == "negotiator")
    verdict, doubt, variant = "", "", None
    read = at if machines else case.that_logged("schedd")
    if gone:
        when = clock(gone[0].stop.time, case.zone)
        verdict = f"The master there had died without a word by {when}, so the schedd is probably gone too."
        doubt, variant = f"The system log on {at[0].name} may show what killed them.", _GONE
    elif any(each.episode.kind is UnknownNegotiator for each in asked):
        verdict, variant = "The schedd does not know this negotiator: its pool is not in FLOCK_TO.", _HANGS_UP
    elif any(each.episode.reason == "dead" for each in asked):
        verdict = "Shared port there found that it was not running."
    elif how == wording.CUT_OFF:
        which = wording.would_show("Its", ["schedd"], read, "which") or "No known line in its SchedLog says which."
        doubt, variant = f"{_WHY_IT_HANGS_UP} {which}", joined(_RESTARTED, _HANGS_UP)
    elif not at:
        doubt = wording.would_show("That machine's", ["schedd", "master"], read, "whether the schedd ran")
    elif how in (wording.REFUSED, wording.NO_ROUTE) and not asked and at[0].runs("schedd"):
        verdict = "The schedd logged no exit: suspect a firewall or a wrong address."
    ended = f"{counted(total(leases), 'claim')} ended when the lease ran out." if leases else ""
    return Finding(
        wording.sentences(_what_failed(asking, machines, how), verdict, ended),
        Impact.DAEMON,
        not gone[0].back if gone else case.goes_on(group),
        episodes,
        [outage.stop for outage in gone[:1]],
        at,
        doubt,
        variant=variant,
        host="".join(machines[:1]),
        daemon="schedd",
        peer=asking[0].host.name if asking else "",
        address=address_of("schedd", next(iter(at), None), (each.peer for _, each in asking[:1])),
    )


def _what_failed(asking: list[HostEpisode], machines: list[str], how: str) -> str:
    schedd = f"the schedd on {listed(machines)}" if machines else "a schedd"
    if not asking:
        return f"Connections to {schedd} were turned away."
    skipped = total(asking, NegotiationFailure)
    return wording.sentences(
        f"The negotiator on {wording.names(asking)} could not talk to {schedd}: the connection {how}.",
        f"It skipped a submitter {times(skipped)}, so those jobs were not matched." if skipped else "",
    )


CAUSE = Cause(
    id="schedd_unreachable",
    title="Schedd out of reach",
    meaning=(
        "The negotiator cannot talk to a schedd, so its jobs are not matched. Suspect a dead schedd, a firewall, "
        "or FLOCK_TO and FLOCK_FROM."
    ),
    find={Turn.CONVERSATIONS: _find},
    variants=(_GONE, _RESTARTED, _HANGS_UP),
    unnamed={"host": "the access point", "peer": "the manager"},
    steps=(
        "On {host}, `condor_who -quick` shows whether the schedd runs.",
        (
            "On {peer}, as root, try `condor_ping -address '{address}' NEGOTIATOR`.",
            "On {peer}, as root, try `condor_ping -type SCHEDD -name {host} NEGOTIATOR`.",
        ),
        "If {peer} cannot connect, check the address that `condor_status -schedd -af Name MyAddress` gives now, and "
        "the firewall on {host} for TCP port 9618.",
    ),
)
