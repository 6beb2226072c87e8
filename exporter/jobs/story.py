"""What is known of one job."""

from __future__ import annotations

from dataclasses import field
from enum import StrEnum

from exporter.jobs.steps import Step
from exporter.records import dataclass


class End(StrEnum):
    RUNNING = "running"
    EXITED = "exited"
    SIGNALLED = "signalled"
    HELD = "held"
    REMOVED = "removed"
    EVICTED = "evicted"
    LOST = "lost"


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    HELD = "held"
    COMPLETED = "completed"
    REMOVED = "removed"
    UNKNOWN = "unknown"  # Only other hosts' logs name it, and they do not show where it is now.


@dataclass(slots=True, eq=False)
class Run:
    first: float | None  # It is None if the run began before the logs do.
    last: float
    worker: str = ""
    end: End = End.RUNNING
    status: int | None = None
    signal: int | None = None
    failure: Step | None = None  # This line says what went wrong.
    universe: str = ""  # Only local, scheduler and parallel are noted.
    reconnects: int = 0
    is_seen_on_worker: bool = False
    evidence: list[Step] = field(default_factory=list)

    def exit(self, step: Step) -> None:
        self.end = End.SIGNALLED if step.status is None else End.EXITED
        self.status, self.signal = step.status, step.signal or None


@dataclass(slots=True, eq=False)
class Hold:
    time: float
    evidence: list[Step]
    run: Run | None = None  # The hold ended this run.
    cause: Step | None = None  # This line gives the reason.
    person: str = ""
    released: float | None = None

    @property
    def reason(self) -> str:
        return (self.cause and self.cause.reason) or "other"

    @property
    def problem(self) -> str:
        return self.cause.problem if self.cause else ""

    @property
    def lines(self) -> list[Step]:
        """The line with the reason comes first."""
        cause = [self.cause] if self.cause else []
        return cause + [step for step in self.evidence if all(step.text != each.text for each in cause)]

    @property
    def text(self) -> str:
        return self.cause.why if self.cause else ""


@dataclass(slots=True)
class Wait:
    """The last word on why a job does not start."""

    reason: str
    step: Step
    like: str = ""  # The line names this job, which stands for those that ask for the same.


@dataclass(slots=True, eq=False)
class Job:
    id: str
    access_point: str = ""
    owner: str = ""
    submitted: Step | None = None
    runs: list[Run] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    failed_starts: list[Step] = field(default_factory=list)
    removal: Step | None = None
    wait: Wait | None = None
    is_in_queue: bool = False  # The logs would show if it had started again.
    last: float = 0.0  # This is the time of the last line about it.

    @property
    def cluster(self) -> str:
        return self.id.partition(".")[0]

    @property
    def hold(self) -> Hold | None:
        """The hold that it is in at the logs' end."""
        return self.holds[-1] if self.holds and self.holds[-1].released is None and not self.removal else None

    @property
    def state(self) -> State:
        end = self.runs[-1].end if self.runs else None
        if self.hold:
            return State.HELD
        if self.removal or end is End.REMOVED:
            return State.REMOVED
        if end in (End.EXITED, End.SIGNALLED):
            return State.COMPLETED
        if end is End.RUNNING:
            return State.RUNNING
        return State.WAITING if self.is_in_queue else State.UNKNOWN
