"""A connection broker that goes away, and ports that cannot be had."""

from time import sleep

from tests.e2e.pool import Pool
from tests.e2e.troubles.steps import SMALL, behind_broker, up, waves

_BROKER = """
BROKER = $(COLLECTOR)
BROKER_ARGS = -f -sock broker -local-name BROKER
BROKER_LOG = $(LOG)/BrokerLog
BROKER.COLLECTOR_LOG = $(LOG)/BrokerLog
DAEMON_LIST = MASTER BROKER SCHEDD
"""
_SQUATTER = "import socket, time; held = socket.create_server(('', 9618)); time.sleep(3600)"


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
    pool.spawn("ep2", "python3", "-c", _SQUATTER)
    sleep(3)
    pool.mark("another program listens on port 9618 of ep2")
    pool.start_all()
    sleep(120)


def port_range_exhausted(pool: Pool) -> None:
    up(pool, ap="LOWPORT = 20000\nHIGHPORT = 20005")
    waves(pool, count=1)
