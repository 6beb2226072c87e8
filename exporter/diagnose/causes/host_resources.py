"""A host is short of a resource, or its clock jumped."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import failed_runs, wording
from exporter.diagnose.deaths import CANNOT_LOG_GIST, Death, deaths, tell_death
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import times
from exporter.events.families import HostError
from exporter.events.lifecycle import FatalError
from exporter.events.notes import ShadowNotLaunched
from exporter.model import fallout
from exporter.model.episodes import Ending
from exporter.model.host import HostEpisode
from exporter.model.incidents import span, total
from exporter.model.pool import Pool
from exporter.model.timers import MOMENT

# Each reason has the words that follow "The host NAME", and its gist. It also names the variant of the advice.
_SHORT_OF = {
    "disk": ("ran out of disk space", "disk full"),
    "descriptors": ("ran out of file descriptors", "out of file descriptors"),
    "memory": ("ran out of memory", "out of memory"),
    "storage": ("had a file system that was read-only, failing or hanging", "a file system fails"),
    "ports": ("had no free port for HTCondor", "no free port"),
}
_WHY_IT_CANNOT_LOG = (
    "A file dprintf_failure.* beside the log may say whether it was disk space, permissions or descriptors."
)


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for group in pool.incidents(pool.episodes(HostError), lambda one: (one.host, one.episode.reason)):
        yield _shortage(pool, group) if group[0].episode.reason in _SHORT_OF else _clock_jump(pool, group)
    for death in deaths(pool, Ending.CANNOT_LOG):
        yield replace(tell_death(pool, death), doubt=_WHY_IT_CANNOT_LOG, gist=CANNOT_LOG_GIST, variants=["log", "disk"])


def _shortage(pool: Pool, group: list[HostEpisode]) -> Hypothesis:
    (host, episode), period = group[0], pool.period(group)
    words, gist = _SHORT_OF[episode.reason]
    stories = [
        tell_death(pool, death, f"The host {host.name} {words}.", group)
        for death in deaths(pool)
        if death.host is host
        and any(each.overlaps(_earliest_sign(pool, death), death.outage.last_stop + MOMENT) for _, each in group)
    ]
    daemons = wording.daemons(each.daemon for _, each in group)
    told = min(stories, key=lambda each: (not each.period.ongoing, each.impact), default=None) or Hypothesis(
        rests_on=group,
        summary=f"The host {host.name} {words}, as {daemons} found {times(total(group))}.",
        impact=Impact.DAEMON,
        period=period,
        culprit=Culprit(host, episode.daemon),
    )
    first, last = min(period.first, told.period.first), max(period.last, told.period.last)
    fatal = pool.on(host, period.first, period.last + MOMENT, lambda each: each.kind is FatalError)
    others = [each.culprit.daemon for each in stories if each.culprit != told.culprit]
    return replace(
        told,
        explains=[*(clue for each in stories for clue in each.explains), *_starved(pool, group), *fatal],
        summary=wording.sentences(told.summary, f"It also brought down {wording.daemons(others)}." if others else ""),
        period=told.period._replace(first=first, last=last),
        gist=gist,
        variants=[episode.reason],
    )


def _earliest_sign(pool: Pool, death: Death) -> float:
    """A daemon that cannot log writes its last line without a time stamp, so that gets the time of the one before."""
    is_undated = death.outage.ending is Ending.CANNOT_LOG
    return death.outage.stop.time - (pool.timers.gap if is_undated else pool.timers.stopping)


def _clock_jump(pool: Pool, group: list[HostEpisode]) -> Hypothesis:
    host = group[0].host
    return Hypothesis(
        rests_on=group,
        summary=f"The clock on {host.name} jumped. A large jump makes the master restart all daemons.",
        impact=Impact.DAEMON,
        period=pool.period(group)._replace(ongoing=False),
        culprit=Culprit(host),
        variants=["clock"],
    )


def _starved(pool: Pool, group: list[HostEpisode]) -> list[HostEpisode]:
    """What fails for it: a worker's runs without storage, new shadows, and connections without a port or descriptor."""
    (host, episode), (start, end) = group[0], span(group)
    if episode.reason in ("disk", "storage") and any(each.daemon in ("startd", "starter") for _, each in group):
        return failed_runs.fallout(pool, [host], start, end)
    found = pool.on(host, start - MOMENT, end + MOMENT, lambda each: each.kind is ShadowNotLaunched)
    if episode.reason not in ("ports", "descriptors"):
        return found * (episode.reason == "memory")
    found += pool.on(host, start - MOMENT, end + MOMENT, lambda each: each.is_failure and each.kind is not HostError)
    for daemon in host.logged:
        found += fallout.episodes_among(fallout.of_absence(pool, host, daemon, start, end + MOMENT))
    return [one for one in found if one.episode.first.time >= start - MOMENT]
