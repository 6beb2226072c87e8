"""Ask a collector whether it lives. A bare connection proves little, since the shared port accepts for a dead one.

Since 8.7.1 every daemon answers DC_QUERY_INSTANCE without credentials, with 16 characters that change when it restarts.
"""

from __future__ import annotations

import socket
import struct
import time
from enum import Enum, auto
from typing import NamedTuple

from exporter import PROGRAM
from exporter.parse.collectorhost import CollectorAddress

CONNECT_TIMEOUT = 5.0
ANSWER_TIMEOUT = 10.0
_ASK_OLD_AGAIN = 6 * 3600.0  # It may have been upgraded.
_SHARED_PORT_CONNECT, _QUERY_INSTANCE = 75, 60045
_ANSWER_BEGINS, _ANSWER_BYTES = b"\x01\x00\x00\x00\x10", 21
_SHARED_PORT_ITSELF = "self"


class Outcome(Enum):
    ANSWERED = auto()
    NO_CONNECTION = auto()
    SILENT = auto()  # The connection opened, and nothing came.
    CLOSED = auto()  # The connection opened, and ended without an answer.
    TOO_OLD = auto()  # The connection opened, and that is all that this collector can show.


class Reply(NamedTuple):
    outcome: Outcome
    is_local: bool = False  # The other end is this machine.
    instance: bytes = b""


def _message(payload: bytes) -> bytes:
    return struct.pack(">BI", 1, len(payload)) + payload


def _question(name: str) -> bytes:
    """With a socket's name, the shared port hands the question on. Without one, whoever has the port answers."""
    query = _message(struct.pack(">q", _QUERY_INSTANCE))
    if not name:
        return query
    names = f"{name}\0{PROGRAM}\0".encode()
    return (
        _message(struct.pack(">q", _SHARED_PORT_CONNECT) + names + struct.pack(">qq", int(ANSWER_TIMEOUT), 0)) + query
    )


def exchange(collector: CollectorAddress, question: bytes) -> Reply:
    """Send one question on a connection of its own. An empty one only tries the connection."""
    try:
        connection = socket.create_connection((collector.ip or collector.name, collector.port), CONNECT_TIMEOUT)
    except (OSError, UnicodeError):
        return Reply(Outcome.NO_CONNECTION)
    answer, is_local, deadline = b"", False, time.monotonic() + ANSWER_TIMEOUT
    with connection:
        try:
            theirs = connection.getpeername()[0]
            is_local = theirs == connection.getsockname()[0] or theirs.startswith("127.")
            connection.sendall(question)
            while question and len(answer) < _ANSWER_BYTES:
                connection.settimeout(max(deadline - time.monotonic(), 0.001))
                if not (part := connection.recv(_ANSWER_BYTES - len(answer))):
                    break
                answer += part
        except TimeoutError:
            return Reply(Outcome.SILENT, is_local)
        except OSError:
            return Reply(Outcome.CLOSED, is_local)
    if len(answer) == _ANSWER_BYTES and answer.startswith(_ANSWER_BEGINS):
        return Reply(Outcome.ANSWERED, is_local, answer)
    return Reply(Outcome.CLOSED, is_local)


class Asker:
    """This remembers how one collector wants to be asked, since each wrong question writes a line into its log."""

    def __init__(self, collector: CollectorAddress, *, has_answered: bool = False, default_socket: str = "") -> None:
        self._collector = collector
        self._has_answered = has_answered
        # This host's SHARED_PORT_DEFAULT_ID need not be the manager's, so the usual name is tried too.
        usual = dict.fromkeys(filter(None, ("collector", default_socket)))
        self._sockets = [collector.socket] if collector.socket else list(reversed(usual))
        self._own_port = b""  # This instance of the collector has the port to itself.
        self._shared_port = b""  # This instance of the shared port stands before it.
        self._old_since: float | None = None

    def ask(self, now: float) -> Reply:
        """Ask the collector itself."""
        if self._is_old(now):
            reply = exchange(self._collector, b"")
            if reply.outcome is Outcome.NO_CONNECTION:
                self._old_since = now - _ASK_OLD_AGAIN  # It may come back as a newer version.
            return reply._replace(outcome=Outcome.TOO_OLD) if reply.outcome is Outcome.CLOSED else reply
        reply = self._ask_directly() if self._own_port else self._ask_through_shared_port()
        return self._judged(reply, now)

    def knock(self, now: float) -> Reply:
        """Ask whoever has the port, which no log notes. An old collector would note any connection, so it gets none."""
        if self._is_old(now):
            return Reply(Outcome.TOO_OLD)
        return self._judged(self._send(""), now)

    def _ask_through_shared_port(self) -> Reply:
        for name in self._sockets:
            if (reply := self._send(name)).outcome is not Outcome.CLOSED:
                break
        if reply.outcome is Outcome.ANSWERED and name != self._sockets[0]:
            self._sockets.reverse()
        if reply.outcome is Outcome.ANSWERED and not self._shared_port:
            self._shared_port = self._send("").instance
        if reply.outcome is not Outcome.CLOSED:
            return reply
        # So the collector is dead behind its shared port, or has a port of its own, or is too old.
        front = self._send("")
        if front.outcome is not Outcome.ANSWERED:
            return front
        self._has_answered = True
        return reply if self._is_shared_port(front) else front

    def _ask_directly(self) -> Reply:
        front = self._send("")
        if front.outcome is not Outcome.ANSWERED or front.instance == self._own_port:
            return front
        return self._ask_through_shared_port() if self._is_shared_port(front) else front

    def _is_shared_port(self, front: Reply) -> bool:
        """Only a shared port takes a socket's name, and so answers a question for itself."""
        if front.instance != self._shared_port:
            outcome = self._send(_SHARED_PORT_ITSELF).outcome
            if outcome is Outcome.CLOSED:
                self._own_port, self._shared_port = front.instance, b""
                return False
            if outcome is Outcome.ANSWERED:
                self._shared_port = front.instance
        self._own_port = b""
        return True

    def _judged(self, reply: Reply, now: float) -> Reply:
        """One that has answered before has not become too old. A proxy before a dead collector also just closes."""
        self._has_answered |= reply.outcome is Outcome.ANSWERED
        if reply.outcome is Outcome.CLOSED and not self._has_answered:
            self._old_since = now
            return reply._replace(outcome=Outcome.TOO_OLD)
        return reply

    def _is_old(self, now: float) -> bool:
        return self._old_since is not None and 0 <= now - self._old_since < _ASK_OLD_AGAIN

    @property
    def is_known_as_old(self) -> bool:
        return self._old_since is not None and not self._has_answered

    def _send(self, name: str) -> Reply:
        return exchange(self._collector, _question(name))
