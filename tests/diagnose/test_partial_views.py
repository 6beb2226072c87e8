"""Faults seen from one side only, or cut off in the middle: a finding claims what the lines show, and no more."""

import json
from datetime import datetime

import pytest

from tests.diagnose.support import AP, EP, REFUSED, START, at, died, every, failed_update, findings, report, started
from tests.support import RECORDINGS

GOT_ADS = "Got ads: 5 public and 2 private"
OLD_SESSION = (
    "ERROR: SECMAN:2004:Server rejected our session id",
    "Failed to start non-blocking update to <192.0.2.10:9618>.",
)
GAVE_UP = "Reconnect FAILED: Job disconnected too long: JobLeaseDuration (40 seconds) expired"
NO_WORKER = f"attempt to connect to <192.0.2.30:9618> {REFUSED}"


def banner(daemon):
    return f"** condor_{daemon} (CONDOR_{daemon.upper()}) STARTING UP"


def not_handed_to(target):
    return (
        f"SharedPortServer: server was busy, failed to connect {target} as requested by <192.0.2.20:40001>: "
        f"primary (<cookie>/{target}): Connection refused (111); alt (/lock/{target}): No such file or directory (2)"
    )


def steps(finding):
    return " ".join(finding["next_steps"])


def manager_that_answers_until(second):
    return {"cm/CollectorLog": at(0, banner("collector")), "cm/NegotiatorLog": every(60, 0, second + 1, GOT_ADS)}


@pytest.mark.parametrize("failing", [["ep", "ap"], ["ep"]])
def test_an_answer_before_the_failures_does_not_prove_that_the_collector_runs(failing, tmp_path):
    logs = {"ap/MasterLog": at(0, banner("master"))}
    logs |= {f"{host}/MasterLog": every(300, 610, 1300, *failed_update()) for host in failing}
    (finding,) = findings(tmp_path, logs | manager_that_answers_until(600))
    assert (finding["cause"], finding["ongoing"]) == ("collector_down", True)
    assert "no answer or failure since 12:10:00" in finding["summary"] and "firewall" not in finding["summary"]


def test_a_host_is_still_cut_off_when_the_logs_end_between_two_cycles(tmp_path):
    logs = {"ep/MasterLog": at(610, *failed_update()), "ap/MasterLog": at(0, banner("master"))}
    (finding,) = findings(tmp_path, logs | manager_that_answers_until(600))
    assert finding["cause"] == "host_cut_off"


@pytest.mark.parametrize(("answering", "ongoing"), [("192.0.2.10", False), ("192.0.2.11", True)])
def test_a_collector_that_rejects_an_old_session_is_back(answering, ongoing, tmp_path):
    failures = every(300, 0, 700, *failed_update())
    answer = at(620, *(line.replace("192.0.2.10", answering) for line in OLD_SESSION))
    (finding,) = findings(tmp_path, {"ep/MasterLog": failures, "ep/StartLog": failures + answer})
    assert finding["ongoing"] == ongoing


def test_shared_port_knows_that_its_collector_is_dead(tmp_path):
    (finding,) = findings(tmp_path, {"cm/SharedPortLog": every(5, 0, 60, not_handed_to("collector"))})
    assert "not running" in finding["summary"] and "cable" not in finding["summary"]
    assert "Log in to cm." in steps(finding)


def test_a_collector_that_keeps_crashing_is_not_over_between_two_crashes(tmp_path):
    loop = (
        at(0, started("collector")) + every(30, 10, 100, *died("collector")) + every(30, 20, 100, started("collector"))
    )
    (finding,) = findings(tmp_path, {"cm/MasterLog": loop, "ep/StartLog": every(30, 15, 100, *failed_update())})
    assert (finding["cause"], finding["ongoing"]) == ("collector_down", True)
    assert "condor_on -daemon collector" in steps(finding) and "condor_restart" not in steps(finding)


@pytest.mark.parametrize("daemon", ["collector", "schedd"])
def test_a_killed_daemon_sends_nobody_looking_for_a_core_file(daemon, tmp_path):
    killed = f"The {daemon.upper()} (pid 40) died due to signal 9 (Killed)"
    (finding,) = findings(tmp_path, {"cm/MasterLog": at(0, started(daemon)) + at(50, killed)})
    assert "oom" in steps(finding) and "core file" not in steps(finding)


def test_a_machine_that_went_down_is_not_blamed_on_its_first_daemon(tmp_path):
    boot = (banner("master"), started("shared_port", 39), started("startd"))
    (finding,) = findings(tmp_path, {"ep/MasterLog": at(0, *boot) + at(900, *boot)})
    assert finding["summary"].startswith("HTCondor on ep, with the startd, ended some time before 12:15:00")
    assert "last -x reboot" in steps(finding)


def test_a_stack_dump_is_not_dated_by_the_line_before_it(tmp_path):
    dump = (
        "Caught signal 11: si_code=0, si_pid=0, si_uid=0, si_addr=0x0\n"
        f"Stack dump for process 40 at timestamp {START.timestamp() + 600:.0f} (9 frames)"
    )
    logs = {"ap/SchedLog": at(0, banner("schedd"), f"Schedd is ready\n{dump}") + at(610, banner("schedd"))}
    (finding,) = findings(tmp_path, logs)
    assert "some time after its last line at 12:00:00" in finding["summary"]
    assert findings(tmp_path, logs, until=START.timestamp() + 300) == []
    assert findings(tmp_path, logs, until=START.timestamp() + 605) != []


def test_a_crash_does_not_take_the_failed_updates_that_follow_it(tmp_path):
    logs = {
        "ep/MasterLog": at(0, started("startd")) + at(10, *died("startd")) + at(20, started("startd", 41)),
        "ep/StartLog": every(10, 50, 100, *failed_update()),
    }
    collector, crash = findings(tmp_path, logs)
    assert crash["symptoms"] == [] and "5 socket errors on ep" in collector["symptoms"]


