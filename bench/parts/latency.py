"""From writing a failure to a worker's log until a scrape shows it."""

from __future__ import annotations

import random
import statistics
import time
from collections.abc import Iterator

from bench.figures import Figure, at_most, rounded
from bench.pages import total
from bench.process import BenchError
from bench.rig import Rig
from bench.servers import Exporter
from bench.workloads import FORMAT

_METRIC = "htcondor_log_collector_unreachable_total"
_FAILURE = (
    "attempt to connect to <192.0.2.10:9618> failed: Connection refused (connect errno = 111).",
    "ERROR: SECMAN:2003:TCP connection to collector cm.example.org failed.",
    "Failed to start non-blocking update to <192.0.2.10:9618>.",
)


def run(rig: Rig) -> Iterator[Figure]:
    folder, pauses, delays = rig.worker(), random.Random(0), []
    with Exporter(rig.new_path(), *rig.flags(), folder) as server, (folder / "StartLog").open("ab", 0) as log:
        server.wait_ready()
        for written in range(1, rig.sizes.failures + 1):
            time.sleep(pauses.uniform(0.1, 0.4))  # out of step with any timer of the exporter
            stamp, began = time.strftime(FORMAT, time.gmtime()), time.perf_counter()
            log.write("".join(f"{stamp} {line}\n" for line in _FAILURE).encode())
            _wait_for_count(server, written)
            delays.append(1000 * (time.perf_counter() - began))
        page = server.scrape()[1]
    if total(page, _METRIC) != len(delays):
        raise BenchError(f"serve counted {total(page, _METRIC)} of {len(delays)} failures")
    how = "polled, without inotify" if total(page, "htcondor_log_exporter_folders_polled") else "with inotify"
    detail = f"{how}; the slowest of {len(delays)}: {rounded(max(delays))} ms"
    yield at_most("a written failure, until it is in `/metrics`: median", statistics.median(delays), 100, "ms", detail)


def _wait_for_count(server: Exporter, count: int) -> None:
    server.wait_until(f"failure {count}", lambda: (total(server.scrape()[1], _METRIC) or 0) >= count, pause=0.002)
