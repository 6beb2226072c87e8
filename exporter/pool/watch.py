"""Keep a pool's report fresh for as long as somebody looks at the page."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable
from copy import copy

from exporter.config.settings import PoolSettings
from exporter.errors import ExporterError
from exporter.parse.secrets import printable
from exporter.pool.gather import Heard, View, ask_some
from exporter.pool.httpconfig import Clients
from exporter.pool.targets import Discovery, Doubt, find_targets
from exporter.report.report import RECENT, Report

_PAUSE = 1.5
_LOOKED_AT_FOR = 20.0  # The rounds go on for so long after the last request.
_TARGETS_LAST = 15.0  # Prometheus learns nothing new any faster.
_FIRST_ROUND = 10.0
_NAMES_LAST, _MOST_NAMES = 60.0, 8
log = logging.getLogger(__name__)


class PoolWatch:
    """Nothing is asked while nobody looks.

    `settings` gives those in force, and is called for each round. `own` gives the report of this exporter's own logs,
    which stands in while the pool cannot be seen.
    """

    def __init__(self, settings: Callable[[], PoolSettings], own: Callable[[], Report] | None = None) -> None:
        self._settings, self._own = settings, own
        self._lock, self._has_report = threading.Lock(), threading.Event()
        self._is_running = False
        self._report: Report | None = None
        self._wanted_at = self._listed_at = -math.inf
        self._names: dict[str, float] = {}
        self._found = Discovery([], [])
        self._listing: threading.Thread | None = None
        self._listing_problem = ""
        self._memory: dict[str, Heard] = {}

    def report(self) -> Report:
        """The latest report. The first request after a pause waits, since an old one could be a false all-clear."""
        with self._lock:
            self._wanted_at = time.monotonic()
            if not self._is_running:
                self._is_running, self._report = True, None
                self._has_report.clear()
                threading.Thread(target=self._run, name="pool", daemon=True).start()
        self._has_report.wait(_FIRST_ROUND)
        return self._report or self._empty("The pool's exporters have not answered yet.")

    def want_host(self, name: str) -> None:
        """Ask the exporters of such hosts too, from the next round on."""
        with self._lock:
            self._names = dict([*self._names.items(), (name, time.monotonic())][-_MOST_NAMES:])

    def _run(self) -> None:
        while True:
            try:
                self._report = self._pool_or_own()
            except Exception:
                log.exception("the pool's diagnosis has failed because of a bug; please report it")
                self._report = self._empty("The pool's diagnosis has failed; see the exporter's log.")
            self._has_report.set()
            time.sleep(_PAUSE)
            with self._lock:
                if time.monotonic() - self._wanted_at > _LOOKED_AT_FOR:
                    self._is_running = False
                    return

    def _pool_or_own(self) -> Report:
        try:
            return self._round()
        except ExporterError as error:
            warning = printable(f"The pool cannot be seen: {error}.")
        if not self._own:
            return self._empty(warning)
        report = copy(self._own())  # The `finding` gauges use the same report.
        report.warnings = [f"{warning} Only the logs that this exporter follows are shown.", *report.warnings]
        return report

    def _round(self) -> Report:
        settings, now = self._settings(), time.monotonic()
        clients = Clients.read(settings)  # A renewed certificate or password needs no reload.
        if now - self._listed_at > _TARGETS_LAST and not (self._listing and self._listing.is_alive()):
            # A slow Prometheus must not hold up the exporters that are known already.
            self._listing = threading.Thread(target=self._list, args=(settings, clients), name="pool", daemon=True)
            self._listing.start()
            self._listing.join(None if not self._found.targets or not self._report else 0)
        targets, warnings = self._found
        if not targets:
            raise ExporterError(self._listing_problem)
        if problem := self._listing_problem:
            warnings = [
                Doubt(f"{problem}. The exporters that it named before are asked, and others may be in trouble.")
            ]
        names = [name for name, asked_at in self._names.items() if now - asked_at < _NAMES_LAST]
        view = View(settings.zone, time.time() - RECENT, time.time, warnings, self._memory)
        return ask_some(targets, clients.of_exporters, view, names)

    def _list(self, settings: PoolSettings, clients: Clients) -> None:
        try:
            self._found = find_targets(settings.prometheus, settings.job, clients.of_prometheus)
            self._listing_problem, self._listed_at = "", time.monotonic()
        except ExporterError as error:
            self._listing_problem = str(error)

    def _empty(self, warning: str) -> Report:
        return Report([], [], 0.0, time.time(), self._settings().zone, warnings=[warning])
