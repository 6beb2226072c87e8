"""Try a TCP connection to each configured collector. When packets vanish, the logs are silent for 15 minutes."""

from __future__ import annotations

import socket
import threading
from collections.abc import Iterable

from exporter.config.settings import Settings, Source
from exporter.metrics import catalog
from exporter.metrics.exposition import Part
from exporter.parse.addresses import parse_collector
from exporter.pipeline.live.host import LiveHost
from exporter.pipeline.places import Host

INTERVAL = 30.0
TIMEOUT = 5.0


def connects(collector: str) -> bool:
    """Closes in good order without a word, which HTCondor logs as a routine line and we do not count."""
    peer = parse_collector(collector)
    try:
        socket.create_connection((peer.machine, peer.port), TIMEOUT).close()
    except (OSError, UnicodeError):
        return False
    return True


def _wants_probe(settings: Settings, source: Source, hosts: Iterable[LiveHost], now: float) -> bool:
    """`auto` spares the collector a connection from every worker."""
    if settings.probe != "auto":
        return settings.probe == "on"
    ledgers = (host.ledger for host in hosts if host.source.path == source.path and "schedd" in host.ledger.logged)
    return not source.copies and any(not each.daemons.status("schedd", now).left_over for each in ledgers)


class Probe:
    """Each try has a thread of its own, so neither the reading nor another collector waits for it."""

    def __init__(self) -> None:
        self._targets: dict[Host, dict[str, None]] = {}
        self._results: dict[str, bool] = {}
        self._tries: dict[str, tuple[float, threading.Thread]] = {}

    def tick(self, settings: Settings, hosts: list[LiveHost], now: float) -> None:
        targets: dict[Host, dict[str, None]] = {}
        for source in settings.sources:
            # The result is this machine's, also where it follows the logs of many.
            if source.collectors and _wants_probe(settings, source, hosts, now):
                targets.setdefault(Host(source.host, source.installation), {}).update(dict.fromkeys(source.collectors))
        self._targets = targets
        wanted = {collector for collectors in targets.values() for collector in collectors}
        for collector in self._tries.keys() - wanted:
            del self._tries[collector]
            self._results.pop(collector, None)
        for collector in wanted:
            last = self._tries.get(collector)
            if last and 0 <= now - last[0] < INTERVAL:
                continue
            if last and last[1].is_alive():  # stuck in DNS
                self._results[collector] = False
                continue
            thread = threading.Thread(target=self._try, args=(collector,), name="probe", daemon=True)
            self._tries[collector] = (now, thread)
            thread.start()

    def parts(self) -> list[Part]:
        results = self._results.copy()
        return [
            Part(host.labels, {catalog.PROBE: {(name,): results[name] for name in collectors if name in results}})
            for host, collectors in self._targets.items()
        ]

    def _try(self, collector: str) -> None:
        self._results[collector] = connects(collector)
