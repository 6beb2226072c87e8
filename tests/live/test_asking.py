"""`serve` follows HTCondor's configuration, with no setting of its own."""

import threading
from datetime import UTC

import pytest

from exporter.config.loader import load_settings
from exporter.serve.asking import Asking
from tests.config.htcondor import BROKEN, defining, needs_shell, put
from tests.live.rig import HOST, Log, banner, child_crashed, child_started

pytestmark = needs_shell
RECONFIG = ("Got SIGHUP.  Re-reading config files.", "Reconfiguring all managed daemons.")


class Site:
    def __init__(self, rig, folder):
        self.rig, self.program, self.other = rig, folder / "bin/condor_config_val", folder / "other"
        self.master = rig.log("MasterLog")
        self.master.say(*banner("master"), child_started("startd"))
        self.define()

    def define(self, **settings):
        put(self.program, defining(**{"LOG": self.rig.folder, "DAEMON_LIST": "MASTER STARTD", **settings}))

    def start(self):
        rig = self.rig
        flags = {"host": HOST, "timezone": UTC, "scanner": "re", "resolve_collectors": False, "probe": "off"}
        rig.settings = load_settings([], None, flags | {"state_dir": rig.state}, command="serve")
        rig.restart()
        self._asking = Asking(rig.live, rig.state, threading.Lock(), rig.clock)
        self.wait(0)

    def wait(self, seconds):
        self.rig.wait(seconds)
        self._asking.tick()
        for thread in threading.enumerate():
            if thread.name == "asking":
                thread.join()
        self.rig.settle()

    def reconfigure(self):
        self.master.say(*RECONFIG)
        self.wait(10)

    @property
    def collectors(self):
        return self.rig.live.settings.sources[0].collectors


@pytest.fixture
def site(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return Site(rig, tmp_path)


def test_an_edit_is_followed_once_the_master_has_read_it(site):
    site.define(COLLECTOR_HOST="old")
    site.start()
    site.define(COLLECTOR_HOST="new")
    site.wait(100)
    assert site.collectors == ("old",)
    site.reconfigure()
    assert site.collectors == ("new",)


def test_the_last_answers_outlast_a_broken_configuration_and_a_restart(site):
    site.define(COLLECTOR_HOST="old")
    site.start()
    put(site.program, BROKEN)
    site.reconfigure()
    assert site.collectors == ("old",)
    site.start()
    assert site.collectors == ("old",)
    site.define(COLLECTOR_HOST="mended")
    site.wait(60)
    assert site.collectors == ("mended",)


def test_a_log_that_moves_is_followed_and_the_one_left_behind_is_not_taken_for_silence(site, rig):
    old = rig.log()
    old.say(*banner("startd"))
    site.start()
    old.fail(2)
    site.define(STARTD_LOG=site.other / "StartLog")
    new = Log(site.other / "StartLog", rig.clock)
    new.fail(3)
    site.reconfigure()
    for _ in range(5):
        site.wait(60)
        new.touch(), site.master.touch()
    assert rig.failures() == 5
    assert not rig.page().select("daemon_silent_seconds")


def test_a_log_that_an_earlier_process_did_not_know_counts_no_restart_again(site, rig):
    startd = Log(site.other / "StartLog", rig.clock)
    startd.say(*banner("startd"))
    site.start()
    rig.wait(100)
    site.master.say(*child_crashed("startd"))
    rig.wait(10)
    site.master.say(child_started("startd", 101))
    startd.say(*banner("startd", 101))
    rig.wait(10)
    assert rig.value("daemon_restarts") == 1
    site.define(STARTD_LOG=startd.path)
    site.start()
    startd.fail()
    rig.wait(10)
    assert (rig.value("daemon_restarts"), rig.failures()) == (1, 1)


def test_a_log_that_was_a_path_of_its_own_is_not_read_again(site, rig):
    startd = Log(site.other / "StartLog", rig.clock)
    rig.configure(rig.source(), rig.source(site.other))
    rig.start()
    startd.fail(4)
    assert rig.failures() == 4
    site.define(STARTD_LOG=startd.path)
    site.start()
    assert rig.failures() == 4


@pytest.mark.parametrize(
    ("daemon_list", "state"), [("MASTER", "retired"), ("MASTER STARTD", "down"), ("MASTER OUR_STARTD", "down")]
)
def test_the_daemon_list_says_at_once_whether_a_dead_daemon_is_retired(daemon_list, state, site, rig):
    site.start()
    site.master.say(child_crashed("startd")[0], "restarting /usr/sbin/condor_startd in 3600 seconds")
    site.define(DAEMON_LIST=daemon_list)
    site.reconfigure()
    assert [labels["state"] for labels, _ in rig.page().select("daemon_state", daemon="startd")] == [state]


def test_a_healthy_host_that_touches_seldom_is_not_silent(site, rig):
    site.define(TOUCH_LOG_INTERVAL=600)
    site.start()
    site.wait(1700)
    assert not rig.page().select("daemon_state", daemon="master")
    site.wait(200)
    assert rig.page().select("daemon_state", daemon="master")
