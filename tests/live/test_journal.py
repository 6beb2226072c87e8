"""`serve` for daemons that log to syslog, against a real journald."""

import os
import subprocess
import time

import pytest

from tests.config.htcondor import defining, put
from tests.journald import Journald, wait_for
from tests.live.rig import FAILED_UPDATE, NOISE, banner, child_started
from tests.support import Served

LOST = "exporter_lost_files"


@pytest.fixture
def journald(rig, tmp_path, monkeypatch, request):
    made = Journald(tmp_path, monkeypatch, getattr(request, "param", ""))
    rig.configure(rig.source(syslog=frozenset({"master", "startd"})))
    yield made
    rig.crash()
    made.close()


@pytest.fixture
def process():
    with subprocess.Popen(["sleep", "600"]) as started:
        yield started
        started.kill()


def start(rig):
    """The journal's times are those of the real clock."""
    rig.crash()
    rig.clock.now = time.time()
    rig.open()
    rig.turn(after=0)
    until(rig, lambda: rig.live.ready)


def until(rig, condition):
    wait_for(lambda: rig.turn(after=0.25) is not None and condition(), "the exporter")


def counts(rig, failures):
    until(rig, lambda: (rig.value("collector_unreachable") or 0) >= failures)
    return rig.failures() == failures


def test_each_failure_counts_once_through_crashes_and_a_rotation_and_history_does_not(rig, journald):
    journald.say("startd", *banner("startd"), *FAILED_UPDATE * 2)
    start(rig)
    assert (rig.failures(), rig.value("daemon_up", daemon="startd"), rig.problems()) == (0, 1, {})
    journald.say("startd", *FAILED_UPDATE * 3, FAILED_UPDATE[0])
    until(rig, lambda: rig.value("collector_unreachable") >= 3)
    rig.crash()
    journald.say("startd", *FAILED_UPDATE * 1000)
    journald.rotate()
    journald.say("startd", *FAILED_UPDATE)
    start(rig)
    assert rig.value("collector_unreachable") >= 1003
    until(rig, lambda: rig.value("socket_errors") == 1005)
    start(rig)
    rig.settle()
    assert (rig.value("collector_unreachable"), rig.value("socket_errors"), rig.value(LOST)) == (1004, 1005, 0)


def test_a_resting_host_wakes_for_a_line_and_a_stranger_cannot_speak_for_a_daemon(rig, journald):
    journald.say("startd", NOISE)
    start(rig)
    until(rig, lambda: rig.live.published[0].rest)
    journald.say("startd", *FAILED_UPDATE * 5, user=4321)
    journald.say("schedd", *FAILED_UPDATE * 5)  # It is set to log to a file.
    journald.say("startd", *FAILED_UPDATE)
    assert counts(rig, 1)


def test_lines_that_were_vacuumed_unread_are_one_loss(rig, journald):
    journald.say("startd", NOISE)
    start(rig)
    rig.settle()
    rig.crash()
    journald.say("startd", *FAILED_UPDATE)
    journald.vacuum()
    start(rig)
    journald.say("startd", *FAILED_UPDATE * 2)
    assert counts(rig, 2)
    assert rig.value(LOST) == 1


@pytest.mark.parametrize("journald", ["RateLimitIntervalSec=1s\nRateLimitBurst=5"], indirect=True)
def test_lines_that_the_rate_limit_has_dropped_are_a_loss(rig, journald, process, tmp_path, caplog):
    journald.put_in_unit(process.pid, "condor.service", tmp_path)
    start(rig)

    def is_reported():
        journald.say("startd", *[NOISE] * 50, pid=process.pid)
        return rig.value(LOST)

    until(rig, is_reported)
    assert "LogRateLimitIntervalSec" in caplog.text


def test_a_journal_that_may_not_be_read_is_a_problem_until_it_may_and_nothing_is_lost(rig, journald, caplog):
    journald.read_as(4321)
    start(rig)
    assert rig.problems() == {"unreadable": 1}
    assert "systemd-journal" in caplog.text
    journald.say("startd", *FAILED_UPDATE)
    journald.read_as(0)
    assert counts(rig, 1)
    until(rig, lambda: not rig.problems())


def test_a_journal_without_htcondors_lines_is_a_problem(rig, journald):
    start(rig)
    assert rig.problems() == {"no_logs": 1}
    journald.say("master", *banner("master"), child_started("startd"))
    rig.clock.now += 90
    until(rig, lambda: rig.problems() == {"missing": 1})


def test_a_quiet_daemon_lives_as_long_as_its_process(rig, journald, process):
    journald.say("master", *banner("master"), pid=process.pid)
    start(rig)
    rig.wait(3600)
    assert rig.page().select("daemon_state") == []
    process.kill()
    process.wait()
    rig.wait(200)
    assert rig.value("daemon_up", daemon="master") == 0


def test_the_real_command_follows_the_journal_unasked_and_counts_exactly_through_kill_9(journald, tmp_path):
    (tmp_path / "own").mkdir()
    put(tmp_path / "bin/condor_config_val", defining(LOG=tmp_path / "own", LOG_TO_SYSLOG="true"))
    journald.say("startd", *banner("startd"))
    for total in (0, 400, 800):
        with Served(tmp_path / "work", "--from-start", env=os.environ) as served:
            served.ready()
            wait_for(lambda total=total: served.page().total("collector_unreachable") == total, "the count")
            journald.say("startd", *FAILED_UPDATE * 200)
            served.process.kill()
        journald.say("startd", *FAILED_UPDATE * 200)
