"""The benchmark at tiny sizes: it counts exactly and reports honestly. No test looks at a speed."""

import subprocess
import sys
from contextlib import closing
from xml.etree import ElementTree

import pytest

from bench import plot
from bench.accesspoint import AccessPoint
from bench.figures import at_least, at_most, table
from bench.process import MIB, BenchError, exporter, measure
from bench.rig import QUICK, Rig
from bench.workloads import WORKLOADS
from tests.support import ROOT, Page, need

TINY = ["--quick", "--mib", "1", "--idle-seconds", "1", "--failures", "2", "--hosts", "3", "--workers", "3"]
TINY += ["--running", "5000", "--history", "2000", "--busy-seconds", "1"]


def bench(*arguments):
    done = subprocess.run([sys.executable, "-m", "bench", *TINY, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def row(done, words):
    (found,) = [line.split(" | ") for line in done.stdout.splitlines() if line.startswith("|") and words in line]
    return found


@pytest.mark.parametrize("name", WORKLOADS)
@pytest.mark.parametrize("scanner", ["auto", "re"])
def test_a_small_workload_is_counted_exactly(tmp_path, name, scanner):
    rig = Rig(tmp_path, QUICK)
    workload = rig.write_workload(name, MIB)
    page = Page(rig.scan(workload, f"scanner: {scanner}").output)
    assert {metric: page.total(metric) for metric in workload.counts} == workload.counts
    assert sum(map(bool, workload.counts.values())) == {"storm": 3, "wide": 2}.get(name, 0)
    assert 0.5 < workload.mib < 1.1  # whole repeats only


def test_no_failure_of_the_wide_workload_is_like_a_recent_one(tmp_path):
    (log,) = Rig(tmp_path, QUICK).write_workload("wide", MIB).files
    failures = [line.partition(" (pid:")[2] for line in log.read_text().splitlines() if "failed" in line]
    assert len(set(failures)) == len(failures) > 1000


def test_one_count_too_few_fails_the_run(tmp_path):
    rig = Rig(tmp_path, QUICK)
    storm = rig.write_workload("storm", MIB // 8)
    storm.counts["claim_failures"] += 1
    with pytest.raises(BenchError, match="scan counted"):
        rig.scan(storm)


def test_the_busy_access_point_writes_what_it_says(tmp_path):
    rig = Rig(tmp_path, QUICK)
    with closing(AccessPoint(tmp_path / "log", 5000, 1.7e9)) as point:
        point.write_past(20_000, 1.7e9 + 60, 4000)
    page = Page(measure(exporter("scan", *rig.flags(), point.folder)).output)
    assert page.total("job_failures", reason="held") == point.ends["held"] > 0
    for end in ("success", "error", "signal"):
        assert page.total("job_exits", outcome=end) == point.ends[end]
    assert 0.03 < 1 - point.ends["success"] / point.ends.total() < 0.07
    assert point.written == sum(log.path.stat().st_size for log in point.logs)


def test_peak_memory_is_that_of_the_command_alone():
    ballast = b"x" * (200 * MIB)
    assert 50 < measure([sys.executable, "-c", f"b'x' * {50 * MIB}"]).peak < len(ballast) / MIB / 2


def test_the_table_marks_a_miss():
    lines = table([at_most("a", 2, 1, "s"), at_most("b", 1, 1, "s"), at_least("c", 59, 60, "times")]).splitlines()
    assert lines[2:] == [
        "| a | 2 s | at most 1 s | **no** |",
        "| b | 1 s | at most 1 s | yes |",
        "| c | 59 times | at least 60 times | **no** |",
    ]


def test_the_bars_are_to_scale():
    root = ElementTree.fromstring(plot.svg({"storm": {"scan": 100, "mtail": 5}}, 256))
    _, scan, mtail = (float(rect.get("width")) for rect in root.findall("{*}rect"))
    assert scan == pytest.approx(20 * mtail, rel=0.01)


def test_missing_programs_are_said_and_the_rest_runs(tmp_path):
    done = bench("--mtail", tmp_path / "none", "--prometheus", tmp_path / "none", "--plot", tmp_path / "plot.svg")
    assert done.returncode == 0, done.stdout
    assert "mtail is missing" in row(done, "on storm, against mtail")[1]
    assert "Prometheus is missing" in row(done, "rules")[1]
    assert "mtail is missing" in row(done, "CPU against mtail")[1]
    assert row(done, "kill -9")[3] == "yes |"
    assert row(done, "an idle worker: series")[3] == "yes |"
    assert "scan with re" in (tmp_path / "plot.svg").read_text()


def test_an_mtail_that_reads_nothing_fails_its_part_only():
    done = bench("scan", "diagnose", "--mtail", need("true", "coreutils"))
    assert done.returncode == 1
    assert "mtail matched too few lines" in row(done, "failed")[1]
    assert row(done, "`diagnose` on storm: time")


@pytest.mark.parametrize(
    "arguments", [["nonsense"], ["--runs", "0"], ["idle", "--plot", "a.svg"], ["--plot", "no/a.svg"]]
)
def test_a_wrong_call_is_refused_before_anything_runs(arguments):
    done = bench(*arguments)
    assert (done.returncode, done.stdout) == (2, "")


def test_the_cloned_outage_pages_once_in_a_real_prometheus():
    done = bench("rules", "--prometheus", need("prometheus", "prometheus"))
    assert done.returncode == 0, done.stdout
    assert row(done, "pages")[1] == "1"
    assert "KiB for each of" in row(done, "peak memory")[1]
    assert "queries, the slowest" in row(done, "dashboard `pool`")[1]
