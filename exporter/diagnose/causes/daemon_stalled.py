"""A daemon runs, and does not answer."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.deaths import deaths, tell_death
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import duration, time_in, times
from exporter.diagnose.silent import tell_silent
from exporter.diagnose.stalls import stalls
from exporter.events.notes import StopOverdue, WaitedForDisk
from exporter.model import fallout
from exporter.model.episodes import Ending
from exporter.model.incidents import span, total
from exporter.model.period import Period
from exporter.model.pool import Pool

_OFTEN = 3


def propose(pool: Pool) -> Iterator[Hypothesis]:
    yield from (tell_death(pool, death) for death in deaths(pool, Ending.HUNG))
    for find in (_silent, _would_not_stop, _waited_for_disk, stalls):
        yield from find(pool)


def _silent(pool: Pool) -> Iterator[Hypothesis]:
    for host in pool.hosts:
        if not host.vanished and (silent := pool.left(host.silent)):
            # The daemon that was missed first stays the one that is named, so that the finding keeps its start.
            lead = min(silent, key=lambda each: each.alive + host.timers.silent_after(each.name))
            own = pool.collectors.of(host)
            if not (own and pool.collectors.is_silent_with_no_spare(own)):
                stops_pool = lead.name == "negotiator" and not any(each.runs("negotiator") for each in pool.hosts)
                yield tell_silent(pool, host, lead, Impact.POOL if stops_pool else Impact.DAEMON)


def _would_not_stop(pool: Pool) -> Iterator[Hypothesis]:
    for one in pool.episodes(StopOverdue):
        (host, episode), timers = one, pool.timers
        assert isinstance(episode.fact, StopOverdue)
        if episode.fact.was_graceful:
            continue
        daemon, start, time = episode.fact.name, episode.first.time, episode.last.time
        ended = [
            each for each in host.outages if each.daemon == daemon and 0 <= each.stop.time - time <= timers.aftermath
        ]
        yield Hypothesis(
            rests_on=[one],
            explains=fallout.of_absence(pool, host, daemon, start - timers.update_interval, time + timers.aftermath),
            summary=f"The {wording.spoken(daemon)} on {host.name} "
            "was told to stop at once, and did not. Its master gave up waiting at "
            f"{time_in(pool, time)}, and killed it.",
            impact=Impact.DAEMON,
            period=Period(start, time, not ended and host.runs(daemon) and pool.now - time <= timers.update_interval),
            culprit=Culprit(host, daemon),
            lines=[episode.first, *(each.stop for each in ended[:1])],
            doubt="" if daemon in host.logged else "The last lines of its own log may say what it was waiting for.",
        )


def _waited_for_disk(pool: Pool) -> Iterator[Hypothesis]:
    for group in pool.incidents(pool.episodes(WaitedForDisk), lambda one: (one.host, one.episode.daemon)):
        (host, episode), (start, end) = group[0], span(group)
        lines = (line for _, each in group for line in (each.first, each.last))
        waits = {line.fact.seconds: line for line in lines if isinstance(line.fact, WaitedForDisk)}
        longest = max(waits)
        if longest < pool.timers.negotiator_timeout and total(group) < _OFTEN:
            continue
        followed = fallout.of_absence(pool, host, episode.daemon, start - longest, end + pool.timers.aftermath)
        often = f" {times(total(group))}, once" if total(group) > 1 else ""
        yield Hypothesis(
            rests_on=group,
            explains=[*pool.on(host, start, end, lambda each: each.reason == "storage"), *followed],
            summary=f"The {wording.spoken(episode.daemon)} on {host.name} "
            f"waited for its disk{often} for {duration(longest)}. It "
            "answers nobody while it waits.",
            impact=Impact.DAEMON,
            period=pool.period(group)._replace(first=min(start, waits[longest].time - longest)),
            culprit=Culprit(host, episode.daemon),
            lines=[waits[longest]],
            variants=["disk"],
        )
