"""Host short of a resource."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case, incidents, total
from exporter.diagnose.cause import Cause, Turn, Variant
from exporter.diagnose.clues.deaths import deaths, explain_death
from exporter.diagnose.episodes import Episode
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import times
from exporter.events.families import (
    HostError,
)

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
        "On {host}, compare `ls /proc/PID/fd | wc -l` with /proc/PID/limits for the {daemon}.",
        "Raise `{DAEMON}_MAX_FILE_DESCRIPTORS`, and LimitNOFILE in the service's unit. Then run `condor_restart`.",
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


_SHORT_OF = {"disk": "disk space", "descriptors": "file descriptors", "memory": "memory"}


_VARIANTS = {"disk": _DISK, "descriptors": _DESCRIPTORS, "memory": _MEMORY, "clock": _CLOCK}
_CANNOT_LOG = 44  # A daemon exits with this status when it cannot write its log.


def _died_of_it(case: Case) -> Iterator[Finding]:
    for death in deaths(case):
        host, outage = death
        if short := case.on(host, outage.stop.time - 120, outage.last_stop + 5, _is_shortage):
            reason = short[0].episode.reason
            root = f"The host {host.name} ran out of {_SHORT_OF[reason]}."
            yield explain_death(case, death, root=root, signs=short, variant=_VARIANTS[reason])
        elif outage.end.status == _CANNOT_LOG:
            doubt = (
                "The file dprintf_failure.* beside the log says whether it was disk space, permissions or descriptors."
            )
            yield explain_death(case, death, doubt=doubt, variant=_DISK)


def _is_shortage(episode: Episode) -> bool:
    return episode.kind is HostError and episode.reason in _SHORT_OF


def _ran_short(case: Case) -> Iterator[Finding]:
    for group in incidents(case, case.unexplained(HostError), lambda one: (one.host, one.episode.reason)):
        (host, episode), often = group[0], times(total(group))
        if episode.reason in _SHORT_OF:
            daemons = wording.daemons(each.episode.daemon for each in group)
            summary = f"On {host.name}, {daemons} ran short of {_SHORT_OF[episode.reason]} {often}."
        else:
            summary = f"The clock on {host.name} jumped. A large jump makes the master restart all daemons."
        yield Finding(
            summary,
            Impact.DAEMON,
            episode.reason in _SHORT_OF and case.goes_on(group),
            case.explain(group),
            variant=_VARIANTS[episode.reason],
            host=host.name,
            daemon=episode.daemon,
        )


CAUSE = Cause(
    id="host_resources",
    title="Host short of a resource",
    meaning="A host is out of disk space, file descriptors or memory, or its clock jumped.",
    find={Turn.ROOTS_OF_DEATHS: _died_of_it, Turn.HOSTS: _ran_short},
    variants=(_DISK, _DESCRIPTORS, _MEMORY, _CLOCK),
    steps=(
        "Then see with `condor_who -quick` on {host} that all daemons run. `condor_on` starts any that are missing.",
    ),
)
