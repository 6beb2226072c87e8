"""`scan` on a quarter of the workloads' size, and on ten times that."""

from __future__ import annotations

import shutil
from collections.abc import Iterator

from bench.figures import Figure, at_most, rounded
from bench.process import MIB
from bench.rig import Rig

SAME_MEMORY = 1.1


def run(rig: Rig) -> Iterator[Figure]:
    size = rig.sizes.mib * MIB // 4
    for name in ("steady", "storm"):  # the fewest failures and the most
        inputs = [rig.write_workload(name, each) for each in (size, 10 * size)]
        rounds = [[rig.scan(each) for each in inputs] for _ in range(rig.sizes.runs)]
        small, large = map(min, zip(*rounds, strict=True))
        what = f"{name}, from {inputs[0].mib:.0f} to {inputs[1].mib:.0f} MiB"
        times, peaks = (
            f"{rounded(before)} to {rounded(after)}" for before, after in zip(small[:2], large[:2], strict=True)
        )
        yield at_most(f"{what}: time", large.seconds / small.seconds, 11, "times", f"{times} s")
        yield at_most(f"{what}: peak memory", large.peak / small.peak, SAME_MEMORY, "times", f"{peaks} MiB")
        for each in inputs:
            shutil.rmtree(each.folder)
