"""No answer from the collector."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose.case import Case
from exporter.diagnose.cause import Cause, Turn, Variant
from exporter.diagnose.clues import symptoms
from exporter.diagnose.clues.collector_silence import Silence, unanswered
from exporter.diagnose.clues.collector_stops import collector_stops
from exporter.diagnose.clues.deaths import CANNOT_LOG, CANNOT_LOG_GIST
from exporter.diagnose.clues.heartbeats import frozen
from exporter.diagnose.clues.probes import began_failing, blocked_probes, failing_probes, shows_freeze
from exporter.diagnose.finding import Finding
from exporter.metrics import catalog
from exporter.model.episodes import Outage

_STOPPED = Variant(
    when="it was stopped, or did not come back with its master",
    steps=(
        "On {host}, check that `condor_config_val -v DAEMON_LIST` includes COLLECTOR.",
        "Then start it there with `condor_on -daemon collector`. If the master is down too, use `systemctl start "
        "condor` (Windows: `net start condor`).",
    ),
)
_BACK = Variant(
    when="it was stopped for a while, and runs again",
    steps=(
        "If nobody meant to stop it, see what else ran on {host} at that time: package upgrades, configuration "
        "management, a reboot (`journalctl`, `last reboot`).",
        "To ride out such stops, list a second collector in COLLECTOR_HOST.",
    ),
)
_DIED = Variant(
    when="it crashed",
    steps=(
        "On {host}, read the end of the CollectorLog before its last start banner, and look for a core file beside it.",
        "The master waits longer after each crash. Once the cause is gone, `condor_on -daemon collector` there "
        "starts it at once.",
    ),
)
_KILLED = Variant(
    when="it was killed, or its machine went down",
    steps=(
        "On {host}, look for the OOM killer with `journalctl -k -g oom`, and for a reboot with `last -x reboot`. The "
        "CollectorLog will not say.",
        "If it does not run now, start it with `condor_on -daemon collector`. If the master is down too, use "
        "`systemctl start condor` (Windows: `net start condor`).",
    ),
)
_FROZEN = Variant(
    when="it runs but is silent",
    steps=(
        "On {host}, look at `ps -o pid,stat,wchan,%cpu,rss -C condor_collector`. State T is stopped (`kill -CONT`), "
        "D waits for a disk, and a full core means overload.",
        "If it does not recover, kill it with `kill -ABRT $(condor_who -quick | sed -n 's/^COLLECTOR_PID = //p')`, "
        "and the master starts it again.",
    ),
)
_WAS_FROZEN = Variant(
    when="it was silent for a while, and the failures have ended",
    steps=(
        "On {host}, look for a gap at that time in the log that `condor_config_val COLLECTOR_LOG` names. The line "
        "before the gap is what it waited for. With no gap, suspect the network.",
        "See what else happened on {host} then, with `journalctl`: swapping, a slow disk, a snapshot of the machine.",
    ),
)
_BLOCKED = Variant(
    when="it runs, and most hosts do not get through",
    steps=(
        "On {host}, check that the firewall admits TCP port 9618, and that `condor_who -quick` shows shared port "
        "running.",
        "Compare `condor_status -collector` there and on a worker.",
    ),
)
_UNSEEN = Variant(
    when="the logs do not show why",
    steps=(
        'Log in to {host}. If it is up, `condor_who -quick` shows each daemon that runs there as "Alive". If the '
        "master has exited, use `systemctl start condor` (Windows: `net start condor`).",
        "If only the collector is missing, check `condor_config_val -v DAEMON_LIST`, then `condor_on -daemon "
        "collector`. If it runs, check the firewall for TCP port 9618.",
    ),
)


def _stopped(case: Case) -> Iterator[Finding]:
    for outage, finding in collector_stops(case, spare=False):
        if symptoms.was_killed(outage):
            yield replace(finding, variant=_KILLED, gist="killed")
        else:
            asked = _STOPPED if finding.ongoing else _BACK
            variant = {"crash": _DIED, "hung": _silence(finding)}.get(outage.reason, asked)
            yield replace(finding, variant=variant, gist=_gist(finding, outage))


def _gist(finding: Finding, outage: Outage) -> str:
    if outage.end.status == CANNOT_LOG:
        return CANNOT_LOG_GIST
    if not outage.asked:
        return "killed for hanging" if outage.reason == "hung" else "crashed"
    return "not back after a restart" if finding.hosts[0].gauge(catalog.FAILED, "collector") else "stopped on request"


def _silence(finding: Finding) -> Variant:
    return _FROZEN if finding.ongoing else _WAS_FROZEN


def _frozen(case: Case) -> Iterator[Finding]:
    return (replace(finding, variant=_FROZEN, gist="frozen") for finding in frozen(case, collector=True))


def _silent(case: Case) -> Iterator[Finding]:
    variants = {Silence.UNSEEN: _UNSEEN, Silence.BLOCKED: _BLOCKED}
    for why, finding in unanswered(case, Silence.FROZEN, *variants):
        told = replace(finding, variant=variants.get(why) or _silence(finding))
        yield _with_probes(case, told) if told.ongoing else told


def _with_probes(case: Case, finding: Finding) -> Finding:
    timed = replace(finding, since=finding.since or began_failing(case))
    return replace(timed, variant=_FROZEN, gist="frozen", doubt="") if shows_freeze(case, timed.hosts[0]) else timed


def _missed_by_probe(case: Case) -> Iterator[Finding]:
    for finding in failing_probes(case, spare=False):
        yield _with_probes(case, replace(finding, variant=_UNSEEN, daemon="collector"))
    yield from (replace(each, variant=_BLOCKED) for each in blocked_probes(case, most=True))


CAUSE = Cause(
    id="collector_down",
    title="No answer from the collector",
    meaning=(
        "The pool has no working collector. [The alert](#htcondorcollectordown) has more steps. After the repair, "
        "the hosts are back within UPDATE_INTERVAL."
    ),
    find={
        Turn.COLLECTOR_STOPS: _stopped,
        Turn.HEARTBEATS: _frozen,
        Turn.COLLECTOR_LINKS: _silent,
        Turn.PROBES: _missed_by_probe,
    },
    explains_probe=True,
    variants=(_STOPPED, _BACK, _DIED, _KILLED, _FROZEN, _WAS_FROZEN, _BLOCKED, _UNSEEN),
    unnamed={"host": "the manager"},
    steps=(
        "Confirm with `condor_status -collector`. The other hosts are back in `condor_status` within UPDATE_INTERVAL "
        "(300 s).",
    ),
)
