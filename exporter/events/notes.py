"""Facts that have no counter of their own, and are not about a daemon's start or end."""

from __future__ import annotations

from dataclasses import dataclass

from exporter.events.fact import Fact, parsed


@dataclass(frozen=True)
class CollectorContact(Fact):
    """A collector answered, if only to say no."""

    kind = "collector_contact"
    routine = True
    gave_ads: bool = False  # It answered the negotiator's query. The line does not say which collector did.


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class PeerFailure(Fact):
    """A connection failed, and no other event puts that down to its peer."""

    kind = "peer_failure"
    in_prefetch: bool = False  # The negotiator lost a schedd before the submitter's turn.


class LogClosed(Fact):
    kind = "log_closed"
    routine = True


class LogOpened(Fact):
    kind = "log_opened"
    routine = True
