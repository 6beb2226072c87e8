"""A daemon stalled."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from exporter.diagnose.case import Case, HostEpisode, incidents, span, total
from exporter.diagnose.cause import Cause, Turn, Variant
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.deaths import deaths, explain_death
from exporter.diagnose.clues.heartbeats import frozen
from exporter.diagnose.clues.stalls import WAKING, stalls
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, duration, times
from exporter.events.notes import StopOverdue, WaitedForDisk

_LONG_WAIT = 30  # The negotiator gives up on a schedd after this many seconds.
_DISK = Variant(
    when="it waits for its disk",
    steps=(
        "On {host}, `findmnt -T $(condor_config_val SPOOL)` shows what holds the job queue. It belongs on a fast "
        "local disk. A user's job log on a slow file server has the same effect.",
    ),
)


def _killed_as_hung(case: Case) -> Iterator[Finding]:
    return (explain_death(case, death) for death in deaths(case) if death.outage.reason == "hung")


def _would_not_stop(case: Case) -> Iterator[Finding]:
    for host, episode in case.unexplained(StopOverdue):
        assert isinstance(episode.fact, StopOverdue)
        daemon, time = episode.fact.name, episode.last.time
        ended = [
            each
            for each in case.unexplained_outages(host)
            if each.daemon == daemon and 0 <= each.stop.time - time <= symptoms.AFTERMATH
        ]
        followed = symptoms.of_absence(case, host, daemon, episode.first.time - WAKING, time + symptoms.AFTERMATH)
        yield Finding(
            f"The {daemon} on {host.name} was told to stop at once, and did not. Its master gave up waiting at "
            f"{clock(time, case.zone)}, and killed it.",
            Impact.DAEMON,
            not ended and host.runs(daemon) and case.now - time <= WAKING,
            case.explain([HostEpisode(host, episode), *followed]),
            [episode.first, *(each.stop for each in ended[:1])],
            [host],
            "" if daemon in host.logged else "The last lines of its own log may say what it was waiting for.",
            host=host.name,
            daemon=daemon,
        )


def _waited_for_disk(case: Case) -> Iterator[Finding]:
    for group in incidents(case, case.unexplained(WaitedForDisk), lambda one: (one.host, one.episode.daemon)):
        (host, episode), (start, end) = group[0], span(group)
        waits = {
            line.fact.seconds: line
            for _, each in group
            for line in (each.first, each.last)
            if isinstance(line.fact, WaitedForDisk)
        }
        longest = max(waits)
        if longest < _LONG_WAIT and total(group) < 3:
            continue
        followed = symptoms.of_absence(case, host, episode.daemon, start - longest, end + symptoms.AFTERMATH)
        hung = case.on(host, start, end, lambda each: each.reason == "storage")
        often = f" {times(total(group))}, once" if total(group) > 1 else ""
        yield Finding(
            f"The {episode.daemon} on {host.name} waited for its disk{often} for {duration(longest)}. It answers "
            "nobody while it waits.",
            Impact.DAEMON,
            case.goes_on(group),
            case.explain([*group, *hung, *followed]),
            [waits[longest]],
            [host],
            variant=_DISK,
            host=host.name,
            daemon=episode.daemon,
        )


CAUSE = Cause(
    id="daemon_stalled",
    title="A daemon stalled",
    meaning=(
        "A daemon runs but does not answer, since one blocking call holds up its only thread. If it stays stuck, "
        "kill it, and the master restarts it."
    ),
    find={
        Turn.ROOTS_OF_DEATHS: _waited_for_disk,
        Turn.UNHEEDED_STOPS: _would_not_stop,
        Turn.DEATHS: _killed_as_hung,
        Turn.HEARTBEATS: partial(frozen, collector=False),
        Turn.STALLS: stalls,
    },
    variants=(_DISK,),
    steps=(
        (
            "On {host}, look for a gap in the log that `condor_config_val {DAEMON}_LOG` names. The line before the "
            "gap is what it waited for.",
            "On {host}, `condor_who -quick` shows which daemons run. Look for a gap in their logs: the line before it "
            "is what the daemon waited for.",
        ),
        "The usual culprits are slow DNS, a hung file system under LOG, SPOOL or EXECUTE, a virus scanner, swapping, "
        "and a peer that does not answer. Test them on {host}.",
        "If it comes again, set `{DAEMON}_DEBUG = D_FULLDEBUG D_COMMAND D_HOSTNAME` and run `condor_reconfig`.",
        "If it is still stuck, kill it, and the master starts it again. By itself the master waits for "
        "NOT_RESPONDING_TIMEOUT (an hour).",
    ),
)
