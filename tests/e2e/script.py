"""What the recorder needs to know of a scenario."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tests.e2e.pool import DAEMONS, Pool


class Script(NamedTuple):
    play: Callable[[Pool], None]
    version: int = 23
    hosts: dict[str, str] = DAEMONS
    dropped: tuple[str, ...] = ()  # patterns of the files in LOG that are not kept
    keeps_queue: bool = False
