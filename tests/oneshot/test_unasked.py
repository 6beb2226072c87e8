"""Gathered logs, about which HTCondor cannot be asked: their timers, their dates, and the logs that are missing."""

import json
import os
from datetime import UTC, datetime

import pytest

from tests.oneshot.support import call, refused_updates, scan, write

FEBRUARY_3, MARCH_2 = (datetime(2024, *day, 12, tzinfo=UTC).timestamp() for day in ((2, 3), (3, 2)))
START = "03/02/24 12:00:00 ** condor_master (CONDOR_MASTER) STARTING UP\n"
STARTD = '06/13/24 09:00:01 Started DaemonCore process "/usr/sbin/condor_startd", pid and pgroup = 7\n'


def report(*arguments):
    return json.loads(call("diagnose", *arguments, "--format", "json").out)


def failing(folder, minutes, until):
    log = "".join(refused_updates(2, minute, "06/13/24") for minute in minutes) + f"06/13/24 09:{until}:00 Idle\n"
    return write(folder, {"ep/StartLog": log})


@pytest.mark.parametrize(
    ("minutes", "until", "ongoing"),
    [
        ((0, 15, 30), 44, [True]),
        ((0, 15, 30), 47, [False]),
        ((0, 15), 29, [False, False]),  # One pause is no rhythm.
        ((0, 12, 30), 44, [False, False, False]),
        ((0, 5, 10, 25, 40), 54, [False, False, False]),  # Its updates have shown that they are not slow.
    ],
)
def test_failures_at_a_regular_slow_pace_are_one_outage(minutes, until, ongoing, tmp_path):
    assert [each["ongoing"] for each in report(failing(tmp_path, minutes, until))["findings"]] == ongoing


def test_the_gauges_follow_the_rhythm_unless_the_interval_is_given(tmp_path):
    logs = failing(tmp_path / "logs", (0, 15, 30), 44)
    page = scan(logs)
    assert (page.total("update_interval_seconds"), page.total("collector_cut_off_seconds")) == (900, 1801)
    write(tmp_path, {"ours.yaml": "update_interval: 300\ntimezone: UTC\n"})
    assert scan(logs, "--config", tmp_path / "ours.yaml").total("collector_cut_off_seconds") == 0


def test_a_burst_shortens_no_wait(tmp_path):
    assert scan(failing(tmp_path, range(7), 10)).total("collector_reachable") == 0


def test_a_negotiator_with_a_slow_timer_is_not_overdue(tmp_path):
    marks = ("Started", "Finished")
    log = "".join(
        f"06/13/24 09:{at:02}:00 ---------- {mark} Negotiation Cycle ----------\n"
        for at in (0, 10, 20)
        for mark in marks
    )
    write(tmp_path, {"NegotiatorLog": log, "CollectorLog": "06/13/24 09:29:00 Idle\n"})
    assert scan(tmp_path).total("negotiator_idle_seconds", reason="no_cycle") == 0


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"a/StartLog": "28/01/24 10:00:00 Idle\n"}, FEBRUARY_3),
        ({"a/StartLog": "02/28/24 10:00:00 Idle\n"}, MARCH_2),
        ({"a/StartLog": "02/02/24 10:00:00 Idle\n02/02/24 23:59:00 Idle\n03/02/24 00:10:00 Idle\n"}, FEBRUARY_3),
        ({"a/StartLog": "03/01/24 23:59:00 Idle\n03/02/24 00:10:00 Idle\n"}, MARCH_2),
        ({"a/StartLog": "03/02/24 12:00:01 ** Log last touched 2/3 11:59:00\n"}, FEBRUARY_3),
        ({"a/StartLog": "03/02/24 12:00:01 ** Log last touched 3/2 11:59:00\n"}, MARCH_2),
        ({"a/StartLog": "01/02/24 10:00:00 Idle\n02/02/24 09:00:00 Idle\n02/28/24 09:00:00 Idle\n"}, MARCH_2),
        ({"b/StartLog": "28/01/24 10:00:00 Idle\n"}, FEBRUARY_3),
    ],
)
def test_the_logs_settle_whether_the_day_comes_first(others, expected, tmp_path):
    write(tmp_path, {"a/MasterLog": START, **others})
    assert scan(tmp_path).total("daemon_start_time_seconds", daemon="master") == expected
    assert report(tmp_path)["read"]["notes"] == []


@pytest.mark.parametrize("time", [FEBRUARY_3, MARCH_2])
def test_a_file_that_has_kept_its_time_settles_it(time, tmp_path):
    os.utime(write(tmp_path, {"MasterLog": START}) / "MasterLog", (time + 3601, time + 3601))
    assert scan(tmp_path).total("daemon_start_time_seconds") == time


def test_otherwise_the_date_is_said_to_be_ambiguous(tmp_path):
    write(tmp_path, {"MasterLog": START})
    assert scan(tmp_path).total("daemon_start_time_seconds") == MARCH_2
    assert "03/02/24 is ambiguous" in report(tmp_path)["read"]["notes"][0]
    assert "03/02/24 is ambiguous" in call("check", tmp_path).out


def test_a_running_daemon_without_a_log_is_blindness(tmp_path):
    write(tmp_path, {"MasterLog": STARTD})
    checked = call("check", tmp_path)
    assert (checked.status, "STARTD_LOG" in checked.err) == (1, True)
    assert "the startd on" in report(tmp_path)["read"]["warnings"][0]
    assert 'exporter_read_problems{reason="missing"} 1' in call("scan", tmp_path).out


@pytest.mark.parametrize(
    ("files", "path", "settings"),
    [
        ({"StartLog": "06/13/24 09:00:02 Idle\n"}, "", ""),
        ({"MasterLog": STARTD + "06/13/24 09:01:00 The STARTD (pid 7) exited with status 0\n"}, "", ""),
        ({}, "MasterLog", ""),
        ({}, "", "names: {'StartLog*': ignore}"),
    ],
    ids=["read", "stopped", "one file was chosen", "ignored"],
)
def test_no_log_is_missed_that_nobody_expects(files, path, settings, tmp_path):
    write(tmp_path / "log", {"MasterLog": STARTD} | files)
    write(tmp_path, {"ours.yaml": settings})
    assert call("check", tmp_path / "log" / path, "--config", tmp_path / "ours.yaml").status == 0
