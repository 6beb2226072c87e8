"""A daemon crashed."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, incidents, span, total
from exporter.diagnose.cause import Cause, Turn, Variant, joined
from exporter.diagnose.clues import failed_runs, symptoms
from exporter.diagnose.clues.deaths import TOGETHER, Death, deaths, explain_death, vanished_master
from exporter.diagnose.clues.failed_runs import problem_of
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock, listed, times
from exporter.events.families import ClaimFailure, JobFailure
from exporter.events.lifecycle import ChildNotStarted
from exporter.events.notes import RunLost, ShadowNotLaunched
from exporter.model.episodes import Episode

_DIED = Variant(
    when="it died by itself",
    steps=(
        (
            "On {host}, read the log that `condor_config_val {DAEMON}_LOG` names, just before the crash. Look for "
            '`ERROR "` or `Stack dump`, and for a core file beside it. For a bug report, add `condor_version`.',
            'On {host}, look for `ERROR "` or `Stack dump` just before the crash, and for a core file in the folder '
            "that `condor_config_val LOG` names. For a bug report, add `condor_version`.",
        ),
    ),
)
_KILLED = Variant(
    when="it was killed, or its machine went down",
    steps=(
        "On {host}, look for the OOM killer with `journalctl -k -g oom`, for a reboot with `last -x reboot`, and for "
        "a forced stop with `journalctl -u condor`.",
    ),
)
_NOT_LAUNCHED = Variant(
    when="it cannot be launched",
    steps=(
        (
            "On {host}, `ls -l $(condor_config_val {DAEMON})` shows whether its binary is there, and may be run.",
            "On {host}, `ls -l $(condor_config_val SBIN)` shows whether its binary is there, and may be run.",
        ),
    ),
)
_LONG_LIVED = Variant(
    when="it is a daemon that the master starts, or the master itself",
    steps=(
        "On {host}, `condor_who -quick` shows whether it runs now. `condor_on` starts it without the master's wait. "
        "If the master is down too, use `systemctl start condor` (Windows: `net start condor`).",
    ),
)
_SHADOW = Variant(
    when="it is a shadow",
    steps=(
        "The schedd tries each job again by itself. On {host}, `condor_q -allusers -af:j JobStatus NumShadowStarts` "
        "shows whether the jobs run now (status 2), and how many shadows each has had.",
    ),
)


def _died(case: Case) -> Iterator[Finding]:
    for death in deaths(case):
        if len({signal == 9 for signal, _ in death.outage.ways}) > 1:
            yield explain_death(case, death, doubt=_why_unknown(death), variant=joined(_DIED, _KILLED, _LONG_LIVED))
        elif symptoms.was_killed(death.outage):
            yield explain_death(
                case,
                death,
                doubt="Only the machine's system log can say what killed it.",
                variant=joined(_KILLED, _LONG_LIVED),
            )
        elif isinstance(death.outage.end.shown_by, ChildNotStarted):
            yield explain_death(case, death, variant=joined(_NOT_LAUNCHED, _LONG_LIVED))
        elif death.outage.reason != "hung":
            yield explain_death(case, death, doubt=_why_unknown(death), variant=joined(_DIED, _LONG_LIVED))


def _why_unknown(death: Death) -> str:
    if symptoms.last_words(*death):
        return ""
    if death.outage.daemon in death.host.logged:
        return "No known line in its own log says why."
    return "These lines do not say why. Its own log, or the machine's system log, may."


def _shadows_died(case: Case) -> Iterator[Finding]:
    found = [
        *case.unexplained(JobFailure, where=lambda each: each.reason == "shadow"),
        *case.unexplained(ShadowNotLaunched),
    ]
    for group in incidents(case, found, lambda one: one.host):
        host, (start, end) = group[0].host, span(group)
        by_signal = {each.fact.signal: each.first for _, each in group[::-1] if isinstance(each.fact, JobFailure)}
        signals = set(by_signal)
        if signals == {0} and _are_the_starters_doing(case, group):
            case.explain(group)
            continue
        if signals:
            ways = [f"of signal {signal}" if signal else "of an exception" for signal in sorted(signals)]
            what = (
                f"On {host.name}, shadows died {times(total(group))}, {listed(ways)}. Each one's job must start again."
            )
        else:
            what = f"The schedd on {host.name} failed {times(total(group))} to launch a shadow, which each job needs."
        # The workers keep the jobs for a while, and turn away the next shadows.
        turned_away = [one for one in case.unexplained(ClaimFailure) if _is_left_behind(one.episode, start, end)]
        workers = [each for each in case.hosts if "startd" in each.logged]
        yield Finding(
            what,
            Impact.DAEMON,
            case.goes_on(group),
            case.explain([*group, *turned_away, *failed_runs.fallout(case, workers, start, end)]),
            list(by_signal.values()) or [each.first for _, each in group[:3]],
            [host],
            variant=joined(_KILLED if signals == {9} else _DIED if signals else _NOT_LAUNCHED, _SHADOW),
            host=host.name,
            daemon="shadow",
        )


def _are_the_starters_doing(case: Case, group: list[HostEpisode]) -> bool:
    """A shadow also ends with an exception when its starter does, which a busy access point sees now and then."""
    host, (start, end) = group[0].host, span(group)
    lost = (one for one in case.all(RunLost) if one.host is host and one.episode.overlaps(start - 5, end))
    own = total(group) - total(one for one in lost if problem_of(one.episode) in ("vanished", "starter"))
    return own < max(3, host.runs_begun("schedd", start - case.timers.gap, end) / symptoms.BUSY)


def _is_left_behind(episode: Episode, start: float, end: float) -> bool:
    return episode.stage == "activate" and episode.reason != "network" and start <= episode.first.time <= end + TOGETHER


def _master_vanished(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        while outages := vanished_master(case, host):
            master = outages[0]
            start, end = master.stop.time - 120, symptoms.window(case, master)[1]
            episodes = case.explain(symptoms.of_absent_host(case, host, start, end), outages)
            yield Finding(
                wording.sentences(
                    f"The master on {host.name} died without logging anything; a daemon noticed at "
                    f"{clock(master.stop.time, case.zone)} that it was gone.",
                    wording.what_came_after(case, host, master),
                    wording.claims_lost(episodes),
                ),
                Impact.DAEMON,
                not master.back and not host.was_up("master"),
                episodes,
                [master.stop],
                [host],
                "The machine's system log may show what killed it.",
                variant=joined(_LONG_LIVED, _KILLED),
                host=host.name,
                daemon="master",
            )


CAUSE = Cause(
    id="daemon_crashed",
    title="A daemon crashed",
    meaning="A daemon ended without being asked to. Its master starts it again, and waits longer each time.",
    find={Turn.DEATHS: _died, Turn.SHADOWS: _shadows_died, Turn.VANISHED_MASTERS: _master_vanished},
    variants=(_DIED, _KILLED, _NOT_LAUNCHED, _LONG_LIVED, _SHADOW),
    steps=(),
)
