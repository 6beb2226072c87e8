"""The faults behind tests/recordings, a function each. The pauses are the script: they say how long a fault lasts.

The `stock_` scenarios leave HTCondor's timers alone, so recording one takes up to 25 minutes. To add a recording, write
its function, and run as root:

    .venv/bin/python -m tests.e2e.record tests/recordings NAME

Then write the folder's expect.json from the logs and the fault, never from the exporter's output. Recording it again
replaces the logs and timeline.json but keeps expect.json, whose counts may then need correcting: they vary with timing.
"""

from __future__ import annotations

from collections.abc import Callable
from signal import SIGABRT, SIGCONT, SIGKILL, SIGSEGV, SIGSTOP
from time import sleep

from tests.e2e.machine import PoolError
from tests.e2e.pool import FAST, HOME, RESET, Pool

DEAD_SECOND_COLLECTOR = "COLLECTOR_HOST = cm.example.org, ap.example.org:9620\n"


def healthy(pool: Pool, every: str = "") -> None:
    pool.up(FAST + every)
    sleep(20)
    pool.submit(24, 5)
    sleep(100)


def header_options(pool: Pool) -> None:
    pool.up(
        FAST,
        cm="ALL_DEBUG = D_PID D_CAT D_SUB_SECOND",
        ap='DEBUG_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%z "',
        ep="ALL_DEBUG = D_FDS D_PID D_CAT D_TIMESTAMP D_SUB_SECOND",
    )
    sleep(20)
    pool.submit(4, 2)
    sleep(25)
    pool.kill("ep", "startd", SIGSEGV)
    sleep(25)
    pool.admin("cm", "condor_off", "-master", "-fast")
    sleep(40)


def fulldebug_rotating(pool: Pool) -> None:
    kept = "".join(f"MAX_NUM_{daemon}_LOG = 50\n" for daemon in ("SHADOW", "STARTD", "SCHEDD"))
    healthy(pool, "ALL_DEBUG = D_FULLDEBUG\nMAX_DEFAULT_LOG = 60000\n" + kept)


def planned_restart(pool: Pool) -> None:
    pool.up(FAST)
    sleep(30)
    pool.admin("ep", "condor_restart")
    sleep(30)
    pool.admin("ap", "condor_restart", "-daemon", "schedd")
    sleep(30)
    pool.admin("cm", "condor_reconfig")
    sleep(20)


def _manager_off(pool: Pool, before: int, during: int, after: int) -> None:
    sleep(before)
    pool.admin("cm", "condor_off", "-master", "-fast")
    sleep(during)
    pool.start("cm")
    sleep(after)


def _collector_off(pool: Pool, before: int, during: int, after: int) -> None:
    """The collector is gone while shared port still answers on 9618."""
    sleep(before)
    pool.admin("cm", "condor_off", "-daemon", "collector")
    sleep(during)
    pool.admin("cm", "condor_on", "-daemon", "collector")
    sleep(after)


def _collector_frozen(pool: Pool, before: int, during: int, after: int) -> None:
    sleep(before)
    pool.kill("cm", "collector", SIGSTOP)
    sleep(during)
    pool.kill("cm", "collector", SIGCONT)
    sleep(after)


def manager_down(pool: Pool) -> None:
    pool.up(FAST)
    _manager_off(pool, 35, 90, 70)


def collector_off(pool: Pool) -> None:
    pool.up(FAST)
    _collector_off(pool, 35, 90, 70)


def collector_frozen(pool: Pool) -> None:
    pool.up(FAST)
    _collector_frozen(pool, 35, 180, 60)


def worker_cut_off(pool: Pool) -> None:
    pool.up(FAST)
    sleep(35)
    pool.block("cm", "drop", "ep")
    sleep(180)
    pool.unblock("cm")
    sleep(60)


def startd_crash_loop(pool: Pool) -> None:
    pool.up(FAST)
    sleep(25)
    pool.submit(2, 60)
    sleep(25)
    for number in (SIGSEGV, SIGKILL, SIGABRT):
        pool.kill("ep", "startd", number)
        sleep(30)
    sleep(30)


def startd_hung(pool: Pool) -> None:
    pool.up(FAST, ep="STARTD_NOT_RESPONDING_TIMEOUT = 90")
    sleep(30)
    pool.kill("ep", "startd", SIGSTOP)
    pool.submit(2, 5)
    sleep(220)


def claims_firewalled(pool: Pool) -> None:
    pool.up(FAST)
    sleep(25)
    pool.block("ep", RESET, "ap")
    pool.submit(4, 2)
    sleep(120)
    pool.unblock("ep")
    sleep(70)


def claim_lost(pool: Pool) -> None:
    """The access point dies under two running jobs."""
    pool.up(FAST)
    sleep(25)
    pool.submit(2, 600)
    sleep(45)
    for daemon in ("master", "schedd", "shadow"):
        pool.kill("ap", daemon, SIGKILL)
    sleep(150)


def loopback_advertised(pool: Pool) -> None:
    pool.up(FAST, ep="TCP_FORWARDING_HOST = 127.0.0.1")
    sleep(25)
    pool.submit(4, 2)
    sleep(100)


