"""Write the metrics page to a file, for node_exporter's textfile collector."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable
from pathlib import Path

from exporter.errors import ExporterError, UsageError
from exporter.follow import system
from exporter.metrics import catalog
from exporter.metrics.exposition import Part, render

LOOK_EVERY = 2.0
WRITE_EVERY = 30.0  # with nothing new too, so that an old file means a dead exporter
log = logging.getLogger(__name__)


def check_textfile(path: Path) -> None:
    if path.suffix != ".prom":  # nor is a log or a device ever replaced by mistake
        raise UsageError(f"the textfile {path} would not be read; give a name that ends in .prom")
    if not path.parent.is_dir():
        raise UsageError(
            f"there is no folder {path.parent} for the textfile; use node_exporter's --collector.textfile.directory"
        )


class Textfile:
    def __init__(self, path: Path, page: Callable[[], bytes], clock: Callable[[], float] = time.time) -> None:
        self._path, self._page, self._clock = path, page, clock
        self._written, self._written_at = b"", -math.inf
        self._failing = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="textfile", daemon=True)

    def start(self) -> None:
        try:
            self._write(self._page())
        except OSError as error:
            raise ExporterError(self._explain(error)) from None
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(2.0)

    def refresh(self) -> None:
        page = self._page()
        if page != self._written or not 0 <= self._clock() - self._written_at < WRITE_EVERY - LOOK_EVERY:
            self._try_to_write(page)

    def _loop(self) -> None:
        while not self._stopping.wait(LOOK_EVERY):
            self.refresh()
        # The time alone stays, for the alert. node_exporter would serve the other series as current for ever.
        self._try_to_write(b"")

    def _try_to_write(self, page: bytes) -> None:
        try:
            self._write(page)
        except OSError as error:
            if not self._failing:
                log.error("%s", self._explain(error))
            self._failing = True
        else:
            if self._failing:
                log.info("the textfile can be written again")
            self._failing = False

    def _write(self, page: bytes) -> None:
        now = self._clock()
        stamp = render([catalog.TEXTFILE_TIME], [Part({}, {catalog.TEXTFILE_TIME: {(): int(now)}})])
        system.write_atomically(self._path, page + stamp, 0o644)
        self._written, self._written_at = page, now

    def _explain(self, error: OSError) -> str:
        return f"cannot write the textfile {self._path}: {error.strerror}; let this user write to its folder"
