"""`serve` on a worker whose logs are only touched, as its daemons do every minute, scraped every 30 s."""

from __future__ import annotations

import time
from collections.abc import Iterator

from bench.figures import Figure, at_most
from bench.pages import series
from bench.rig import Rig
from bench.servers import SCRAPE_INTERVAL, Exporter

_SETTLE = 2.0  # for the first checkpoint, which belongs to the start


def run(rig: Rig) -> Iterator[Figure]:
    seconds, folder = rig.sizes.idle_seconds, rig.worker()
    with Exporter(rig.new_path(), *rig.flags(), folder) as server:
        server.wait_ready()
        page = server.scrape()[1]
        time.sleep(_SETTLE)
        began, used = time.monotonic(), server.cpu_seconds()
        for elapsed in range(0, seconds, SCRAPE_INTERVAL):
            if elapsed % 60 == 0:
                for log in ("MasterLog", "StartLog", "SharedPortLog"):
                    (folder / log).chmod(0o644)
            server.scrape()
            time.sleep(min(SCRAPE_INTERVAL, seconds - elapsed))
        share = (server.cpu_seconds() - used) / (time.monotonic() - began)
        yield at_most("an idle worker: resident memory", server.memory(), 40, "MiB")
        yield at_most("an idle worker: CPU", 100 * share, 0.2, "% of a core", f"over {seconds} s")
        yield at_most("an idle worker: series", len(series(page)), 175, "series")
