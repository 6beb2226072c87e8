"""Settle, before the reading, whether a host's stored logs give the day or the month first."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from exporter.parse.dayfirst import DateOrder, day_first
from exporter.scan.inputs import InputFile, InputLog, Inputs

_MOST_BYTES = 8 << 20  # Of each host, no more is read twice.


def settle_dates(inputs: Inputs, now: float) -> list[str]:
    """Give day-first logs their format. The result is a note if the order could not be settled."""
    counted = inputs.bytes_read
    untold = [logs for logs in inputs.hosts.values() if logs and _is_untold(logs[0])]
    orders = [_order_of(logs, now) for logs in untold]
    settled = {order.is_day_first for order in orders} - {None}
    doubtful = ""
    for logs, order in zip(untold, orders, strict=True):
        if order.is_day_first or (order.is_day_first is None and settled == {True}):  # A site has one format.
            _read_day_first(logs, now)
        elif order.is_day_first is None and len(settled) != 1:
            doubtful = doubtful or order.doubtful
    inputs.bytes_read = counted
    note = (
        f"The date {doubtful} is ambiguous, and is read with the month first, as HTCondor writes it; if "
        "DEBUG_TIME_FORMAT puts the day first, give it as time_format."
    )
    return [note] * bool(doubtful)


def _is_untold(log: InputLog) -> bool:
    return not (log.source.answers or log.source.dialect.custom_formats)


def _order_of(logs: list[InputLog], now: float) -> DateOrder:
    order, left = DateOrder(logs[0].source.dialect.zone, now), _MOST_BYTES
    for file in sorted((file for log in logs for file in log.files), key=lambda file: file.size):
        order.start_file()
        try:
            for lines in file.blocks():
                left -= len(lines)
                if not order.feed(lines) or left < 0 or order.is_day_first is not None:
                    break
        except OSError as error:
            file.blocks = partial(_failing, file.blocks, error)
        with suppress(OSError):  # A stream has no time.
            order.end_file(os.stat(file.path).st_mtime)
        if left < 0 or order.is_day_first is not None:
            break
    order.end()
    return order


def _failing(blocks: Callable[[], Iterator[bytes]], error: OSError) -> Iterator[bytes]:
    """A stream raises its error only once, and it is the reading that must report it."""
    yield from blocks()
    raise error


def _read_day_first(logs: list[InputLog], now: float) -> None:
    dialect = day_first(logs[0].source.dialect)

    def began(file: InputFile) -> float:
        with suppress(OSError):
            return dialect.first_time(next(file.blocks(), b""), now) or now
        return now

    for log in logs:
        log.source = replace(log.source, dialect=dialect)
        if log.files[1:]:
            log.files.sort(key=began)
