"""The probe, against listeners of the test's own on the loopback address."""

import socket
import threading

import pytest

from exporter.pipeline.live import probe
from tests.live.rig import HOST, NOISE, banner
from tests.support import wait_for

PROBE = "collector_probe_success"


class Collector:
    """Keeps its port while it refuses connections."""

    def __init__(self):
        self.socket = socket.socket()
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(60)
        self.name = f"127.0.0.1:{self.socket.getsockname()[1]}"

    def heard(self):
        with self.socket.accept()[0] as connection:
            return connection.recv(100)


@pytest.fixture
def collectors():
    both = Collector(), Collector()
    yield both
    for each in both:
        each.socket.close()


@pytest.fixture
def tried(monkeypatch):
    """The collectors that are tried. No connection is made."""
    names = []
    monkeypatch.setattr(probe, "connects", lambda collector: not names.append(collector.label))

    def so_far():
        for thread in threading.enumerate():
            if thread.name == "probe":
                thread.join()
        return names

    return so_far


def results(rig):
    return {labels["collector"]: value for labels, value in rig.page().select(PROBE, host=HOST)}


def test_each_collector_has_its_result_and_hears_nothing(rig, collectors):
    up, down = collectors
    up.socket.listen()
    rig.configure(rig.source(collectors=(up.name, down.name)), probe="on")
    rig.start()
    wait_for(lambda: results(rig) == {up.name: 1, down.name: 0})
    assert up.heard() == b""
    up.socket.close()
    down.socket.listen()
    wait_for(lambda: rig.wait(30) or results(rig) == {up.name: 0, down.name: 1})
    assert "daemon" not in rig.page().select(PROBE)[0][0]


def test_it_tries_every_30_seconds_and_only_what_is_configured(rig, tried):
    log = rig.log("SchedLog")
    rig.configure(rig.source(collectors=("127.0.0.1:1",)), probe="on")
    rig.start()
    log.say("Failed to start non-blocking update to <127.0.0.2:2>.")
    for _ in range(65):
        rig.turn()
        tried()
    assert tried() == ["127.0.0.1:1"] * 3
    assert rig.value("collector_reachable", collector="127.0.0.2:2") == 0


@pytest.mark.parametrize(
    ("setting", "name", "copies", "wanted"),
    [
        ("auto", "SchedLog", False, True),
        ("auto", "StartLog", False, False),
        ("auto", "SchedLog", True, False),
        ("on", "StartLog", False, True),
        ("off", "SchedLog", False, False),
    ],
)
def test_where_it_runs(rig, tried, setting, name, copies, wanted):
    rig.log(name).say(NOISE)
    rig.configure(rig.source(collectors=("127.0.0.1:1",), copies=copies), probe=setting)
    rig.start()
    assert bool(tried()) == bool(results(rig)) == wanted


def test_a_left_over_schedd_log_is_no_schedd(rig, tried):
    rig.log("SchedLog").say(NOISE, ago=3600)
    rig.log("MasterLog").say(*banner("master"))
    rig.configure(rig.source(collectors=("127.0.0.1:1",)))
    rig.start()
    assert not tried()


def test_a_reload_can_end_it(rig, tried):
    rig.configure(rig.source(collectors=("127.0.0.1:1",)), probe="on")
    rig.start()
    assert len(tried()) == 1
    rig.live.reload(rig.configure(rig.source(collectors=("127.0.0.1:1",)), probe="off"))
    rig.wait(60)
    assert (len(tried()), results(rig)) == (1, {})


def test_a_try_that_hangs_holds_up_nothing_and_counts_as_a_failure(rig, monkeypatch):
    freed, hanging = threading.Event(), []

    def connects(collector):
        if collector.label == "127.0.0.1:1":
            hanging.append(collector)
            freed.wait()
        return True

    monkeypatch.setattr(probe, "connects", connects)
    log = rig.log()
    rig.configure(rig.source(collectors=("127.0.0.1:1", "127.0.0.1:2")), probe="on")
    try:
        rig.start()
        log.fail()
        assert rig.failures() == 1
        wait_for(lambda: rig.wait(30) or results(rig) == {"127.0.0.1:1": 0, "127.0.0.1:2": 1})
        rig.wait(30)
        assert len(hanging) == 1
    finally:
        freed.set()
