"""`backfill`: its format, its flags, and that Prometheus takes it."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from itertools import groupby

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from exporter.cli import backfill
from exporter.cli.progress import LARGE
from tests.oneshot.support import HOST, call, of_hosts, refused_updates, scan, write
from tests.support import COMMAND, ENVIRONMENT, RECORDINGS, need, run

NINE = 1717405200  # 06/03/24 09:00:00


def samples(*arguments, stdin=b""):
    """Through the library's parser, which is strict about order and form."""
    done = call("backfill", *arguments, stdin=stdin)
    assert (done.status, done.err) == (0, "")
    return [sample for family in text_string_to_metric_families(done.out) for sample in family.samples]


def history(found, name, **labels):
    """By minutes after nine."""
    its = (each for each in found if each.name == f"htcondor_log_{name}" and labels.items() <= each.labels.items())
    return {(each.timestamp.sec - NINE) / 60: each.value for each in its}


@pytest.fixture
def log(tmp_path):
    text = refused_updates(1, minute=0) + refused_updates(3, minute=2) + "06/03/24 09:09:30 slot1: Benchmarks done\n"
    return write(tmp_path, {"StartLog": text})


def test_counters_begin_at_0_and_states_expire_by_log_time(log):
    found = samples(log)
    refused = history(found, "collector_unreachable_total", reason="refused")
    assert refused == {-1: 0, 0: 1, 1: 1, 2: 2, **dict.fromkeys(range(3, 11), 4)}
    assert history(found, "collector_reachable") == dict.fromkeys(range(8), 0) | dict.fromkeys(range(8, 11), 1)
    assert not [each for each in found if "heartbeat" in each.name or "exporter" in each.name]


def test_lines_from_a_clock_that_was_wrong_for_a_moment_stretch_nothing(log):
    expected = samples(log)
    stray = "".join(f"06/{day:02}/25 09:00:00 slot1: Benchmarks done\n" for day in range(1, 31))
    write(
        log, {"StartLog": (log / "StartLog").read_text().replace("06/03/24 09:02:00", stray + "06/03/24 09:02:00", 1)}
    )
    assert samples(log) == expected


def test_what_came_before_since_is_in_the_counts(log):
    found = samples(log, "--step", "2m", "--since", "2024-06-03 09:03", "--until", "06/03/24 09:08:00")
    assert history(found, "collector_unreachable_total", reason="refused") == {4: 4, 6: 4, 8: 4}


def test_since_and_until_are_in_the_logs_zone(log):
    found = samples(log, "--timezone", "+02:00", "--since", "2024-06-03 09:02", "--until", "2024-06-03T07:03Z")
    assert history(found, "collector_unreachable_total", reason="refused") == {-118: 2, -117: 4}


@pytest.mark.parametrize(
    ("flags", "labels"),
    [
        ([], {"job": "htcondor-log", "instance": f"{HOST}:19618"}),
        (
            ["--label", "job=j", "--label", "instance=i:1", "--label", 'pool=a="\\%s'],
            {"job": "j", "instance": "i:1", "pool": 'a="\\%s'},
        ),
    ],
)
def test_every_sample_has_job_instance_and_the_given_labels(flags, labels, log):
    assert {labels.items() <= each.labels.items() for each in samples(log, *flags)} == {True}


def test_it_reads_standard_input(log):
    assert samples("-", stdin=(log / "StartLog").read_bytes().replace(b"Benchmarks", b"State change: ")) == samples(log)


@pytest.mark.parametrize("name", ["fulldebug-rotating", "startd-crash-loop", "planned-restart"])
def test_the_last_step_is_what_scan_prints(name):
    found = samples(RECORDINGS / name)
    end = max(each.timestamp.sec for each in found)
    last = {
        (each.name.removeprefix("htcondor_log_").removesuffix("_total"), *sorted(each.labels.items())): each.value
        for each in found
        if each.timestamp.sec == end and each.labels.pop("job") and each.labels.pop("instance")
    }
    scanned = of_hosts(scan(RECORDINGS / name))
    assert last.keys() == scanned.keys()
    # The last step is a little after the last line, and one gauge counts down with the clock.
    assert {key[0] for key in last if last[key] != scanned[key]} <= {"manager_settling_seconds"}


@pytest.mark.parametrize("flags", [["--since", "2024-07-01"], ["--until", "2024-05-01"]])
def test_a_time_without_lines_is_pointed_out(flags, log):
    done = call("backfill", log, *flags)
    assert (done.status, done.out, "no lines for this time" in done.err) == (0, "# EOF\n", True)


def test_a_huge_history_is_announced(log, monkeypatch):
    size = len(re.sub(r"(?m)^#.*\n", "", call("backfill", log).out))
    monkeypatch.setattr(backfill, "_HUGE", size)
    assert call("backfill", log).err == ""
    monkeypatch.setattr(backfill, "_HUGE", size - 1)
    assert "the history begins on 2024-06-03" in call("backfill", log).err


def test_promtool_makes_blocks_with_every_sample(tmp_path):
    promtool = need("promtool", "prometheus")
    text = run("backfill", RECORDINGS / "stock-manager-down", "--host", "h", "--label", "pool=physics").stdout
    write(tmp_path, {"history.om": text})
    create = [promtool, "tsdb", "create-blocks-from", "openmetrics", tmp_path / "history.om", tmp_path / "data"]
    subprocess.run(create, check=True, capture_output=True)
    (tmp_path / "data/wal").mkdir()
    dump = subprocess.run(
        [promtool, "tsdb", "dump", tmp_path / "data"], check=True, capture_output=True, text=True
    ).stdout
    assert dump.count('pool="physics"') == text.count('pool="physics"') > 1000
    up = re.findall(r'daemon_up", daemon="collector".*} (\d) ', dump)
    assert [value for value, _ in groupby(up)] == ["1", "0", "1"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal_only(tmp_path):
    line = "06/03/24 09:00:00 Number of Active Workers 0\n"
    arguments = ["backfill", str(write(tmp_path, {"SchedLog": line * (LARGE // len(line) + 1)})), "--host", "ap"]
    quiet = run(*arguments)
    screen, terminal = os.openpty()
    environment = {"TERM": "xterm", "TZ": "UTC", "PATH": ENVIRONMENT["PATH"]}
    with (tmp_path / "out.prom").open("wb") as out:
        process = subprocess.Popen([*COMMAND, *arguments], stdout=out, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # the end of a terminal's output
        while data := os.read(screen, 4096):
            shown += data
    os.close(screen)
    assert (process.wait(), b"Reading" in shown, quiet.stderr) == (0, True, "")
    assert (tmp_path / "out.prom").read_text() == quiet.stdout
