"""A host boots with its clock ahead, and the clock is then set right."""

import pytest

from tests.classify.support import banner
from tests.model.support import Host, due, ended, started

AHEAD = 7200
CRASH = (ended("startd", "died due to signal 11 (Segmentation fault)"), due("startd"))
BOOT = (AHEAD, *banner("master", 800, touched=None), started("startd"), started("schedd", 901))
STARTD_BOOTS = (AHEAD + 1, *banner("startd", touched=None), AHEAD + 200, "Benchmarks completed")


@pytest.mark.parametrize("since_then", [(), (400, "Publishing ads")], ids=["silent", "logging"])
def test_a_death_in_stored_logs(since_then):
    host = Host().scan(MasterLog=(*BOOT, 600, *CRASH), StartLog=(*STARTD_BOOTS, *since_then))
    assert [host.state(daemon, AHEAD + 200) for daemon in ("startd", "schedd", "master")] == ["failed", "up", "up"]
    assert host.restarts == {}


def test_a_death_in_live_logs():
    host = Host().follow("MasterLog", *BOOT, clock=AHEAD).follow("StartLog", *STARTD_BOOTS, clock=AHEAD + 200)
    host.restart()
    host.follow("MasterLog", 600, *CRASH, clock=600)
    assert (host.state("startd", 700), host.state("schedd", 700)) == ("failed", "up")
    host.follow("MasterLog", 610, started("startd", 902), clock=610)
    host.follow("StartLog", 610, *banner("startd", 902), clock=610)
    assert (host.state("startd", 700), host.restarts) == ("up", {"startd crash": 1})


def test_a_death_that_only_the_daemon_logs():
    host = Host().follow("MasterLog", *BOOT, clock=AHEAD).follow("StartLog", *STARTD_BOOTS, clock=AHEAD + 200)
    host.follow("StartLog", 600, 'ERROR "Assertion ERROR on (rip)" at line 7 in file ResMgr.cpp', clock=600)
    assert host.state("startd", 700) == "failed"


def test_a_restart_in_stored_logs_counts_once():
    host = Host().scan(
        MasterLog=(*BOOT, 600, *CRASH, 610, started("startd", 902)),
        StartLog=(*STARTD_BOOTS, 610, *banner("startd", 902)),
    )
    assert (host.state("startd", 700), host.restarts) == ("up", {"startd crash": 1})
