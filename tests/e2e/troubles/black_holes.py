"""Jobs fail on one worker, for a reason of that worker's. The other worker is well."""

from tests.e2e.pool import HOME, Pool
from tests.e2e.troubles.steps import SMALL, reconfigure, start, up, waves


def execute_not_writable(pool: Pool) -> None:
    up(pool)
    pool.shell("ep", "chown root: execute; chmod 555 execute")
    waves(pool, count=2)


def wrapper_not_executable(pool: Pool) -> None:
    up(pool)
    pool.shell("ep2", r"""printf '#!/bin/sh\nexec "$@"\n' >wrapper; chmod 644 wrapper""")
    reconfigure(pool, "ep2", f"USER_JOB_WRAPPER = {HOME}/wrapper")
    waves(pool, count=2)


def wrapper_exits_1(pool: Pool) -> None:
    up(pool)
    pool.shell("ep2", r"printf '#!/bin/sh\nexit 1\n' >wrapper; chmod 755 wrapper")
    reconfigure(pool, "ep2", f"USER_JOB_WRAPPER = {HOME}/wrapper")
    waves(pool)


def executable_on_one_worker(pool: Pool) -> None:
    up(pool)
    for host in ("ap", "ep2"):
        pool.shell(host, "mkdir apps; cp /bin/sleep apps/simulate")
    waves(pool, f"executable={HOME}/apps/simulate")


def execute_too_full(pool: Pool) -> None:
    """There is room for what the jobs ask for, so they still match, but not for their input."""
    pool.boot(SMALL + "RESERVED_DISK = 0")
    pool.shell("ep2", "mount -t tmpfs -o size=16m,mode=755 tmpfs execute; chown condor: execute")
    start(pool)
    pool.shell("ep2", "head -c 10M /dev/zero >execute/.hog")
    pool.shell("ap", "head -c 8M /dev/zero >jobs/in.dat")
    waves(pool, "transfer_input_files=in.dat", "request_disk=1024")


def prepare_hook_fails(pool: Pool) -> None:
    up(pool)
    pool.shell("ep", r"printf '#!/bin/sh\ncat >/dev/null\necho no licence server >&2\nexit 1\n' >hook; chmod 755 hook")
    reconfigure(pool, "ep", f"STARTER_JOB_HOOK_KEYWORD = SITE\nSITE_HOOK_PREPARE_JOB = {HOME}/hook")
    waves(pool, count=2)


def plugin_fails_on_one_worker(pool: Pool) -> None:
    up(pool)
    pool.shell("ep2", "mkdir data; echo input >data/in.dat")
    waves(pool, f"transfer_input_files=file://{HOME}/data/in.dat", count=2)
