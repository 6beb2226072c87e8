"""What a host says of its own collector and negotiator, as the alert rules get it."""

import pytest

from tests.live.rig import NOISE, Rig, banner, child_crashed, child_started

DOWN, SETTLING, IDLE = "manager_down_seconds", "manager_settling_seconds", "negotiator_idle_seconds"
CYCLE = "---------- Started Negotiation Cycle ----------", "---------- Finished Negotiation Cycle ----------"


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    yield rig
    rig.crash()


def started(rig, *daemons):
    logs = [rig.log(f"{daemon.title()}Log".replace("Startd", "Start").replace("Had", "HAD")) for daemon in daemons]
    for daemon, log in zip(daemons, logs, strict=True):
        log.say(*banner(daemon))
    rig.start()
    return logs


def goodbye(daemon):
    return f"**** condor_{daemon} (condor_{daemon.upper()}) pid 100 EXITING WITH STATUS 0"


def about(seconds):
    """Each turn of the rig takes a moment."""
    return pytest.approx(seconds, abs=15)


def live_on(rig, seconds, *logs):
    for _ in range(seconds // 50):
        rig.clock.now += 47
        for log in logs:
            log.touch()
        rig.settle()


def test_a_collector_settles_works_and_stops(rig):
    (collector,) = started(rig, "collector")
    assert (rig.value(DOWN), rig.value(SETTLING)) == (0, about(390))
    live_on(rig, 400, collector)
    assert (rig.value(DOWN), rig.value(SETTLING)) == (0, 0)
    collector.say(goodbye("collector"))
    rig.wait(100)
    assert rig.value(DOWN) == about(100)


def test_a_collector_on_a_worker_makes_no_manager(rig):
    started(rig, "collector", "startd")
    assert (rig.value(DOWN), rig.value(SETTLING), rig.value("host_has_vote")) == (None, None, 1)


def test_a_silence_counts_from_the_last_touch_and_goes_on_through_the_kill(rig):
    master, collector = started(rig, "master", "collector")
    live_on(rig, 150, master)
    assert (rig.value(DOWN), rig.value("daemon_silent_seconds")) == (0, None)
    live_on(rig, 150, master)
    assert rig.value(DOWN) == rig.value("daemon_silent_seconds", daemon="collector") == about(300)
    master.say(*child_crashed("collector"))
    rig.wait(20)
    assert (rig.value(DOWN), rig.value("daemon_silent_seconds")) == (about(320), None)
    collector.say(*banner("collector", 101))
    rig.wait(10)
    assert rig.value(DOWN) == 0


def test_a_host_that_falls_silent_loses_its_vote_and_rests(rig):
    started(rig, "master", "startd")
    rig.wait(200)
    assert (rig.value("host_has_vote"), rig.value("daemon_silent_seconds")) == (0, None)
    assert all(host.rest for host in rig.live.published)


def test_a_crash_loop_counts_from_its_first_crash_and_one_crash_is_none(rig):
    master, collector = started(rig, "master", "collector")
    master.say(child_started("collector"))
    live_on(rig, 100, master, collector)
    shown = []
    for pid in range(100, 103):
        master.say(*child_crashed("collector", pid))
        rig.wait(27)
        master.say(child_started("collector", pid + 1))
        collector.say(*banner("collector", pid + 1))
        rig.wait(7)
        shown.append(rig.value(DOWN))
    assert shown == [0, about(80), about(120)]
    live_on(rig, 100, master, collector)
    assert rig.value(DOWN) == 0


def test_a_negotiator_is_idle_without_cycles_and_when_it_is_off(rig):
    def idle():
        return rig.value(IDLE, reason="off"), rig.value(IDLE, reason="no_cycle")

    (negotiator,) = started(rig, "negotiator")
    negotiator.say(*CYCLE)
    live_on(rig, 100, negotiator)
    assert idle() == (0, 0)
    live_on(rig, 200, negotiator)
    assert idle() == (0, about(300))
    negotiator.say(goodbye("negotiator"))
    rig.wait(100)
    assert idle() == (about(100), about(300))


@pytest.mark.parametrize(("beside", "standby", "idle"), [("had", 1, None), ("master", None, 2 * 86400)])
def test_a_host_whose_negotiator_is_off_for_good_rests(rig, beside, standby, idle):
    other, negotiator = started(rig, beside, "negotiator")
    negotiator.say(goodbye("negotiator"))
    rig.wait(2 * 86400 + 600)
    other.say(NOISE)
    rig.wait(10)
    rig.wait(10)
    assert (rig.value("negotiator_is_standby"), rig.value(IDLE, reason="off")) == (standby, idle)
    assert all(host.rest for host in rig.live.published)


def test_a_host_whose_daemons_all_fall_silent_has_vanished_and_after_a_day_is_given_up(rig):
    master, startd = started(rig, "master", "startd")
    live_on(rig, 100, master, startd)
    assert (rig.value("daemon_state"), rig.value("daemon_down_timestamp_seconds")) == (None, 0)
    killed = rig.clock()
    rig.wait(190)
    assert (rig.value("daemon_up"), rig.value("daemon_failed"), rig.value("daemon_state", state="vanished")) == (
        0,
        2,
        2,
    )
    assert rig.value("daemon_down_timestamp_seconds", daemon="startd") == about(killed)
    assert rig.value("finding", cause="daemon_crashed") == 1
    rig.turn(86400)
    rig.settle()
    assert (rig.value("daemon_failed"), rig.value("daemon_down_timestamp_seconds")) == (0, None)


def test_daemons_that_are_killed_together_never_pass_for_hung(rig):
    master, startd = started(rig, "master", "startd")
    live_on(rig, 100, master, startd)
    live_on(rig, 50, master)  # Each touches its log at its own moment.
    rig.wait(140)
    assert (rig.value("daemon_failed"), rig.value("finding", cause="daemon_crashed")) == (2, 1)


@pytest.mark.parametrize("line", ["Got SIGTERM.", "ResMgr: This machine is about to enter hibernation"])
def test_a_machine_that_is_switched_off_before_its_daemons_exit_has_not_failed(rig, line):
    _, startd = started(rig, "master", "startd")
    startd.say(line)
    rig.wait(300)
    assert (rig.value("daemon_state", state="stopped"), rig.value("daemon_failed")) == (2, 0)
    assert not rig.value("daemon_down_timestamp_seconds") and not rig.value("finding")


def test_a_drain_and_a_stop_that_waits_are_shown_as_such(rig):
    (startd,) = started(rig, "startd")
    for line, state in (
        ("Initiating graceful draining.", "draining"),
        ("Got SIGTERM.", "stopping"),
        (goodbye("startd"), "stopped"),
    ):
        startd.say(line)
        rig.wait(10)
        assert rig.value("daemon_state", state=state) == rig.value("daemon_state") == 1
        assert (rig.value("daemon_up"), rig.value("daemon_failed")) == (state != "stopped", 0)


def test_the_touches_of_the_shadows_show_jobs_whose_start_or_end_was_not_read(rig):
    shadows = rig.log("ShadowLog")
    shadows.say(NOISE)
    (schedd,) = started(rig, "schedd")

    def wait(seconds, *alive):
        for _ in range(seconds // 50):
            schedd.say("Finished negotiating for bob in local pool: 0 matched, 3 rejected")
            live_on(rig, 50, *alive)

    wait(700, shadows)
    assert (rig.value("host_has_jobs"), rig.value("jobs_waiting_seconds")) == (1, None)
    shadows.say("(7.0) (900): Request to run on slot1@ep <10.1.2.3:9618> was ACCEPTED")
    wait(700)
    assert (rig.value("host_has_jobs"), rig.value("jobs_waiting_seconds") > 600) == (0, True)
