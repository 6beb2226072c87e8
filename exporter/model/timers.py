"""HTCondor's intervals on one host, in seconds, and every wait that follows from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace

from exporter.records import dataclass

MOMENT = 5.0  # Two logs tell of the same thing within this time.
DAY = 86400.0


@dataclass(frozen=True)
class Timers:
    """Each field is the HTCondor setting of that name, with its stock value."""

    update_interval: float = 300.0
    touch_log_interval: float = 60.0
    negotiator_interval: float = 60.0
    negotiator_timeout: float = 30.0
    query_timeout: float = 60.0
    classad_lifetime: float = 900.0
    ccb_reconnect_time: float = 60.0
    not_responding_timeout: float = 3600.0
    master_backoff_constant: float = 9.0
    master_backoff_ceiling: float = 3600.0
    master_recover_factor: float = 300.0
    master_new_binary_delay: float = 120.0
    shorter_touches: tuple[tuple[str, float], ...] = ()  # These daemons touch their logs more often than the others.

    @classmethod
    def longest(cls, all_timers: Iterable[Timers]) -> Timers:
        """The timers that are right for a whole pool."""
        columns = zip(*(each.intervals for each in set(all_timers)), strict=True)
        return cls(*map(max, columns))

    @property
    def intervals(self) -> list[float]:
        return [getattr(self, each.name) for each in fields(self)[:-1]]

    def with_touches(self, intervals: Mapping[str, float]) -> Timers:
        """Each daemon's own interval, of which none counts as shorter than the stock one. Others get the longest."""
        own = {daemon: max(Timers.touch_log_interval, seconds) for daemon, seconds in intervals.items()}
        longest = max(own.values(), default=self.touch_log_interval)
        shorter = tuple(sorted(each for each in own.items() if each[1] < longest))
        return replace(self, touch_log_interval=longest, shorter_touches=shorter)

    def touch_interval(self, daemon: str) -> float:
        return dict(self.shorter_touches).get(daemon, self.touch_log_interval)

    @property
    def has_slow_updates(self) -> bool:
        return self.update_interval > Timers.update_interval

    @property
    def connecting(self) -> float:
        """A connection that cannot be made has been given up within this time."""
        return self.negotiator_timeout

    @property
    def clock_skew(self) -> float:
        """Two hosts' clocks may differ by this much. Updates come too seldom to tell that from a second fault."""
        return self.update_interval / 2

    @property
    def probe_due(self) -> float:
        """Every host has probed within this time. Until then, another's success may only be older than a fault."""
        return 1.5 * self.connecting

    @property
    def update_due(self) -> float:
        """A failure that goes on must have shown again within this time."""
        return self.update_interval + self.connecting

    @property
    def gap(self) -> float:
        """A pause of two missed updates separates incidents."""
        return 2 * self.update_due

    @property
    def cycle_due(self) -> float:
        """A negotiator that works has asked the collector twice in this time."""
        return 2 * self.negotiator_interval + self.connecting

    @property
    def first_query(self) -> float:
        """The negotiator's first failure comes at most this long after its last answer."""
        return self.negotiator_interval + self.query_timeout

    @property
    def starving(self) -> float:
        """Jobs that get no slot in ten cycles, while none runs, are not just waiting for their turn."""
        return 9 * self.negotiator_interval

    @property
    def aftermath(self) -> float:
        """Peers still trip over their old sessions and sockets for this long after a daemon is back."""
        return self.negotiator_interval

    @property
    def unnoticed(self) -> float:
        """By then every daemon has noticed a vanished peer, and the collector has dropped its ads."""
        return 2 * self.classad_lifetime

    @property
    def restart(self) -> float:
        """A daemon that restarts is back within this time: it stops, its master waits, and it starts."""
        return 3 * (self.master_backoff_constant + 1)

    @property
    def upgrade(self) -> float:
        """The same for a master whose binary has changed, which is the slowest of the routine restarts."""
        return self.master_new_binary_delay + self.restart

    @property
    def stopping(self) -> float:
        """Daemons that exit within this time of each other were stopped together."""
        return 4 * self.restart

    @property
    def starting(self) -> float:
        """A daemon that should be starting may be this late."""
        return 2 * self.restart

    def answer_due(self, pause: float) -> float:
        """A negotiator whose answers came with that pause has had the next by then. A pause of 0 is not known."""
        return 1.5 * pause or self.cycle_due

    def silent_after(self, daemon: str) -> float:
        """Three missed touches of its log. A negotiator also touches none while its queries go unanswered."""
        return 3 * self.touch_interval(daemon) + 7 * self.query_timeout * (daemon == "negotiator")

    def longest_quiet(self, daemon: str) -> float:
        """A host on which this daemon runs writes a line at least this often. An idle worker has no such rhythm."""
        if daemon == "negotiator":
            return 2 * self.cycle_due
        return self.unnoticed if daemon in ("collector", "schedd") else 2 * self.unnoticed
