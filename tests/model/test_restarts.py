"""Restarts and their reasons, from the master's log, the daemon's own, or both."""

import math
from typing import NamedTuple

import pytest

from tests.classify.support import T0, banner, log
from tests.model.support import Host, due, ended, exiting, signalled, started

FATAL = 'ERROR "Assertion ERROR on (match)" at line 77 in file schedd.cpp'
ASKED = "Got SIGTERM. Performing graceful shutdown."
FIRST_RUN = banner("schedd", touched="")
MASTER_UPGRADED = "/usr/sbin/condor_master was modified (1 != 2), restarting /usr/sbin/condor_master Gracefully."


class Ending(NamedTuple):
    reason: str
    master: tuple
    own: tuple
    reason_by_own_log: str


SIGNAL = b"Caught signal 6: si_code=0, si_pid=880, si_uid=0, si_addr=0x0"
DUMP = b"Stack dump for process 900 at timestamp 1748872900 (9 frames)"
HUNG = "ERROR: Child pid 900 appears hung! Killing it hard."
ENDINGS = {
    "asked": Ending("planned", (signalled("schedd"), ended("schedd")), (ASKED, exiting("schedd")), "planned"),
    "asked directly": Ending("planned", (ended("schedd"), due("schedd")), (ASKED, exiting("schedd")), "planned"),
    "too slow to stop": Ending(
        "planned",
        (signalled("schedd"), "Sent SIGKILL to SCHEDD (pid 900) and all its children.", ended("schedd", "died due to signal 9")),
        (ASKED,),
        "planned",
    ),
    "new binary": Ending(
        "upgrade",
        ("/usr/sbin/condor_schedd was modified, killing /usr/sbin/condor_schedd.", signalled("schedd"), ended("schedd"), due("schedd")),
        (ASKED, exiting("schedd")),
        "planned",
    ),
    "fatal error": Ending("crash", (ended("schedd", "exited with status 4"), due("schedd")), (FATAL,), "crash"),
    "signal": Ending("crash", (ended("schedd", "died due to signal 6 (Aborted)"), due("schedd")), ("Last words", SIGNAL, DUMP), "crash"),
    "killed": Ending("crash", (ended("schedd", "died due to signal 9 (Killed)"), due("schedd")), (), "unknown"),
    "log not writable": Ending("crash", (ended("schedd", "exited with status 44"), due("schedd")), (), "unknown"),
    "Windows exception": Ending("crash", (ended("schedd", "died due to exception -1073741819 ACCESS_VIOLATION"),), (), "unknown"),
    "Windows status": Ending("crash", (ended("schedd", "exited with status -1073740791"),), (), "unknown"),
    "hung": Ending("hung", (HUNG, ended("schedd", "was killed because it was no longer responding"), due("schedd")), (), "unknown"),
    "hung, with a core": Ending("hung", (HUNG, ended("schedd", "died due to signal 6"), due("schedd")), ("Last words", SIGNAL, DUMP), "crash"),
}  # fmt: skip
each_ending = pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)


def master_log(ending):
    return started("schedd"), 100, *ending.master, 110, started("schedd", 901)


def own_log(ending):
    return *FIRST_RUN, 100, *ending.own, 111, *banner("schedd", 901)


@each_ending
def test_both_logs_in_either_order(ending):
    logs = {"MasterLog": master_log(ending), "SchedLog": own_log(ending)}
    for order in (logs, dict(reversed(logs.items()))):
        host = Host().scan(**order)
        assert host.restarts == {f"schedd {ending.reason}": 1}
        assert host.state("schedd", 120) == "up"
        assert host.ledger.daemons.records["schedd"].starts[-1].time == T0 + 110


@each_ending
def test_the_masters_log_alone(ending):
    assert Host().scan(MasterLog=master_log(ending)).restarts == {f"schedd {ending.reason}": 1}
    assert Host().scan(MasterLog=master_log(ending)[1:]).restarts == {f"schedd {ending.reason}": 1}


@each_ending
def test_the_daemons_log_alone(ending):
    assert Host().scan(SchedLog=own_log(ending)).restarts == {f"schedd {ending.reason_by_own_log}": 1}


def running():
    return Host().follow("MasterLog", started("schedd"), clock=0).follow("SchedLog", *FIRST_RUN, clock=0)


@each_ending
@pytest.mark.parametrize("step", [1, -1], ids=["master first", "own first"])
def test_live_one_log_a_moment_after_the_other(ending, step):
    host = running()
    news = [("MasterLog", master_log(ending)[1:]), ("SchedLog", own_log(ending)[len(FIRST_RUN) :])][::step]
    for clock, (name, lines) in enumerate(news, 111):
        host.follow(name, *lines, clock=clock).restart()
    assert host.finish().restarts == {f"schedd {ending.reason}": 1}


@each_ending
def test_live_a_master_log_that_comes_much_later_does_not_count_again(ending):
    host = running().follow("SchedLog", *own_log(ending)[len(FIRST_RUN) :], clock=111)
    host.ledger.advance(math.inf, T0 + 120)
    counted = {f"schedd {ending.reason_by_own_log}": 1}
    assert host.restarts == counted
    assert host.follow("MasterLog", *master_log(ending)[1:], clock=900).finish().restarts == counted


