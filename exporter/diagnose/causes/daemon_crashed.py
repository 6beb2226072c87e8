"""A daemon ended without being asked to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import failed_runs, wording
from exporter.diagnose.claims import BUSY
from exporter.diagnose.deaths import Death, deaths, how_it_crashed, last_words, tell_death, why_it_died
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.last_words import Reason, leading_to, reason_in
from exporter.diagnose.phrases import listed, time_in, times
from exporter.diagnose.vanished import tell_vanished
from exporter.events.families import ClaimFailure, JobFailure, JobQueueError
from exporter.events.lifecycle import (
    CaughtSignal,
    DaemonUp,
    FatalError,
    GaveUp,
    StackDump,
    Stopping,
    UnhandledException,
)
from exporter.events.notes import RunLost, ShadowNotLaunched
from exporter.model import fallout
from exporter.model.episodes import SIGKILL, Ending
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import incidents, span, total
from exporter.model.lives import is_long_lived
from exporter.model.period import Period
from exporter.model.pool import Pool
from exporter.model.timers import MOMENT
from exporter.parse.lognames import SHORT_LIVED, UNKNOWN

_FROM_OUTSIDE = (Ending.KILLED, Ending.VANISHED, Ending.MISSED_BY_CHILD)
_FEW = 3
_CRASHES = (FatalError, CaughtSignal, StackDump, UnhandledException, GaveUp)
_NOT_LOADED = {(0, 126), (0, 127)}  # The system's loader gives these statuses, as when a library is missing.


def propose(pool: Pool) -> Iterator[Explanation]:
    yield from (_died(pool, each) for each in deaths(pool, Ending.CRASHED, Ending.NOT_LAUNCHED, *_FROM_OUTSIDE))
    yield from tell_vanished(pool)
    found = [*pool.episodes(JobFailure, where=lambda each: each.reason == "shadow"), *pool.episodes(ShadowNotLaunched)]
    yield from (_shadows_died(pool, group) for group in pool.incidents(found, lambda one: one.host))
    untold = [one for one in pool.episodes(*_CRASHES) if _is_told_by_no_outage(one)]
    for group in incidents(untold, pool.timers.master_backoff_ceiling, lambda one: (one.host, one.episode.daemon)):
        yield _crashed(pool, group)


def _died(pool: Pool, death: Death) -> Hypothesis:
    host, outage = death
    told = tell_death(pool, death)
    if outage.ending is Ending.MISSED_BY_CHILD:
        start, end = told.period.first - pool.timers.stopping, host.window(outage, pool.now)[1]
        followed = fallout.of_absent_host(pool, host, start, end, is_over=not told.period.ongoing)
        doubt = "The machine's system log may show what killed it."
        return replace(told, explains=[*told.explains, *followed], doubt=doubt, variants=["long_lived", "killed"])
    why = why_it_died(death)
    damage = _damage(pool, host, why, outage.stop.time, outage.last_stop)
    told = replace(told, explains=[*told.explains, *damage])
    if len({signal == SIGKILL for signal, _ in outage.ways}) > 1:
        return replace(
            told, doubt=_why_unknown(death), variants=[why.variant, "killed", "long_lived"], blanks=why.blanks
        )
    if outage.ending in _FROM_OUTSIDE:
        doubt = "Only the machine's system log can say what killed it."
        return replace(told, doubt=doubt, variants=["killed", "long_lived"])
    if outage.ending is Ending.NOT_LAUNCHED:
        return replace(told, variants=["not_launched", "long_lived"])
    variants = [why.variant, "long_lived"]
    return replace(told, doubt=_why_unknown(death), gist=why.gist, variants=variants, blanks=why.blanks)


def _damage(pool: Pool, host: Host, why: Reason, start: float, end: float) -> list[HostEpisode]:
    """The damage to the job queue that the daemon did not survive."""
    return pool.on(host, start - MOMENT, end, lambda each: each.kind is JobQueueError) * (why.variant == "corrupt")


def _why_unknown(death: Death) -> str:
    if last_words(death):
        return ""
    if death.outage.daemon in death.host.logged:
        return "Its own log has no fatal error or stack dump."
    return "Its own log, or the machine's system log, may say why."


def _is_told_by_no_outage(one: HostEpisode) -> bool:
    """A job's process has no outages, nor has an unnamed daemon. A master takes an exit with status 0 as planned."""
    host, episode = one
    daemon, fact, time = episode.daemon, episode.fact, episode.last.time
    if isinstance(fact, GaveUp):
        own = (each for each in host.outages if each.daemon == daemon and not each.asked)
        is_told = any(each.stop.time - MOMENT <= time <= each.last_stop + MOMENT for each in own)
        return not is_told and not host.lines(daemon, Stopping, time - MOMENT, time)
    if daemon in ("starter", "shadow"):  # Their fatal errors are how a run fails, and other causes weigh those.
        return not isinstance(fact, FatalError) or fact.trouble == "assertion"
    # A transfer's fatal error can be that of a forked worker.
    return not is_long_lived(daemon) and not (isinstance(fact, FatalError) and fact.trouble == "job")


