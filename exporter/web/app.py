"""The routes."""

from __future__ import annotations

import math
import threading
import time
import zlib
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import NamedTuple
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.exposition import choose_encoder, gzip_accepted

from exporter.errors import ExporterError
from exporter.report.page.policy import status_page_policy
from exporter.serve.loop import Live
from exporter.web.conversation import CERTIFIED, POLICY
from exporter.web.limits import Busy, ShortQueue
from exporter.web.nologs import NoLogs
from exporter.web.policy import Policy
from exporter.web.status import StatusPage

_TEXT = "text/plain; charset=utf-8"
_HTML = "text/html; charset=utf-8"
_READ = ("GET", "HEAD")
_AUTHENTICATED = "exporter.authenticated"
_PAGE_POLICY = f"{status_page_policy()}; frame-ancestors 'none'"
_ALWAYS = (("X-Content-Type-Options", "nosniff"), ("Cache-Control", "no-store"), ("Vary", "Accept, Accept-Encoding"))


class Response(NamedTuple):
    status: HTTPStatus
    body: bytes
    content_type: str = _TEXT
    headers: tuple[tuple[str, str], ...] = ()


def say(status: HTTPStatus, text: str, *headers: tuple[str, str]) -> Response:
    return Response(status, text.encode(errors="replace") + b"\n", _TEXT, headers)


def _refusal(request: WSGIEnvironment, policy: Policy) -> Response | None:
    """Comes before every route, so that a stranger does not even learn which exist."""
    if policy.closed:
        return say(HTTPStatus.SERVICE_UNAVAILABLE, "The web configuration is broken; see the exporter's log.")
    if policy.rate_limit:
        policy.rate_limit.take(time.monotonic())
    if policy.passwords and not policy.passwords.accept(request.get("HTTP_AUTHORIZATION", "")):
        challenge = ("WWW-Authenticate", 'Basic realm="htcondor-log-exporter", charset="UTF-8"')
        return say(HTTPStatus.UNAUTHORIZED, "A user name and its password are needed.", challenge)
    request[_AUTHENTICATED] = bool(policy.passwords or request[CERTIFIED])
    return None


def _status_page(live: Live | NoLogs) -> StatusPage:
    if isinstance(live, Live) and not live.settings.pool.prometheus:
        return StatusPage(live.findings.report)
    from exporter.pool.watch import PoolWatch

    watch = PoolWatch(lambda: live.settings.pool, live.findings.report if isinstance(live, Live) else None)
    return StatusPage(watch.report, watch.want_host, is_of_pool=True)


