"""Which earlier lines of a process a line belongs with.

HTCondor reports a failure once in each layer that it passes on its way up:

    attempt to connect to <A> failed: Connection refused    the socket        step 1
    ERROR: SECMAN:2003:TCP connection to collector failed   the error stack   step 5
    Failed to start non-blocking update to <A>.             the outcome

Any of them can be missing, so the first one seen opens a *trail*. A later line joins the trail if its step is higher
and it can be about the same connection. The outcome takes the trail, and with it the reason and the peer.
"""

from __future__ import annotations

from exporter.classify.message import Message
from exporter.events.event import Event
from exporter.parse.addresses import Peer, different_peers
from exporter.records import dataclass

OUTCOME = 7  # This is the step of a stack that ends an outcome's line.
NETWORK = frozenset({"connect", "read", "write", "handshake", "message"})
_SENTENCE = 4  # At this step SECMAN says in words what its stack then repeats.


@dataclass(slots=True, eq=False)
class Trail:
    time: float
    step: int
    op: str
    reason: str
    peer: Peer | None
    first: Event | None  # This is what it counted, until that is put down to a peer.
    dead_end: bool = False  # No outcome can come of it: it is a client's, another command's, or was overtaken.
    held: Event | None = None  # This waits for the error stack, which may show that the connection had only broken.


def joined(trails: list[Trail], message: Message, step: int) -> Trail | None:
    """The latest trail that this line can continue."""
    op, fallback = message.op, None
    # A connection can fail at another address than its caller knows, such as a broker's. A deadline needs no cause.
    any_address = message.rule.loose or (step > _SENTENCE and op != "message" and message.reason != "timeout")
    for trail in reversed(trails):
        if trail.step < step and (trail.op == op or _compatible(trail, message, step)):
            if not different_peers(message.peer, trail.peer):
                return trail
            if any_address:
                fallback = fallback or trail
    return fallback


def leading_to(trails: list[Trail], peer: Peer | None) -> Trail | None:
    """The trail that ends in an outcome with this peer, when the outcome's line has no error stack."""
    for trail in reversed(trails):
        if not trail.dead_end and not different_peers(peer, trail.peer):
            return trail
    return None


def _compatible(trail: Trail, message: Message, step: int) -> bool:
    """Whether one connection can fail in both ways."""
    op = message.op
    if trail.dead_end:
        return False
    if not op or not trail.op or message.rule.loose:
        return True
    if op == "handshake" or trail.op == "handshake":
        return trail.op != "session" and not message.rule.incoming
    if op not in NETWORK or trail.op not in NETWORK:
        return False
    if op == "message":
        return True
    # "Failed to end classad message" is the stack of a failed read too.
    return "connect" not in (op, trail.op) and (trail.step >= _SENTENCE or (op == "write" and step > _SENTENCE))
