"""Logs that `cp` overwrites in place, seen empty, half written, and on both sides of a rotation at the source."""

import gzip
import os
import random
import shutil
from pathlib import Path

import pytest

from exporter.follow.copied_tail import COPY_PAUSE
from tests.live.rig import (
    FAILED_UPDATE,
    HEARTBEAT,
    NOISE,
    REFUSED_REQUEST,
    SOCKET_ERROR,
    Log,
    banner,
    counters,
    failed_claim,
    fallen,
)
from tests.tiers import sampled


class Copier:
    """A log at its source, and the `cp` that brings it to the exporter's folder."""

    def __init__(self, rig, declared=True, **options):
        self.rig, self.source = rig, Log(rig.folder.with_name("source") / "StartLog", rig.clock)
        rig.configure(rig.source(copies=declared), **options)

    def put(self, data, name="StartLog"):
        target = self.rig.folder / name
        target.write_bytes(data)
        self.source.touch(target)

    def copy(self, name="StartLog", upto=None):
        self.put(self.source.path.with_name(name).read_bytes()[:upto], name)


@pytest.fixture(params=["declared", "undeclared"])
def declared(request):
    """Whether the configuration has `copies: true`."""
    return request.param == "declared"


@pytest.fixture
def copier(rig, declared):
    """Thirty failures of one second have been copied and counted."""
    copier = Copier(rig, declared)
    copier.copy()
    rig.start()
    copier.stamp = rig.clock()
    copier.source.fail(30)
    copier.copy()
    assert rig.failures() == 30
    return copier


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("seconds", [1, 1200])
@pytest.mark.parametrize("upto", [0, 10, 500, 3000, -700])
def test_a_half_written_copy_neither_repeats_nor_loses_lines_of_the_same_second(rig, copier, upto, seconds, restart):
    copier.source.fail(10, ago=rig.clock() - copier.stamp)
    copier.copy(upto=upto)
    rig.settle()
    rig.wait(seconds)
    if restart:
        rig.restart()
    copier.copy()
    assert (rig.failures(), rig.value("exporter_lost_files")) == (40, 0)


@pytest.mark.parametrize("upto", [0, 500, 3000, -700])
@pytest.mark.parametrize("order", [("StartLog", "StartLog.old"), ("StartLog.old", "StartLog")])
def test_a_rotation_at_the_source_with_a_failure_that_straddles_it(rig, copier, order, upto):
    copier.source.fail(4)
    copier.source.say(FAILED_UPDATE[0])
    copier.source.rotate()
    copier.source.say(*FAILED_UPDATE[1:])
    copier.source.fail(5)
    for name in order:
        copier.copy(name, upto)
        rig.settle()
        rig.restart()
        copier.copy(name)
        rig.settle()
    assert (rig.failures(), rig.value("exporter_lost_files")) == (40, 0)


def test_a_line_that_is_cut_waits_for_its_reason(rig, copier):
    copier.source.say(SOCKET_ERROR)
    copier.copy(upto=-45)
    rig.settle()
    rig.wait(300)
    copier.copy()
    rig.settle()
    assert rig.value("socket_errors") == rig.value("socket_errors", reason="refused") == 31


def test_a_log_whose_old_file_never_comes_goes_on_after_a_pause(rig, copier):
    copier.source.rotate()
    copier.source.fail(2)
    copier.copy()
    assert rig.failures() == 30
    rig.wait(COPY_PAUSE)
    assert rig.failures() == 32


def test_a_file_that_was_never_copied_is_reported_as_lost(rig, copier):
    for _ in range(2):
        copier.source.fail()
        copier.source.rotate()
        rig.clock.now += 1
    for name in ("StartLog", "StartLog.old"):
        copier.copy(name)
        rig.settle()
    rig.wait(COPY_PAUSE)
    assert (rig.failures(), rig.value("exporter_lost_files")) == (31, 1)


