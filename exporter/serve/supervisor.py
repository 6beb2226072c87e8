"""Run the reading in one thread, and go on in a new one when a call into the file system does not return."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable

REPLACE_AFTER = 1.0
STALLED_AFTER = 20.0  # A slow disk is no fault until then.
_MAX_STUCK = 64
log = logging.getLogger(__name__)


class _ThreadReplaced(BaseException):
    """This exception ends a thread whose job returned after another thread had taken over."""


class Supervisor:
    """Jobs run one at a time, except those that are stuck. A job must change nothing but its own owner."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.died_of = ""  # The name of the exception that ended a reading thread.
        self._clock = clock
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._turn: Callable[[], bool] = lambda: False
        self._running: tuple[object, float] | None = None
        self._stuck: dict[object, float] = {}
        self._progress_at = clock()
        self._interrupted = False

    def start(self, turn: Callable[[], bool]) -> None:
        """Call `turn` until it returns False."""
        self._turn, self._progress_at = turn, self._clock()
        self._spawn()

    def revive(self) -> None:
        """Start a thread in place of one that has died. A job that it left unfinished counts as stuck."""
        if self.died_of and self._thread:
            self._thread.join(REPLACE_AFTER)
            with self._lock:
                if not self._thread.is_alive():
                    if self._running:
                        self._stuck[self._running[0]], self._running = self._running[1], None
                    self._spawn()

    def run(self, owner: object, job: Callable[[], object]) -> None:
        """Run a job, unless its owner's last one is still stuck."""
        if owner in self._stuck:
            return
        self._progress_at = self._clock()
        self._running = (owner, self._progress_at)
        try:
            job()
        except Exception:
            self._finish(owner, failed=True)
            raise
        self._finish(owner, failed=False)

    def is_stuck(self, owner: object) -> bool:
        return owner in self._stuck

    def is_stalled(self, owner: object) -> bool:
        since = self._stuck.get(owner)
        return since is not None and self._clock() - since > STALLED_AFTER

    def take_interruption(self) -> bool:
        """Tell whether a job has got stuck, or has come free, since the last call."""
        with self._lock:
            interrupted, self._interrupted = self._interrupted, False
        return interrupted

    def check(self) -> None:
        """Replace the thread if its job is stuck. Another thread must call this about twice a second."""
        with self._lock:
            running = self._running
            if running and self._clock() - running[1] > REPLACE_AFTER and len(self._stuck) < _MAX_STUCK:
                self._stuck[running[0]], self._running, self._interrupted = running[1], None, True
                self._spawn()

    @property
    def fault(self) -> str:
        if self.died_of:
            return f"the reading thread has died ({self.died_of}); see the exporter's log"
        return "the reading thread has stalled" if self._clock() - self._progress_at > STALLED_AFTER else ""

    def join(self, seconds: float) -> None:
        deadline = self._clock() + seconds
        while self._thread and self._thread.is_alive() and self._clock() < deadline:
            self._thread.join(0.1)
            self.check()

    def _finish(self, owner: object, *, failed: bool) -> None:
        with self._lock:
            if owner not in self._stuck:
                self._running = None
            elif not failed:  # A job that failed stays stuck, so that it shows.
                del self._stuck[owner]
                self._interrupted = True
                raise _ThreadReplaced

    def _spawn(self) -> None:
        thread = threading.Thread(target=self._loop, name="reader", daemon=True)
        thread.start()
        self._thread = thread

    def _loop(self) -> None:
        try:
            while self._turn():
                self._progress_at = self._clock()
        except _ThreadReplaced:
            pass
        except BaseException as error:
            if not self.died_of:
                log.exception("the reading has stopped because of a bug; please report it")
                self.died_of = type(error).__name__
