"""Turn a host's stored logs into blocks of events, in the order of time."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

from exporter.classify.matcher import Matchers
from exporter.classify.processes import new_tuple
from exporter.classify.rulebook import story_rules
from exporter.classify.stream import LogStream, StreamState
from exporter.config.settings import Settings
from exporter.events.event import Event
from exporter.hosts.pipeline import Batch
from exporter.hosts.places import stream_options
from exporter.parse.header import Dialect, uncut_in_repeated_hour
from exporter.parse.strays import LONG_GAP, stamp_times, stray_times
from exporter.scan import cores
from exporter.scan.inputs import InputFile, InputLog, Inputs
from exporter.scan.unreadable import why_unread

_MODELS_SHARE = 0.15  # The first process also keeps the model, which is about so much of all work.


@dataclass
class Block:
    """One block of one log, and what it gave. Stray stamps play no part in `began` and `batch.last_line`."""

    batch: Batch
    lines: bytes
    dialect: Dialect
    follows: float = 0.0  # This is the time of the line before the block.
    began: float = 0.0  # This is the time of the log's first line, if that is in this block.
    horizon: float = 0.0  # All of the host's logs have been read up to here.


class Learnt(NamedTuple):
    """What another process has found out about its logs, beside their events."""

    daemons: list[str]
    files: list[tuple[str, bool, str]]
    oldest: float
    newest: float
    bytes_read: int


class LogReader:
    def __init__(self, settings: Settings, inputs: Inputs, now: float, *, number_lines: bool, stories: bool) -> None:
        self._settings, self._inputs, self._now = settings, inputs, now
        self._number_lines, self._stories = number_lines, stories
        self.matchers = Matchers(settings.rules, settings.scanner, story_rules() if stories else ())
        self.oldest, self.newest = math.inf, 0.0
        self.on_progress: Callable[[int], None] | None = None
        self.pace = 1  # So many processes read at once, and only this one's progress is known.

    def blocks(self, logs: Sequence[InputLog]) -> Iterator[Block]:
        return (block for _, block in _abreast([self._read(each) for each in logs]) if block)

    def blocks_from_all_cores(self, logs: Sequence[InputLog], until: float) -> Iterator[Block]:
        """The same blocks. One from another process has its lines only if `until` falls within it."""
        sizes = [each.effort for each in logs]
        own, *others = cores.shares(sizes, int(_MODELS_SHARE * sum(sizes)))
        readers = {number: self._read(logs[number]) for number in own}
        with ExitStack() as processes:
            for share in others:
                theirs = [logs[number] for number in share]
                # The other process goes by the same order, so what it sends next is what is wanted next.
                sent = processes.enter_context(
                    cores.elsewhere(partial(self._to_send, theirs, until), self.forget_bytes)
                )
                readers |= {number: self._received(sent, logs[number]) for number in share}
            yield from (block for _, block in _abreast([readers[number] for number in range(len(logs))]) if block)

    def learnt(self, logs: Sequence[InputLog]) -> Learnt:
        """The bytes are those read since the last call, or since `forget_bytes`."""
        files = [(file.header, file.empty, file.error) for log in logs for file in log.files]
        return Learnt([log.daemon for log in logs], files, self.oldest, self.newest, self.forget_bytes())

    def forget_bytes(self) -> int:
        counted, self._inputs.bytes_read, self.on_progress = self._inputs.bytes_read, 0, None
        return counted

    def learn(self, logs: Sequence[InputLog], learnt: Learnt) -> None:
        for log, daemon in zip(logs, learnt.daemons, strict=True):
            log.daemon = daemon
        for file, found in zip((file for log in logs for file in log.files), learnt.files, strict=True):
            file.header, file.empty, file.error = found
        self.oldest, self.newest = min(self.oldest, learnt.oldest), max(self.newest, learnt.newest)
        self._inputs.count(learnt.bytes_read)

    def _to_send(self, logs: Sequence[InputLog], until: float) -> Iterator[tuple[Any, ...]]:
        """Events travel as columns, since named tuples are slow to pickle. A log's end is a message too."""
        for number, block in _abreast([self._read(each) for each in logs]):
            learnt = self.learnt([logs[number]])
            if block is None:
                yield learnt, None, (), ()
                continue
            daemon, name, events, last_line = block.batch
            lines = block.lines if last_line > until >= (block.follows or block.began) else b""
            yield learnt, (daemon, name, last_line), (lines, block.follows, block.began), [*zip(*events, strict=True)]

    def _received(self, sent: Iterator[tuple[Any, ...]], log: InputLog) -> Iterator[Block]:
        for learnt, batch, rest, columns in sent:
            self.learn([log], learnt)
            if batch is None:
                return
            (daemon, name, last_line), (lines, follows, began) = batch, rest
            events = list(map(new_tuple, repeat(Event), zip(*columns, strict=True)))
            yield Block(Batch(daemon, name, events, last_line), lines, log.source.dialect, follows, began)

    def _read(self, source: InputLog) -> Iterator[Block]:
        options = stream_options(self._settings, source.source, self.matchers, number_lines=self._number_lines)
        options = replace(options, number_routine=self._stories)
        stream, last_line = LogStream(source.name, StreamState(source.daemon), options), 0.0
        for file in source.files:
            stream.start_file()
            try:
                for lines in uncut_in_repeated_hour(file.blocks(), options.dialect, self._now):
                    # No block is kept between two turns, since hundreds of logs can be half read.
                    ready = [self._classify(stream, source, file, lines, last_line)]
                    last_line = ready[0].batch.last_line
                    del lines
                    if last_line:
                        yield ready.pop()
            except OSError as error:
                file.empty, file.error = False, why_unread(file.path, error)
        self.newest = max(self.newest, last_line)
        if last_line or all(file.empty for file in source.files):
            yield Block(Batch(source.daemon, source.name, stream.release(), last_line), b"", options.dialect)

    def _classify(self, stream: LogStream, source: InputLog, file: InputFile, lines: bytes, before: float) -> Block:
        """`before` is the time of the last line before these."""
        state, dialect = stream.state, stream.options.dialect
        file.empty = file.empty and not lines.strip(b"\xef\xbb\xbf \t\r\n")
        first = before or dialect.first_time(lines, self._now) or 0.0
        events = stream.feed(lines, self._now, file.path, stream.next_line)
        source.daemon, file.header = state.daemon, stream.stamps.format_name
        last, self.oldest = state.time, min(self.oldest, first or math.inf)
        if abs(last - first) > LONG_GAP:
            times = [before] * bool(before) + stamp_times(lines, dialect, self._now)
            strays = stray_times(times, self._now)
            if sound := [time for time in times if time not in strays]:
                first, last, self.oldest = sound[0], sound[-1], min(self.oldest, *sound)
        if self.on_progress:
            self.on_progress(self._inputs.bytes_read * self.pace)
        return Block(Batch(state.daemon, source.name, events, last), lines, dialect, before, 0.0 if before else first)


def _abreast(readers: Sequence[Iterator[Block]]) -> Iterator[tuple[int, Block | None]]:
    """The next block is always of the log that is furthest behind, so that little waits to be put in order.

    Each comes with its log's number, and None tells of that log's end.
    """
    behind = [(0.0, number) for number in range(len(readers))]
    while behind:
        _, number = heapq.heappop(behind)
        if block := next(readers[number], None):
            heapq.heappush(behind, (block.batch.last_line, number))
            block.horizon = behind[0][0]
        yield number, block
