"""Why a job waits, as far as the negotiator or the schedd has said."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from exporter.jobs.reader import HostReader
from exporter.jobs.steps import Step
from exporter.jobs.story import Job


class Waits:
    def __init__(self, readers: Sequence[HostReader], access_point_of: Callable[[Step], str], names: list[str]) -> None:
        pass

    def take(self, job: Job, step: Step) -> None:
        pass

    def finish(self, job: Job) -> None:
        pass
