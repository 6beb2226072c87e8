"""A daemon crashed."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case
from exporter.diagnose.cause import Cause, Turn, Variant
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.deaths import deaths, explain_death, vanished_master
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import clock
from exporter.metrics import catalog

_DIED = Variant(
    when="it crashed",
    steps=(
        "On {host}, read the log that `condor_config_val {DAEMON}_LOG` names, just before the crash. Look for `ERROR "
        '"` or `Stack dump`, and for a core file beside it. For a bug report, add `condor_version`.',
    ),
)
_KILLED = Variant(
    when="it was killed, or its machine went down",
    steps=(
        "On {host}, look for the OOM killer with `journalctl -k -g oom`, for a reboot with `last -x reboot`, and for "
        "a forced stop with `journalctl -u condor`.",
    ),
)


def _died(case: Case) -> Iterator[Finding]:
    for death in deaths(case):
        if symptoms.was_killed(death.outage):
            yield explain_death(
                case, death, doubt="Only the machine's system log can say what killed it.", variant=_KILLED
            )
        elif death.outage.reason != "hung":
            doubt = "These lines do not say why. Its own log, or the machine's system log, may."
            yield explain_death(case, death, doubt="" if symptoms.last_words(*death) else doubt, variant=_DIED)


def _master_vanished(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        while outages := vanished_master(case, host):
            master = outages[0]
            start, end = master.stop.time - 120, symptoms.window(case, master)[1]
            daemons = [daemon for (daemon,) in host.samples.get(catalog.UP, {})]
            followed = [each for daemon in daemons for each in symptoms.of_absence(case, host, daemon, start, end)]
            episodes = case.explain(followed, outages)
            yield Finding(
                wording.sentences(
                    f"The master on {host.name} died without logging anything; a daemon noticed at "
                    f"{clock(master.stop.time, case.zone)} that it was gone.",
                    wording.what_came_after(case, host, master),
                    wording.claims_lost(episodes),
                ),
                Impact.DAEMON,
                not master.back and not host.runs("master"),
                episodes,
                [master.stop],
                [host],
                "The machine's system log may show what killed it.",
                variant=_KILLED,
                host=host.name,
                daemon="master",
            )


CAUSE = Cause(
    id="daemon_crashed",
    title="A daemon crashed",
    meaning="A daemon ended without being asked to. Its master starts it again, and waits longer each time.",
    find={Turn.DEATHS: _died, Turn.VANISHED_MASTERS: _master_vanished},
    variants=(_DIED, _KILLED),
    steps=(
        "`condor_who -quick` there shows whether it runs now. `condor_on` starts it without the master's wait. If "
        "the master is down too, use `systemctl start condor` (Windows: `net start condor`).",
    ),
)
