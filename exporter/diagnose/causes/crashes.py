"""Daemons that died, or that their master killed."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, HostView
from exporter.diagnose.causes import symptoms, telling
from exporter.diagnose.causes.resources import SHORT_OF
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import GAP, Episode, Outage
from exporter.diagnose.phrases import clock
from exporter.metrics import catalog


def died(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        orphaned = [outage.stop.time for outage in host.outages if _is_inferred(outage)]
        for outage in sorted(case.open_outages(host), key=_precedence):
            with_master = any(abs(outage.stop.time - time) <= GAP for time in orphaned)
            if not outage.asked and not with_master and case.is_open(outage):
                yield _death(case, host, outage)


def _precedence(outage: Outage) -> tuple[bool, bool]:
    """Of daemons that went together, the one that does the host's work tells the story."""
    return outage.reason == "unknown", outage.daemon not in ("collector", "schedd", "startd")


def _death(case: Case, host: HostView, outage: Outage) -> Finding:
    stopped, others = outage.stop.time, _gone_with(case, host, outage)
    start, end = symptoms.window(case, outage)
    short = case.on(host, stopped - 120, outage.last_stop + 5, _is_shortage)
    followed = [seen for each in (outage, *others) for seen in symptoms.of_absence(case, host, each.daemon, start, end)]
    seen = case.take([*short, *followed], [outage, *others])
    fatal = symptoms.last_words(host, outage)
    cause, kind, root, doubt = "daemon_stalled" if outage.reason == "hung" else "daemon_crashed", "", "", ""
    if short:
        cause, kind = "host_resources", short[0].episode.reason
        root = f"The host {host.name} ran out of {SHORT_OF[kind]}."
    elif b"status 44" in outage.stop.text:
        cause, kind = "host_resources", "disk"
        doubt = "The file dprintf_failure.* beside the log says whether it was disk space, permissions or descriptors."
    elif symptoms.was_killed(outage):
        kind, doubt = "killed", "Only the machine's system log can say what killed it."
    elif cause == "daemon_crashed":
        kind = "died"
        doubt = "" if fatal else "These lines do not say why. Its own log, or the machine's system log, may."
    return Finding(
        cause,
        telling.sentences(
            root,
            telling.how_it_died(case, host, outage),
            f"It went together with {telling.daemons(each.daemon for each in others)}."
            if others and not symptoms.went_with_master(outage)
            else "",
            telling.what_came_after(case, host, outage),
            telling.claims_lost(seen),
        ),
        Reach.POOL if outage.daemon in ("collector", "negotiator") else Reach.DAEMON,
        symptoms.is_looping(case, outage) or not (outage.back or host.runs(outage.daemon)),
        seen,
        [*fatal, outage.stop, *filter(None, [outage.back])],
        [host],
        doubt,
        outage.last_stop,
        kind=kind,
        host=host.name,
        daemon=outage.daemon,
    )


def _gone_with(case: Case, host: HostView, outage: Outage) -> list[Outage]:
    """When a master dies or a machine goes down, all are found gone together."""
    if outage.daemon != "master" and outage.reason != "unknown":
        return []
    others = (each for each in case.open_outages(host) if each is not outage and each.reason == "unknown")
    return [each for each in others if 0 <= each.stop.time - outage.stop.time <= GAP]


def _is_shortage(episode: Episode) -> bool:
    return episode.kind == events.HOST_ERROR and episode.reason in SHORT_OF


def _is_inferred(outage: Outage) -> bool:
    return outage.stop.rule == "master-gone"


def vanished_master(case: Case, host: HostView) -> list[Outage]:
    """The master's outage, if only its children's "parent went away" shows it, and then theirs."""
    outages = case.open_outages(host)
    if (master := next(filter(_is_inferred, outages), None)) is None:
        return []
    return [master, *(each for each in outages if each is not master and abs(each.stop.time - master.stop.time) <= GAP)]


def master_vanished(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        while outages := vanished_master(case, host):
            master = outages[0]
            start, end = master.stop.time - 120, symptoms.window(case, master)[1]
            daemons = [daemon for (daemon,) in host.samples.get(catalog.UP, {})]
            followed = [each for daemon in daemons for each in symptoms.of_absence(case, host, daemon, start, end)]
            seen = case.take(followed, outages)
            yield Finding(
                "daemon_crashed",
                telling.sentences(
                    f"The master on {host.name} died without logging anything; a daemon noticed at "
                    f"{clock(master.stop.time, case.zone)} that it was gone.",
                    telling.what_came_after(case, host, master),
                    telling.claims_lost(seen),
                ),
                Reach.DAEMON,
                not master.back and not host.runs("master"),
                seen,
                [master.stop],
                [host],
                "The machine's system log may show what killed it.",
                kind="killed",
                host=host.name,
                daemon="master",
            )
