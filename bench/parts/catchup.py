"""`serve --from-start` on the workloads while it is scraped every second, from its start until it is ready."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.figures import Figure, at_least, at_most, rounded
from bench.rig import Rig
from bench.servers import Exporter
from bench.workloads import WORKLOADS, Workload


def run(rig: Rig) -> Iterator[Figure]:
    scrapes: list[float] = []
    for name in WORKLOADS:
        workload = rig.workload(name)
        scan = rig.best_scan(workload).seconds
        serve = min(_catch_up(rig, workload, scrapes) for _ in range(rig.sizes.runs))
        detail = f"{rounded(workload.mib / serve)} MiB/s"
        yield at_least(f"`serve` catching up on {name}", 100 * scan / serve, 70, "% of `scan`", detail)
    yield at_most("the slowest scrape meanwhile", 1000 * max(scrapes), 250, "ms", f"of {len(scrapes)}")


def _catch_up(rig: Rig, workload: Workload, scrapes: list[float]) -> float:
    ready = threading.Event()

    def scrape() -> None:
        while True:
            seconds, page = server.scrape()
            if page:
                scrapes.append(seconds)
            if ready.wait(max(0.0, 1 - seconds) if page else 0.05):
                return

    with (
        Exporter(rig.new_path(), *rig.flags(), "--from-start", workload.folder) as server,
        ThreadPoolExecutor() as pool,
    ):
        scraping = pool.submit(scrape)
        try:
            seconds = server.wait_logged("ready:")
        finally:
            ready.set()
        scraping.result()
        last, page = server.scrape()
    scrapes.append(last)
    workload.verify(page, "serve")
    return seconds
