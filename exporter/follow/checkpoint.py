"""The checkpoint file and the lock on its folder. docs/operations.md describes the format."""

from __future__ import annotations

import json
import logging
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

from exporter.errors import ExporterError
from exporter.follow import system

# A new field with a default needs no new version. A renamed or removed field, or a changed default, does: convert the
# older state as serve/format2.py does, and add a sample with `python -m tests.checkpoints.sample`.
VERSION = 3
MISFITS = (ValueError, TypeError, LookupError, AttributeError, RecursionError)  # Data of the wrong shape raises these.
_DAMAGED = "checkpoint.damaged"
T = TypeVar("T")
log = logging.getLogger(__name__)


def to_json(value: Any, convert: Callable[[Any], Any] | None = None) -> str:
    return json.dumps(value, separators=(",", ":"), default=convert)


class CheckpointFile:
    """No fault in saving stops the exporter: each is logged once, counted in `errors`, and tried again."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "checkpoint.json"
        self.errors = 0
        self._lock: int | None = None
        self._failing = False
        self._foreign = False
        self._unseen = False  # The folder could not be entered at the start, so it may hold a checkpoint.

    def load(self, convert: Callable[[int, Any], T]) -> T | None:
        """Take the folder, and give the format's version and the state to `convert`. None means a first start."""
        with suppress(OSError):  # The first save reports it.
            self._take_lock()
        try:
            document = json.loads(self.path.read_bytes())
            if document["version"] > VERSION:
                self._foreign, self.errors = True, self.errors + 1
                log.error(
                    "refusing %s: its format %s is from a newer release. It stays untouched and nothing is saved; "
                    "upgrade again, or use another --state-dir",
                    *(self.path, document["version"]),
                )
                return None
            if zlib.crc32(to_json(document["state"]).encode()) != document["crc32"]:
                raise ValueError("wrong checksum")
            return convert(document["version"], document["state"])
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (IsADirectoryError, *MISFITS) as error:
            self._set_aside(error)
            return None
        except OSError as error:
            if os.path.lexists(self.path):
                self.close()
                raise ExporterError(
                    f"cannot read the checkpoint {self.path}: {error.strerror}. It is left as it is; let this user "
                    "read it, or give another --state-dir, or delete it to start afresh"
                ) from None
            self._unseen = True
            return None

    def save(self, *state: str) -> bool:
        """Write the state, whose pieces together are as from `to_json`, and tell whether that worked."""
        if self._foreign:
            return False
        body = [piece.encode() for piece in state]
        checksum = reduce(lambda so_far, piece: zlib.crc32(piece, so_far), body, 0)
        document = b"".join([b'{"version":%d,"crc32":%d,"state":' % (VERSION, checksum), *body, b"}\n"])
        try:
            self._take_lock()
            if self._unseen and self.path.exists():
                self._foreign = True
                log.error("%s could not be read at the start, and is left as it is; restart to use it", self.path)
                return False
            self._unseen = False
            system.write_atomically(self.path, document, 0o600)
        except (OSError, ExporterError) as error:
            self.errors += 1
            if not self._failing:
                cause = getattr(error, "strerror", None) or error
                if isinstance(error, FileExistsError):
                    cause = "it is not a folder"
                log.error(
                    "cannot save the checkpoint in %s: %s. Counting goes on, but a restart may lose the "
                    "counts; free the disk, or give a writable --state-dir",
                    self.path.parent,
                    cause,
                )
            self._failing = True
            return False
        if self._failing:
            log.info("the checkpoint can be saved again")
        self._failing = False
        return True

    def keep_copy(self, problem: str) -> None:
        """A part of the checkpoint cannot be used, and the next save would lose it."""
        self.errors += 1
        copy = self.path.with_name(_DAMAGED)
        try:
            system.write_atomically(copy, self.path.read_bytes(), 0o600)
            log.error("%s; the checkpoint as it was is kept as %s", problem, copy)
        except OSError as error:
            log.error("%s; no copy of the checkpoint can be kept (%s)", problem, error.strerror)

    def close(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _take_lock(self) -> None:
        path = self.path.with_name("lock")
        if self._lock is not None and path.exists():
            return
        self.close()
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._lock = system.take_lock(path, 0o600)
        if self._lock is None:
            raise ExporterError(
                f"another exporter is using the state folder {path.parent}; "
                f"stop it, or give this one its own --state-dir"
            )

    def _set_aside(self, error: Exception) -> None:
        self.errors += 1
        aside = self.path.with_name(_DAMAGED)
        try:
            os.replace(self.path, aside)
            outcome = f"it is set aside as {aside.name}"
        except OSError as second:
            outcome = f"it cannot be set aside either ({second.strerror})"
        log.error("the checkpoint %s is damaged (%s); %s, and this is a first start", self.path, error, outcome)