def not_authorized(pool: Pool) -> None:
    pool.up(FAST, cm=f"DENY_ADVERTISE_STARTD = */{pool.address('ep')}")
    sleep(75)


def wrong_password(pool: Pool) -> None:
    pool.up(FAST, ep="SEC_PASSWORD_FILE = /nonexistent\nSEC_DEFAULT_AUTHENTICATION_METHODS = PASSWORD")
    sleep(75)


def schedd_unreachable(pool: Pool) -> None:
    """The negotiator cannot reach the schedd, as in a flocking set-up that works one way only."""
    pool.up(FAST)
    sleep(25)
    pool.block("ap", "tcp dport 9618 reject with tcp reset", "cm")
    pool.submit(2, 2)
    sleep(90)


def second_collector_dead(pool: Pool) -> None:
    """The second collector refuses at first, and later its packets vanish."""
    pool.up(FAST + DEAD_SECOND_COLLECTOR)
    sleep(25)
    pool.submit(2, 2)
    sleep(50)
    pool.block("ap", "tcp dport 9620 drop")
    sleep(130)


def schedd_crash(pool: Pool) -> None:
    pool.up(FAST)
    sleep(25)
    pool.submit(2, 90)
    sleep(25)
    for number in (SIGSEGV, SIGKILL):
        pool.kill("ap", "schedd", number)
        sleep(30)
    sleep(30)


def disk_full(pool: Pool) -> None:
    pool.up(FAST)
    sleep(15)
    spool = f"{HOME}/spool"
    pool.admin("ap", "condor_off", "-daemon", "schedd")
    sleep(4)
    pool.run("ap", "sh", "-c", f"mount -t tmpfs -o size=1m,mode=755 tmpfs {spool} && chown condor: {spool}")
    pool.admin("ap", "condor_on", "-daemon", "schedd")
    sleep(10)
    pool.run("ap", "sh", "-c", f"cat /dev/zero > {spool}/filler", check=False)
    pool.mark("spool disk on ap filled")
    try:
        pool.submit(200, 1)
    except PoolError:
        pool.mark("submit failed")
    sleep(45)
    pool.run("ap", "rm", f"{spool}/filler")
    pool.mark("spool disk on ap freed")
    sleep(45)


def stale_ads(pool: Pool) -> None:
    """A worker that refuses claims half of the time, and then dies without a word."""
    pool.up(FAST + "CLASSAD_LIFETIME = 40\n", ep="START = TARGET.RequestMemory < 0 || time() % 20 < 10")
    sleep(25)
    pool.submit(12, 1)
    sleep(80)
    for daemon in ("master", "startd"):
        pool.kill("ep", daemon, SIGKILL)
    sleep(110)


def stock_manager_down(pool: Pool) -> None:
    pool.up()
    _manager_off(pool, 155, 900, 420)


def stock_manager_blip(pool: Pool) -> None:
    pool.up()
    _manager_off(pool, 175, 175, 720)


def stock_collector_off(pool: Pool) -> None:
    pool.up()
    _collector_off(pool, 155, 780, 420)


def stock_collector_frozen(pool: Pool) -> None:
    pool.up()
    _collector_frozen(pool, 155, 720, 420)


def stock_worker_cut_off(pool: Pool, *others: str) -> None:
    pool.up()
    sleep(155)
    pool.block("cm", RESET, *others, "ep")
    sleep(900)
    pool.unblock("cm")
    sleep(420)


def stock_manager_firewalled(pool: Pool) -> None:
    stock_worker_cut_off(pool, "ap")


def stock_manager_unplugged(pool: Pool) -> None:
    pool.up()
    sleep(125)
    pool.unplug("cm")
    sleep(1230)


def stock_manager_upgrade(pool: Pool) -> None:
    """The master sees that its program is newer, and restarts everything."""
    master = f"{HOME}/condor_master"
    pool.boot(cm=f"MASTER = {master}")
    pool.run("cm", "cp", "--preserve", "/usr/sbin/condor_master", master)
    pool.start_all()
    sleep(125)
    pool.run("cm", "touch", master)
    pool.mark("master binary on cm replaced")
    sleep(1000)


def stock_second_collector_dead(pool: Pool) -> None:
    pool.up(DEAD_SECOND_COLLECTOR)
    sleep(1305)


def stock_flock_target_down(pool: Pool) -> None:
    pool.up(ap="FLOCK_TO = ep.example.org:9620", ep="START = false")
    sleep(35)
    pool.submit(2, 2)
    sleep(1250)


def stock_workers_denied(pool: Pool) -> None:
    ap, ep = (f"*/{pool.address(host)}" for host in ("ap", "ep"))
    pool.up(cm=f"DENY_ADVERTISE_STARTD = {ep}\nDENY_ADVERTISE_MASTER = {ep} {ap}\nDENY_ADVERTISE_SCHEDD = {ap}")
    sleep(1305)


SCENARIOS: dict[str, Callable[[Pool], None]] = {
    name.replace("_", "-"): play
    for name, play in list(globals().items())
    if getattr(play, "__module__", None) == __name__ and not name.startswith("_")
}
