"""A daemon cannot use its configuration."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import wording
from exporter.diagnose.deaths import Death, deaths, tell_death
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import listed, time_in
from exporter.events.lifecycle import FatalError, GaveUp, Misconfigured, Reread, Rereading
from exporter.model import fallout
from exporter.model.episodes import Ending
from exporter.model.host import HostEpisode
from exporter.model.incidents import incidents, span
from exporter.model.period import Period
from exporter.model.pool import Pool
from exporter.model.timers import MOMENT

_AT_ONCE = 2 * MOMENT  # A daemon that gives up over a setting is gone within this time.


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for one in pool.episodes(Rereading, where=lambda each: each.daemon == "master"):
        yield from _silent_master(pool, one)
    # A daemon says so once at each start, and its master waits ever longer to start it again.
    pause = pool.timers.master_backoff_ceiling + pool.timers.gap
    for group in incidents(pool.episodes(Misconfigured), pause, lambda one: (one.host, one.episode.daemon)):
        yield _bad_setting(pool, group)
    yield from (told for death in deaths(pool, Ending.CRASHED) for told in _died_rereading(pool, death))


def _bad_setting(pool: Pool, group: list[HostEpisode]) -> Hypothesis:
    (host, episode), (start, end) = group[0], span(group)
    daemon, facts = episode.daemon, [each.fact for _, each in group if isinstance(each.fact, Misconfigured)]
    settings, of_slots = [fact.setting for fact in facts if fact.setting], any(fact.needs_restart for fact in facts)
    is_latest = not any(
        each.kind is Misconfigured and each.daemon == daemon and each.first.time > end for each in host.episodes
    )
    # Nothing follows the starts of an unnamed daemon, so nothing can show that its error has gone.
    still = is_latest and (daemon not in host.daemons or bool(host.daemons[daemon].misconfigured))
    fatal = pool.on(
        host, start, end + _AT_ONCE, lambda each: each.kind in (FatalError, GaveUp) and each.daemon == daemon
    )
    has, cannot = ("has", "cannot") if still else ("had", "could not")
    value = f"a value of {listed(settings)}" if settings else "a configuration"
    what = f"a slot that {cannot} be made as configured" if of_slots else f"{value} that it {cannot} use"
    root = f"The {wording.spoken(daemon)} on {host.name} {has} {what}."
    # The first exit can have status 0, which looks planned.
    own = (each for each in pool.outages(host) if each.daemon == daemon and not each.asked)
    if died := [each for each in own if each.stop.time <= end + _AT_ONCE and each.last_stop >= start - _AT_ONCE]:
        told = tell_death(pool, Death(host, died[-1]), root, group, is_its_own=True)
        gaps = (gap for gap in pool.collectors.gaps if gap.stop.outage in died)
        period = told.period._replace(first=min(start, told.period.first), ongoing=still)
        told = replace(told, explains=[*told.explains, *died, *gaps, *fatal], period=period)
    else:
        effect = (
            "It has since started, or read its configuration, without that error."
            if not still
            else f"It gave up over that at {time_in(pool, fatal[-1].episode.last.time)}."
            if fatal
            else "It runs on without that, so it may take no jobs, or the wrong ones."
        )
        told = Hypothesis(
            rests_on=group,
            explains=fatal,
            summary=wording.sentences(root, effect),
            impact=Impact.DAEMON,
            period=Period(start, end, still, is_exact=still),
            culprit=Culprit(host, daemon),
            lines=[episode.first, *(each.last for _, each in fatal[-1:])],
        )
    variant = ("slots" if of_slots else "setting") if still else "corrected"
    return replace(told, variants=[variant], blanks={"setting": "".join(settings[:1])})


def _silent_master(pool: Pool, one: HostEpisode) -> Iterator[Hypothesis]:
    """A master logs that it tells its children as soon as it has read its configuration. This one never did."""
    (host, episode), gap = one, pool.timers.gap
    time = episode.last.time
    if host.lines("master", Reread, time, time + gap) or "master" not in host.daemons:
        return
    still = bool(host.daemons["master"].misconfigured) and host.started("master") <= time and not host.was_up("master")
    gone = [each for each in pool.outages(host) if not each.asked and 0 <= each.stop.time - time <= gap]
    if not still and not any(each.ending is Ending.MISSED_BY_CHILD for each in gone):
        return
    back = min((each.back.time for each in gone if each.back), default=pool.now if still else time)
    followed = fallout.of_absent_host(pool, host, time, back + pool.timers.aftermath, is_over=not still)
    children = [each.daemon for each in gone if each.daemon != "master"]
    yield Hypothesis(
        rests_on=[one],
        explains=[*gone, *(each for each in pool.collectors.gaps if each.stop.outage in gone), *followed],
        summary=wording.sentences(
            f"The master on {host.name} was told to read its configuration again at {time_in(pool, time)}, and "
            "logged nothing more. That is how it exits on a syntax error.",
            f"It took {wording.daemons(children)} with it." if children else "",
            "" if still else "It has been started again since.",
        ),
        impact=Impact.POOL if pool.collectors.of(host) or host.has("negotiator") else Impact.DAEMON,
        period=Period(time, time if still else back, still, is_exact=still or back > time),
        culprit=Culprit(host, "master"),
        lines=[episode.last, *(each.stop for each in gone[:2])],
        variants=["syntax"],
    )


def _died_rereading(pool: Pool, death: Death) -> Iterator[Hypothesis]:
    host, outage = death
    time = outage.stop.time
    told_to = pool.on(host, time - _AT_ONCE, time, lambda each: each.kind is Rereading and each.daemon == outage.daemon)
    lines = host.lines(outage.daemon, Rereading, time - _AT_ONCE, time)
    if outage.end.status == 1 and told_to and lines:
        root = f"The {wording.spoken(outage.daemon)} on {host.name} was told to read its configuration again."
        told = tell_death(pool, death, root, told_to, is_its_own=True)
        doubt = "A daemon that finds a syntax error in its configuration exits like this, without logging it."
        yield replace(told, lines=[*lines, *told.lines[1:]], doubt=doubt, variants=["syntax"])
