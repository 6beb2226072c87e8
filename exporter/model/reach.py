"""For how long a host's logs have shown trouble with its collectors. The alert rules only compare these across hosts.

Each time is the span from the first failure of a run to its latest, so that a wrong clock cannot lengthen it. It is
at least 1 while the run goes on, 0 after it, and None if there has never been one.
"""

from __future__ import annotations

from collections.abc import Mapping

from exporter.model import duties
from exporter.model.host import Host, Reach
from exporter.model.links import STAY_HOME, Link, Links, Spell
from exporter.model.lives import Daemon
from exporter.parse.addresses import Peer, same_name

_WORKING = ("startd", "schedd")  # A pool works without its masters' ads.


def reach_of(host: Host, links: Links, records: Mapping[str, Daemon], now: float) -> Reach:
    spans = _Spans(host, links, now)
    return Reach(
        spans.failing(),
        spans.cut_off(),
        spans.unanswered(),
        spans.rejected(),
        spans.spares(),
        duties.collector_down(host, records, now),
        duties.negotiator_off(host, records, now),
        duties.without_cycle(host, records, now),
        duties.down_since(host, records, now),
    )


class _Spans:
    def __init__(self, host: Host, links: Links, now: float) -> None:
        self._host, self._now, self._collectors = host, now, links
        self._state, self._listed = links.state, links.listed
        known = self._state.links
        self._pool = self._listed or {label for daemon in STAY_HOME for label in known.get(daemon, ())}
        self._links = {
            daemon: own
            for daemon in (*STAY_HOME, "schedd")
            if (own := {label: link for label, link in known.get(daemon, {}).items() if label in self._pool})
        }

    def failing(self) -> dict[str, float]:
        """The time for each of the pool's collectors that has ever failed."""
        spans: dict[str, float] = {}
        for links in self._links.values():
            for label, link in links.items():
                spans[label] = max(spans.get(label, 0.0), self._failing(link))
        return spans

    def cut_off(self) -> float | None:
        """The longest time for which one daemon has failed with all of them."""
        spans = (
            min(self._failing(links.get(label)) for label in self._listed or links) for links in self._links.values()
        )
        return max(spans, default=None)

    def unanswered(self) -> float | None:
        """For how long the negotiator has had no answer while the collector beside it runs."""
        aborted = self._state.aborted
        if not aborted or not self._host.is_manager:
            return None
        if aborted.last <= aborted.first or not self._is_current(aborted) or not self._runs_collector():
            return 0.0
        answered = self._state.last_success.get("negotiator", 0.0)
        since = max(aborted.first - self._host.timers.first_query, answered, self._started())
        return max(0.0, aborted.last - since)

    def rejected(self) -> float | None:
        """The longest time for which no collector has taken the startd's or the schedd's updates, and one said no."""
        refusals = self._state.refusals
        pool = self._listed or {label for daemon in STAY_HOME for label in refusals.get(daemon, ())}
        spans = []
        for daemon in _WORKING:
            refused = {label: each for label, each in refusals.get(daemon, {}).items() if label in pool and each.last}
            if refused:
                current = {
                    label: _span(each.first, each.last) * self._is_current(each) for label, each in refused.items()
                }
                links = self._links.get(daemon, {})
                taken = any(not current.get(label) and not self._failing(links.get(label)) for label in pool)
                spans.append(0.0 if taken else max(current.values()))
        return max(spans, default=None)

    def spares(self) -> dict[str, bool]:
        """Without a list, a collector is known to be a spare if it fails for a manager whose own one works."""
        if self._listed or not self._host.is_manager:
            return {}
        own, aborted = self._host.address("collector"), self._state.aborted
        works = self._runs_collector() and not (aborted and aborted.last and self._is_current(aborted))
        spares: dict[str, bool] = {}
        for links in self._links.values():
            for label, link in links.items():
                is_another = not _is_same(link.peer, own) if own else link.failed_at > self._started()
                spares[label] = spares.get(label) or bool(works and is_another and self._failing(link))
        return spares

    def _failing(self, link: Link | None) -> float:
        if link and self._collectors.is_failing(link, self._now):
            return _span(link.failing_since or link.failed_at, link.failed_at)
        return 0.0

    def _is_current(self, spell: Spell) -> bool:
        return self._now - spell.last < self._collectors.hold

    def _runs_collector(self) -> bool:
        return self._host.was_up("collector")

    def _started(self) -> float:
        return self._host.started("collector")


def _span(first: float, last: float) -> float:
    return max(1.0, round(last - first, 3))


def _is_same(peer: Peer, own: Peer) -> bool:
    on_this_machine = peer.is_loopback or peer.ip == own.ip or own.lists(peer.ip) or same_name(peer.name, own.name)
    return on_this_machine and peer.port in (0, own.port)
