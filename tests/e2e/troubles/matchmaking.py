"""Jobs wait although the collector and the workers are well."""

from signal import SIGCONT, SIGSTOP
from time import sleep

from tests.e2e.pool import Pool
from tests.e2e.troubles.steps import SMALL, up


def negotiator_not_listed(pool: Pool) -> None:
    pool.up(SMALL, cm="DAEMON_LIST = MASTER COLLECTOR")
    sleep(20)
    for _ in range(3):
        pool.submit(2, 12)
        sleep(60)


def schedd_frozen(pool: Pool) -> None:
    """The workers take no job until the schedd is frozen, so that the negotiator has a reason to call it."""
    up(pool, "START = false")
    pool.submit(4, 12)
    sleep(10)
    pool.kill("ap", "schedd", SIGSTOP)
    for worker in ("ep", "ep2"):
        pool.configure(worker, "START = true")
        pool.admin(worker, "condor_reconfig")
    sleep(110)
    pool.kill("ap", "schedd", SIGCONT)
    sleep(55)
