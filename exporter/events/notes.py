"""Facts that have no counter of their own, and are not about a daemon's start or end."""

from __future__ import annotations

import re

from exporter.events.fact import Fact, parsed
from exporter.parse.addresses import machine_in
from exporter.parse.jobproblems import job_problem, transfer_stage


class CollectorContact(Fact):
    """A collector answered, if only to say no."""

    kind = "collector_contact"
    routine = True
    gave_ads: bool = False  # It answered the negotiator's query. The line does not say which collector did.
    refused: str = parsed("", varies=True)  # It said no to the daemon (`auth`), or only to its old `session`.


class CollectorAvoided(Fact):
    kind = "collector_avoided"
    explains = True
    seconds: int = parsed(0, varies=True)


class NoCollectorConfigured(Fact):
    kind = "no_collector_configured"
    explains = True


class UnknownNegotiator(Fact):
    """The schedd hung up on a negotiator that it does not know."""

    kind = "unknown_negotiator"
    explains = True


class PeerFailure(Fact):
    """A connection failed, and no other event puts that down to its peer."""

    kind = "peer_failure"
    in_prefetch: bool = False  # The negotiator lost a schedd before the submitter's turn.


class Sign(Fact):
    """A sign of trouble that has no counter. The journal keeps it as it does a failure."""


class RunLost(Sign):
    """A run failed in a way that no counter of this daemon's has. In the shadow's log, the peer is the worker."""

    kind = "run_lost"
    problem: str = parsed("", job_problem)
    status: int = parsed(0, varies=True)
    signal: int = parsed(0, varies=True)


class RunEnded(Fact):
    """A shadow's line shows that its run ends, other than by the job's exit. Several can follow each other."""

    kind = "run_ended"
    # This is stopped, removed, evicted, disconnected, lost, failed, held or requeued.
    how: str = ""
    problem: str = parsed("", job_problem)
    stage: str = parsed("", transfer_stage)  # It was the transfer of the input, or of the output, that failed.
    only_early: bool = False  # It is that problem only right after the claim.


class RunResumed(Fact):
    """The shadow has reached its job again."""

    kind = "run_resumed"


class JobsWaiting(Fact):
    """The schedd has idle jobs, and got no slot for them in this cycle."""

    kind = "jobs_waiting"
    limit: str = ""  # This setting of the schedd's own kept it from asking for any.


class AdInserted(Fact):
    """The collector hears from a master that it did not know. The peer is that master's machine."""

    kind = "ad_inserted"
    routine = True


class ParallelRun(Fact):
    """The run that begins has several workers."""

    kind = "parallel_run"
    routine = True


class JobNamed(Fact):
    """The starter gives the id of its job."""

    kind = "job_named"
    routine = True


class JobOwned(Fact):
    kind = "job_owned"
    routine = True
    owner: str = parsed("")


class JobStep(Fact):
    """A step in a job's life that no metric needs. Only the command `jobs` has the rules for these."""

    kind = "job_step"
    what: str = ""
    status: int | None = parsed(None)
    signal: int = parsed(0)


class ShadowNotLaunched(Sign):
    kind = "shadow_not_launched"


class CycleStarted(Fact):
    kind = "cycle_started"
    routine = True


class CycleFinished(Fact):
    kind = "cycle_finished"
    routine = True


class NoNegotiator(Sign):
    kind = "no_negotiator"


class WaitedForDisk(Sign):
    kind = "waited_for_disk"
    seconds: int = parsed(0, varies=True)


class StopOverdue(Sign):
    """A daemon has not stopped in time. Without a name, it is the one that logs this."""

    kind = "stop_overdue"
    name: str = parsed("", lambda name: name.decode().lower())
    was_graceful: bool = False  # It is now told to stop at once. Otherwise it had been, and is killed.


class BrokerLost(Sign):
    """A connection broker (CCB) did not answer. The peer is the broker."""

    kind = "broker_lost"
    socket: str = parsed("")  # This names the broker behind a shared port.
    as_client: bool = False  # The daemon wanted to reach a machine behind the broker, and is not behind it itself.


class MethodsFailed(Sign):
    kind = "methods_failed"
    # These are the methods of authentication that were tried, with spaces between.
    methods: str = parsed(
        "", lambda stack: b" ".join(re.findall(rb"authenticate using ([A-Z]{2,12})\b", stack)).decode()
    )


class ShadowGivenUp(Sign):
    """A starter has waited a whole lease for its shadow, and ends the job."""

    kind = "shadow_given_up"


class ViewServerLost(Sign):
    """A collector cannot pass its ads on. The peer is the view server."""

    kind = "view_server_lost"


class GridResourceDown(Sign):
    kind = "grid_resource_down"
    resource: str = parsed("", machine_in)


class GridResourceUp(Fact):
    kind = "grid_resource_up"
    explains = True
    resource: str = parsed("", machine_in)


class LogClosed(Fact):
    kind = "log_closed"
    routine = True


class LogOpened(Fact):
    kind = "log_opened"
    routine = True
