"""Updates and queries that got no answer, where no log shows the collector stopping."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, HostView, hosts_of, incidents, span, total
from exporter.diagnose.clues import symptoms
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, counted
from exporter.events.families import CollectorFailure, SharedPortFailure, SocketError
from exporter.events.notes import CollectorContact
from exporter.metrics import catalog
from exporter.model.episodes import Episode
from exporter.parse.collectorhost import DEFAULT_COLLECTOR_PORT

FLOCKING = frozenset({"schedd", "collector"})  # These also report to other pools' collectors.


_REPORTING = ("master", "startd", "schedd")


_UNNOTICED = 1800.0  # A kernel buffers updates to a vanished machine for this long.


_CYCLES = 150.0  # This is time for two negotiation cycles.


class Silence(Enum):
    """Why updates and queries got no answer."""

    UNSEEN = auto()  # The logs do not show why.
    FROZEN = auto()
    BLOCKED = auto()  # The collector runs, and most hosts do not get through.
    CUT_OFF = auto()  # The collector runs, and a few hosts do not get through.
    SPARE = auto()  # The pool does not depend on this collector.


class _Verdict(NamedTuple):
    text: str = ""
    doubt: str = ""
    why: Silence = Silence.UNSEEN
    impact: Impact = Impact.POOL


def unanswered(case: Case, *wanted: Silence) -> Iterator[tuple[Silence, Finding]]:
    """Explain the incidents that have one of these reasons."""
    failures = case.unexplained(CollectorFailure, SharedPortFailure, where=_is_for_collector)
    for together in incidents(case, failures):
        for name, group in _by_collector(case, together):
            if total(group) == 1 and group[0].episode.closed:  # One connection was lost, and the next try answered.
                case.explain([*group, *symptoms.of_silent_collector(case, None, *span(group))])
            elif explained := _explain(case, group, name, wanted):
                yield explained


def answered_meanwhile(case: Case, start: float, end: float, hosts: list[HostView] | None = None) -> bool:
    """Whether a negotiator got its ads in that time."""
    return any(
        _gave_ads(each)
        and each.first.time < end
        and start < each.last.time
        and (hosts is None or host in hosts)
        # A short stop can fall between two cycles.
        and (end - start > min(_CYCLES, each.pause + 1) or start < each.first.time or each.last.time < end)
        for host, each in case.all(CollectorContact)
    )


def _is_for_collector(episode: Episode) -> bool:
    return episode.kind is CollectorFailure or episode.target == "collector"


def _by_collector(case: Case, found: list[HostEpisode]) -> Iterator[tuple[str, list[HostEpisode]]]:
    """Lines that name no collector go with the first that is named."""

    def named(one: HostEpisode) -> str:
        peer = one.episode.peer
        port = f":{peer.port}" if peer.port not in (0, DEFAULT_COLLECTOR_PORT) else ""
        return case.machine(peer) + port if one.episode.kind is CollectorFailure else ""

    first = next(filter(None, map(named, found)), "")
    for group in incidents(case, found, lambda one: named(one) or first):
        yield named(group[0]) or first, group


def _explain(
    case: Case, group: list[HostEpisode], name: str, wanted: Sequence[Silence]
) -> tuple[Silence, Finding] | None:
    (start, end), machine = span(group), "".join(case.machines(group)[:1])
    if spare := _why_spare(case, group, name):
        manager, followed = None, []
        verdict = _Verdict(spare, why=Silence.SPARE, impact=Impact.SOME)
    else:
        manager = _manager(case, group)
        followed = symptoms.of_silent_collector(case, manager, start - 60, end + symptoms.AFTERMATH)
        if manager and wording.how_it_failed(group, CollectorFailure) == wording.TIMED_OUT:
            followed += case.on(manager, start, end + case.timers.gap, _is_collector_waking)
        lost = case.on(manager, start - _UNNOTICED, end + case.timers.gap, _lost_touch) if manager else []
        followed += lost if _is_most(len(case.machines(lost)), len(case.hosts) - 1) else []
        verdict = _judge(case, group, manager, followed)
    if verdict.why not in wanted:
        return None
    if attempts := wording.attempts(group, CollectorFailure):
        failing = wording.names(one for one in group if one.episode.kind is CollectorFailure)
        fact = f"Daemons on {failing} could not reach {f'the collector {name}'.strip()}: {attempts}."
    else:
        connections = counted(total(group), "connection")
        fact = f"Shared port on {wording.names(group)} could not hand {connections} to the collector."
    beside = "".join([one.host.name for one in group if one.episode.kind is SharedPortFailure][:1])
    cut_off = verdict.why is Silence.CUT_OFF
    return verdict.why, Finding(
        wording.sentences(fact, verdict.text),
        verdict.impact,
        case.goes_on(group),
        case.explain([*group, *followed]),
        at=[manager] if manager and not cut_off else [],
        doubt=verdict.doubt,
        host=group[0].host.name if cut_off else manager.name if manager else beside or machine,
        daemon="collector",
        peer=name if spare else machine,
    )


def _is_collector_waking(episode: Episode) -> bool:
    return episode.daemon == "collector" and symptoms.is_waking(episode)


def _lost_touch(episode: Episode) -> bool:
    """Whether the collector's kernel gave up on a connection. The other end notices much later."""
    return episode.daemon == "collector" and isinstance(episode.fact, SocketError) and episode.fact.by_kernel


