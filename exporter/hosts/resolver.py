"""Look up the configured collectors' addresses, away from the reading. Old versions log only the address."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping

from exporter.config.settings import Settings

_REFRESH = 600.0
_PATIENCE = 1.0


class Resolver:
    def __init__(self, settings: Settings) -> None:
        names = {collector.name for source in settings.sources for collector in source.collector_addresses}
        self._names = sorted(names - {""}) if settings.resolve_collectors else []
        self.addresses: Mapping[str, frozenset[str]] = {}  # replaced, never changed
        self._thread: threading.Thread | None = None
        self._asked_at = -_REFRESH
        self.refresh()

    def refresh(self) -> None:
        due = self._thread is None or (time.monotonic() - self._asked_at >= _REFRESH and not self._thread.is_alive())
        if self._names and due:
            self._asked_at = time.monotonic()
            self._thread = threading.Thread(target=self._look_up, name="resolver", daemon=True)
            self._thread.start()

    def first_answers(self) -> Mapping[str, frozenset[str]]:
        """For a command that has finished reading: waits until a second after the start at most."""
        if self._thread:
            self._thread.join(max(0.0, self._asked_at + _PATIENCE - time.monotonic()))
        return self.addresses

    def _look_up(self) -> None:
        import socket

        for name in self._names:
            try:
                found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
            except (OSError, UnicodeError):
                continue  # the logs' own pairs of name and address still apply
            self.addresses = {**self.addresses, name: frozenset(str(address[4][0]) for address in found)}
