"""Jobs fail wherever they run, by their owner's or the access point's doing. Both workers are well."""

from signal import SIGABRT, SIGKILL
from time import sleep

from tests.e2e.pool import HOME, Pool
from tests.e2e.troubles.steps import SMALL, start, up, waves


def jobs_exit_1(pool: Pool) -> None:
    up(pool)
    for _ in range(3):
        # Pinned, or the first claim could take them all.
        for worker in ("ep", "ep2"):
            pool.submit(2, 0, "executable=/bin/false", f'requirements=Machine=="{pool.name(worker)}"')
        sleep(37)


def files_missing(pool: Pool) -> None:
    up(pool)
    for fault in (("transfer_input_files=gone.dat", "skip_filechecks=true"), ("transfer_output_files=never.out",)):
        for worker in ("ep", "ep2"):
            pool.submit(2, 2, *fault, f'requirements=Machine=="{pool.name(worker)}"')
        sleep(55)


def periodic_hold(pool: Pool) -> None:
    policy = (
        "SYSTEM_PERIODIC_HOLD = JobStatus == 2 && time() - EnteredCurrentStatus > 15\n"
        'SYSTEM_PERIODIC_HOLD_REASON = "The job ran past the time limit of this site"\n'
        "PERIODIC_EXPR_INTERVAL = 5"
    )
    up(pool, ap=policy)
    waves(pool, "arguments=600", count=2)


def shadows_killed(pool: Pool) -> None:
    def all_run() -> bool:
        return pool.run("ap", "condor_q", "-allusers", "-af", "JobStatus").split() == ["2"] * 4

    up(pool)
    pool.submit(4, 600)
    sleep(20)
    for number in (SIGABRT, SIGKILL):
        pool.wait_for(all_run, "four jobs to run")
        sleep(5)
        pool.kill("ap", "shadow", number)
        sleep(40)


def shadow_cannot_run(pool: Pool) -> None:
    """Without the delay, the schedd tries 40 times a second and writes megabytes."""
    pool.boot(SMALL, ap=f"SHADOW = {HOME}/condor_shadow\nJOB_START_DELAY = 5")
    pool.run("ap", "cp", "/usr/sbin/condor_shadow", HOME)
    start(pool)
    pool.shell("ap", "chmod 644 condor_shadow")
    waves(pool, count=1)
