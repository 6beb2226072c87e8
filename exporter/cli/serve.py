"""`serve`: follow the logs and serve the metrics, until a signal says stop."""

from __future__ import annotations

import logging
import signal
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack

from exporter import PROGRAM, __version__
from exporter.classify.scanner import engine_name
from exporter.cli.arguments import Call, apply_log_level
from exporter.config import machine
from exporter.config.settings import STDIN, Settings
from exporter.errors import ExporterError, UsageError
from exporter.follow import system
from exporter.serve.asking import Asking
from exporter.serve.loop import Live
from exporter.web.app import App
from exporter.web.guard import Guard
from exporter.web.nologs import NoLogs
from exporter.web.preflight import check_clients
from exporter.web.server import Server
from exporter.web.textfile import Textfile, check_textfile

_TICK = 0.25
log = logging.getLogger(__name__)


def run(call: Call) -> int:
    return Service(call.settings).run()


class Service:
    """The running exporter. `load` gives the settings, at the start and at each reload."""

    def __init__(self, load: Callable[[], Settings], stop_signals: Collection[int] = system.STOP_SIGNALS) -> None:
        self._load, self._stop_signals = load, stop_signals
        self._signals: list[int] = []
        self._reloading = threading.Lock()
        self._reload_failed = False

    def run(self, on_start: Callable[[str], None] | None = None, on_tick: Callable[[Live], None] | None = None) -> int:
        """Serve until a stop signal. `on_start` gets the first URL; `on_tick` is called a few times a second."""
        for number in (*system.STOP_SIGNALS, *system.RELOAD_SIGNALS):
            signal.signal(number, lambda received, _: self._signals.append(received))
        settings = self._settings()
        apply_log_level(settings)
        guard = self._guard = Guard(settings.web.config_file)
        if settings.textfile:
            check_textfile(settings.textfile)
        with ExitStack() as stack:
            server = Server(settings.web.listen_address, guard)
            stack.callback(server.stop)
            state_dir = self._state_dir = settings.state_dir or machine.state_folder()
            live = self._live = Live(settings, state_dir) if settings.sources else NoLogs(settings)
            if settings.textfile:
                textfile = Textfile(settings.textfile, live.page)
                textfile.start()
                stack.callback(textfile.stop)
                log.info("%s %s writes %s", PROGRAM, __version__, settings.textfile)
            if urls := server.urls:
                server.start(App(live, self.reload))
            for url in urls:
                log.info("%s %s serves %s/metrics (%s)", PROGRAM, __version__, url, guard.policy())
            if settings.pool.prometheus:
                log.info("the status page covers the exporters of Prometheus's job %s", settings.pool.job)
            if isinstance(live, Live):
                paths = ", ".join(str(source.path) for source in settings.sources)
                log.info("reading %s with %s; state in %s", paths, engine_name(settings.scanner), state_dir)
                self._keep_answers(settings)
                asking = Asking(live, state_dir, self._reloading, time.monotonic)
                live.start()
                stack.callback(live.stop)
            if on_start:
                on_start(urls[0])
            while not self._handle_signals():
                time.sleep(_TICK)
                self._show_faults()
                if isinstance(live, NoLogs):
                    continue
                live.supervisor.check()
                asking.tick()
                if cause := live.fatal_fault:  # Leaving the block saves, and the service manager starts a new process.
                    raise ExporterError(f"{cause}; start it again, and report the traceback above")
                if on_tick:
                    on_tick(live)
        log.info("stopped")
        return 0

    def reload(self) -> None:
        live = self._live
        with self._reloading:
            try:
                old, new = live.settings, self._settings()
                if _kind(old) != _kind(new):
                    raise UsageError("switching the pool's status page, or all logs, on or off takes a restart")
                self._guard.move_to(new.web.config_file)
                applied = live.reload(new)
                self._reload_failed = False
                self._keep_answers(new)
            except ExporterError as error:
                self._reload_failed = True
                log.error("the old configuration stays in force: %s", error)
                raise
            finally:
                self._show_faults()
            apply_log_level(new)
            before = _fixed_at_start(old)
            if changed := [key for key, value in _fixed_at_start(new).items() if value != before[key]]:
                log.warning("a new %s takes effect only after a restart", " or ".join(changed))
            applied.wait(10)
            log.info("configuration reloaded")

    def _keep_answers(self, settings: Settings) -> None:
        if settings.plan:
            settings.plan.condor.save(self._state_dir)

    def _show_faults(self) -> None:
        self._live.config_ok = not (self._reload_failed or self._guard.fault)

    def _settings(self) -> Settings:
        settings = self._load()
        if any(source.path == STDIN for source in settings.sources):
            raise UsageError("`serve` cannot follow standard input; give a log folder, or use `scan -`")
        check_clients(settings)
        return settings

    def _handle_signals(self) -> bool:
        """Act on the signals that have come, and return whether one of them says stop."""
        while self._signals:
            if self._signals.pop(0) in self._stop_signals:
                return True
            # In a thread, because this one must go on watching the reader.
            threading.Thread(target=self._reload_quietly, name="reload", daemon=True).start()
        return False

    def _reload_quietly(self) -> None:
        try:
            self.reload()
        except ExporterError:
            return  # The error has been logged, and shows in the metrics.


def _kind(settings: Settings) -> tuple[bool, bool]:
    return bool(settings.sources), bool(settings.pool.prometheus)


def _fixed_at_start(settings: Settings) -> dict[str, object]:
    return {
        "listen address": settings.web.listen_address,
        "state folder": settings.state_dir,
        "textfile": settings.textfile,
    }
