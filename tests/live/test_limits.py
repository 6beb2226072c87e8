"""Hostile input leaves it small and still counting, and no log starves another."""

import os
import random
import sys
import tracemalloc

import pytest

from exporter.config.settings import Limits
from exporter.serve.saver import LONGEST_WAIT
from tests.live.rig import NOISE, SOCKET_ERROR, banner, child_crashed, child_started, failed_claim

MIB = 1 << 20
on_unix = pytest.mark.skipif(sys.platform == "win32", reason="no such file type")


def test_a_huge_line_is_never_held(rig, log):
    log.write(log.lines(SOCKET_ERROR).rstrip() + b"x" * 16 * MIB)
    tracemalloc.start()
    try:
        rig.settle()
        assert tracemalloc.get_traced_memory()[1] < 4 * MIB
    finally:
        tracemalloc.stop()
    rig.wait(10)
    rig.restart()
    log.write(SOCKET_ERROR.encode() + b"\n")
    log.fail()
    rig.settle()
    assert (rig.value("socket_errors"), rig.value("collector_unreachable")) == (3, 2)


@pytest.mark.parametrize("start", [b"", b"\x1f\x8b", b"\xff\xfe", b"\0\0\0\0"])
def test_binary_noise_in_the_middle(rig, log, start):
    log.write(start + random.Random(1).randbytes(MIB) + b"\n")
    log.fail()
    assert rig.failures() == 2


@on_unix
def test_pipes_loops_and_folders_with_the_names_of_logs(rig, log):
    os.mkfifo(rig.folder / "SchedLog")
    os.mkfifo(log.old)
    (rig.folder / "MasterLog").symlink_to("MasterLog")
    (rig.folder / "CollectorLog").symlink_to("/dev/zero")
    (rig.folder / "NegotiatorLog").mkdir()
    (rig.folder / "ShadowLog").symlink_to("nowhere")
    (rig.folder / "again").symlink_to(".")
    log.fail()
    assert (rig.failures(), rig.value("exporter_files_followed"), rig.problems()) == (2, 1, {"unreadable": 1})


@on_unix
def test_loops_among_host_folders(rig):
    log = rig.log("a/StartLog")
    (rig.folder / "itself").symlink_to("itself")
    (rig.folder / "parent").symlink_to(".")
    os.mkfifo(rig.folder / "pipe")
    rig.start()
    log.fail()
    assert (rig.failures(), rig.live.ready) == (1, True)


@on_unix
def test_a_pipe_takes_the_place_of_a_log_for_a_while(rig, log):
    log.path.unlink()
    os.mkfifo(log.path)
    rig.settle()
    log.path.unlink()
    log.fail()
    assert rig.failures() == 2


def test_thousands_of_peers_collectors_and_processes(rig):
    logs = [rig.log(name) for name in ("SchedLog", "ShadowLog", "StartLog")]
    rig.start()
    addresses = [f"10.2.{number // 250}.{number % 250}" for number in range(3000)]
    logs[0].say(*(line for address in addresses for line in failed_claim(address)))
    logs[1].say(*(f"(1.0) ({pid}): {SOCKET_ERROR.replace('10.1.0.9', at)}" for pid, at in enumerate(addresses)))
    logs[2].say(*(f"Failed to start non-blocking update to <{address}:9618>." for address in addresses))
    rig.settle()
    page = rig.page()
    assert page.total("claim_failures") == page.total("collector_unreachable") == 3000
    assert page.total("socket_errors") == page.total("peer_failures") == 6000
    assert len(page.samples) < 500
    rig.wait(LONGEST_WAIT)
    assert rig.checkpoint.stat().st_size < MIB


def test_logs_beyond_the_limit_are_reported_and_the_daemons_come_first(rig, logged):
    for number in range(5):
        rig.log(f"StarterLog.slot1_{number}").say(NOISE)
    log = rig.log("StartLog")
    rig.configure(limits=Limits(logs_per_host=3))
    rig.start()
    log.fail()
    assert (rig.failures(), rig.value("exporter_files_followed")) == (1, 3)
    assert (rig.problems(), logged("limits.logs_per_host")) == ({"limit": 1}, 1)


def test_a_daemon_that_comes_after_the_limit_is_reached_is_followed(rig):
    for number in range(5):
        rig.log(f"StarterLog.slot1_{number}").say(NOISE)
    rig.configure(limits=Limits(logs_per_host=3))
    rig.start()
    rig.log("StartLog").fail()
    assert rig.failures() == 1


def test_the_logs_of_finished_jobs_are_forgotten(rig, log):
    job = rig.log("StarterLog.1234.0")
    job.say(SOCKET_ERROR)
    rig.settle()
    job.path.unlink()
    for _ in range(3):
        rig.wait(1000)
    assert (rig.value("socket_errors"), rig.value("exporter_lost_files")) == (2, 0)
    assert not any("StarterLog" in key for host in rig.live.published for key in host.state.logs)


@pytest.mark.parametrize("busy", ["a/SchedLog", "b/SchedLog"])
def test_a_busy_log_does_not_starve_the_others(rig, busy):
    flood, quiet = rig.log(busy), rig.log("b/StartLog")
    rig.start()
    flood.write(flood.lines(NOISE) * 100_000)
    quiet.fail()
    rig.turn()
    assert rig.value("socket_errors") == 1
    assert rig.value("exporter_behind_bytes") > 0


def test_nor_does_it_hide_a_crash_for_long(rig):
    flood, master = rig.log("SchedLog"), rig.log("MasterLog")
    master.say(*banner("master"), child_started("collector"))
    rig.start()
    flood.write(flood.lines(NOISE) * 250_000)
    rig.turn()
    master.say(*child_crashed("collector"))
    rig.turn(6)
    assert rig.value("daemon_failed", daemon="collector") == 1
    assert rig.value("exporter_behind_bytes") > 0


@pytest.mark.parametrize("universe", ["VANILLA", "PARALLEL"])
def test_runs_beyond_the_limit_are_reported_and_still_counted(rig, logged, universe):
    def begin(*jobs):
        for job in jobs:
            shadow.say(
                f"Initializing a {universe} shadow for job 7.{job}",
                f"(7.{job}) (5{job}): Request to run on slot1@n{job} <10.1.0.{job}:9618> was ACCEPTED",
            )
        rig.settle()
        return rig.value("limit_overflows", limit="open_runs"), rig.problems()

    shadow = rig.log("ShadowLog")
    rig.configure(limits=Limits(open_runs=3))
    rig.start()
    assert begin(1, 2, 3) == (0, {})
    assert begin(4, 5) == (2, {"limit": 1})
    assert logged("limits.open_runs") == 1
    assert list(rig.live.published[0].ledger.shadows.comparison.open) == ["7.3", "7.4", "7.5"]
    shadow.say(*(f"(7.{job}) (5{job}): Job 7.{job} terminated: exited with status 0" for job in range(1, 6)))
    rig.settle()
    assert rig.value("claims") == rig.value("job_exits", outcome="success") == 5
