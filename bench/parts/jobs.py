"""`jobs --job` among a million runs of the busy access point."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import closing

from bench.accesspoint import AccessPoint
from bench.figures import Figure, at_most, rounded
from bench.process import MIB, BenchError, exporter, measure
from bench.rig import Rig


def run(rig: Rig) -> Iterator[Figure]:
    runs, running = rig.sizes.job_runs, rig.sizes.running
    began = time.time() - 86400
    with closing(AccessPoint(rig.new_path(), running, began - 60)) as point:
        half = runs / 2 / point.rate
        point.write_past(runs // 2, began, half)
        job = point.last_job
        point.write_past(runs - runs // 2, began + half, half)
    done = measure(exporter("jobs", "--job", job, "--format", "json", *rig.flags(), point.folder))
    shutil.rmtree(point.folder)
    found = json.loads(done.output)["jobs"]
    if [(each["id"], len(each["runs"]), "owner" in each) for each in found] != [(job, 1, True)]:
        raise BenchError(f"jobs told of {found}, and the logs have one run of {job}")
    detail = f"{rounded(point.written / MIB)} MiB of logs in {rounded(done.seconds)} s"
    yield at_most(f"`jobs --job` among {runs:,} runs: peak memory", done.peak, 100, "MiB", detail)
