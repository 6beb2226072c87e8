"""A mount that hangs, and a reader that dies. The reading runs in its own thread, by clocks that the test moves."""

import os
import threading

import pytest

from exporter.serve.host import LiveHost
from exporter.serve.supervisor import STALLED_AFTER, Supervisor
from tests.live.rig import HEARTBEAT, Clock
from tests.support import wait_for


class Running:
    def __init__(self, rig, monkeypatch):
        self.rig, self._patch = rig, monkeypatch
        self.watch, self.hung, self.freed = Clock(), threading.Event(), threading.Event()

    def start(self):
        self.live = self.rig.open(Supervisor(self.watch))
        self.live.start()
        self.until(lambda: self.live.ready)

    def until(self, condition):
        def step():
            self.rig.clock.now += 1
            self.live.notify(self.rig.folder)
            return condition()

        wait_for(step)

    def hang(self, call, applies):
        """Make a function of `os` hang for some arguments."""
        real = getattr(os, call)

        def hanging(argument):
            if applies(argument) and not self.freed.is_set():
                self.hung.set()
                self.freed.wait()
            return real(argument)

        self._patch.setattr(os, call, hanging)

    def notice(self):
        self.until(self.hung.is_set)
        self.watch.now += STALLED_AFTER + 1
        assert "stalled" in self.live.fault
        self.live.supervisor.check()


@pytest.fixture
def running(rig, monkeypatch):
    running = Running(rig, monkeypatch)
    yield running
    running.freed.set()
    running.live.stop()


@pytest.mark.parametrize("hangs", ["a host's folder", "a PATH"])
def test_one_hung_mount_does_not_starve_the_others(rig, running, logged, hangs):
    hung, other = rig.log("a/StartLog"), rig.log("b/StartLog")
    if hangs == "a PATH":
        rig.configure(rig.source(hung.path.parent, host="a"), rig.source(other.path.parent, host="b"))
    running.start()
    running.hang("scandir" if hangs == "a PATH" else "listdir", lambda path: path == hung.path.parent)
    running.notice()
    hung.fail()
    # The lines come with their time, or a turn between the write and the touch would see a wrong clock.
    other.fail(to=rig.folder / "b" / ".next")
    (rig.folder / "b" / ".next").replace(other.path)
    running.until(lambda: rig.value("socket_errors", host="b") == 1 and rig.problems() == {"stalled": 1})
    assert (running.live.fault, logged("mount")) == ("", 1)
    assert (rig.value("socket_errors", host="a"), rig.value(HEARTBEAT, host="a")) == (0, None)
    assert rig.value(HEARTBEAT, host="b")
    running.freed.set()
    running.until(lambda: rig.value("socket_errors") == 2 and not rig.problems() and rig.value(HEARTBEAT, host="a"))


def test_folders_that_are_always_slow_are_read_shown_and_saved_and_so_are_the_others(rig, running, monkeypatch):
    logs = [rig.log(f"{name}/StartLog") for name in ("a-slow", "b-slow", "c-slow", "fast")]
    running.start()
    read = LiveHost.read

    def slowly(host, *arguments):
        read(host, *arguments)
        if "slow" in host.host.name and not running.freed.wait(0.01):
            rig.clock.now += 2
            running.watch.now += 2
            running.live.supervisor.check()

    monkeypatch.setattr(LiveHost, "read", slowly)
    for log in logs:
        log.fail()
    running.until(lambda: rig.value("socket_errors") == 4)
    running.until(lambda: rig.checkpoint.read_text().count('"collector_failure startd refused":1') == 4)


def test_when_the_only_folder_hangs_it_is_not_healthy(rig, running):
    log = rig.log()
    running.start()
    running.hang("listdir", lambda path: path == rig.folder)
    running.notice()
    running.until(lambda: rig.problems() == {"stalled": 1})
    assert "no log folder answers" in running.live.fault
    assert (rig.value("exporter_healthy"), rig.value(HEARTBEAT)) == (0, None)
    log.fail()
    running.freed.set()
    running.until(lambda: rig.value("socket_errors") == 1 and not running.live.fault)


def test_a_hung_state_disk_does_not_stop_the_counting(rig, running):
    log = rig.log()
    running.start()
    running.hang("fsync", lambda _: True)
    log.fail()
    running.notice()
    log.fail()
    running.until(lambda: rig.value("socket_errors") == 2 and rig.value("exporter_checkpoint_age_seconds") > 3)
    assert not running.live.fault
    running.freed.set()
    running.until(lambda: rig.value("exporter_checkpoint_age_seconds") == 0)


def test_a_dead_reader_is_not_healthy_and_shows_no_heartbeat(rig, running, logged, monkeypatch):
    rig.log()
    running.start()
    assert rig.value(HEARTBEAT)
    monkeypatch.setattr(running.live.probe, "tick", lambda *_: 1 / 0)
    running.until(lambda: "died" in running.live.fault)
    assert (rig.value("exporter_healthy"), rig.value(HEARTBEAT), logged("because of a bug")) == (0, None, 1)
    assert rig.value("socket_errors") == 0


def test_a_stop_after_the_reader_died_saves_what_was_counted(rig, running, monkeypatch):
    log = rig.log()
    running.start()
    rig.block_saving()
    log.fail()
    running.until(lambda: rig.value("socket_errors") == 1)
    monkeypatch.setattr(running.live.probe, "tick", lambda *_: 1 / 0)
    running.until(lambda: running.live.fatal_fault == "the reading thread has died (ZeroDivisionError)")
    rig.allow_saving()
    running.live.stop()
    assert '"collector_failure startd refused":1' in rig.checkpoint.read_text()


def test_without_inotify_it_polls(rig, running, logged, monkeypatch):
    def refuse(*_, **__):
        raise OSError(24, "inotify instance limit reached")

    monkeypatch.setattr("watchdog.observers.api.BaseObserver.schedule", refuse)
    monkeypatch.setattr("exporter.serve.loop.Live.notify", lambda *_: None)
    log = rig.log()
    running.start()
    log.fail()
    running.until(lambda: rig.value("socket_errors") == 1)
    assert (rig.value("exporter_folders_polled"), logged("polling instead")) == (1, 1)


def test_a_notification_comes_before_the_next_poll(rig, running):
    log = rig.log()
    running.start()
    for count in (1, 2, 3):  # the clock stands still, so only the first can meet a poll
        log.fail()
        wait_for(lambda count=count: rig.value("socket_errors") == count)
    assert rig.value("exporter_folders_polled") == 0


def test_a_folder_that_floods_it_with_notifications_is_polled(rig, running):
    log = rig.log()
    running.start()
    wait_for(lambda: rig.value("exporter_folders_polled") == 0)
    for _ in range(1000):
        running.live.notify(rig.folder)
    running.until(lambda: rig.value("exporter_folders_polled") == 1)
    log.fail()
    running.until(lambda: rig.value("socket_errors") == 1)

    def is_watched_later():
        rig.clock.now += 200
        return rig.value("exporter_folders_polled") == 0

    wait_for(is_watched_later)
