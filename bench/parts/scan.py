"""`scan` as a whole process, beside mtail, the `re` fallback, and the limit: reading and counting newlines."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from bench.figures import Figure, at_least, rounded
from bench.pages import total
from bench.process import ROOT, BenchError, exporter, measure, on_one_core
from bench.rig import Rig
from bench.workloads import Workload

SCAN, FALLBACK, MTAIL, LIMIT = "scan", "scan with re", "mtail", "counting newlines"
ONE_CORE, OTHER = "scan on one core", "the other checkout"
TIMES_MTAIL = {"wide": 6, "storm": 9, "steady": 55, "debug": 70}

_COUNT_NEWLINES = """
import sys
lines = 0
for name in sys.argv[1:]:
    with open(name, "rb", buffering=0) as file:
        while block := file.read(1 << 20):
            lines += block.count(b"\\n")
print(lines)
"""


def run(rig: Rig) -> Iterator[Figure]:
    for name, target in TIMES_MTAIL.items():
        workload = rig.workload(name)
        rounds = [_round(rig, workload) for _ in range(rig.sizes.runs)]
        rates = rig.rates[name] = {who: workload.mib / min(each[who] for each in rounds) for who in rounds[0]}
        what, own = f"`scan` on {name}, against mtail", f"{rounded(rates[SCAN])} MiB/s"
        if MTAIL in rates:
            yield at_least(what, rates[SCAN] / rates[MTAIL], target, "times", f"{own} to {rounded(rates[MTAIL])}")
        else:
            yield Figure(what, f"{own}; mtail is missing: install it, or give --mtail", f"at least {target} times")
        yield Figure(f"`scan` on {name}, on one core", f"{rounded(rates[ONE_CORE])} MiB/s")
        if OTHER in rates:
            other = rates.pop(OTHER)
            detail = f"{own} to {rounded(other)}"
            yield at_least(f"`scan` on {name}, against {OTHER}", rates[SCAN] / other, 1, "times", detail)
        share = f"`scan` reaches {rounded(100 * rates[SCAN] / rates[LIMIT])} %"
        yield Figure(f"the limit on {name}: counting newlines", f"{rounded(rates[LIMIT])} MiB/s ({share})")
        yield Figure(f"`scan` on {name}, with the `re` fallback", f"{rounded(rates[FALLBACK])} MiB/s")


def _round(rig: Rig, workload: Workload) -> dict[str, float]:
    """The readers take turns, so that a slow minute of the machine meets them all."""
    scan = exporter("scan", *rig.flags(), workload.folder)
    seconds = {
        LIMIT: measure([sys.executable, "-c", _COUNT_NEWLINES, *workload.files]).seconds,
        SCAN: rig.scan(workload).seconds,
        ONE_CORE: measure(on_one_core(scan)).seconds,
        FALLBACK: rig.scan(workload, "scanner: re").seconds,
    }
    if rig.other:
        seconds[OTHER] = measure(scan, rig.other).seconds
    if rig.mtail:
        flags = ["--one_shot", "--one_shot_format", "prometheus", "--log_dir", rig.work]
        done = measure(
            [rig.mtail, *flags, "--progs", ROOT / "bench/baseline.mtail", "--logs", workload.folder / "*Log*"]
        )
        if (total(done.output, "htcondor_lines_total") or 0) < max(1, sum(workload.counts.values())):
            raise BenchError(f"mtail matched too few lines of {workload.name} to have read it all")
        seconds[MTAIL] = done.seconds
    return seconds
