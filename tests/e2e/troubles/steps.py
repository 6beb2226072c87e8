"""Steps that many scenarios share."""

from time import sleep

from tests.e2e.pool import Pool

WORKERS = ("ep", "ep2")
# Short timers, but no shorter than a fault needs to show, and two cores a worker: the logs are kept in git.
SMALL = """
UPDATE_INTERVAL = 20
MASTER_UPDATE_INTERVAL = 20
SCHEDD_INTERVAL = 20
NEGOTIATOR_INTERVAL = 30
NEGOTIATOR_CYCLE_DELAY = 5
NEGOTIATOR_UPDATE_INTERVAL = 20
NUM_CPUS = 2
"""


def start(pool: Pool) -> None:
    """Start a booted pool, and wait until it is whole."""
    pool.start_all()
    sleep(10)
    pool.wait_for(pool.is_whole, "the daemons to find their collector")


def up(pool: Pool, every: str = "", **extra: str) -> None:
    pool.boot(SMALL + every, **extra)
    start(pool)


def reconfigure(pool: Pool, host: str, lines: str) -> None:
    pool.configure(host, lines)
    pool.admin(host, "condor_reconfig")


def waves(pool: Pool, *more: str, count: int = 3) -> None:
    """In 110 s, fill the four cores `count` times with jobs of 12 s, which is past the limit of a quick exit."""
    for _ in range(count):
        pool.submit(4, 12, *more)
        sleep(90 / count)
    sleep(20)


def behind_broker(pool: Pool, broker: str, **extra: str) -> None:
    """Boot with workers that take no connection from outside, and register with that CCB broker."""
    hidden = {worker: f"CCB_ADDRESS = {broker}\nPRIVATE_NETWORK_NAME = {worker}" for worker in WORKERS}
    pool.boot(SMALL, **hidden, **extra)
    for worker in WORKERS:
        pool.block(worker, "tcp dport 9618 drop", "cm", "ap")
