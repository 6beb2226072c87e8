"""A line that is read as it is written is of the present, whatever its stamp says."""

import pytest

from exporter.serve.stamps import StampCheck, stamps_ahead
from tests.live.rig import FAILED_UPDATE, NOISE, Rig, banner, child_started

HOUR = 3600


def outage(rig, behind, before, *, restart=False):
    """The gauges and the findings in a healthy time, an outage and after it. The first lines are `before` behind."""
    master, startd, seen = rig.log("MasterLog"), rig.log(), []

    def pass_minutes(count, *messages):
        for _ in range(count):
            rig.clock.now += 57
            master.touch()
            startd.say(*messages, ago=behind)
            rig.settle()
        if restart:
            rig.restart()
        gauges = {
            line.rpartition(" ")[0]: float(line.rpartition(" ")[2])
            for line in rig.live.page().decode().splitlines()
            if line.startswith("htcondor_log_") and "_exporter_" not in line and "_start_" not in line
        }
        seen.append((gauges, [(each.summary, each.ongoing) for each in rig.live.findings.report().findings]))

    master.say(*banner("master"), child_started("startd"), ago=before)
    startd.say(*banner("startd"), ago=before)
    rig.start()
    pass_minutes(4)
    pass_minutes(8, *FAILED_UPDATE)
    pass_minutes(14)
    rig.crash()
    return seen


@pytest.mark.parametrize(("was", "restart"), [("always so", True), ("right", False)])
@pytest.mark.parametrize("behind", [-6 * HOUR, 6 * HOUR, 600])
def test_an_outage_looks_as_with_right_stamps(tmp_path, behind, was, restart):
    right, wrong = Rig(tmp_path / "right"), Rig(tmp_path / "wrong")
    wrong.clock.now = right.clock.now
    expected = outage(right, 0, 0, restart=restart)
    assert [[ongoing for _, ongoing in findings] for _, findings in expected] == [[], [True], [False]]
    got = outage(wrong, behind, behind if was == "always so" else 0, restart=restart)
    assert got == expected


@pytest.mark.parametrize("jump", [-HOUR, HOUR])
def test_a_past_outage_stays_where_it_was_when_the_stamps_jump(rig, log, jump):
    """They do when only one of two zones changes to or from summer time."""
    log.fail(5)
    for ago in [0] * 12 + [jump] * 2:
        log.say(NOISE, ago=ago)
        rig.wait(57)
        if not ago:
            before = [(each.first, each.ongoing) for each in rig.live.findings.report().findings]
    assert [(each.first, each.ongoing) for each in rig.live.findings.report().findings] == before != []
    assert rig.value("collector_reachable") == 1


@pytest.mark.parametrize("has_other_log", [False, True])
@pytest.mark.parametrize("behind", [-6 * HOUR, 6 * HOUR])
def test_a_log_that_turns_up_has_its_new_lines_counted_and_not_its_old_ones(rig, behind, has_other_log):
    if has_other_log:
        rig.log("MasterLog").say(NOISE, ago=behind)
    rig.start()
    log = rig.log()
    log.fail(4, ago=behind + 700)
    log.fail(ago=behind)
    assert rig.failures() == 1
    log.fail(ago=behind)
    assert (rig.failures(), rig.value("collector_reachable")) == (2, 0)


@pytest.mark.parametrize("behind", [-6 * HOUR, 0, 6 * HOUR])
def test_copies_show_their_zone_too(rig, behind):
    rig.configure(rig.source(copies=True))
    log = rig.log()
    log.say(NOISE, ago=behind + 200)
    rig.start()
    rig.wait(300)
    log.fail(ago=behind + 100)
    assert (rig.failures(), rig.value("collector_reachable")) == (1, 0)
    rig.wait(400)
    assert rig.value("collector_reachable") == 1


def test_a_backlog_in_a_log_that_was_touched_whole_hours_later_is_of_the_past(rig, log):
    """On Windows a touch moves the file's time, and does so whole minutes after the daemon's start."""
    rig.crash()
    rig.clock.now += 60
    log.fail()
    rig.clock.now += 2 * HOUR
    log.touch()
    rig.start()
    assert (rig.failures(), rig.value("collector_reachable")) == (2, 1)
    assert rig.live.findings.report().warnings == []


def test_one_file_whose_time_lies_whole_hours_after_its_line_is_no_zone():
    guess = StampCheck(5000.0, -2 * HOUR, is_guess=True)
    assert (stamps_ahead([guess, guess], 0.0), stamps_ahead([guess, None], 0.0)) == (-2 * HOUR, 0.0)
