"""The requests of one connection. cheroot parses them, calls the application and writes the answers."""

from __future__ import annotations

import io
import logging
import math
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cheroot import wsgi
from cheroot.server import HTTPRequest

from exporter.web.connections import Connection
from exporter.web.guard import Guard

REQUEST_SECONDS = 10  # for the handshake and the whole request
ANSWER_SECONDS = 60
IDLE_SECONDS = 130  # between two requests; longer than usual scrape intervals
GOODBYE_SECONDS = 5
MOST_BYTES = 16 * 1024
# Keys that the application finds in a request. No header can set them.
POLICY, CERTIFIED, _CONNECTION = "exporter.policy", "exporter.certified", "exporter.connection"
log = logging.getLogger(__name__)


class Protocol(wsgi.Server):
    """Never started: in cheroot's own loop, as many silent clients as it has workers stall every scrape."""

    max_request_header_size = MOST_BYTES
    max_request_body_size = MOST_BYTES

    def __init__(self, app: WSGIApplication, address: tuple[str, int]) -> None:
        super().__init__(address, self._call, server_name="htcondor-log-exporter", timeout=IDLE_SECONDS)
        self._app = app

    @property
    def can_add_keepalive_connection(self) -> bool:
        return True

    def _call(self, request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        connection = request[_CONNECTION]
        connection.waiting_since = math.inf
        try:
            return self._app(request, start_response)
        finally:
            connection.allow(ANSWER_SECONDS)


class Conversation:
    """Stands in for cheroot's HTTPConnection, whose public attributes these are."""

    remote_port = None

    def __init__(self, connection: Connection, protocol: Protocol, guard: Guard) -> None:
        self.rfile, self.wfile, self.remote_addr = io.BufferedReader(connection), connection, connection.peer
        self.ssl_env: dict[str, Any] = {_CONNECTION: connection, CERTIFIED: False}
        self._connection, self._protocol, self._guard = connection, protocol, guard

    def run(self) -> None:
        with self._connection:
            try:
                self._converse()
            except OSError as error:
                log.debug("connection from %s: %s", self.remote_addr, error)
            self._connection.say_goodbye(GOODBYE_SECONDS)

    def _converse(self) -> None:
        connection = self._connection
        connection.allow(REQUEST_SECONDS)
        first = connection.peek()
        if not first:
            return
        policy = self._guard.policy()
        if tls := policy.tls:
            if first.isalpha():
                self._refuse(
                    "400 Bad Request", "This port speaks HTTPS; use https:// (in Prometheus, scheme: https).\n"
                )
                return
            certificate = connection.shake_hands(tls.context)
            if not tls.allows(certificate):
                self._refuse("403 Forbidden", "No name of this certificate is in client_allowed_sans.\n")
                return
            self.ssl_env[CERTIFIED] = bool(certificate)
        elif first == b"\x16":  # a TLS handshake, which has no line end to wait for
            self._refuse("400 Bad Request", "This port speaks plain HTTP.\n")
            return
        self.ssl_env[POLICY] = policy
        while self._answer():
            connection.allow(IDLE_SECONDS)
            if not self.rfile.peek(1):
                return
            connection.allow(REQUEST_SECONDS)
            policy = self.ssl_env[POLICY] = self._guard.policy()
            if policy.tls is not tls:  # the client connects again, and meets the new certificates and rules
                return

    def _answer(self) -> bool:
        """Returns whether another request may follow."""
        request = HTTPRequest(self._protocol, self)
        try:
            request.parse_request()
        except (ValueError, UnboundLocalError):  # cheroot's, for a bad URL and for a first header that is folded
            self._refuse("400 Bad Request", "Malformed request.\n")
            return False
        if not request.ready:
            return False
        if request.chunked_read or request.inheaders.get(b"Content-Length", b"0") != b"0":
            request.close_connection = True  # no route reads a body
        try:
            request.respond()
        except OSError:
            raise
        except Exception:
            log.exception("a request failed because of a bug; please report it")
            if not request.sent_headers:
                self._refuse("500 Internal Server Error", "See the exporter's log.\n")
            return False
        return not request.close_connection

    def _refuse(self, status: str, text: str) -> None:
        HTTPRequest(self._protocol, self).simple_response(status, text)
