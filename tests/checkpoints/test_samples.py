"""Every released checkpoint format opens whole. sample.py makes a sample, and shows what is in it."""

import json
import shutil

import pytest

from exporter import jsonstate
from exporter.follow.checkpoint import VERSION
from exporter.serve.observation import diagnose_live
from exporter.serve.saver import Checkpoint
from tests.checkpoints.sample import HERE, REQUIRED, all_field_defaults
from tests.live.rig import FAILED_UPDATE, REFUSED_REQUEST, Rig, child_started, resealed
from tests.support import Page

PRESENT = HERE / f"v{VERSION}"


@pytest.fixture(params=range(1, VERSION + 1))
def sample(request):
    return HERE / f"v{request.param}"


@pytest.fixture
def rig(tmp_path, sample):
    """In another folder, with other inodes, at the moment of the save."""
    shutil.copytree(sample / "log", tmp_path / "log")
    rig = Rig(tmp_path)
    rig.state.mkdir()
    shutil.copy(sample / "checkpoint.json", rig.checkpoint)
    rig.clock.now = json.loads(rig.checkpoint.read_text())["state"]["saved_at"]
    for name in ("MasterLog", "StartLog", "SchedLog"):
        rig.log(name)
    yield rig
    rig.crash()


def test_counters_and_states_are_as_they_were(rig, sample):
    rig.open().turn()
    shown, before = rig.page(), Page((sample / "metrics.prom").read_text())
    assert [series for series in before.samples if series[2] and series not in shown.samples] == []
    assert shown.total("collector_unreachable") == shown.total("socket_errors", daemon="startd") == 2
    assert shown.total("daemon_restarts") == shown.total("daemon_failed") == shown.total("peer_failures") == 1
    assert shown.total("exporter_checkpoint_errors") == 0


def test_no_line_is_read_again(rig):
    rig.start()
    assert rig.value("exporter_read_bytes") == rig.value("exporter_lost_files") == 0


def test_what_was_half_seen_is_finished(rig):
    rig.log("MasterLog").say(*FAILED_UPDATE[1:], child_started("schedd", 41))
    rig.log("StartLog").say(REFUSED_REQUEST[1])
    rig.start()
    assert rig.failures(daemon="master") == rig.failures(daemon="master", reason="refused") == 1
    assert rig.value("claim_failures", daemon="startd") == rig.value("claim_failures", stage="request") - 1 == 1
    assert rig.value("daemon_restarts", daemon="schedd", reason="crash") == 1


def test_the_journal_is_kept(rig):
    rig.start()
    journal = rig.live.published[0].state.journal
    assert {outage.daemon for outage in journal.outages} == {"startd", "schedd"}
    assert any(episode.fact.kind == "collector_failure" for episode in journal.episodes)


def test_the_findings_are_those_of_the_logs(rig):
    rig.open().turn()
    found = diagnose_live(rig.live.reading(), rig.clock()).as_json()["findings"]
    crashes = [each["summary"] for each in found if each["cause"] == "daemon_crashed"]
    assert len(crashes) == 2 and all("from signal 11" in summary for summary in crashes)
    assert any("head.example.net: 3 attempts were refused" in each["summary"] for each in found)


def test_an_unknown_kind_stops_nothing_and_its_counter_is_kept(rig, caplog):
    text = rig.checkpoint.read_text().replace('"kind": "stop"', '"kind": "teleported"')
    saved = json.loads(text.replace('"kind": "claim_failure"', '"kind": "teleported"'))
    saved["state"]["hosts"][0]["ledger"]["counts"]["teleported startd far"] = 3
    rig.checkpoint.write_text(resealed(saved))
    rig.start()
    rig.log("StartLog").fail()
    rig.settle()
    assert (rig.value("collector_unreachable"), rig.value("exporter_healthy"), rig.problems()) == (3, 1, {})
    assert diagnose_live(rig.live.reading(), rig.clock()).findings
    assert '"teleported startd far":3' in rig.checkpoint.read_text()
    assert "does not know (teleported)" in caplog.text


def test_a_host_whose_state_does_not_fit_takes_no_other_with_it(rig, caplog):
    saved = json.loads(rig.checkpoint.read_text())
    saved["state"]["hosts"].append({"host": "odd", "installation": "condor", "logs": {"StartLog": {}}})
    rig.checkpoint.write_text(resealed(saved))
    rig.start()
    assert (rig.value("collector_unreachable"), rig.value("exporter_checkpoint_errors")) == (2, 1)
    assert "the saved state of odd cannot be read" in caplog.text
    assert '"odd"' in (rig.state / "checkpoint.damaged").read_text()


def test_the_fields_of_a_later_release_are_passed_over(rig):
    saved = json.loads(rig.checkpoint.read_text())
    host = saved["state"]["hosts"][0]
    host["later"] = host["ledger"]["later"] = host["logs"]["StartLog"]["cursors"][0]["later"] = {"x": [1]}
    rig.checkpoint.write_text(resealed(saved))
    rig.start()
    assert (rig.value("collector_unreachable"), rig.value("exporter_checkpoint_errors")) == (2, 0)


def test_nothing_of_the_present_format_is_dropped():
    state = json.loads((PRESENT / "checkpoint.json").read_text())["state"]
    assert json.loads(json.dumps(jsonstate.dump(jsonstate.load(Checkpoint, state)))) == state


def test_the_state_has_changed_only_by_new_fields_with_defaults():
    """Anything else needs a new VERSION, a conversion from the last one, and a new sample."""
    released, present = json.loads((PRESENT / "fields.json").read_text()), all_field_defaults()
    assert {path: present.get(path, "removed") for path in released} == released
    in_old_records = [path for path in present.keys() - released.keys() if _is_in_old_record(path, released)]
    assert [path for path in in_old_records if present[path] == REQUIRED] == []


def _is_in_old_record(path, released):
    record = path.rpartition(".")[0]
    return not record or record in released
