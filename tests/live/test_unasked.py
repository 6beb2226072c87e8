"""`serve` where HTCondor cannot be asked, as in a container."""

import pytest

from tests.live.rig import NOISE, banner, child_started


@pytest.fixture
def logs(rig):
    made = {"master": rig.log("MasterLog"), "collector": rig.log("CollectorLog")}
    for daemon, log in made.items():
        log.say(*banner(daemon))
    rig.configure(rig.source(learns_timers=True))
    rig.start()
    return made


def live(rig, minutes, touching, every):
    """The result is the daemons that were silent at any time."""
    silent = set()
    for minute in range(1, minutes + 1):
        rig.clock.now += 57
        for log in touching if minute % every == 0 else ():
            log.touch()
        rig.settle()
        silent |= {labels["daemon"] for labels, _ in rig.page().select("daemon_state")}
    return silent


def test_a_healthy_host_that_touches_every_ten_minutes_is_never_silent_and_a_frozen_daemon_is(rig, logs):
    assert live(rig, 40, logs.values(), every=10) == set()
    assert live(rig, 32, [logs["master"]], every=10) == {"collector"}


def test_two_touches_at_the_stock_pace_bring_the_stock_wait_which_outlasts_a_restart(rig, logs):
    assert live(rig, 2, logs.values(), every=1) == set()
    logs["master"].fail()  # A new count is saved at once.
    rig.settle()
    rig.restart()
    assert live(rig, 4, [], every=1) == {"master", "collector"}


def test_a_daemon_that_is_too_busy_to_show_its_pace_has_that_of_the_others(rig, logs):
    for _ in range(3):
        live(rig, 1, [logs["master"]], every=1)
        logs["collector"].say(NOISE)
    assert live(rig, 4, [logs["master"]], every=1) == {"collector"}


def test_a_regular_chmod_does_not_revive_a_dead_daemon(rig, logs):
    live(rig, 3, logs.values(), every=1)
    live(rig, 44, logs.values(), every=10)
    assert rig.value("daemon_up", daemon="collector") == 0


def test_a_running_daemon_without_a_log_is_a_problem_until_the_log_is_there(rig, logs):
    logs["master"].say(child_started("startd"))
    rig.wait(10)
    assert rig.problems() == {}
    rig.wait(60)
    assert rig.problems() == {"missing": 1}
    rig.log().say(*banner("startd"))
    rig.settle()
    assert rig.problems() == {}


@pytest.mark.parametrize(("later", "minutes_to_learn"), [(30, 0), (57, 20)])
def test_one_chmod_soon_after_a_slow_touch_does_not_set_the_pace_for_good(rig, logs, later, minutes_to_learn):
    live(rig, 10, logs.values(), every=10)
    rig.clock.now += later
    for log in logs.values():
        log.touch()
    rig.settle()
    live(rig, minutes_to_learn, logs.values(), every=10)
    assert live(rig, 40, logs.values(), every=10) == set()


def test_stamps_that_can_no_longer_be_read_are_a_problem(rig, logs):
    """Dates with the day first pass for HTCondor's own until the 13th."""
    for expected in ({}, {"no_header": 1}):
        logs["collector"].write(f"13/02/28 00:01:00 {NOISE}\n".encode())
        rig.settle()
        assert rig.problems() == expected
        rig.wait(100)
    logs["collector"].say(NOISE)
    rig.settle()
    assert rig.problems() == {}