def test_a_first_start_is_no_restart():
    host = Host().scan(MasterLog=[*banner("master", touched=""), started("schedd")], SchedLog=FIRST_RUN)
    assert host.restarts == {}
    assert host.ledger.daemons.records["schedd"].version == "23.0.4"


def test_a_dated_last_touch_proves_an_earlier_run():
    host = Host().scan(MasterLog=[*banner("master"), started("schedd")], SchedLog=banner("schedd"))
    assert host.restarts == {"master unknown": 1, "schedd unknown": 1}


def test_an_exit_with_no_start_after_it_is_no_restart():
    assert Host().scan(MasterLog=[ended("schedd", "exited with status 4"), due("schedd")]).restarts == {}


def test_a_crash_loop_counts_each_start():
    master, own = [], []
    for run in range(40):
        master += [11 * run, started("schedd", run), ended("schedd", "exited with status 4", run), due("schedd")]
        own += [11 * run, *banner("schedd", run, touched="6/2 14:00:00" if run else ""), FATAL]
    assert Host().scan(SchedLog=own, MasterLog=master).restarts == {"schedd crash": 39}


def test_a_run_that_wrote_no_banner_is_not_paired_with_the_next():
    master = started("schedd"), ended("schedd", "exited with status 44"), due("schedd"), 10, started("schedd", 901)
    assert Host().scan(SchedLog=[10, *FIRST_RUN], MasterLog=master).restarts == {"schedd crash": 1}


STOP_ALL = signalled("schedd"), ended("schedd"), "All daemons are gone.  Restarting."
MASTER_RESTARTS = {
    "condor_restart": ("planned", *STOP_ALL, "Restarting master right away.", 'Doing exec( "/usr/sbin/condor_master" )'),
    "systemd": ("planned", *STOP_ALL, "Systemd services in use, exiting to be restarted by systemd", exiting("master", 1)),
    "service": ("planned", ASKED, *STOP_ALL[:2], "All daemons are gone.  Exiting.", exiting("master")),
    "clock": ("planned", "The system clocked jumped 3600 seconds unexpectedly.  Restarting all daemons", *STOP_ALL),
    "upgrade": ("upgrade", MASTER_UPGRADED, *STOP_ALL, "Restarting master in 120 seconds."),
    "upgrade under systemd": ("upgrade", MASTER_UPGRADED, *STOP_ALL, "Systemd services in use", exiting("master", 1)),
    "upgrade of a service": ("upgrade", MASTER_UPGRADED, *STOP_ALL, 220, 'Doing exec( "cmd.exe /Q /C net stop Condor" )', ASKED, exiting("master")),
    "power cut": ("unknown",),
}  # fmt: skip


@pytest.mark.parametrize("how", MASTER_RESTARTS)
def test_the_master_restarts_with_its_children(how):
    reason, *lines = MASTER_RESTARTS[how]
    host = Host().scan(
        MasterLog=[
            *banner("master", touched=""),
            started("schedd"),
            100,
            *lines,
            221,
            *banner("master"),
            started("schedd"),
        ],
        SchedLog=[*FIRST_RUN, 222, *banner("schedd")],
    )
    assert host.restarts == {f"master {reason}": 1, f"schedd {reason}": 1}
    assert host.state("master", 900) == host.state("schedd", 900) == "up"


def test_6_8_on_windows():
    path = "D:\\Program Files\\condor/bin/condor_{}.exe".format
    text = log(
        f"{path('master')} was modified, restarting {path('master')}.\r",
        "Sent signal 15 to STARTD (pid 2204)\r",
        "The STARTD (pid 2204) exited with status 0\r",
        "All daemons are gone.  Restarting.\r",
        120,
        "** Condor (CONDOR_MASTER) STARTING UP\r",
        f'Started DaemonCore process "{path("startd")}", pid and pgroup = 3000\r',
        500,
        "The STARTD (pid 3000) died due to exception ACCESS_VIOLATION\r",
        f"restarting {path('startd')} in 10 seconds\r",
        510,
        f'Started DaemonCore process "{path("startd")}", pid and pgroup = 3100\r',
        header="6/2 %H:%M:%S ",
    )
    host = Host()
    host.feed("MasterLog", text)
    assert host.finish().restarts == {"master upgrade": 1, "startd upgrade": 1, "startd crash": 1}


def test_a_second_instance_of_a_binary_is_a_daemon_of_its_own():
    crash = ended("view_server", "exited with status 4", 901), due("collector"), 110, started("collector", 902)
    host = Host().scan(MasterLog=[started("collector"), started("collector", 901), 100, *crash])
    assert host.restarts == {"view_server crash": 1}


def test_a_job_banner_in_a_daemons_log_is_no_restart():
    assert (
        Host().scan(StartLog=[*banner("startd", touched=""), 500, *banner("starter")[:2], exiting("starter")]).restarts
        == {}
    )


def test_history_is_not_counted_but_is_evidence():
    host = Host()
    ending = ENDINGS["fatal error"]
    host.feed(
        "MasterLog",
        log(*master_log(ending), 200, ended("schedd", "exited with status 4"), 210, started("schedd")),
        T0 + 205,
    )
    assert host.finish().restarts == {"schedd crash": 1}
