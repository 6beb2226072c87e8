"""A folder of host folders."""

import os
import shutil
import sys

import pytest

from exporter.config.settings import Limits
from exporter.follow import system

DAY = 86400


def hosts(rig):
    rig.settle()
    return sorted({labels["host"] for labels, _ in rig.page().select("socket_errors")})


def test_a_host_that_comes_later_counts_its_last_ten_minutes(rig):
    rig.log("a/StartLog").fail()
    rig.start()
    late = rig.log("b/StartLog")
    late.fail(ago=3600)
    late.fail(2)
    assert (rig.failures(host="a"), rig.failures(host="b")) == (0, 2)


def test_the_first_host_of_an_empty_folder(rig):
    rig.start()
    assert rig.problems() == {"no_logs": 1}
    rig.log("a/StartLog").fail()
    assert (hosts(rig), rig.failures(), rig.problems()) == (["a"], 1, {})


@pytest.mark.parametrize("restart", [False, True])
def test_a_host_that_comes_back_goes_on(rig, tmp_path, restart):
    log = rig.log("a/StartLog")
    rig.log("b/StartLog")
    rig.start()
    log.fail()
    assert rig.failures(host="a") == 1
    log.path.parent.rename(tmp_path / "away")
    if restart:
        rig.restart()
    rig.wait(DAY / 2)
    assert (hosts(rig), rig.problems()) == ((["b"], {}) if restart else (["a", "b"], {"missing": 1}))
    (tmp_path / "away").rename(log.path.parent)
    log.fail()
    assert rig.failures(host="a") == 2


@pytest.mark.parametrize("restart", [False, True])
def test_a_host_that_is_gone_for_good_expires(rig, restart):
    log = rig.log("retired/StartLog")
    rig.log("b/StartLog")
    rig.start()
    log.fail()
    rig.settle()
    read = rig.value("exporter_read_bytes")
    shutil.rmtree(log.path.parent)
    rig.settle()
    rig.wait(DAY / 2)
    if restart:
        rig.restart()
    rig.wait(DAY / 2 + 60)
    rig.wait(60)
    assert hosts(rig) == ["b"]
    assert "retired" not in rig.checkpoint.read_text()
    assert restart or rig.value("exporter_read_bytes") == read


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_many_hosts_take_few_descriptors_and_give_them_back(rig, monkeypatch):
    monkeypatch.setattr(system, "descriptor_limit", lambda: 64)
    before = len(os.listdir("/proc/self/fd"))
    logs = [rig.log(f"n{number}/{name}") for number in range(50) for name in ("StartLog", "MasterLog")]
    rig.start()
    for log in logs:
        log.rotate()
        log.fail()
    assert rig.failures() == 100
    assert len(os.listdir("/proc/self/fd")) - before <= 17
    shutil.rmtree(rig.folder)
    rig.settle()
    rig.wait(30)
    assert len(os.listdir("/proc/self/fd")) - before <= 1


def test_hosts_beyond_the_limit_are_reported_and_wait_for_a_place(rig, logged):
    for name in "abc":
        rig.log(f"{name}/StartLog")
    rig.configure(limits=Limits(hosts=2, host_expiry=60))
    rig.start()
    assert (hosts(rig), rig.problems(), logged("limits.hosts")) == (["a", "b"], {"limit": 1}, 1)
    shutil.rmtree(rig.folder / "a")
    rig.settle()
    rig.wait(100)
    assert (hosts(rig), rig.problems()) == (["b", "c"], {})


def test_two_installations_on_one_host_are_kept_apart(rig):
    batch, entry = rig.log("condor/SchedLog"), rig.log("ce/SchedLog")
    rig.configure(rig.source(batch.path.parent), rig.source(entry.path.parent, installation="condor-ce"))
    rig.start()
    batch.fail()
    entry.fail(2)
    rig.restart()
    assert (rig.failures(installation="condor"), rig.failures(installation="condor-ce")) == (1, 2)


def test_a_path_that_is_one_file_follows_that_log_alone(rig):
    log, other = rig.log(), rig.log("MasterLog")
    rig.configure(rig.source(log.path))
    rig.start()
    log.fail()
    log.rotate()
    log.fail(ago=-1)
    other.fail()
    assert (rig.failures(), rig.value("exporter_files_followed")) == (2, 1)
