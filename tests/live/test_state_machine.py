"""Whatever the writers and the exporter go through, the totals are those of `scan` over all that was written.

The writers destroy only lines that the exporter has had a chance to read and save; test_rotation.py has the rest.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from exporter.serve.saver import LONGEST_WAIT
from tests.live.rig import (
    FAILED_UPDATE,
    NOISE,
    REFUSED_REQUEST,
    SOCKET_ERROR,
    Log,
    Rig,
    banner,
    child_crashed,
    child_started,
    counters,
    failed_claim,
    fallen,
)
from tests.tiers import Topic, slow

# The log, the lines, and how long the writer may pause in their middle before the exporter stops waiting for the rest.
STORIES = [
    ("StartLog", FAILED_UPDATE, 8.0),
    ("StartLog", REFUSED_REQUEST, 0.9),
    ("StartLog", (NOISE,) * 30, 8.0),
    ("SchedLog", failed_claim(), 0.9),
    ("MasterLog", FAILED_UPDATE, 8.0),
]
EQUAL_FIRST_LINES = b"*" * 1500 + b"\n"
stories = st.sampled_from(STORIES)
names = st.sampled_from(["StartLog", "StartLog", "StartLog", "SchedLog", "MasterLog"])
ROTATIONS = ["old", "stamped", "packed", "linked", "inode", "copied", "truncated"]


class Writer:
    """Keeps a second, unrotated log of all that it writes."""

    def __init__(self, log, whole):
        self.log, self.whole = log, whole
        self.rest, self.rest_by = b"", 0.0
        self.unsaved = set()  # files with lines that a restart would need
        self.rotated, self.rotated_at = None, 0.0
        self.rotations = 0  # since the exporter last caught up

    def write(self, data, to=None):
        self.log.write(data, to)
        self.whole.write(data)
        self.unsaved.add(to or self.log.path)

    def say(self, *messages):
        self.finish()
        self.write(self.log.lines(*messages))

    def finish(self, upto=None):
        if self.rest:
            part = self.rest[:upto]
            self.rest = self.rest[len(part) :]
            self.write(part)

    def finish_line(self):
        self.finish(self.rest.find(b"\n") + 1)

    def moved_to(self, file, now):
        self.rotated, self.rotated_at = file, now
        if self.log.path in self.unsaved:
            self.unsaved.add(file)


class Following(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.rig = rig = Rig(self.folder)
        self.writers = {
            name: Writer(rig.log(name), Log(self.folder / "whole" / name, rig.clock))
            for name in ("MasterLog", "StartLog", "SchedLog")
        }
        self.shown = {}
        self.may_suspect_loss = False

    @initialize(may_hold_files=st.booleans())
    def first_start(self, may_hold_files):
        self.may_hold_files = may_hold_files
        self.look()
        self.writers["MasterLog"].say(*banner("master", 7), child_started("startd"))
        self.writers["StartLog"].say(*banner("startd"))

    @rule(story=stories, look=st.booleans())
    def write(self, story, look):
        self.writers[story[0]].say(*story[1])
        self.step(look)

    @rule(story=stories, cut=st.integers(1, 250), look=st.booleans())
    def tear(self, story, cut, look):
        name, messages, pause = story
        writer = self.writers[name]
        writer.finish()
        writer.rest, writer.rest_by = writer.log.lines(*messages), self.rig.clock() + pause
        writer.finish(cut)
        self.step(look)

    @rule(look=st.booleans())
    def crash_the_startd(self, look):
        self.writers["MasterLog"].say(*child_crashed("startd"))
        self.pass_time(10)
        self.writers["MasterLog"].say(child_started("startd"))
        self.step(look)
        self.writers["StartLog"].say(*banner("startd"))
        self.pass_time(1)

    @rule(name=names, how=st.sampled_from(ROTATIONS), midway=st.booleans(), equal=st.booleans(), look=st.booleans())
    def rotate(self, name, how, midway, equal, look):
        writer = self.writers[name]
        log = writer.log
        writer.finish_line()
        if how in ("stamped", "packed"):  # or a later `.old` could begin at the same time, and pass for the older
            writer.finish()
        target = {"stamped": log.stamped_name(), "packed": log.stamped_name(), "truncated": log.path}.get(how, log.old)
        if target in writer.unsaved:
            self.catch_up()
        # After two rotations that it has not seen, it cannot know that the file between them was empty.
        self.may_suspect_loss |= bool(writer.rotations)
        writer.rotations += 1
        if how == "truncated":
            log.truncate()
        elif how == "copied":
            log.copy()
            self.step(midway)
            log.truncate()
        elif how == "inode":
            log.rotate_reusing_inode()
        elif how == "linked":
            target.unlink(missing_ok=True)
            os.link(log.path, target)
            self.step(midway)
            log.path.unlink()
        else:
            log.path.replace(target)
            self.step(midway)
        writer.moved_to(target, self.rig.clock())
        if how == "packed":
            log.pack(target)
        if how in ("packed", "truncated", "copied"):
            writer.rotated = None
        log.write(EQUAL_FIRST_LINES if equal else b"")
        self.step(look)

    @rule(name=names, look=st.booleans())
    def write_late(self, name, look):
        writer = self.writers[name]
        if writer.rotated and self.rig.clock() < writer.rotated_at + 4:
            writer.finish()
            writer.write(writer.log.lines(f"(pid:77) {SOCKET_ERROR}"), writer.rotated)
            self.step(look)

    @rule(seconds=st.sampled_from([0.3, 1, 6, 40, 1000]), look=st.booleans())
    def wait(self, seconds, look):
        self.pass_time(seconds)
        self.step(look)

    @rule()
    def block_saving(self):
        self.rig.block_saving()

    @rule()
    def crash(self):
        self.rig.crash()

    @rule()
    def restart(self):
        self.rig.crash()
        self.look()

    def teardown(self):
        try:
            for writer in self.writers.values():
                writer.finish()
            self.catch_up()
            assert counters(self.rig.live.page().decode()) == self.scanned()
        finally:
            self.rig.crash()
            shutil.rmtree(self.folder)

    def step(self, look):
        self.pass_time(0.01)
        if look and self.rig.live:
            self.look()

    def pass_time(self, seconds):
        for writer in self.writers.values():
            if writer.rest_by < self.rig.clock() + seconds:
                writer.finish()
        self.rig.clock.now += seconds

    def look(self):
        rig = self.rig
        if not rig.live:
            handles = rig.open().host_table.context.handles
            handles.remaining *= self.may_hold_files
        rig.live.notify(rig.folder)
        rig.live.turn()
        text = rig.live.page().decode()
        now = counters(text)
        assert not fallen(self.shown, now)
        assert self.may_suspect_loss or "\nhtcondor_log_exporter_lost_files_total 0.0\n" in text
        self.shown |= now

    def catch_up(self):
        self.rig.allow_saving()
        for seconds in (0.01, 6, 6, 11, LONGEST_WAIT):
            self.pass_time(seconds)
            self.look()
        for writer in self.writers.values():
            writer.unsaved.clear()
            writer.rotations = 0

    def scanned(self):
        return self.rig.scanned(self.folder / "whole")


@pytest.mark.parametrize("examples", [25, pytest.param(max(200, settings().max_examples), marks=slow(Topic.LONG_RUNS))])
def test_following(examples):
    run_state_machine_as_test(Following, settings=settings(max_examples=examples, stateful_step_count=30))
