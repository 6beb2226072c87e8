"""A busy host stays cheap, and its counts stay exact."""

import json

import pytest

from exporter import jsonstate
from exporter.follow import system
from exporter.serve.busy_folders import BusyFolders
from exporter.serve.host import LiveHost
from exporter.serve.saver import LONGEST_WAIT
from tests.live.rig import NOISE, counters, fallen, resealed

MIB = 1 << 20


@pytest.fixture
def writes(monkeypatch):
    sizes, write = [], system.write_atomically

    def measured(path, data, mode):
        sizes.append(len(data))
        write(path, data, mode)

    monkeypatch.setattr(system, "write_atomically", measured)
    return sizes


def pad_checkpoint(rig, size):
    """A host that is absent is saved as it was loaded, with its unknown fields."""
    rig.crash()
    checkpoint = json.loads(rig.checkpoint.read_text())
    checkpoint["state"]["hosts"].append({"host": "absent", "installation": "default", "padding": "x" * size})
    rig.checkpoint.write_text(resealed(checkpoint))
    rig.start()


@pytest.fixture
def spent(rig, log):
    """The log, with three failures of which the last is shown and not saved."""
    log.fail()
    rig.settle()
    pad_checkpoint(rig, 2 * MIB)
    saved = rig.checkpoint.read_bytes()
    log.fail()
    assert (rig.failures(), rig.checkpoint.read_bytes() == saved) == (3, True)
    return log


def test_writes_stay_within_ten_times_the_growth_and_no_state_is_dumped_in_between(rig, spent, writes, monkeypatch):
    dumps, dump, size = [], jsonstate.dump_record, spent.path.stat().st_size
    monkeypatch.setattr(
        jsonstate, "dump_record", lambda value, **how: (dumps.append(hasattr(value, "journal")), dump(value, **how))[1]
    )
    for count in range(4, 204):
        spent.say(*[NOISE] * 150)
        spent.fail()
        rig.turn()
        assert rig.value("socket_errors") == count
    assert 5 < sum(writes) / (spent.path.stat().st_size - size) < 10
    assert sum(dumps) == len(writes)


def test_slow_saves_take_a_hundredth_of_the_time(rig, log, monkeypatch):
    saves, write, began = [], system.write_atomically, rig.clock()

    def slow(*arguments):
        rig.clock.now += 0.1
        saves.append(write(*arguments))

    monkeypatch.setattr(system, "write_atomically", slow)
    for _ in range(150):
        log.fail()
        rig.turn(4)
    assert 0.008 < 0.1 * len(saves) / (rig.clock() - began) < 0.012


def test_a_quiet_host_saves_each_failure_at_once_whatever_it_has_logged_before(rig, log, writes):
    pad_checkpoint(rig, 300_000)
    for _ in range(40):
        log.say(NOISE)
        rig.wait(LONGEST_WAIT)
    writes.clear()
    log.fail()
    rig.turn()
    assert (rig.value("socket_errors"), len(writes), rig.value("exporter_checkpoint_age_seconds")) == (2, 1, 0)


def test_nothing_waits_longer_than_the_longest_wait(rig, spent, writes):
    rig.wait(LONGEST_WAIT - 10)
    assert (writes, rig.value("exporter_checkpoint_age_seconds")) == ([], LONGEST_WAIT - 5)
    rig.wait(5)
    assert (len(writes), rig.value("exporter_checkpoint_age_seconds")) == (1, 0)


def test_unsaved_counts_are_found_again_after_a_crash(rig, spent):
    rig.restart()
    assert rig.failures() == 3


def test_a_clean_stop_saves_them(rig, spent):
    rig.live.start()
    rig.live.stop()
    rig.crash()
    spent.truncate()
    rig.start()
    assert rig.failures() == 3


def test_the_checkpoint_never_needs_a_file_that_the_next_rotation_deletes(rig, spent):
    spent.rotate()
    rig.settle()
    spent.fail()
    rig.settle()
    rig.crash()
    spent.rotate()
    rig.start()
    assert (rig.failures(), rig.value("exporter_lost_files")) == (4, 0)


def test_a_new_log_is_saved_at_once_since_a_restart_would_see_less_of_it_as_new(rig, spent):
    rig.log("MasterLog").fail(ago=500)
    assert rig.failures() == 4
    rig.crash()
    rig.clock.now += 200
    rig.start()
    assert rig.failures() == 4


@pytest.mark.parametrize("lines", ["kept", "destroyed", "away for a while"])
def test_a_host_that_is_built_again_shows_no_lower_counts_and_counts_nothing_twice(rig, spent, monkeypatch, lines):
    shown, away = counters(rig.page().text), rig.folder.parent / "away"
    with monkeypatch.context() as bug:
        bug.setattr(LiveHost, "survey", lambda *_: 1 / 0)
        spent.touch()
        rig.turn()
    assert rig.problems() == {"failed": 1}
    if lines == "destroyed":
        spent.truncate()
    elif lines == "away for a while":
        spent.path.replace(away)
    for _ in range(5):
        rig.turn()
        assert not fallen(shown, counters(rig.page().text))
    assert "failed" not in rig.problems()
    if away.exists():
        away.replace(spent.path)
    spent.fail(2)
    assert rig.failures() == (4 if lines == "destroyed" else 5)


def test_a_folder_that_keeps_changing_is_only_polled_and_tried_again_now_and_then():
    folders, watched = BusyFolders(), []
    calm = ["busy", "calm"]
    for second in range(1000):
        for _ in range(1000 if "busy" in calm else 0):
            folders.note("busy")
        for _ in range(200 if second == 0 else 1):
            folders.note("calm")
        calm = folders.calm_of(["busy", "calm"], second)
        watched += calm
    assert (watched.count("calm"), watched.count("busy"), folders.busy) == (1000, 6, {"busy"})
