"""Sentences that several causes share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from exporter.diagnose.case import Case, HostEpisode, HostView, hosts_of, total
from exporter.diagnose.clues import symptoms
from exporter.diagnose.phrases import clock, counted, duration, listed, times
from exporter.events.fact import Fact
from exporter.events.families import ClaimFailure, SocketError
from exporter.events.lifecycle import CaughtSignal, ChildNotStarted, Crash, FatalError, StackDump
from exporter.model.episodes import Outage

REFUSED, CUT_OFF, TIMED_OUT, NO_ROUTE = "was refused", "was cut off without an answer", "timed out", "found no route"


_HOW = {"refused": REFUSED, "closed": CUT_OFF, "timeout": TIMED_OUT, "unreachable": NO_ROUTE}


_STATUS = {4: " (a fatal error)", 44: " (it could not write its log)"}


_TIME_TO_RESTART = 30.0


_LOGS = {"schedd": "SchedLog", "startd": "StartLog"}


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def names(episodes: Iterable[HostEpisode]) -> str:
    return listed(host.name for host in hosts_of(episodes))


def daemons(names: Iterable[str]) -> str:
    return listed(f"the {spoken(name)}" for name in names)


def spoken(daemon: str) -> str:
    return "shared port daemon" if daemon == "shared_port" else daemon


def would_show(whose: str, wanted: Iterable[str], hosts: Iterable[HostView | None], what: str) -> str:
    """Ask for the logs of the wanted daemons that none of these hosts gave. If they gave all, the result is ''."""
    given = {daemon for host in hosts if host for daemon in host.logged}
    logs = listed(_LOGS.get(daemon, f"{daemon.title()}Log") for daemon in wanted if daemon not in given)
    return f"{whose} {logs} would show {what}." if logs else ""


def how_it_failed(episodes: Iterable[HostEpisode], kind: type[Fact] = SocketError) -> str:
    """How most of them failed, such as 'was refused'. A connect says more than the dead socket before it."""
    reasons: Counter[str] = Counter()
    for _, episode in episodes:
        if episode.kind is kind and episode.reason in _HOW:
            reasons[episode.reason] += episode.count * (2 if episode.op == "connect" else 1)
    return _HOW[reasons.most_common(1)[0][0]] if reasons else "failed"


def attempts(episodes: Iterable[HostEpisode], kind: type[Fact]) -> str:
    """The failures in words, such as '3 attempts were refused and 1 timed out'."""
    ways: Counter[str] = Counter()
    for _, episode in episodes:
        if episode.kind is kind:
            ways[_HOW.get(episode.reason, "failed")] += episode.count
    return listed(
        f"{f'{number:,}' if place else counted(number, 'attempt')} {how.replace('was ', 'were ', number > 1)}"
        for place, (how, number) in enumerate(ways.most_common())
    )


def how_it_died(case: Case, host: HostView, outage: Outage) -> str:
    when, end = clock(outage.stop.time, case.zone), outage.end
    again = f", and went down {times(outage.count)} in all, last at {clock(outage.last_stop, case.zone)}"
    again = again if outage.count > 1 else ""
    if symptoms.went_with_master(outage):
        return (
            f"HTCondor on {host.name}, with {daemons([outage.daemon])}, ended some time before {when} and logged no "
            f"exit{again}: it was killed as a whole, or the machine went down."
        )
    if outage.reason == "hung":
        what = f"stopped responding, and its master killed it at {when}"
    elif outage.reason == "unknown":
        what = f"was found gone at {when} with no exit logged: it was killed, or the machine went down"
    elif end.signal and not isinstance(end.shown_by, Crash):
        hint = ", which comes from outside, often from the kernel's OOM killer" if end.signal == 9 else ""
        what = f"died at {when} from signal {end.signal}{hint}"
    elif end.status is not None:
        what = f"exited at {when} with status {end.status}{_STATUS.get(end.status, '')}"
    elif isinstance(end.shown_by, ChildNotStarted):
        what = f"could not be launched at {when}"
    elif isinstance(end.shown_by, CaughtSignal | StackDump):
        what = f"crashed some time after its last line at {when}"
    else:
        what = f"{'gave up with a fatal error' if isinstance(end.shown_by, FatalError) else 'crashed'} at {when}"
    return f"The {spoken(outage.daemon)} on {host.name} {what}{again}.{_other_ways(case, outage)}"


def _other_ways(case: Case, outage: Outage) -> str:
    ways = (
        f"{f'from signal {signal}' if signal else f'with status {status}'} at {clock(stop.time, case.zone)}"
        for stop, (signal, status) in zip(outage.unlike, outage.ways[1:], strict=True)
    )
    return f" It also ended {listed(ways)}." if outage.unlike else ""


def what_came_after(case: Case, host: HostView, outage: Outage) -> str:
    if outage.back:
        return f"It has run again since {clock(outage.back.time, case.zone)}."
    if host.was_up(outage.daemon):
        return "It has logged again since."
    if (since := case.now - outage.last_stop) < _TIME_TO_RESTART:
        end = f"{duration(since)} later" if since >= 1 else "there"
        return f"The logs end {end}, too soon to tell whether it came back."
    return "The logs show no start since."


def claims_lost(episodes: Iterable[HostEpisode]) -> str:
    claims = total(episodes, ClaimFailure)
    return f"{counted(claims, 'claim')} failed meanwhile." if claims else ""
