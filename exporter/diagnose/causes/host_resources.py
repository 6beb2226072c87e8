"""Host short of a resource."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import wording
from exporter.diagnose.case import Case, HostEpisode, incidents, span, total
from exporter.diagnose.cause import Cause, Turn, Variant
from exporter.diagnose.clues import failed_runs, symptoms
from exporter.diagnose.clues.deaths import CANNOT_LOG, CANNOT_LOG_GIST, deaths, explain_death
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import times
from exporter.events.families import HostError
from exporter.model.episodes import Episode

_DISK = Variant(
    when="disk space is short",
    steps=(
        "On {host}, run `df -h $(condor_config_val LOG SPOOL EXECUTE)`, and the same with `df -i`.",
        "Free space, but never delete job_queue.log. `condor_preen -verbose` lists files that are left over.",
    ),
)
_DESCRIPTORS = Variant(
    when="file descriptors are short",
    steps=(
        (
            "On {host}, compare `ls /proc/$(pidof -s condor_{daemon})/fd | wc -l` with `grep 'open files' "
            "/proc/$(pidof -s condor_{daemon})/limits`.",
            "On {host}, `grep 'open files' /proc/$(pidof -s condor_master)/limits` shows the master's limit.",
        ),
        (
            "Raise `{DAEMON}_MAX_FILE_DESCRIPTORS`, and LimitNOFILE in the service's unit. Then run `condor_restart`.",
            "Raise MAX_FILE_DESCRIPTORS, and LimitNOFILE in the service's unit. Then run `condor_restart`.",
        ),
    ),
)
_MEMORY = Variant(
    when="memory is short",
    steps=(
        "On {host}, look at `free -m` and `ps aux --sort=-rss | head`.",
        "On an access point, each running job has a shadow; lower MAX_JOBS_RUNNING, and run `condor_reconfig`.",
    ),
)
_CLOCK = Variant(
    when="the clock jumped",
    steps=("On {host}, check time keeping with `timedatectl`, and whether the machine slept or was migrated.",),
)


_STORAGE = Variant(
    when="a file system is read-only, fails or hangs",
    steps=(
        "On {host}, `findmnt -T` with the path in the evidence shows its mount, and `journalctl -k -n 50` why the "
        "kernel gave it up.",
        "Repair or mount it again. SPOOL, LOG and EXECUTE are best kept on local disks.",
    ),
)
_PORTS = Variant(
    when="a port is taken, or none is left",
    steps=(
        "On {host}, `ss -tanp` shows who holds the ports. Stop the other program, or a second HTCondor.",
        "If `condor_config_val -dump LOWPORT HIGHPORT` shows a range, widen it, and run `condor_reconfig`.",
    ),
)
# The words follow "The host NAME".
_SHORT_OF = {
    "disk": "ran out of disk space",
    "descriptors": "ran out of file descriptors",
    "memory": "ran out of memory",
    "storage": "had a file system that was read-only, failing or hanging",
    "ports": "had no free port for HTCondor",
}
_VARIANTS = {
    "disk": _DISK,
    "descriptors": _DESCRIPTORS,
    "memory": _MEMORY,
    "clock": _CLOCK,
    "storage": _STORAGE,
    "ports": _PORTS,
}
_GISTS = {
    "disk": "disk full",
    "descriptors": "out of file descriptors",
    "memory": "out of memory",
    "storage": "a file system fails",
    "ports": "no free port",
}


def _died_of_it(case: Case) -> Iterator[Finding]:
    for death in deaths(case):
        host, outage = death
        if short := case.on(host, outage.stop.time - 120, outage.last_stop + 5, _is_shortage):
            reason = short[0].episode.reason
            root = f"The host {host.name} {_SHORT_OF[reason]}."
            finding = explain_death(
                case, death, root=root, signs=[*short, *_starved(case, short)], variant=_VARIANTS[reason]
            )
            yield replace(finding, lines=[short[0].episode.first, *finding.lines], gist=_GISTS[reason])
        elif outage.end.status == CANNOT_LOG:
            doubt = (
                "A file dprintf_failure.* beside the log may say whether it was disk space, permissions or descriptors."
            )
            yield replace(explain_death(case, death, doubt=doubt, variant=_DISK), gist=CANNOT_LOG_GIST)


def _is_shortage(episode: Episode) -> bool:
    return episode.kind is HostError and episode.reason in _SHORT_OF


def _ran_short(case: Case) -> Iterator[Finding]:
    for group in incidents(case, case.unexplained(HostError), lambda one: (one.host, one.episode.reason)):
        (host, episode), often = group[0], times(total(group))
        if episode.reason in _SHORT_OF:
            daemons = wording.daemons(each.episode.daemon for each in group)
            summary = f"The host {host.name} {_SHORT_OF[episode.reason]}, as {daemons} found {often}."
        else:
            summary = f"The clock on {host.name} jumped. A large jump makes the master restart all daemons."
        yield Finding(
            summary,
            Impact.DAEMON,
            episode.reason in _SHORT_OF and case.goes_on(group),
            case.explain([*group, *_starved(case, group)]),
            at=[host],
            gist=_GISTS.get(episode.reason, ""),
            variant=_VARIANTS[episode.reason],
            host=host.name,
            daemon=episode.daemon,
        )


def _starved(case: Case, group: list[HostEpisode]) -> list[HostEpisode]:
    """The connections that fail for it: a worker's starters' without storage, and all without a port or descriptor."""
    (host, episode), (start, end) = group[0], span(group)
    if episode.reason in ("disk", "storage") and any(each.daemon in ("startd", "starter") for _, each in group):
        return failed_runs.fallout(case, [host], start, end)
    if episode.reason not in ("ports", "descriptors"):
        return []
    found = case.on(host, start - 5, end + 5, lambda each: each.is_failure and each.kind is not HostError)
    found += [one for daemon in host.logged for one in symptoms.of_absence(case, host, daemon, start, end + 5)]
    return [one for one in found if one.episode.first.time >= start - 5]


CAUSE = Cause(
    id="host_resources",
    title="Host short of a resource",
    meaning="A host is out of disk space, file descriptors, memory or ports, a file system fails, or its clock jumped.",
    find={Turn.ROOTS_OF_DEATHS: _died_of_it, Turn.SHORTAGES: _ran_short},
    variants=(_DISK, _DESCRIPTORS, _MEMORY, _STORAGE, _PORTS, _CLOCK),
    steps=(
        "Then see with `condor_who -quick` on {host} that all daemons run. `condor_on` starts any that are missing.",
    ),
)
