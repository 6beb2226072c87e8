"""One installation on one machine, as it is at one moment, with its journal. Metrics, causes and the page ask it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import field, replace
from enum import StrEnum
from typing import NamedTuple

from exporter.events.event import Event
from exporter.events.fact import Fact
from exporter.events.lifecycle import DrainBegan, DrainEnded
from exporter.events.notes import Sign
from exporter.model.episodes import Episode, Outage
from exporter.model.journal import JournalState
from exporter.model.period import Period
from exporter.model.runs.activity import Standstill
from exporter.model.runs.spells import Suspicion
from exporter.model.runs.starters import StarterRun, own_faults
from exporter.model.tallies import runs_between
from exporter.model.timers import MOMENT, Timers
from exporter.parse.addresses import Peer
from exporter.records import dataclass

REPORTING = ("master", "startd", "schedd", "negotiator")  # The pool needs their updates.


class State(StrEnum):
    RUNNING = "running"
    SILENT = "silent"  # It logged no exit, and no longer touches its log.
    STOPPED = "stopped"  # Somebody asked for that.
    DOWN = "down"  # Nobody did.
    RETIRED = "retired"  # It has a log here, but no longer belongs to this master.


@dataclass(frozen=True, eq=False, slots=True)
class DaemonStatus:
    name: str
    state: State
    started: float = 0.0
    touched: float = 0.0  # Its log last changed then. Only a log that is followed where it is written has this.
    alive: float = 0.0  # This is its last sign of life among those touches.
    last_line: float = 0.0
    version: str = ""
    misconfigured: bool | None = None  # This is None where its own log is not read.
    address: Peer | None = None  # It announced this as its own.
    leaving: str = ""  # It runs, and is `draining`, or `stopping` on request.

    @property
    def is_up(self) -> bool:
        """Whether it has logged no exit."""
        return self.state in (State.RUNNING, State.SILENT)


def is_told_to_go(daemons: Mapping[str, DaemonStatus]) -> bool:
    """A machine that is switched off does not always wait for HTCondor to log its exit."""
    return any(name in daemons and daemons[name].leaving == "stopping" for name in ("master", "startd"))


class LinkStatus(NamedTuple):
    daemon: str
    collector: str
    role: str
    reachable: bool
    failed_at: float


@dataclass
class Cycles:
    """The negotiator's last complete cycle, and the one under way."""

    began: float = 0.0
    ended: float = 0.0
    seconds: float | None = None  # This is not known for a cycle whose beginning was not seen.


