"""One diagnosis from running exporters, for the command line."""

from __future__ import annotations

import time
from http import HTTPStatus
from urllib.parse import parse_qs, urlencode, urlsplit

from exporter.config.settings import PoolSettings
from exporter.diagnose.phrases import listed
from exporter.errors import ExporterError
from exporter.pool import relay, state
from exporter.pool.client import Failure, Round, shown
from exporter.pool.gather import View, ask_all, ask_some, given_targets
from exporter.pool.httpconfig import Clients, HttpConfig
from exporter.pool.targets import find_targets
from exporter.report.report import Report, Unanswered

_PAGE_SECONDS = 15.0  # A page that nobody has open must first ask Prometheus and the exporters.
_PAGE_BYTES = 96 << 20
_NO_PAGE = (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN)  # A proxy may let only an exporter's own routes through.


def ask_pool(settings: PoolSettings, since: float) -> Report:
    """Raises ExporterError if Prometheus is to find the exporters and cannot, or if no pool has the wanted name."""
    clients, view = Clients.read(settings), View(settings.zone, since, time.time)
    if not settings.urls:
        targets, warnings = find_targets(settings.prometheus, settings.job, clients.of_prometheus, settings.pool)
        return ask_some(targets, clients.of_exporters, view._replace(warnings=warnings))
    if len(settings.urls) == 1 and (report := _ask_page(settings.urls[0], settings.pool, clients.of_exporters, view)):
        return report
    if settings.pool:
        raise ExporterError(f"{shown(settings.urls[0])} is no pool's status page, so --pool has nothing to choose")
    return ask_all(given_targets(settings.urls), clients.of_exporters, view)


def _ask_page(url: str, pool: str, config: HttpConfig, view: View) -> Report | None:
    """The report of the pool's page at that address. The result is None if there is no such page."""
    (target,), parts = given_targets([url]), urlsplit(url)
    if parts.path.rstrip("/").endswith(("/metrics", state.ROUTE)):
        return None  # These are the addresses of the exporter's own hosts.
    wanted = pool or parse_qs(parts.query).get("pool", [""])[0]
    route = f"{target.url}{relay.ROUTE}?{urlencode({'pool': wanted})}"
    answer = Round(config, _PAGE_SECONDS, _PAGE_BYTES).fetch([route])[route]

    def failed(why: str, *, is_silent: bool = False) -> Report:
        unanswered = Unanswered(target.host, shown(target.url), why, is_silent=is_silent)
        return Report([], [], 0.0, view.clock(), view.zone, unanswered=[unanswered])

    if isinstance(answer, Failure):
        return None if answer.status in _NO_PAGE else failed(str(answer), is_silent=answer.is_silent)
    try:
        seen, names = relay.read_pools(answer, shown(target.url), view.since, view.zone)
    except ValueError as error:
        return failed(f"sent something that cannot be used: {error}")
    if not seen or (pool and not names and seen[0].hosts):
        others = f"its pools are {listed(names, 20)}" if names else "none of its targets has a pool label"
        raise ExporterError(f"the status page at {shown(target.url)} has no pool {wanted!r}; {others}")
    return Report.of_pools([Report(**vars(each)) for each in seen])
