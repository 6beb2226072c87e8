"""An event is a fact together with where and when it was logged."""

from __future__ import annotations

from typing import NamedTuple

from exporter.events.fact import Fact
from exporter.parse.addresses import Peer


class Origin(NamedTuple):
    daemon: str
    log: str  # This name stays the same through all rotations.
    file: str
    serial: int = 0  # It tells apart the files that have had this name. Only a log that is followed has it.


class Event(NamedTuple):
    time: float  # This is the log's time, not the clock's.
    fact: Fact
    peer: Peer | None  # This is the other machine, as far as the failure's lines name it.
    origin: Origin
    line: int  # The number is 0 for a routine fact, and where the stream does not number its lines.
    text: bytes  # The line is only ever quoted. Its secrets are cut.
    counts: bool = True  # An event of the history sets states, and adds to no counter.
    job: str = ""  # This is the id of the job that the line is about, for the facts that follow runs.
