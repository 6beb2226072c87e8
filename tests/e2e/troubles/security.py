"""Failed authentication and authorization, with one side at fault."""

from time import sleep

from tests.e2e.pool import Pool
from tests.e2e.troubles.steps import SMALL, up

# A refused update writes a dozen lines on either side.
_FEWER_UPDATES = "UPDATE_INTERVAL = 40\nMASTER_UPDATE_INTERVAL = 60\nSCHEDD_INTERVAL = 40\n"


def worker_wrong_password(pool: Pool) -> None:
    pool.boot(SMALL + _FEWER_UPDATES)
    pool.shell("ep2", "printf another-password-for-tests >pool_password")
    pool.start_all()
    sleep(120)


def manager_password_replaced(pool: Pool) -> None:
    """The restart ends the sessions that were made with the old password."""
    up(pool, _FEWER_UPDATES)
    pool.shell("cm", "printf another-password-for-tests >pool_password")
    pool.admin("cm", "condor_restart")
    sleep(130)


def client_denies_server(pool: Pool) -> None:
    """By identity: 23.9 accepts the manager in spite of a list of other addresses."""
    pool.up(SMALL + _FEWER_UPDATES, ep="ALLOW_CLIENT = condor_pool@other.example.org/*")
    sleep(120)