def test_a_rotated_file_that_comes_after_its_successor_counts(rig, copier):
    first = copier.source.rotate_stamped()
    copier.source.fail(2)
    rig.clock.now += 5
    second = copier.source.rotate_stamped()
    copier.source.fail()
    for name in ("StartLog", first.name, second.name):
        copier.copy(name)
        rig.settle()
    assert rig.failures() == 33


def test_a_packed_file_that_is_half_written(rig, copier):
    copier.source.fail(10)
    packed = gzip.compress(copier.source.rotate().read_bytes())
    copier.copy()
    for _ in range(2):
        for data in (b"", packed[:100], packed):
            copier.put(data, "StartLog.old.gz")
            rig.settle()
        assert (rig.failures(), rig.problems()) == (40, {})


@pytest.mark.parametrize("upto", [0, -700])
@pytest.mark.parametrize("at_start", ["no file", "an empty file", "lines", "lines after a rotation"])
@pytest.mark.parametrize("marks", [True, False])
def test_a_rotation_just_after_the_start_with_the_old_file_last(rig, declared, at_start, upto, marks):
    copier = Copier(rig, declared, from_start=True)
    source = copier.source
    if at_start == "lines after a rotation":
        source.rotate()
    if "lines" in at_start:
        source.fail(20)
    if at_start != "no file":
        copier.copy()
    rig.start()
    source.fail(10 if "lines" in at_start else 30)
    source.rotate() if marks else source.path.replace(source.old)
    rig.clock.now += 1
    source.fail(10)
    for name, end in [("StartLog", None), ("StartLog.old", upto), ("StartLog.old", None)]:
        copier.copy(name, end)
        rig.settle()
    rig.wait(COPY_PAUSE)
    rig.wait(COPY_PAUSE)
    assert (rig.failures(), rig.value("exporter_lost_files")) == (40, 0)


def test_the_rest_of_a_copy_that_was_cut_at_the_first_start_is_history(rig):
    copier = Copier(rig)
    copier.source.fail(30, ago=60)
    copier.copy(upto=3000)
    rig.start()
    copier.source.fail()
    copier.copy()
    assert rig.failures() == 1


@pytest.mark.parametrize("seed", sampled(range(60), every=6))
def test_any_way_of_copying_gives_the_counts_of_scan(rig, seed, declared):
    chance, copier, shown = random.Random(seed), Copier(rig, declared, from_start=True), {}
    source, whole = copier.source, Log(rig.folder.with_name("whole") / "StartLog", rig.clock)
    stamp, pending = rig.clock(), []
    # Until copying has shown itself, a pause within a failure is taken for its end.
    stories = [FAILED_UPDATE, REFUSED_REQUEST, failed_claim()] * declared + [(SOCKET_ERROR,), (NOISE,)]

    def look():
        for _ in range(chance.choice([0, 1, 1, 3])):
            if chance.random() < 0.2:
                rig.crash()
                rig.open()
            rig.turn(chance.choice([1, 1, 4]))
            now = counters(rig.live.page().decode())
            assert not fallen(shown, now)
            shown.update(now)

    def write(*messages):
        lines = source.lines(*messages, ago=rig.clock() - stamp)
        source.write(lines)
        whole.write(lines)

    def write_some():
        """Stop at any line, so that a rotation may fall within a failure."""
        for _ in range(chance.choice([0, 1, 3, 20])):
            pending.extend(chance.choice(stories))
        count = max(0, len(pending) - chance.randrange(3))
        write(*pending[:count])
        del pending[:count]

    rig.start()
    for number in range(8):
        write_some()
        if chance.random() < 0.4:
            write('Saving log file to "StartLog.old"')
            source.path.replace(source.old)
            write(f"Now in new log file StartLog ({number})")
            write_some()
        write(*pending)
        pending.clear()
        names = [path.name for path in (source.path, source.old) if path.exists()]
        for name in chance.sample(names, len(names)):
            data = source.path.with_name(name).read_bytes()
            ends = [0, chance.randint(0, len(data)), data.rfind(b"\n", 0, chance.randint(0, len(data))) + 1]
            for upto in (*sorted(chance.sample(ends, chance.randrange(4))), None):
                copier.copy(name, upto)
                look()
        rig.settle()
        stamp = chance.choice([stamp, stamp, rig.clock()])
    rig.wait(COPY_PAUSE)
    assert counters(rig.live.page().decode()) == rig.scanned(whole.path.parent)
    assert rig.value("exporter_lost_files") == 0


