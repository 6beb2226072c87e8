"""Format 2 followed runs by their process, and knew no hold's reason.

The last release of that format wrote `v2-jobs` from the logs beside it. Three jobs were held by their shadows and three
by the schedd, and 7.3 to 7.7 still ran. `metrics.prom` has the series that it showed above 0.
"""

import json
import shutil

import pytest

from exporter.serve.format2 import convert_host
from exporter.serve.observation import diagnose_live
from tests.checkpoints.sample import HERE
from tests.live.rig import Rig
from tests.support import Page

SAMPLE = HERE / "v2-jobs"


@pytest.fixture
def rig(tmp_path):
    shutil.copytree(SAMPLE / "log", tmp_path / "log")
    rig = Rig(tmp_path)
    rig.state.mkdir()
    shutil.copy(SAMPLE / "checkpoint.json", rig.checkpoint)
    rig.clock.now = json.loads(rig.checkpoint.read_text())["state"]["saved_at"]
    for name in ("SchedLog", "ShadowLog"):
        rig.log(name)
    rig.start()
    yield rig
    rig.crash()


def test_every_count_is_kept_and_no_line_is_read_again(rig):
    shown, before = rig.page(), Page((SAMPLE / "metrics.prom").read_text())
    # That release blamed the worker, though the jobs had run on no other.
    assert {name for name, *rest in before.samples if (name, *rest) not in shown.samples} == {"finding", "finding_info"}
    assert (shown.total("job_failures", reason="held"), shown.total("claims")) == (6, 8)
    assert shown.total("exporter_checkpoint_errors") == shown.total("exporter_read_bytes") == 0


def test_the_holds_are_reported_with_their_reasons(rig):
    (finding,) = diagnose_live(rig.live.reading(), rig.clock()).as_json()["findings"]
    assert finding["cause"] == "jobs_held"
    assert all(
        words in finding["summary"] for words in ("6 jobs", "3 because the executable", "3 because a hold policy")
    )


def test_holds_take_no_reason_from_runs_that_are_not_as_many():
    (host,) = json.loads((SAMPLE / "checkpoint.json").read_text())["state"]["hosts"]
    del host["journal"]["episodes"][-1]
    facts = [each["first"]["fact"] for each in convert_host(host)["journal"]["episodes"]]
    assert [each["reason"] for each in facts if each["kind"] == "job_hold"] == ["other", "policy"]


def test_runs_that_were_open_end_once_and_with_their_reason(rig):
    rig.log("ShadowLog").say(
        "(7.3) (53): Job 7.3 terminated: exited with status 0",
        "(7.4) (54): Job 7.4 terminated: killed by signal 4",
        "(7.5) (55): Job 7.5 going into Hold state (code 34,102): Error from slot1@n07: Job has gone over memory limit.",
    )
    rig.log("SchedLog").say("(pid:40) Putting job 7.5 on hold")
    rig.settle()
    rig.restart()
    assert rig.value("job_exits", outcome="success") == rig.value("job_exits", outcome="signal") == 1
    assert rig.value("job_holds") == rig.value("job_holds", reason="memory") == 1
    assert (rig.value("job_failures", reason="held"), rig.value("exporter_checkpoint_errors")) == (7, 0)
    assert json.loads(rig.checkpoint.read_text())["version"] > 2
