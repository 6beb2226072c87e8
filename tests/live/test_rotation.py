"""Every way in which a log's file is replaced, seen live and after a restart."""

import os

import pytest

from exporter.follow.system import MAY_HOLD_OPEN
from tests.live.rig import FAILED_UPDATE, NOISE, SOCKET_ERROR, Log
from tests.packers import PACKERS

KEEPING = [Log.rotate, Log.rotate_stamped, Log.rotate_reusing_inode, Log.copy_and_truncate]
needs_handles = pytest.mark.skipif(not MAY_HOLD_OPEN, reason="here no log is kept open")


@pytest.fixture(params=["running", "without handles", "down"])
def unseen(request, rig, log):
    """Call it after what happens between two looks: while it runs, runs as on Windows, or is down."""
    if request.param == "without handles":
        rig.crash()
        rig.open().host_table.context.handles.remaining = 0
        rig.settle()
    elif request.param == "down":
        rig.crash()
    rig.clock.now += 1
    return lambda: rig.settle() if rig.live else rig.start()


def lost(rig):
    return rig.value("exporter_lost_files")


@pytest.mark.parametrize("rotate", KEEPING)
def test_lines_on_both_sides_count_once(rig, log, unseen, rotate):
    log.fail(2)
    rotate(log)
    log.fail(4, ago=-1)
    unseen()
    assert (rig.failures(), lost(rig)) == (7, 0)


@pytest.mark.parametrize("rotate", KEEPING)
def test_a_failure_that_straddles_the_rotation_is_one(rig, log, unseen, rotate):
    log.say(FAILED_UPDATE[0])
    rotate(log)
    log.say(*FAILED_UPDATE[1:])
    unseen()
    assert rig.failures(reason="refused") == rig.failures() == 2


@pytest.mark.parametrize("packed", [False, True])
def test_several_rotations_over_hours(rig, log, unseen, packed):
    for _ in range(5):
        log.fail(2)
        rotated = log.rotate_stamped()
        if packed:
            log.pack(rotated)
        rig.clock.now += 3600
    log.fail()
    unseen()
    assert (rig.failures(), lost(rig)) == (12, 0)


def test_surplus_files_are_renamed_onto_old(rig, log, unseen):
    log.fail()
    oldest = log.rotate_stamped()
    log.fail(2)
    log.rotate_stamped()
    oldest.replace(log.old)
    unseen()
    assert (rig.failures(), lost(rig)) == (4, 0)


def test_a_late_writer_on_the_renamed_file(rig, log):
    log.rotate()
    log.fail()
    assert rig.failures() == 2
    log.fail(to=log.old)
    assert rig.failures() == 3


@needs_handles
def test_a_late_writer_on_a_file_that_has_lost_its_name(rig, log):
    with log.path.open("ab", buffering=0) as late:
        log.path.unlink()
        log.say(NOISE)
        rig.turn()
        late.write(log.lines(*FAILED_UPDATE))
    assert (rig.failures(), lost(rig)) == (2, 0)


def test_both_names_for_one_file_as_6_8_rotates(rig, log):
    os.link(log.path, log.old)
    assert rig.failures() == 1
    log.path.unlink()
    log.fail()
    assert rig.failures() == 2


@pytest.mark.parametrize("older", [None, b"", b"*" * 54 + b"\n"])
def test_a_copy_that_is_seen_before_the_truncation(rig, older):
    log = rig.log()
    if older is not None:
        log.write(older)
        log.write(older, to=log.old)
    rig.start()
    log.fail()
    log.copy()
    assert rig.failures() == 1
    log.fail()  # read, but not in the copy
    assert rig.failures() == 2
    log.truncate()
    log.fail()
    assert (rig.failures(), lost(rig)) == (3, 0)


def test_a_copy_that_is_seen_just_after_an_unseen_rename(rig, log, unseen):
    log.rotate_stamped()
    log.fail(2)
    log.copy()
    unseen()
    assert rig.failures() == 3
    log.truncate()
    log.fail()
    assert (rig.failures(), lost(rig)) == (4, 0)


def test_a_file_that_is_packed_before_it_was_read(rig):
    log = rig.log()
    rig.start()
    log.fail()
    log.pack(log.rotate())
    assert rig.failures() == 1


@pytest.mark.parametrize("regrown_to", [0, 1, 5])
def test_truncate_and_regrow(rig, log, unseen, regrown_to):
    log.truncate()
    log.fail(regrown_to)
    unseen()
    assert (rig.failures(), lost(rig)) == (1 + regrown_to, 0)


@pytest.mark.parametrize("rotate", [*KEEPING, Log.truncate])
def test_equal_first_lines(rig, rotate):
    log = rig.log()
    first_lines = log.lines(NOISE) * 40
    rig.start()
    for count in (1, 2, 3):
        log.write(first_lines)
        log.fail()
        assert rig.failures() == count
        rotate(log)
        rig.clock.now += 1


