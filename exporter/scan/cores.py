"""Let other processes do shares of the reading. They are forked, so they start at once and know all that we know."""

from __future__ import annotations

import heapq
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from exporter.errors import ExporterError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
LEAST_SHARE = 8 << 20  # Fewer bytes of logs are read before another process would have helped.
_MOST = 16  # With more, the one process that takes their results is the limit.
_PIPE_BYTES = 1 << 20  # A process may be this far ahead of us.
_PR_SET_PDEATHSIG = 1


def usable_cores() -> int:
    """`taskset` lowers this. Only Linux forks safely."""
    if sys.platform != "linux":
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST)


def shares(sizes: Sequence[int], head_start: int = 0) -> list[list[int]]:
    """The sizes' numbers in equal shares, each in rising order.

    The first is ours. It has `head_start`, all without a size, and the largest, whose results then need not travel.
    """
    count = max(1, min(usable_cores(), sum(sizes) // LEAST_SHARE))
    loads = [(0, share) for share in range(count)]
    found: list[list[int]] = [[number for number, size in enumerate(sizes) if not size], *([] for _ in loads[1:])]
    for size, number in sorted(((size, number) for number, size in enumerate(sizes) if size), reverse=True):
        load, share = loads[0]
        heapq.heapreplace(loads, (load + size + head_start, share))
        head_start = 0
        found[share].append(number)
    return [sorted(found[0]), *(sorted(each) for each in found[1:] if each)]


@contextmanager
def elsewhere(work: Callable[[], Iterable[T]], prepare: Callable[[], object] = lambda: None) -> Iterator[Iterator[T]]:
    """Gives what `work` yields in another process, after `prepare`, and raises what that raises.

    If the system has no process to spare, `work` runs in this one, without `prepare`.
    """
    if sys.platform != "linux":
        raise NotImplementedError
    import fcntl
    import multiprocessing

    forking = multiprocessing.get_context("fork")
    ours, theirs = forking.Pipe(duplex=False)
    with suppress(OSError):
        fcntl.fcntl(ours, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    process = forking.Process(target=_send, args=(work, prepare, os.getpid(), theirs), daemon=True)
    with ours, ExitStack() as ending:
        # The other process keeps Ctrl-C blocked from its first moment. We say that we were interrupted, and end it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            with theirs, suppress(OSError):
                process.start()
                ending.callback(process.join)
                ending.callback(process.kill)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield _received(ours) if process.pid else iter(work())


def _send(work: Callable[[], Iterable[object]], prepare: Callable[[], object], parent: int, pipe: Connection) -> None:
    if sys.platform != "linux":
        raise NotImplementedError
    import ctypes

    # A parent that is killed cannot end us, so the kernel must.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        return
    prepare()
    with suppress(BrokenPipeError):
        try:
            for item in work():
                pipe.send([item])
            pipe.send([])
        except Exception as error:
            pipe.send(error)


def _received(pipe: Connection) -> Iterator[T]:
    while True:
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            raise ExporterError(
                "a process that read logs was killed, perhaps for lack of memory; run this under `taskset -c 0`"
            ) from None
        if isinstance(message, Exception):
            raise message
        if not message:
            return
        yield message[0]
