"""Bounds on the work that requests can cause."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PLACES = 16


class Busy(Exception):
    """The request is turned away with 429."""


class ShortQueue:
    """Costly work is done for one request at a time, and few may wait, so that connections stay free for scrapes."""

    def __init__(self) -> None:
        self._places, self._lock = threading.Semaphore(_PLACES), threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise Busy
        try:
            with self._lock:
                yield
        finally:
            self._places.release()


class RateLimit:
    """A token bucket: it holds `burst` requests, and gains one every `interval` seconds."""

    def __init__(self, interval: float, burst: int) -> None:
        self._interval, self._burst = interval, burst
        self._full_at = -float("inf")
        self._lock = threading.Lock()

    def take(self, now: float) -> None:
        with self._lock:
            full_at = max(self._full_at, now)
            if full_at - now > (self._burst - 1) * self._interval:
                raise Busy
            self._full_at = full_at + self._interval
