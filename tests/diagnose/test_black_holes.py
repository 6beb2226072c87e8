"""A black hole among users' own failures, other black holes, and runs that go well before and after."""

import random
from collections import defaultdict
from itertools import count

import pytest

from exporter.diagnose.runs.bursts import Burst, bursts
from exporter.model.tallies import FAILED, count_failure, count_run
from tests.diagnose.support import at, findings

QUICK = ("Create_Process succeeded, pid=7", "Process exited, pid=7, status=1")
GOOD = ("Create_Process succeeded, pid=7",)
NO_WRAPPER = ("Cannot find/execute USER_JOB_WRAPPER file /opt/wrap",)
NO_OUTPUT = (
    *GOOD,
    "DoUpload: (Condor error code 13, subcode 2) STARTER at 10.1.0.7 failed to send file(s) to <10.1.0.2:9618>: "
    "error reading from /out: (errno 2) No such file or directory",
)
ENDS_BADLY = "Job 1.0 terminated: exited with status 1"


class Pool:
    def __init__(self, folder):
        self.folder, self.runs, self.pids = folder, defaultdict(list), count(100)

    def run(self, worker, slot, times, lines):
        for second in times:
            pid = next(self.pids)
            said = [f"(pid:{pid}) {line}" for line in ('Submitting machine is "ap.example.org"', *lines)]
            self.runs[f"{worker}/StarterLog.slot1_{slot}"].append((second, said))

    def glide(self, number, times, *lines):
        accepted = f"Request to run on slot1@wn{number}.example.org <10.2.0.{number}:4000> was ACCEPTED"
        for second in times:
            pid = next(self.pids)
            self.runs["ap/ShadowLog"].append((second, [f"(1.0) ({pid}): {line}" for line in (accepted, *lines)]))

    def findings(self):
        logs = {
            name: [line for second, said in sorted(runs) for line in at(second, *said)]
            for name, runs in self.runs.items()
        }
        return findings(self.folder, logs)

    def verdicts(self):
        return sorted((each["cause"], each["hosts"][0].partition(".")[0], each["ongoing"]) for each in self.findings())


@pytest.fixture
def pool(tmp_path):
    return Pool(tmp_path)


def with_users_failures(pool, seed, until):
    chance = random.Random(seed)
    for worker in ("ep", "ep2"):
        for slot in range(8):
            for second in range(slot, until, 60):
                pool.run(worker, slot, [second], QUICK if chance.random() < 0.15 else GOOD)


@pytest.mark.parametrize("seed", range(3))
def test_users_failures_alone_are_no_finding(pool, seed):
    with_users_failures(pool, seed, 14400)
    assert pool.verdicts() == []


@pytest.mark.parametrize("lines", [QUICK, NO_WRAPPER])
def test_hours_of_users_failures_hide_no_black_hole(pool, lines):
    with_users_failures(pool, 1, 14400)
    for slot in range(8):
        pool.run("ep", slot, range(14400 + slot, 14700, 30), lines)
        pool.run("ep2", slot, range(14400 + slot, 14700, 60), GOOD)
    (finding,) = pool.findings()
    assert (finding["cause"], finding["hosts"][0], finding["ongoing"]) == ("black_hole", "ep", True)
    assert "80 of 80 runs" in finding["summary"] or "81 of 81 runs" in finding["summary"]


@pytest.mark.parametrize(("later", "ongoing"), [(range(0), True), (range(125, 300, 5), False)])
def test_good_runs_just_before_and_after_do_not_count_against_it(pool, later, ongoing):
    for slot in (1, 2):
        pool.run("ep", slot, [*range(90, 100), *later], GOOD)
        pool.run("ep", slot, range(100, 120, 5), QUICK)
    pool.run("ep2", 1, range(0, 300, 20), GOOD)
    assert pool.verdicts() == [("black_hole", "ep", ongoing)]


def test_one_claims_burst_is_the_users(pool):
    pool.run("ep", 1, range(100, 116, 2), QUICK)
    pool.run("ep", 1, [120], GOOD)
    pool.run("ep2", 1, range(0, 600, 20), GOOD)
    assert "black_hole" not in [cause for cause, _, _ in pool.verdicts()]


@pytest.mark.parametrize(("failing", "causes"), [(2, ["black_hole"] * 2), (6, ["jobs_held"])])
@pytest.mark.parametrize("by_starters", [True, False])
def test_workers_are_weighed_and_not_runs(pool, failing, causes, by_starters):
    for number in range(20):
        times = range(number, 600, 5 if number < failing else 200)
        if by_starters:
            pool.run(f"wn{number}", 1, times, QUICK if number < failing else GOOD)
        else:
            pool.glide(number, times, *[ENDS_BADLY] * (number < failing))
    assert [cause for cause, _, _ in pool.verdicts()] == causes


@pytest.mark.parametrize(("later", "ongoing"), [(range(0), True), (range(400, 900, 50), False)])
def test_the_access_point_sees_that_a_glidein_is_mended(pool, later, ongoing):
    pool.glide(1, range(100, 300, 10), ENDS_BADLY)
    pool.glide(1, later)
    pool.glide(2, range(0, 900, 30))
    assert pool.verdicts() == [("black_hole", "wn1", ongoing)]


def test_a_users_holds_are_not_put_down_to_it(pool):
    pool.run("ep", 1, range(0, 200, 10), NO_WRAPPER)
    pool.run("ep2", 1, range(0, 200, 50), NO_OUTPUT)
    pool.runs["ap/SchedLog"] = [(second + 1, [f"Putting job 2.{second} on hold"]) for second in range(0, 200, 50)]
    said = {each["cause"]: each["summary"] for each in pool.findings()}
    assert "on hold" not in said["black_hole"]
    assert "held 4 jobs on ap, because the job had not made an output file" in said["jobs_held"]


def test_a_workers_hold_policy_is_named(pool):
    pool.run("ep", 1, range(0, 200, 50), (*GOOD, "Hold all jobs"))
    pool.runs["ap/SchedLog"] = [(second + 1, [f"Putting job 2.{second} on hold"]) for second in range(0, 200, 50)]
    (finding,) = pool.findings()
    assert "held 4 jobs on ap, because a hold policy" in finding["summary"]


def test_two_bursts_with_good_runs_between_are_two():
    runs, failed = dict.fromkeys(range(300), 1), dict.fromkeys([*range(10, 110), *range(200, 210)], 1)
    assert list(bursts(runs, failed, 0.75)) == [Burst(10, 109, 100, 100), Burst(200, 209, 10, 10)]


def test_failures_stay_with_their_runs_when_old_ones_are_counted_coarsely():
    tallies = {}
    for second in range(0, 6000, 3):
        count_run(tallies, "starter", second, 100)
        if second % 2:
            count_failure(tallies, "wrapper", second, 100)
    runs, failed = tallies["starter"], tallies[FAILED + "wrapper"]
    assert (sum(runs.values()), sum(failed.values()), len(runs) <= 100) == (2000, 1000, True)
    assert all(number <= runs[time] for time, number in failed.items())
