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
from exporter.follow.reader import Handles
from exporter.metrics import catalog
from exporter.metrics.exposition import Part, render
from exporter.metrics.series import Samples
from exporter.pipeline.live.host import POLL, LiveHost, Shared, Since, Tally
from exporter.pipeline.live.probe import Probe
from exporter.pipeline.live.problems import REASONS, Problem
from exporter.pipeline.live.roster import Roster
from exporter.pipeline.live.saver import Saver
from exporter.pipeline.live.supervisor import Supervisor
from exporter.pipeline.resolver import Resolver

if TYPE_CHECKING:
    from exporter.follow.wakeups import Wakeups

# Between two turns that notifications ask for, so that a busy log is read in blocks. The more that a turn costs, as
# with hundreds of slots' logs, the longer the breath.
_BREATH, _LONGEST_BREATH, _BREATH_TO_WORK = 0.04, 0.25, 10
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
        self.roster = Roster(Shared.of(settings, Handles()), self.supervisor, checkpoint)
        self._resolver = Resolver(settings)
        self.probe = Probe()
        self._wakeups: Wakeups | None = None
        self._wake = threading.Event()
        self._woken: set[Path] = set()
        self._stopping = False
        self._reloads: list[tuple[Shared, threading.Event]] = []
        self._discovered_at = -math.inf
        self.published: list[LiveHost] = []
        self._parts: list[Part] = []
        self._tallies: list[Tally] = []

    @property
    def settings(self) -> Settings:
        return self.roster.shared.settings

    def start(self) -> None:
        self.supervisor.start(self._turn_and_wait)

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        self.supervisor.join(5.0)

    def close(self) -> None:
        """Let go of the files without saving, as a crash would."""
        for host in self.roster.hosts.values():
            host.close()
        self._saver.file.close()
        if self._wakeups:
            self._wakeups.close()

    def notify(self, folder: Path) -> None:
        """Something has changed there, so look now rather than at the next poll."""
        self._woken.add(folder)
        if not self._wake.is_set():
            self._wake.set()

    def reload(self, settings: Settings) -> threading.Event:
        """Raises UsageError if the rules cannot be used. The event is set once the settings are in force."""
        applied = threading.Event()
        self._reloads.append((Shared.of(settings, self.roster.shared.handles), applied))
        self._wake.set()
        return applied

    # What the web server's threads see.

    @property
    def fault(self) -> str:
        """Why the counters are frozen, or ''."""
        if self.roster.all_stalled():
            return "the reading has stalled: no log folder answers"
        return self.supervisor.fault

    def page(self, *, openmetrics: bool = False) -> bytes:
        metrics = self.roster.shared.series.metrics
        if self.fault:  # a heartbeat that is not being read must not pass for a hang
            metrics = tuple(metric for metric in metrics if metric != catalog.HEARTBEAT)
        probes = [] if self.supervisor.fault else self.probe.parts()  # the reading thread starts each try
        of_hosts = render(metrics, self._parts + probes, openmetrics=openmetrics)
        return of_hosts + render(catalog.OF_EXPORTER, [Part({}, self._own_samples())], openmetrics=openmetrics)

    def current_problems(self) -> list[Problem]:
        of_hosts = {path: problem for host in self.published for path, problem in host.problems.current.items()}
        return list((of_hosts | self.roster.problems.current).values())

    def _own_samples(self) -> Samples:
        hosts, tallies, saver = self.published, self._tallies, self._saver
        reasons = [problem.reason for problem in self.current_problems()]
        unsaved_since = saver.writing_since or saver.unsaved_since
        single = {
            catalog.READY: self.ready,
            catalog.HEALTHY: not self.fault,
            catalog.BYTES_READ: sum(tally.bytes_read for tally in tallies),
            catalog.BYTES_BEHIND: sum(host.behind for host in hosts),
            catalog.BYTES_LOST: sum(tally.bytes_lost for tally in tallies),
            catalog.FILES_LOST: sum(tally.files_lost for tally in tallies),
            catalog.FILES: sum(host.followed for host in hosts),
            catalog.READ_ERRORS: self.roster.problems.begun + sum(tally.problems for tally in tallies),
            catalog.POLLED: self._wakeups.unwatched if self._wakeups else 0,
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
        now, run, roster = self._clock(), self.supervisor.run, self.roster
        roster.end_first_look()
        reloads = self._reloads[:]
        if reloads and reloads[-1][0] is not roster.shared:
            roster.configure(reloads[-1][0])
            self._resolver = Resolver(self.settings)
        if reloads or not 0 <= now - self._discovered_at < POLL:
            self._discover(now)
        while self._woken:
            for host in roster.by_folder.get(self._woken.pop(), ()):
                host.due = min(host.due, now)
        active = roster.active()
        due = sorted((host for host in active if not now < host.due <= now + POLL), key=lambda host: host.due)
        # Every survey before any reading or saving: at a first start, the sizes now are where history ends.
        for host in due:
            if not host.surveyed:
                run(host, partial(host.survey, now, roster.since(host, now)))
        if self.supervisor.take_interruption():
            self._save_and_publish(now)
        for host in due:
            if not self._stopping:
                run(host, partial(self._step, host, roster.since(host, now)))
        roster.end_first_look()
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

    def _step(self, host: LiveHost, since: Since) -> None:
        now = self._clock()
        host.survey(now, since)
        host.read(now, self._resolver.addresses)

    def _turn_and_wait(self) -> bool:
        if self._stopping:
            if self.supervisor.is_stuck(self._saver):  # a slow disk; `stop` limits the wait
                time.sleep(_BREATH)
                return True
            self._save(self._clock(), last=True)
            return False
        self._wake.clear()
        began = time.thread_time()
        wait = self.turn()
        if self.ready and not self._wakeups:
            self._begin_watching()
        elif wait > 0:
            breath = min(wait, _LONGEST_BREATH, max(_BREATH, _BREATH_TO_WORK * (time.thread_time() - began)))
            time.sleep(breath)
            self._wake.wait(wait - breath)
        return True

    def _discover(self, now: float) -> None:
        self._discovered_at = now
        self._resolver.refresh()
        if self.roster.discover(now):
            self._saver.note_change(now, urgent=False)
        self.probe.tick(self.settings, self.published, now)
        self._watch()

    def _begin_watching(self) -> None:
        """Not before it is ready, which would only come later for it."""
        from exporter.follow.wakeups import MAX_WATCHES, Wakeups

        self._wakeups = Wakeups(self.notify)
        self._woken.update(list(self.roster.by_folder)[:MAX_WATCHES])  # for what was written before the watches began
        self._watch()

    def _watch(self) -> None:
        if self._wakeups:
            self.supervisor.run(self._wakeups, partial(self._wakeups.watch, self.roster.by_folder))

    def _save(self, now: float, *, last: bool = False) -> None:
        saver, stuck = self._saver, self.supervisor.is_stuck
        hosts = list(self.roster.hosts.values())
        for host in hosts:
            if host.changed and not stuck(host):
                saver.note_change(now, urgent=host.urgent)
        if (saver.is_due(now) or (last and saver.unsaved_since)) and not stuck(saver):
            since = saver.begin()
            states = [host.saved(refresh=not stuck(host)) for host in hosts if host.ledger.logged or host.logs]
            self.supervisor.run(saver, partial(saver.write, states + self.roster.dormant_states(), now, since))

    def _publish(self) -> None:
        roster, saver = self.roster, self._saver
        hosts = self.published = roster.in_order
        self._parts = [_unseen(host.part) if roster.is_stalled(host) else host.part for host in hosts if host.part]
        self._tallies = [roster.departed, *(host.tally for host in hosts)]
        being_saved = saver.writing_since and not self.supervisor.is_stalled(saver)
        if not self.ready and roster.caught_up() and not being_saved:
            self.ready = True
            log.info("ready: following %d logs", sum(host.followed for host in hosts))


def _unseen(part: Part) -> Part:
    """A host's series while its folder does not answer."""
    return Part(part.common, {key: series for key, series in part.samples.items() if key != catalog.HEARTBEAT}, part)
