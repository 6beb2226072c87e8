"""Old failures must never look new, and new ones must never be taken for old."""

import shutil

import pytest

from tests.live.rig import FAILED_UPDATE, NOISE, REFUSED_REQUEST, banner, child_crashed, child_started


class TestFirstStart:
    def test_what_is_there_sets_the_gauges_but_is_not_counted(self, rig):
        log = rig.log()
        log.fail(ago=60)
        log.rotate()
        log.fail()
        rig.start()
        assert (rig.failures(), rig.value("collector_reachable")) == (0, 0)
        log.fail()
        assert rig.failures() == 1

    def test_from_start_counts_it_but_only_once(self, rig):
        log = rig.log()
        log.fail(ago=864000)
        log.rotate()
        log.fail()
        rig.configure(from_start=True)
        rig.start()
        assert rig.failures() == 2
        rig.restart()
        assert rig.failures() == 2

    def test_a_held_failure_or_restart_at_the_end_is_history_too(self, rig):
        rig.log("MasterLog").say(*banner("master"), child_started("startd"), *child_crashed("startd"), ago=20)
        rig.log().say(*banner("startd"), ago=20)
        rig.log().say(*banner("startd"), REFUSED_REQUEST[0])
        rig.start()
        rig.wait(60)
        assert rig.value("claim_failures") == rig.value("daemon_restarts") == 0

    def test_an_unfinished_last_line_counts_when_it_is_finished(self, rig):
        log = rig.log()
        lines = log.lines(*FAILED_UPDATE)
        log.write(lines[:30])
        rig.start()
        log.write(lines[30:])
        assert rig.failures() == 1

    def test_a_crash_in_the_middle_of_the_history(self, rig):
        log = rig.log()
        log.write(log.lines(*[NOISE] * 1000, *FAILED_UPDATE) * 100)
        rig.open().turn()
        assert not rig.live.ready
        rig.crash()
        log.fail()
        log.rotate()
        rig.start()
        assert rig.failures() == 1

    def test_history_stays_history_when_its_file_comes_again(self, rig, tmp_path):
        log = rig.log()
        log.fail(ago=120)
        shutil.copy(log.path, tmp_path / "backup")
        log.truncate()
        log.say(NOISE)
        rig.start()
        shutil.copy(tmp_path / "backup", log.old)
        assert rig.failures() == 0


class TestRestart:
    def test_what_was_written_meanwhile_counts_however_old(self, rig, log):
        rig.crash()
        log.fail(2)
        rig.clock.now += 7 * 86400
        rig.start()
        assert rig.failures() == 3

    def test_so_does_a_log_that_began_meanwhile(self, rig, log):
        rig.crash()
        other = rig.log("MasterLog")
        other.fail(ago=3600)
        other.fail()
        rig.clock.now += 86400
        rig.start()
        assert rig.failures(daemon="master") == 1

    def test_series_are_held_back_until_it_has_caught_up(self, rig, log):
        rig.block_saving()
        log.write(log.lines(NOISE) * 150_000)
        log.fail()
        assert rig.failures() == 2
        rig.crash()
        live = rig.open()
        assert rig.value("exporter_ready") == 0
        live.turn()
        assert (live.ready, rig.value("socket_errors")) == (False, None)
        assert rig.value("exporter_behind_bytes") > 0
        while not live.ready:
            assert rig.value("socket_errors") is None
            rig.turn(0.01)
        assert rig.value("socket_errors") == 2

    def test_a_log_that_grows_faster_than_it_is_read_does_not_keep_it_from_being_ready(self, rig, log):
        rig.crash()
        live, flood = rig.open(), log.lines(NOISE) * 80_000
        for _ in range(3):
            log.write(flood)
            rig.turn(0.01)
        assert live.ready
        assert rig.value("exporter_behind_bytes") > 0

    def test_an_outage_goes_on(self, rig, log):
        rig.log("MasterLog").say(*banner("master"), child_started("startd"), *child_crashed("startd"))
        rig.settle()
        log.rotate().unlink()
        rig.restart()
        assert rig.value("collector_reachable", daemon="startd") == 0
        assert rig.value("daemon_failed", daemon="startd") == 1


class TestFoundLater:
    @pytest.mark.parametrize("from_start", [False, True])
    def test_lines_over_ten_minutes_old_are_history(self, rig, from_start):
        rig.log("MasterLog")
        rig.configure(from_start=from_start)
        rig.start()
        log = rig.log()
        log.fail(4, ago=620)
        log.fail(ago=580)
        assert rig.failures() == 1

    def test_a_file_that_is_found_while_it_is_being_copied_in(self, rig, log):
        other = rig.log("MasterLog")
        for ago in (7200, 3600, 0):
            other.fail(ago=ago)
            rig.settle()
        assert rig.failures(daemon="master") == 1

    def test_an_old_rotated_file_sets_no_state_either(self, rig):
        log = rig.log()
        log.say(*banner("startd"))
        rig.start()
        log.fail(ago=7200, to=log.old)
        log.say("**** condor_startd (condor_STARTD) pid 9 EXITING WITH STATUS 4", ago=7200, to=log.old)
        assert (rig.failures(), rig.value("daemon_up")) == (0, 1)

    def test_an_old_file_in_the_place_of_the_log(self, rig, log):
        log.path.unlink()
        log.fail(5, ago=7200)
        assert rig.failures() == 1

    @pytest.mark.parametrize("name", ["StartLog.save", "before-the-restart"])
    def test_a_copy_of_a_known_log_is_all_history(self, rig, log, name):
        log.fail(9)
        copy = rig.log(name)
        assert rig.failures() == 10
        log.fail()
        copy.write(log.path.read_bytes()[:2000])
        assert rig.failures() == 11
        copy.write(log.path.read_bytes()[2000:])
        assert rig.failures() == 11

    @pytest.mark.parametrize("restart", [False, True])
    @pytest.mark.parametrize("name", ["StartLog.save", "before-the-restart"])
    def test_a_known_log_under_a_new_name_goes_on(self, rig, log, name, restart):
        log.fail()
        renamed = log.path.rename(rig.folder / name)
        log.fail(to=renamed)
        if restart:
            rig.restart()
        assert rig.failures(daemon="startd") == rig.failures() == 3
        log.fail(to=renamed)
        log.fail()
        assert (rig.failures(), rig.value("exporter_lost_files")) == (5, 0)

    def test_a_folder_that_did_not_exist_at_the_start(self, rig, logged):
        rig.folder.rmdir()
        rig.start()
        assert (rig.live.ready, rig.problems(), logged("waiting for the logs")) == (True, {"missing": 1}, 1)
        log = rig.log()
        log.fail(ago=3600)
        log.fail()
        assert (rig.failures(), rig.problems()) == (1, {})

    def test_a_name_that_says_nothing_is_judged_by_its_lines(self, rig, log):
        rig.log("execute.out").say(*banner("startd"), *FAILED_UPDATE)
        (rig.folder / "notes").write_text("Failed to start non-blocking update to <10.1.0.9:9618>.\n")
        assert (rig.failures(), rig.value("exporter_files_followed")) == (2, 2)

    def test_daemons_in_a_time_zone_far_behind_are_counted_and_reported(self, rig, logged):
        log = rig.log()
        log.say(NOISE, ago=6 * 3600)
        rig.start()
        for count, rotate in enumerate((log.rotate_reusing_inode, log.truncate, log.copy_and_truncate), 1):
            rotate()
            log.fail(ago=6 * 3600)
            assert rig.failures() == count
        assert (rig.value("exporter_clock_offset_seconds"), logged("--timezone")) == (-6 * 3600, 1)