@dataclass(frozen=True)
class Reach:
    """For how long the logs have shown trouble with the collectors. `reach.py` and `duties.py` explain each."""

    failing: dict[str, float] = field(default_factory=dict)
    cut_off: float | None = None
    unanswered: float | None = None
    rejected: float | None = None
    spares: dict[str, bool] = field(default_factory=dict)
    collector_down: float | None = None
    negotiator_off: float | None = None
    without_cycle: float | None = None
    down_since: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Host:
    name: str
    installation: str
    timers: Timers = field(default_factory=Timers)
    daemons: dict[str, DaemonStatus] = field(default_factory=dict)  # These are the long-lived ones.
    logged: tuple[str, ...] = ()  # The logs of these daemons were read.
    listed: tuple[str, ...] = ()  # These are its configured collectors.
    listed_as: str = ""  # This one of them is its own.
    is_tunnel: bool = False  # Its collector is only the broker of USE_OUTBOUND_CCB.
    links: tuple[LinkStatus, ...] = ()
    answered: dict[str, float] = field(default_factory=dict)  # Each daemon last logged a collector's answer then.
    cycles: Cycles = field(default_factory=Cycles)
    reach: Reach = field(default_factory=Reach)
    journal: JournalState = field(default_factory=JournalState)
    suspicions: list[Suspicion] = field(default_factory=list)  # These are an access point's verdicts on its workers.
    starter_runs: list[StarterRun] = field(default_factory=list)  # These are a worker's own latest runs.
    idle: list[Period] = field(default_factory=list)  # In these times, no job of this access point ran.
    standstills: list[Standstill] = field(default_factory=list)
    has_jobs: bool | None = None  # Whether a job runs from here, or here. A worker's stored logs do not tell.
    vanished: float = 0.0  # Its master and all other daemons have been silent since then.
    called: str = ""  # Others call it so. Only a host whose logs were not read needs this.
    pool: str = ""  # This is the label that Prometheus gives its exporter.
    blind: str = ""  # This says why its present state cannot be vouched for, in words that follow its name.
    may_be_idle: bool = False  # It is blind only because its logs are quiet, as those of an idle host are too.

    # Its names.

    @property
    def full_name(self) -> str:
        """The name under which the pool knows the host, which need not be that of its folder."""
        announced = (each.address.name for each in self.daemons.values() if each.address)
        return next(filter(None, announced), self.called or self.name)

    @property
    def short_name(self) -> str:
        return self.name.lower().partition(".")[0]

    # Its daemons.

    def state(self, daemon: str) -> State | None:
        return self.daemons[daemon].state if daemon in self.daemons else None

    def condition(self, daemon: str) -> str:
        """The daemon's state in the one word that says most."""
        status = self.daemons[daemon]
        if status.state is State.SILENT and self.vanished:
            return "vanished"
        return (status.state is State.RUNNING and status.leaving) or status.state.value

    def has(self, daemon: str) -> bool:
        """Whether the daemon belongs here, running or not."""
        return self.state(daemon) not in (None, State.RETIRED)

    def was_up(self, daemon: str) -> bool:
        """Whether the daemon had logged no exit where the logs end, which need not be the present."""
        return daemon in self.daemons and self.daemons[daemon].is_up

    def runs(self, daemon: str) -> bool:
        return self.state(daemon) is State.RUNNING and not self.blind

    def would_tell(self, daemon: str) -> bool:
        """Whether a failure of this daemon would have been read, so that a log without one counts."""
        return self.state(daemon) is State.RUNNING and (self.may_be_idle or not self.blind)

    def started(self, daemon: str) -> float:
        return self.daemons[daemon].started if daemon in self.daemons else 0.0

    def address(self, daemon: str) -> Peer | None:
        return self.daemons[daemon].address if daemon in self.daemons else None

    @property
    def silent(self) -> list[DaemonStatus]:
        return [each for each in self.daemons.values() if each.state is State.SILENT]

    @property
    def last_line(self) -> float:
        return max((each.last_line for each in self.daemons.values()), default=0.0)

    # Its roles.

    @property
    def is_manager(self) -> bool:
        """Whether its collector is one of the pool's, as far as this host alone can tell.

        One that is listed, or has a negotiator beside it, is. Any other is too, unless it runs on a worker, or has a
        socket of its own as a broker does.
        """
        address = self.address("collector")
        is_stray = self.has("startd") or bool(address and address.socket not in ("", "collector"))
        is_known = bool(self.listed_as) or self.has("negotiator")
        return self.has("collector") and not self.is_tunnel and (is_known or not is_stray)

    @property
    def is_access_point(self) -> bool:
        """Many a worker runs a schedd that nobody submits to."""
        return self.has("schedd") and (not self.has("startd") or self.is_manager or "shadow" in self.logged)

    @property
    def has_vote(self) -> bool:
        """Whether it counts when hosts are compared. One that is switched off has no word on the collector."""
        return any(map(self.would_tell, REPORTING))

    # Its past.

    @property
    def episodes(self) -> list[Episode]:
        return self.journal.episodes

    @property
    def outages(self) -> list[Outage]:
        return self.journal.outages

    def lines(self, daemon: str, kind: type[Fact], start: float, end: float) -> list[Event]:
        """The lines of that kind which the journal has kept from that time, such as a fatal error."""
        episodes = (each for each in self.episodes if isinstance(each.fact, kind) and each.daemon == daemon)
        lines = {line for each in episodes for line in (each.first, each.last) if start <= line.time <= end}
        return sorted(lines, key=lambda line: (line.time, line.line))

    def runs_begun(self, daemon: str, start: float, end: float) -> int:
        """How many runs the starter was given in that time, or how many claims another daemon accepted."""
        return runs_between(self.journal.runs.get(daemon, {}), start, end)

    def since(self, time: float, journal: JournalState) -> Host:
        """The host with that journal, and with nothing that was over before that time."""
        suspicions = [each for each in self.suspicions if each.last >= time]
        runs = [each for each in self.starter_runs if not 0 < each.ended < time]
        standstills = [each for each in self.standstills if each.period.last >= time]
        journal = journal.since(time, self.timers)
        return replace(self, journal=journal, suspicions=suspicions, starter_runs=runs, standstills=standstills)

    def failing_workers(self, now: float) -> list[str]:
        """The black holes that this host's runs show at that time. The one that has failed most comes first."""
        found = [*self.suspicions, *own_faults(self.full_name.lower(), self.starter_runs, self.timers, now)]
        blamed = (each for each in found if each.blames_worker and each.goes_on(now))
        return list(dict.fromkeys(each.worker for each in sorted(blamed, key=lambda each: (-each.failed, each.worker))))

    def out_of_service(self) -> Iterator[Period]:
        """The times in which this worker was draining, stopping or away. One with no known start has always been."""
        marks = [(line.time, False) for line in self.lines("startd", DrainBegan, 0, math.inf)]
        marks += [(line.time, True) for line in self.lines("startd", DrainEnded, 0, math.inf)]
        for each in (each for each in self.outages if each.daemon == "startd"):
            marks += [(self.earliest_start(each), False), *([(each.back.time, True)] if each.back else [])]
        since: float | None = 0.0
        for time, serves in sorted(marks):
            if serves and since is not None:
                yield Period(since, time)
            since = None if serves else since or time
        if self.state("startd") is not State.RUNNING or self.daemons["startd"].leaving:
            yield Period(since or 0.0, since or 0.0, ongoing=True)

    def is_down_since(self, outage: Outage) -> bool:
        is_removed = not outage.asked and self.state(outage.daemon) is State.RETIRED
        return not (outage.back or self.was_up(outage.daemon) or is_removed)

    def earliest_start(self, outage: Outage) -> float:
        """The outage did not begin before this. A hang or a power cut is logged only long after it began."""
        if outage.is_seen_at_once:
            return outage.stop.time - MOMENT
        backs = (each.back.time for each in self.outages if each.daemon == outage.daemon and each.back)
        starts = [time for time in backs if time < outage.stop.time]
        return outage.last_alive or max([outage.stop.time - self.timers.not_responding_timeout, *starts])

    def window(self, outage: Outage, now: float) -> tuple[float, float]:
        """The time in which others may fail because of it."""
        return self.earliest_start(outage), (outage.back.time if outage.back else now) + self.timers.aftermath

    def downtime(self, outage: Outage, now: float, first_missed: float = math.inf) -> Period:
        """The time for which the daemon was surely away. Others first failed to reach it at `first_missed`."""
        first, is_down = outage.stop.time, self.is_down_since(outage)
        if not outage.is_seen_at_once:
            missed_touch = (outage.last_alive or math.inf) + self.timers.touch_interval(outage.daemon)
            first = min(first, first_missed, missed_touch)
        last = outage.back.time if outage.back else outage.last_stop
        is_exact = outage.is_seen_at_once and bool(outage.back or is_down)
        return Period(first, max(first, last), is_down or outage.is_looping(now), is_exact)

    def is_calm(self, now: float) -> bool:
        """Whether nothing can be going wrong here, so that there is no need to look for causes."""
        long_ago = now - 2 * self.timers.master_backoff_ceiling
        return (
            all(each.state is State.RUNNING and not each.misconfigured for each in self.daemons.values())
            and not self.cycles.ended
            and not any(each.period.ongoing for each in self.standstills)
            and not any(each.goes_on(now) for each in self.suspicions)
            and not any(
                each.last.time > long_ago and (each.is_failure or isinstance(each.fact, Sign)) for each in self.episodes
            )
            and all(each.back and (each.asked or each.last_stop < long_ago) for each in self.outages)
        )


class HostEpisode(NamedTuple):
    """An episode, and where it was logged."""

    host: Host
    episode: Episode
