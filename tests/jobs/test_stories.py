"""The turns that a job's life can take, on written logs."""

import pytest

from exporter.classify.matcher import Matchers
from exporter.classify.rulebook import built_in_rules, story_rules
from exporter.classify.samples import sample_faults
from exporter.jobs.steps import What
from exporter.parse.header import Dialect
from tests.jobs.support import RUNS, Host, ends, jobs, slot, text, told
from tests.oneshot.support import call


@pytest.fixture
def ap(tmp_path):
    return Host(tmp_path / "ap")


def test_the_rules_of_stories_reach_their_samples_and_hide_no_others():
    matchers = Matchers(stories=True)
    rules = (*story_rules(), *built_in_rules())
    assert [fault for rule in rules for fault in sample_faults(rule, matchers, Dialect())] == []
    assert all(getattr(What, rule.fact.what.upper()) == rule.fact.what for rule in story_rules())
    assert not {rule.id for rule in story_rules()} & {rule.id for rule in Matchers().rules}


def recycle(ap, second, job):
    ap.schedd(
        second, f"match ({slot('n07')} for dave) switching to job {job}", f"Shadow pid 700 switching to job {job}."
    )
    ap.shadow(second, job, f"Request to run on {slot('n07')} was ACCEPTED")


def test_a_recycled_shadow_has_a_run_of_each_job(ap):
    ap.start(0, "5.0", owner="dave")
    ap.exit(9, "5.0")
    recycle(ap, 9, "6.0")
    ap.exit(9, "6.0", 3)
    recycle(ap, 9, "6.1")
    found = jobs(ap.folder)
    assert [ends(job) for job in found.values()] == [
        [("n07", "exited", 0)],
        [("n07", "exited", 3)],
        [("n07", "running")],
    ]
    assert {job["owner"] for job in found.values()} == {"dave"}


def test_without_the_shadow_log_a_run_has_no_status(ap):
    recycle(ap, 0, "6.0")
    ap.exit(9, "6.0", 3)
    ap.schedd(10, "Shadow pid 700 for job 6.0 exited with status 100")
    (ap.folder / "ShadowLog").unlink()
    assert ends(jobs(ap.folder)["6.0"]) == [("n07", "exited")]
    assert "`condor_history 6.0 -af ExitCode ExitSignal`" in text(ap.folder, "--job", "6.0")


def test_several_runs_within_one_second(ap):
    for pid, worker in enumerate(("n01", "n02"), 700):
        ap.start(0, "5.0", worker, pid=pid)
        ap.evict(0, "5.0", worker, pid=pid)
    ap.start(0, "5.0", "n03", pid=702)
    ap.exit(0, "5.0", pid=702)
    assert ends(jobs(ap.folder)["5.0"]) == [("n01", "evicted"), ("n02", "evicted"), ("n03", "exited", 0)]


def test_a_run_whose_beginning_was_rotated_away(ap):
    ap.exit(0, "5.0", 2)
    ap.schedd(0, f"Match record ({slot('n07')} for carol, 5.0) deleted")
    job = jobs(ap.folder)["5.0"]
    assert (job["owner"], ends(job), "first" in job["runs"][0]) == ("carol", [("n07", "exited", 2)], False)


def test_a_reconnect_continues_the_run(ap):
    ap.start(0, "5.0")
    ap.shadow(
        3, "5.0", "Can no longer talk to condor_starter <10.1.0.7:9618>", "Trying to reconnect to disconnected job"
    )
    ap.shadow(40, "5.0", "Reconnect SUCCESS: connection re-established")
    assert ends(jobs(ap.folder)["5.0"]) == [("n07", "running")]


@pytest.mark.parametrize(
    ("says", "expected"),
    [
        (["Reconnect SUCCESS: connection re-established"], [("n07", "running")]),
        (["Reconnect FAILED: Job not found at execution machine"], [("n07", "lost")]),
    ],
)
def test_after_a_restart_of_the_schedd_a_new_shadow_looks_for_the_run(ap, says, expected):
    ap.start(0, "5.0")
    ap.restart(60)
    ap.schedd(60, "Started shadow for job 5.0 on <10.1.0.7:9618> for carol, (shadow pid = 800)")
    ap.shadow(60, "5.0", "Trying to reconnect to disconnected job", *says, pid=800)
    assert ends(jobs(ap.folder)["5.0"]) == expected


def test_a_run_that_a_restarted_schedd_never_takes_up_is_lost(ap):
    ap.start(0, "5.0")
    ap.start(0, "5.1", pid=701)
    ap.restart(60)
    ap.start(90, "5.1", pid=801)
    ap.schedd(4000, "Received a superuser command")
    found = jobs(ap.folder)
    assert (ends(found["5.0"]), ends(found["5.1"])) == ([("n07", "lost")], [("n07", "lost"), ("n07", "running")])


