"""The routes."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import NamedTuple
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.exposition import choose_encoder, gzip_accepted

from exporter.errors import ExporterError
from exporter.pipeline.live import Live
from exporter.web.status import StatusPage

_TEXT = "text/plain; charset=utf-8"
_READ = ("GET", "HEAD")


class Response(NamedTuple):
    status: HTTPStatus
    body: bytes
    content_type: str = _TEXT
    headers: tuple[tuple[str, str], ...] = ()


def say(status: HTTPStatus, text: str, *headers: tuple[str, str]) -> Response:
    return Response(status, text.encode(errors="replace") + b"\n", _TEXT, headers)


class App:
    """`reload` raises ExporterError if the new configuration is refused."""

    def __init__(self, live: Live, reload: Callable[[], None]) -> None:
        self._live, self._reload = live, reload
        self._status = StatusPage(live)
        self._process = CollectorRegistry()
        ProcessCollector(registry=self._process)
        self._routes: dict[str, tuple[tuple[str, ...], Callable[[WSGIEnvironment], Response]]] = {
            "/": (_READ, self._index),
            "/metrics": (_READ, self._metrics),
            "/-/healthy": (_READ, self._healthy),
            "/-/ready": (_READ, self._ready),
            "/-/reload": (("POST", "PUT"), self._reloaded),
        }

    def __call__(self, request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        status, body, content_type, extra = self._respond(request)
        headers = [("Content-Type", content_type), ("Vary", "Accept, Accept-Encoding"), *extra]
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
        page = self._status.render(request.get("QUERY_STRING", ""), show_lines=self._live.settings.web.show_log_lines)
        return Response(HTTPStatus.OK, page, "text/html; charset=utf-8")

    def _metrics(self, request: WSGIEnvironment) -> Response:
        encode, content_type = choose_encoder(request.get("HTTP_ACCEPT", ""))
        page = self._live.page(openmetrics="openmetrics" in content_type)
        return Response(HTTPStatus.OK, page + encode(self._process), content_type)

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
            self._reload()
        except ExporterError as error:
            return say(HTTPStatus.INTERNAL_SERVER_ERROR, f"The old configuration stays in force: {error}")
        return say(HTTPStatus.OK, "Reloaded.")
