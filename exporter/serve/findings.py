"""The present diagnosis of the logs being followed, for the status page and for the `finding` gauges."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from exporter.events.notes import Sign
from exporter.hosts.places import Host
from exporter.metrics import catalog
from exporter.metrics.exposition import Part
from exporter.metrics.series import Samples

if TYPE_CHECKING:
    from exporter.report.report import Report
    from exporter.serve.host import LiveHost
    from exporter.serve.loop import Live

_FRESH = 2.0  # A report is reused for this many seconds.
_SHARE = 0.1  # Reports take at most this share of the time, however often they are asked for.
_CALM_AFTER = 7200.0  # No finding goes on for so long after its last line, unless a state shows it.
_MISSED_TOUCH = 120.0
log = logging.getLogger(__name__)


class Findings:
    def __init__(self, live: Live, clock: Callable[[], float]) -> None:
        self._live, self._clock = live, clock
        self._making = threading.Lock()
        self._report: Report | None = None
        self._good_until = -math.inf
        self._has_failed = False

    def report(self) -> Report:
        from exporter.serve.observation import diagnose_live

        with self._making:
            now = self._clock()
            if self._report is None or not self._report.now <= now < self._good_until:
                self._report = diagnose_live(self._live, now)
                self._good_until = now + max(_FRESH, (self._clock() - now) / _SHARE)
            return self._report

    def parts(self) -> list[Part]:
        """The gauges. A bug in a cause must not cost the scrape, which the page depends on."""
        live, now = self._live, self._clock()
        # The causes take 2 MiB once loaded, which a worker with nothing to tell is spared.
        if not any(each.failing for each in live.probe.results) and all(_is_calm(each, now) for each in live.published):
            return []
        try:
            report = self.report()
        except Exception:
            if not self._has_failed:
                log.exception("the diagnosis has failed because of a bug, so no finding is shown; please report it")
            self._has_failed = True
            return []
        self._has_failed = False
        samples: dict[Host, Samples] = {}
        for finding in report.findings:
            if finding.ongoing:
                # A host whose logs are not read has its name from a log line, which must not become a label.
                host = next((each for each in finding.hosts if each.logged), None)
                if host:
                    own = samples.setdefault(Host(host.name, host.installation), {})
                    own.setdefault(catalog.FINDING, {})[finding.cause.id,] = 1
                    own.setdefault(catalog.FINDING_INFO, {})[finding.cause.id, finding.in_short] = 1
        return [Part(host.labels, samples[host]) for host in sorted(samples)]


def _is_calm(host: LiveHost, now: float) -> bool:
    """Whether no cause can find anything ongoing. A test holds this against the findings of every recording."""
    samples, journal = host.part.samples if host.part else {}, host.state.journal
    recent = (each for each in journal.episodes[:] if now - each.last.time < _CALM_AFTER)
    return (
        not host.stamps_ahead
        and all(samples.get(catalog.UP, {}).values())
        and not any(samples.get(catalog.MISCONFIGURED, {}).values())
        and catalog.CYCLE_END not in samples
        and all(now - beat < _MISSED_TOUCH for beat in samples.get(catalog.HEARTBEAT, {}).values())
        and not any(each.is_failure or isinstance(each.fact, Sign) for each in recent)
        and all(each.back and (each.asked or now - each.last_stop > _CALM_AFTER) for each in journal.outages[:])
    )