def test_a_shadow_that_dies_is_known_by_its_pid(ap):
    ap.start(0, "5.0")
    ap.start(0, "5.1", pid=701)
    ap.schedd(30, "Shadow pid 701 died with signal 11 (Segmentation fault)")
    assert [ends(job) for job in jobs(ap.folder).values()] == [[("n07", "running")], [("n07", "lost")]]


def test_a_refused_claim_is_no_run(ap):
    ap.schedd(0, f"Started shadow for job 5.0 on {slot('n01')} for carol, (shadow pid = 699)")
    ap.shadow(0, "5.0", f"Request to run on {slot('n01')} was REFUSED", "Job 5.0 is being evicted from n01", pid=699)
    ap.schedd(0, "Shadow pid 699 for job 5.0 exited with status 108")
    ap.start(30, "5.0")
    job = jobs(ap.folder)["5.0"]
    assert ends(job) == [("n07", "running")]
    assert "REFUSED" in job["failed_starts"][0]["text"]


def remove(ap, second, job):
    ap.shadow(
        second, job, "Requesting graceful removal of job.", f"Job {job} is being evicted from slot1@n07.example.net"
    )
    ap.schedd(second + 1, f"Shadow pid 700 for job {job} exited with status 102")


def test_a_person_holds_a_running_job_and_releases_it(ap):
    ap.start(0, "5.0")
    ap.schedd(30, "Job 5.0 put on hold: too big (by user root)")
    remove(ap, 30, "5.0")
    job = jobs(ap.folder)["5.0"]
    assert (ends(job), job["hold"]["by"], job["owner"]) == ([("n07", "held")], "root", "carol")
    ap.schedd(90, "Job 5.0 released from hold: via condor_release (by user carol)")
    job = jobs(ap.folder)["5.0"]
    assert (job["state"], "hold" in job, len(job["earlier_holds"])) == ("waiting", False, 1)


def test_a_removed_job_that_runs_again_was_only_held(ap):
    ap.start(0, "5.0")
    remove(ap, 30, "5.0")
    assert jobs(ap.folder)["5.0"]["state"] == "removed"
    ap.start(90, "5.0", "n08")
    assert ends(jobs(ap.folder)["5.0"]) == [("n07", "held"), ("n08", "running")]


def test_a_hold_of_a_waiting_job_leaves_its_last_run_evicted(ap):
    ap.start(0, "5.0")
    ap.evict(300, "5.0")
    ap.schedd(320, "Job 5.0 put on hold: The system macro SYSTEM_PERIODIC_HOLD expression 'x' evaluated to TRUE")
    job = jobs(ap.folder)["5.0"]
    assert (ends(job), job["hold"]["reason"]) == ([("n07", "evicted")], "policy")


def test_each_hold_quotes_its_own_run(ap):
    for second, code, words in ((0, "13,2", "Transfer input files failure"), (50, "34,0", "over memory limit")):
        ap.start(second, "5.0")
        ap.shadow(second + 5, "5.0", f"Job 5.0 going into Hold state (code {code}): {words}")
        ap.schedd(second + 5, "Shadow pid 700 for job 5.0 exited with status 112", "Putting job 5.0 on hold")
    job = jobs(ap.folder)["5.0"]
    assert [(each["reason"], each["text"]) for each in (*job["earlier_holds"], job["hold"])] == [
        ("input", "Transfer input files failure"),
        ("memory", "over memory limit"),
    ]


def test_a_starter_that_never_names_its_job_is_joined_through_the_start_log(ap):
    worker = Host(ap.folder.with_name("n07"))
    for place, job in enumerate(("5.0", "5.1"), 1):
        ap.start(0, job, pid=700 + place)
        worker.write("StartLog", 0, f"slot1_{place}: Remote job ID is {job}")
        worker.write(f"StarterLog.slot1_{place}", 0, '(pid:31) Submitting machine is "ap.example.net"')
    worker.write("StarterLog.slot1_2", 0, "(pid:31) couldn't create dir /srv/execute/dir_31: Permission denied")
    for place, job in enumerate(("5.0", "5.1"), 1):
        ap.evict(1, job, pid=700 + place)
        ap.schedd(1, f"Putting job {job} on hold")
    assert [job["hold"]["reason"] for job in jobs(ap.folder.parent).values()] == ["other", "start"]


