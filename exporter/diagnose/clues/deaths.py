"""Daemons that ended without being asked to. Several causes can be behind that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, HostView
from exporter.diagnose.cause import Variant
from exporter.diagnose.clues import symptoms
from exporter.diagnose.finding import Finding, Impact
from exporter.events.lifecycle import ParentLost
from exporter.model.episodes import Outage

TOGETHER = 660.0  # A daemon can take this long to notice that its master has gone.

CANNOT_LOG = 44  # A daemon exits with this status when it cannot write its log.
CANNOT_LOG_GIST = "cannot write its log, as on a full disk"


class Death(NamedTuple):
    host: HostView
    outage: Outage


def deaths(case: Case) -> Iterator[Death]:
    """The deaths that are still unexplained, each at the moment that it is given out."""
    for host in case.hosts:
        orphaned = [outage.stop.time for outage in host.outages if _is_inferred(outage)]
        for outage in sorted(case.unexplained_outages(host), key=_precedence):
            with_master = any(abs(outage.stop.time - time) <= TOGETHER for time in orphaned)
            if not outage.asked and not with_master and case.is_unexplained(outage):
                yield Death(host, outage)


def explain_death(
    case: Case,
    death: Death,
    *,
    root: str = "",
    signs: Sequence[HostEpisode] = (),
    doubt: str = "",
    variant: Variant | None = None,
) -> Finding:
    """Fold in what followed from the death. `root` is a sentence on why it happened, and `signs` show that."""
    host, outage = death
    others, (start, end) = _gone_with(case, host, outage), symptoms.window(case, outage)
    followed = [one for each in (outage, *others) for one in symptoms.of_absence(case, host, each.daemon, start, end)]
    episodes = case.explain([*signs, *followed], [outage, *others])
    together = others and not symptoms.went_with_master(outage)
    died, subject = wording.how_it_died(case, host, outage), f"The {wording.spoken(outage.daemon)} on {host.name} "
    return Finding(
        wording.sentences(
            root,
            died.replace(subject, "It ", 1) if root.startswith(subject) else died,
            f"It went together with {wording.daemons(each.daemon for each in others)}." if together else "",
            wording.what_came_after(case, host, outage),
            wording.claims_lost(episodes),
        ),
        Impact.POOL if _stops_the_pool(host, outage.daemon) else Impact.DAEMON,
        symptoms.is_looping(case, outage) or not (outage.back or host.was_up(outage.daemon)),
        episodes,
        [*symptoms.last_words(host, outage), outage.stop, *outage.unlike, *filter(None, [outage.back])],
        [host],
        doubt,
        outage.last_stop,
        down_for=symptoms.time_down(case, outage),
        variant=variant,
        host=host.name,
        daemon=outage.daemon,
    )


def vanished_master(case: Case, host: HostView) -> list[Outage]:
    """The master's outage, if only its children's "parent went away" shows it, and then theirs."""
    outages = case.unexplained_outages(host)
    if (master := next(filter(_is_inferred, outages), None)) is None:
        return []
    return [
        master,
        *(each for each in outages if each is not master and abs(each.stop.time - master.stop.time) <= TOGETHER),
    ]


def _precedence(outage: Outage) -> tuple[bool, bool]:
    """Of daemons that went together, the one that does the host's work tells the story."""
    return outage.reason == "unknown", outage.daemon not in ("collector", "schedd", "startd")


def _gone_with(case: Case, host: HostView, outage: Outage) -> list[Outage]:
    """When a master dies or a machine goes down, all are found gone together."""
    if outage.daemon != "master" and outage.reason != "unknown":
        return []
    others = (each for each in case.unexplained_outages(host) if each is not outage and each.reason == "unknown")
    return [each for each in others if 0 <= each.stop.time - outage.stop.time <= TOGETHER]


def _is_inferred(outage: Outage) -> bool:
    return isinstance(outage.end.shown_by, ParentLost)


def _stops_the_pool(host: HostView, daemon: str) -> bool:
    return daemon == "negotiator" or host.pool_collector_needs(daemon)
