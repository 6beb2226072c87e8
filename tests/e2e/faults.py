"""The faults of the fire drill, one for each pool, and the page that each must bring."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from signal import SIGCONT, SIGKILL, SIGQUIT, SIGSTOP, SIGTERM
from typing import NamedTuple

from tests.e2e.machine import PoolError
from tests.e2e.pool import DAEMONS, HOME, RESET, TWO_MANAGERS, TWO_WORKERS, Pool
from tests.e2e.tree import SUITES

_CHOSEN = os.environ.get("DRILL_HTCONDOR") or "25"
if _CHOSEN not in map(str, SUITES):
    raise PoolError(f"DRILL_HTCONDOR is {_CHOSEN!r}; it must be one of {list(SUITES)}")
VERSION = int(_CHOSEN)
HAS_TUNNELS = VERSION >= 25

COLLECTOR_DOWN, POOL_STOPPED = PAGES = ("HTCondorCollectorDown", "HTCondorPoolStopped")
# Every daemon meets an outage of this length, since each sends an update every 300 s.
OUTAGE = 310
# Short enough for a busy machine to have the manager back within the 3 minutes that must not page.
REBOOT = 150
PAUSE = 60
POWER_CUT = 75
UPDATE_INTERVAL = 300
UNLUCKY_USER = "backup"  # Any account of the tree will do. The good jobs are those of `nobody`.
BROKEN_JOBS = 30  # in each of that user's two clusters

_SHARED_PORT = "/usr/libexec/condor/condor_shared_port"
_TUNNEL = {
    "cm": "CCB_OUTBOUND_PROXY = true",
    "ep2": "USE_OUTBOUND_CCB = true\nCCB_OUTBOUND_NEXT_HOP = $(COLLECTOR_HOST)",
}
# All of these differ from the stock settings, and no exporter is told.
_UNUSUAL = f"""
STARTD_LOG = {HOME}/startd.log
STARTER_LOG = {HOME}/starter.log
SCHEDD_LOG = {HOME}/SchedLog
DEBUG_TIME_FORMAT = "%d/%m/%y %H:%M:%S "
UPDATE_INTERVAL = 900
CLASSAD_LIFETIME = 2700
TOUCH_LOG_INTERVAL = 600
SHARED_PORT_DEFAULT_ID = hub
"""
_UNUSUAL_HOSTS = {
    "cm": _UNUSUAL + "LOG_TO_SYSLOG = true",
    "ap": _UNUSUAL + "FLOCK_TO = ep:9999\nSHADOW_LOG = SYSLOG\nMASTER_LOG = SYSLOG",
    "ep": _UNUSUAL + "COLLECTOR_HOST = $(CONDOR_HOST):$RANDOM_INTEGER(9620,9629)",
}


class Page(NamedTuple):
    alert: str
    within: int  # the promised seconds from the fault to the webhook
    reason: str | None = None


class Step(NamedTuple):
    act: Callable[[Pool], None]
    then_wait: int


@dataclass(frozen=True)
class Fault:
    """It is mended once it has paged, if it must, and has lasted for `lasts` seconds."""

    cause: Callable[[Pool], None]
    mend: Callable[[Pool], None] | None = None
    lasts: int = 0
    page: Page | None = None
    hosts: dict[str, str] = field(default_factory=DAEMONS.copy)
    configuration: dict[str, str] = field(default_factory=dict)  # by host
    before: tuple[Step, ...] = ()  # what leads up to the cause, and must not page
    jobs: tuple[str, ...] = ()  # more submit commands for the good jobs that the pool starts with
    spare_ports: str = ""  # a range of ports on the manager that lead to its collector too
    paths: dict[str, str] = field(default_factory=dict)  # by host, the PATH that its exporter is given
    probe_on: bool = False  # whether every exporter has `probe: on`
    is_watched: bool = False  # whether the manager's page and the pool's are open until the repair


def _switch(command: str, daemon: str) -> Callable[[Pool], None]:
    return lambda pool: pool.admin("cm", command, "-daemon", daemon)


def _freeze(pool: Pool) -> None:
    pool.kill("cm", "collector", SIGSTOP)


def _thaw(pool: Pool) -> None:
    pool.kill("cm", "collector", SIGCONT)


def _kill_shared_port(pool: Pool) -> None:
    """The master would start it again, so its program is spoilt first."""
    pool.shell("cm", f"mount --bind /bin/false {_SHARED_PORT}")
    pool.kill("cm", "shared_port", SIGKILL)


def _restore_shared_port(pool: Pool) -> None:
    """By now the master waits minutes between its tries, and no command can reach it."""
    pool.shell("cm", f"umount --lazy {_SHARED_PORT}")
    pool.kill("cm", "master", SIGQUIT)
    pool.wait_for(lambda: not pool.runs("cm", "master"), "the master to exit")
    pool.start("cm")


def _replace_password(pool: Pool) -> None:
    """The restart ends the old sessions. FS lets no other host in, since each has a /tmp of its own."""
    pool.shell("cm", "cp -p pool_password old_password; printf another-password-for-tests >pool_password")
    pool.admin("cm", "condor_restart")


def _restore_password(pool: Pool) -> None:
    pool.shell("cm", "condor_status -any -af Machine >advertised; mv old_password pool_password")
    pool.admin("cm", "condor_reconfig")


def _switch_off_manager(pool: Pool) -> None:
    pool.admin("cm", "condor_off", "-master", "-fast")
    pool.kill("cm", "exporter", SIGTERM)


def _switch_on_manager(pool: Pool) -> None:
    pool.start("cm")
    pool.start_exporter("cm")


def _cut_power(pool: Pool) -> None:
    pool.cut_power("cm")


def _spoil_worker_and_freeze(pool: Pool) -> None:
    pool.shell("ep2", r"""printf '#!/bin/sh\nexec "$@"\n' >wrapper; chmod 644 wrapper""")
    pool.configure("ep2", f"USER_JOB_WRAPPER = {HOME}/wrapper")
    pool.admin("ep2", "condor_reconfig")
    _freeze(pool)


def _kill_jobs_and_exporter(pool: Pool) -> None:
    """The jobs live for 12 s, so that they cannot be told by a quick exit."""
    pool.shell("ep2", r"printf '#!/bin/sh\nulimit -c 0\nsleep 12\nkill -ILL $$\n' >wrapper; chmod 755 wrapper")
    pool.configure("ep2", f"USER_JOB_WRAPPER = {HOME}/wrapper")
    pool.admin("ep2", "condor_reconfig")
    pool.kill("cm", "exporter", SIGKILL)


def _give_root_the_spool(pool: Pool) -> None:
    pool.admin("ap", "condor_off", "-fast", "-daemon", "schedd")
    pool.wait_for(lambda: not pool.runs("ap", "schedd"), "the schedd to exit")
    pool.shell("ap", "chown -R root: spool")
    pool.admin("ap", "condor_on", "-daemon", "schedd")


def _kill_worker(pool: Pool, host: str = "ep") -> None:
    """Its exporter lives on."""
    for daemon in ("master", "startd", "starter", "shared_port", "procd"):
        with suppress(PoolError, ProcessLookupError):  # A child may have gone with its parent.
            pool.kill(host, daemon, SIGKILL)


def _kill_one_worker_and_drain_the_other(pool: Pool) -> None:
    _kill_worker(pool, "ep2")
    pool.admin("cm", "condor_drain", "-fast", pool.name("ep"))


def _switch_off_work(pool: Pool) -> None:
    pool.admin("ap", "condor_off", "-fast", "-daemon", "schedd")
    pool.admin("ep", "condor_off", "-fast", "-master")


def _submit_broken_jobs(pool: Pool) -> None:
    pool.shell("ap", r"printf '#!/bin/sh\nsleep $1\nexit 1\n' >jobs/broken; chmod 755 jobs/broken")
    broken = (f"executable={HOME}/jobs/broken", "transfer_executable=true", "should_transfer_files=yes")
    pool.submit(BROKEN_JOBS, 4, *broken, owner=UNLUCKY_USER)
    pool.submit(BROKEN_JOBS, 4, *broken, f'requirements=Machine=="{pool.name("ep2")}"', owner=UNLUCKY_USER)
    # A schedd that has idle jobs already would tell of the new user only with its next update.
    pool.admin("ap", "condor_reconfig")


def _on_unusual_settings(fault: Fault) -> Fault:
    return replace(fault, configuration=_UNUSUAL_HOSTS, spare_ports="9620-9629", paths={"ap": f"{HOME}/log"})


OUTAGES = {
    "collector-stopped": Fault(
        _switch("condor_off", "collector"),
        _switch("condor_on", "collector"),
        OUTAGE,
        Page(COLLECTOR_DOWN, 300),
        TWO_WORKERS,
        _TUNNEL if HAS_TUNNELS else {},
        is_watched=True,
    ),
    # The first is away alone for as long as the page for an only collector may take.
    "both-managers-down": Fault(
        lambda pool: pool.admin("cm2", "condor_off", "-master", "-fast"),
        _switch("condor_on", "collector"),
        page=Page(COLLECTOR_DOWN, 300),
        hosts=TWO_MANAGERS,
        before=(Step(_switch("condor_off", "collector"), 300),),
    ),
    "unusual-stopped": _on_unusual_settings(
        Fault(_switch("condor_off", "collector"), _switch("condor_on", "collector"), OUTAGE, Page(COLLECTOR_DOWN, 300))
    ),
    "collector-frozen": Fault(_freeze, _thaw, OUTAGE, Page(COLLECTOR_DOWN, 180)),
    "shared-port-dead": Fault(_kill_shared_port, _restore_shared_port, OUTAGE, Page(COLLECTOR_DOWN, 180)),
    "manager-unplugged": Fault(
        lambda pool: pool.unplug("cm"), lambda pool: pool.plug_in("cm"), OUTAGE, Page(COLLECTOR_DOWN, 300)
    ),
    "manager-drops-packets": Fault(
        lambda pool: pool.block("cm", "drop"),
        lambda pool: pool.unblock("cm"),
        page=Page(COLLECTOR_DOWN, 300),
        probe_on=True,
    ),
    # The access point still gets its answers, so only the workers can tell.
    "workers-walled-off": Fault(
        lambda pool: pool.block("cm", "drop", "ep", "ep2"),
        lambda pool: pool.unblock("cm"),
        page=Page(COLLECTOR_DOWN, 600),
        hosts=TWO_WORKERS,
    ),
    "password-replaced": Fault(_replace_password, _restore_password, page=Page(POOL_STOPPED, 720, "rejected")),
    "negotiator-stopped": Fault(
        _switch("condor_off", "negotiator"),
        _switch("condor_on", "negotiator"),
        page=Page(POOL_STOPPED, 720, "no_matchmaking"),
    ),
    "spool-owned-by-root": Fault(_give_root_the_spool, page=Page(POOL_STOPPED, 720, "no_schedd")),
    "workers-killed": Fault(_kill_worker, page=Page(POOL_STOPPED, 720, "no_workers")),
}
# None of these may page.
MISHAPS = {
    "worker-killed": Fault(_kill_one_worker_and_drain_the_other, hosts=TWO_WORKERS),
    "switched-off": Fault(_switch_off_work),
    "unusual-healthy": _on_unusual_settings(Fault(lambda pool: None)),
    "worker-cut-off": Fault(lambda pool: pool.block("cm", RESET, "ep")),
    "prober-cut-off": Fault(lambda pool: pool.block("cm", RESET, "ap")),
    # To save a pool, this one also has a worker that kills its jobs.
    "exporter-killed": Fault(_kill_jobs_and_exporter, hosts=TWO_WORKERS),
    "manager-rebooted": Fault(_switch_off_manager, _switch_on_manager, REBOOT),
    # A daemon whose update meets the first cut meets the second with its next, as it would in one long outage.
    "power-cuts": Fault(
        _cut_power,
        _switch_on_manager,
        POWER_CUT,
        before=(Step(_cut_power, POWER_CUT), Step(_switch_on_manager, UPDATE_INTERVAL - POWER_CUT)),
    ),
    # This one also has a user's broken jobs. Two good jobs fill a worker's memory so far that two cores stay free.
    "collector-paused": Fault(
        _freeze, _thaw, PAUSE, hosts=TWO_WORKERS, before=(Step(_submit_broken_jobs, 60),), jobs=("request_memory=1500",)
    ),
    # To save a pool, this one also has the collector with a port of its own, and pauses it.
    "black-hole": Fault(
        _spoil_worker_and_freeze, _thaw, PAUSE, hosts=TWO_WORKERS, configuration={"cm": "USE_SHARED_PORT = false"}
    ),
}
FAULTS = OUTAGES | MISHAPS
HEALTHY = "healthy"

_ALL_POOLS = [HEALTHY, *FAULTS]
_ASKED = os.environ.get("DRILL_POOLS", "").replace(",", " ").split()
if _UNKNOWN := [name for name in _ASKED if name not in _ALL_POOLS]:
    raise PoolError(f"DRILL_POOLS names {', '.join(_UNKNOWN)}; the pools are {', '.join(_ALL_POOLS)}")
POOLS = [name for name in _ALL_POOLS if name in _ASKED or not _ASKED]
