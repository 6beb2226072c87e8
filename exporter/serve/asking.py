"""Ask HTCondor again when its master has read its configuration. That can take long, so it has a thread."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from exporter.errors import ExporterError
from exporter.hosts.places import HostKey
from exporter.model.lives import MASTER
from exporter.serve.loop import Live

_RETRY = 60.0
log = logging.getLogger(__name__)


class Asking:
    """`reloading` is held by whoever makes new settings."""

    def __init__(self, live: Live, folder: Path, reloading: threading.Lock, clock: Callable[[], float]) -> None:
        self._live, self._folder, self._reloading, self._clock = live, folder, reloading, clock
        self._asked_at, self._is_wanted = clock(), False
        self._seen: dict[HostKey, float] = {}
        self._thread: threading.Thread | None = None

    def tick(self) -> None:
        """While a master runs, an edit is not in force before it says so. Without one, no log may tell of the next."""
        live, plan = self._live, self._live.settings.plan
        if not plan or not (plan.condor.answers or plan.condor.is_broken):
            return
        own = [host for host in live.published if host.source.answers and host.host.name == host.source.host]
        for host in own:
            if (time := host.ledger.daemons.configured_at) and time != self._seen.get(host.host):
                self._seen[host.host], self._is_wanted = time, True
        is_unsure = plan.condor.is_broken or not all(host.model.runs(MASTER) for host in own)
        is_due = self._is_wanted or (is_unsure and abs(self._clock() - self._asked_at) >= _RETRY)
        if is_due and not (self._thread and self._thread.is_alive()):
            self._asked_at, self._is_wanted = self._clock(), False
            self._thread = threading.Thread(target=self._ask, name="asking", daemon=True)
            self._thread.start()

    def _ask(self) -> None:
        with self._reloading:
            settings = self._live.next_settings
            if not (plan := settings.plan):
                return
            try:
                plan.ask()
                sources = plan.sources()
                if list(map(vars, sources)) != list(map(vars, settings.sources)):
                    self._live.reload(replace(settings, sources=sources))
                    log.info("HTCondor's configuration has changed, and is followed")
            except ExporterError as error:
                log.warning("%s", error)
            plan.condor.save(self._folder)
