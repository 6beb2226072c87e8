"""`serve` and the one-shot commands agree on every recording, whether its lines are counted or are history."""

import math
import os
import shutil

import pytest

from exporter.config.settings import Limits
from exporter.metrics.exposition import render
from exporter.metrics.series import Series
from exporter.scan.diagnosis import diagnose
from exporter.scan.logs import StoredLogs
from exporter.serve.observation import diagnose_live
from tests.classify.support import banner as dated_banner
from tests.diagnose.support import scanned_parts
from tests.live.rig import HEARTBEAT, SOCKET_ERROR
from tests.support import RECORDED, Page
from tests.tiers import sampled


def series_of(page, *, counters):
    kept = (
        each for each in page.samples if "host" in each[1] and each[0] not in (HEARTBEAT, "finding", "finding_info")
    )
    gauges = (
        "daemon_up",
        "daemon_failed",
        "daemon_start",
        "daemon_info",
        "daemon_mis",
        "collector_",
        "negotiation_cy",
    )
    return {
        (name, *sorted(labels.items())): value
        for name, labels, value in kept
        if counters or (name.startswith(gauges) and name != "collector_unreachable")
    }


def comparable(report):
    """The two read a host's logs in different orders, so of several like lines each may quote another."""
    keys = ("cause", "summary", "hosts", "first", "last", "ongoing", "symptoms", "next_steps")
    return [{key: finding[key] for key in keys} for finding in report.as_json()["findings"]]


@pytest.mark.parametrize("from_start", [False, True], ids=["history", "counted"])
@pytest.mark.parametrize("recording", sampled(RECORDED, every=7), ids=lambda path: path.name)
def test_a_first_start_shows_what_scan_and_diagnose_do(rig, recording, from_start):
    shutil.copytree(recording, rig.folder, dirs_exist_ok=True)
    settings = rig.configure(rig.source(copies=True), from_start=from_start)
    stored = StoredLogs(settings, rig.clock(), number_lines=True)
    report, series = diagnose(stored, -math.inf, math.inf), Series(stored.matchers.rules)
    parts = scanned_parts(stored, series)
    # The exporter starts a little earlier, so that what it holds is given out by the time of the last line.
    rig.clock.now = report.now - 100
    for path in rig.folder.rglob("*"):  # The checkout's time could happen to look like another zone.
        os.utime(path, (report.now, report.now))
    rig.start()
    while rig.clock.now < report.now:
        rig.turn(min(10, report.now - rig.clock.now))
    scanned = Page(render(series.metrics, parts))
    assert series_of(rig.page(), counters=from_start) == series_of(scanned, counters=from_start)
    assert from_start or rig.value("socket_errors") == rig.value("daemon_restarts") == 0
    assert comparable(diagnose_live(rig.live.reading(), report.now)) == comparable(report)
    ongoing = {finding.cause.id for finding in report.findings if finding.ongoing}
    assert {labels["cause"] for labels, _ in rig.page().select("finding")} == ongoing


def test_a_forked_workers_stack_dump_in_the_history_does_not_mark_the_daemon_failed(rig):
    log = rig.log("SchedLog")
    log.say(*dated_banner("schedd", 900))
    log.write(b"Caught signal 11: si_code=1, si_pid=0, si_uid=0, si_addr=0x0\n")
    log.write(b"Stack dump for process 977 at timestamp 1600000000 (9 frames)\n")
    rig.start()
    assert (rig.value("daemon_up"), rig.value("daemon_failed")) == (1, 0)


def test_a_limit_that_is_reached_shows_for_a_while(rig, caplog):
    rig.configure(limits=Limits(pending_processes=4))
    log = rig.log("ShadowLog")
    rig.start()
    log.say(*(f"(1.{pid}) ({pid}): {SOCKET_ERROR}" for pid in range(9)))
    rig.settle()
    assert (rig.problems(), rig.value("socket_errors")) == ({"limit": 1}, 9)
    assert rig.value("limit_overflows") > 0 and "limits.pending_processes" in caplog.text
    rig.wait(3600)
    assert rig.problems() == {}


def test_a_stray_log_beside_the_host_folders_is_named_once(rig, caplog):
    for name in ("SchedLog", "cm/MasterLog", "ep/MasterLog"):
        rig.log(name).fail()
    rig.start()
    rig.wait(10)
    assert {labels["host"] for labels, _ in rig.page().select("socket_errors")} >= {"cm", "ep"}
    assert caplog.text.count("SchedLog") == 1
