"""Who is at fault for failed runs: small pools whose jobs and workers are broken in known ways, and their logs."""

import heapq
import random
from collections import defaultdict
from itertools import count

import pytest

from exporter.metrics.catalog import OF_HOSTS
from exporter.metrics.exposition import render
from exporter.metrics.series import Series
from tests.diagnose.support import EP, START, report, scanned_parts, stored, write
from tests.support import Page

WELL, NO_WRAPPER, NO_OUTPUT, SENT_BACK, RETRIED, STILL_RUNS = 0, "wrapper", "output", "back", "retried", None
NO_FILE = (
    "STARTER at 10.1.0.7 failed to send file(s) to <10.1.0.2:9618>: error reading from /out: (errno 2) No such file"
)


class Pool:
    """An end is an exit status, minus a signal, or one of the names above."""

    def __init__(self, folder):
        self.folder, self.logs, self.pids, self.procs = folder, defaultdict(list), count(100), defaultdict(count)

    def run(self, worker, cluster, began, seconds, end, *, slot=1, owner="alice", job=None):
        job, pid, ended = job or f"{cluster}.{next(self.procs[cluster])}", next(self.pids), began + seconds
        where = f"slot1_{slot}@{worker}.example.org <10.2.0.9:4000>"
        schedd = [(began, f"Started shadow for job {job} on {where} for {owner}, (shadow pid = {pid})")]
        shadow = [(began, f"Request to run on {where} was ACCEPTED")]
        starter = [(began, 'Submitting machine is "ap"'), (began, f"Starting a VANILLA universe job with ID: {job}")]
        if end == NO_WRAPPER:
            starter.append((ended, "Cannot find/execute USER_JOB_WRAPPER file /opt/wrap"))
        elif end != SENT_BACK:
            starter.append((began, "Create_Process succeeded, pid=7"))
        if isinstance(end, int):
            how = (
                (f"killed by signal {-end}", f"signal={-end}")
                if end < 0
                else (f"exited with status {end}", f"status={end}")
            )
            shadow.append((ended, f"Job {job} terminated: {how[0]}"))
            starter.append((ended, f"Process exited, pid=7, {how[1]}"))
        elif end == RETRIED:
            shadow.append((ended, f"Job {job} is being put back in the job queue: OnExitRemove is false"))
        elif end == NO_OUTPUT:
            shadow += [(ended, f"DoDownload: {NO_FILE}"), (ended, f"Job {job} is being evicted")]
            schedd.append((ended + 1, f"Putting job {job} on hold"))
        elif end:
            shadow.append((ended, f"Job {job} is being evicted"))
        if end is not STILL_RUNS:
            starter.append((ended, "**** condor_starter (condor_STARTER) pid 9 EXITING WITH STATUS 0"))
        self.logs["ap/SchedLog"] += schedd
        self.logs["ap/ShadowLog"] += [(time, f"({job}) ({pid}): {text}") for time, text in shadow]
        self.logs[f"{worker}/StarterLog.slot1_{slot}"] += [(time, f"(pid:{pid}) {text}") for time, text in starter]

    def runs(self, worker, cluster, times, seconds, end, **more):
        for began in times:
            self.run(worker, cluster, began, seconds, end, **more)

    def work(self, workers, slots, until, job):
        """Each slot takes its next job as soon as it is free. `job` gives the cluster, the length and the end."""
        free = [(slot % 3, f"n{worker}", slot) for worker in range(workers) for slot in range(slots)]
        heapq.heapify(free)
        while free[0][0] < until:
            time, worker, slot = heapq.heappop(free)
            cluster, seconds, end = job(worker, time)
            self.run(worker, cluster, time, seconds, end, slot=slot)
            heapq.heappush(free, (time + seconds + 1, worker, slot))

    def written(self, seen_from="ap", until=None):
        keep = {"ap": lambda name: name.startswith("ap/"), "workers": lambda name: not name.startswith("ap/")}
        logs = {name: lines for name, lines in self.logs.items() if keep.get(seen_from, bool)(name)}
        if until:
            logs = {name: [each for each in lines if each[0] <= until] for name, lines in logs.items()}
            logs["ap/SchedLog"].append((until, "TransferQueueManager stats: active up=0/100"))
        return write(self.folder / f"{seen_from}{until}", logs)

    def findings(self, seen_from="ap", until=None, **options):
        return report(self.written(seen_from, until), **options).as_json()["findings"]

    def blamed(self, seen_from="ap", until=None):
        found = self.findings(seen_from, until)
        return sorted(name.partition(".")[0] for each in found for name in each.get("workers", ()))

    def page(self, seen_from="ap", **flags):
        logs = stored(self.written(seen_from), **flags)
        return Page(render(OF_HOSTS, scanned_parts(logs, Series(logs.matchers.rules))))


