"""Follow all PATHs: find the hosts, give each its turn, save, and publish what a scrape sees."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from exporter import __version__
from exporter.classify.scanner import engine_name
from exporter.config.settings import Settings
from exporter.follow.reader import HandleBudget
from exporter.metrics import catalog
from exporter.metrics.exposition import Part, render
from exporter.metrics.series import Samples
from exporter.pipeline.live.host import POLL, CountFrom, HostContext, LiveHost, ReadTotals
from exporter.pipeline.live.host_table import HostTable
from exporter.pipeline.live.probe import Probe
from exporter.pipeline.live.problems import REASONS, Problem
from exporter.pipeline.live.saver import Saver
from exporter.pipeline.live.supervisor import Supervisor
from exporter.pipeline.resolver import Resolver

if TYPE_CHECKING:
    from exporter.follow.wakeups import FolderWatcher

# Between two turns that notifications ask for, so that a busy log is read in blocks. The more that a turn costs, as
# with hundreds of slots' logs, the longer the pause.
_PAUSE, _LONGEST_PAUSE, _PAUSE_TO_WORK = 0.04, 0.25, 10
log = logging.getLogger(__name__)


class Live:
    """`turn` does the work. `start` calls it in a thread; a test can call it itself, with a clock of its own."""

    def __init__(
        self,
        settings: Settings,
        state_dir: Path,
        clock: Callable[[], float] = time.time,
        supervisor: Supervisor | None = None,
    ) -> None:
        self.ready = False
        self.config_ok = True
        self.supervisor = supervisor or Supervisor()
        self._clock, self._saver = clock, Saver(state_dir, clock)
        checkpoint = self._saver.load()
        if checkpoint is None:
            self._saver.note_change(clock(), urgent=True)
        self.host_table = HostTable(HostContext.of(settings, HandleBudget()), self.supervisor, checkpoint)
        self._resolver = Resolver(settings)
        self.probe = Probe()
        self._watcher: FolderWatcher | None = None
        self._wake = threading.Event()
        self._woken: set[Path] = set()
        self._stopping = False
        self._reloads: list[tuple[HostContext, threading.Event]] = []
        self._discovered_at = -math.inf
        self.published: list[LiveHost] = []
        self._parts: list[Part] = []
        self._totals: list[ReadTotals] = []

    @property
    def settings(self) -> Settings:
        return self.host_table.context.settings

    def start(self) -> None:
        self.supervisor.start(self._turn_and_wait)

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        self.supervisor.join(5.0)

    def close(self) -> None:
        """Let go of the files without saving, as a crash would."""
        for host in self.host_table.hosts.values():
            host.close()
        self._saver.file.close()
        if self._watcher:
            self._watcher.close()

    def notify(self, folder: Path) -> None:
        """Something has changed there, so look now rather than at the next poll."""
        self._woken.add(folder)
        if not self._wake.is_set():
            self._wake.set()

    def reload(self, settings: Settings) -> threading.Event:
        """Raises UsageError if the rules cannot be used. The event is set once the settings are in force."""
        applied = threading.Event()
        self._reloads.append((HostContext.of(settings, self.host_table.context.handles), applied))
        self._wake.set()
        return applied

    # What the web server's threads see.

    @property
    def fault(self) -> str:
        """Why the counters are frozen, or ''."""
        if self.host_table.all_stalled():
            return "the reading has stalled: no log folder answers"
        return self.supervisor.fault

    def page(self, *, openmetrics: bool = False) -> bytes:
        metrics = self.host_table.context.series.metrics
        if self.fault:  # a heartbeat that is not being read must not pass for a hang
            metrics = tuple(metric for metric in metrics if metric != catalog.HEARTBEAT)
        probes = [] if self.supervisor.fault else self.probe.parts()  # the reading thread starts each try
        of_hosts = render(metrics, self._parts + probes, openmetrics=openmetrics)
        return of_hosts + render(catalog.OF_EXPORTER, [Part({}, self._own_samples())], openmetrics=openmetrics)

    def current_problems(self) -> list[Problem]:
        of_hosts = {path: problem for host in self.published for path, problem in host.problems.current.items()}
        return list((of_hosts | self.host_table.problems.current).values())

    def _own_samples(self) -> Samples:
        hosts, all_totals, saver = self.published, self._totals, self._saver
        reasons = [problem.reason for problem in self.current_problems()]
        unsaved_since = saver.writing_since or saver.unsaved_since
        single = {
            catalog.READY: self.ready,
            catalog.HEALTHY: not self.fault,
            catalog.BYTES_READ: sum(totals.bytes_read for totals in all_totals),
            catalog.BYTES_BEHIND: sum(host.behind for host in hosts),
            catalog.BYTES_LOST: sum(totals.bytes_lost for totals in all_totals),
            catalog.FILES_LOST: sum(totals.files_lost for totals in all_totals),
            catalog.FILES: sum(host.followed for host in hosts),
            catalog.READ_ERRORS: self.host_table.problems.begun + sum(totals.problems for totals in all_totals),
            catalog.POLLED: self._watcher.unwatched if self._watcher else 0,
            catalog.CLOCK_OFFSET: round(max((host.clock_offset for host in hosts), key=abs, default=0)),
            catalog.CHECKPOINT_AGE: round(max(0.0, self._clock() - unsaved_since), 3) if unsaved_since else 0,
            catalog.CHECKPOINT_ERRORS: saver.file.errors,
            catalog.CONFIG_OK: self.config_ok,
        }
        samples: Samples = {metric: {(): value} for metric, value in single.items()}
        samples[catalog.BUILD_INFO] = {(__version__, engine_name(self.settings.scanner)): 1}
        samples[catalog.PROBLEMS] = {(reason,): reasons.count(reason) for reason in REASONS}
        return samples

    # The reading thread.

    def turn(self) -> float:
        """Do what is due. Returns in how many seconds more will be.

        A slow job ends the turn where it is, and another thread begins the next. So the host that has waited longest
        goes first, and what the end of that turn would have done is made up for before the reading.
        """
        now, run, host_table = self._clock(), self.supervisor.run, self.host_table
        host_table.end_first_look()
        reloads = self._reloads[:]
        if reloads and reloads[-1][0] is not host_table.context:
            host_table.configure(reloads[-1][0])
            self._resolver = Resolver(self.settings)
        if reloads or not 0 <= now - self._discovered_at < POLL:
            self._discover(now)
        while self._woken:
            for host in host_table.by_folder.get(self._woken.pop(), ()):
                host.due = min(host.due, now)
        active = host_table.active()
        due = sorted((host for host in active if not now < host.due <= now + POLL), key=lambda host: host.due)
        # Every survey before any reading or saving: at a first start, the sizes now are where history ends.
        for host in due:
            if not host.surveyed:
                run(host, partial(host.survey, now, host_table.since(host, now)))
        if self.supervisor.take_interruption():
            self._save_and_publish(now)
        for host in due:
            if not self._stopping:
                run(host, partial(self._step, host, host_table.since(host, now)))
        host_table.end_first_look()
        if not (wait := self._save_and_publish(now)):
            for reload in reloads:
                self._reloads.remove(reload)
                reload[1].set()
        return min(min((host.due for host in active), default=math.inf) - self._clock(), wait or POLL)

    def _save_and_publish(self, now: float) -> float:
        """Returns for how many seconds the publishing is put off, to save first."""
        self._save(now)
        if not (wait := self._saver.about_to_save()):
            self._publish()
        return wait

    def _step(self, host: LiveHost, since: CountFrom) -> None:
        now = self._clock()
        host.survey(now, since)
        host.read(now, self._resolver.addresses)

    def _turn_and_wait(self) -> bool:
        if self._stopping:
            if self.supervisor.is_stuck(self._saver):  # a slow disk; `stop` limits the wait
                time.sleep(_PAUSE)
                return True
            self._save(self._clock(), last=True)
            return False
        self._wake.clear()
        began = time.thread_time()
        wait = self.turn()
        if self.ready and not self._watcher:
            self._begin_watching()
        elif wait > 0:
            pause = min(wait, _LONGEST_PAUSE, max(_PAUSE, _PAUSE_TO_WORK * (time.thread_time() - began)))
            time.sleep(pause)
            self._wake.wait(wait - pause)
        return True

    def _discover(self, now: float) -> None:
        self._discovered_at = now
        self._resolver.refresh()
        if self.host_table.discover(now):
            self._saver.note_change(now, urgent=False)
        self.probe.tick(self.settings, self.published, now)
        self._watch()

    def _begin_watching(self) -> None:
        """Not before it is ready, which would only come later for it."""
        from exporter.follow.wakeups import MAX_WATCHES, FolderWatcher

        self._watcher = FolderWatcher(self.notify)
        self._woken.update(
            list(self.host_table.by_folder)[:MAX_WATCHES]
        )  # for what was written before the watches began
        self._watch()

    def _watch(self) -> None:
        if self._watcher:
            self.supervisor.run(self._watcher, partial(self._watcher.watch, self.host_table.by_folder))

    def _save(self, now: float, *, last: bool = False) -> None:
        saver, stuck = self._saver, self.supervisor.is_stuck
        hosts = list(self.host_table.hosts.values())
        for host in hosts:
            if host.changed and not stuck(host):
                saver.note_change(now, urgent=host.urgent)
        if (saver.is_due(now) or (last and saver.unsaved_since)) and not stuck(saver):
            since = saver.begin()
            states = [host.saved(refresh=not stuck(host)) for host in hosts if host.ledger.logged or host.logs]
            self.supervisor.run(saver, partial(saver.write, states + self.host_table.absent_states(), now, since))

    def _publish(self) -> None:
        host_table, saver = self.host_table, self._saver
        hosts = self.published = host_table.in_order
        self._parts = [_unseen(host.part) if host_table.is_stalled(host) else host.part for host in hosts if host.part]
        self._totals = [host_table.totals_of_removed, *(host.totals for host in hosts)]
        being_saved = saver.writing_since and not self.supervisor.is_stalled(saver)
        if not self.ready and host_table.caught_up() and not being_saved:
            self.ready = True
            log.info("ready: following %d logs", sum(host.followed for host in hosts))


def _unseen(part: Part) -> Part:
    """A host's series while its folder does not answer."""
    return Part(part.common, {key: series for key, series in part.samples.items() if key != catalog.HEARTBEAT}, part)