def test_two_access_points_with_the_same_ids(tmp_path):
    worker = Host(tmp_path / "n07")
    for place, (name, owner, why) in enumerate(
        (("ap1", "carol", "102 reason=memory"), ("ap2", "dave", "0 reason=late"))
    ):
        ap = Host(tmp_path / name)
        ap.start(0, "5.0", owner=owner)
        ap.evict(60, "5.0")
        ap.schedd(60, "Putting job 5.0 on hold")
        log = f"StarterLog.slot{2 - place}"
        worker.write(
            log, 0, f'Submitting machine is "{name}.example.net"', "Starting a VANILLA universe job with ID: 5.0"
        )
        worker.write(log, 60, f"Got vacate code=21 subcode={why}")
    found = told(tmp_path, "--job", "5.0")["jobs"]
    assert [(job["access_point"], job["owner"], job["hold"]["reason"], len(job["runs"])) for job in found] == [
        ("ap1", "carol", "memory", 1),
        ("ap2", "dave", "policy", 1),
    ]


def test_an_id_that_comes_again_after_the_queue_was_lost_is_another_job(ap):
    for second, owner in ((0, "carol"), (900, "dave")):
        ap.schedd(second, "job_transforms for 1.0: 1 considered, 0 applied (<none>)")
        ap.start(second, "1.0", owner=owner)
        ap.exit(second + 60, "1.0")
    assert [(job["owner"], len(job["runs"])) for job in told(ap.folder)["jobs"]] == [("carol", 1), ("dave", 1)]


def test_a_worker_is_mended_by_good_runs(ap):
    def verdict():
        (found,) = told(ap.folder, "--worker", "bad")["workers"]
        return found["verdict"], found["good_since"]

    def both_run(turn, status):
        for place, worker in enumerate(("bad", "good")):
            ap.start(100 * turn, f"5.{2 * turn + place}", worker, pid=700 + place)
        ap.exit(100 * turn + 20, f"5.{2 * turn}", status)
        ap.exit(100 * turn + 90, f"5.{2 * turn + 1}", pid=701)

    for turn in range(8):
        both_run(turn, 1)
    assert verdict() == ("failing", 0)
    assert "The worker bad.example.net is not safe" in text(ap.folder, "--worker", "bad")
    for turn in range(8, 12):
        both_run(turn, 0)
    assert verdict() == ("mended", 4)
    assert "It has had 4 good runs since." in text(ap.folder, "--worker", "bad")
    assert "nothing against good.example.net: 12 of 12 runs" in text(ap.folder, "--worker", "good")
    assert "no run on other, so they cannot tell" in text(ap.folder, "--worker", "other")


@pytest.mark.parametrize("flags", [[], ["--job", "5"], ["--format", "json"]])
def test_log_text_stays_text_and_loses_its_secrets(ap, flags):
    ap.start(0, "5.0", owner="carol\x1b[2J")
    ap.schedd(9, "Job 5.0 put on hold: \x1b]0;x\x07 <10.1.0.7:9618>#1600000000#3#0123456789abcdef0123456789abcdef")
    out = call("jobs", ap.folder, *flags).out
    assert "carol" in out
    assert "put on hold" in out
    assert not any(bad in out for bad in ("\x1b", "\x07", "\\u001b", "0123456789abcdef"))


def test_the_later_lines_of_a_holds_reason_tell_of_no_other_job(ap):
    ap.schedd(0, "Job 5.0 put on hold: first", "Shadow pid 1 for job 9.0 exited with status 100 (by user carol)")
    assert list(jobs(ap.folder)) == ["5.0"]


def test_a_job_without_a_line_is_left_to_condor_q(ap):
    ap.start(0, "5.0")
    assert "no line about job 7.1" in text(ap.folder, "--job", "7.1")
    assert "`condor_history 7.1`" in text(ap.folder, "--job", "7.1")


@pytest.mark.parametrize("flags", [["--job", "12.x"], ["--job", ""], ["--owner", " "], ["--format", "html"]])
def test_a_wrong_call_names_its_flag(ap, flags):
    done = call("jobs", ap.folder, *flags)
    assert (done.status, flags[0] in done.err) == (2, True)


def test_an_id_without_its_flag_gets_a_hint():
    assert "write --job 12.3" in call("jobs", "12.3").err


def test_the_schedds_log_alone_clears_no_worker():
    said = text(RUNS / "illegal-instruction" / "ap" / "SchedLog", "--worker", "ep2")
    assert "do not say how the runs on ep2.example.org ended" in said


@pytest.mark.parametrize("how", ["graceful", "fast"])
def test_a_removal_is_no_eviction_however_fast_it_is(tmp_path, how):
    host = Host(tmp_path)
    host.start(0, "5.0")
    host.shadow(5, "5.0", f"Requesting {how} removal of job.", "Job 5.0 is being evicted from slot1@n07.example.net")
    assert ends(jobs(tmp_path)["5.0"]) == [("n07", "removed")]
