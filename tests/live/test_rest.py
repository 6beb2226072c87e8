"""A host that rests is polled cheaply, and misses nothing that a full step would have seen."""

import errno
import os
import random
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest

from exporter.config.settings import Limits
from exporter.serve.host import LiveHost
from tests.live.rig import (
    FAILED_UPDATE,
    HEARTBEAT,
    HOST,
    NOISE,
    REFUSED_REQUEST,
    Log,
    Rig,
    banner,
    child_crashed,
    child_started,
    counters,
)


@pytest.fixture
def steps(monkeypatch):
    """The full steps so far, by the host's object."""
    counted, survey = Counter(), LiveHost.survey

    def counting(host, *arguments):
        counted[host] += 1
        survey(host, *arguments)

    monkeypatch.setattr(LiveHost, "survey", counting)
    return counted


@pytest.fixture(params=[1, 5], ids=["few hosts", "many hosts"])
def polled_every(request, log, monkeypatch):
    """The seconds between two polls of a host that rests. One host can pass for many."""
    if request.param > 1:
        monkeypatch.setattr("exporter.serve.rest._POLLS_A_SECOND", 0.1)
    return request.param


def poll(rig, seconds):
    for _ in range(seconds):
        rig.turn()


def come_to_rest(rig):
    poll(rig, 10)
    assert all(host.rest for host in rig.live.published)


def test_idle_hosts_share_one_turn_a_second_and_have_their_full_steps_rarely_and_apart(rig, steps):
    for number in range(30):
        rig.log(f"ep{number}/StartLog").say(NOISE)
    rig.start()
    come_to_rest(rig)
    steps.clear()
    in_a_second = []
    for _ in range(80):
        before = steps.total()
        assert rig.turn() == 1
        in_a_second.append(steps.total() - before)
    assert {steps[host] for host in rig.live.published} == {1}
    assert max(in_a_second) <= 6