@pytest.fixture
def pool(tmp_path):
    return Pool(tmp_path)


@pytest.mark.parametrize("seen_from", ["ap", "workers", "all"])
@pytest.mark.parametrize(("seconds", "end"), [(1, 1), (25, 1), (12, -4)])
def test_a_worker_that_fails_what_others_run_well(pool, seen_from, seconds, end):
    pool.work(4, 2, 200, lambda worker, _: (1, seconds, end) if worker == "n2" else (1, 30, WELL))
    (finding,) = pool.findings(seen_from)
    assert (finding["cause"], finding["workers"][0][:2], finding["ongoing"]) == ("black_hole", "n2", True)
    assert "of cluster 1 that were compared went well" in finding["summary"]


def test_a_rack_among_many_workers_is_one_finding(pool):
    bad = [f"n{number}" for number in range(30)]
    pool.work(400, 1, 200, lambda worker, _: (1, 5, 1) if worker in bad else (1, 60, WELL))
    (finding,) = pool.findings()
    assert sorted(finding["workers"]) == sorted(f"{name}.example.org" for name in bad)
    assert finding["summary"].startswith("On 30 workers")
    assert finding["hosts"][0] in finding["workers"]


@pytest.mark.parametrize("compared_from", [0, 3000])
def test_a_black_hole_outlives_the_clusters_that_it_failed_first(pool, monkeypatch, compared_from):
    """Until `compared_from` the jobs fail everywhere."""
    monkeypatch.setattr("exporter.model.runs.comparison._MAX_CLUSTERS", 16)
    pool.work(4, 1, 8000, lambda worker, time: (time // 100, 20, int(worker == "n2" or time < compared_from)))
    assert [labels["worker"] for labels, _ in pool.page().select("worker_failing")] == ["n2.example.org"]


def test_runs_that_outlast_the_failures_show_it_long_before_they_end(pool):
    pool.work(4, 2, 100, lambda worker, _: (1, 2, 127) if worker == "n0" else (1, 9000, WELL))
    assert (pool.blamed(until=10), pool.blamed(until=100)) == ([], ["n0"])


@pytest.mark.parametrize("share", [0.02, 0.15, 0.5, 0.9])
@pytest.mark.parametrize(("workers", "slots"), [(3, 2), (2, 64), (150, 1)])
def test_jobs_that_fail_by_chance_blame_nobody(pool, share, workers, slots):
    chance = random.Random(1)
    pool.work(
        workers, slots, 240, lambda *_: (1, 2, 1) if chance.random() < share else (1, chance.randint(30, 90), WELL)
    )
    assert pool.blamed() == []


@pytest.mark.parametrize("until", [330, 400, 600])
@pytest.mark.parametrize("mended_at", [360, 600])
def test_jobs_that_break_everywhere_at_one_moment_blame_nobody(pool, mended_at, until):
    chance = random.Random(2)
    pool.work(30, 2, 600, lambda _, time: (1, 4, 1) if 300 <= time < mended_at else (1, chance.randint(20, 200), WELL))
    assert pool.blamed(until=until) == []


def test_hours_of_users_failures_hide_no_black_hole(pool):
    chance = random.Random(3)

    def job(worker, time):
        return (1, 2, 1) if chance.random() < 0.15 or (worker == "n0" and time > 7200) else (1, 200, WELL)

    pool.work(4, 4, 7500, job)
    (finding,) = (each for each in pool.findings() if each["cause"] == "black_hole")
    assert (finding["workers"], finding["ongoing"]) == (["n0.example.org"], True)
    assert finding["first"] > "2025-03-10T13:50"


def test_broken_jobs_on_one_worker_blame_nobody_until_one_runs_well_elsewhere(pool):
    pool.runs("ep", 2, range(0, 60, 3), 1, 1)
    pool.runs("ep2", 1, range(0, 60, 10), 8, WELL, owner="bob")
    (finding,) = pool.findings()
    assert (finding["cause"], "workers" in finding) == ("runs_failing", False)
    assert "One run of cluster 2 on another worker would settle that" in finding["summary"]
    assert 'Machine != "ep.example.org"' in finding["next_steps"][1]
    pool.runs("ep2", 2, range(100, 160, 20), 15, WELL)
    assert pool.blamed() == ["ep"]


def test_a_worker_is_no_control_for_itself(pool):
    pool.runs("ep", 1, range(0, 200, 10), 8, WELL)
    pool.runs("ep", 1, range(200, 260, 3), 1, 1)
    assert pool.blamed() == []


def test_runs_that_went_well_only_earlier_leave_a_doubt(pool):
    pool.runs("ep2", 1, range(0, 200, 10), 8, WELL)
    pool.runs("ep", 1, range(300, 360, 3), 1, 1)
    (finding,) = pool.findings()
    assert finding["workers"] == ["ep.example.org"]
    assert "the jobs may have broken meanwhile" in finding["summary"]


@pytest.mark.parametrize(("elsewhere", "blamed"), [(WELL, ["ep"]), (1, [])])
def test_clusters_of_one_job_are_compared_with_their_owners_others(pool, elsewhere, blamed):
    for number in range(20):
        pool.run("ep", 100 + number, 4 * number, 2, 1)
        pool.run(f"n{number % 4}", 200 + number, 4 * number + 1, 2, elsewhere)
        pool.run("ep3", 300 + number, 4 * number, 2, WELL, owner="bob")
    assert pool.blamed() == blamed


def test_a_row_of_broken_jobs_on_the_one_free_slot_blames_nobody(pool):
    for worker in range(4):
        pool.runs(f"n{worker}", 1, range(100 + 400 * worker, 9000, 1800), 1790, WELL)
    pool.runs("n0", 1, range(3620, 3680, 3), 2, 1, slot=2)
    pool.run("n0", 1, 3681, 1800, WELL, slot=2)
    assert [pool.blamed(until=until) for until in (3700, 4500, 9000)] == [[]] * 3


@pytest.mark.parametrize(("owners", "blamed"), [(["bob"], []), (["bob", "carol"], ["gpu"])])
def test_one_user_who_submits_a_broken_job_again_and_again_blames_nobody(pool, owners, blamed):
    for number in range(12):
        pool.run("gpu", 10 + number, 200 * number, 3, 1, owner=owners[number % len(owners)])
    pool.runs("ep", 1, range(0, 2400, 100), 90, WELL)
    assert pool.blamed() == blamed


def test_a_pools_only_worker_that_fails_cluster_after_cluster_is_named_with_a_doubt(pool):
    for number in range(12):
        pool.run("ep", 10 + number, 200 * number, 3, 127)
    (finding,) = pool.findings()
    assert (finding["cause"], "they may all be broken" in finding["summary"]) == ("black_hole", True)


@pytest.mark.parametrize("others_begin", [0, 1500])
def test_a_worker_that_uses_up_a_dag_while_the_others_run_long_nodes(pool, others_begin):
    for number in range(1000):
        pool.run("ep", 100 + number, 2 * number, 1, 1)
    for number in range(6):
        pool.run(f"n{number}", 1 + number, others_begin + number / 10, 0, STILL_RUNS)
    assert pool.blamed() == ["ep"]


def test_a_worker_that_fails_half_its_runs_is_not_mended_by_luck(pool):
    ends = iter([1, 1, WELL, 1, WELL, 1, WELL, WELL] * 4 + [WELL] * 2)
    pool.work(4, 1, 21 * 34, lambda worker, _: (1, 20, next(ends) if worker == "n0" else WELL))
    (finding,) = pool.findings()
    assert (finding["ongoing"], "4 good runs since, too few to tell" in finding["summary"]) == (True, True)
    pool.runs("n0", 1, range(800, 900, 21), 20, WELL)
    assert [each["ongoing"] for each in pool.findings()] == [False]


@pytest.mark.parametrize("slot", ["slot1_1", "gpu2_1", "glidein_12_34", "slot1_1@glidein_12_34"])
def test_a_worker_is_the_machine_in_its_slots_name_and_no_namesake(pool, slot):
    pool.runs("ep", 1, range(0, 200, 10), 8, WELL)
    pool.logs["ep/StartLog"] = [(0, f"DaemonCore: command socket at {EP}")]
    pool.runs("far", 1, range(0, 60, 3), 1, 1)
    del pool.logs["far/StarterLog.slot1_1"]
    for lines in pool.logs.values():
        lines[:] = [(time, text.replace("slot1_1@far.example.org", f"{slot}@ep.example.net")) for time, text in lines]
    (finding,) = pool.findings("all")
    assert (finding["workers"], finding["hosts"]) == (["ep.example.net"], ["ep.example.net", "ap"])


@pytest.mark.parametrize(
    ("reason", "blamed"),
    [
        ("Failed to execute '/home/alice/solve': (errno=2: 'No such file or directory')", []),
        ("Singularity test failed:FATAL:   stat /srv/solve: no such file or directory", []),
        ('Error running docker job: exec: "solve": executable file not found in $PATH', []),
        ("Singularity test failed:FATAL:   Unable to handle docker://solver uri: not found", []),
        ("Singularity test failed:ERROR  : Failed to create user namespace", ["docker-01"]),
    ],
)
def test_only_a_runtime_that_does_not_work_is_the_workers_fault(pool, reason, blamed):
    for number in range(3):
        pool.run("docker-01", 1, 9 * number, 0, STILL_RUNS)
        said = f"Job 1.{number} going into Hold state (code 6,2): Error from slot1@docker-01.example.org: {reason}"
        pool.logs["ap/ShadowLog"].append((9 * number + 2, f"(1.{number}) ({100 + number}): {said}"))
    assert pool.blamed() == blamed


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("     singularity output was ERROR  : Failed to create user namespace", "the container runtime did not work"),
        ("     singularity output was FATAL:   stat /srv/solve: no such file", "the executable could not be run"),
        (
            "Evicting job because system is out of memory, even though the job is below requested memory: Usage is 20 "
            "Mb limit is 128",
            "the worker itself ran out of memory",
        ),
    ],
)
def test_a_starter_says_whose_fault_it_was(pool, line, problem):
    for number in range(8):
        pool.run("ep", 1, 9 * number, 2, SENT_BACK)
        pool.logs["ep/StarterLog.slot1_1"].append((9 * number + 1, f"(pid:{100 + number}) {line}"))
    (finding,) = pool.findings("workers")
    assert f"8 runs failed, because {problem}." in finding["summary"]