class TestNotDeclared:
    """Copies are told by how they behave, so that the time between two of them is no hang."""

    def copy_for_a_while(self, rig, put, lines_a_copy):
        """Return the daemon's states just before each copy, which comes every five minutes."""
        source, states = Log(rig.folder.with_name("source") / "StartLog", rig.clock), []
        source.say(*banner("startd"))
        put(source.path, rig.folder / "StartLog")
        rig.start()
        for number in range(4):
            for step in range(10):
                rig.turn(30)
                if lines_a_copy == "many" or step == number % 2 * 4:
                    source.fail()
            states.append(state_of(rig))
            put(source.path, rig.folder / "StartLog")
            rig.settle()
        return states

    @pytest.mark.parametrize(
        ("tool", "lines", "first_right"), [("cp", "many", 1), ("cp", "one", 2), ("rsync", "one", 1)]
    )
    def test_copies_at_intervals_do_not_look_frozen(self, rig, tool, lines, first_right):
        def put(source, target):
            if tool == "rsync":
                Path(shutil.copy2(source, target.with_name(".part"))).replace(target)
            else:
                shutil.copyfile(source, target)
                os.utime(target, (rig.clock(), rig.clock()))

        assert set(self.copy_for_a_while(rig, put, lines)[first_right:]) == {"running"}
        rig.restart()
        rig.wait(290)
        assert (state_of(rig), rig.value(HEARTBEAT), rig.failures()) == ("running", None, 40 if lines == "many" else 4)

    def edit(self, rig, log):
        Path(shutil.copy2(log.path, rig.folder / ".edited")).replace(log.path)
        rig.settle()

    def test_a_live_log_that_was_edited_gets_its_heartbeat_back(self, rig, log):
        self.edit(rig, log)
        for _ in range(2):
            rig.clock.now += 57
            log.touch()
            rig.settle()
        rig.wait(200)
        assert (state_of(rig), rig.failures()) == ("silent", 1)

    def test_a_log_of_this_machine_never_loses_it(self, rig):
        log = rig.log()
        rig.configure(rig.source(own_logs=frozenset({str(log.path)})))
        log.say(*banner("startd"))
        rig.start()
        self.edit(rig, log)
        rig.wait(200)
        assert state_of(rig) == "silent"

    def beat(self, rig, log):
        for _ in range(2):
            rig.clock.now += 57
            log.touch()
            rig.settle()

    def test_a_write_that_hung_does_not_hide_the_freeze_that_follows(self, rig, log):
        """A line is stamped before it is written, so a stalled disk gives minutes' lines at once."""
        self.beat(rig, log)
        for _ in range(10):
            rig.turn(30)
        log.write(log.lines(NOISE, ago=300) + log.lines(NOISE))
        rig.settle()
        rig.wait(200)
        assert state_of(rig) == "silent"

    def test_an_edit_does_not_end_the_watch_on_a_frozen_host(self, rig, log):
        self.beat(rig, log)
        log.fail()  # A new count is saved at once.
        rig.wait(200)
        rig.restart()
        self.edit(rig, log)
        rig.wait(200)
        assert state_of(rig) == "silent"

    def test_a_live_log_that_gives_way_to_copies_loses_its_heartbeat(self, rig, log):
        self.beat(rig, log)
        for _ in range(2):
            self.edit(rig, log)
            rig.wait(290)
        assert (state_of(rig), rig.value(HEARTBEAT)) == ("running", None)

    def test_lines_that_a_stalled_exporter_reads_late_are_no_copy(self, rig, log):
        for _ in range(5):
            rig.clock.now += 100
            log.fail()
        rig.settle()
        rig.wait(200)
        assert (state_of(rig), rig.failures()) == ("silent", 6)


def state_of(rig):
    return rig.live.published[0].model.daemons["startd"].state.value
