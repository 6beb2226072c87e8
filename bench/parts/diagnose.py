"""`diagnose` against `scan` on the storm, on one small host, and on many hosts against one core."""

from __future__ import annotations

import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.figures import Figure, rounded
from bench.process import ROOT, BenchError, exporter, measure, on_one_core
from bench.rig import WORKER, Rig
from bench.workloads import RECORDINGS, vary


def run(rig: Rig) -> Iterator[Figure]:
    storm = rig.workload("storm")
    command = exporter("diagnose", "--format", "json", *rig.flags(), storm.folder)
    scan, diagnose = rig.best_scan(storm), min(measure(command) for _ in range(rig.sizes.runs))
    if not json.loads(diagnose.output)["findings"]:
        raise BenchError("diagnose found nothing in the storm")
    times = f"{rounded(diagnose.seconds)} s to {rounded(scan.seconds)}"
    yield Figure("`diagnose` on storm: time", f"{rounded(diagnose.seconds / scan.seconds)} times `scan`'s ({times})")
    yield Figure("`diagnose` on storm: peak memory", f"{rounded(diagnose.peak)} MiB (`scan`: {rounded(scan.peak)})")
    yield from _start(rig)
    yield from _many_hosts(rig)


def _start(rig: Rig) -> Iterator[Figure]:
    """One small host costs little but the start."""
    command = exporter("diagnose", *rig.flags(), WORKER)
    calls: list[tuple[Sequence[object], Path]] = [(command, ROOT), ([sys.executable, "-c", ""], ROOT)]
    if rig.other:
        calls.append((command, rig.other))
    rounds = [[measure(*each).seconds for each in calls] for _ in range(3 * rig.sizes.runs)]
    own, bare, *other = map(min, zip(*rounds, strict=True))
    yield Figure("`diagnose` on one small host", f"{rounded(own)} s, {rounded(own / bare)} times Python's own start")
    if other:
        yield Figure("the same, against the other checkout", f"{rounded(other[0] / own)} times as fast")


def _many_hosts(rig: Rig) -> Iterator[Figure]:
    command = exporter("diagnose", "--format", "json", *rig.flags(), _gathered_pool(rig))
    rounds = [(measure(command), measure(on_one_core(command))) for _ in range(rig.sizes.runs)]
    shared, alone = map(min, zip(*rounds, strict=True))
    if shared.output != alone.output or not json.loads(alone.output)["findings"]:
        raise BenchError("diagnose on all cores and on one did not give the same findings")
    times = f"{rounded(shared.seconds)} s to {rounded(alone.seconds)}"
    what = f"`diagnose` on {rig.sizes.hosts:,} hosts' logs"
    yield Figure(what, f"{rounded(alone.seconds / shared.seconds)} times as fast as on one core ({times})")


def _gathered_pool(rig: Rig) -> Path:
    recording, pool = RECORDINGS / "manager-down", rig.new_path()
    shutil.copytree(recording / "cm", pool / "cm")
    for number in range(1, rig.sizes.hosts):
        (folder := pool / f"ep{number}").mkdir()
        for log in (recording / "ep").iterdir():
            (folder / log.name).write_text(vary(log.read_text(), number))
    return pool
