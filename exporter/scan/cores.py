"""Let other processes do shares of the reading. They are forked, so they start at once and know all that we know."""

from __future__ import annotations

import heapq
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NoReturn, TypeVar

from exporter.errors import ExporterError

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


def shares(sizes: Sequence[int], most: int) -> list[list[int]]:
    """The sizes' numbers in at most so many equal shares, each in rising order.

    The first is ours. It has all without a size, and the largest, whose results then need not travel.
    """
    loads = [(0, share) for share in range(max(1, min(most, sum(sizes) // LEAST_SHARE)))]
    found: list[list[int]] = [[number for number, size in enumerate(sizes) if not size], *([] for _ in loads[1:])]
    for size, number in sorted(((size, number) for number, size in enumerate(sizes) if size), reverse=True):
        load, share = loads[0]
        heapq.heapreplace(loads, (load + size, share))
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

    parent, child, (reading, writing) = os.getpid(), 0, os.pipe()
    with suppress(OSError):
        fcntl.fcntl(reading, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    with open(reading, "rb") as ours, ExitStack() as ending:
        # The other process keeps Ctrl-C blocked from its first moment. We say that we were interrupted, and end it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            with open(writing, "wb") as theirs, suppress(OSError):
                if not (child := os.fork()):
                    _help(work, prepare, parent, theirs)
                ending.callback(_end, child)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield _received(ours) if child else iter(work())


def _help(
    work: Callable[[], Iterable[object]], prepare: Callable[[], object], parent: int, pipe: IO[bytes]
) -> NoReturn:
    if sys.platform != "linux":
        raise NotImplementedError
    try:
        import ctypes

        # A parent that is killed cannot end us, so the kernel must.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() == parent:
            prepare()
            for item in work():
                _send([item], pipe)
            _send([], pipe)
    except (ExporterError, OSError) as error:
        _send(error, pipe)
    except Exception:  # It is a bug, whose place would not travel with it.
        _send(RuntimeError(traceback.format_exc()), pipe)
    finally:
        os._exit(0)


def _end(child: int) -> None:
    if sys.platform == "linux":
        with suppress(ProcessLookupError, ChildProcessError):  # Our caller may have told the kernel to reap it.
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _send(message: object, pipe: IO[bytes]) -> None:
    import pickle

    pipe.write(pickle.dumps(message))
    pipe.flush()


def _received(pipe: IO[bytes]) -> Iterator[T]:
    import pickle

    while True:
        try:
            message = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            raise ExporterError(
                "a process that read logs was killed, perhaps for lack of memory; run this under `taskset -c 0`"
            ) from None
        if isinstance(message, Exception):
            raise message
        if not message:
            return
        yield message[0]
