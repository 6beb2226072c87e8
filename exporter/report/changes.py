"""The same change on many hosts is told once."""

from __future__ import annotations

from collections.abc import Iterable

from exporter.model.changes import Change


def rounds(changes: Iterable[Change]) -> list[list[Change]]:
    """`changes` and the result are in the order of time."""
    found: list[list[Change]] = []
    latest: dict[tuple[str, str, str], list[Change]] = {}
    for each in changes:
        same = latest.get(key := (each.host.pool, each.daemon, each.what))
        if same and each.time - same[0].time <= each.host.timers.restart:
            same.append(each)
        else:
            latest[key] = [each]
            found.append(latest[key])
    return found
