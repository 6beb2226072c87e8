"""What a cause proposes. A cause is a pure function from a pool to these, and knows of no other cause."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from enum import IntEnum
from typing import NamedTuple

from exporter.events.event import Event
from exporter.model.host import Host
from exporter.model.period import Period
from exporter.model.pool import Clue, Pool
from exporter.model.runs.spells import Suspicion
from exporter.records import dataclass


class Impact(IntEnum):
    """How much suffers. It ranks findings that are all ongoing, or all past."""

    POOL = 0
    DAEMON = 1
    JOBS = 2
    SOME = 3
    LITTLE = 4


class Culprit(NamedTuple):
    """Where the fault is. The host's logs need not have been read."""

    host: Host | None = None  # It is None where no line names the machine, or the logs cannot tell which side it is.
    daemon: str = ""  # This one of the host's own daemons is at fault. It is empty if that is the host as a whole.


class FailingWorker(NamedTuple):
    host: Host
    failed: int
    runs: int
    verdict: Suspicion  # This is the surest on it, with the runs elsewhere that were compared.
    last: float

    @property
    def name(self) -> str:
        """The name under which the pool knows it."""
        return self.host.full_name


@dataclass(frozen=True, eq=False, kw_only=True)
class Explanation:
    """One that is no `Hypothesis` says that the clues are routine."""

    rests_on: Sequence[Clue]  # It stands only if nothing else explains these. The one that shows it best comes first.
    explains: Sequence[Clue] = ()  # These follow from it, so whatever rests on them is only a symptom.


@dataclass(frozen=True, eq=False, kw_only=True)
class Hypothesis(Explanation):
    summary: str
    impact: Impact
    period: Period
    culprit: Culprit = field(default_factory=Culprit)
    also_on: Sequence[Host] = ()  # These take part in it, although none of their episodes may show that.
    workers: Sequence[FailingWorker] = ()  # These are all the workers at fault.
    lines: Sequence[Event | None] = ()  # These are quoted before the episodes' lines.
    doubt: str = ""  # This says what the logs do not show.
    wanted: str = ""  # This says which logs of other hosts would show it.
    gist: str = ""  # These few fixed words become a label. Without them the cause's title stands in.
    machine_answers: bool = False  # It shows that the culprit's machine is on, whatever its exporter does.
    variants: Sequence[str] = ()  # These parts of the cause's advice apply, in this order.
    blanks: Mapping[str, str] = field(default_factory=dict)  # The steps get these, and the culprit's host and daemon.


class Cause(NamedTuple):
    id: str  # The id is public: JSON, metrics and the runbooks' anchors have it.
    propose: Callable[[Pool], Iterable[Explanation]]