def _is_most(some: int, of: int) -> bool:
    return 2 * some > of and some > 1


def _manager(case: Case, group: list[HostEpisode]) -> HostView | None:
    """The collector's host, if its logs were read. A bare address is taken for the only collector that there is."""
    managers = [host for host in case.hosts if host.gauge(catalog.UP, "collector") is not None and not host.is_tunnel]
    handing_over = [one.host for one in group if one.episode.kind is SharedPortFailure]
    named = (host for host in (*handing_over, *(case.host_of(one.episode.peer) for one in group)) if host in managers)
    sole = len(managers) == 1 and all(case.may_be(one.episode.peer, managers[0]) for one in group)
    return next(named, managers[0] if sole and managers[0].was_up("collector") else None)


def _judge(case: Case, group: list[HostEpisode], manager: HostView | None, followed: list[HostEpisode]) -> _Verdict:
    """Dead, or only out of some hosts' reach? It depends on who fails, and who does not."""
    (start, end), failing = span(group), set(hosts_of(group))
    # The hosts of a pool notice a vanished manager one by one, so the first must not pass for being cut off.
    if case.goes_on(group) and any(map(case.silent_exporter, [manager.name] if manager else case.machines(group))):
        return _Verdict()
    reporting = (host for host in case.hosts if host in failing or any(map(host.would_tell, _REPORTING)))
    others = [host for host in reporting if host is not manager]
    lost = case.machines(one for one in followed if _lost_touch(one.episode))
    most = _is_most(max(len(failing.intersection(others)), len(lost)), len(others))
    from_afar = manager not in failing and not any(one.episode.no_collector_answered for one in group)
    # An answer before the first failure says little, unless few hosts fail and the next cycle is not due yet.
    answer = _last_answer(case)
    outdated = bool(answer and answer.last.time <= start)
    overdue = answer and outdated and case.now - answer.last.time > (1.5 * answer.pause or _CYCLES)
    if (
        from_afar
        and not overdue
        and not (outdated and most)
        and answered_meanwhile(case, start - _CYCLES, end + _CYCLES)
    ):
        if most:
            text = "It runs and answers its negotiator, but most hosts do not get through."
            return _Verdict(
                f"{text} Suspect a firewall, the network or shared port on the manager.", why=Silence.BLOCKED
            )
        text = "It answered its negotiator meanwhile, so the fault is on the way between them."
        return _Verdict(text, "", Silence.CUT_OFF, Impact.DAEMON)
    if manager and manager.blind and not manager.may_be_idle and case.goes_on(group):
        return _Verdict(doubt=f"Its own logs cannot say why: {manager.name} {manager.blind}.")
    if from_afar and answer and overdue and manager:
        return _Verdict(
            f"It logged no exit, and its negotiator has logged no answer or failure since "
            f"{clock(answer.last.time, case.zone)}.",
            "So HTCondor there may have been killed, or the machine gone down, unless its logs were copied earlier.",
            impact=Impact.POOL if total(group) > 1 else Impact.LITTLE,
        )
    if from_afar and not most and len(others) > 1 and end - start >= case.timers.update_interval:
        text = "The other hosts logged no such failure, so the fault is likely on the way between them."
        doubt = wording.would_show("The manager's", ["negotiator"], [manager], "whether the collector kept answering")
        return _Verdict(text, doubt, Silence.CUT_OFF, Impact.DAEMON)
    if woke := [each.last.time for _, each in followed if _is_collector_waking(each)]:
        text = f"It was frozen or overloaded: when it woke at {clock(max(woke), case.zone)}, its clients had gone."
        return _Verdict(text, why=Silence.FROZEN)
    if total(group) == 1:
        more = "" if manager else _ask_the_manager(case, group, "whether there was one")
        return _Verdict(doubt=wording.sentences("One failure does not prove an outage.", more), impact=Impact.LITTLE)
    return _silent(case, group, manager)


