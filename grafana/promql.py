"""Pieces of the queries."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from exporter.metrics.catalog import Metric

TOP = 50  # rows of a table
POOL = "pool, installation"
HOST = f"{POOL}, host"
DAEMON = f"{HOST}, daemon"


class Scope(NamedTuple):
    """The variables that narrow a query. The results of the rules have no `job`, and most have no `instance`."""

    scraped: str
    recorded: str

    def select(self, metric: Metric | str, *more: str) -> str:
        name = metric if isinstance(metric, str) else metric.name
        matchers = self.recorded if ":" in name or name.startswith("ALERTS") else self.scraped
        return f"{name}{{{', '.join((matchers, *more))}}}"

    def narrowed(self, matcher: str) -> Scope:
        return Scope(f"{self.scraped}, {matcher}", f"{self.recorded}, {matcher}")

    def per_minute(self, metric: Metric, by: str, *more: str) -> str:
        return f"60 * sum by ({by}) (rate({self.select(metric, *more)}[$__rate_interval]))"

    def total(self, metric: Metric, by: str, *more: str) -> str:
        """Rounded, because `increase` extrapolates."""
        return f"round(sum by ({by}) (increase({self.select(metric, *more)}[$__range])))"

    def in_range(self, metric: Metric, by: str, *more: str) -> str:
        """Only what grew."""
        return f"{self.total(metric, by, *more)} > 0"

    def just_grew(self, metric: Metric, by: str, *more: str) -> str:
        return f"sum by ({by}) (increase({self.select(metric, *more)}[$__rate_interval])) > 0"


EXPORTERS = Scope('job=~"$job", instance=~"$instance", pool=~"$pool"', 'pool=~"$pool"')
POOLS = EXPORTERS.narrowed('installation=~"$installation"')
# Grafana escapes a value for a regular expression only if the variable can have several.
ONE_HOST = POOLS.narrowed('host="$host"')


class Now:
    """Reads series at the end of the time range."""

    def highest(self, selector: str) -> str:
        return selector

    def lowest(self, selector: str) -> str:
        return selector

    def present(self, selector: str) -> str:
        """Backfilled history does not mark the end of a series, which would then linger for 5 minutes."""
        return f"({selector} and present_over_time({selector}[90s]))"

    def grew(self, selector: str) -> str:
        return f"increase({selector}[5m]) > 0"

    def ever(self, query: str) -> str:
        return f"({query})"


class WholeStep(Now):
    """Reads all samples of a step, so that a short fault shows at any range. Grafana draws a step after its point."""

    _STEP = "[$__interval] offset -$__interval"

    def highest(self, selector: str) -> str:
        return f"max_over_time({selector}{self._STEP})"

    def lowest(self, selector: str) -> str:
        return f"min_over_time({selector}{self._STEP})"

    def present(self, selector: str) -> str:
        return self.highest(selector)

    def grew(self, selector: str) -> str:
        return f"increase({selector}[$__rate_interval] offset -$__interval) > 0"

    def ever(self, query: str) -> str:
        """This holds each sample in memory, so the query should not read a series of every host."""
        return f"max_over_time(({query})[$__interval:30s] offset -$__interval)"


NOW, WHOLE_STEP = Now(), WholeStep()


def settled(query: str) -> str:
    """Without a last step that has only just begun. Few hosts have been scraped in it, and perhaps no rule has run."""
    return f"({query}) and on () vector(time()) <= $__to / 1000 - 45"


def either(*queries: str) -> str:
    return "(" + "\nor ".join(f"({query})" for query in queries) + ")"


def labelled(query: str, label: str, value: object) -> str:
    return f'label_replace({query}, "{label}", "{value}", "", "")'


def union(label: str, queries: Mapping[str, str]) -> str:
    """The results of all the queries, told apart by a new label."""
    return either(*(labelled(query, label, value) for value, query in queries.items()))


def gravest(by: str, levels: Mapping[int, str]) -> str:
    """For each group, the highest level whose query has a result."""
    return either(*(f"{level} * group by ({by}) ({levels[level]})" for level in sorted(levels, reverse=True)))


def with_pool_name(query: str) -> str:
    """The label `pool` takes in the installation, unless that is the usual one and the pool has a name."""
    joined = f'label_join({query}, "pool", " ", "pool", "installation")'
    return f'max without (installation) (label_replace({joined}, "pool", "$1", "pool", " ?(.+?)(?: condor)? ?"))'


def age(selector: str) -> str:
    """For how long each series of ones has existed, through short gaps. It is huge for one that is over a week old."""
    begins = f"time() * ({selector} unless present_over_time({selector}[3m] offset 1m))"
    return f"(time() - ({begins} or max_over_time(({begins})[7d:1m]) or 0 * {selector}) and {NOW.present(selector)})"


def top(query: str) -> str:
    return f"sort_desc(topk({TOP}, {query}))"
