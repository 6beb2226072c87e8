"""For how long a host's logs have shown trouble with its collectors. The alert rules only compare these across hosts.

Each time is the span from the first failure of a run to its latest, so that a wrong clock cannot lengthen it. It is
at least 1 while the run goes on, 0 after it, and None if there has never been one.
"""

from __future__ import annotations

from exporter.model.collectors import Link, Spell
from exporter.model.ledger import Ledger
from exporter.parse.addresses import Peer, same_name

_STAY_HOME = ("master", "startd", "negotiator")  # These never talk to another pool's collector.
_WORKING = ("startd", "schedd")  # A pool works without its masters' ads.
_FIRST_QUERY = 120.0  # The negotiator's first failure comes at most a cycle and a time-out after its last answer.


class Reach:
    def __init__(self, ledger: Ledger, now: float) -> None:
        self._ledger, self._now, self._collectors = ledger, now, ledger.collectors
        self._state, self._listed = ledger.collectors.state, ledger.collectors.listed
        links = self._state.links
        self._pool = self._listed or {label for daemon in _STAY_HOME for label in links.get(daemon, ())}
        self._links = {
            daemon: own
            for daemon in (*_STAY_HOME, "schedd")
            if (own := {label: link for label, link in links.get(daemon, {}).items() if label in self._pool})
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
        if not aborted or not self._ledger.is_manager:
            return None
        if aborted.last <= aborted.first or not self._is_current(aborted) or not self._runs_collector():
            return 0.0
        since = max(aborted.first - _FIRST_QUERY, self._state.last_success.get("negotiator", 0.0), self._started())
        return max(0.0, aborted.last - since)

    def rejected(self) -> float | None:
        """The longest time for which no collector has taken the startd's or the schedd's updates, and one said no."""
        refusals = self._state.refusals
        pool = self._listed or {label for daemon in _STAY_HOME for label in refusals.get(daemon, ())}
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
        if self._listed or not self._ledger.is_manager:
            return {}
        own, aborted = self._ledger.daemons.records["collector"].address, self._state.aborted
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
        return self._ledger.daemons.status("collector", self._now).up

    def _started(self) -> float:
        starts = self._ledger.daemons.records["collector"].starts
        return starts[-1].time if starts else 0.0


def _span(first: float, last: float) -> float:
    return max(1.0, round(last - first, 3))


def _is_same(peer: Peer, own: Peer) -> bool:
    on_this_machine = peer.is_loopback or peer.ip == own.ip or own.lists(peer.ip) or same_name(peer.name, own.name)
    return on_this_machine and peer.port in (0, own.port)