def hold_idle_jobs(pool):
    pool.logs["ap/SchedLog"] += [(280 + 5 * each, f"Job 9.{each} put on hold: too big") for each in range(40)]


@pytest.mark.parametrize(
    "beside",
    [
        hold_idle_jobs,
        lambda pool: pool.work(4, 2, 500, lambda *_: (7, 20, 1)),
        lambda pool: pool.work(4, 2, 500, lambda worker, _: (7, 20, int(worker == "n2"))),
        lambda pool: pool.runs("gpu", 7, range(0, 500, 5), 2, 1),
    ],
)
def test_jobs_that_end_in_order_do_not_hide_workers_that_are_lost(pool, beside):
    for number in range(30):
        pool.run(f"far{number}", 1, 0, 0, STILL_RUNS)
        said = "Reconnect FAILED: Job disconnected too long: JobLeaseDuration (40 seconds) expired"
        pool.logs["ap/ShadowLog"].append((400 + number, f"(1.{number}) ({100 + number}): {said}"))
    beside(pool)
    causes = [each["cause"] for each in pool.findings()]
    assert (len(causes), causes.count("lease_expired")) == (2, 1)


def test_holds_do_not_hide_other_jobs_that_fail_everywhere(pool):
    pool.work(4, 2, 500, lambda *_: (7, 20, -11))
    hold_idle_jobs(pool)
    failed, held = sorted(pool.findings(), key=lambda each: each["summary"])
    assert (failed["summary"][:15], held["summary"][:21]) == ("192 runs failed", "HTCondor held 40 jobs")
    assert all("put on hold" in line["text"] for line in held["evidence"])
    assert "ExitBySignal" in failed["next_steps"][0]


