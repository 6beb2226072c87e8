"""Controls: pools in which nothing is wrong, however much goes on."""

from time import sleep, time

from tests.e2e.pool import HOME, Pool
from tests.e2e.troubles.steps import WORKERS, behind_broker, up, waves

_PATIENT = "job_lease_duration=600"


def healthy_busy(pool: Pool) -> None:
    up(pool)
    pool.shell("ap", r"printf '#!/bin/sh\nsleep $1\ncp in.dat $2\n' >jobs/work; chmod 755 jobs/work")
    pool.shell("ap", "head -c 100K /dev/zero >jobs/in.dat")
    for jobs, seconds in ((2, 70), (6, 1), (4, 15)):
        name = "$(Cluster).$(Process)"
        files = ("transfer_executable=true", "transfer_input_files=in.dat", f"transfer_output_files={name}.dat")
        pool.submit(
            jobs,
            seconds,
            f"executable={HOME}/jobs/work",
            f"arguments={seconds} {name}.dat",
            f"output={name}.out",
            *files,
        )
    sleep(115)


def healthy_mixed(pool: Pool) -> None:
    """A person holds, removes and vacates a job each, and two jobs exit with 1: one at once, one late."""
    up(pool)
    pool.submit(4, 40)
    pool.wait_for(lambda: pool.run("ap", "condor_q", "-allusers", "-af", "JobStatus").split() == ["2"] * 4, "jobs")
    sleep(12)
    pool.admin("ap", "condor_hold", "1.0")
    pool.admin("ap", "condor_rm", "1.1")
    pool.admin("ap", "condor_vacate_job", "1.2")
    pool.submit(1, 0, "executable=/bin/false")
    pool.submit(1, 14, "executable=/bin/sh", """arguments="-c 'sleep 14; exit 1'" """.strip())
    pool.submit(4, 3)
    sleep(15)
    pool.admin("ap", "condor_release", "1.0")
    sleep(85)


def healthy_verbose(pool: Pool) -> None:
    """With few updates and one job, since each connection takes pages."""
    timers = ("UPDATE", "MASTER_UPDATE", "SCHEDD", "NEGOTIATOR", "NEGOTIATOR_UPDATE")
    pool.up("ALL_DEBUG = D_FULLDEBUG D_SECURITY\nNUM_CPUS = 1\n" + "".join(f"{t}_INTERVAL = 300\n" for t in timers))
    sleep(30)
    pool.submit(1, 2)
    sleep(90)


def healthy_maintenance(pool: Pool) -> None:
    up(pool)
    pool.submit(4, 70, _PATIENT)
    sleep(25)
    for host in pool.hosts:
        pool.admin(host, "condor_reconfig")
    sleep(5)
    pool.admin("ap", "condor_restart", "-fast", "-daemon", "schedd")
    sleep(20)
    pool.admin("cm", "condor_drain", "-graceful", "-resume-on-completion", pool.name("ep"))
    sleep(10)
    pool.admin("ep2", "condor_restart")
    sleep(20)
    pool.admin("cm", "condor_restart")
    sleep(70)


def healthy_cold_start(pool: Pool) -> None:
    """All hosts start within a second, the access point before the manager, which is also the workers' broker.

    The workers come last: one that misses its broker cannot be claimed for minutes, which is not healthy.
    """
    behind_broker(pool, "$(COLLECTOR_HOST)")
    sleep(1 - time() % 1)
    pool.mark("pool starts")
    for host in ("ap", "cm", *WORKERS):
        pool.start(host)
        sleep(0.3)
    sleep(20)
    waves(pool, count=2)
