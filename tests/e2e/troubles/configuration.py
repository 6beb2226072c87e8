"""A mistake in one host's configuration."""

from signal import SIGHUP
from time import sleep

from tests.e2e.pool import Pool
from tests.e2e.troubles.steps import reconfigure, up


def _mistake(pool: Pool, host: str, line: str) -> None:
    up(pool)
    sleep(10)
    reconfigure(pool, host, line)
    sleep(100)


def bad_rank(pool: Pool) -> None:
    _mistake(pool, "ep2", 'RANK = (Owner == "alice") * ')


def bad_preemption_requirements(pool: Pool) -> None:
    _mistake(pool, "cm", "PREEMPTION_REQUIREMENTS = RemoteUserPrio > (SubmitterUserPrio * 1.2")


def setting_not_a_number(pool: Pool) -> None:
    _mistake(pool, "ap", "MAX_JOBS_RUNNING = unlimited")


def bad_network_interface(pool: Pool) -> None:
    """By name: a daemon starts in spite of a wrong address."""
    up(pool)
    sleep(10)
    pool.configure("ep", "NETWORK_INTERFACE = eth7")
    pool.admin("cm", "condor_restart", "-name", pool.name("ep"), "-daemon", "startd")
    sleep(100)


def bad_start_corrected(pool: Pool) -> None:
    up(pool)
    reconfigure(pool, "ep", "START = (KeyboardIdle > 600 &&")
    sleep(40)
    reconfigure(pool, "ep", "START = true")
    sleep(70)


def syntax_error_sighup(pool: Pool) -> None:
    up(pool)
    sleep(10)
    pool.configure("ep2", "NUM_SLOTS 2")
    pool.kill("ep2", "master", SIGHUP)
    sleep(100)
