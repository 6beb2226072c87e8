"""`demo`, as a new user meets it."""

import re
import signal
from pathlib import Path

from tests.support import ENVIRONMENT, PATIENCE, Served, scan, wait_for
from tests.web.support import ask, wait_for_log


def demo(tmp_path, speed, **options):
    # The demo's times are UTC, wherever the user is.
    environment = {**ENVIRONMENT, "TMPDIR": str(tmp_path), "TZ": "Asia/Tokyo"}
    return Served(tmp_path, "--speed", speed, command="demo", env=environment, **options)


def log_folder_of(served):
    wait_for_log(served, "Ctrl-C")
    return Path(re.search(r"logs +(/\S+)", served.log)[1])


def test_the_outage_is_replayed_counted_and_told(tmp_path):
    with demo(tmp_path, 100) as served:
        logs = log_folder_of(served)
        assert f"{served.url}/metrics" in served.log
        wait_for_log(served, "The recording is over")
        assert re.search("shuts down the central manager.*is started again", served.log, re.DOTALL)
        # The master, collector, negotiator and shared port daemon of cm.
        wait_for(lambda: served.page().total("daemon_restarts", host="cm", reason="planned") == 4)
        failures = scan(logs, "--timezone", "UTC").total("socket_errors", host="ap")
        assert failures > 0
        wait_for(lambda: served.page().total("socket_errors", host="ap") == failures)
        wait_for(lambda: re.search("daemon_restarts 4 .* without a collector: 0", served.log))
        assert ask(served.port, "/").status == 200
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(PATIENCE) == 0
        assert not logs.parent.exists()
        assert not re.search("WARNING|ERROR|Traceback", served.log), served.log


def test_closing_the_terminal_ends_it(tmp_path):
    with demo(tmp_path, 1, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as served:
        logs = log_folder_of(served)
        assert (logs / "cm" / "CollectorLog").exists()
        served.process.send_signal(signal.SIGHUP)
        assert served.process.wait(PATIENCE) == 0
        assert not logs.parent.exists()