LOST_WORKER = {
    "ap/ShadowLog": every(10, 10, 50, NO_WORKER) + at(50, GAVE_UP),
    "ap/SchedLog": at(60, *[NO_WORKER] * 3),
}


def test_claims_that_cannot_be_released_belong_to_the_lost_lease(tmp_path):
    (finding,) = findings(tmp_path, LOST_WORKER)
    assert finding["cause"] == "lease_expired" and "reconnected to 192.0.2.30" in finding["summary"]


def test_a_dead_startd_behind_shared_port_explains_the_lost_leases(tmp_path):
    (finding,) = findings(tmp_path, LOST_WORKER | {"ep/SharedPortLog": at(5, *[not_handed_to("startd_9_1a2b")] * 3)})
    assert "was not running. 1 claim failed" in finding["summary"] and "matched" not in finding["summary"]


WAITING = {
    "schedd": {
        "cm/NegotiatorLog": at(
            30,
            "condor_read(): timeout reading 5 bytes from schedd bob@example.org.",
            f"Failed to send NEGOTIATE command to bob@example.org ({AP})",
            "Error: Ignoring submitter for this cycle",
        )
    },
    "startd": {
        "ap/ShadowLog": every(5, 10, 30, "condor_read(): timeout reading 5 bytes from <192.0.2.30:9618>.")
        + at(
            30,
            "condor_read(): timeout reading 5 bytes from startd slot1@ep.example.org.",
            "slot1@ep.example.org: DCStartd::activateClaim: Failed to send command ACTIVATE_CLAIM to the startd",
        )
    },
}


@pytest.mark.parametrize(
    ("daemon", "log", "before"),
    [("schedd", "ap/SchedLog", "daemon_stalled"), ("startd", "ep/StartLog", "activation_timeout")],
)
def test_time_outs_and_then_late_answers_are_one_stall(daemon, log, before, tmp_path):
    late = "condor_write(): Socket closed when trying to write 493 bytes to <192.0.2.9:36539>, fd is 16"
    logs = WAITING[daemon] | {log: at(0, banner(daemon)) + at(80, late)}
    (finding,) = findings(tmp_path, logs)
    assert (finding["cause"], finding["ongoing"]) == ("daemon_stalled", False)
    assert f"The {daemon} on {log[:2]}" in finding["summary"] and "12:01:20" in finding["summary"]
    (finding,) = findings(tmp_path, logs, until=START.timestamp() + 60)
    assert (finding["cause"], finding["ongoing"]) == (before, True)
    assert "would show" not in finding["summary"]


def test_a_denied_client_names_the_peer_from_its_failed_request(tmp_path):
    denied = 'Received "DENIED" from server for user condor@example.org using method FS.'
    request = f"Failed to send REQUEST_CLAIM to startd slot1@ep.example.org {EP} for bob: SECMAN:2010:{denied}"
    (finding,) = findings(tmp_path, {"ap/SchedLog": every(10, 0, 50, f"SECMAN: FAILED: {denied}", request)})
    assert "reached ep.example.org, which denied 5 requests" in finding["summary"]


@pytest.mark.parametrize(("often", "causes"), [(1, []), (4, ["unexplained"])])
def test_a_handshake_that_timed_out_is_no_bad_credential(often, causes, tmp_path):
    stack = "AUTHENTICATE:1006:exceeded 1741608000 deadline during authentication"
    client = (
        "condor_read(): timeout reading 5 bytes from negotiator cm.example.org.",
        "SECMAN: required authentication with negotiator cm.example.org failed, so aborting command RESCHEDULE.",
        f"Failed to send RESCHEDULE to negotiator cm.example.org: {stack}",
    )
    server = f"DC_AUTHENTICATE: required authentication of 192.0.2.20 failed: {stack}"
    logs = {"ap/SchedLog": every(60, 0, 60 * often, *client), "cm/NegotiatorLog": every(60, 0, 60 * often, server)}
    assert [each["cause"] for each in findings(tmp_path, logs)] == causes


@pytest.mark.parametrize("name", ["second-collector-dead", "stock-second-collector-dead", "stock-flock-target-down"])
def test_a_dead_spare_is_no_outage_wherever_the_logs_end(name):
    times = [
        datetime.fromisoformat(mark["time"]) for mark in json.loads((RECORDINGS / name / "timeline.json").read_text())
    ]
    for seconds in (20, 55, 72, 154):
        found = report(RECORDINGS / name, until=times[0].timestamp() + seconds).findings
        assert {each.cause.id for each in found} <= {"backup_collector_down"}, seconds
    assert found


def test_a_negotiator_whose_next_cycle_is_not_due_proves_nothing_either_way(tmp_path):
    logs = {f"{host}/MasterLog": at(610, *failed_update()) for host in ("ap", "ep")}
    (finding,) = findings(tmp_path, logs | manager_that_answers_until(600))
    assert finding["cause"] == "collector_down" and "negotiator" not in finding["summary"]


def test_a_dead_schedd_is_not_taken_for_one_that_hangs_up(tmp_path):
    hung_up = (
        "condor_read(): Socket closed abnormally when trying to read 5 bytes from schedd bob@example.org, errno=104",
        f"Failed to send NEGOTIATE command to bob@example.org ({AP})",
        "Error: Ignoring submitter for this cycle",
    )
    logs = {"cm/NegotiatorLog": at(5, *hung_up), "ap/SharedPortLog": at(5, not_handed_to("schedd_9_1a2b"))}
    (finding,) = findings(tmp_path, logs)
    assert "not running" in finding["summary"] and "FLOCK_TO" not in steps(finding)
