"""The fire drill: pools side by side under one monitor, each with its own fault, at HTCondor's stock timers."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

from tests.e2e import tree
from tests.e2e.machine import PoolError
from tests.e2e.monitor import Monitor, Notice
from tests.e2e.pool import DAEMONS, RESET, Pool

PAGE = "HTCondorCollectorDown"
# Both are promised. A frozen collector's page may use all of its 5 minutes, so a busy machine gets one more.
PAGE_WITHIN, CLEAR_WITHIN = 300 + 60, 360
# Every daemon meets an outage of this length, since each sends an update every 300 s.
OUTAGE = 310
# Short enough for a busy machine to have the manager back within the 3 minutes that must not page.
REBOOT = 150
# How long the pools are watched from the faults on: at least two rounds of updates.
WATCH = max(600, 60 * int(os.environ.get("DRILL_MINUTES") or 0))
START_WITHIN = 240


def _switch_off_manager(pool: Pool) -> None:
    pool.admin("cm", "condor_off", "-master", "-fast")
    pool.kill("cm", "exporter", SIGTERM)


Action = Callable[[Pool], None]
OUTAGES: dict[str, tuple[Action, Action]] = {
    "collector-stopped": (
        lambda pool: pool.admin("cm", "condor_off", "-daemon", "collector"),
        lambda pool: pool.admin("cm", "condor_on", "-daemon", "collector"),
    ),
    "collector-frozen": (
        lambda pool: pool.kill("cm", "collector", SIGSTOP),
        lambda pool: pool.kill("cm", "collector", SIGCONT),
    ),
    "manager-unplugged": (lambda pool: pool.unplug("cm"), lambda pool: pool.plug_in("cm")),
}
# None of these may page. Only the reboot comes to an end.
MISHAPS: dict[str, Action] = {
    "worker-cut-off": lambda pool: pool.block("cm", RESET, "ep"),
    "prober-cut-off": lambda pool: pool.block("cm", RESET, "ap"),
    "exporter-killed": lambda pool: pool.kill("cm", "exporter", SIGKILL),
    "manager-rebooted": _switch_off_manager,
}
HEALTHY = "healthy"


@dataclass(repr=False)
class Drill:
    pools: dict[str, Pool]
    monitor: Monitor
    began: float = field(default_factory=time.time)
    broken: dict[str, float] = field(default_factory=dict)
    mended: dict[str, float] = field(default_factory=dict)
    _over: threading.Event = field(default_factory=threading.Event)

    def notices(self, name: str, receiver: str, status: str | None = None) -> list[Notice]:
        sent = (each for each in self.monitor.notices if each.labels.get("pool") == name and each.receiver == receiver)
        return [each for each in sent if status in (None, each.status)]

    def ever(self, function: str, metric: str, **labels: str) -> list[tuple[dict[str, str], float]]:
        """`min` or `max` of each series over the whole drill."""
        matchers = ",".join(f'{label}="{value}"' for label, value in labels.items())
        return self.monitor.query(f"{function}_over_time({metric}{{{matchers}}}[{int(time.time() - self.began) + 1}s])")

    def play(self) -> None:
        self._start()
        end = time.time() + WATCH
        for name, cause in MISHAPS.items():
            self._break(name, cause)
        with ThreadPoolExecutor(len(OUTAGES) + 1) as threads:
            try:
                stories = [threads.submit(self._reboot), *(threads.submit(self._outage, name) for name in OUTAGES)]
                for story in as_completed(stories):
                    story.result()
            finally:
                self._over.set()
        time.sleep(max(end - time.time(), 0))

    def _until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self._pause(2)
        return True

    def _pause(self, seconds: float) -> None:
        if self._over.wait(max(seconds, 0)):
            raise PoolError("the drill was stopped")

    def _require(self, condition: Callable[[], object], what: str) -> None:
        if not self._until(condition, START_WITHIN):
            raise PoolError(f"after {START_WITHIN} s, still waiting for {what}")

    def _start(self) -> None:
        for pool in self.pools.values():
            pool.up()
        for name, pool in self.pools.items():
            self._require(pool.is_whole, f"the daemons of {name} to find their collector")
            for host in DAEMONS:
                pool.start_exporter(host)
            if name != HEALTHY:  # which stays idle, so that whatever it counts comes from the probe
                pool.submit(40, 60)
        self.monitor.start()
        self._require(self.monitor.is_ready, "Prometheus and Alertmanager")
        # Two scrapes of each, so that the rules have seen every pool healthy.
        for metric, each_pool in (("htcondor_log_exporter_ready", 3), ("htcondor_log_collector_probe_success", 1)):
            seen = f"count(sum_over_time({metric}[5m]) >= 2) == {each_pool * len(self.pools)}"
            self._require(partial(self.monitor.query, seen), f"{metric} to be 1 in every pool")

    def _outage(self, name: str) -> None:
        """A wait that runs out is no error here: the tests say what is missing."""
        pool, (cause, mend) = self.pools[name], OUTAGES[name]
        self._break(name, cause)
        self._until(lambda: self.notices(name, "pager", "firing"), PAGE_WITHIN)
        self._pause(self.broken[name] + OUTAGE - time.time())
        self.mended[name] = time.time()
        mend(pool)
        self._until(lambda: self.notices(name, "pager", "resolved"), CLEAR_WITHIN)

    def _reboot(self) -> None:
        name = "manager-rebooted"
        self._pause(self.broken[name] + REBOOT - time.time())
        self.mended[name] = time.time()
        self.pools[name].start("cm")
        self.pools[name].start_exporter("cm")

    def _break(self, name: str, cause: Action) -> None:
        self.broken[name] = time.time()
        cause(self.pools[name])


@contextmanager
def run(work: Path) -> Iterator[Drill]:
    """Play the drill. The monitor can still be asked until the context ends."""
    root = tree.provide()
    site = tree.install_exporter(root, work)
    with ExitStack() as stack:
        pools = {
            name: stack.enter_context(Pool(root, work / name, subnet, f"{name}.example.org", site))
            for subnet, name in enumerate((HEALTHY, *OUTAGES, *MISHAPS))
        }
        drill = Drill(pools, stack.enter_context(Monitor(work / "monitor", pools)))
        drill.play()
        yield drill
