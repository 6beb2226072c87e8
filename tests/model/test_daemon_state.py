"""Up, off on purpose, or failed."""

from exporter.model.host import State
from tests.classify.support import banner
from tests.model.support import Host, due, ended, exiting, signalled, started

DAY = 86400
POOL = *banner("master"), started("collector", 1), started("schedd", 2), 1000
STOP_ALL = signalled("collector", 1), signalled("schedd", 2), ended("collector", pid=1), ended("schedd", pid=2)
FATAL = 'ERROR "Assertion ERROR on (match)" at line 77 in file schedd.cpp'


def states(host, at):
    return {daemon: host.state(daemon, at) for daemon in host.ledger.daemons.records}


def test_a_log_with_no_start_or_exit_is_a_running_daemon():
    assert Host().scan(StartLog=["slot1: Changing activity: Idle -> Busy"]).state("startd", DAY) == "up"


def test_a_daemon_that_died_is_failed_at_once():
    host = Host().scan(MasterLog=[*POOL, ended("schedd", "died due to signal 11", 2), due("schedd")])
    assert states(host, 1000) == {"master": "up", "collector": "up", "schedd": "failed"}


def test_its_own_log_can_tell_that_it_died():
    assert Host().scan(SchedLog=[*banner("schedd"), 50, FATAL]).state("schedd", 50) == "failed"


def test_a_daemon_that_cannot_be_launched_is_failed():
    host = Host().scan(MasterLog=[*POOL, "ERROR: Create_Process failed trying to start /usr/sbin/condor_startd"])
    assert host.state("startd", 1001) == "failed"


def test_switched_off_on_purpose_is_not_failed():
    assert Host().scan(MasterLog=[*POOL, signalled("schedd", 2), ended("schedd", pid=2)]).state("schedd", DAY) == "off"
    for_good = ended("schedd", "exited with status 99 (daemon will not restart automatically)", 2)
    assert Host().scan(MasterLog=[*POOL, for_good]).state("schedd", 5000) == "off"


def test_switching_off_a_crashing_daemon_ends_its_failure():
    lines = (
        ended("schedd", "exited with status 4", 2),
        due("schedd", 600),
        1100,
        "Handling DAEMON_OFF command for SCHEDD",
    )
    assert Host().scan(MasterLog=[*POOL, *lines]).state("schedd", 5000) == "off"


def test_a_planned_restart_fails_only_when_it_is_overdue():
    host = Host().scan(MasterLog=[*POOL, ended("schedd", pid=2), due("schedd")])
    assert [host.state("schedd", at) for at in (1005, 1100)] == ["off", "failed"]


def test_a_host_that_was_shut_down_has_nothing_failed():
    host = Host().scan(MasterLog=[*POOL, *STOP_ALL, "All daemons are gone.  Exiting.", exiting("master")])
    assert set(states(host, 5000).values()) == {"off"}


def test_a_master_that_does_not_return_from_its_restart_is_failed():
    host = Host().scan(MasterLog=[*POOL, *STOP_ALL, "All daemons are gone.  Restarting."])
    assert [host.state("master", at) for at in (1120, 1300)] == ["off", "failed"]


def test_not_coming_back_with_the_master_is_failed_for_a_day():
    restart = *STOP_ALL, "All daemons are gone.  Restarting.", 1120, *banner("master"), started("schedd", 3)
    host = Host().scan(MasterLog=[*POOL, *restart])
    assert [host.state("collector", at) for at in (1125, 1200, 1200 + DAY)] == ["off", "failed", "off"]
    assert host.state("schedd", 1200) == "up"


def test_daemons_with_the_sites_own_names_come_back_with_the_master():
    start = started("collector", 1), started("collector", 2), 'Started process "/opt/site/publish", pid and pgroup = 3'
    names = {1: "collector", 2: "view_server", 3: "publisher"}
    stop = [line for pid, name in names.items() for line in (signalled(name, pid), ended(name, pid=pid))]
    host = Host().scan(MasterLog=[*start, 1000, *stop, "All daemons are gone.  Restarting.", *banner("master"), *start])
    assert set(states(host, 2000).values()) == {"up"}
    assert host.restarts == {f"{name} planned": 1 for name in ("master", *names.values())}


def test_a_daemon_that_was_off_before_the_restart_is_not_missed():
    off = signalled("collector", 1), ended("collector", pid=1), 3000
    restart = signalled("schedd", 2), ended("schedd", pid=2), "All daemons are gone.  Restarting.", *banner("master")
    assert Host().scan(MasterLog=[*POOL, *off, *restart, started("schedd", 3)]).state("collector", 4000) == "off"


def test_a_child_tells_that_its_master_died():
    lost = 2000, "Our parent process (pid 880) went away; shutting down fast", exiting("schedd")
    host = Host().scan(MasterLog=POOL, SchedLog=[*banner("schedd", 2), *lost])
    assert host.state("master", 2001) == host.state("schedd", 2001) == "failed"


def test_a_second_master_that_gives_up_leaves_the_first_running():
    second = *banner("master", 77), 'ERROR "Can\'t get lock on "/run/condor/InstanceLock"" at line 9 in file master.cpp'
    assert set(states(Host().scan(MasterLog=[*POOL, *second]), 2000).values()) == {"up"}


def test_a_forked_worker_that_dies_is_not_its_daemon():
    dump = b"Caught signal 11: si_code=1, si_pid=0", b"Stack dump for process 950 at timestamp 1748872850 (9 frames)"
    for death in ([f"(pid:950) {FATAL}"], ["Number of Active Workers 1", *dump]):
        assert Host().scan(SchedLog=[*banner("schedd", 900), 50, *death]).state("schedd", 55) == "up"


def test_a_worker_that_dies_with_its_daemon_does_not_revive_it():
    lines = *banner("schedd", 900), 50, f"(pid:900) {FATAL}", f"(pid:950) {FATAL}"
    assert Host().scan(SchedLog=lines).state("schedd", 55) == "failed"


def test_a_daemon_that_goes_on_logging_is_up():
    assert Host().scan(SchedLog=[FATAL, 300, "Sent ad to 1 collectors"]).state("schedd", 300) == "up"


def test_the_log_of_a_daemon_that_this_master_does_not_run_is_left_over():
    host = Host().scan(NegotiatorLog=[-5000, "Got ads: 9 public and 3 private"], MasterLog=POOL)
    assert host.at(2000).state("negotiator") is State.RETIRED
