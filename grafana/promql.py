"""Pieces of the queries. They read the exporter's own series, because no rule has run on backfilled history."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from exporter.metrics.catalog import Metric

TOP = 20  # rows of a ranking


class Scope(NamedTuple):
    """The variables that narrow a query."""

    matchers: str

    def select(self, metric: Metric | str, *more: str) -> str:
        name = metric if isinstance(metric, str) else metric.name
        return f"{name}{{{', '.join((self.matchers, *more))}}}"

    def per_minute(self, metric: Metric, by: str, *more: str) -> str:
        return f"60 * sum by ({by}) (rate({self.select(metric, *more)}[$__rate_interval]))"

    def in_range(self, metric: Metric, by: str, *more: str) -> str:
        """Only what grew. Rounded, because `increase` extrapolates."""
        return f"round(sum by ({by}) (increase({self.select(metric, *more)}[$__range]))) > 0"

    def just_grew(self, metric: Metric, by: str, *more: str) -> str:
        return f"sum by ({by}) (increase({self.select(metric, *more)}[$__rate_interval])) > 0"


EXPORTERS = Scope('job=~"$job", instance=~"$instance", pool=~"$pool"')
POOLS = Scope(f'{EXPORTERS.matchers}, installation=~"$installation"')
HOSTS = Scope(f'{POOLS.matchers}, host=~"$host"')
# Grafana escapes a value for a regular expression only if the variable can have several.
ONE_HOST = Scope(f'{POOLS.matchers}, host="$host"')


def union(label: str, queries: Mapping[str, str]) -> str:
    """The results of all the queries, told apart by a new label."""
    return "\nor ".join(f'label_replace({query}, "{label}", "{value}", "", "")' for value, query in queries.items())


def top(query: str) -> str:
    return f"topk({TOP}, {query})"
