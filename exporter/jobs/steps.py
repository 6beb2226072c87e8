"""A step is one line about one job. Steps wait in a temporary database, so that memory does not grow with the logs."""

from __future__ import annotations

import marshal
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Final, NamedTuple

from exporter.errors import ExporterError
from exporter.events.event import Event
from exporter.parse.header import Dialect
from exporter.parse.joblines import reason_in
from exporter.parse.secrets import KEPT_TEXT, display

NOT_MATCHED = "not_matched"  # The schedd gives no other reason for a wait, so any line of the negotiator's says more.


class What:
    """These are plain strings, as the rules give them and the database keeps them."""

    # The schedd.
    SUBMITTED: Final = "submitted"
    OFFERED: Final = "offered"  # A claim goes on to this job.
    STARTED: Final = "started"  # A shadow has the job, for a new run or to reconnect.
    LOCAL: Final = "local"
    SCHEDULER: Final = "scheduler"
    RECORDED: Final = "recorded"
    CLOSED: Final = "closed"  # The shadow is done, and `status` is its reason.
    SHADOW_DIED: Final = "shadow_died"
    UNCLAIMED: Final = "unclaimed"
    HELD_AFTER_RUN: Final = "held_after_run"
    HOLD_REASON: Final = "hold_reason"  # The model has joined a hold with its reason.
    RELEASED: Final = "released"
    ABORTED: Final = "aborted"
    # The shadow. It also has each `how` of `RunEnded`.
    PARALLEL: Final = "parallel"
    ACCEPTED: Final = "accepted"
    REFUSED: Final = "refused"
    RECONNECTING: Final = "reconnecting"
    RECONNECTED: Final = "reconnected"
    # The startd and the starter.
    ASSIGNED: Final = "assigned"
    RECEIVED: Final = "received"
    NAMED: Final = "named"
    LAUNCHED: Final = "launched"
    # The negotiator.
    MATCHED: Final = "matched"
    REJECTED: Final = "rejected"
    POOL_FULL: Final = "pool_full"
    CEILING: Final = "ceiling"
    # Several of them.
    HINDERED: Final = "hindered"  # Jobs wait, and the line names none.
    EXITED: Final = "exited"
    HELD: Final = "held"
    FAILED: Final = "failed"
    STOPPED: Final = "stopped"
    LOST: Final = "lost"


class Step(NamedTuple):
    time: float
    what: str
    daemon: str
    host: int  # This is the place, among the hosts that were read, of the one that logged it.
    file: str
    line: int
    text: bytes
    header: int  # The message begins at this offset.
    peer: str = ""  # An access point names the worker, and the others the access point.
    status: int | None = None
    signal: int = 0
    problem: str = ""
    reason: str = ""  # This is the label of a hold for that problem, or why jobs wait.

    @classmethod
    def of(cls, event: Event, what: str, host: int, dialect: Dialect) -> Step:
        header, origin = dialect.header.match(event.text), event.origin
        peer, offset = event.peer.machine if event.peer else "", header.end() if header else 0
        return cls(event.time, what, origin.daemon, host, origin.file, event.line, event.text, offset, peer)

    @property
    def message(self) -> bytes:
        return self.text[self.header :]

    @property
    def why(self) -> str:
        """The reason that the line gives, fit to be shown."""
        return display(reason_in(self.message)) + "..." * (len(self.text) >= KEPT_TEXT)


class Steps:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # Without a name, SQLite makes a private file and deletes it.
        self._database.execute("CREATE TABLE steps (cluster INTEGER, process INTEGER, step BLOB)")
        self._rows: list[tuple[int, int, bytes]] = []

    def add(self, job: str, step: Step) -> None:
        cluster, _, process = job.partition(".")
        self._rows.append((int(cluster[:18]), int(process[:18]), marshal.dumps(tuple(step))))
        if len(self._rows) >= 1000:
            self._flush()

    def by_job(self) -> Iterator[tuple[str, list[Step]]]:
        """The ids come in order, and each one's steps as they were added."""
        self._flush()
        with _with_remedy():
            rows = self._database.execute("SELECT * FROM steps ORDER BY cluster, process, rowid")
            for (cluster, process), own in groupby(rows, itemgetter(0, 1)):
                yield f"{cluster}.{process}", [Step._make(marshal.loads(row[2])) for row in own]

    def close(self) -> None:
        self._database.close()

    def _flush(self) -> None:
        with _with_remedy():
            self._database.executemany("INSERT INTO steps VALUES (?, ?, ?)", self._rows)
        self._rows.clear()


@contextmanager
def _with_remedy() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise ExporterError(
            f"cannot keep the jobs' lines in a temporary file: {error}; "
            "set TMPDIR to a folder with room for it, or ask for one cluster with --job"
        ) from None
