"""Which earlier lines of a process a line belongs with.

HTCondor reports a failure once in each layer that it passes on its way up:

    attempt to connect to <A> failed: Connection refused    the socket        step 1
    ERROR: SECMAN:2003:TCP connection to collector failed   the error stack   step 5
    Failed to start non-blocking update to <A>.             the outcome

Any of them can be missing, so the first one seen opens a *trail*. A later line joins the trail if its step is higher
and it can be about the same connection. The outcome takes the trail, and with it the reason and the peer.

Those lines come together, except after a non-blocking connect: the event loop can log many failed connects, and do
other work, before it turns to their callers. Such trails are *parked* by address.
"""

from __future__ import annotations

from dataclasses import dataclass

from exporter.classify.events import Event
from exporter.classify.matcher import Reading
from exporter.parse.addresses import different_peers, parse_peer

OUTCOME = 7  # the step of a stack that ends an outcome's line
NETWORK = frozenset({"connect", "read", "write", "handshake", "message"})
_SENTENCE = 4  # the step at which SECMAN says in words what its stack then repeats
_RETRY_SLACK = 30.0
_MAX_RETRIES = 1024
_MAX_PARKED = 1024  # addresses, and trails for each
_PARKED_FOR = 30.0  # seconds: other work can block for one of HTCondor's 20 s timeouts

Retries = dict[bytes, list[float]]  # by address, when each retried connect ends


@dataclass(slots=True, eq=False)
class Trail:
    time: float
    step: int
    op: str
    reason: str
    peer: bytes
    first: Event | None  # what it counted, until that is put down to a peer
    dead_end: bool = False  # no outcome can come of it: it is a client's, another command's, or was overtaken


Parked = dict[str, list[Trail]]


def joined(trails: list[Trail], reading: Reading, step: int) -> Trail | None:
    """The latest trail that this line can continue."""
    op, fallback = reading.op, None
    # A connection can fail at another address than its caller knows, such as a broker's. A deadline needs no cause.
    any_address = reading.rule.loose or (step > _SENTENCE and op != "message" and reading.reason != "timeout")
    for trail in trails[::-1]:
        if trail.step < step and (trail.op == op or _compatible(trail, reading, step)):
            if (any_address and len(trails) == 1) or not different_peers(reading.peer, trail.peer):
                return trail
            if any_address:
                fallback = fallback or trail
    return fallback


def cause_of(trails: list[Trail], peer: bytes) -> Trail | None:
    """The trail that ends in an outcome with this peer, when the outcome's line has no error stack."""
    for trail in trails[::-1]:
        if not trail.dead_end and (trail.peer.endswith(peer) or not different_peers(peer, trail.peer)):
            return trail
    return None


def park(parked: Parked, trail: Trail) -> list[Trail]:
    """Keep a connect whose caller has not spoken yet. Returns the trails that are given up."""
    ip = parse_peer(trail.peer).ip
    given_up = parked.pop(next(iter(parked))) if ip not in parked and len(parked) >= _MAX_PARKED else []
    waiting = parked.setdefault(ip, [])
    waiting.append(trail)
    return [waiting.pop(0)] if len(waiting) > _MAX_PARKED else given_up


def unpark(parked: Parked, peer: bytes, time: float) -> Trail | None:
    """The latest connect to this peer, or to any if the line has no address."""
    ips = [ip] if (ip := parse_peer(peer).ip) else list(parked)
    # Ties go by address, since the order of the keys depends on when `expire` ran.
    failed_at, latest = max(((parked[each][-1].time, each) for each in ips if each in parked), default=(0.0, ""))
    if latest not in parked or abs(time - failed_at) > _PARKED_FOR:
        return None
    trail = parked[latest].pop()
    if not parked[latest]:
        del parked[latest]
    return trail


def expire(parked: Parked, now: float) -> list[Trail]:
    """Returns the trails that are given up."""
    given_up = []
    for ip, waiting in list(parked.items()):
        given_up += [trail for trail in waiting if abs(now - trail.time) > _PARKED_FOR]
        waiting[:] = [trail for trail in waiting if abs(now - trail.time) <= _PARKED_FOR]
        if not waiting:
            del parked[ip]
    return given_up


def is_last_try(retries: Retries, reading: Reading, time: float) -> bool:
    """A connect that is retried is logged at its first failure and again at its last."""
    if reading.retry_seconds is not None:
        if len(retries) >= _MAX_RETRIES:
            del retries[next(iter(retries))]
        ends = retries.setdefault(reading.peer, [])
        ends.append(time + reading.retry_seconds + _RETRY_SLACK)
        del ends[:-_MAX_RETRIES]
        return False
    if reading.op != "connect" or reading.rule.step != 1:
        return False
    ends = [end for end in retries.pop(reading.peer, ()) if end >= time]
    if ends[1:]:
        retries[reading.peer] = ends[1:]
    return bool(ends)


def _compatible(trail: Trail, reading: Reading, step: int) -> bool:
    """Whether one connection can fail in both ways."""
    op = reading.op
    if trail.dead_end:
        return False
    if not op or not trail.op or reading.rule.loose:
        return True
    if op == "handshake" or trail.op == "handshake":
        return trail.op != "session" and not reading.rule.incoming
    if op not in NETWORK or trail.op not in NETWORK:
        return False
    if op == "message":
        return True
    # "Failed to end classad message" is the stack of a failed read too.
    return "connect" not in (op, trail.op) and (trail.step >= _SENTENCE or (op == "write" and step > _SENTENCE))
