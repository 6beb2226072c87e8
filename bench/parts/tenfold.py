"""`scan` on a tenth of each workload, against the whole."""

from __future__ import annotations

from collections.abc import Iterator

from bench.figures import Figure, at_most, rounded
from bench.process import MIB
from bench.rig import Rig
from bench.workloads import WORKLOADS

SAME_MEMORY = 1.1


def run(rig: Rig) -> Iterator[Figure]:
    for name in WORKLOADS:
        tenth, whole = rig.write_workload(name, rig.sizes.mib * MIB // 10), rig.workload(name)
        small, large = rig.best_scan(tenth), rig.best_scan(whole)
        what = f"{name}, from {rounded(tenth.mib)} to {rounded(whole.mib)} MiB"
        times = f"{rounded(small.seconds)} to {rounded(large.seconds)} s"
        peaks = f"{rounded(small.peak)} to {rounded(large.peak)} MiB"
        yield at_most(f"{what}: time", large.seconds / small.seconds, 11, "times", times)
        yield at_most(f"{what}: peak memory", large.peak / small.peak, SAME_MEMORY, "times", peaks)
