"""The pool has no collector that answers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import stops, wording
from exporter.diagnose.deaths import CANNOT_LOG_GIST, Death, why_it_died
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import time_in
from exporter.diagnose.silent import tell_silent
from exporter.diagnose.unanswered import tell_blocked, tell_dead, tell_silence
from exporter.events.families import NegotiationFailure
from exporter.model import fallout, probes
from exporter.model.collectors import Collector
from exporter.model.episodes import Ending
from exporter.model.host import State
from exporter.model.incidents import hosts_of, span, total
from exporter.model.pool import Clue, Pool
from exporter.model.silences import CUT_OFF, Shows, Silence, is_waking, silences
from exporter.model.spares import Gap

_NOT_MISSED = "No log that was read shows that it was missed, so the pool may have another collector."
# Each way to end has its gist, and its variant of the advice.
_DEATHS = {
    Ending.KILLED: ("killed", "killed"),
    Ending.VANISHED: ("killed", "killed"),
    Ending.HUNG: ("killed for hanging", "was_frozen"),
    Ending.CANNOT_LOG: (CANNOT_LOG_GIST, "host_resources/log"),
}


def propose(pool: Pool) -> Iterator[Hypothesis]:
    yield from (_stopped(pool, gap) for gap in pool.left(pool.collectors.gaps) if not gap.spare)
    for collector in pool.collectors.all:
        if (host := collector.manager) and pool.collectors.is_silent_with_no_spare(collector):
            told = tell_silent(pool, host, host.daemons["collector"], Impact.POOL)
            variant, gist = ("vanished", "gone, with all of HTCondor") if host.vanished else ("frozen", "frozen")
            yield replace(told, variants=[variant], gist=gist)
    for silence in silences(pool):
        if isinstance(silence.shows, Shows) and silence.shows not in (Shows.BLIP, *CUT_OFF):
            yield _with_probes(pool, silence.collector, _unanswered(pool, silence))
    if (dead := probes.dead(pool)) and dead.is_whole_pool:
        yield _with_probes(pool, dead.collector, replace(tell_dead(pool, dead, Impact.POOL), variants=["unseen"]))
    if (blocked := probes.blocked(pool)) and blocked.is_whole_pool:
        told = tell_blocked(pool, blocked, Culprit(blocked.collector.host, "collector"), Impact.POOL)
        yield replace(told, variants=["blocked"])


def _stopped(pool: Pool, gap: Gap) -> Hypothesis:
    (_, host, outage), period, collectors, skew = gap.stop, gap.period, pool.collectors, pool.timers.clock_skew
    own, failures = stops.story(pool, gap.stop), collectors.absence(gap.stop).failures
    start, end = host.window(outage, pool.now)
    end = end if period.ongoing else min(end, period.last + pool.timers.aftermath)
    if failures and not collectors.effect(collectors.absence(gap.stop)).spared:  # Their clocks may be wrong.
        first, last = span(failures)
        start, end = max(min(start, first), start - skew), min(max(end, last), end + skew)
    followed: list[Clue] = [*own.outages, *failures, *fallout.of_blackout(pool, period, gap.others)]
    followed += fallout.of_silent_collector(pool, host, start, end, is_over=not period.ongoing)
    followed += (each for one in own.outages if one is not outage for each in fallout.of_outage(pool, host, one))
    followed += (probe for each in collectors.pools_own for probe in each.probes if period.ongoing)
    for other in collectors.told_with(period, gap.others):
        followed += stops.story(pool, other.stop).outages if other.stop else ()
    gist, variant = _gist_and_variant(gap)
    before = [each.stop for each in gap.others if each.stop]
    return Hypothesis(
        rests_on=[gap],
        explains=followed,
        summary=wording.sentences(
            own.text,
            stops.away_too(gap.others),
            stops.effect(failures, ongoing=period.ongoing),
            "The negotiator could match no jobs." * bool(total(fallout.episodes_among(followed), NegotiationFailure)),
        ),
        impact=Impact.POOL,
        period=period,
        culprit=Culprit(host, "collector"),
        also_on=[*(each.host for each in before), *hosts_of(failures)],
        lines=[*own.lines, *(each.outage.stop for each in before)],
        doubt=_NOT_MISSED * (not gap.stop.collector.failures and not gap.stop.collector.is_listed),
        gist=gist,
        variants=[variant, *["died"] * (not outage.asked and "/" in variant)],
        blanks=why_it_died(Death(host, outage)).blanks,
    )


def _gist_and_variant(gap: Gap) -> tuple[str, str]:
    _, host, outage = gap.stop
    if not outage.asked:
        why = why_it_died(Death(host, outage))
        return _DEATHS.get(outage.ending, (why.gist or "crashed", f"daemon_crashed/{why.variant}"))
    if not gap.period.ongoing:
        return "stopped on request", "back"
    if host.state("collector") is State.DOWN:
        return "not back after a restart", "not_back"
    return "stopped on request", "master_stopped" if host.has("master") and not host.was_up(
        "master"
    ) else "switched_off"


def _unanswered(pool: Pool, silence: Silence) -> Hypothesis:
    collector, shows = silence.collector, silence.shows
    manager, verdict, doubt, wanted, variant = collector.manager, "", "", "", "unseen"
    frozen = "frozen" if silence.period.ongoing else "was_frozen"
    if shows is Shows.BLOCKED:
        verdict, variant = "It runs and answers its negotiator, but most hosts do not get through.", "blocked"
        verdict += " Suspect a firewall, the network or shared port on the manager."
    elif shows is Shows.MANAGER_BLIND and manager:
        doubt = f"Its own logs cannot say why: {manager.name} {manager.blind}."
    elif shows is Shows.MANAGER_MUTE and (answer := pool.answers.latest):
        since = time_in(pool, answer.last.time)
        verdict = f"It logged no exit, and its negotiator has logged no answer or failure since {since}."
        doubt = "So HTCondor there may have been killed, or the machine gone down, unless its logs were copied earlier."
    elif shows is Shows.WOKE:
        woke = max(each.last.time for _, each in fallout.episodes_among(silence.followed) if is_waking(each))
        verdict = f"It was frozen or overloaded: when it woke at {time_in(pool, woke)}, its clients had gone."
        variant = frozen
    elif shows is Shows.ONE_FAILURE:
        doubt = "One failure does not prove an outage."
        wanted = (
            ""
            if manager
            else wording.would_show("The manager's", ["master", "collector"], [collector.host], "whether there was one")
        )
    elif shows is Shows.TIMES_OUT:
        verdict, variant = "It logged no exit, so it was frozen, overloaded or cut off from the network.", frozen
    elif shows is Shows.NOT_RUNNING:
        verdict = "Shared port found that it was not running."
        doubt = "It logged no exit, so it was probably killed." if manager else ""
        wanted = "" if manager else wording.would_show("That host's", ["master"], [collector.host], "why")
    else:
        verdict, doubt, wanted = _what_is_not_known(pool, collector)
    is_slight = total(silence.failures) == 1 and shows in (Shows.ONE_FAILURE, Shows.MANAGER_MUTE)
    others = [other for each in silence.blackouts for other in each.others]
    verdict = wording.sentences(verdict, "" if shows is Shows.BLOCKED else stops.away_too(others))
    told = tell_silence(silence, verdict, Impact.LITTLE if is_slight else Impact.POOL)
    return replace(told, doubt=doubt, wanted=wanted, variants=[variant])


def _what_is_not_known(pool: Pool, collector: Collector) -> tuple[str, str, str]:
    """The verdict, the doubt, and the logs that are wanted."""
    host = collector.host
    if collector.manager:
        return "It logged no exit.", "It may have been killed with its master; the system log would show that.", ""
    if host and "master" in host.logged:
        return "", f"The MasterLog on {host.name} shows no collector there.", ""
    if len(pool.hosts) == 1 and host not in pool.hosts:
        wanted = "The manager's MasterLog and CollectorLog, or another host's MasterLog, would."
        return "", "One host's logs cannot tell a dead collector from a cut cable.", wanted
    return "", "", wording.would_show("The manager's", ["master", "collector"], [host], "why")


def _with_probes(pool: Pool, collector: Collector, told: Hypothesis) -> Hypothesis:
    """The probes notice long before any log does, and tell a freeze from a death."""
    if not told.period.ongoing:
        return told
    timed = replace(told, period=told.period._replace(first=min(told.period.first, probes.failing_since(pool))))
    return replace(timed, variants=["frozen"], gist="frozen", doubt="") if probes.shows_freeze(collector) else timed
