"""Two daemons connect, and the ALLOW and DENY settings of one turn the other down."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose.hypothesis import Hypothesis
from exporter.diagnose.rejections import Side, rejections
from exporter.model.pool import Pool


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for each in rejections(pool, "denied"):
        yield replace(each.told, variants=["by_server" if each.side is Side.SERVER else "by_client"])