class App:
    """`reload` raises ExporterError if the new configuration is refused."""

    def __init__(self, live: Live | NoLogs, reload: Callable[[], None]) -> None:
        self._live, self._reload = live, reload
        self._status = _status_page(live)
        self._slow_work, self._states = ShortQueue(), ShortQueue()
        self._rendering = threading.Semaphore(2)  # more would only take more memory
        self._process = CollectorRegistry()
        ProcessCollector(registry=self._process)
        self._routes: dict[str, tuple[tuple[str, ...], Callable[[WSGIEnvironment], Response]]] = {
            "/": (_READ, self._index),
            "/report.html": (_READ, self._download),
            "/metrics": (_READ, self._metrics),
            "/api/v1/state": (_READ, self._state),
            "/api/v1/pool": (_READ, self._pools),
            "/-/healthy": (_READ, self._healthy),
            "/-/ready": (_READ, self._ready),
            "/-/reload": (("POST", "PUT"), self._reloaded),
        }

    def __call__(self, request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        policy: Policy = request[POLICY]
        try:
            status, body, content_type, extra = _refusal(request, policy) or self._respond(request)
        except Busy:
            status, body, content_type, extra = say(
                HTTPStatus.TOO_MANY_REQUESTS, "Too many requests; try again.", ("Retry-After", "1")
            )
        headers = list(dict.fromkeys([("Content-Type", content_type), *_ALWAYS, *extra, *policy.headers]))
        if len(body) > 512 and gzip_accepted(request.get("HTTP_ACCEPT_ENCODING", "")):
            body = zlib.compress(body, level=1, wbits=zlib.MAX_WBITS | 16)
            headers.append(("Content-Encoding", "gzip"))
        start_response(f"{status.value} {status.phrase}", [*headers, ("Content-Length", str(len(body)))])
        return [] if request["REQUEST_METHOD"] == "HEAD" else [body]

    def _respond(self, request: WSGIEnvironment) -> Response:
        route = self._routes.get(request.get("PATH_INFO") or "/")
        if route is None:
            return say(HTTPStatus.NOT_FOUND, "Not found. The metrics are at /metrics.")
        methods, handle = route
        if request["REQUEST_METHOD"] not in methods:
            return say(HTTPStatus.METHOD_NOT_ALLOWED, f"Use {' or '.join(methods)}.", ("Allow", ", ".join(methods)))
        return handle(request)

    def _index(self, request: WSGIEnvironment) -> Response:
        with self._slow_work.turn():
            page = self._status.render(request.get("QUERY_STRING", ""), show_lines=self._may_quote(request))
        headers = (("Content-Security-Policy", _PAGE_POLICY), ("Referrer-Policy", "no-referrer"))
        return Response(HTTPStatus.OK, page, _HTML, headers)

    def _download(self, request: WSGIEnvironment) -> Response:
        with self._slow_work.turn():
            name, page = self._status.download(request.get("QUERY_STRING", ""), show_lines=self._may_quote(request))
        return Response(HTTPStatus.OK, page, _HTML, (("Content-Disposition", f'attachment; filename="{name}"'),))

    def _pools(self, request: WSGIEnvironment) -> Response:
        if not self._status.is_of_pool:
            return say(HTTPStatus.NOT_FOUND, "This exporter has no pool's status page; that takes --prometheus.")
        with self._slow_work.turn():
            body = self._status.gathered(request.get("QUERY_STRING", ""), show_lines=self._may_quote(request))
        return Response(HTTPStatus.OK, body, "application/json")

    def _state(self, request: WSGIEnvironment) -> Response:
        if isinstance(self._live, NoLogs):
            return say(HTTPStatus.NOT_FOUND, "This exporter follows no logs of its own.")
        from exporter.pool.state import write_state
        from exporter.serve.observation import observe_live

        # The pool's page may be waiting for this very answer, so the two have a queue each.
        with self._states.turn():
            seen = observe_live(self._live.reading(), time.time(), recent=math.inf)
            body = write_state(seen, time.time, with_lines=self._may_quote(request))
        return Response(HTTPStatus.OK, body, "application/json")

    def _may_quote(self, request: WSGIEnvironment) -> bool:
        return bool(request[_AUTHENTICATED] or self._live.settings.web.show_log_lines)

    def _metrics(self, request: WSGIEnvironment) -> Response:
        encode, content_type = choose_encoder(request.get("HTTP_ACCEPT", ""))
        with self._rendering:
            page = self._live.page(openmetrics="openmetrics" in content_type) + encode(self._process)
        return Response(HTTPStatus.OK, page, content_type)

    def _healthy(self, _: WSGIEnvironment) -> Response:
        fault = self._live.fault
        return (
            say(HTTPStatus.SERVICE_UNAVAILABLE, f"Not healthy: {fault}.") if fault else say(HTTPStatus.OK, "Healthy.")
        )

    def _ready(self, _: WSGIEnvironment) -> Response:
        if self._live.ready:
            return say(HTTPStatus.OK, "Ready.")
        return say(HTTPStatus.SERVICE_UNAVAILABLE, "Not ready: still reading what the logs held at start.")

    def _reloaded(self, _: WSGIEnvironment) -> Response:
        if not self._live.settings.web.enable_lifecycle:
            return say(
                HTTPStatus.FORBIDDEN, "Reloading over HTTP is off; start with --web.enable-lifecycle, or send SIGHUP."
            )
        try:
            with self._slow_work.turn():
                self._reload()
        except ExporterError as error:
            return say(HTTPStatus.INTERNAL_SERVER_ERROR, f"The old configuration stays in force: {error}")
        return say(HTTPStatus.OK, "Reloaded.")
