"""Listen, and give each connection a thread. Nothing here wakes up while no client calls."""

from __future__ import annotations

import errno
import logging
import selectors
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from wsgiref.types import WSGIApplication

from exporter.config.values import host_and_port
from exporter.errors import ExporterError
from exporter.follow import system
from exporter.web.connections import ConnectionPool
from exporter.web.conversation import Conversation, Protocol
from exporter.web.guard import Guard

MOST_CONNECTIONS = 128
_BACKLOG = 512
log = logging.getLogger(__name__)


class Server:
    """Binds at once, so that a port in use is reported before anything else is touched."""

    def __init__(self, addresses: Sequence[str], guard: Guard) -> None:
        self._guard = guard
        self._sockets = [_listen(address) for address in dict.fromkeys(addresses)]
        # The logs need their descriptors more.
        size = max(4, min(MOST_CONNECTIONS, system.descriptor_limit() // 8))
        self._pool = ConnectionPool(size, grace=size / _BACKLOG)  # a scrape gets through a full backlog in a second
        self._stopped, self._stop = socket.socketpair()
        self._thread: threading.Thread | None = None

    @property
    def urls(self) -> list[str]:
        scheme = "https" if self._guard.policy().tls else "http"
        return [f"{scheme}://{_name(*sock.getsockname()[:2])}" for sock in self._sockets]

    def start(self, app: WSGIApplication) -> None:
        self._thread = threading.Thread(target=self._accept, args=(app,), name="http", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.close()
        self._pool.drop_all()
        if self._thread:
            self._thread.join(1.0)
        for sock in (*self._sockets, self._stopped):
            sock.close()

    def _accept(self, app: WSGIApplication) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._stopped, selectors.EVENT_READ)
            for sock in self._sockets:
                selector.register(sock, selectors.EVENT_READ, (sock, Protocol(app, sock.getsockname()[:2])))
            while True:
                for key, _ in selector.select():
                    if key.data is None:
                        return
                    self._take(*key.data)

    def _take(self, listener: socket.socket, protocol: Protocol) -> None:
        connection = None
        try:
            sock, address = listener.accept()
            connection = self._pool.admit(sock, address[0])
            with suppress(OSError):  # the client has gone already
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=Conversation(connection, protocol, self._guard).run, daemon=True).start()
        except (BlockingIOError, ConnectionError):
            pass
        except (OSError, RuntimeError) as error:  # out of descriptors, or of threads
            log.debug("cannot take a connection: %s", error)
            if connection:
                connection.close()
            self._pool.drop_one()
            time.sleep(0.05)


def _name(host: str, port: int) -> str:
    return f"localhost:{port}" if host in ("::", "0.0.0.0") else f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _listen(address: str) -> socket.socket:
    host, port = host_and_port(address)
    both = host in ("", "::") and socket.has_dualstack_ipv6()
    try:
        found = socket.getaddrinfo("::" if both else host or "0.0.0.0", port, type=socket.SOCK_STREAM)
        family, *_, where = min(found, key=lambda each: each[0] != socket.AF_INET)  # for a name, IPv4 first, as in Go
        sock = socket.create_server(where, family=family, backlog=_BACKLOG, dualstack_ipv6=both)
    except (OSError, UnicodeError) as error:
        raise ExporterError(
            f"cannot listen on {address}: {_cause(error)} choose another with --web.listen-address"
        ) from None
    sock.setblocking(False)
    return sock


def _cause(error: OSError | UnicodeError) -> str:
    if isinstance(error, socket.gaierror | UnicodeError):
        return "that name is not known;"
    causes: dict[int | None, str] = {
        errno.EADDRINUSE: "the port is already in use; stop what holds it, or",
        errno.EADDRNOTAVAIL: "this machine has no such address;",
        errno.EACCES: "this user may not open that port;",
    }
    return causes.get(error.errno) or f"{str(error.strerror).partition(' (while')[0]};"
