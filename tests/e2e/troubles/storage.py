"""A folder turns read-only. Files that are open stay writable, as they do under a new mount."""

from time import sleep

from tests.e2e.pool import Pool
from tests.e2e.troubles.steps import up, waves


def spool_read_only(pool: Pool) -> None:
    up(pool)
    sleep(10)
    pool.shell("ap", "mount --bind -o ro spool spool")
    pool.admin("ap", "condor_restart", "-daemon", "schedd")
    sleep(100)


def log_read_only(pool: Pool) -> None:
    up(pool)
    pool.shell("ep", "mount --bind -o ro log log")
    waves(pool, count=1)
