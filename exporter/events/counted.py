"""What it takes to declare a family: a kind of fact that has a counter."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property
from itertools import product
from typing import ClassVar, NamedTuple, Self

from exporter.events.fact import Fact
from exporter.records import dataclass

# The daemons that talk to many machines keep a count of their failures with each.
PEER_DAEMONS = frozenset({"schedd", "shadow", "negotiator", "collector"})


@dataclass(frozen=True)
class Family:
    metric: str  # This is the counter's name without the prefix and `_total`.
    help: str
    title: str  # The dashboards use it.
    noun: str  # Reports count in it, as in "3 failed claims".
    fine_print: str = ""  # This follows the help in /metrics and the manual.
    # Each label is a field of the fact, with a closed set of values.
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A finding begins with these words when no cause explains such failures.
    headline: str = ""
    # Fewer failures than this in one incident are the noise of a working pool, unless a cause explains them.
    noise_below: int = 1
    # Whether each failure also adds to `peer_failures_total` of its peer.
    by_peer: bool = False


class CounterKey(NamedTuple):
    """One counter of a daemon. `labels` has the values in the order in which the family declares them."""

    kind: str
    labels: tuple[str, ...]


class Counted(Fact):
    """One event with such a fact is one count."""

    family: ClassVar[Family]

    @cached_property
    def counter(self) -> CounterKey:
        return CounterKey(self.kind, tuple(getattr(self, name) for name in self.family.labels))

    def possible_counters(self, daemon: str) -> Iterable[CounterKey]:
        """The counters that a rule with this fact can raise in that daemon's log. An empty label can get any value."""
        labels = zip(self.counter.labels, self.family.labels.values(), strict=True)
        choices = ((given,) if given else values for given, values in labels)
        return [CounterKey(self.kind, values) for values in product(*choices)]


class Failure(Counted):
    """The journal keeps these, and `diagnose` reports them even if no cause knows them."""

    reason: str = ""

    def because(self, reason: str) -> Self:
        """The same failure with that reason. This is the `variant` that every failure needs, so it has a short cut."""
        by_reason = self._by_reason
        return by_reason.get(reason) or by_reason.setdefault(reason, replace(self, reason=reason))

    @cached_property
    def _by_reason(self) -> dict[str, Self]:
        return {}

    @cached_property
    def follows_broken_connection(self) -> bool:
        """Whether the lines before it can tell of a failed connection that led to it, and so name the peer."""
        return False
