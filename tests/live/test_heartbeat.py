import os
import sys
import time

import pytest

from tests.live.rig import HEARTBEAT, NOISE, banner, child_started


def ages(rig):
    return {labels["daemon"]: rig.clock() - beat for labels, beat in rig.page().select(HEARTBEAT)}


def test_a_frozen_daemon_falls_behind_the_idle_ones(rig):
    master, frozen = rig.log("MasterLog"), rig.log("CollectorLog")
    master.say(*banner("master"), child_started("collector"))
    frozen.say(*banner("collector"))
    rig.start()
    for _ in range(5):
        rig.clock.now += 59
        master.touch()
        rig.turn(1)
    assert ages(rig) == {"master": 1, "collector": 303}
    assert rig.value("daemon_up", daemon="collector") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="there the daemons move mtime")
def test_the_touch_is_a_chmod_that_leaves_mtime_alone(rig):
    rig.clock.now = time.time()
    log = rig.log()
    log.say(NOISE, ago=3600)
    os.utime(log.path, (rig.clock() - 3600,) * 2)
    rig.start()
    log.path.chmod(0o644)
    rig.clock.now = max(rig.clock(), time.time())  # The real clock stamps the change, however late it came.
    rig.turn()
    assert rig.value(HEARTBEAT) == log.path.stat().st_ctime


def test_it_goes_on_in_the_new_file_after_a_rotation(rig, log):
    rig.clock.now += 100
    log.rotate()
    rig.clock.now += 50
    log.say(NOISE, to=log.old)
    rig.turn()
    assert ages(rig) == {"startd": 51}


def test_shadows_and_starters_have_none(rig):
    for name in ("ShadowLog", "StarterLog.slot1", "SchedLog"):
        rig.log(name).say(NOISE)
    rig.start()
    assert set(ages(rig)) == {"schedd"}


def test_copies_have_none_but_are_counted(rig):
    log = rig.log()
    rig.configure(rig.source(copies=True))
    rig.start()
    log.fail(ago=3600)
    assert (rig.failures(), ages(rig), rig.value("exporter_clock_offset_seconds")) == (1, {}, 0)


class TestLeftOver:
    def test_a_daemon_that_the_present_master_never_started(self, rig):
        rig.log("NegotiatorLog").say(*banner("negotiator"))
        rig.clock.now += 300
        rig.log("MasterLog").say(*banner("master"), child_started("startd"))
        rig.log().say(*banner("startd"))
        rig.start()
        assert set(ages(rig)) == {"master", "startd"}
        assert rig.value("daemon_up", daemon="negotiator") == rig.value("daemon_failed") == 0

    def test_a_log_that_has_been_still_for_longer_than_a_master_would_wait(self, rig):
        left = rig.log("NegotiatorLog")
        left.say(*banner("negotiator"))
        rig.clock.now += 3 * 3600
        rig.log("MasterLog").say(NOISE)
        rig.start()
        assert set(ages(rig)) == {"master"}
        for expected in ({"master"}, {"master", "negotiator"}):  # One touch may be an admin's chmod.
            rig.clock.now += 60
            left.touch()
            rig.turn()
            assert set(ages(rig)) == expected

    def test_a_daemon_that_was_switched_off_is_down_not_hung(self, rig):
        master = rig.log("MasterLog")
        master.say(*banner("master"), child_started("startd"))
        rig.log().say(*banner("startd"))
        rig.start()
        master.say("Sent SIGTERM to STARTD (pid 100)", "The STARTD (pid 100) exited with status 0")
        rig.wait(600)
        assert rig.value("daemon_up", daemon="startd") == rig.value("daemon_failed", daemon="startd") == 0


class TestChmod:
    """A touch by the admin looks like one by the daemon, but has no rhythm."""

    def states(self, rig):
        return {name: each.state.value for name, each in rig.live.published[0].model.daemons.items()}

    def test_it_does_not_start_a_master_that_died_of_its_configuration(self, rig):
        master = rig.log("MasterLog")
        master.say(*banner("master"), "Got SIGHUP.  Re-reading config files.")
        rig.start()
        for _ in range(3):
            rig.wait(70)
            master.touch()
            rig.settle()
            (finding,) = rig.live.findings.report().findings
            assert finding.ongoing and "started again" not in finding.summary and rig.value("daemon_up") == 0

    def test_it_does_not_wake_a_silent_daemon_and_two_beats_do(self, rig):
        log = rig.log("StartLog")
        log.say(*banner("startd"))
        rig.start()
        for pause, state in [(300, "silent"), (1, "silent"), (400, "silent"), (60, "running")]:
            rig.wait(pause)
            log.touch()
            rig.settle()
            assert self.states(rig) == {"startd": state}

    def test_a_new_line_wakes_it_at_once(self, rig):
        log = rig.log("StartLog")
        log.say(*banner("startd"))
        rig.start()
        rig.wait(300)
        log.say(NOISE)
        rig.settle()
        assert self.states(rig) == {"startd": "running"}
