"""`serve`: follow the logs and serve the metrics, until a signal says stop."""

from __future__ import annotations

import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from exporter import __version__
from exporter.classify.scanner import engine_name
from exporter.cli.arguments import PROGRAM, Call, apply_log_level
from exporter.config import machine
from exporter.config.settings import STDIN, Settings
from exporter.errors import ExporterError, UsageError
from exporter.follow import system
from exporter.pipeline.live import Live
from exporter.web.app import App
from exporter.web.server import Listener

_TICK = 0.25
log = logging.getLogger(__name__)


def run(call: Call) -> int:
    return Service(call.settings).run()


class Service:
    """`load` gives the settings, at the start and at each reload."""

    def __init__(self, load: Callable[[], Settings]) -> None:
        self._load = load
        self._signals: list[int] = []
        self._reloading = threading.Lock()

    def run(self, on_start: Callable[[str], None] | None = None, on_tick: Callable[[Live], None] | None = None) -> int:
        """`on_start` gets the first URL; `on_tick` is called a few times a second."""
        for number in (*system.STOP_SIGNALS, *system.RELOAD_SIGNALS):
            signal.signal(number, lambda received, _: self._signals.append(received))
        settings = self._settings()
        apply_log_level(settings)
        with ExitStack() as stack:
            listeners = []
            for address in settings.web.listen_address:
                listeners.append(Listener(address))
                stack.callback(listeners[-1].stop)
            state_dir = settings.state_dir or machine.state_folder()
            live = self._live = Live(settings, state_dir)
            app = App(live, self.reload)
            for listener in listeners:
                listener.start(app)
                log.info("%s %s serves %s/metrics", PROGRAM, __version__, listener.url)
            paths = ", ".join(str(source.path) for source in settings.sources)
            log.info("reading %s with %s; state in %s", paths, engine_name(settings.scanner), state_dir)
            live.start()
            stack.callback(live.stop)
            if on_start:
                on_start(listeners[0].url)
            while not self._handle_signals():
                time.sleep(_TICK)
                live.supervisor.check()
                if on_tick:
                    on_tick(live)
        log.info("stopped")
        return 0

    def reload(self) -> None:
        live = self._live
        with self._reloading:
            try:
                old, new = live.settings, self._settings()
                applied = live.reload(new)
            except ExporterError as error:
                live.config_ok = False
                log.error("the old configuration stays in force: %s", error)
                raise
            live.config_ok = True
            apply_log_level(new)
            if (old.web.listen_address, old.state_dir) != (new.web.listen_address, new.state_dir):
                log.warning("a new listen address or state folder takes effect only after a restart")
            applied.wait(10)
            log.info("configuration reloaded")

    def _settings(self) -> Settings:
        settings = self._load()
        if any(source.path == STDIN for source in settings.sources):
            raise UsageError("`serve` cannot follow standard input; give a log folder, or use `scan -`")
        return settings

    def _handle_signals(self) -> bool:
        """Returns whether to stop."""
        while self._signals:
            if self._signals.pop(0) in system.STOP_SIGNALS:
                return True
            # In a thread, because this one must go on watching the reader.
            threading.Thread(target=self._reload_quietly, name="reload", daemon=True).start()
        return False

    def _reload_quietly(self) -> None:
        try:
            self.reload()
        except ExporterError:
            return  # logged, and shown in the metrics
