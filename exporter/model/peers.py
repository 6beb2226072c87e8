"""Which machines one daemon's failures are with, in a fixed number of series.

Half of the places go to the first comers. From then on a machine needs more failures in the hour with every
admission, so a crowd that fails now and then cannot take the place of one that fails all the time.
"""

from __future__ import annotations

from dataclasses import field

from exporter.parse.addresses import Peer
from exporter.records import dataclass

OTHER = "other"
_HOUR = 3600
_MAX_REMEMBERED = 512  # each of: machines waiting for a place, machines that lost theirs, names of addresses


@dataclass
class PeerTable:
    counts: dict[str, int] = field(default_factory=dict)
    other: int = 0
    hour: int = 0
    admitted: int = 0  # in this hour
    recent: dict[str, int] = field(default_factory=dict)  # failures of those with a place, halved every hour
    waiting: dict[str, int] = field(default_factory=dict)  # the same for those without
    retired: dict[str, int] = field(default_factory=dict)  # where to go on, so that a returning series does not fall
    names: dict[str, str] = field(default_factory=dict)

    def add(self, peer: Peer, time: float, places: int) -> None:
        name, ip = peer.name, peer.ip
        if not name:
            name = self.names.get(ip, ip)
        elif ip and self.names.get(ip) != name:
            _remember(self.names, ip, name)
        if not name:
            return
        if not 0 <= self.hour - time // _HOUR <= 24:  # far back too: one stamp from the future must not stop the clock
            self._next_hour(int(time // _HOUR))
        if name in self.counts or (name != OTHER and self._admit(name, places)):
            self.counts[name] += 1
            self.recent[name] += 1
        else:
            self.other += 1

    def shrink(self, places: int) -> None:
        while len(self.counts) > places:
            self._retire(min(self.recent, key=self.recent.__getitem__))

    def _next_hour(self, hour: int) -> None:
        passed = min(abs(hour - self.hour), 64)
        self.recent = {name: failures >> passed for name, failures in self.recent.items()}
        self.waiting = {name: failures >> passed for name, failures in self.waiting.items() if failures >> passed}
        self.hour, self.admitted = hour, 0

    def _admit(self, name: str, places: int) -> bool:
        failures = self.waiting[name] = self.waiting.pop(name, 0) + 1
        if len(self.waiting) > _MAX_REMEMBERED:
            # Keep the worst quarter and the latest quarter.
            keep = _MAX_REMEMBERED // 4
            kept = {*sorted(self.waiting, key=self.waiting.__getitem__)[-keep:], *list(self.waiting)[-keep:]}
            self.waiting = {peer: tally for peer, tally in self.waiting.items() if peer in kept}
        free = (places + 1) // 2
        if self.admitted >= places or (self.admitted >= free and failures < 2 << (self.admitted - free) // 2):
            return False
        if len(self.counts) >= places:
            if failures < 3:
                return False
            quietest = min(self.recent, key=self.recent.__getitem__)
            if failures <= 2 * self.recent[quietest]:
                return False
            self._retire(quietest)
        self.counts[name], self.recent[name] = self.retired.pop(name, 0), self.waiting.pop(name) - 1
        self.admitted += 1
        return True

    def _retire(self, name: str) -> None:
        del self.recent[name]
        count = self.counts.pop(name)
        if len(self.retired) >= _MAX_REMEMBERED:
            del self.retired[next(iter(self.retired))]
        self.retired[name] = count


def _remember(names: dict[str, str], ip: str, name: str) -> None:
    if len(names) >= _MAX_REMEMBERED:
        for oldest in list(names)[: _MAX_REMEMBERED // 8]:  # To drop one at a time is slow.
            del names[oldest]
    names[ip] = name
