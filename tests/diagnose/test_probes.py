"""What the probes of several hosts say together, before any log does."""

import math
from dataclasses import replace
from datetime import UTC

import pytest

from exporter.config.loader import load_settings
from exporter.diagnose.hypothesis import Impact
from exporter.model.collectors import Probe
from exporter.model.host import DaemonStatus, Host, State
from exporter.report.report import Report
from exporter.scan.diagnosis import diagnose
from exporter.scan.logs import StoredLogs
from tests.diagnose.support import at, every, write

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
        Host(name, "condor", daemons={daemon: DaemonStatus(daemon, State.RUNNING)}, logged=(daemon,))
        for name, daemon in DAEMONS.items()
    ]
    probes = [Probe(host, "condor", "cm.example.org", not seconds, seconds) for host, seconds in failing.items()]
    findings = Report(hosts, [], 0, NOW, None, probes=probes).findings
    assert [(each.cause.id, [host.name for host in each.hosts]) for each in findings] == found
    assert all(each.first == NOW - max(failing.values()) for each in findings)


def beside_failing_probes(tmp_path, logs, *, connects):
    """The findings of a manager's logs, whose probe has failed for the last 200 s."""
    write(tmp_path, logs)
    settings = load_settings([str(tmp_path)], None, {"timezone": UTC, "resolve_collectors": False})
    report = diagnose(StoredLogs(settings, NOW, number_lines=True), -math.inf, math.inf)
    return replace(report, probes=[Probe("cm", "condor", "cm.example.org", connects, 200)])


def test_the_probe_dates_a_freeze_that_the_negotiator_notices_late(tmp_path):
    asked = "condor_read(): timeout reading 5 bytes from collector cm.example.org."
    logs = {
        "cm/CollectorLog": at(-900, "** condor_collector (CONDOR_COLLECTOR) STARTING UP"),
        "cm/NegotiatorLog": at(0, asked, "Couldn't fetch ads: communication error"),
    }
    report = beside_failing_probes(tmp_path, logs, connects=True)
    (finding,) = report.findings
    assert (finding.first, finding.in_short) == (report.now - 200, "frozen")
    assert "kill -CONT" in finding.next_steps[0]


def test_a_dead_shared_port_on_the_manager_explains_the_probe(tmp_path):
    logs = {
        "cm/CollectorLog": at(-900, "** condor_collector (CONDOR_COLLECTOR) STARTING UP"),
        "cm/MasterLog": at(-200, "The SHARED_PORT (pid 17) died due to signal 9 (Killed)") + at(0, "Preen pid is 9"),
    }
    (finding,) = beside_failing_probes(tmp_path, logs, connects=False).findings
    assert (finding.in_short, finding.impact) == ("the shared port daemon crashed", Impact.POOL)


def test_a_tunnel_is_no_spare_collector_and_its_hosts_failures_go_with_the_outage(tmp_path):
    logs = {
        "cm/CollectorLog": at(-100, "**** condor_collector (condor_COLLECTOR) pid 18 EXITING WITH STATUS 0"),
        "ep/CollectorLog": at(-900, "CCB: registering with next-hop CCB cm.example.org (non-blocking)"),
        "ep/StarterLog.slot1": every(
            10, -40, 1, "attempt to connect to <192.0.2.20:9618> failed: Connection refused (connect errno = 111)."
        ),
    }
    (finding,) = beside_failing_probes(tmp_path, logs, connects=True).findings
    assert (finding.cause.id, finding.in_short) == ("collector_down", "stopped on request")
