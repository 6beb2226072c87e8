"""An exception in one host's work affects that host alone, and costs no count."""

import json

import pytest

from exporter import jsonstate
from exporter.serve.host import LiveHost
from exporter.serve.observation import diagnose_live
from exporter.web.status import StatusPage
from tests.live.rig import HEARTBEAT, counters, fallen

STEPS = ["survey", "read", "_publish", "configure", "dump_record", "__init__"]


class Bug:
    """Makes a step of some hosts raise after it has done its work, which is the worst moment."""

    def __init__(self, monkeypatch, step, hosts=("a",)):
        self.active, self.raised = True, 0
        owner = jsonstate if step == "dump_record" else LiveHost
        real = getattr(owner, step)

        def failing(subject, *arguments, **options):
            result = real(subject, *arguments, **options)
            state = getattr(subject, "state", subject)
            if self.active and hasattr(state, "journal") and state.host in hosts:
                self.raised += 1
                raise RuntimeError("a secret line")
            return result

        monkeypatch.setattr(owner, step, failing)


@pytest.fixture
def logs(rig):
    logs = [rig.log(f"{host}/StartLog") for host in "ab"]
    rig.start()
    for log in logs:
        log.fail()
    assert rig.failures() == 2
    return logs


def saved_counts(rig, host):
    (state,) = (each for each in json.loads(rig.checkpoint.read_text())["state"]["hosts"] if each["host"] == host)
    return state["ledger"]["counts"]["collector_failure startd refused"]


@pytest.mark.parametrize("step", STEPS)
def test_only_that_host_is_affected_and_it_recovers_exactly(rig, logs, monkeypatch, caplog, step):
    bug, shown = Bug(monkeypatch, step), counters(rig.page().text)
    if step == "__init__":
        rig.crash()
        rig.open()
    for log in logs:
        log.fail(2)
    if step == "configure":
        rig.live.reload(rig.configure())
    rig.turn()
    for _ in range(0 if step == "configure" else 20):  # A retry builds the host with the new settings, and succeeds.
        rig.turn()
        assert not fallen(shown, counters(rig.page().text))
    assert (rig.problems(), rig.live.ready, rig.live.fault) == ({"failed": 1}, True, "")
    assert (rig.value("socket_errors", host="b"), saved_counts(rig, "b"), saved_counts(rig, "a")) == (3, 3, 1)
    assert rig.value("socket_errors", host="a") == (None if step == "__init__" else 1)
    assert (rig.value(HEARTBEAT, host="a"), bool(rig.value(HEARTBEAT, host="b"))) == (None, True)
    page = StatusPage(lambda: diagnose_live(rig.live.reading(), rig.clock())).render("", show_lines=False).decode()
    assert "reading a failed" in page and "a secret line" not in page
    bug.active = False
    rig.wait(60)
    assert (rig.failures(host="a"), rig.problems(), bool(rig.value(HEARTBEAT, host="a"))) == (3, {}, True)
    assert (sum(bool(record.exc_info) for record in caplog.records), rig.value("exporter_read_errors")) == (1, 1)


def test_the_tries_get_rarer_and_the_process_lives_on_for_the_others(rig, logs, monkeypatch):
    bug = Bug(monkeypatch, "read")
    logs[0].touch()
    for _ in range(200):
        rig.turn()
    assert (bug.raised, rig.live.fatal_fault) == (9, "")


def test_counts_that_the_disk_refused_do_not_fall(rig, logs, monkeypatch):
    rig.block_saving()
    for count in (2, 3):
        logs[0].fail()
        rig.turn()
        assert rig.value("socket_errors", host="a") == count
    bug = Bug(monkeypatch, "read")
    logs[0].truncate()
    rig.turn()
    bug.active = False
    assert (rig.failures(host="a"), rig.problems()) == (3, {})


@pytest.mark.parametrize("step", ["survey", "read", "dump_record", "__init__"])
def test_history_ends_at_the_first_start_although_the_host_failed_then(rig, monkeypatch, step):
    log, bug = rig.log("a/StartLog"), Bug(monkeypatch, step)
    rig.log("b/StartLog")
    log.fail(5, ago=30)
    rig.start()
    log.fail(2)
    rig.wait(3600)
    bug.active = False
    rig.wait(60)
    assert rig.failures(host="a") == 2


def test_a_failed_host_keeps_its_state_while_its_path_is_given_up(rig, logs, monkeypatch):
    bug = Bug(monkeypatch, "read")
    rig.turn()
    rig.live.reload(rig.configure(rig.source(logs[1].path.parent, host="b")))
    rig.settle()
    assert (rig.problems(), saved_counts(rig, "a")) == ({}, 1)
    bug.active = False
    rig.live.reload(rig.configure())
    assert rig.failures(host="a") == 1


def test_when_every_host_with_logs_keeps_failing_it_is_fatal(rig, logs, monkeypatch):
    Bug(monkeypatch, "read", hosts=("a", "b"))
    for log in logs:
        log.touch()
    rig.settle()
    assert (rig.value("exporter_healthy"), rig.live.fatal_fault) == (0, "")
    for _ in range(30):
        rig.turn()
    assert rig.live.fatal_fault == "the reading of every host keeps failing (RuntimeError on a)"
