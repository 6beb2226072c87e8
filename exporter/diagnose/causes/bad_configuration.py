"""A daemon cannot use its configuration."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, HostView, incidents, span
from exporter.diagnose.cause import Cause, Turn, Variant
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.deaths import TOGETHER, Death, deaths, explain_death
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, listed
from exporter.events.event import Event
from exporter.events.lifecycle import Misconfigured, ParentLost, Reread, Rereading
from exporter.metrics import catalog
from exporter.model.episodes import Outage

_AT_ONCE = 10.0  # A daemon that gives up over a setting is gone within this time.

_SETTING = Variant(
    when="a setting cannot be used",
    steps=(
        (
            "On {host}, `condor_config_val -v {setting}` shows the value, and the file and line that set it. Correct "
            "it there.",
            "On {host}, `condor_config_val -summary` lists what each file sets. Correct what the evidence points to.",
        ),
        "Then run `condor_reconfig` on {host}. If the daemon is down, `condor_on` starts it without the master's wait.",
    ),
)
_SLOTS = Variant(
    when="a slot is broken",
    steps=(
        "On {host}, compare `condor_config_val -dump SLOT_TYPE` with what the machine has: `condor_config_val "
        "DETECTED_CPUS DETECTED_MEMORY`.",
        "Correct the slot types, and run `condor_restart -daemon startd`. A reconfiguration does not make slots anew.",
    ),
)
_CORRECTED = Variant(
    when="the error has gone since",
    steps=(
        (
            "On {host}, `condor_config_val -v {setting}` shows the value now. Check that it is the one you want.",
            "On {host}, `condor_config_val -summary` lists what each file sets now. Check that it is what you want.",
        ),
    ),
)
_SYNTAX = Variant(
    when="a daemon fell silent while it read its configuration",
    steps=(
        "On {host}, `condor_config_val LOG` reads the same files, and prints the file and line of a syntax error.",
        "Correct it. If the master is gone, start it with `systemctl start condor` (Windows: `net start condor`). "
        "Otherwise `condor_on` starts what is missing.",
    ),
)


def _find(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        yield from _silent_master(case, host)
    # A daemon that runs on with a bad setting says so only once, so its lines have no rhythm to end an incident.
    for group in incidents(
        case, case.unexplained(Misconfigured), lambda one: (one.host, one.episode.daemon), gap=3600 + TOGETHER
    ):
        yield _bad_setting(case, group)
    for death in deaths(case):
        if _died_rereading(death):
            doubt = "A daemon that finds a syntax error in its configuration exits like this, without logging it."
            daemon = wording.spoken(death.outage.daemon)
            root = f"The {daemon} on {death.host.name} was told to read its configuration again."
            finding = explain_death(case, death, root=root, doubt=doubt, variant=_SYNTAX)
            yield replace(finding, lines=[*_rereadings(*death), *finding.lines])


def _bad_setting(case: Case, group: list[HostEpisode]) -> Finding:
    (host, episode), (start, end) = group[0], span(group)
    facts = [each.fact for _, each in group if isinstance(each.fact, Misconfigured)]
    settings = [fact.setting for fact in facts if fact.setting]
    is_latest = not any(
        each.kind is Misconfigured and each.daemon == episode.daemon and each.first.time > end for each in host.episodes
    )
    still = is_latest and host.gauge(catalog.MISCONFIGURED, episode.daemon) == 1
    variant = _SLOTS if any(fact.needs_restart for fact in facts) else _SETTING
    has, cannot = ("has", "cannot") if still else ("had", "could not")
    what = (
        f"a slot that {cannot} be made as configured"
        if variant is _SLOTS
        else f"{f'a value of {listed(settings)}' if settings else 'a configuration'} that it {cannot} use"
    )
    root = f"The {wording.spoken(episode.daemon)} on {host.name} {has} {what}."
    own = [each for each in case.unexplained_outages(host) if each.daemon == episode.daemon]
    # The first exit can have status 0, which looks planned.
    died = [
        each
        for each in own
        if each.stop.time <= end + _AT_ONCE and each.last_stop >= start - _AT_ONCE and not each.asked
    ]
    if died:
        finding = explain_death(case, Death(host, died[-1]), root=root, signs=group, variant=variant)
        case.explain((), died)
        finding = replace(finding, ongoing=still, lines=[episode.first, *finding.lines])
    else:
        effect = (
            "It runs on without that, so it may take no jobs, or the wrong ones."
            if still
            else "It has since started, or read its configuration, without that error."
        )
        finding = Finding(
            wording.sentences(root, effect),
            Impact.DAEMON,
            still,
            case.explain(group),
            [episode.first],
            [host],
            variant=variant,
            host=host.name,
            daemon=episode.daemon,
        )
    return replace(finding, variant=variant if still else _CORRECTED, setting="".join(settings[:1]))


def _silent_master(case: Case, host: HostView) -> Iterator[Finding]:
    """A master logs that it tells its children as soon as it has read its configuration. This one never did."""
    for _, episode in case.on(host, 0, case.now, lambda each: each.kind is Rereading and each.daemon == "master"):
        time = episode.last.time
        if symptoms.context(host, "master", Reread, time, time + case.timers.gap):
            continue
        still = (
            host.gauge(catalog.MISCONFIGURED, "master") == 1 and (host.gauge(catalog.START_TIME, "master") or 0) <= time
        )
        gone = [
            each for each in case.unexplained_outages(host) if not each.asked and 0 <= each.stop.time - time <= TOGETHER
        ]
        if not still and not any(isinstance(each.end.shown_by, ParentLost) for each in gone):
            continue
        back = min((each.back.time for each in gone if each.back), default=case.now) + symptoms.AFTERMATH
        followed = symptoms.of_absent_host(case, host, time, back)
        episodes = case.explain(followed, gone)
        children = [each.daemon for each in gone if each.daemon != "master"]
        yield Finding(
            wording.sentences(
                f"The master on {host.name} was told to read its configuration again at {clock(time, case.zone)}, and "
                "logged nothing more.",
                "That is how it exits on a syntax error.",
                f"It took {wording.daemons(children)} with it." if children else "",
                "" if still else "It has been started again since.",
                wording.claims_lost(episodes),
            ),
            Impact.POOL if {"collector", "negotiator"} & {*host.logged} else Impact.DAEMON,
            still,
            episodes,
            [episode.last, *(each.stop for each in gone[:2])],
            [host],
            variant=_SYNTAX,
            host=host.name,
            daemon="master",
        )


def _rereadings(host: HostView, outage: Outage) -> list[Event]:
    return symptoms.context(host, outage.daemon, Rereading, outage.stop.time - _AT_ONCE, outage.stop.time)


def _died_rereading(death: Death) -> bool:
    return death.outage.end.status == 1 and bool(_rereadings(*death))


CAUSE = Cause(
    id="bad_configuration",
    title="Bad configuration",
    meaning="A setting does not parse or cannot be met. The daemon gives up over it, or runs on without it.",
    find={Turn.CONFIGURATION: _find},
    variants=(_SETTING, _SLOTS, _CORRECTED, _SYNTAX),
    steps=("If the same change went to other hosts, mend it there before their next reconfiguration or restart.",),
)
