"""`jobs` on the logs of real pools. Each runs.json is taken from HTCondor's own event log."""

import json
from pathlib import Path

import pytest

from tests.jobs.support import RUNS, ends, jobs, text, told
from tests.oneshot.support import call
from tests.support import RECORDINGS, TROUBLES

WITH_TRUTH = sorted(path.parent for path in RUNS.glob("*/runs.json"))
each_recording = pytest.mark.parametrize("folder", WITH_TRUTH, ids=lambda folder: folder.name)


def gist(job):
    return job.get("owner"), [
        [run.get(key) for key in ("worker", "end", "status", "signal")] for run in job.get("runs", [])
    ]


def check(folder, found):
    truth = json.loads((folder / "runs.json").read_text())
    assert {name: gist(found.get(name, {})) for name in truth} == {name: gist(job) for name, job in truth.items()}


@each_recording
@pytest.mark.parametrize("part", [".", "ap"])
def test_every_job_is_as_the_event_log_has_it(folder, part):
    check(folder, jobs(folder / part))


def test_logs_that_are_joined_on_standard_input_tell_the_same():
    folder = RUNS / "many-fates"
    check(folder, jobs("-", stdin=b"".join((folder / "ap" / log).read_bytes() for log in ("SchedLog", "ShadowLog"))))


def test_rotated_logs_tell_the_same(tmp_path):
    folder = RUNS / "many-fates"
    for log in ("SchedLog", "ShadowLog"):
        lines = (folder / "ap" / log).read_bytes().splitlines(keepends=True)
        (tmp_path / f"{log}.old").write_bytes(b"".join(lines[: len(lines) // 2]))
        (tmp_path / log).write_bytes(b"".join(lines[len(lines) // 2 :]))
    check(folder, jobs(tmp_path))


def test_each_quote_is_the_line_of_that_number_and_of_that_job():
    for name, job in jobs(RUNS / "many-fates").items():
        for quote in (quote for part in (*job["runs"], job.get("hold", {})) for quote in part.get("evidence", [])):
            assert Path(quote["file"]).read_text().splitlines()[quote["line"] - 1].rstrip() == quote["text"]
            assert name in quote["text"] or "StarterLog" in quote["file"]


def test_the_workers_logs_alone_give_the_runs_that_ended_by_themselves():
    found = jobs(RUNS / "many-fates" / "ep2")
    assert ends(found["5.0"]) == [("ep2", "exited", 7)]
    assert found["5.0"]["access_point"] == "ap.example.org"


def test_each_hold_gets_its_reason_from_whichever_log_has_it():
    found = jobs(RUNS / "holds")
    holds = {name: job["hold"] for name, job in found.items() if "hold" in job}
    assert len(holds) == 48
    assert {(name.partition(".")[0], hold["reason"]) for name, hold in holds.items()} == {
        ("1", "policy"),
        ("2", "input"),
        ("3", "memory"),
    }
    assert holds["1.7"]["text"] == "asks for more than any worker has"
    assert "in.dat: (errno 2) No such file or directory" in holds["2.1"]["text"]
    assert holds["3.2"]["text"] == "memory usage exceeded request_memory"
    assert holds["3.2"]["evidence"][0]["file"].endswith("StarterLog.slot1_3")


def test_a_reason_that_only_the_worker_logs_is_left_to_condor_q():
    assert "text" not in jobs(RUNS / "holds" / "ap", "--job", "3.0")["3.0"]["hold"]
    assert "`condor_q -hold 3.0` gives the hold's reason" in text(RUNS / "holds" / "ap", "--job", "3.0")


def test_the_summary_says_why_jobs_are_held_and_whose():
    summary = text(RUNS / "holds")
    assert "4 jobs of carol, in cluster 3: held because the job went over its memory limit (memory)." in summary
    assert "40 jobs of alice, in cluster 1: held because a hold policy" in summary


def test_since_leaves_out_earlier_holds():
    found = jobs(RUNS / "holds", "--since", "2026-12-31 11:30:00")
    assert [name for name, job in found.items() if "hold" in job] == ["2.0", "2.1", "2.2", "2.3"]


def test_until_shows_the_job_as_it_was_then():
    assert ends(jobs(RUNS / "many-fates", "--until", "2026-12-31 10:58:30")["1.0"]) == [("ep3", "running")]


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--job", "4"], ["4.0", "4.1"]),
        (["--job", "004.001"], ["4.1"]),
        (["--owner", "bob@example.org"], ["2.0", "2.1"]),
        (["--worker", "slot1_1@EP3.example.org"], ["1.0", "1.1"]),
        (["--worker", "ep", "--owner", "alice"], ["1.0"]),
    ],
)
def test_filters(flags, names):
    assert list(jobs(RUNS / "many-fates", *flags)) == names


@pytest.mark.parametrize(
    "name", ["illegal-instruction", "lacks-one-library", "bad-rollout", "crashing-jobs", "pinned-broken-jobs"]
)
def test_the_workers_at_fault_are_those_of_diagnose(name):
    findings = json.loads(call("diagnose", "--format", "json", RUNS / name).out)["findings"]
    blamed = {each["worker"] for each in told(RUNS / name)["workers"] if each["verdict"] not in ("clear", "unsure")}
    assert blamed == {worker for each in findings if each["cause"] == "black_hole" for worker in each["workers"]}


@pytest.mark.parametrize("version", ["23", "25"])
def test_dagman_and_the_local_universe(version):
    found = jobs(TROUBLES / f"healthy-checkpoints-and-dag-{version}")
    assert [(found[name]["runs"][0]["universe"], ends(found[name])) for name in ("2.0", "2.1", "3.0")] == [
        ("local", [("ap", "exited", 0)]),
        ("local", [("ap", "exited", 0)]),
        ("scheduler", [("ap", "exited", 0)]),
    ]
    assert "DAGManJobId == 3" in " ".join(found["3.0"]["next_steps"])


def test_a_run_goes_on_through_two_crashes_of_the_schedd():
    job = jobs(RECORDINGS / "schedd-crash")["1.0"]
    assert (ends(job), job["runs"][0]["reconnects"]) == ([("ep", "exited", 0)], 2)


def test_a_parallel_job_is_one_run_on_the_worker_that_its_error_names():
    job = jobs(RUNS / "written-parallel-job")["40.0"]
    assert (ends(job), job["hold"]["reason"]) == ([("bad", "held")], "start")


def test_a_shadow_that_cannot_load_is_no_run():
    job = jobs(RUNS / "written-shadows-cannot-load")["7.0"]
    assert (job["runs"], job["state"], len(job["failed_starts"])) == ([], "waiting", 1)


def test_a_verdict_has_the_reason_that_only_the_worker_logs():
    (found,) = told(TROUBLES / "wrapper-not-executable-25", "--worker", "ep2")["workers"]
    assert (found["verdict"], found["problem"]) == ("failing", "wrapper")
