"""One `serve` on many hosts with four logs each, under a hard limit of 1,024 file descriptors."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from bench.figures import Figure, at_most
from bench.pages import series, total
from bench.process import BenchError
from bench.rig import WORKER, Rig
from bench.servers import SCRAPE_INTERVAL, Exporter

LOGS = ("MasterLog", "StartLog", "SharedPortLog", "StarterLog.slot1_1")
_SCRAPES = 5
_TOUCH_INTERVAL = 60


def run(rig: Rig) -> Iterator[Figure]:
    hosts, folder = rig.sizes.hosts, rig.new_path()
    for number in range(hosts):
        (host := folder / f"ep{number}.example.org").mkdir(parents=True)
        for log in LOGS:
            shutil.copyfile(WORKER / log, host / log)
    with Exporter(rig.new_path(), *rig.flags(), folder, descriptors=1024) as server:
        ready, slowest = server.wait_ready(), 0.0
        for _ in range(_SCRAPES):
            seconds, page = server.scrape()
            slowest = max(slowest, seconds)
            time.sleep(1)
        share = _idle_share(server, folder, rig.sizes.idle_seconds)
        peak = server.memory("VmHWM")
    expected = {
        "htcondor_log_exporter_files_followed": hosts * len(LOGS),
        "htcondor_log_exporter_read_errors_total": 0,
        "htcondor_log_daemon_up": hosts * 3,  # a starter is not long-lived
    }
    if (found := {name: total(page, name) for name in expected}) != expected:
        raise BenchError(f"serve shows {found}, and not {expected}")
    what = f"{hosts:,} hosts, 1,024 descriptors"
    yield at_most(f"{what}: ready in", ready, 20, "s")
    yield at_most(f"{what}: the slowest of {_SCRAPES} scrapes", slowest, 2, "s", f"{len(series(page)):,} series")
    yield at_most(f"{what}: peak memory", peak, 300, "MiB")
    yield at_most(f"{what}: CPU while all are idle", 100 * share, 10, "% of a core", f"over {rig.sizes.idle_seconds} s")


def _idle_share(server: Exporter, folder: Path, seconds: int) -> float:
    """The share of a core that it takes with scrapes, while each daemon touches its log at a second of its own."""
    logs = sorted(folder.glob("*/*Log"))
    began, used = time.monotonic(), server.cpu_seconds()
    for second in range(seconds):
        for log in logs[second % _TOUCH_INTERVAL :: _TOUCH_INTERVAL]:
            log.chmod(0o644)
        if second % SCRAPE_INTERVAL == 0:
            server.scrape()
        time.sleep(max(0.0, began + second + 1 - time.monotonic()))
    return (server.cpu_seconds() - used) / (time.monotonic() - began)