def _last_answer(case: Case) -> Episode | None:
    answers = (each for _, each in case.all(CollectorContact) if _gave_ads(each))
    return max(answers, key=lambda each: each.last.time, default=None)


def _silent(case: Case, group: list[HostEpisode], manager: HostView | None) -> _Verdict:
    busy = any(one.episode.reason == "busy" for one in group)
    if manager and (busy or wording.how_it_failed(group, CollectorFailure) == wording.TIMED_OUT):
        return _Verdict(
            "It logged no exit, so it was frozen, overloaded or cut off from the network.", why=Silence.FROZEN
        )
    if any(one.episode.reason == "dead" for one in group):
        beside = hosts_of(one for one in group if one.episode.reason == "dead")
        asked = wording.would_show("That host's", ["master"], beside, "why") or "The MasterLog there does not say why."
        doubt = "It logged no exit, so it was probably killed." if manager else asked
        return _Verdict("Shared port found that it was not running.", doubt)
    if manager:
        return _Verdict(
            "It logged no exit.", "It may have been killed with its master; the system log would show that."
        )
    if len(case.hosts) == 1 and not any(case.host_of(one.episode.peer) for one in group):
        return _Verdict(
            doubt="One host's logs cannot tell a dead collector from a cut cable. "
            "The manager's MasterLog and CollectorLog, or another host's MasterLog, would."
        )
    return _Verdict(doubt=_ask_the_manager(case, group, "why"))


def _ask_the_manager(case: Case, group: list[HostEpisode], what: str) -> str:
    """The host that the daemons called may have been read, and show no collector."""
    called = [host for one in group if (host := case.host_of(one.episode.peer))]
    if called and "master" in called[0].logged:
        return f"The MasterLog on {called[0].name} shows no collector there."
    return wording.would_show("The manager's", ["master", "collector"], called, what)


def _why_spare(case: Case, group: list[HostEpisode], name: str) -> str:
    """Why the pool does not depend on this collector, or ''."""
    (start, end), failing = span(group), hosts_of(group)
    if any(one.episode.no_collector_answered for one in group):
        return ""
    negotiating = hosts_of(one for one in group if one.episode.daemon == "negotiator")
    if total(group) > 1 and answered_meanwhile(case, start, end, negotiating):
        return "The negotiator kept getting its ads from another collector, so the pool can go on."
    known = {key for host in failing for key in host.samples.get(catalog.REACHABLE, {})}
    failed = {key for host in failing for key in host.samples.get(catalog.LAST_FAILURE, {})}
    if {role for _, collector, role in failed if collector == name} == {"other"}:
        return "It is not one of this pool's collectors."
    if name and {collector for _, collector, role in known if role == "pool"} - {key[1] for key in failed}:
        return "Another of the pool's collectors has not failed, so the pool can go on."
    managers = [host for host in case.hosts if host.runs_pool_collector]
    flocks = all(host.was_up("master") for host in failing) and all(one.episode.daemon in FLOCKING for one in group)
    if managers and not _manager(case, group) and answered_meanwhile(case, start - _CYCLES, end + _CYCLES):
        # Under an alias, the manager's own name is not among the hosts either.
        another_host = any(case.host_of(one.episode.peer) for one in group)
        if another_host or (flocks and total(group) > 1):
            return f"The negotiator kept getting its ads, and the collector on {managers[0].name} runs."
    if flocks and end - start > case.timers.update_interval:
        return "The master beside it had no such trouble, so this is a flocking target or a view server."
    return ""


def _gave_ads(episode: Episode) -> bool:
    return isinstance(episode.fact, CollectorContact) and episode.fact.gave_ads
