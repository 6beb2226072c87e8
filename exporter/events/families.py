"""The families: each class here is a counter, with its labels, its help and its wording in reports.

To add one, declare it here and write its rules in `classify/rules`. The metric, its series at 0, its entry in the
manual and the fallback finding follow from the declaration.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from exporter.events.counted import Counted, CounterKey, Failure, Family
from exporter.events.fact import parsed
from exporter.parse.jobproblems import job_problem

SOCKET_REASONS = {
    "connect": ("refused", "timeout", "unreachable", "other"),
    "read": ("closed", "timeout", "other"),
    "write": ("closed", "timeout", "other"),
}
NEVER_UPDATE = frozenset({"shared_port", "shadow", "starter", "gridmanager", "kbdd", "librarian"})


class CollectorFailure(Failure):
    kind = "collector_failure"
    family = Family(
        metric="collector_unreachable",
        help="Updates and queries that no collector answered.",
        fine_print="A rejection is an answer, and a lost CCB connection is only a socket error.",
        title="Collector unreachable",
        noun="unanswered collector contact",
        labels={"reason": ("refused", "closed", "timeout", "unreachable", "dns", "other")},
        headline="A collector did not answer",
        by_peer=True,
    )
    by_all: bool = False  # The negotiator asked every collector, and none answered.

    def possible_counters(self, daemon: str) -> Iterable[CounterKey]:
        return () if daemon in NEVER_UPDATE else Counted.possible_counters(CollectorFailure(), daemon)


class NegotiationFailure(Failure):
    kind = "negotiation_failure"
    family = Family(
        metric="negotiation_failures",
        help="Aborted cycles and skipped submitters.",
        title="Negotiation failures",
        noun="negotiation failure",
        labels={"reason": ("collector", "schedd")},
        headline="Negotiation failed",
        by_peer=True,
    )

    @cached_property
    def follows_broken_connection(self) -> bool:
        # The connection behind an aborted cycle belongs to the collector failure before it.
        return self.reason == "schedd"


class Match(Counted):
    kind = "match"
    routine = True
    family = Family(metric="matches", help="Matches that the negotiator made.", title="Matches", noun="match")


class MatchRejection(Counted):
    """It stands for all jobs that are like the one that it names. The peer is their access point."""

    kind = "match_rejection"
    explains = True
    family = Family(
        metric="match_rejections",
        help="Requests that the negotiator turned down, in each cycle anew.",
        fine_print="A full pool therefore has many.",
        title="Rejected requests",
        noun="rejected request",
        labels={"reason": ("no_match", "priority", "quota", "concurrency", "other")},
    )
    reason: str = ""


class ClaimFailure(Failure):
    kind = "claim_failure"
    family = Family(
        metric="claim_failures",
        help="Claims that failed, as this daemon saw it.",
        fine_print="Refused means by policy. The schedd, shadow and startd can each count the same one.",
        title="Claim failures",
        noun="failed claim",
        labels={
            "stage": ("match", "request", "activate", "lease", "reconnect"),
            "reason": ("refused", "network", "other"),
        },
        headline="A claim failed",
        by_peer=True,
    )
    stage: str = ""
    why: str = ""  # The startd refused for this reason: slot_policy, job_requirements or no_room.

    @cached_property
    def follows_broken_connection(self) -> bool:
        return self.reason in ("", "network")


class Claim(Counted):
    kind = "claim"
    routine = True
    family = Family(
        metric="claims",
        help="Accepted claim requests (schedd, startd) and activations (shadow).",
        title="Claims",
        noun="accepted claim",
    )
    owner: str = parsed("", varies=True)  # Only the schedd names it.


class SharedPortFailure(Failure):
    kind = "shared_port_failure"
    family = Family(
        metric="shared_port_failures",
        help="Connections that could not be handed to their daemon.",
        title="Shared port failures",
        noun="failed shared port hand-over",
        labels={"reason": ("dead", "busy", "other")},
        headline="Shared port could not hand over a connection",
        noise_below=3,
    )
    target: str = parsed("")  # This is the daemon that the connection was meant for.

    def possible_counters(self, daemon: str) -> Iterable[CounterKey]:
        # Any daemon can hand over a connection, but in practice only this one does.
        return super().possible_counters(daemon) if daemon == "shared_port" else ()


class AuthFailure(Failure):
    kind = "auth_failure"
    family = Family(
        metric="auth_failures",
        help="Connections that failed authentication or were denied.",
        fine_print="A stale session after the peer's restart does not count.",
        title="Authentication failures",
        noun="rejected connection",
        labels={"reason": ("authentication", "denied")},
        headline="A connection was rejected",
    )
    as_client: bool = False  # The daemon that logs it had made the connection.
    of_server: bool = False  # It was the client that denied the server.
    level: str = parsed("")  # This is the access level that the client lacks.
    timed_out: bool = parsed(False)


class StaleAd(Failure):
    kind = "stale_ad"
    family = Family(
        metric="stale_ads",
        help="Ads that the collector dropped because their daemon fell silent.",
        fine_print="This also sees glideins.",
        title="Stale ads",
        noun="stale ad",
        headline="The collector dropped the ad of a silent daemon",
        noise_below=20,
        by_peer=True,
    )
    of_machine: bool = parsed(False)  # The ad has the machine's own name, as its master's has, and not a slot's.


class HostError(Failure):
    kind = "host_error"
    family = Family(
        metric="host_errors",
        help="Times a daemon was short of a resource or its storage failed, and clock jumps.",
        fine_print="Ports means that none is free, or that its own is taken. A job over its own memory limit "
        "does not count.",
        title="Host errors",
        noun="resource error",
        labels={"reason": ("disk", "descriptors", "memory", "clock", "storage", "ports")},
        headline="A daemon was short of a resource",
    )


class JobRun(Counted):
    kind = "job_run"
    routine = True
    family = Family(metric="job_runs", help="Jobs that the starter was given.", title="Job runs", noun="run")


class JobFailure(Failure):
    kind = "job_failure"
    family = Family(
        metric="job_failures",
        help="Runs that failed on the starter, and holds and shadow deaths on the schedd.",
        fine_print="A quick exit comes within 10 s, with a status other than 0. A person's hold, a removal, an "
        "eviction and a restart from a checkpoint are no failures. One run can fail on both daemons, "
        "so do not add them up.",
        title="Job failures",
        noun="job failure",
        labels={"reason": ("start", "input", "output", "quick_exit", "signal", "held", "shadow")},
        headline="A job's run failed",
    )
    problem: str = parsed("", job_problem)  # The line says that this went wrong.
    status: int = parsed(0, varies=True)  # The job, or the shadow, ended with this status.
    signal: int = parsed(0)  # It died of this signal.
    # The two runs before it in this log had failed too. So the journal keeps a burst apart from scattered failures.
    in_a_row: bool = False


class JobExit(Counted):
    kind = "job_exit"
    family = Family(
        metric="job_exits",
        help="Runs that ended by themselves, as the shadow saw it.",
        title="Job exits",
        noun="ended run",
        labels={"outcome": ("success", "error", "signal")},
    )
    outcome: str = ""
    status: int = parsed(0, varies=True)
    signal: int = parsed(0, varies=True)

    @property
    def routine(self) -> bool:  # type: ignore[override]
        return self.outcome == "success"


class JobHold(Failure):
    """No rule raises this. The ledger joins the schedd's hold with the reason that the job's shadow gave."""

    kind = "job_hold"
    family = Family(
        metric="job_holds",
        help="Jobs that HTCondor held, by reason.",
        fine_print="These are the holds of job_failures_total again. The reason is other where only the worker "
        "logs it.",
        title="Holds",
        noun="hold",
        labels={"reason": ("input", "output", "start", "memory", "disk", "credential", "policy", "other")},
        headline="A job was held",
    )
    problem: str = ""


class JobQueueError(Failure):
    kind = "job_queue_error"
    family = Family(
        metric="job_queue_errors",
        help="Times that the schedd found the job queue's log damaged.",
        title="Job queue errors",
        noun="damaged record",
        headline="The job queue's log was damaged",
    )


class SocketError(Failure):
    kind = "socket_error"
    family = Family(
        metric="socket_errors",
        help="Failed socket operations.",
        fine_print="A failed bind or accept counts as connect. Foreign traffic and an orderly close do not count.",
        title="Socket errors",
        noun="socket error",
        labels={"op": tuple(SOCKET_REASONS), "reason": ("refused", "closed", "timeout", "unreachable", "other")},
        headline="A socket operation failed",
        noise_below=3,
    )
    op: str = ""
    by_kernel: bool = False  # The kernel gave up on the connection, as it does when packets vanish.
    late_answer: bool = False  # The daemon took a connection from shared port, which had stopped waiting.

    def possible_counters(self, daemon: str) -> Iterable[CounterKey]:
        return [CounterKey(self.kind, (op, reason)) for op, reasons in SOCKET_REASONS.items() for reason in reasons]


class OtherError(Counted):
    kind = "other_error"
    family = Family(
        metric="other_errors",
        help="Lines that report an error, which no rule knows and which are not known to be harmless.",
        fine_print="Graph this, but do not alert on it.",
        title="Other errors",
        noun="error line",
    )
    shape: int = 0  # Lines that differ only in names and numbers have the same.


class Restart(Counted):
    """No rule raises this. The ledger derives it from the life cycle."""

    kind = "restart"
    family = Family(
        metric="daemon_restarts",
        help="Starts of a long-lived daemon that had run before.",
        fine_print="Shadows and starters never restart.",
        title="Restarts",
        noun="restart",
        labels={"reason": ("planned", "upgrade", "crash", "hung", "unknown")},
    )
    reason: str = ""


class Reconfig(Counted):
    kind = "reconfig"
    explains = True
    family = Family(
        metric="reconfigs", help="Reconfigurations that the master took.", title="Reconfigs", noun="reconfig"
    )


class LimitOverflow(Counted):
    """No rule raises this. The classifier does, when it has to give something up."""

    kind = "limit_overflow"
    explains = True
    family = Family(
        metric="limit_overflows",
        help="Times that a limit of the exporter was reached in this daemon's log, so that counts may be off.",
        title="Limits reached",
        noun="overflow",
        labels={"limit": ("pending_processes", "pattern_time", "open_runs")},
    )
    limit: str = ""


class SiteCount(Counted):
    """A site's rule names the metric, so each such counter is a family of its own."""

    kind = "site_count"
    name: str = ""

    @cached_property
    def counter(self) -> CounterKey:
        return CounterKey(self.kind, (self.name,))

    def possible_counters(self, daemon: str) -> Iterable[CounterKey]:
        return [self.counter]
