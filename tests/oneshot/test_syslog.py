"""Syslog files, the output of `journalctl` and the journal itself, in the one-shot commands."""

import gzip
import json
import re
from datetime import datetime

import pytest

from tests.config.htcondor import defining, put
from tests.journald import Journald
from tests.live.rig import FAILED_UPDATE, banner
from tests.oneshot.support import HOST, call, refusal, scan, write
from tests.support import TROUBLES, Page

OTHERS = "Jun 13 08:00:00 n1 CRON[7]: (root) CMD (true)\nJun 13 08:00:01 n1 kernel: eth0: link is up\n" * 300
PROGRAMS = {"Sched": "schedd", "Start": "startd", "SharedPort": "shared_port"}
LINE = re.compile(r"(\d\d/\d\d/\d\d \S+) (?:\(pid:(\d+)\) )?(?:\([\d.?]+\) \((?:\d+>)?(\d+)\): )?(.*)")


def said(host, daemon, *messages, stamp="Jun 13 09:00:00", pid=7):
    return "".join(f"{stamp} {host} condor_{daemon}[{pid}]: {message}\n" for message in messages)


def failures(page):
    hosts = {labels["host"] for labels, _ in page.select("collector_unreachable")}
    return {host: page.total("collector_unreachable", host=host) for host in hosts}


def as_syslog(recording):
    """What rsyslog would have gathered from a recorded pool. A line without a pid is its latest banner's."""
    lines = []
    for file in sorted(recording.glob("*/*Log*")):
        kind = file.name.partition("Log")[0]
        if kind not in (*PROGRAMS, "Master", "Collector", "Negotiator", "Shadow", "Starter"):
            continue
        text, pid = file.read_text().splitlines(), "1"
        for at, line in enumerate(text):
            if not (found := LINE.match(line)):
                lines[-1][1] += f"#012{line}"
                continue
            if ahead := line.endswith("*" * 54) and re.search(
                r"STARTING UP(?s:.*?)PID = (\d+)", "\n".join(text[at + 1 : at + 9])
            ):
                pid = ahead[1]
            if job := re.search(r"Initializing a \w+ shadow for job (\S+)", line):
                pid = re.search(rf"\({job[1]}\) \((\d+)", "\n".join(text[at:]))[1]
            time = datetime.strptime(found[1], "%m/%d/%y %H:%M:%S").isoformat()
            program = f"condor_{PROGRAMS.get(kind, kind.lower())}[{found[3] or found[2] or pid}]"
            # Within a second, a child logs after its parent, and before the parent's word of its end.
            order = (time, bool(re.search(r"(Shadow|Starter) pid \d+|Owner -> Unclaimed", line)), kind == "Starter")
            lines.append([order, f"{time}+00:00 {file.parent.name} {program}: {found[4]}"])
    return "".join(f"{line}\n" for _, line in sorted(lines, key=lambda each: each[0]))


def told(path):
    findings = json.loads(call("diagnose", path, "--format", "json").out)["findings"]
    counts = [
        each for each in Page(call("scan", path).out).samples if each[0].endswith(("failures", "errors", "restarts"))
    ]
    return [(each["cause"], each["hosts"], each["ongoing"]) for each in findings], [each for each in counts if each[2]]


@pytest.mark.parametrize("name", ["wrapper-exits-1-25", "worker-wrong-password-23", "worker-policy-holds-25"])
def test_a_pools_syslog_tells_what_its_files_do(name, tmp_path):
    (tmp_path / "syslog").write_text(as_syslog(TROUBLES / name))
    findings, counts = told(tmp_path / "syslog")
    assert findings
    assert (findings, counts) == told(TROUBLES / name)


