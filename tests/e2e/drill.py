"""The fire drill: pools side by side under one monitor, each with its own fault, at HTCondor's stock timers."""

from __future__ import annotations

import calendar
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import dropwhile
from pathlib import Path

from tests.e2e import tree
from tests.e2e.faults import FAULTS, HEALTHY, OUTAGES, POOLS, VERSION, Fault
from tests.e2e.machine import PoolError
from tests.e2e.monitor import STATUS_URL, Monitor, Notice
from tests.e2e.pool import DAEMONS, EXPORTER_PORT, Pool
from tests.e2e.status_page import GREEN, Look, StatusPage, reloading

CLEAR_WITHIN = 360
# How long the pools are watched from the faults on, at the least: two rounds of updates.
WATCH = max(600, 60 * int(os.environ.get("DRILL_MINUTES") or 0))
# The drill waits for these pages to resolve. The others come too late for that, unless it is told to watch for longer.
CLEARED = [
    name
    for name, fault in OUTAGES.items()
    if fault.page and fault.page.within + sum(step.then_wait for step in fault.before) <= max(300, WATCH - CLEAR_WITHIN)
]
START_WITHIN = 240
GREEN_WITHIN = 60


@dataclass(repr=False)
class Drill:
    pools: dict[str, Pool]
    monitor: Monitor
    began: float = field(default_factory=time.time)
    broken: dict[str, float] = field(default_factory=dict)
    mended: dict[str, float] = field(default_factory=dict)
    status_pages: dict[str, StatusPage] = field(default_factory=dict)  # what each page's link showed when it came
    stepped: dict[str, list[float]] = field(default_factory=dict)  # when each step before a fault was taken
    looks: dict[str, list[Look]] = field(default_factory=dict)  # at the manager's page and the pool's
    collector_exit: float = 0.0  # when the collector of the pool that is watched wrote its exit line
    _over: threading.Event = field(default_factory=threading.Event)

    def notices(self, name: str, receiver: str, status: str | None = None) -> list[Notice]:
        sent = (each for each in self.monitor.notices if each.labels.get("pool") == name and each.receiver == receiver)
        return [each for each in sent if status in (None, each.status)]

    def ever(self, function: str, metric: str, **labels: str) -> list[tuple[dict[str, str], float]]:
        """`min`, `max` or `last` of each series over the whole drill."""
        matchers = ",".join(f'{label}="{value}"' for label, value in labels.items())
        return self.monitor.query(f"{function}_over_time({metric}{{{matchers}}}[{int(time.time() - self.began) + 1}s])")

    def failed_runs(self) -> list[float]:
        """When each run failed on the black hole, by its starters' logs and not by the exporter."""
        logs = (self.pools["black-hole"].home("ep2") / "log").glob("StarterLog.slot*")
        lines = (line for log in logs for line in log.read_text().splitlines() if "execute USER_JOB_WRAPPER" in line)
        return sorted(calendar.timegm(time.strptime(line[:17], "%m/%d/%y %H:%M:%S")) for line in lines)

    def black_holes(self) -> Iterator[tuple[str, float]]:
        """The host and the start of each such alert, in any pool."""
        for labels, start, _ in self.monitor.spells(
            'ALERTS{alertname="HTCondorBlackHole",alertstate="firing"}', self.began
        ):
            yield labels["host"], start

    def looks_since_green(self, page: str) -> list[Look]:
        """The looks at that page, from the first after the fault that was not green."""
        (broken,) = (when for name, when in self.broken.items() if FAULTS[name].is_watched)
        return list(dropwhile(lambda look: look.time < broken or look.tone == GREEN, self.looks[page]))

    def play(self) -> None:
        self._start()
        end = time.time() + WATCH
        with ThreadPoolExecutor(len(FAULTS)) as threads:
            try:
                stories = [threads.submit(self._story, name, FAULTS[name]) for name in self.pools if name in FAULTS]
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
        with ThreadPoolExecutor(5) as threads:
            list(threads.map(self._start_pool, self.pools))
        self.monitor.start()
        self._require(self.monitor.is_ready, "Prometheus and Alertmanager")
        # Two scrapes of each, so that the rules have seen every pool healthy.
        hosts, probes = sum(len(pool.hosts) for pool in self.pools.values()), sum(map(self._probes, self.pools))
        for metric, count in (("exporter_ready", hosts), ("collector_probe_answered", probes)):
            seen = f"count(sum_over_time(htcondor_log_{metric}[5m]) >= 2) == {count}"
            self._require(partial(self.monitor.query, seen), f"{metric} to be 1 in every pool")

    def _probes(self, name: str) -> int:
        """Managers and access points ask each collector for an answer. Workers do so only with `probe: on`."""
        pool = self.pools[name]
        askers = [host for host, daemons in pool.hosts.items() if _has_probe_on(name) or "STARTD" not in daemons]
        return len(askers) * len(pool.managers)

    def _start_pool(self, name: str) -> None:
        pool = self.pools[name]
        fault = FAULTS.get(name)
        pool.boot(**(fault.configuration if fault else {}))
        if fault and fault.spare_ports:
            pool.redirect("cm", fault.spare_ports)
        pool.start_all()
        self._require(pool.is_whole, f"the daemons of {name} to find their collector")
        for host in pool.hosts:
            path = fault.paths.get(host, "") if fault else ""
            pool.start_exporter(host, "probe: on\n" if _has_probe_on(name) else "", path)
        if name != HEALTHY:  # which stays idle, so that whatever it counts comes from the probe
            pool.submit(60, 60, *FAULTS[name].jobs)

    def _story(self, name: str, fault: Fault) -> None:
        """A wait that runs out is no error here: the tests say what is missing."""
        pool = self.pools[name]
        for step in fault.before:
            self.stepped.setdefault(name, []).append(time.time())
            step.act(pool)
            self._pause(self.stepped[name][-1] + step.then_wait - time.time())
        with self._watching(name) if fault.is_watched else nullcontext():
            self.broken[name] = time.time()
            fault.cause(pool)
            if fault.page:
                self._follow_page(name, fault.page.within)
            self._pause(self.broken[name] + fault.lasts - time.time())
        if fault.mend:
            self.mended[name] = time.time()
            fault.mend(pool)
        if name in CLEARED:
            self._until(lambda: self.notices(name, "pager", "resolved"), CLEAR_WITHIN)

    def _follow_page(self, name: str, within: int) -> None:
        # A late page is waited for a little, so that the report can say how late it was.
        self._until(lambda: self.notices(name, "pager", "firing"), within + 30)
        for page in self.notices(name, "pager", "firing")[:1]:
            self.status_pages[name] = StatusPage(self.monitor.follow(page.annotations["status_url"]))
            (self.pools[name].home("cm").parent / "status.html").write_text(self.status_pages[name].source)

    @contextmanager
    def _watching(self, name: str) -> Iterator[None]:
        """Keep both status pages open, from when they are green, while the collector is stopped."""
        pool = self.pools[name]
        links = {"manager": f"http://{pool.address('cm')}:{EXPORTER_PORT}/", "pool": f"{STATUS_URL}?pool={name}"}
        with ExitStack() as stack:
            self.looks = {page: stack.enter_context(reloading(self.monitor, link)) for page, link in links.items()}
            self._until(lambda: all(seen and seen[-1].tone == GREEN for seen in self.looks.values()), GREEN_WITHIN)
            yield
        log = pool.home("cm") / "log/CollectorLog"
        if "EXITING WITH STATUS" in log.read_text().splitlines()[-1]:
            self.collector_exit = log.stat().st_mtime  # The line's own stamp has only whole seconds.


def _has_probe_on(name: str) -> bool:
    return name in FAULTS and FAULTS[name].probe_on


@contextmanager
def run(work: Path) -> Iterator[Drill]:
    """Play the drill. The monitor can still be asked until the context ends."""
    root, monitoring = tree.provide(VERSION), tree.provide(tree.MONITORING_VERSION)
    site = tree.install_exporter(root, work)
    monitors_site = site if monitoring == root else tree.install_exporter(monitoring, work / "monitors-exporter")
    hosts_of = {name: FAULTS[name].hosts if name in FAULTS else DAEMONS for name in POOLS}
    with ExitStack() as stack:
        pools = {
            name: stack.enter_context(Pool(root, work / name, subnet, f"{name}.example.org", site, hosts))
            for subnet, (name, hosts) in enumerate(hosts_of.items())
        }
        drill = Drill(pools, stack.enter_context(Monitor(monitoring, monitors_site, work / "monitor", pools)))
        drill.play()
        yield drill
