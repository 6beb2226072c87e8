"""Why a job waits."""

import pytest

from tests.jobs.support import RUNS, Host, jobs, text, told


@pytest.fixture
def ap(tmp_path):
    host = Host(tmp_path / "ap")
    host.schedd(0, *(f"job_transforms for 5.{each}: 1 considered, 0 applied (<none>)" for each in (0, 1)))
    return host


@pytest.fixture
def cm(tmp_path):
    return Host(tmp_path / "cm")


def reject(cm, second, why="no match found", job="5.0", access_point="ap"):
    address = f"<10.1.0.2:9618?alias={access_point}.example.net>"
    cm.write("NegotiatorLog", second, f"      Rejected {job} carol@example.net {address}: {why}")


def reasons(folder):
    return [job.get("waiting", {}).get("reason") for job in told(folder)["jobs"]]


def test_the_last_rejection_says_why_and_holds_for_the_cluster(ap, cm, tmp_path):
    reject(cm, 10)
    reject(cm, 70, "concurrency limit lic reached")
    ap.schedd(70, "Finished negotiating for carol in local pool: 0 matched, 1 rejected")
    job = jobs(tmp_path, "--job", "5.1")["5.1"]
    assert (job["state"], job["owner"]) == ("waiting", "carol")
    assert [job["waiting"][key] for key in ("reason", "text", "like")] == [
        "concurrency",
        "concurrency limit lic reached",
        "5.0",
    ]
    assert "2 jobs of carol, in cluster 5. A concurrency limit is reached." in text(tmp_path)


def test_a_job_that_no_line_names_gets_its_clusters_reason(ap, cm, tmp_path):
    reject(cm, 10)
    assert "A job of its cluster was turned down. No slot fits" in text(tmp_path, "--job", "5.7")


def test_a_rejection_from_before_a_run_does_not_explain_the_wait_after_it(ap, cm, tmp_path):
    reject(cm, 10)
    ap.start(70, "5.0")
    ap.evict(300, "5.0")
    assert reasons(tmp_path) == [None, "no_match"]


def test_a_rejection_is_about_one_access_point(ap, cm, tmp_path):
    Host(tmp_path / "ap2").schedd(0, "job_transforms for 5.0: 1 considered, 0 applied (<none>)")
    reject(cm, 10, access_point="ap2")
    found = told(tmp_path, "--job", "5.0")["jobs"]
    assert [(job["access_point"], "waiting" in job) for job in found] == [("ap", False), ("ap2", True)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Halting negotiation: no slots available to match (preemption disabled)", "pool_full"),
        ("  Negotiation with carol@example.net skipped because submitterCeiling remaining is 0", "ceiling"),
        ("  Negotiation with carol@example.net skipped because submitterCeiling remaining is 2147483647", "pool_full"),
        ("  Negotiation with dave@example.net skipped because submitterCeiling remaining is 0", "no_match"),
    ],
)
def test_a_later_cycle_that_names_no_job_has_the_last_word(ap, cm, tmp_path, line, reason):
    reject(cm, 10)
    cm.write("NegotiatorLog", 70, line)
    assert reasons(tmp_path) == [reason, reason]


def test_the_schedds_limit_explains_its_jobs(ap):
    ap.schedd(10, "Reached MAX_JOBS_RUNNING: no more can run")
    assert reasons(ap.folder) == ["max_jobs_running"] * 2


def test_the_summary_has_a_limit_even_if_no_job_is_named(tmp_path):
    Host(tmp_path).schedd(10, "Reached MAX_JOBS_RUNNING: no more can run")
    assert "The schedd runs as many jobs as it may" in text(tmp_path)
    assert [each["reason"] for each in told(tmp_path)["waits"]] == ["max_jobs_running"]


def test_the_managers_logs_alone_show_a_job_waiting_only_while_it_is_turned_down(cm):
    reject(cm, 0, job="4.0")
    reject(cm, 3000)
    cm.write(
        "NegotiatorLog", 3000, "      Matched 6.0 dave@example.net <10.1.0.2:9618> preempting none <10.1.0.7:9618>"
    )
    assert [job["state"] for job in jobs(cm.folder).values()] == ["unknown", "waiting", "unknown"]


def test_a_reason_to_wait_is_over_once_a_cycle_does_not_repeat_it_or_a_job_starts(ap, cm, tmp_path):
    started, finished = (f"---------- {what} Negotiation Cycle ----------" for what in ("Started", "Finished"))
    cm.write("NegotiatorLog", 10, started, "Halting negotiation: no slots available to match", finished)
    ap.schedd(10, "Finished negotiating for carol in local pool: 0 matched, 1 rejected")
    assert [each["reason"] for each in told(tmp_path)["waits"]] == ["pool_full", "not_matched"]
    cm.write("NegotiatorLog", 70, started, finished)
    ap.start(70, "5.0")
    assert told(tmp_path)["waits"] == []


def test_an_owner_whose_jobs_were_all_held_no_longer_waits():
    assert "alice" not in [each.get("owner") for each in told(RUNS / "holds")["waits"]]


def test_a_held_job_that_the_negotiator_sees_again_was_released(ap, cm, tmp_path):
    ap.schedd(5, "Job 5.0 put on hold: via condor_hold (by user carol)")
    reject(cm, 10)
    assert jobs(tmp_path)["5.0"]["state"] == "held"
    reject(cm, 300)
    assert jobs(tmp_path)["5.0"]["state"] == "waiting"
