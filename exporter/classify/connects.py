"""Connects whose lines come far apart. One process can have tens of thousands of them, so none is searched for.

After a non-blocking connect, the event loop can log many failed connects, and do other work, before it turns to their
callers. Such trails are *parked* by address. And a connect that is *retried* is logged at its first failure and again
at its last, which can be minutes later.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from itertools import islice
from typing import TypeVar

from exporter.classify.trails import Trail
from exporter.parse.addresses import Peer

PARKED_FOR = 30.0  # Other work can block for one of HTCondor's 20 s timeouts.
_RETRY_SLACK = 30.0
T = TypeVar("T")

Parked = dict[str, list[Trail]]  # The address that failed last comes last.
Retries = dict[str, list[float]]  # Each address has the times by which its retried connects end, in order.


def park(parked: Parked, ip: str, trail: Trail, limit: int) -> list[Trail]:
    """Keep a connect whose caller has not spoken yet. The result has the trails that the limit pushes out."""
    waiting = parked[ip] = parked.pop(ip, [])
    waiting.append(trail)
    return _trim(parked, waiting, limit)


def unpark(parked: Parked, peer: Peer | None, time: float) -> Trail | None:
    """The latest connect to this peer, or to any if the line has no address."""
    if peer and peer.ip:
        ip = peer.ip
    else:
        # An address whose later trails were taken can have only old ones left, which `expire_parked` may have removed.
        recent = (ip for ip, waiting in reversed(parked.items()) if abs(time - waiting[-1].time) <= PARKED_FOR)
        ip = next(recent, "")
    waiting = parked.get(ip, [])
    if not waiting or abs(time - waiting[-1].time) > PARKED_FOR:
        return None
    if len(waiting) == 1:
        del parked[ip]
    return waiting.pop()


def expire_parked(parked: Parked, now: float) -> list[Trail]:
    """Give up the trails whose callers will not speak any more, and return them."""
    given_up = []
    for ip, waiting in list(parked.items()):
        given_up += [trail for trail in waiting if abs(now - trail.time) > PARKED_FOR]
        waiting[:] = [trail for trail in waiting if abs(now - trail.time) <= PARKED_FOR]
        if not waiting:
            del parked[ip]
    return given_up


def expect_last_try(retries: Retries, address: str, ends_at: float, limit: int) -> int:
    """Note a connect that is tried again. The result is how many such notes the limit pushes out."""
    ends = retries.setdefault(address, [])
    insort(ends, ends_at + _RETRY_SLACK)
    return len(_trim(retries, ends, limit))


def is_last_try(retries: Retries, address: str, time: float) -> bool:
    """Whether a connect that fails now was counted at its first try."""
    ends = retries.get(address, [])
    over = bisect_left(ends, time)
    found = over < len(ends)
    del ends[: over + 1]
    if not ends:
        retries.pop(address, None)
    return found


def _trim(table: dict[str, list[T]], grown: list[T], limit: int) -> list[T]:
    """Hold the addresses, and the entries of the one that has grown, to the limit. The oldest go, many at a time."""
    if len(grown) > limit:
        dropped = grown[: 1 + limit // 8]
        del grown[: len(dropped)]
        return dropped
    if len(table) > limit:
        return [entry for address in list(islice(table, 1 + limit // 8)) for entry in table.pop(address)]
    return []
