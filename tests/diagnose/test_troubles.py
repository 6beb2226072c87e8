"""The recordings of jobs, settings, matchmaking and security, on HTCondor 23.9 and 25.14, against their expect.json."""

import json
import shutil

import pytest

from tests.diagnose.support import assert_counts, report
from tests.support import TROUBLES

EXPECTED = {path.parent.name: json.loads(path.read_text()) for path in sorted(TROUBLES.glob("*/expect.json"))}
BLACK_HOLES = [name for name, expected in EXPECTED.items() if expected.get("causes") == ["black_hole"]]
USERS_FAULTS = [name for name, expected in EXPECTED.items() if "black_hole" in expected.get("never", ())]


def alone(name, host, tmp_path):
    shutil.copytree(TROUBLES / name / host, tmp_path / host / host)
    return report(tmp_path / host).as_json()["findings"]


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_cause_and_blame(name):
    expected, found = EXPECTED[name], report(TROUBLES / name)
    assert_counts(TROUBLES / name, expected["counts"])
    printed = found.as_json()
    causes = [finding["cause"] for finding in printed["findings"]]
    assert not set(causes) & set(expected.get("never", ()))
    if "causes" in expected:
        assert causes[0] in expected["causes"] if expected["causes"] else (causes, printed["other_errors"]) == ([], [])
    if "blames" in expected:
        assert printed["findings"][0]["hosts"][0] == expected["blames"]
    quotes = [*(line for finding in printed["findings"] for line in finding["evidence"]), *printed["other_errors"]]
    assert "shows" not in expected or any(expected["shows"] in quote["text"] for quote in quotes)


@pytest.mark.parametrize("name", BLACK_HOLES)
def test_a_workers_own_logs_blame_it_only_for_what_no_job_can_cause(name, tmp_path):
    bad = EXPECTED[name]["blames"]
    is_own_fault = name.startswith(("execute-", "wrapper-not", "black-hole-and"))  # Any other needs a comparison.
    assert alone(name, bad, tmp_path)[0]["cause"] in (["black_hole"] if is_own_fault else ["runs_failing", "jobs_held"])
    of_the_good = [each["cause"] for each in alone(name, {"ep": "ep2", "ep2": "ep"}[bad], tmp_path)]
    assert of_the_good == (["jobs_held"] if "user-holds" in name else [])


@pytest.mark.parametrize("name", BLACK_HOLES)
def test_the_access_point_alone_names_the_black_hole(name, tmp_path):
    first = alone(name, "ap", tmp_path)[0]
    worker = f"{EXPECTED[name]['blames']}.example.org"
    assert (first["cause"], first["hosts"][0]) == ("black_hole", worker)
    assert f"condor_drain -graceful {worker}" in first["next_steps"][0]


@pytest.mark.parametrize(
    "name", [*USERS_FAULTS, *(name for name, each in EXPECTED.items() if each.get("causes") == [])]
)
def test_the_access_point_alone_blames_no_good_worker(name, tmp_path):
    assert "black_hole" not in [finding["cause"] for finding in alone(name, "ap", tmp_path)]


@pytest.mark.parametrize("name", ["healthy-cold-start-23", "healthy-cold-start-25"])
def test_a_claim_shows_the_access_point_alone_that_it_only_lost_the_race_at_start(name, tmp_path):
    assert alone(name, "ap", tmp_path) == []


def test_runs_that_break_on_a_worker_without_storage_are_no_finding_of_their_own():
    assert [each.cause.id for each in report(TROUBLES / "log-read-only-25").findings] == ["host_resources"]


@pytest.mark.parametrize("name", ["jobs-exit-1-23", "jobs-exit-1-25"])
def test_one_worker_alone_says_what_is_in_doubt(name, tmp_path):
    (finding,) = alone(name, "ep", tmp_path)
    assert "it may be the jobs that are broken" in finding["summary"]
