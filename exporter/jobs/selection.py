"""Which jobs are asked about."""

from __future__ import annotations

import math

from exporter.records import dataclass


@dataclass(frozen=True)
class Selection:
    job: str = ""  # This is one job's id, or a cluster's.
    owner: str = ""
    worker: str = ""
    since: float = -math.inf
    until: float = math.inf

    @property
    def is_narrowed(self) -> bool:
        return bool(self.job or self.owner or self.worker)

    @property
    def has_period(self) -> bool:
        return math.isfinite(self.since) or math.isfinite(self.until)

    def has_id(self, job: str) -> bool:
        return not self.job or self.job in (job, job.partition(".")[0])

    def has_cluster(self, cluster: str) -> bool:
        return not self.job or self.job.partition(".")[0] == cluster

    def has_owner(self, owner: str) -> bool:
        """The logs put a job's accounting group before its owner, as in `physics.carol`."""
        return not self.owner or f".{owner}".endswith(f".{self.owner.partition('@')[0]}")

    def has_worker(self, worker: str) -> bool:
        """A slot stands for its machine, and a name without a domain for that name in any."""
        return not self.worker or same_machine(self.worker.rpartition("@")[2].lower().rstrip("."), worker.lower())


def same_machine(one: str, other: str) -> bool:
    """Either name may lack its domain."""
    return bool(one) and (one in (other, other.partition(".")[0]) or other == one.partition(".")[0])
