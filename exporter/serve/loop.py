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
from exporter.follow import system
from exporter.follow.reader import HandleBudget
from exporter.hosts.resolver import Resolver
from exporter.metrics import catalog
from exporter.metrics.exposition import Part, render
from exporter.metrics.series import Samples
from exporter.serve import overview
from exporter.serve.busy_folders import BusyFolders
from exporter.serve.context import HostContext
from exporter.serve.findings import Findings
from exporter.serve.host import POLL, Change, LiveHost, ReadTotals
from exporter.serve.host_table import HostTable
from exporter.serve.probe import Probe
from exporter.serve.problems import REASONS, Problem, Problems
from exporter.serve.reading import Reading
from exporter.serve.rest import turns_between_polls
from exporter.serve.saver import Saver
from exporter.serve.supervisor import Supervisor

if TYPE_CHECKING:
    from exporter.follow.wakeups import FolderWatcher

# A pause follows each turn that a notification asks for, so that a busy log is read in blocks. The more that a turn
# costs, as with hundreds of slots' logs, the longer the pause is.
_PAUSE, _LONGEST_PAUSE, _PAUSE_TO_WORK = 0.04, 0.25, 10
log = logging.getLogger(__name__)


class Live:
    """All that `serve` reads. `start` calls `turn` in a thread; a test can call it itself, with a clock of its own."""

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
            self._saver.note_change(clock(), Change.FILES)
        self.host_table = HostTable(HostContext.of(settings, HandleBudget()), self.supervisor, checkpoint)
        self._resolver = Resolver(settings)
        self.probe = Probe(checkpoint.probes if checkpoint else {})
        self.findings = Findings(self.reading, clock)
        self._watcher: FolderWatcher | None = None
        self._wake = threading.Event()
        self._woken: set[Path] = set()
        self._folders = BusyFolders()
        self._stopping = False
        self._reloads: list[tuple[HostContext, threading.Event]] = []
        self._discovered_at = -math.inf
        self._rest_poll = POLL
        self.published: list[LiveHost] = []
        self._problems = Problems()  # Each host has its own, too.
        self._parts: list[Part] = []
        self._totals: list[ReadTotals] = []

    @property
    def settings(self) -> Settings:
        return self.host_table.context.settings

    @property
    def next_settings(self) -> Settings:
        """Those in force, unless a reload still waits for its turn."""
        return next((context.settings for context, _ in self._reloads[-1:]), self.settings)

    def start(self) -> None:
        self.supervisor.start(self._turn_and_wait)

    def stop(self) -> None:
        """End the reading, and save what is consistent even if the reading thread has died."""
        self._stopping = True
        self._wake.set()
        self.supervisor.revive()
        self.supervisor.join(5.0)

    def close(self) -> None:
        """Let go of the files without saving, as a crash would."""
        for host in self.host_table.hosts.values():
            host.close()
        self._saver.file.close()
        if self._watcher:
            self._watcher.close()

    def notify(self, folder: Path) -> None:
        """Note that a folder has changed, so that it is looked at now rather than at the next poll."""
        self._folders.note(folder)
        self._woken.add(folder)
        if not self._wake.is_set():
            self._wake.set()

    def reload(self, settings: Settings) -> threading.Event:
        """Queue new settings, or raise UsageError for bad rules. The event is set once the settings are in force."""
        applied = threading.Event()
        self._reloads.append((HostContext.of(settings, self.host_table.context.handles), applied))
        self._wake.set()
        return applied

    # The web server's threads call these.

    @property
    def fault(self) -> str:
        """The reason why the counters are frozen, or ''."""
        if overview.all_stalled(self.host_table):
            return "the reading has stalled: no log folder answers"
        if overview.all_failed(self.host_table):
            return "the reading of every host has failed; see the exporter's log"
        return self.supervisor.fault

    @property
    def fatal_fault(self) -> str:
        """The reason why only a new process can go on reading, or ''."""
        if cause := self.supervisor.died_of:
            return f"the reading thread has died ({cause})"
        failed = overview.all_failed(self.host_table)
        if failed and all(failure.is_persistent for failure in failed):
            return f"the reading of every host keeps failing ({failed[0].cause} on {failed[0].host.name})"
        return ""

    def page(self, *, openmetrics: bool = False) -> bytes:
        metrics = self.host_table.context.series.metrics
        if self.fault:  # A heartbeat that is not being read must not pass for a hang.
            metrics = tuple(metric for metric in metrics if metric != catalog.HEARTBEAT)
        probes = [] if self.supervisor.fault else self.probe.parts  # The reading thread starts each try.
        of_hosts = render(metrics, self._parts + probes + self.findings.parts(), openmetrics=openmetrics)
        return of_hosts + render(catalog.OF_EXPORTER, [Part({}, self._own_samples())], openmetrics=openmetrics)

    def reading(self) -> Reading:
        problems = self.current_problems()
        return Reading(self.host_table, self.published, self.probe.results, problems, self.fault, self.ready)

    def current_problems(self) -> list[Problem]:
        of_hosts = {path: problem for host in self.published for path, problem in host.problems.current.items()}
        return list((of_hosts | self._problems.current).values())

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
            catalog.READ_ERRORS: self._problems.begun + sum(totals.problems for totals in all_totals),
            catalog.POLLED: self._watcher.unwatched + len(self._folders.busy) if self._watcher else 0,
            catalog.CLOCK_OFFSET: round(max((host.clock_offset for host in hosts), key=abs, default=0)),
            catalog.CHECKPOINT_AGE: round(max(0.0, self._clock() - unsaved_since), 3) if unsaved_since else 0,
            catalog.CHECKPOINT_ERRORS: saver.file.errors,
            catalog.CONFIG_OK: self.config_ok,
        }
        samples: Samples = {metric: {(): value} for metric, value in single.items()}
        samples[catalog.BUILD_INFO] = {(__version__, engine_name(self.settings.scanner)): 1}
        samples[catalog.PROBLEMS] = {(reason,): reasons.count(reason) for reason in REASONS}
        return samples

    # The reading thread calls these.

    def turn(self) -> float:
        """Do the work that is due, and return in how many seconds more will be.

        A slow job ends the turn where it is, and another thread begins the next. So the host that has waited longest
        goes first, and what the end of that turn would have done is made up for before the reading.
        """
        now, host_table = self._clock(), self.host_table
        if host_table.end_first_look():
            self._report()
        reloads = self._reloads[:]
        if reloads and reloads[-1][0] is not host_table.context:
            host_table.configure(reloads[-1][0])
            self._resolver = Resolver(self.settings)
        if reloads or not 0 <= now - self._discovered_at < POLL:
            self._discover(now)
        while self._woken:
            for host in host_table.by_folder.get(self._woken.pop(), ()):
                host.wake(now)
        active = host_table.active()
        latest = now + self._rest_poll  # A later time shows that the clock was set back.
        due = sorted((host for host in active if not now < host.due <= latest), key=lambda host: host.due)
        # Every survey before any reading or saving: at a first start, the sizes now are where history ends.
        for host in due:
            if not host.surveyed:
                self._run(host, partial(host.first_survey, now, host_table.since(host.host, now)))
        if host_table.note_failures(now):
            self._report()
        if self.supervisor.take_interruption():
            self._save_and_publish(now)
        for host in due:
            if not self._stopping:
                self._run(host, partial(self._poll, host, now))
        if host_table.end_first_look():
            self._report()
        if not (wait := self._save_and_publish(now)):
            for reload in reloads:
                self._reloads.remove(reload)
                reload[1].set()
        return min(min((host.due for host in active if not host.error), default=math.inf) - self._clock(), wait or POLL)

    def _save_and_publish(self, now: float) -> float:
        """Save and publish. Return for how many seconds the publishing is put off, to save first."""
        self._save(now)
        if not (wait := self._saver.about_to_save()):
            self._publish(now)
        return wait

    def _run(self, host: LiveHost, job: Callable[[], None]) -> None:
        self.supervisor.run(host, partial(host.attempt, job))

    def _poll(self, host: LiveHost, turn_began: float) -> None:
        addresses = self._resolver.addresses
        if not host.is_resting(self._clock(), addresses):
            now = self._clock()
            host.survey(now, self.host_table.since(host.host, turn_began))
            host.read(now, addresses)
        if host.rest:
            # It shares a turn with the discovery, since each turn walks all hosts.
            host.due = self._discovered_at + self._rest_poll

    def _turn_and_wait(self) -> bool:
        if self._stopping:
            if self.supervisor.is_stuck(self._saver):  # The disk is slow, and `stop` limits the wait.
                time.sleep(_PAUSE)
                return True
            self._save(self._clock(), last=True)
            return False
        self._wake.clear()
        began = time.thread_time()
        wait = self.turn()
        if self.ready and not self._watcher:
            self._begin_watching()
            system.return_free_memory()
        elif wait > 0:
            pause = min(wait, _LONGEST_PAUSE, max(_PAUSE, _PAUSE_TO_WORK * (time.thread_time() - began)))
            time.sleep(pause)
            self._wake.wait(wait - pause)
        return True

    def _discover(self, now: float) -> None:
        self._discovered_at = now
        self._resolver.refresh()
        if self.host_table.discover(now):
            self._saver.note_change(now, Change.COUNTS)
        self._rest_poll = POLL * turns_between_polls(len(self.host_table.hosts))
        self._report()
        if self.probe.tick(self.settings, overview.roles(self.host_table), now):
            self._saver.note_change(now, Change.COUNTS)
        self._watch()

    def _report(self) -> None:
        for root in self.host_table.roots.values():
            root.name_strays()
        self._problems.update(overview.problems(self.host_table))

    def _begin_watching(self) -> None:
        """Start the change notifications. Doing so before the exporter is ready would only delay that."""
        from exporter.follow.wakeups import MAX_WATCHES, FolderWatcher

        self._watcher = FolderWatcher(self.notify)
        # Lines may have been written before the watches began.
        self._woken.update(list(self.host_table.by_folder)[:MAX_WATCHES])
        self._watch()

    def _watch(self) -> None:
        if self._watcher:
            calm = self._folders.calm_of(self.host_table.by_folder, self._clock())
            self.supervisor.run(self._watcher, partial(self._watcher.watch, calm))

    def _save(self, now: float, *, last: bool = False) -> None:
        saver, stuck = self._saver, self.supervisor.is_stuck
        hosts = [host for host in self.host_table.hosts.values() if host.change and not stuck(host)]
        for host in hosts:
            saver.note_change(now, host.change)
        if last and self.supervisor.died_of:  # The thread may have died halfway through a save.
            saver.note_change(now, Change.FILES)
        if (saver.is_due(now) or (last and saver.unsaved_since)) and not stuck(saver):
            since = saver.begin()
            for host in hosts:
                host.attempt(host.snapshot)
            self.supervisor.run(
                saver, partial(saver.write, self.host_table.saved_states(), self.probe.states(), now, since)
            )

    def _publish(self, now: float) -> None:
        host_table, saver = self.host_table, self._saver
        for host in host_table.in_order:
            if not (self.supervisor.is_stuck(host) or host.error):
                host.shown = host.part
        if host_table.note_failures(now):
            self._report()
        hosts = self.published = host_table.in_order
        self._parts, self._totals = overview.parts(host_table), overview.totals(host_table)
        saver.note_read(sum(totals.bytes_read for totals in self._totals))
        being_saved = saver.writing_since and not self.supervisor.is_stalled(saver)
        if not self.ready and overview.caught_up(host_table) and not being_saved:
            self.ready = True
            log.info("ready: following %d logs", sum(host.followed for host in hosts))
