"""The real process, killed again and again while a writer rotates its log."""

import random
import threading
import time

import pytest

from tests.live.rig import NOISE, Log, counters, fallen
from tests.support import Served, wait_for
from tests.tiers import Topic, slow


class Writer(threading.Thread):
    """Writes failures in pieces, so that a kill can fall inside a failure and inside a line."""

    def __init__(self, log):
        super().__init__(daemon=True)
        self.log, self.failures, self.rotations = log, 0, 0
        self.done = threading.Event()

    def run(self):
        chance = random.Random(1)
        while not self.done.wait(0.005):
            self.log.fail(2)
            noise = self.log.lines(f"{NOISE} {self.failures}") * 20
            cut = chance.randrange(len(noise))
            self.log.write(noise[:cut])
            self.done.wait(0.002)
            self.log.write(noise[cut:])
            self.failures += 2
            if chance.random() < 0.03:
                rotated = self.log.rotate_stamped()
                self.rotations += 1
                if chance.random() < 0.2:
                    self.log.pack(rotated)


@pytest.mark.parametrize("kills", [3, pytest.param(12, marks=slow(Topic.LONG_RUNS))])
def test_totals_are_exact_and_never_fall(tmp_path, kills):
    writer, chance, shown = Writer(Log(tmp_path / "log" / "StartLog", time.time)), random.Random(2), {}

    def scrape(served):
        now = counters(served.request("/metrics")[1].decode())
        assert not fallen(shown, now)
        shown.update(now)
        return now

    with Served(tmp_path, tmp_path / "log") as served:
        served.ready()
        writer.start()
    try:
        for kill in range(kills):
            with Served(tmp_path, tmp_path / "log") as served:
                # Some die while they start or catch up, the others while they follow.
                wait_for(lambda: scrape(served) if kill % 3 else served.request("/-/ready")[0])  # noqa: B023
                until = time.monotonic() + chance.uniform(0, 0.4 if kill % 3 else 0.02)
                while time.monotonic() < until:
                    scrape(served)
                    time.sleep(0.01)
        wait_for(lambda: writer.rotations >= kills)
    finally:
        writer.done.set()
        writer.join()
    with Served(tmp_path, tmp_path / "log") as served:
        page = served.ready().page()
        scrape(served)
    assert page.total("socket_errors") == page.total("collector_unreachable") == writer.failures
    assert not any("lines lost" in file.read_text() for file in tmp_path.glob("exporter-*.log"))