def test_a_jobs_own_hold_reason_names_no_worker(pool):
    said = "going into Hold state (code 3,0): Error from slot1@private-words: USER_JOB_WRAPPER"
    pool.logs["ap/ShadowLog"] = [(each, f"(1.{each}) ({100 + each}): Job 1.{each} {said}") for each in range(4)]
    (finding,) = pool.findings()
    assert "private-words" not in finding["summary"] + str(finding["hosts"]) + pool.page().text


def test_a_cluster_that_fails_everywhere_is_not_said_to_run_well(pool):
    pool.work(4, 2, 200, lambda worker, _: (1, 9, -4) if worker == "n2" else (1, 30, WELL))
    for worker in range(4):
        pool.runs(f"n{worker}", 2, range(10 * ((worker + 2) % 4), 200, 3), 1, 1, slot=3, owner="bob")
    said = {each["cause"]: each["summary"] for each in pool.findings()}
    assert "runs of cluster 1 that were compared" in said["black_hole"]


def test_one_job_that_is_tried_again_and_again_blames_nobody(pool):
    pool.runs("ep", 1, range(0, 100, 4), 2, RETRIED, job="1.999")
    pool.runs("ep2", 1, range(0, 100, 10), 8, WELL)
    assert pool.findings() == []


def test_a_drain_that_sends_new_jobs_back_blames_nobody(pool):
    for slot in range(16):
        pool.run("ep", 1, 50, 3, SENT_BACK, slot=slot)
        pool.runs("ep2", 1, range(0, 200, 20), 15, WELL, slot=slot)
    assert pool.findings() == []


