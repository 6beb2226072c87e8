"""Evidence names the file and the line where it now is, whatever has happened to the log since."""

import gzip
from pathlib import Path

import pytest

from exporter.serve.observation import diagnose_live
from tests.live.rig import NOISE, Log, banner, child_crashed, child_started


def places(rig):
    """Each line is looked up where the report says that it is."""
    report = diagnose_live(rig.live.reading(), rig.clock()).as_json()
    quotes = [each for finding in report["findings"] for each in finding["evidence"]]
    for quote in (each for each in quotes if each["line"]):
        file = Path(quote["file"])
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert data.decode().splitlines()[quote["line"] - 1] == quote["text"]
    return [(Path(each["file"]).name, each["line"]) for each in quotes]


@pytest.fixture
def log(rig):
    log = rig.log("MasterLog")
    rig.start()
    log.say(*banner("master"), child_started("startd"), *child_crashed("startd"))
    rig.settle()
    assert places(rig) == [("MasterLog", 7)]
    return log


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("rotate", [Log.rotate, Log.rotate_reusing_inode, Log.copy_and_truncate])
def test_a_line_moves_with_its_file_and_loses_its_number_with_it(rotate, restarts, rig, log):
    seen = []
    for _ in range(3):
        rotate(log)
        log.say(*[NOISE] * 10)
        rig.wait(30)
        if restarts:
            rig.restart()
        seen += places(rig)
    assert seen[0][0] != "MasterLog" and seen[0][1] == 7
    assert [line for _, line in seen[1:]] == [0 if len(list(rig.folder.glob("MasterLog*"))) == 2 else 7] * 2


def test_two_files_of_one_log_are_told_apart_also_when_one_is_packed(rig, log):
    old = log.rotate_stamped()
    log.say(child_started("schedd", 7), *child_crashed("schedd", 7))
    rig.settle()
    assert sorted(places(rig)) == [("MasterLog", 3), (old.name, 7)]
    log.pack(old)
    rig.wait(30)
    assert sorted(places(rig)) == [("MasterLog", 3), (f"{old.name}.gz", 7)]