@pytest.mark.parametrize("stamp", ["Jun  3 09:00:00", "2024-06-03T11:00:00.123456+02:00", "2024-06-03T09:00:00+0000"])
def test_rotated_and_packed_files_of_several_hosts_are_read_once_among_other_lines(stamp, tmp_path):
    old = OTHERS + said("n1", "startd", *FAILED_UPDATE * 2, stamp=stamp)
    stamp = stamp.replace(":00:00", ":05:00")
    new = said("n1", "startd", *FAILED_UPDATE, stamp=stamp) + said("n2", "master", *FAILED_UPDATE, stamp=stamp)
    write(tmp_path, {"syslog.2.gz": gzip.compress(old.encode()), "syslog": OTHERS + new, "daemon.log": new})
    write(tmp_path, {"kern.log": OTHERS})
    assert failures(scan(tmp_path)) == {"n1": 3, "n2": 1}
    assert failures(scan(*tmp_path.iterdir())) == {"n1": 3, "n2": 1}


def test_a_syslog_of_one_host_takes_the_name_that_it_is_given(tmp_path):
    write(tmp_path, {"n1.example.net/messages": (lines := said("n1", "startd", *FAILED_UPDATE))})
    assert failures(scan(tmp_path)) == {"n1.example.net": 1}
    assert failures(scan("-", "--host", "other", stdin=lines.encode())) == {"other": 1}
    assert failures(scan("-", stdin=said("here", "startd", *FAILED_UPDATE).encode())) == {HOST: 1}


def test_a_syslog_that_lacks_htcondors_lines_gives_no_all_clear(tmp_path):
    assert "without a line of HTCondor" in refusal("scan", "-", stdin=OTHERS.encode(), status=1)
    dropped = "Jun 13 09:00:01 n1 systemd-journald[3]: Suppressed 812 messages from condor.service\n"
    write(tmp_path, {"n1/messages": said("n1", "startd", "Idle") + dropped, "n2/messages": OTHERS})
    warnings = " ".join(json.loads(call("diagnose", tmp_path, "--format", "json").out)["read"]["warnings"])
    assert ("Suppressed 812" in warnings, "n2/messages" in warnings) == (True, True)


def test_the_start_of_a_daemon_with_a_local_name_is_no_restart_of_the_first():
    def start(name, pid, stamp):
        first, second, *rest = banner("collector", pid)
        named = f"** Configuration: subsystem:COLLECTOR local:{name} class:DAEMON"
        return said("cm", "collector", first, second, named, *rest, pid=pid, stamp=f"Jun 13 {stamp}")

    lines = said("cm", "master", *banner("master")) + start("<NONE>", 8, "09:00:01") + start("VIEW", 9, "09:10:00")
    assert scan("-", stdin=lines.encode()).total("daemon_restarts") == 0
    assert scan("-", stdin=(lines + start("<NONE>", 10, "09:20:00")).encode()).total("daemon_restarts") == 1


@pytest.fixture
def journald(tmp_path, monkeypatch):
    made = Journald(tmp_path / "journald", monkeypatch)
    made.say("startd", *banner("startd"), "Ad:\nName = 1", b"\xff".decode("latin-1") + "\x1b", *FAILED_UPDATE * 2)
    yield made
    made.close()


def test_each_form_of_journalctls_output_is_read(journald, tmp_path):
    for form in ("short", "short-iso", "short-precise", "short-iso-precise", "json"):
        output = journald.journalctl("--output", form)
        assert failures(scan("-", "--host", "n1", stdin=output)) == {"n1": 2}, form
    journald.say("startd", *FAILED_UPDATE, user=4321)
    done = call("scan", write(tmp_path, {"n1.json": journald.journalctl("--output=json")}) / "n1.json")
    assert (Page(done.out).total("collector_unreachable"), "user 4321" in done.err) == (2, True)


def test_without_a_path_the_journal_is_read_if_htcondor_logs_there(journald, tmp_path):
    write(
        tmp_path, {"log/StartLog": "06/13/24 09:00:00 **** condor_startd (condor_STARTD) pid 7 EXITING WITH STATUS 0\n"}
    )
    put(tmp_path / "journald/bin/condor_config_val", defining(LOG=tmp_path / "log", LOG_TO_SYSLOG="true"))
    journald.say("startd", *FAILED_UPDATE, user=4321)
    page = scan()
    assert (failures(page), page.total("daemon_up", daemon="startd")) == ({HOST: 2}, 1)
    assert "journal#StartLog" in call("check").out
    journald.read_as(4321)
    assert "systemd-journal" in refusal("scan", status=1)
