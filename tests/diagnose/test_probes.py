"""What the probes of several hosts say together, before any log does."""

import pytest

from exporter.diagnose.case import HostView, ProbeView
from exporter.diagnose.episodes import Timers
from exporter.diagnose.journal import JournalState
from exporter.diagnose.report import Report
from exporter.metrics import catalog

NOW = 1.8e9
DAEMONS = {"cm": "collector", "ap": "schedd", "ep1": "startd", "ep2": "startd", "ep3": "startd"}


@pytest.mark.parametrize(
    ("failing", "found"),
    [
        ({"cm": 0, "ap": 0}, []),
        ({"cm": 20, "ap": 0}, [("collector_down", ["cm"])]),
        ({"cm": 80, "ap": 60}, [("collector_down", ["cm", "ap"])]),
        ({"ap": 10}, [("collector_down", ["cm", "ap"])]),
        ({"cm": 0, "ap": 10}, []),
        ({"cm": 0, "ap": 0, "ep1": 60}, [("host_cut_off", ["ep1"])]),
        ({"cm": 0, "ap": 0, "ep1": 60, "ep2": 90}, [("host_cut_off", ["ep1", "ep2"])]),
        ({"cm": 0, "ap": 60, "ep1": 60, "ep2": 90}, [("collector_down", ["cm", "ap", "ep1", "ep2"])]),
    ],
)
def test_who_is_at_fault(failing, found):
    hosts = [
        HostView(name, "condor", JournalState(), {catalog.UP: {(daemon,): 1}}, logged=[daemon])
        for name, daemon in DAEMONS.items()
    ]
    probes = [ProbeView(host, "condor", "cm.example.org", not seconds, seconds) for host, seconds in failing.items()]
    findings = Report(hosts, [], 0, NOW, None, Timers(300), probes=probes).findings
    assert [(each.cause.id, [host.name for host in each.hosts]) for each in findings] == found
    assert all(each.first == NOW - max(failing.values()) for each in findings)
