"""Fetch many URLs at once, within one deadline. No redirect is followed and no proxy used."""

from __future__ import annotations

import errno
import http.client
import ipaddress
import math
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from exporter import PROGRAM, __version__
from exporter.pool.httpconfig import HttpConfig, basic

_CONNECT_TIMEOUT = 2.0
_MOST_THREADS = 600  # Each holds a socket, and a process may usually open 1,024 files.
_OWN_BYTES = 1 << 20  # Each answer may have so many, whatever the others take of what is shared.
_CHUNK = 1 << 16
_REFUSAL_BYTES = 1 << 16
_NO_ROUTE = (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EHOSTDOWN)


class Failure(Exception):
    """The text follows the name of what was asked. `is_silent` means that nothing came from the machine."""

    def __init__(self, text: str, status: int = 0, *, is_silent: bool = False) -> None:
        super().__init__(text)
        self.status, self.is_silent = status, is_silent
        self.body = b""  # A server may say here why it refuses.


class Answer(NamedTuple):
    body: bytes
    asked_at: float
    answered_at: float


def shown(url: str) -> str:
    """The URL without its password."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


class Round:
    """One lot of requests. Beyond the first MiB of each, all answers together may have `most_bytes`."""

    def __init__(self, config: HttpConfig, seconds: float, most_bytes: int) -> None:
        self._config, self._seconds = config, seconds
        self._deadline = time.monotonic() + seconds
        self._most_for_one, self._spare_bytes = most_bytes // 2, most_bytes
        self._results: dict[str, Answer | Failure] = {}
        self._sockets: dict[str, socket.socket | None] = {}
        self._lock = threading.Lock()
        self.has_stayed_local = True  # No connection has gone to another machine's address.

    def fetch(self, urls: Sequence[str]) -> dict[str, Answer | Failure]:
        waiting = list(dict.fromkeys(urls))[::-1]
        # A look-up in DNS cannot be cut short, so the threads must not keep the process alive.
        threads = [
            threading.Thread(target=self._work, args=(waiting,), name="client", daemon=True)
            for _ in range(min(len(waiting), _MOST_THREADS))
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0.0, self._deadline - time.monotonic()))
        results, sockets = self._results.copy(), self._sockets.copy()
        for connection in filter(None, sockets.values()):
            with suppress(OSError):  # This ends a read that a slow server keeps going.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        return {url: results[url] if url in results else self._late(url, sockets) for url in urls}

    def _late(self, url: str, sockets: dict[str, socket.socket | None]) -> Failure:
        if url not in sockets:
            return Failure("was not asked, since the others took all the time")
        if sockets[url] is None:
            return Failure("has a name that DNS did not resolve in time")
        return self._too_slow()

    def _too_slow(self) -> Failure:
        return Failure(f"took the connection, but gave no whole answer within {self._seconds:.0f} s")

    def _work(self, waiting: list[str]) -> None:
        while time.monotonic() < self._deadline:
            try:
                url = waiting.pop()
            except IndexError:
                return
            try:
                self._results[url] = self._get(url)
            except Failure as failure:
                self._results[url] = failure

    def _get(self, url: str) -> Answer:
        self._sockets[url] = None
        try:
            parts = urlsplit(url)
            port = parts.port or (443 if parts.scheme == "https" else 80)
            connection = http.client.HTTPConnection(parts.hostname or "", port)
        except (ValueError, http.client.InvalidURL):
            raise Failure("has an address that is no URL") from None
        headers = {"Accept-Encoding": "gzip", "User-Agent": f"{PROGRAM}/{__version__}", "Connection": "close"}
        own = parts.username and basic(unquote(parts.username), unquote(parts.password or ""))
        if authorization := own or self._config.authorization:
            headers["Authorization"] = authorization
        try:
            connection.sock = self._sockets[url] = _connect(connection.host, port)
            if not _is_local(connection.sock):
                self.has_stayed_local = False
            connection.sock.settimeout(max(0.01, self._deadline - time.monotonic()))
            if parts.scheme == "https":
                name = self._config.server_name or connection.host
                wrapped = self._config.context.wrap_socket(connection.sock, False, False, server_hostname=name)
                connection.sock = self._sockets[url] = wrapped
                wrapped.do_handshake()
            asked_at = time.time()
            path = parts.path + f"?{parts.query}" * bool(parts.query)
            connection.putrequest("GET", path or "/", skip_accept_encoding=True)
            for header, value in (*headers.items(), *self._config.headers):
                connection.putheader(header, value.encode())
            connection.endheaders()
            with connection.getresponse() as response:
                answered_at = time.time()
                if response.status != http.client.OK:
                    # The status stands even if the explanation never comes.
                    refusal = self._results[url] = _refusal(response.status)
                    with suppress(OSError, ValueError, http.client.HTTPException, zlib.error):
                        refusal.body = self._body(response, _REFUSAL_BYTES)
                    raise refusal
                return Answer(self._body(response), asked_at, answered_at)
        except TimeoutError:
            raise self._too_slow() from None
        except ssl.SSLCertVerificationError as error:
            raise Failure(f"has a certificate that is not trusted ({error.verify_message}); see tls_config") from None
        except ssl.SSLError as error:
            raise Failure(f"did not agree on TLS ({error.reason}); check the scheme and tls_config") from None
        except (OSError, ValueError, http.client.HTTPException, zlib.error):
            raise Failure("broke off, or does not speak HTTP; check whether it wants https") from None
        finally:
            connection.close()

    def _body(self, response: http.client.HTTPResponse, enough: float = math.inf) -> bytes:
        body = bytearray()
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16) if response.getheader("Content-Encoding") == "gzip" else None
        while chunk := response.read1(_CHUNK):
            while chunk:
                part, chunk = (
                    (unpacker.decompress(chunk, _CHUNK), unpacker.unconsumed_tail) if unpacker else (chunk, b"")
                )
                body += part
                if len(body) > enough:
                    return bytes(body)
                self._account(len(body), len(part))
        return bytes(body) + (unpacker.flush() if unpacker else b"")

    def _account(self, size: int, added: int) -> None:
        if size > _OWN_BYTES:
            with self._lock:
                self._spare_bytes -= added
                if size > self._most_for_one or self._spare_bytes < 0:
                    self._spare_bytes += size - _OWN_BYTES
                    raise Failure(f"sent too much, and was cut off after {size >> 20} MiB")


def _connect(host: str, port: int) -> socket.socket:
    try:
        return socket.create_connection((host, port), _CONNECT_TIMEOUT)
    except TimeoutError:
        raise Failure(f"took no connection within {_CONNECT_TIMEOUT:.0f} s", is_silent=True) from None
    except ConnectionRefusedError:
        raise Failure("refused the connection, so it is not running or the port is wrong") from None
    except (socket.gaierror, UnicodeError):
        raise Failure("has a name that does not resolve") from None
    except OSError as error:
        raise Failure(f"cannot be reached ({error.strerror})", is_silent=error.errno in _NO_ROUTE) from None


def _is_local(connection: socket.socket) -> bool:
    peer = connection.getpeername()[0]
    return bool(peer == connection.getsockname()[0]) or ipaddress.ip_address(peer).is_loopback


def _refusal(status: int) -> Failure:
    if status in (http.client.UNAUTHORIZED, http.client.FORBIDDEN):
        return Failure(f"wants other credentials (status {status}); give them with --http.config.file", status)
    if status // 100 == 3:
        return Failure(f"redirects elsewhere (status {status}), which is not followed", status)
    return Failure(f"answered with status {status}", status)
