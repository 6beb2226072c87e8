"""`diagnose` against `scan`, on the storm."""

from __future__ import annotations

import json
from collections.abc import Iterator

from bench.figures import Figure, rounded
from bench.process import BenchError, exporter, measure
from bench.rig import Rig


def run(rig: Rig) -> Iterator[Figure]:
    storm = rig.workload("storm")
    command = exporter("diagnose", "--format", "json", *rig.flags(), storm.folder)
    scan, diagnose = rig.best_scan(storm), min(measure(command) for _ in range(rig.sizes.runs))
    if not json.loads(diagnose.output)["findings"]:
        raise BenchError("diagnose found nothing in the storm")
    times = f"{rounded(diagnose.seconds)} s to {rounded(scan.seconds)}"
    yield Figure("`diagnose` on storm: time", f"{rounded(diagnose.seconds / scan.seconds)} times `scan`'s ({times})")
    yield Figure("`diagnose` on storm: peak memory", f"{rounded(diagnose.peak)} MiB (`scan`: {rounded(scan.peak)})")
