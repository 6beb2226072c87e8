"""The open connections: few, each with a deadline, and any that waits for its client can be dropped."""

from __future__ import annotations

import io
import math
import socket
import ssl
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

MOST_UNSENT = 32 << 20  # of answers that clients have not yet taken, besides the newest
_SMALL = 1 << 16  # The kernel takes so much at once, and to drop such an answer would free nothing.
# On Windows, shutting a socket down need not wake the thread that waits on it.
_LONGEST_WAIT = 0.25 if sys.platform == "win32" else math.inf


class Connection(io.RawIOBase):
    """A socket as a file. Its deadline is for a whole step, so a client gains nothing by sending a byte at a time."""

    def __init__(self, pool: ConnectionPool, sock: socket.socket, peer: str) -> None:
        self.peer = peer
        self.waiting_since = time.monotonic()  # infinite while the exporter works for it
        self.unsent = 0
        self.dropped = False
        self._pool, self._socket = pool, sock
        self._deadline = self.waiting_since

    def allow(self, seconds: float) -> None:
        """Begin a step in which the client has the next move."""
        self.waiting_since = time.monotonic()
        self._deadline = self.waiting_since + seconds

    def shake_hands(self, context: ssl.SSLContext) -> dict[str, Any]:
        """Returns the client's verified certificate, or an empty one."""
        with self._pool.changed:
            secure = self._socket = context.wrap_socket(self._socket, server_side=True, do_handshake_on_connect=False)
        self._in_time(secure.do_handshake)
        return secure.getpeercert() or {}

    def peek(self) -> bytes:
        """The first byte, before any handshake."""
        return self._in_time(self._socket.recv, 1, socket.MSG_PEEK)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._in_time(self._socket.recv_into, buffer)

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        self._pool.make_room_for(self, len(rest))
        while rest:
            rest = rest[self._in_time(self._socket.send, rest[: 1 << 18]) :]
        self.unsent = 0
        return len(data)

    def say_goodbye(self, seconds: float) -> None:
        """Closing with unread input sends a reset, and the client would never see why it was refused."""
        self.allow(seconds)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
            while self._in_time(self._socket.recv, 1 << 16):
                pass

    def drop(self) -> None:
        """For other threads, which hold the pool's lock."""
        self.dropped = True
        with suppress(OSError):
            # Not SSLSocket's own, which would switch the encryption off under the writer's feet.
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        with self._pool.changed:
            self._socket.close()
            self._pool.open.discard(self)
            self._pool.changed.notify()
        super().close()

    def _in_time(self, operation: Callable[..., T], *arguments: Any) -> T:
        while not self.dropped and (left := self._deadline - time.monotonic()) > 0:
            self._socket.settimeout(min(left, _LONGEST_WAIT))
            with suppress(TimeoutError):
                return operation(*arguments)
        raise TimeoutError("the client is too slow")


class ConnectionPool:
    """When it is full, a newcomer takes the place of one that has kept the exporter waiting for `grace` seconds."""

    def __init__(self, size: int, grace: float) -> None:
        self.open: set[Connection] = set()
        self.changed = threading.Condition()
        self._size, self._grace = size, grace

    def admit(self, sock: socket.socket, peer: str) -> Connection:
        with self.changed:
            while len(self.open) >= self._size:
                if not any(each.dropped for each in self.open):
                    self.drop_one()
                self.changed.wait(self._grace)
            connection = Connection(self, sock, peer)
            self.open.add(connection)
            return connection

    def drop_one(self) -> None:
        """The longest wait of the address with the most connections, so that one client cannot push out the rest."""
        with self.changed:
            waiting = [each for each in self.open if each.waiting_since < math.inf and not each.dropped]
            crowd = Counter(each.peer for each in waiting)
            worst = min(waiting, key=lambda each: (-crowd[each.peer], each.waiting_since), default=None)
            if worst and time.monotonic() - worst.waiting_since >= self._grace:
                worst.drop()

    def make_room_for(self, writer: Connection, size: int) -> None:
        """Each client that does not read holds a whole page in memory. The oldest go first."""
        with self.changed:
            held = 0
            for each in sorted(self.open, key=lambda each: -each.waiting_since):
                held += each.unsent
                if each.unsent > _SMALL and held > max(MOST_UNSENT, 4 * each.unsent):
                    each.drop()
            writer.unsent = size

    def drop_all(self) -> None:
        with self.changed:
            for each in self.open:
                each.drop()
