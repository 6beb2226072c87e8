"""When the checkpoint is written, and what its faults do."""

import errno
import json
import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

from exporter.errors import ExporterError
from exporter.serve.saver import LONGEST_WAIT
from tests.live.rig import NOISE, REFUSED_REQUEST, SOCKET_ERROR, Rig


def errors(rig):
    return rig.value("exporter_checkpoint_errors")


def test_it_is_written_before_the_first_ready_even_with_no_logs(rig):
    live = rig.open()
    assert not live.ready
    live.turn()
    assert live.ready
    assert json.loads(rig.checkpoint.read_text())["version"] == 3


def test_it_is_written_only_when_something_has_changed(rig, log):
    rig.wait(60)
    saved = rig.checkpoint.read_bytes()
    for _ in range(3):
        log.touch()
        rig.wait(3600)
    rig.restart()
    rig.wait(60)
    assert (rig.checkpoint.read_bytes(), rig.value("exporter_checkpoint_age_seconds")) == (saved, 0)


def test_a_count_is_saved_before_it_is_shown_but_an_offset_can_wait(rig, log):
    saved = rig.checkpoint.read_bytes()
    log.say(NOISE)
    rig.settle()
    assert rig.checkpoint.read_bytes() == saved
    assert rig.value("exporter_checkpoint_age_seconds") > 0
    rig.wait(LONGEST_WAIT)
    assert rig.checkpoint.read_bytes() != saved
    log.fail()
    rig.turn()
    assert rig.value("socket_errors") == 2
    rig.crash()
    log.truncate()
    rig.start()
    assert rig.failures() == 2


def test_it_is_synced_before_it_replaces_the_last(rig, log, monkeypatch):
    calls, sync, replace = [], os.fsync, os.replace
    monkeypatch.setattr(os, "fsync", lambda file: (calls.append("sync"), sync(file)))
    monkeypatch.setattr(os, "replace", lambda *paths: (calls.append("replace"), replace(*paths)))
    log.fail()
    rig.turn()
    assert calls[:2] == ["sync", "replace"]


def test_it_holds_no_claim_secret_and_is_private(rig):
    claim = "<10.1.2.3:9618>#1700000000#7#[Encryption=YES;]5ecretc0ffee"
    log = rig.log()
    rig.start()
    log.say(
        f"Invalid ClaimId from negotiator ({claim})",
        f"{SOCKET_ERROR} ClaimId ({claim})",
        f"{REFUSED_REQUEST[0]} ClaimId ({claim})",
    )
    log.write(log.lines(f"Invalid ClaimId from negotiator ({claim})").rstrip())
    for seconds in (0, 20):
        rig.turn(seconds or 1)
        saved = rig.checkpoint.read_text()
        assert "#1700000000#7#" in saved
        assert "c0ffee" not in saved
        assert "Encryption" not in saved
    if sys.platform != "win32":
        assert stat.S_IMODE(rig.checkpoint.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: b"\xff\xfe\xfd" + data,
        lambda data: data.replace(b'refused":1', b'refused":7'),
        lambda data: b"[]",
        lambda data: b'{"version":"x"}',
        lambda data: b"[" * 100_000,
    ],
)
def test_a_damaged_one_is_set_aside_and_this_is_a_first_start(rig, log, logged, damage):
    rig.crash()
    damaged = damage(rig.checkpoint.read_bytes())
    rig.checkpoint.write_bytes(damaged)
    rig.start()
    assert (rig.failures(), errors(rig), logged("is damaged")) == (0, 1, 1)
    assert (rig.state / "checkpoint.damaged").read_bytes() == damaged
    log.fail()
    rig.restart()
    assert (rig.failures(), errors(rig)) == (1, 0)


def refuse_reading(monkeypatch, file, number):
    """Root may read any file, so the error is made here."""
    read = Path.read_bytes

    def read_bytes(path):
        if path == file:
            raise OSError(number, os.strerror(number))
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", read_bytes)


@pytest.mark.parametrize("number", [errno.EACCES, errno.EIO, errno.EMFILE])
def test_one_that_cannot_be_opened_is_left_alone(rig, log, monkeypatch, number):
    log.fail(2)
    assert rig.failures() == 3
    rig.crash()
    with monkeypatch.context() as patch, pytest.raises(ExporterError, match=f"checkpoint .*{os.strerror(number)}"):
        refuse_reading(patch, rig.checkpoint, number)
        rig.start()
    rig.start()
    assert (rig.failures(), errors(rig)) == (3, 0)


def test_one_in_a_folder_that_was_closed_at_the_start_is_never_overwritten(rig, log, monkeypatch, logged):
    log.fail(2)
    assert rig.failures() == 3
    rig.crash()
    with monkeypatch.context() as patch:
        refuse_reading(patch, rig.checkpoint, errno.EACCES)
        patch.setattr(os.path, "lexists", lambda _: False)
        rig.open()
    assert (rig.failures(), logged("restart to use it")) == (0, 1)
    rig.restart()
    assert rig.failures() == 3


def test_one_from_a_newer_release_is_refused_and_untouched(rig, log, logged):
    rig.crash()
    rig.checkpoint.write_text(newer := '{"version": 99, "something": "else"}')
    rig.start()
    log.fail()
    rig.wait(60)
    assert (rig.live.ready, rig.failures(), errors(rig), logged("newer release")) == (True, 1, 1, 1)
    assert rig.value("exporter_checkpoint_age_seconds") > 60
    assert rig.checkpoint.read_text() == newer


@pytest.mark.parametrize(("call", "number"), [("fsync", errno.ENOSPC), ("chmod", errno.EROFS), ("replace", errno.EIO)])
def test_counting_goes_on_while_the_disk_fails(rig, log, logged, monkeypatch, call, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    saved = rig.checkpoint.read_bytes()
    with monkeypatch.context() as disk:
        disk.setattr(os, call, refuse)
        for count in (2, 3, 4):
            log.fail()
            rig.wait(30)
            assert rig.failures() == count
    assert (logged(os.strerror(number)), rig.live.fault) == (1, "")
    assert errors(rig) >= 3
    assert rig.value("exporter_checkpoint_age_seconds") > 60
    assert (rig.checkpoint.read_bytes(), sorted(os.listdir(rig.state))) == (saved, ["checkpoint.json", "lock"])
    rig.wait(10)
    assert (rig.value("exporter_checkpoint_age_seconds"), logged("can be saved again")) == (0, 1)
    log.truncate()
    rig.restart()
    assert rig.failures() == 4


def test_a_state_folder_that_cannot_be_made_at_first(rig, logged):
    rig.state.write_text("in the way")
    log = rig.log()
    rig.start()
    log.fail()
    assert (rig.live.ready, rig.failures(), logged("--state-dir")) == (True, 1, 1)
    rig.state.unlink()
    rig.wait(10)
    rig.restart()
    assert rig.failures() == 1


@pytest.mark.skipif(sys.platform == "win32", reason="an open lock file cannot be deleted")
def test_a_state_folder_that_is_wiped_is_made_and_locked_again(rig, log, tmp_path):
    shutil.rmtree(rig.state)
    log.fail()
    rig.settle()
    with pytest.raises(ExporterError):
        Rig(tmp_path).open()
    rig.restart()
    assert rig.failures() == 2


def test_a_second_exporter_is_refused_until_the_first_is_gone(rig, log, tmp_path):
    second = Rig(tmp_path)
    with pytest.raises(ExporterError, match=r"another exporter .* --state-dir"):
        second.open()
    rig.crash()
    second.start()
    assert second.failures() == 1
    second.crash()
