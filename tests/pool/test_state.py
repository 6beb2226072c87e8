"""What one exporter hands out is enough for the diagnosis of the gathered logs, whatever its clock shows."""

import json
import math
import re
from dataclasses import replace
from datetime import UTC

import pytest

from exporter.config.loader import load_settings
from exporter.model.host import DaemonStatus, Host, State
from exporter.pool.state import as_we_see, read_state, write_state
from exporter.report.report import Report
from exporter.scan.diagnosis import diagnose
from exporter.scan.logs import StoredLogs
from tests.support import RECORDED, RECORDINGS
from tests.tiers import sampled

SOME = [each for each in RECORDED if not each.name.endswith("-23")][::2]


def gathered(recording):
    settings = load_settings([str(recording)], None, {"timezone": UTC, "resolve_collectors": False, "scanner": "re"})
    return diagnose(StoredLogs(settings, 1.8e9, number_lines=True), -math.inf, math.inf)


def sent(report, host, *, with_lines=True):
    return write_state(replace(report, hosts=[host]), lambda: report.now, with_lines=with_lines)


def told(findings, shift=0):
    return [
        {
            "what": (each.cause.id, re.sub(r"\d\d:\d\d:\d\d", "", each.summary), each.symptoms, each.next_steps),
            "where": [host.name for host in each.hosts],
            "when": (each.first - shift, each.ongoing),
            "lines": [(line.line, line.text) for line in each.evidence],
        }
        for each in findings
    ]


@pytest.mark.parametrize("recording", sampled(SOME, every=3), ids=lambda path: path.name)
def test_the_findings_are_those_of_the_gathered_logs(recording):
    whole = gathered(recording)
    for behind in (0, 7200):
        now = whole.now + behind
        states = [read_state(sent(whole, host), now, now) for host in whole.hosts]
        assert {ahead for _, ahead in states} == {-behind}
        hosts = [as_we_see(host, "", -math.inf, ahead) for state, ahead in states for host in state.hosts]
        assert told(Report(hosts, [], 0, now, whole.zone).findings, behind) == told(whole.findings)


def test_a_clock_that_is_behind_makes_no_heartbeat_stale():
    host = Host("ep", "condor", daemons={"startd": DaemonStatus("startd", State.RUNNING, touched=990.0, alive=990.0)})
    body = write_state(Report([host], [], 0, 1000, UTC), lambda: 1000, with_lines=False)
    state, ahead = read_state(body, 5000, 5000)
    assert as_we_see(state.hosts[0], "", 0, ahead).daemons["startd"].alive == 4990


def test_without_leave_no_line_goes_out():
    whole = gathered(RECORDINGS / "wrong-password")
    for host in whole.hosts:
        texts = [re.findall(rb'"text":"(.*?)"', sent(whole, host, with_lines=leave)) for leave in (True, False)]
        assert len(texts[0]) == len(texts[1]) and not any(texts[1])
    assert any(b"authentication" in sent(whole, host).partition(b'"text"')[2] for host in whole.hosts)


def test_a_secret_that_was_saved_is_cut_on_the_way_out():
    whole = gathered(RECORDINGS / "wrong-password")
    host = next(each for each in whole.hosts if each.episodes)
    episode = host.episodes[0]
    episode.first = episode.first._replace(
        text=b'claim <10.1.0.7:9618>#1700000000#12#[Integrity="YES";]5ec2e75ec2e75ec2e75ec2e7'
    )
    assert b"5ec2e7" not in sent(whole, host)


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"<html>", b"[]", b"null", b"\xff\xfe", b"[" * 100_000, b'{"format":1}', b'{"format":2}'),
        b'{"format":2,"clock":NaN,"version":"","hosts":[]}',
        b'{"format":2,"clock":1e300,"version":"","hosts":[]}',
        b'{"format":2,"clock":"now","version":"","hosts":[]}',
        b'{"format":2,"clock":1,"version":"","hosts":[{"name":"x"}]}',
    ],
    ids=lambda body: repr(body[:30]),
)
def test_rubbish_is_refused(body):
    with pytest.raises(ValueError, match=r"^it"):
        read_state(body, 1.0, 1.0)


def test_names_cannot_steer_a_terminal():
    host = {"name": "ep\x1b[2J", "installation": "condor", "later": [1]}
    body = json.dumps({"format": 2, "clock": 1, "version": "", "hosts": [host]})
    assert read_state(body.encode(), 1.0, 1.0)[0].hosts[0].name == "ep\ufffd[2J"
