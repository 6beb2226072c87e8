"""What the rest of the code relies on the platform for. These are the tests to run first on Windows."""

import os

from exporter.follow import system
from exporter.follow.files import LogFile
from tests.support import ROOT


def test_an_open_log_can_be_written_renamed_and_deleted(tmp_path):
    path, old = tmp_path / "Протокол", tmp_path / "Протокол.old"
    path.write_bytes(b"one\r\n\x1a")
    with LogFile(path) as file:
        with path.open("ab") as writer:
            writer.write(b"two\n")
        path.rename(old)
        path.write_bytes(b"new\n")
        assert file.read(0, 100) == b"one\r\n\x1atwo\n"
        old.unlink()


def test_a_file_keeps_its_id_under_another_name(tmp_path):
    path, old = tmp_path / "StartLog", tmp_path / "StartLog.old"
    path.touch()
    with LogFile(path) as file:
        path.rename(old)
        path.touch()
        assert file.file_id == system.file_id(old.stat()) != system.file_id(path.stat())


def test_the_lock_ends_with_its_descriptor(tmp_path):
    first, second = (os.open(tmp_path / "lock", os.O_RDWR | os.O_CREAT) for _ in range(2))
    assert (system.try_lock(first), system.try_lock(second)) == (True, False)
    os.close(first)
    assert system.try_lock(second)
    os.close(second)


def test_a_file_is_replaced_whole_whatever_a_crash_left_behind(tmp_path):
    path = tmp_path / "checkpoint.json"
    path.write_bytes(b"old")
    path.with_name("checkpoint.json.tmp").write_bytes(b"half of a longer one")
    system.write_atomically(path, b"new\n", 0o600)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"new\n", [path.name])


def test_only_the_seam_knows_the_platform():
    sources = [*(ROOT / "exporter" / "follow").glob("*.py"), *(ROOT / "exporter" / "pipeline").rglob("*.py")]
    assert [path.name for path in sources if "sys.platform" in path.read_text(encoding="utf-8")] == ["system.py"]
