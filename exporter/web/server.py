"""Listen on one address, with cheroot."""

from __future__ import annotations

import logging
import os
import socket
import threading
from wsgiref.types import WSGIApplication

from cheroot import wsgi

from exporter.config.values import host_and_port
from exporter.errors import ExporterError

log = logging.getLogger(__name__)


class _Server(wsgi.Server):
    max_request_header_size = 16 * 1024
    max_request_body_size = 16 * 1024

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        log.log(level if traceback else logging.DEBUG, "%s", msg, exc_info=traceback)


class Listener:
    """Binds at once, so that a port in use is reported before anything else is touched."""

    def __init__(self, address: str) -> None:
        os.environ.pop("LISTEN_PID", None)  # cheroot would take descriptor 3, and ignore the address
        host, port = host_and_port(address)
        self._any = not host
        host = host or ("::" if socket.has_dualstack_ipv6() else "0.0.0.0")
        self._server = _Server((host, port), None, numthreads=4, request_queue_size=128, shutdown_timeout=1)
        try:
            self._server.prepare()
        except OSError as error:
            raise ExporterError(_cannot_listen(address, error)) from None

    @property
    def url(self) -> str:
        host, port = self._server.bind_addr[:2]
        name = "localhost" if self._any or host in ("::", "0.0.0.0") else f"[{host}]" if ":" in host else host
        return f"http://{name}:{port}"

    def start(self, app: WSGIApplication) -> None:
        self._server.wsgi_app = app
        threading.Thread(target=self._server.serve, name="http", daemon=True).start()

    def stop(self) -> None:
        self._server.stop()


def _cannot_listen(address: str, error: OSError) -> str:
    # cheroot gives only the text of the error.
    text = str(error)
    if "in use" in text or "10048" in text:
        cause = "the port is already in use; stop what holds it, or"
    else:
        cause = f"{text.rpartition('] ')[2].rstrip(')')};"
    return f"cannot listen on {address}: {cause} choose another with --web.listen-address"
