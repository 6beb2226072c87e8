"""Numbers, lists and times in plain words."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, tzinfo

from exporter.model.episodes import MANY
from exporter.model.period import Period
from exporter.model.pool import Pool


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def listed(names: Iterable[str], most: int = 4) -> str:
    items = list(dict.fromkeys(names))
    if MANY in items and items[1:]:  # It stands for those that a journal no longer tells apart.
        items.remove(MANY)
        items[most - 1 :] = [f"at least {len(items[most - 1 :]) + 1:,} more"]
    elif len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def duration(seconds: float) -> str:
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return f"{seconds:.0f} s"


def length(period: Period, now: float) -> str:
    return "at least " * (not period.is_exact) + duration(period.lasted(now))


def local(time: float, zone: tzinfo | None) -> datetime:
    moment = datetime.fromtimestamp(int(time), zone)
    return moment if zone else moment.astimezone()


def clock(time: float, zone: tzinfo | None) -> str:
    return f"{local(time, zone):%H:%M:%S}"


def time_in(pool: Pool, time: float) -> str:
    """The time of day, with its date unless that is the report's own."""
    is_today = local(time, pool.zone).date() == local(pool.now, pool.zone).date()
    return clock(time, pool.zone) if is_today else stamp(time, pool.zone)


def stamp(time: float, zone: tzinfo | None) -> str:
    return f"{local(time, zone):%Y-%m-%d %H:%M:%S}"


def zone_name(time: float, zone: tzinfo | None) -> str:
    return f"{local(time, zone):%Z}"


def period(first: float, last: float, zone: tzinfo | None) -> str:
    start, end = stamp(first, zone), stamp(last, zone)
    return start if start == end else f"{start} to {end[11:] if start[:10] == end[:10] else end}"
