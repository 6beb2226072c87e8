"""Change notifications. They only make the next poll come sooner; polling alone is correct."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

from exporter.follow import system

# Each watch costs threads and descriptors, and a folder of a thousand hosts is on a network mount anyway.
MAX_WATCHES = 16
# Opens and closes are left out, because the exporter's own would wake it.
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.EventsLostEvent,
]
log = logging.getLogger(__name__)


class _Handler(events.FileSystemEventHandler):
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake

    def dispatch(self, event: events.FileSystemEvent) -> None:
        self._wake()


class FolderWatcher:
    def __init__(self, wake: Callable[[Path], None]) -> None:
        self.unwatched = 0
        self._wake = wake
        self._observer: BaseObserver | None = None
        self._watches: dict[tuple[Path, int], ObservedWatch | None] = {}
        self._warned = False

    def watch(self, folders: Collection[Path]) -> None:
        """Watch the first of these, and no others. A folder that was replaced gets a new watch."""
        wanted = set()
        for folder in list(folders)[: min(MAX_WATCHES, system.descriptor_limit() // 32)]:
            with suppress(OSError):
                wanted.add((folder, folder.stat().st_ino))
        for key in self._watches.keys() - wanted:
            if (watch := self._watches.pop(key)) and self._observer:
                with suppress(KeyError, OSError):
                    self._observer.unschedule(watch)
        for key in wanted - self._watches.keys():
            self._watches[key] = self._schedule(key[0])
        self.unwatched = len(folders) - sum(watch is not None for watch in self._watches.values())

    def close(self) -> None:
        if self._observer:
            # This needs a thread, because it waits for each watch to end, and one on a hung mount never does.
            threading.Thread(target=self._observer.stop, name="unwatch", daemon=True).start()

    def _schedule(self, folder: Path) -> ObservedWatch | None:
        try:
            if self._observer is None:
                observer = Observer(timeout=3600)
                observer.start()
                self._observer = observer
            return self._observer.schedule(_Handler(lambda: self._wake(folder)), str(folder), event_filter=_KINDS)
        except OSError as error:
            if not self._warned:
                log.warning(
                    "no change notifications (inotify) for %s: %s; polling instead", folder, error.strerror or error
                )
            self._warned = True
            return None