def _crashed(pool: Pool, group: list[HostEpisode]) -> Hypothesis:
    (host, episode), (start, end) = group[0], span(group)
    daemon, is_of_a_job = episode.daemon, episode.daemon in SHORT_LIVED
    last = max((each for _, each in group), key=lambda each: each.last.time).last
    why, number = reason_in([last]), max(total(group, kind) for kind in _CRASHES)
    subject = f"A {daemon}" if is_of_a_job else f"The {wording.spoken(daemon)}"
    again = f", and went down {times(number)} in all since {time_in(pool, start)}" * (number > 1)
    is_back = is_of_a_job or bool(host.lines(daemon, DaemonUp, end + 1, pool.now))
    # An unnamed daemon's start is not followed, so only the end of the logs shows that it stayed away.
    ongoing = not is_back and (daemon != UNKNOWN or pool.now - end <= pool.timers.gap)
    return Hypothesis(
        rests_on=group,
        explains=_damage(pool, host, why, start, end),
        summary=wording.sentences(
            f"{subject} on {host.name} {how_it_crashed(last.fact, time_in(pool, end))}{again}.", why.sentence
        ),
        impact=Impact.LITTLE if is_of_a_job else Impact.DAEMON,
        period=Period(start, end, ongoing),
        culprit=Culprit(host, daemon),
        lines=[*leading_to(host, last), last],
        doubt="These lines do not name the daemon; the name of their file would." * (daemon == UNKNOWN),
        gist=why.gist,
        variants=[why.variant, *(() if is_of_a_job else ("long_lived",))],
        blanks=why.blanks,
    )


def _shadows_died(pool: Pool, group: list[HostEpisode]) -> Explanation:
    host, (start, end) = group[0].host, span(group)
    died = [(each.fact, each.first) for _, each in group[::-1] if isinstance(each.fact, JobFailure)]
    by_way = {(fact.signal, fact.status): line for fact, line in died}
    signals = {signal for signal, _ in by_way}
    if by_way.keys() == {(0, 0)} and _are_the_starters_doing(pool, group):
        return Explanation(rests_on=group)
    if signals:
        ways = [
            f"of signal {signal}" if signal else f"with status {status}" if status else "of an exception"
            for signal, status in sorted(by_way)
        ]
        what = f"On {host.name}, shadows died {times(total(group))}, {listed(ways)}. Each one's job must start again."
    else:
        what = f"The schedd on {host.name} failed {times(total(group))} to launch a shadow, which each job needs."
    # The workers keep the jobs for a while, and turn away the next shadows.
    refused = pool.episodes(ClaimFailure, where=lambda each: each.stage == "activate" and each.reason != "network")
    turned_away = [one for one in refused if start <= one.episode.first.time <= end + pool.timers.gap]
    # The schedd sees a shadow end just after its last line, and a stack dump has the time of the line before.
    own = pool.on(host, start - pool.timers.gap, end, lambda each: each.daemon == "shadow" and each.kind in _CRASHES)
    said = [each.last for _, each in sorted(own, key=lambda one: one.episode.count) if each.last.time >= start - MOMENT]
    why = reason_in(said)
    how = "died" if signals - {0} else why.variant if by_way.keys() - _NOT_LOADED else "not_launched"
    return Hypothesis(
        rests_on=group,
        explains=[*own, *turned_away, *failed_runs.fallout(pool, pool.that_logged("startd"), start, end)],
        summary=what,
        impact=Impact.DAEMON,
        period=pool.period(group),
        culprit=Culprit(host, "shadow"),
        lines=[*(by_way.values() or (each.first for _, each in group[:_FEW])), *said[-1:]],
        variants=["killed" if signals == {SIGKILL} else how, "shadow"],
        blanks=why.blanks,
    )


def _are_the_starters_doing(pool: Pool, group: list[HostEpisode]) -> bool:
    """A shadow also ends with an exception when its starter does, which a busy access point sees now and then."""
    host, (start, end) = group[0].host, span(group)
    lost = (one for one in pool.ever(RunLost) if one.host is host and one.episode.overlaps(start - MOMENT, end))
    own = total(group) - total(one for one in lost if failed_runs.problem_of(one.episode) in ("vanished", "starter"))
    return own < max(_FEW, host.runs_begun("schedd", start - pool.timers.gap, end) / BUSY)
