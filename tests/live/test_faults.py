"""Logs that cannot be read for a while. Root can read anything, so the calls into the system are made to fail."""

import errno
import os
from contextlib import contextmanager

import pytest

from exporter.follow import files, system
from tests.live.rig import HEARTBEAT, NOISE


@contextmanager
def failing(call, path, number):
    owner, name = (system, "open_for_reading") if call == "open" else (os, call)
    real = getattr(owner, name)

    def refuse(its, *arguments, **options):
        if str(its) == str(path):
            raise OSError(number, os.strerror(number))
        return real(its, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, refuse)
        yield


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("number", [errno.EACCES, errno.ESTALE, errno.EMFILE])
@pytest.mark.parametrize("call", ["open", "stat"])
def test_an_unreadable_log_is_reported_once_and_read_later(rig, log, logged, call, number, restart):
    other = rig.log("MasterLog")
    log.fail(2)
    with failing(call, log.path, number):
        if restart:
            rig.restart()
        for _ in range(3):
            rig.wait(1000)
            assert rig.failures() == 1
        assert (rig.live.ready, rig.problems(), rig.value("exporter_read_errors")) == (True, {"unreadable": 1}, 1)
        assert (logged(f"cannot read {log.path}"), rig.value(HEARTBEAT, daemon="startd")) == (1, None)
        other.fail()
        assert rig.failures(daemon="master") == 1
    assert (rig.failures(daemon="startd"), rig.problems(), logged("problem is over")) == (3, {}, 1)
    assert rig.value(HEARTBEAT, daemon="startd")


@pytest.mark.parametrize("call", ["open", "stat"])
def test_a_log_that_is_unreadable_at_the_first_start_has_a_history(rig, call):
    log = rig.log()
    log.fail(ago=700)
    with failing(call, log.path, errno.EACCES):
        rig.start()
        assert rig.problems() == {"unreadable": 1}
        log.fail()
    assert rig.failures() == 1


def test_it_rotates_while_it_is_unreadable(rig, log):
    with failing("open", log.path, errno.EACCES), failing("open", log.old, errno.EACCES):
        log.fail()
        log.rotate()
        log.fail(ago=-1)
        rig.wait(2000)
    assert (rig.failures(), rig.value("exporter_lost_files")) == (3, 0)


def test_a_folder_that_cannot_be_listed(rig, log, logged):
    log.fail()
    with failing("listdir", rig.folder, errno.ESTALE), failing("scandir", rig.folder, errno.ESTALE):
        rig.wait(2000)
        assert (rig.failures(), rig.value(HEARTBEAT), rig.problems()) == (1, None, {"unreadable": 1})
    assert (rig.failures(), rig.problems()) == (2, {})
    assert (logged("cannot read"), logged("no HTCondor logs")) == (1, 0)


def test_a_stale_handle_in_the_middle_of_a_read(rig, log, logged, monkeypatch):
    real = files.LogFile.read

    def read(file, offset, count):
        if count > 10_000:
            raise OSError(errno.ESTALE, "Stale file handle")
        return real(file, offset, count)

    log.fail(100)
    with monkeypatch.context() as patch:
        patch.setattr(files.LogFile, "read", read)
        rig.wait(5)
        assert (rig.failures(), rig.problems(), logged("Stale file handle")) == (1, {"unreadable": 1}, 1)
    assert (rig.failures(), rig.problems()) == (101, {})


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("leaves", ["nothing", "an empty mount point"])
def test_a_folder_that_vanishes_and_comes_back(rig, log, logged, tmp_path, leaves, restart):
    log.fail()
    rig.folder.rename(tmp_path / "away")
    if leaves != "nothing":
        rig.folder.mkdir()
    if restart:
        rig.restart()
    for _ in range(3):
        rig.wait(3600)
    assert (rig.live.ready, rig.live.fault, rig.value(HEARTBEAT)) == (True, "", None)
    assert (rig.problems(), logged("waiting for the logs")) == ({"missing" if leaves == "nothing" else "no_logs": 1}, 1)
    if leaves != "nothing":
        rig.folder.rmdir()
    (tmp_path / "away").rename(rig.folder)
    log.fail()
    assert (rig.failures(), rig.problems(), rig.value("exporter_lost_files")) == (3, {}, 0)
    assert logged("waiting for the logs") == 1


def test_nuls_where_nfs_has_no_data_yet_are_read_again(rig, log):
    lines, size = log.lines(NOISE) + log.path.read_bytes(), log.path.stat().st_size
    log.write(bytes(len(lines)) + log.lines(NOISE))
    rig.turn()
    with log.path.open("r+b") as file:
        file.seek(size)
        file.write(lines)
    assert rig.failures() == 2


def test_a_damaged_gzip_file_does_not_stop_the_log(rig, log, logged):
    log.write(b"\x1f\x8b" + bytes(range(200)), to=log.path.with_name("StartLog.1.gz"))
    log.fail()
    assert (rig.failures(), rig.problems(), logged("StartLog.1.gz")) == (2, {"unreadable": 1}, 1)


@pytest.mark.parametrize(
    "line",
    [b"[day 359, half past four] Something happened\n", "06/03/24 09:00:00 Something happened\n".encode("utf-16-le")],
    ids=["another format", "UTF-16 without its mark"],
)
def test_a_log_with_an_unknown_header_says_so(rig, logged, line):
    rig.log().write(line * 10)
    rig.start()
    assert (rig.problems(), logged("DEBUG_TIME_FORMAT"), rig.value(HEARTBEAT)) == ({"no_header": 1}, 1, None)
