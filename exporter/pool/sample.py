"""Choose whom to ask in a large pool."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import zip_longest

from exporter.pool.targets import Target

_SMALL_POOL = 40  # All of its exporters are asked.
_MANAGERS, _ACCESS_POINTS, _IN_TROUBLE, _UNSCRAPED, _BY_NAME = 10, 40, 25, 10, 10
_LEAST_WELL, _MOST_WELL = 5, 50
_UNKNOWN = 200  # Any of them may be the manager.


def choose(targets: Iterable[Target], names: Collection[str] = ()) -> list[Target]:
    """The targets to ask, for each pool. `names` are parts of the names of hosts that somebody wants to see."""
    pools: dict[str, list[Target]] = defaultdict(list)
    for target in sorted(targets, key=lambda each: (bool(each.scrape_error), not each.trouble, each.host)):
        if target.url:
            pools[target.pool].append(target)
    return [target for members in pools.values() for target in _of_pool(members, names)]


def _of_pool(members: list[Target], names: Collection[str]) -> list[Target]:
    if len(members) <= _SMALL_POOL:
        return members
    managers = [each for each in members if each.daemons & {"collector", "negotiator"}]
    access_points = [each for each in members if "schedd" in each.daemons]
    workers = [each for each in members if not each.daemons & {"collector", "negotiator", "schedd"}]
    unscraped = [each for each in workers if each.scrape_error]
    unknown = [each for each in workers if each.is_unknown and not each.scrape_error]
    known = [each for each in workers if not each.is_unknown and not each.scrape_error]
    in_trouble = _each_kind_first([each for each in known if each.trouble])
    well = [each for each in known if not each.trouble]
    # The causes ask whether most hosts fail, so the sample must have the same majority as the pool.
    in_proportion = math.ceil(len(well) * min(1.0, _IN_TROUBLE / len(in_trouble))) if in_trouble else 0
    wanted = [each for name in names for each in [each for each in members if _is_named(each, name)][:_BY_NAME]]
    chosen = [
        *sorted(managers, key=lambda each: "negotiator" not in each.daemons)[:_MANAGERS],
        *access_points[:_ACCESS_POINTS],
        *wanted,
        *in_trouble[:_IN_TROUBLE],
        *well[: min(max(in_proportion, _LEAST_WELL), _MOST_WELL)],
        *unknown[:_UNKNOWN],
        *unscraped[:_UNSCRAPED],
    ]
    return list({each.url: each for each in chosen}.values())


def _each_kind_first(in_trouble: list[Target]) -> list[Target]:
    """A thousand hosts with one trouble must not crowd out the one with another."""
    kinds: dict[str, list[Target]] = defaultdict(list)
    for target in in_trouble:
        kinds[target.trouble].append(target)
    return [target for turn in zip_longest(*kinds.values()) for target in turn if target]


def _is_named(target: Target, name: str) -> bool:
    host, name = target.host.lower(), name.lower()
    return name in host or name.partition(".")[0] == host
