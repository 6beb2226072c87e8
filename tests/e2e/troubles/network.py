"""A connection broker that goes away, and ports that cannot be had."""

from signal import SIGHUP
from time import sleep

from tests.e2e.pool import Pool
from tests.e2e.troubles.steps import SMALL, behind_broker, up

_BROKER = """
BROKER = $(COLLECTOR)
BROKER_ARGS = -f -sock broker -local-name BROKER
BROKER_LOG = $(LOG)/BrokerLog
BROKER.COLLECTOR_LOG = $(LOG)/BrokerLog
DAEMON_LIST = MASTER BROKER SCHEDD
"""


def _take_ports(pool: Pool, host: str, low: int, high: int) -> None:
    listen = f"held = [socket.create_server(('', port)) for port in range({low}, {high + 1})]"
    pool.spawn(host, "python3", "-c", f"import signal, socket; {listen}; signal.pause()")
    sleep(3)
    pool.mark(f"another program listens on {f'port {low}' if low == high else f'ports {low} to {high}'} of {host}")


def ccb_broker_gone(pool: Pool) -> None:
    """The broker is a collector of its own on the access point."""
    behind_broker(pool, f"{pool.name('ap')}:9618?sock=broker", ap=_BROKER)
    pool.start_all()
    sleep(15)
    pool.submit(4, 2)
    pool.wait_for(lambda: not pool.run("ap", "condor_q", "-allusers", "-af", "ProcId"), "jobs to run through CCB")
    pool.admin("ap", "condor_off", "-daemon", "BROKER")
    sleep(10)
    pool.submit(2, 2)
    sleep(100)


def port_taken(pool: Pool) -> None:
    pool.boot(SMALL)
    _take_ports(pool, "ep2", 9618, 9618)
    pool.start_all()
    sleep(120)


def port_range_exhausted(pool: Pool) -> None:
    """A small range alone does not run out, since outgoing connections share ports. The jobs wait for the fault."""
    up(pool)
    _take_ports(pool, "ap", 20000, 20005)
    pool.submit(2, 12, "requirements=time() - QDate > 15")
    pool.configure("ap", "LOWPORT = 20000\nHIGHPORT = 20005")
    pool.kill("ap", "master", SIGHUP)  # condor_reconfig would get no port either
    sleep(105)
