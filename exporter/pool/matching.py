"""Tell which target a series came from.

A series starts with its target's labels, but `metric_relabel_configs` and `honor_labels` can change any of them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

Labels = Mapping[str, str]
_MOST_CANDIDATES = 100  # A name that more targets share tells nothing, and comparing them all would be slow.


class Origin(NamedTuple):
    labels: Labels
    machine: str  # It is scraped under this name or address.


def without_port(instance: str) -> str:
    name, _, port = instance.rpartition(":")
    return name if name and port.isdigit() else instance


def match(origins: Sequence[Origin], series: Iterable[Labels]) -> tuple[list[list[Labels]], list[Labels]]:
    """The series of each origin, and those that fit none or several."""
    found: list[list[Labels]] = [[] for _ in origins]
    by_instance, by_name, by_short_name = defaultdict(set), defaultdict(set), defaultdict(set)
    for n, origin in enumerate(origins):
        by_instance[origin.labels.get("instance", "")].add(n)

    def place(labels: Labels, *tries: set[int]) -> bool:
        for candidates in tries:
            if (n := _best(origins, candidates, labels)) is not None:
                found[n].append(labels)
                return True
        return False

    rest = [each for each in series if not place(each, by_instance[each.get("instance", "")])]
    # Names are weaker evidence, so they count only for a target that has no host's series yet.
    for n, origin in enumerate(origins):
        if not any("host" in each for each in found[n]):
            for name in _names(origin.labels.get("instance", ""), origin.machine):
                by_name[name].add(n)
                by_short_name[name.partition(".")[0]].add(n)

    def named(labels: Labels) -> list[set[int]]:
        names = _names(labels.get("instance", ""), labels.get("host", ""))
        return [by_name[name] or by_short_name[name] or by_name[name.partition(".")[0]] for name in names]

    return found, [each for each in rest if not place(each, *named(each))]


def _names(instance: str, other: str) -> list[str]:
    return [name.lower() for name in (without_port(instance), other) if name]


def _best(origins: Sequence[Origin], candidates: set[int], labels: Labels) -> int | None:
    """The one whose own labels agree best with those of the series."""
    if len(candidates) > _MOST_CANDIDATES:
        return None
    scores = {n: _agreement(origins[n].labels, labels) for n in candidates}
    most = max(scores.values(), default=0)
    best = [n for n, score in scores.items() if score == most]
    return best[0] if len(best) == 1 else None


def _agreement(own: Labels, labels: Labels) -> int:
    return sum(1 if labels.get(name) == value else -1 for name, value in own.items())
