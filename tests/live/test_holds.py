"""A hold is in the SchedLog and its reason in the ShadowLog. Served live, the two make one count with that reason."""

import json

import pytest

from tests.live.rig import NOISE

SLOT = "slot1@n07.example.net"
REASON = f"(7.0) (50): Job 7.0 going into Hold state (code 34,102): Error from {SLOT}: Job has gone over memory limit."
HOLD = "(pid:40) Putting job 7.0 on hold"


@pytest.fixture
def logs(rig):
    """The ShadowLog and the SchedLog, while the job runs."""
    shadow, schedd = rig.log("ShadowLog"), rig.log("SchedLog")
    rig.start()
    shadow.say(f"(7.0) (50): Request to run on {SLOT} <10.1.0.7:9618> was ACCEPTED")
    rig.wait(60)
    return shadow, schedd


def holds(rig):
    rig.settle()
    by_reason = {labels["reason"]: count for labels, count in rig.page().select("job_holds") if count}
    return by_reason, rig.value("job_failures", reason="held")


@pytest.mark.parametrize("between", ["nothing", "reading", "a kill", "reading and a kill", "saving and a kill"])
def test_a_hold_counts_once_with_the_reason_that_its_shadow_gave(rig, logs, between):
    shadow, schedd = logs
    saved = rig.checkpoint.read_bytes()
    if between.startswith("reading"):
        rig.block_saving()
    shadow.say(REASON)
    if between.startswith(("reading", "saving")):
        assert holds(rig) == ({}, 0)
    assert (rig.checkpoint.read_bytes() != saved) == between.startswith("saving")
    if between.endswith("kill"):
        rig.crash()
    rig.allow_saving()
    schedd.say(HOLD)
    if not rig.live:
        rig.start()
    assert holds(rig) == ({"memory": 1}, 1)
    rig.restart()
    assert holds(rig) == ({"memory": 1}, 1)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_hold_that_is_read_just_before_its_reason_waits_for_it(rig, logs, is_killed):
    shadow, schedd = logs
    schedd.say(HOLD)
    rig.turn()
    assert (rig.value("job_failures", reason="held"), rig.value("job_holds")) == (1, 0)
    shadow.say(REASON, ago=1)
    if is_killed:
        rig.restart()
    assert holds(rig) == ({"memory": 1}, 1)


@pytest.mark.parametrize("later", [0, 1])
def test_a_reason_that_is_the_last_line_is_not_taken_from_an_earlier_run(rig, logs, later):
    shadow, schedd = logs
    shadow.say(f"(7.0) (50): Error from {SLOT}: Cannot find/execute USER_JOB_WRAPPER file /opt/wrap")
    rig.wait(20)
    shadow.say(f"(7.0) (50): Request to run on {SLOT} <10.1.0.7:9618> was ACCEPTED")
    rig.wait(20)
    shadow.say(REASON, ago=later)
    schedd.say(HOLD)
    for _ in range(3):
        rig.turn()
    assert holds(rig) == ({"memory": 1}, 1)
    assert [n for name, n in rig.scanned(rig.folder).items() if "job_holds" in name and "memory" in name] == [1]


def test_a_block_that_ends_within_a_second_loses_no_reason(rig, logs):
    shadow, schedd = logs
    shadow.say(*[NOISE] * 20_000, REASON, NOISE)
    schedd.say(HOLD)
    assert holds(rig) == ({"memory": 1}, 1)
    assert [n for name, n in rig.scanned(rig.folder).items() if "job_holds" in name and "memory" in name] == [1]


def test_a_reason_is_forgotten_once_the_schedd_is_far_past_it(rig, logs):
    shadow, schedd = logs
    shadow.say(REASON)
    for wait, is_kept in ((100, True), (3600, False)):
        rig.wait(wait)
        schedd.say(f"(pid:40) Started shadow for job 8.0 on {SLOT} <10.1.0.7:9618> for carol, (shadow pid = 51)")
        rig.settle()
        assert (
            "gone over" in json.dumps(json.loads(rig.checkpoint.read_text())["state"]["hosts"][0]["ledger"])
        ) == is_kept