@pytest.mark.parametrize("how", ["appended", "with the time kept", "in a new log", "after a rotation", "rewritten"])
def test_a_line_is_seen_at_the_next_poll(rig, polled_every, log, how):
    come_to_rest(rig)
    before = log.path.stat()
    if how == "after a rotation":
        log.rotate()
    elif how == "rewritten":
        log.truncate()
    (rig.log("MasterLog") if how == "in a new log" else log).fail()
    if how == "with the time kept":
        os.utime(log.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (log.path.stat().st_size == before.st_size) == (how in ("rewritten", "in a new log"))
    poll(rig, polled_every)
    assert rig.value("socket_errors") == 2


def test_a_new_log_is_seen_where_the_folders_time_stands_still(rig, polled_every, log, monkeypatch):
    come_to_rest(rig)
    stale, stat = rig.folder.stat(), os.stat
    monkeypatch.setattr(os, "stat", lambda path, **how: stale if Path(path) == rig.folder else stat(path, **how))
    rig.log("MasterLog").fail()
    poll(rig, polled_every)
    assert rig.value("socket_errors") == 2


def test_a_late_line_in_a_rotated_file_is_seen(rig, polled_every, log):
    old = log.rotate()
    poll(rig, 25)
    come_to_rest(rig)
    log.fail(to=old)
    poll(rig, polled_every)
    assert rig.value("socket_errors") == 2


def test_only_many_hosts_are_polled_less_often(rig, polled_every, log, monkeypatch):
    come_to_rest(rig)
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    poll(rig, 20)
    assert listed.count(rig.folder) == 20 / polled_every


@pytest.mark.parametrize("ahead", [0, 20])
def test_a_rewrite_that_coarse_times_hide_is_seen(rig, monkeypatch, ahead):
    """The file system keeps whole seconds and no time of change, and its clock may be ahead of ours."""
    stat = os.stat

    def coarse(path, **how):
        status = stat(path, **how)
        seconds = int(status.st_mtime)
        times = {"st_mtime": seconds, "st_ctime": 0, "st_mtime_ns": seconds * 10**9, "st_ctime_ns": 0}
        return os.stat_result(status, times)

    monkeypatch.setattr(os, "stat", coarse)
    log = rig.log()
    rig.start()
    written_at = (rig.clock() + ahead,) * 2
    log.fail()
    os.utime(log.path, written_at)
    for _ in range(6):
        rig.live.notify(rig.folder)
        rig.turn(0.25)
    log.truncate()
    log.fail()
    os.utime(log.path, written_at)
    poll(rig, 1 + ahead)
    assert rig.value("socket_errors") == 2


def test_a_touch_moves_the_heartbeat_at_the_next_poll(rig, polled_every, log):
    come_to_rest(rig)
    log.touch()
    poll(rig, polled_every)
    assert rig.value(HEARTBEAT, host=HOST) == rig.clock() - polled_every


@pytest.mark.skipif(os.name == "nt", reason="has no time of change")
def test_so_does_a_chmod(rig):
    log = rig.log()
    os.utime(log.path, (1, 1))
    rig.clock.now = log.path.stat().st_ctime
    rig.start()
    come_to_rest(rig)
    before = rig.value(HEARTBEAT)
    while log.path.stat().st_ctime == before:
        log.path.chmod(log.path.stat().st_mode)
    rig.turn()
    assert rig.value(HEARTBEAT) == log.path.stat().st_ctime


def test_a_gauge_changes_in_the_second_in_which_it_is_due(rig, log):
    back_at = rig.value("collector_last_failure_timestamp_seconds") + 330
    come_to_rest(rig)
    while rig.clock() < back_at:
        assert rig.value("collector_reachable") == 0
        rig.turn()
    assert rig.value("collector_reachable") == 1


def test_a_clock_that_is_set_back_ends_the_rest(rig, polled_every, log):
    rig.wait(331)
    come_to_rest(rig)
    rig.turn(-20)
    assert rig.value("collector_reachable") == 0


def test_a_new_address_of_the_collector_ends_the_rest(rig):
    rig.configure(rig.source(collectors=("a.example.net", "b.example.net")), probe="off")
    log = rig.log()
    rig.start()
    log.say(FAILED_UPDATE[0], FAILED_UPDATE[2])
    come_to_rest(rig)
    assert rig.value("collector_reachable", collector="b.example.net") == 1
    rig.live._resolver.addresses = {"b.example.net": frozenset({"10.1.0.9"})}
    rig.turn()
    assert rig.value("collector_reachable", collector="b.example.net") == 0


def test_a_held_event_is_given_out_in_time(rig):
    log = rig.log()
    log.say(NOISE)
    rig.configure(rig.source(copies=True))
    rig.start()
    log.say(REFUSED_REQUEST[0])
    poll(rig, 60)
    before = counters(rig.page().text)
    rig.turn()
    assert sum(counters(rig.page().text).values()) == sum(before.values()) + 1


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_that_gets_its_file_is_read(rig, polled_every, log, tmp_path):
    (rig.folder / "MasterLog").symlink_to(tmp_path / "elsewhere")
    come_to_rest(rig)
    Log(tmp_path / "elsewhere", rig.clock).fail()
    poll(rig, polled_every)
    assert rig.value("socket_errors") == 2


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_whose_target_can_no_longer_be_looked_for_is_a_problem_at_once(rig, log, tmp_path):
    (rig.folder / "MasterLog").symlink_to(tmp_path / "elsewhere")
    come_to_rest(rig)
    (tmp_path / "elsewhere").symlink_to("elsewhere")  # Unlike a permission, a loop stops root too.
    rig.turn()
    assert rig.problems() == {"unreadable": 1}


def test_a_new_file_that_could_not_be_read_once_is_tried_again_at_the_next_poll(rig, log):
    come_to_rest(rig)
    rig.log("custom.txt").fail()
    with mock.patch("exporter.follow.files.head_lines", side_effect=OSError(errno.EIO, "Input/output error")):
        rig.turn()
    poll(rig, 2)
    assert rig.value("socket_errors") == 2


def test_a_rotated_file_is_closed_in_time(rig, log):
    handles = rig.live.host_table.context.handles
    before = handles.remaining
    log.rotate()
    poll(rig, 22)
    assert handles.remaining == before


def test_a_problem_ends_in_time(rig):
    log = rig.log("SchedLog")
    rig.configure(limits=Limits(pending_processes=1))
    rig.start()
    log.say(*(f"(pid:{pid}) {FAILED_UPDATE[0]}" for pid in range(3)))
    rig.wait(1790)
    poll(rig, 7)
    assert rig.problems() == {"limit": 1}
    rig.turn()
    assert rig.problems() == {}


class Mischief:
    """What may happen to the logs of a few hosts."""

    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)
        self.folders = [rig.folder / name for name in ("a", "b")]
        self.logs = [Log(each / name, rig.clock) for each in self.folders for name in ("MasterLog", "StartLog")]

    def happen(self):
        log, choose = self.random.choice(self.logs), self.random.choice
        folder = log.path.parent
        away, link = folder.with_name(f".{folder.name}"), folder / "SchedLog"
        pid = self.random.randrange(100, 104)
        if away.exists():
            away.rename(folder)
            return
        said = (
            [NOISE],
            FAILED_UPDATE,
            FAILED_UPDATE[:1],
            REFUSED_REQUEST[:1],
            banner("master" if log.path.name == "MasterLog" else "startd", pid),
            [child_started("startd", pid)],
            child_crashed("startd", pid),
        )
        deeds = (
            *[lambda: log.say(*choose(said), ago=choose([0, 0, 0, 300, -100, 3600]))] * 8,
            lambda: log.write(log.lines(*FAILED_UPDATE)[: choose([-1, -30])]),
            lambda: log.write(b"\0" * 20),
            log.touch,
            lambda: os.utime(log.path, (self.rig.clock() + choose([-7150, -10, 30]),) * 2),
            log.rotate,
            log.rotate_reusing_inode,
            log.copy,
            log.copy_and_truncate,
            log.truncate,
            lambda: log.pack(log.old),
            log.path.unlink,
            lambda: Log(folder / f"StarterLog.slot{pid}", self.rig.clock).fail(),
            lambda: Log(folder / "notes", self.rig.clock).write(choose([b"no log\n", log.lines(*FAILED_UPDATE)])),
            lambda: link.symlink_to(folder / ".target"),
            lambda: Log(folder / ".target", self.rig.clock).fail(),
            lambda: folder.rename(away),
            lambda: shutil.rmtree(folder) or folder.mkdir(),
        )
        with suppress(OSError):  # The file is not there just now, or there are no links.
            choose(deeds)()


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_it_shows_what_an_exporter_shows_that_never_rests(rig, tmp_path, steps, seed, copies):
    """The other one is notified before each turn, and so takes every step in full."""
    mischief, restless = Mischief(rig, seed), Rig(tmp_path / "restless")
    choose = mischief.random.choice
    restless.clock = rig.clock
    restless.settings = rig.configure(rig.source(copies=copies), update_interval=60)
    rig.open()
    restless.open()
    skipped = 0
    try:
        for _ in range(25):
            for _ in range(choose([1, 1, 2, 3])):
                mischief.happen()
            if mischief.random.random() < 0.1:
                limits = Limits(logs_per_host=choose([2, 100]))
                settings = rig.configure(rig.source(copies=copies), update_interval=choose([60, 200]), limits=limits)
                rig.live.reload(settings)
                restless.live.reload(settings)
            for seconds in [1] * choose([1, 4, 12]) + [choose([1, 3, 20])] * 5 + choose([[], [-40], [1000, 1, 1]]):
                rig.turn(seconds)
                for folder in restless.live.host_table.by_folder:
                    restless.live.notify(folder)
                restless.live.turn()
                assert rig.live.page() == restless.live.page()
                pairs = zip(rig.live.published, restless.live.published, strict=True)
                for ours, theirs in pairs:
                    assert (ours.saved, ours.role) == (theirs.saved, theirs.role)
                    skipped += bool(ours.logs and not steps[ours] and steps[theirs])
                steps.clear()
    finally:
        restless.crash()
    assert skipped > 30
