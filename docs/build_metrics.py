"""Build metrics.md from the metrics' own help texts: python docs/build_metrics.py"""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from pathlib import Path

from exporter.classify.rulebook import built_in_rules
from exporter.metrics import catalog
from exporter.metrics.catalog import Metric
from exporter.parse.lognames import DAEMONS

PAGE = Path(__file__).with_name("metrics.md")
_PAGE = """\
<!-- Built by `make docs` from exporter/events/families.py and exporter/metrics/catalog.py. Edit those. -->
# Metrics

`serve` has these at `/metrics`. This query shows on which machines claims are failing:

```promql
topk(10, sum by (peer) (increase(htcondor_log_peer_failures_total{{daemon=~"schedd|shadow"}}[1h])))
```

Each series about HTCondor has the labels in brackets below, and two more. `host` is the machine whose log it is.
`installation` is `condor`, or `condor-ce` for a second set of daemons. No label holds free text from a log.
{daemons}

## Counters

Each has the label `daemon`, and exists at 0 as soon as that daemon's log is seen. They count failures and not lines,
and they overlap on purpose: one refused update is one socket error and one collector failure.

{counters}

## Gauges of a daemon

These have the label `daemon` too. A collector's `role` is `pool` if it is one of the pool's, and `other` for a flocking
target, which never pages.

{of_daemons}

## Gauges of a whole host

The alert rules count these. A gauge that tells for how long something has failed returns to 0 when that ends.

{of_hosts}

## The exporter's own

{own}
"""


def build() -> str:
    of_hosts = (*catalog.OF_HOSTS, *catalog.site_counters(built_in_rules()).values())
    gauges = sorted(each for each in of_hosts if each.type == "gauge")
    return _PAGE.format(
        daemons=textwrap.fill(f"`daemon` is one of {', '.join(sorted(DAEMONS))}.", 120),
        counters=_listed(sorted(each for each in of_hosts if each.type == "counter")),
        of_daemons=_listed(each for each in gauges if "daemon" in each.labels),
        of_hosts=_listed(each for each in gauges if "daemon" not in each.labels),
        own=_listed(sorted(catalog.OF_EXPORTER)),
    )


def _listed(metrics: Iterable[Metric]) -> str:
    return "\n".join(textwrap.fill(_entry(each), 120, subsequent_indent="  ") for each in metrics)


def _entry(metric: Metric) -> str:
    values = next((kind.family.labels for kind, its in catalog.COUNTER_OF.items() if its == metric), {})
    labels = [
        f"`{label}`" + (f": {', '.join(values[label])}" if label in values else "")
        for label in metric.labels
        if label != "daemon"
    ]
    return f"- `{metric.name}`" + (f" ({'; '.join(labels)})" if labels else "") + f": {metric.help}"


if __name__ == "__main__":
    PAGE.write_text(build(), encoding="utf-8", newline="\n")
