"""Sentences that several causes share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from exporter.diagnose.phrases import counted, listed
from exporter.events.fact import Fact
from exporter.events.families import SocketError
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import hosts_of
from exporter.parse.lognames import UNKNOWN

_HOW = {
    "refused": "was refused",
    "closed": "was cut off without an answer",
    "timeout": "timed out",
    "unreachable": "found no route",
}
_SPOKEN = {"shared_port": "shared port daemon", "job_router": "job router", UNKNOWN: "unnamed daemon"}
_SPOKEN |= {"defrag": "defrag daemon", "had": "HAD daemon", "replication": "replication daemon"}
_LOGS = {"schedd": "SchedLog", "startd": "StartLog"}


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def names(episodes: Iterable[HostEpisode]) -> str:
    return listed(host.name for host in hosts_of(episodes))


def daemons(names: Iterable[str]) -> str:
    return listed(f"the {spoken(name)}" for name in names)


def spoken(daemon: str) -> str:
    return _SPOKEN.get(daemon, daemon)


def would_show(whose: str, wanted: Iterable[str], hosts: Iterable[Host | None], what: str) -> str:
    """Ask for the logs of the wanted daemons that none of these hosts gave. If they gave all, the result is ''."""
    given = {daemon for host in hosts if host for daemon in host.logged}
    logs = listed(_LOGS.get(daemon, f"{daemon.title()}Log") for daemon in wanted if daemon not in given)
    return f"{whose} {logs} would show {what}." if logs else ""


def usual_reason(episodes: Iterable[HostEpisode], kind: type[Fact] = SocketError) -> str:
    """Why most of them failed, or ''. A connect says more than the dead socket before it."""
    reasons: Counter[str] = Counter()
    for _, episode in episodes:
        if episode.kind is kind and episode.reason in _HOW:
            reasons[episode.reason] += episode.count * (2 if episode.op == "connect" else 1)
    return max(reasons, key=reasons.__getitem__, default="")


def how(reason: str) -> str:
    """The words follow "the connection"."""
    return _HOW.get(reason, "failed")


def attempts(episodes: Iterable[HostEpisode], kind: type[Fact]) -> str:
    """The failures in words, such as '3 attempts were refused and 1 timed out'."""
    ways: Counter[str] = Counter()
    for _, episode in episodes:
        if episode.kind is kind:
            ways[how(episode.reason)] += episode.count
    return listed(
        f"{f'{number:,}' if place else counted(number, 'attempt')} {way.replace('was ', 'were ', number > 1)}"
        for place, (way, number) in enumerate(ways.most_common())
    )