@pytest.mark.parametrize(
    ("good", "owner", "ongoing", "said"),
    [
        (0, "alice", True, "It takes jobs"),
        (1, "alice", True, "1 good run since, too few to tell"),
        (4, "alice", False, "4 good runs since."),
        (4, "bob", True, "Other jobs run well there"),
    ],
)
def test_a_mended_worker(pool, good, owner, ongoing, said):
    pool.runs("ep", 1, range(0, 60, 3), 1, 1)
    pool.runs("ep2", 1, range(0, 200, 10), 8, WELL)
    pool.runs("ep", 2, range(100, 100 + 10 * good, 10), 8, WELL, owner=owner)
    (finding,) = pool.findings()
    assert (finding["ongoing"], said in finding["summary"]) == (ongoing, True)
    assert pool.page().total("worker_failing", worker="ep.example.org") == (1 if ongoing else None)


def test_long_jobs_show_a_repair_before_they_end(pool):
    pool.runs("ep", 1, range(0, 60, 3), 1, 1)
    pool.runs("ep2", 1, range(0, 400, 10), 8, WELL)
    for slot in range(4):
        pool.run("ep", 1, 100, 0, STILL_RUNS, slot=slot)
    assert [each["ongoing"] for each in pool.findings()] == [False]


def test_a_fault_that_only_a_worker_can_have_needs_no_comparison(pool):
    pool.runs("ep", 1, range(0, 300, 3), 1, NO_WRAPPER)
    (finding,) = pool.findings("all")
    assert "100 of 100 runs failed, because the USER_JOB_WRAPPER" in finding["summary"]
    assert pool.page("workers").total("worker_failing", host="ep", worker="ep") == 1
    assert [each["cause"] for each in pool.findings()] == ["runs_failing"]


def test_a_users_holds_are_not_put_down_to_it(pool):
    pool.runs("ep", 1, range(0, 200, 10), 1, NO_WRAPPER)
    pool.runs("ep2", 2, range(0, 200, 50), 5, NO_OUTPUT)
    said = {each["cause"]: each["summary"] for each in pool.findings("all")}
    assert "on hold" not in said["black_hole"]
    assert "held 4 jobs on ap, because the job had not made an output file" in said["jobs_held"]
    assert pool.page().total("job_holds", reason="output") == 4


def test_holds_before_the_window_are_not_counted(pool):
    pool.logs["ap/SchedLog"] = [(second, f"Job 2.{second} put on hold: too big") for second in range(210)]
    (finding,) = pool.findings(since=START.timestamp() + 200)
    assert "held 10 jobs" in finding["summary"]


def test_owners_stay_out_of_findings_and_labels(pool):
    pool.work(3, 1, 100, lambda worker, _: (1, 2, 1) if worker == "n0" else (1, 10, WELL))
    assert pool.blamed() == ["n0"]
    assert "alice" not in str(pool.findings()) + pool.page().text
