"""The connection broker (CCB) does not answer, so the machines behind it cannot be reached."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, incidents, span
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues.collector_silence import answered_meanwhile
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock
from exporter.events.families import ClaimFailure, CollectorFailure, SharedPortFailure, SocketError
from exporter.events.notes import BrokerLost, PeerFailure
from exporter.model.episodes import Episode, Outage
from exporter.parse.lognames import DAEMONS

_RETRY = 60.0  # A daemon tries its broker again this often.


def _find(case: Case, *, sure: bool) -> Iterator[Finding]:
    """The broker is often the pool's collector. So first only those are taken that are `sure` to be another."""
    for group in incidents(case, case.unexplained(BrokerLost)):
        start, end = span(group)
        updates_failed = any(one.episode.overlaps(start - _RETRY, end + _RETRY) for one in case.all(CollectorFailure))
        is_another = any(_socket(each) not in ("", "collector") for _, each in group)
        if sure and not is_another and (updates_failed or not answered_meanwhile(case, start, end)):
            continue
        if all(each.count == 1 for _, each in group) and not _claims(case, start, end):
            case.explain([*group, *_connections(case, group)])  # Each got through at its next try.
        else:
            yield _explain(case, group)


def _explain(case: Case, group: list[HostEpisode]) -> Finding:
    start, end = span(group)
    behind = [one for one in group if isinstance(one.episode.fact, BrokerLost) and not one.episode.fact.as_client]
    broker = next(filter(None, (case.host_of(each.peer) for _, each in group)), None)
    name = "".join(case.machines([*behind, *group])[:1])
    sockets = {_socket(each) for _, each in group} - {""}
    stops = [each for each in case.unexplained_outages(broker) if _is_broker(each, sockets, start)] if broker else []
    handed = (
        case.on(broker, start, end + _RETRY, lambda each: each.kind is SharedPortFailure and each.target in sockets)
        if broker
        else []
    )
    claims = _claims(case, start, end)
    episodes = case.explain([*behind, *group, *claims, *handed, *_connections(case, group)], stops)
    why = ""
    if stops:
        why = f"It {'was stopped on request' if stops[0].asked else 'died'} at {clock(stops[0].stop.time, case.zone)}."
    elif handed:
        why = "Shared port there found that it was not running."
    return Finding(
        wording.sentences(
            f"The connection broker on {name or 'another host'} did not answer.",
            why,
            f"Without it, nobody can connect to {wording.names(behind)}."
            if behind
            else f"The {group[0].episode.daemon} on {wording.names(group)} needs it to reach workers behind NAT.",
            wording.claims_lost(episodes),
        ),
        Impact.DAEMON,
        case.goes_on(group) and not any(each.back and each.back.time >= end for each in stops),
        episodes,
        [*(each.stop for each in stops[:1]), (behind or group)[0].episode.first],
        [broker] if broker else [],
        "" if why else "It may be down, or only out of these hosts' reach.",
        host=broker.name if broker else name,
        daemon="collector",
        peer=behind[0].host.name if behind else "",
    )


def _socket(episode: Episode) -> str:
    return episode.fact.socket if isinstance(episode.fact, BrokerLost) else ""


def _is_broker(outage: Outage, sockets: set[str], lost_at: float) -> bool:
    """A broker is a collector, often under a name of the site's own."""
    may_be = outage.daemon == "collector" or outage.daemon in sockets or outage.daemon not in DAEMONS
    return may_be and abs(outage.stop.time - lost_at) <= _RETRY


def _claims(case: Case, start: float, end: float) -> list[HostEpisode]:
    """The claims on machines behind a broker, whose addresses name it, and the matches that those waited for."""

    def is_behind(each: Episode) -> bool:
        return each.peer.has_broker and each.reason == "network" and each.overlaps(start, end + _RETRY)

    return case.unexplained(ClaimFailure, where=is_behind)


def _connections(case: Case, group: list[HostEpisode]) -> list[HostEpisode]:
    def is_of_it(lost: Episode, each: Episode) -> bool:
        is_to_broker = case.led_to(lost, each) or (each.daemon == lost.daemon and each.peer.has_broker)
        return (is_to_broker and each.kind in (SocketError, PeerFailure)) or each.stage == "match"

    return [
        one
        for host, lost in group
        for one in case.on(host, lost.first.time - 5, lost.last.time + _RETRY, partial(is_of_it, lost))
    ]


CAUSE = Cause(
    id="ccb_broker_down",
    title="No answer from the connection broker",
    meaning=(
        "Workers behind NAT are reached through a broker (CCB). While it is down they stay in `condor_status`, "
        "but cannot be claimed."
    ),
    find={Turn.BROKERS: partial(_find, sure=True), Turn.STALLS: partial(_find, sure=False)},
    unnamed={"host": "the broker's host", "peer": "a worker behind it"},
    steps=(
        "On {host}, `condor_who -quick` shows whether the broker runs. It is a collector, often under another name in "
        "`condor_config_val DAEMON_LIST`. `condor_on` starts it.",
        "On {peer}, `condor_config_val -v CCB_ADDRESS` shows which broker it uses. It registers again within a minute.",
        "To ride out the loss of one, list two brokers in CCB_ADDRESS.",
    ),
)
