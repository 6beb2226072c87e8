"""What "most hosts" are. The alert rules count in the same way."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from exporter.model.host import Host


class Vote(NamedTuple):
    failing: int
    voters: int

    @property
    def is_most(self) -> bool:
        """One host is never most, since its own cable may be at fault."""
        return self.failing > 1 and 2 * self.failing > self.voters


def vote(hosts: Iterable[Host], failing: Collection[Host], about: Host | None) -> Vote:
    """How many hosts fail with the one that it is `about`, of those that would have told."""
    voters = [host for host in hosts if host is not about and (host in failing or host.has_vote)]
    return Vote(sum(host in failing for host in voters), len(voters))
