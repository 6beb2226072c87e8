"""Try a TCP connection to each configured collector. When packets vanish, the logs are silent for 15 minutes."""

from __future__ import annotations

import socket
import threading
from collections.abc import Collection
from pathlib import Path

from exporter.config.settings import Settings, Source
from exporter.metrics import catalog
from exporter.metrics.exposition import Part
from exporter.parse.collectorhost import ANY_PORT, CollectorAddress
from exporter.pipeline.places import Host

INTERVAL = 30.0
TIMEOUT = 5.0


def connects(collector: CollectorAddress) -> bool:
    """Try a connection, and close it without a word, which HTCondor logs as a routine line that is not counted."""
    try:
        socket.create_connection((collector.ip or collector.name, collector.port), TIMEOUT).close()
    except (OSError, UnicodeError):
        return False
    return True


def _wants_probe(settings: Settings, source: Source, with_schedd: Collection[Path]) -> bool:
    """Tell whether a PATH's collectors are probed. `auto` spares them a connection from every worker."""
    if settings.probe != "auto":
        return settings.probe == "on"
    return not source.copies and source.path in with_schedd


class Probe:
    """Each try has a thread of its own, so neither the reading nor another collector waits for it."""

    def __init__(self) -> None:
        self._targets: dict[Host, dict[CollectorAddress, None]] = {}
        self._results: dict[CollectorAddress, bool] = {}
        self._tries: dict[CollectorAddress, tuple[float, threading.Thread]] = {}

    def tick(self, settings: Settings, with_schedd: Collection[Path], now: float) -> None:
        """Start the tries that are due. `with_schedd` are the PATHs that hold the log of a schedd in use."""
        targets: dict[Host, dict[CollectorAddress, None]] = {}
        for source in settings.sources:
            # The result is this machine's, also where it follows the logs of many.
            if source.collectors and _wants_probe(settings, source, with_schedd):
                probed = (each for each in source.collector_addresses if each.port != ANY_PORT)
                targets.setdefault(Host(source.host, source.installation), {}).update(dict.fromkeys(probed))
        self._targets = targets
        wanted = {collector for collectors in targets.values() for collector in collectors}
        for collector in self._tries.keys() - wanted:
            del self._tries[collector]
            self._results.pop(collector, None)
        for collector in wanted:
            last = self._tries.get(collector)
            if last and 0 <= now - last[0] < INTERVAL:
                continue
            if last and last[1].is_alive():  # The last try is stuck in DNS.
                self._results[collector] = False
                continue
            thread = threading.Thread(target=self._try, args=(collector,), name="probe", daemon=True)
            self._tries[collector] = (now, thread)
            thread.start()

    def parts(self) -> list[Part]:
        results = self._results.copy()
        return [
            Part(host.labels, {catalog.PROBE: {(each.label,): results[each] for each in collectors if each in results}})
            for host, collectors in self._targets.items()
        ]

    def _try(self, collector: CollectorAddress) -> None:
        self._results[collector] = connects(collector)
