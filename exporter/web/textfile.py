"""Write the metrics page to a file, for node_exporter's textfile collector."""

from __future__ import annotations

import errno
import logging
import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from exporter.errors import ExporterError, UsageError
from exporter.follow import system
from exporter.metrics import catalog
from exporter.metrics.exposition import Part, render

LOOK_EVERY = 2.0
WRITE_EVERY = 30.0  # The file is written with nothing new too, so that an old file means a dead exporter.
_PERMISSION_REMEDY = "let this user write to its folder, and replace the file that is there"
_FOLDER_REMEDY = "create its folder, or use node_exporter's --collector.textfile.directory"
_DESCRIPTOR_REMEDY = "raise the limit on open files"
_REMEDIES = {
    errno.EACCES: _PERMISSION_REMEDY,
    errno.EPERM: _PERMISSION_REMEDY,
    errno.ENOSPC: "free some space or inodes on its disk",
    errno.EDQUOT: "raise this user's quota on its disk, or remove some of the user's files",
    errno.EFBIG: "raise this process's limit on the size of a file",
    errno.EROFS: "mount its folder writable; under systemd, list the folder in ReadWritePaths=",
    errno.ENOENT: _FOLDER_REMEDY,
    errno.ENOTDIR: _FOLDER_REMEDY,
    errno.EISDIR: "remove the folder that is in the way, or give another name",
    errno.EBUSY: "mount its folder instead of the file itself, which has to be replaced",
    errno.ENAMETOOLONG: "give a shorter name",
    errno.EMFILE: _DESCRIPTOR_REMEDY,
    errno.ENFILE: _DESCRIPTOR_REMEDY,
}
log = logging.getLogger(__name__)


def check_textfile(path: Path) -> None:
    if path.suffix != ".prom":  # This also keeps a log or a device from being replaced by mistake.
        raise UsageError(f"the textfile {path} would not be read; give a name that ends in .prom")
    try:
        has_folder = path.parent.is_dir()
    except OSError as error:
        raise ExporterError(_explain(path, error)) from None
    if not has_folder:
        raise UsageError(
            f"there is no folder {path.parent} for the textfile; use node_exporter's --collector.textfile.directory"
        )


class Textfile:
    def __init__(self, path: Path, page: Callable[[], bytes], clock: Callable[[], float] = time.time) -> None:
        self._path, self._page, self._clock = path, page, clock
        self._written, self._written_at = b"", -math.inf
        self._failure = ""
        self._lock: int | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="textfile", daemon=True)

    def start(self) -> None:
        try:
            # The file itself is replaced at each write, so it cannot carry the lock.
            self._lock = system.take_lock(self._path.with_suffix(".lock"), 0o644)
            if self._lock is None:
                raise ExporterError(
                    f"another exporter is writing the textfile {self._path}; stop it, or give this one another name"
                )
            self._write(self._page())
        except OSError as error:
            raise ExporterError(_explain(self._path, error)) from None
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(2.0)
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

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
            # A cause is logged once, and again if it changes, because the remedy changes with it.
            if (failure := _explain(self._path, error)) != self._failure:
                log.error("%s", failure)
            self._failure = failure
        else:
            if self._failure:
                log.info("the textfile can be written again")
            self._failure = ""

    def _write(self, page: bytes) -> None:
        now = self._clock()
        stamp = render([catalog.TEXTFILE_TIME], [Part({}, {catalog.TEXTFILE_TIME: {(): int(now)}})])
        system.write_atomically(self._path, page + stamp, 0o644)
        self._written, self._written_at = page, now


def _explain(path: Path, error: OSError) -> str:
    remedy = _REMEDIES.get(error.errno or 0, "check its disk or mount")
    return f"cannot write the textfile {path}: {error.strerror or error}; {remedy}"