def test_a_file_that_is_replaced_by_a_longer_copy_continues(rig, log, unseen):
    """As rsync and editors do."""
    longer = log.path.with_name(".longer")
    log.write(log.path.read_bytes() + log.lines(*FAILED_UPDATE), to=longer)
    longer.replace(log.path)
    unseen()
    assert (rig.failures(), lost(rig)) == (2, 0)


def test_file_systems_without_ids(rig, monkeypatch):
    monkeypatch.setattr("exporter.follow.system.file_id", lambda status: "")
    log = rig.log()
    rig.start()
    for count in (2, 4, 6):
        log.fail()
        log.rotate()
        log.fail(ago=-1)
        assert rig.failures() == count


def test_a_torn_line_waits_for_its_end(rig, log, unseen):
    line = log.lines(SOCKET_ERROR)
    log.write(line[:70])
    unseen()
    assert rig.value("socket_errors") == 1
    log.write(line[70:])
    rig.restart()
    assert rig.value("socket_errors", reason="refused") == rig.value("socket_errors") == 2


def test_a_last_line_that_never_gets_its_line_break_counts_once(rig, log):
    log.write(log.lines(SOCKET_ERROR).rstrip())
    assert rig.failures() == 1
    rig.wait(11)
    assert rig.value("socket_errors") == 2
    rig.restart()
    log.write(b"\n")
    log.fail()
    rig.settle()
    assert rig.value("socket_errors") == 3


class TestLostLines:
    def test_old_is_replaced_while_it_is_down(self, rig, log, logged):
        rig.crash()
        for _ in range(2):
            log.fail(ago=-1)
            log.rotate()
        rig.start()
        rig.wait(60)
        assert (rig.failures(), lost(rig), logged("lines lost")) == (2, 1, 1)
        rig.restart()
        assert logged("lines lost") == 1

    @needs_handles
    def test_an_open_file_is_read_although_old_was_replaced(self, rig, log):
        for _ in range(2):
            log.fail(ago=-1)
            log.rotate()
        assert (rig.failures(), lost(rig)) == (3, 0)

    def test_a_whole_file_between_two_others(self, rig, log, logged):
        rig.crash()
        log.rotate_stamped()
        rig.clock.now += 300
        log.rotate_stamped().unlink()
        rig.start()
        assert (lost(rig), logged("lines lost")) == (1, 1)

    def test_bytes_that_were_seen_but_not_read_are_counted(self, rig, log, logged):
        log.write(log.lines(NOISE) * 100_000)
        rig.turn()
        behind = rig.value("exporter_behind_bytes")
        log.truncate()
        rig.settle()
        assert rig.value("exporter_lost_bytes") == behind > 0
        assert logged(f"at least {behind:.0f} bytes") == 1

    def test_a_truncation_while_it_is_down_may_have_lost_some(self, rig, log, logged):
        rig.crash()
        log.truncate()
        rig.start()
        assert (lost(rig), logged("was emptied or replaced")) == (0, 1)


@pytest.mark.parametrize("ending", ["xz", "bz2", "zst"])
def test_a_file_that_is_packed_unread_in_another_format(rig, log, ending):
    before = rig.failures()
    rig.crash()
    log.fail(3)
    rotated = log.rotate_stamped()
    packed = PACKERS[ending](rotated.read_bytes())
    log.write(packed[:3], to := rotated.with_name(f"{rotated.name}.{ending}"))
    rig.start()
    log.write(packed[3:], to)
    rig.settle()
    rotated.unlink()
    assert rig.failures() == before + 3
    rig.crash()
    log.fail(2)
    rotated = log.rotate_stamped()
    log.write(PACKERS[ending](rotated.read_bytes()), rotated.with_name(f"{rotated.name}.{ending}"))
    rotated.unlink()
    rig.start()
    assert (rig.failures(), rig.problems(), rig.value("exporter_lost_files")) == (before + 5, {}, 0)


@pytest.mark.parametrize("way", ["renamed", "packed", "copied"])
@pytest.mark.parametrize("times", [1, 2])
def test_files_that_are_rotated_into_a_subfolder_count_once(rig, log, way, times):
    """This is logrotate's `olddir`, first while the exporter is down and then while it runs."""
    (folder := rig.folder / "old").mkdir()

    def rotate(number):
        rig.clock.now += 5
        log.fail(2)
        rig.settle() if rig.live else None
        log.old = folder / f"StartLog-2030010{number}"
        log.copy_and_truncate() if way == "copied" else log.path.replace(log.old)
        log.pack(log.old) if way == "packed" else None
        rig.clock.now += 5
        log.fail(4)

    rig.crash()
    for number in range(times):
        rotate(number + 1)
    rig.start()
    assert (rig.failures(), lost(rig)) == (1 + 6 * times, 0)
    rotate(9)
    rig.settle()
    rig.restart()
    assert (rig.failures(), lost(rig)) == (7 + 6 * times, 0)


def test_a_backup_in_a_subfolder_is_not_read(rig, log):
    old = log.rotate()
    rig.settle()
    rig.crash()
    (rig.folder / "backup").mkdir()
    log.write(old.read_bytes(), rig.folder / "backup" / old.name)
    rig.start()
    assert rig.failures() == 1
