"""What only the real process shows: signals, the lock between processes, and the routes on top of the reading."""

import signal
import subprocess
import sys
import time

import pytest

from tests.live.rig import NOISE, Log
from tests.support import ENVIRONMENT, Served, run, wait_for

WINDOWS = sys.platform == "win32"
STOPS = ["CTRL_BREAK_EVENT"] if WINDOWS else ["SIGTERM", "SIGINT", "SIGQUIT"]


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "log" / "StartLog", time.time)


def counted(served, count):
    return wait_for(lambda: served.page().total("socket_errors") == count)


@pytest.mark.parametrize("stop", STOPS)
def test_it_follows_rotations_and_saves_when_it_is_stopped(tmp_path, log, stop):
    log.fail()
    options = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if WINDOWS else {}
    with Served(tmp_path, log.path.parent, **options) as served:
        assert served.ready().page().total("socket_errors") == 0
        for count in (1, 2, 3):
            log.rotate()
            log.fail()
            counted(served, count)
        read = served.page().total("exporter_read_bytes")
        log.say(NOISE)
        wait_for(lambda: served.page().total("exporter_read_bytes") > read)
        served.process.send_signal(getattr(signal, stop))
        assert served.process.wait(60) == 0
        assert "Traceback" not in served.log
    assert f'"offset":{log.path.stat().st_size},' in (tmp_path / "state" / "checkpoint.json").read_text()


BUGS = {
    "the reading thread has died (ZeroDivisionError)": "probe.Probe.tick = lambda *_: 1 / 0",
    "every host keeps failing (ZeroDivisionError on ": "host.LiveHost.read = lambda *_: 1 / 0; failures._PERSISTENT = 2",
}


@pytest.mark.parametrize("cause", BUGS)
def test_it_saves_and_exits_when_the_reading_cannot_go_on(tmp_path, log, cause):
    log.fail()
    program = f"from exporter.serve import failures, host, probe; {BUGS[cause]}; from exporter.cli import main; raise SystemExit(main())"
    own = ["--state-dir", tmp_path / "state", "--web.listen-address", "127.0.0.1:0"]
    command = [sys.executable, "-c", program, "serve", log.path.parent, *own]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("Traceback")) == (1, 1)
    assert cause in done.stderr.splitlines()[-1]
    assert (tmp_path / "state" / "checkpoint.json").exists()


def test_a_second_exporter_on_the_state_folder_is_refused(tmp_path, log):
    with Served(tmp_path, log.path.parent) as served:
        served.ready()
        own = ["--state-dir", tmp_path / "state", "--web.listen-address", "127.0.0.1:0"]
        second = run("serve", log.path.parent, *own, check=False)
        assert (second.returncode, len(second.stderr.splitlines())) == (1, 1)
        assert "another exporter" in second.stderr
        log.fail()
        counted(served, 1)


@pytest.mark.parametrize("way", ["http"] if WINDOWS else ["http", "SIGHUP"])
def test_a_reload_keeps_the_counters_and_a_bad_one_keeps_the_configuration(tmp_path, log, way):
    config = tmp_path / "config.yaml"
    config.write_text("{}")
    with Served(tmp_path, log.path.parent, "--config", config, "--web.enable-lifecycle") as served:

        def reload(text, ok):
            config.write_text(text)
            if way == "http":
                assert served.request("/-/reload", "POST")[0] == (200 if ok else 500)
            else:
                served.process.send_signal(signal.SIGHUP)
            wait_for(lambda: served.page().total("exporter_config_last_reload_successful") == ok)

        served.ready()
        log.fail()
        counted(served, 1)
        reload("rules: [", ok=False)
        reload('rules: [{id: scratch, starts: ["Scratch is full"], counter: scratch_full}]', ok=True)
        wait_for(lambda: served.page().total("scratch_full") == 0)
        reload("no_such_key: 1", ok=False)
        log.say("Scratch is full")
        log.fail()
        counted(served, 2)
        assert served.page().total("scratch_full") == 1
        assert served.request("/-/healthy")[0] == 200
