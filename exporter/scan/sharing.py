"""Share the reading of stored logs among processes, by host or by log, with the result that one process gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

from exporter.classify.processes import new_tuple
from exporter.events.event import Event
from exporter.hosts.pipeline import Batch
from exporter.hosts.places import HostKey
from exporter.scan import cores
from exporter.scan.inputs import InputLog
from exporter.scan.reader import Block, LogReader, abreast, in_time_order

T = TypeVar("T")
_CORES_A_HOST = 4  # One host's logs keep no more busy.
_UNEVEN = 1.5  # If one core would get so much more than its part, the hosts' logs are shared out instead.
_SHADOWS_WEIGHT = 3  # The ShadowLog has by far the most events for its size.


class _Learnt(NamedTuple):
    """What another process has found out about its logs, beside their events."""

    daemons: list[str]
    files: list[tuple[str, bool, str]]  # These are the fields of an `InputFile` that the reader fills in.
    oldest: float
    newest: float
    bytes_read: int  # So many were read since the process last told.


class _SentBlock(NamedTuple):
    batch: Batch  # Its events are left out.
    columns: list[tuple[Any, ...]]  # The events travel as these, since named tuples are slow to pickle.
    lines: bytes
    follows: float
    began: float


def by_host(reader: LogReader, hosts: list[HostKey], read: Callable[[HostKey], T]) -> dict[HostKey, T]:
    """`read` may be called in another process, so its result must be all that it leaves behind."""
    logs_of, usable = reader.inputs.hosts, cores.usable_cores()
    sizes = [sum(log.effort for log in logs_of[host]) for host in hosts]
    is_uneven = max(sizes) * min(usable, _CORES_A_HOST) > _UNEVEN * sum(sizes)
    own, *others = ([hosts[number] for number in share] for share in cores.shares(sizes, 1 if is_uneven else usable))

    def logs_in(share: list[HostKey]) -> list[InputLog]:
        return [log for host in share for log in logs_of[host]]

    def read_share(share: list[HostKey]) -> Iterator[tuple[dict[HostKey, T], _Learnt]]:
        yield {host: read(host) for host in share}, _tell(reader, logs_in(share))

    reader.processes = 1 + len(others)
    with ExitStack() as helpers:
        sent = [_start(helpers, reader, partial(read_share, share)) for share in others]
        results = {host: read(host) for host in own}
        reader.processes = 1
        for share, (theirs, learnt) in zip(others, map(next, sent), strict=True):
            results |= theirs
            _learn(reader, logs_in(share), learnt)
    return {host: results[host] for host in hosts}


def by_log(reader: LogReader, logs: Sequence[InputLog], until: float) -> Iterator[Block]:
    """The reader's blocks. One from another process has its lines only if `until` falls within it."""
    usable = cores.usable_cores() if reader.processes == 1 else 1
    sizes = [log.effort * (_SHADOWS_WEIGHT if log.daemon == "shadow" else 1) for log in logs]
    # A log's size says little of its work. With one process more than cores, the system evens that out.
    own, *others = cores.shares(sizes, usable + (usable > 1))
    readers = {number: reader.blocks_of(logs[number]) for number in own}
    with ExitStack() as helpers:
        for share in others:
            # The other process goes by the same order, so what it sends next is what is wanted next.
            sent = _start(helpers, reader, partial(_to_send, reader, [logs[number] for number in share], until))
            readers |= {number: _received(reader, logs[number], sent) for number in share}
        yield from in_time_order([readers[number] for number in range(len(logs))])


def _start(helpers: ExitStack, reader: LogReader, work: Callable[[], Iterator[T]]) -> Iterator[T]:
    def leave_progress_to_us() -> None:
        reader.inputs.bytes_read, reader.on_progress = 0, None

    return helpers.enter_context(cores.elsewhere(work, leave_progress_to_us))


def _tell(reader: LogReader, logs: Sequence[InputLog]) -> _Learnt:
    files = [(file.header, file.empty, file.error) for log in logs for file in log.files]
    counted, reader.inputs.bytes_read = reader.inputs.bytes_read, 0
    return _Learnt([log.daemon for log in logs], files, reader.oldest, reader.newest, counted)


def _learn(reader: LogReader, logs: Sequence[InputLog], learnt: _Learnt) -> None:
    for log, daemon in zip(logs, learnt.daemons, strict=True):
        log.daemon = daemon
    for file, found in zip((file for log in logs for file in log.files), learnt.files, strict=True):
        file.header, file.empty, file.error = found
    reader.oldest, reader.newest = min(reader.oldest, learnt.oldest), max(reader.newest, learnt.newest)
    reader.inputs.count(learnt.bytes_read)


def _to_send(reader: LogReader, logs: list[InputLog], until: float) -> Iterator[tuple[_Learnt, _SentBlock | None]]:
    """None stands for a log's end."""
    for number, block in abreast([reader.blocks_of(log) for log in logs]):
        sent = None
        if block:
            batch, columns = block.batch._replace(events=[]), [*zip(*block.batch.events, strict=True)]
            lines = block.lines if batch.last_line > until >= (block.follows or block.began) else b""
            sent = _SentBlock(batch, columns, lines, block.follows, block.began)
        yield _tell(reader, [logs[number]]), sent


def _received(reader: LogReader, log: InputLog, sent: Iterator[tuple[_Learnt, _SentBlock | None]]) -> Iterator[Block]:
    for learnt, block in sent:
        _learn(reader, [log], learnt)
        if block is None:
            return
        events = list(map(new_tuple, repeat(Event), zip(*block.columns, strict=True)))
        yield Block(block.batch._replace(events=events), block.lines, log.source.dialect, block.follows, block.began)
