"""Why a job waits, as far as the negotiator or the schedd has said."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from exporter.jobs.reader import HostReader
from exporter.jobs.steps import NOT_MATCHED, Step, What
from exporter.jobs.story import Job, State, Wait
from exporter.parse.joblines import submitter_in

_SAME_CYCLE = 30.0
_CURRENT = 600.0  # What keeps jobs waiting is logged in every cycle, so an older line tells of the past.


class Waits:
    def __init__(
        self, readers: Iterable[tuple[str, HostReader]], access_point_of: Callable[[Step], str], now: float
    ) -> None:
        """Each reader comes with its host's name."""
        self._now = now
        self._of_clusters: dict[tuple[str, str], tuple[str, Step]] = {}
        # A key is an access point and an owner. Where one is empty, the line is about all.
        self._general: dict[tuple[str, str], list[Step]] = {}
        self._cycles: list[float] = []
        for name, reader in readers:
            self._cycles += filter(None, [reader.last_cycle])
            for (_, cluster), last in reader.last_requests.items():
                self._of_clusters[access_point_of(last[1]), cluster] = last
            for (owner, _), step in reader.hindrances.items():
                self._general.setdefault((name if step.daemon == "schedd" else "", owner), []).append(step)

    def current(self, since: float) -> Iterator[tuple[str, str, Step]]:
        """What keeps jobs waiting at the logs' end, and names none of them. Each has its access point and owner."""
        since = max(since, self._now - _CURRENT)
        # An owner whose jobs were not offered in the last cycle has had them held or removed.
        offered = max(since, min(self._cycles, default=0.0) - _SAME_CYCLE)
        for (access_point, owner), steps in sorted(self._general.items()):
            for step in steps:
                if step.time >= (offered if step.reason == NOT_MATCHED else since):
                    yield access_point, owner, step

    def explain(self, job: Job, own: Step | None) -> None:
        """`own` is the negotiator's last line about this very job."""
        like, of_cluster = self._of_clusters.get((job.access_point, job.cluster), ("", None))
        if of_cluster and not job.owner:
            job.owner = submitter_in(of_cluster.message)
        if own and job.hold and own.time - job.hold.time > _SAME_CYCLE:  # `condor_release` leaves no line.
            job.hold.released = own.time
        if job.state in (State.WAITING, State.UNKNOWN):
            found = [Wait(own.reason, own)] if own else []
            if of_cluster and of_cluster.what == What.REJECTED and like != job.id:
                found.append(Wait(of_cluster.reason, of_cluster, like))
            if job.is_in_queue or (own and own.what == What.REJECTED):
                keys = ((point, owner) for owner in dict.fromkeys((job.owner, "")) for point in (job.access_point, ""))
                found += [Wait(step.reason, step) for key in keys for step in self._general.get(key, ())]
            job.wait = _last_word([each for each in found if each.step.time >= job.last])
            # Without its access point's lines, only the negotiator shows that a job is still there.
            is_asked_for = bool(own and own.what == What.REJECTED and self._now - own.time <= _CURRENT)
            job.is_in_queue |= is_asked_for
        job.last = max(job.last, own.time if own else 0.0, job.wait.step.time if job.wait else 0.0)

    def about_cluster(self, cluster: str) -> list[Wait]:
        return [
            Wait(step.reason, step, job)
            for (_, name), (job, step) in self._of_clusters.items()
            if name == cluster and step.what == What.REJECTED
        ]


def _last_word(found: list[Wait]) -> Wait | None:
    """Of the lines of the last cycle, the first is the one that is most about this job."""
    found = [each for each in found if each.reason != NOT_MATCHED] or found
    newest = max((each.step.time for each in found), default=0.0)
    return next((each for each in found if newest - each.step.time <= _SAME_CYCLE), None)
