"""The present diagnosis of the logs being followed, for the status page and for the `finding` gauges."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from exporter.hosts.places import HostKey
from exporter.metrics import catalog
from exporter.metrics.exposition import Part
from exporter.metrics.series import Samples
from exporter.serve.reading import Reading

if TYPE_CHECKING:
    from exporter.report.report import Report

_FRESH = 1.0  # A report is reused for this many seconds.
_SHARE = 0.1  # Reports take at most this share of the time, however often they are asked for.
log = logging.getLogger(__name__)


class Findings:
    def __init__(self, reading: Callable[[], Reading], clock: Callable[[], float]) -> None:
        self._reading, self._clock = reading, clock
        self._making = threading.Lock()
        self._report: Report | None = None
        self._good_until = -math.inf
        self._has_failed = False

    def report(self) -> Report:
        from exporter.serve.observation import diagnose_live

        with self._making:
            now = self._clock()
            if self._report is None or not self._report.now <= now < self._good_until:
                self._report = diagnose_live(self._reading(), now)
                self._good_until = now + max(_FRESH, (self._clock() - now) / _SHARE)
            return self._report

    def parts(self) -> list[Part]:
        """The gauges. A bug in a cause must not cost the scrape, which the page depends on."""
        # The causes take 2 MiB once loaded, which a worker with nothing to tell is spared.
        if self._reading().is_calm(self._clock()):
            return []
        try:
            report = self.report()
        except Exception:
            if not self._has_failed:
                log.exception("the diagnosis has failed because of a bug, so no finding is shown; please report it")
            self._has_failed = True
            return []
        self._has_failed = False
        samples: dict[HostKey, Samples] = {}
        for finding in report.findings:
            if finding.ongoing:
                # A host whose logs are not read has its name from a log line, which must not become a label.
                host = next((each for each in finding.hosts if each.logged), None)
                if host:
                    own = samples.setdefault(HostKey(host.name, host.installation), {})
                    own.setdefault(catalog.FINDING, {})[finding.cause.id,] = 1
                    own.setdefault(catalog.FINDING_INFO, {})[finding.cause.id, finding.in_short] = 1
        return [Part(host.labels, samples[host]) for host in sorted(samples)]
