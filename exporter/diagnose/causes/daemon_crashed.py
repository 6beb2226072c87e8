"""A daemon ended without being asked to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import failed_runs
from exporter.diagnose.claims import BUSY
from exporter.diagnose.deaths import Death, deaths, last_words, tell_death
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import listed, times
from exporter.diagnose.vanished import tell_vanished
from exporter.events.families import ClaimFailure, JobFailure
from exporter.events.notes import RunLost, ShadowNotLaunched
from exporter.model import fallout
from exporter.model.episodes import SIGKILL, Ending
from exporter.model.host import HostEpisode
from exporter.model.incidents import span, total
from exporter.model.pool import Pool
from exporter.model.timers import MOMENT

_FROM_OUTSIDE = (Ending.KILLED, Ending.VANISHED, Ending.MISSED_BY_CHILD)
_FEW = 3
_NOT_LOADED = {(0, 126), (0, 127)}  # The system's loader gives these statuses, as when a library is missing.


def propose(pool: Pool) -> Iterator[Explanation]:
    yield from (_died(pool, each) for each in deaths(pool, Ending.CRASHED, Ending.NOT_LAUNCHED, *_FROM_OUTSIDE))
    yield from tell_vanished(pool)
    found = [*pool.episodes(JobFailure, where=lambda each: each.reason == "shadow"), *pool.episodes(ShadowNotLaunched)]
    yield from (_shadows_died(pool, group) for group in pool.incidents(found, lambda one: one.host))


def _died(pool: Pool, death: Death) -> Hypothesis:
    host, outage = death
    told = tell_death(pool, death)
    if outage.ending is Ending.MISSED_BY_CHILD:
        start, end = told.period.first - pool.timers.stopping, host.window(outage, pool.now)[1]
        followed = fallout.of_absent_host(pool, host, start, end, is_over=not told.period.ongoing)
        doubt = "The machine's system log may show what killed it."
        return replace(told, explains=[*told.explains, *followed], doubt=doubt, variants=["long_lived", "killed"])
    if len({signal == SIGKILL for signal, _ in outage.ways}) > 1:
        return replace(told, doubt=_why_unknown(death), variants=["died", "killed", "long_lived"])
    if outage.ending in _FROM_OUTSIDE:
        doubt = "Only the machine's system log can say what killed it."
        return replace(told, doubt=doubt, variants=["killed", "long_lived"])
    if outage.ending is Ending.NOT_LAUNCHED:
        return replace(told, variants=["not_launched", "long_lived"])
    return replace(told, doubt=_why_unknown(death), variants=["died", "long_lived"])


def _why_unknown(death: Death) -> str:
    if last_words(death):
        return ""
    if death.outage.daemon in death.host.logged:
        return "No known line in its own log says why."
    return "These lines do not say why. Its own log, or the machine's system log, may."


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
    return Hypothesis(
        rests_on=group,
        explains=[*turned_away, *failed_runs.fallout(pool, pool.that_logged("startd"), start, end)],
        summary=what,
        impact=Impact.DAEMON,
        period=pool.period(group),
        culprit=Culprit(host, "shadow"),
        lines=list(by_way.values()) or [each.first for _, each in group[:_FEW]],
        variants=[
            "killed" if signals == {SIGKILL} else "died" if by_way.keys() - _NOT_LOADED else "not_launched",
            "shadow",
        ],
    )


def _are_the_starters_doing(pool: Pool, group: list[HostEpisode]) -> bool:
    """A shadow also ends with an exception when its starter does, which a busy access point sees now and then."""
    host, (start, end) = group[0].host, span(group)
    lost = (one for one in pool.ever(RunLost) if one.host is host and one.episode.overlaps(start - MOMENT, end))
    own = total(group) - total(one for one in lost if failed_runs.problem_of(one.episode) in ("vanished", "starter"))
    return own < max(_FEW, host.runs_begun("schedd", start - pool.timers.gap, end) / BUSY)
