"""Count a failed connection at its first line, and let the lines of the layers above join its trail."""

from __future__ import annotations

from exporter.classify import connects
from exporter.classify.message import Message
from exporter.classify.processes import OVERFLOW, WINDOW, Process, ProcessTable
from exporter.classify.rule import Action
from exporter.classify.trails import NETWORK, OUTCOME, Trail, joined
from exporter.events.counted import PEER_DAEMONS
from exporter.events.event import Event
from exporter.events.families import SocketError
from exporter.parse.addresses import Peer, different_peers, merged

_MAX_TRAILS = 16


class ConnectionFolder(ProcessTable):
    """This takes the lines of the socket, the handshake and authentication."""

    def _connection_failed(self, process: Process, message: Message, step: int | None = None) -> Trail | None:
        op, rule = message.op, message.rule
        step = rule.step if step is None else step
        trail = joined(process.trails, message, step) if process.trails else None
        if process.parked and op == "connect" and step > 1:
            trail = self._prefer_parked(process, message.peer, trail)
        if trail is None:
            return self._open(process, message, step) if op or rule.kind is Action.ERROR_STACK else None
        trail.step, trail.time, trail.dead_end = step, self._time, rule.incoming or step > OUTCOME
        if message.peer and step < OUTCOME:
            trail.peer = merged(message.peer, trail.peer)
        if not trail.op:  # So far there was only a wrapper, whose inner error has now come.
            trail.op, trail.reason, trail.first = op, message.reason, self._count_connection(message)
        elif rule.loose and trail.op in NETWORK:  # The layers above know it as this operation.
            trail.op = op
        elif op == "handshake" and trail.op == "auth":
            broken = [other for other in process.trails if other.op in NETWORK]
            trail.op, trail.reason = op, broken[-1].reason if broken else message.reason
            if trail.held and not message.method_failed:  # Nobody was rejected after all.
                instead = trail.held._replace(fact=SocketError(trail.reason, "read"))
                trail.held, trail.first = (None, None) if broken else (instead, trail.first and instead)
        if message.retry_seconds is not None:
            self._is_last_try(process, message)
        if trail.held:
            self._give_out(trail)
        return trail

    def _prefer_parked(self, process: Process, peer: Peer | None, found: Trail | None) -> Trail | None:
        if found and not different_peers(peer, found.peer):
            return found
        if not (trail := connects.unpark(process.parked, peer, self._time)):
            return found
        if abs(self._time - trail.time) > WINDOW:  # `advance` may have done the same by now.
            self._blame_peer(trail)
        self._keep(process, trail)
        return trail

    def _inner_error(self, process: Process, message: Message) -> None:
        """The line tells how the connection failed if the stack's first did not, and is no failure of its own."""
        if process.trails and not process.trails[-1].op:
            trail = process.trails[-1]
            trail.op, trail.reason, trail.first = message.op, message.reason, self._count_connection(message)

    def _open(self, process: Process, message: Message, step: int) -> Trail:
        retried = process.retries or message.retry_seconds is not None
        counted = None if retried and self._is_last_try(process, message) else self._count_connection(message)
        dead_end = message.rule.incoming or step > OUTCOME
        trail = Trail(self._time, step, message.op, message.reason, message.peer, counted, dead_end)
        if message.rule.hold and message.op == "auth":
            trail.held = self.out.pop()
        self._keep(process, trail)
        return trail

    def _keep(self, process: Process, trail: Trail) -> None:
        process.trails.append(trail)
        if len(process.trails) > _MAX_TRAILS:
            self._retire(process, process.trails.pop(0))

    def _is_last_try(self, process: Process, message: Message) -> bool:
        address = message.peer.address if message.peer else ""
        if message.retry_seconds is None:
            is_connect = message.op == "connect" and message.rule.step == 1
            return is_connect and connects.is_last_try(process.retries, address, self._time)
        if connects.expect_last_try(process.retries, address, self._time + message.retry_seconds, self._limit):
            self._emit(OVERFLOW, None)
        return False

    def _count_connection(self, message: Message) -> Event | None:
        """The result is the event, where the daemon keeps a count for each peer."""
        if message.connection_failure is None:
            return None
        event = self._emit(message.connection_failure, message.peer)
        return event if self.origin.daemon in PEER_DAEMONS else None
