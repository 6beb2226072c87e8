"""Each cause, from the fewest lines that show it."""

import pytest

from exporter.diagnose.causes import all_causes
from tests.diagnose.support import AP, EP, REFUSED, at, died, every, failed_update, findings, report, started, stopped
from tests.support import ROOT

GOT_ADS = every(60, 0, 1200, "Got ads: 5 public and 2 private")
QUIET = at(0, "Reconfiguring all managed daemons.") + at(1200, "Preen pid is 77")
LOOPBACK = "startd slot1@ep.example.org <127.0.0.1:40111> for bob"
WORKER = f"startd slot1@ep.example.org {EP} for bob"
RESTART = [
    *at(0, started("collector", 10), started("schedd", 11)),
    *at(100, "/usr/sbin/condor_master was modified, restarting /usr/sbin/condor_master."),
    *at(101, *stopped("collector", 10), *stopped("schedd", 11), "All daemons are gone.  Restarting."),
    *at(101, "Restarting master in 120 seconds."),
    *at(222, "** condor_master (CONDOR_MASTER) STARTING UP", started("schedd", 12)),
]


def unclaimed(peer, address):
    stack = f"SECMAN:2003:TCP connection to {peer} failed."
    return f"attempt to connect to {address} {REFUSED}", f"Failed to send REQUEST_CLAIM to {peer}: {stack}"


# Name: logs, cause, words of the summary, words of the next steps.
CASES = {
    "collector lost in a restart": (
        {"cm/MasterLog": RESTART + every(300, 230, 1200, *failed_update())},
        "collector_down",
        ["restarted at 12:01:40 because its binary changed", "the schedd again but never the collector", "was refused"],
        ["DAEMON_LIST", "condor_on -daemon collector"],
    ),
    "collector off for a while": (
        {
            "cm/MasterLog": at(0, *stopped("collector")) + at(600, started("collector", 41)),
            "ep/StartLog": every(300, 10, 600, *failed_update()),
        },
        "collector_down",
        ["stopped on request at 12:00:00, and came back 10 minutes later"],
        ["If nobody meant to stop it"],
    ),
    "collector crashed": (
        {
            "cm/MasterLog": at(0, started("collector")) + at(50, *died("collector")),
            "ep/StartLog": at(55, *failed_update()),
        },
        "collector_down",
        ["died at 12:00:50 from signal 11"],
        ["condor_on -daemon collector", "core file"],
    ),
    "collector frozen": (
        {
            "cm/NegotiatorLog": every(
                120,
                60,
                400,
                "condor_read(): timeout reading 5 bytes from collector at <192.0.2.10:9618>.",
                "Couldn't fetch ads: communication error",
                "Aborting negotiation cycle",
            ),
            "cm/CollectorLog": at(0, "Housekeeper:  Done cleaning")
            + at(500, "condor_write(): Socket closed when trying to write 13 bytes to , fd is 9"),
        },
        "collector_down",
        ["3 attempts timed out", "when it woke at 12:08:20"],
        ["kill -CONT"],
    ),
    "manager firewalled": (
        {
            "cm/NegotiatorLog": GOT_ADS,
            "ep1/StartLog": every(300, 10, 1200, *failed_update()),
            "ep2/StartLog": every(300, 90, 1200, *failed_update()),
        },
        "collector_down",
        ["most hosts do not get through"],
        ["firewall"],
    ),
    "one worker's logs alone": (
        {"ep/StartLog": every(300, 10, 1200, *failed_update())},
        "collector_down",
        ["4 attempts were refused", "cannot tell a dead collector from a cut cable"],
        ["Log in to cm.example.org"],
    ),
    "one worker cut off": (
        {"cm/NegotiatorLog": GOT_ADS, "ap/MasterLog": QUIET, "ep/StartLog": every(300, 10, 1200, *failed_update())},
        "host_cut_off",
        ["answered its negotiator meanwhile"],
        ["between ep and cm.example.org"],
    ),
    "second collector": (
        {"cm/NegotiatorLog": GOT_ADS + every(300, 10, 1200, *failed_update("cm2.example.org", "<192.0.2.11:9618>"))},
        "backup_collector_down",
        ["cm2.example.org", "pool could go on"],
        ["-pool cm2.example.org"],
    ),
    "name does not resolve": (
        {"ep/MasterLog": every(300, 0, 700, "Can't resolve collector gone.example.org; skipping update")},
        "collector_name_unknown",
        ["gone.example.org does not resolve"],
        ["getent hosts gone.example.org"],
    ),
    "crash": (
        {"ep/MasterLog": at(0, started("startd")) + at(60, *died("startd")) + at(70, started("startd", 41))},
        "daemon_crashed",
        ["startd on ep died at 12:01:00 from signal 11", "again since 12:01:10"],
        ["core file"],
    ),
    "master killed": (
        {"ep/StartLog": at(5, "Our parent process (pid 7) went away; shutting down fast")},
        "daemon_crashed",
        ["master on ep died without logging"],
        ["journalctl -k -g oom"],
    ),
    "hang": (
        {
            "ap/MasterLog": at(0, started("schedd"))
            + at(4000, "ERROR: Child pid 40 appears hung! Killing it hard.")
            + at(4000, "The SCHEDD (pid 40) was killed because it was no longer responding")
        },
        "daemon_stalled",
        ["schedd on ap stopped responding"],
        ["SCHEDD_DEBUG"],
    ),
    "stall": (
        {
            "ep/SharedPortLog": every(
                40,
                0,
                130,
                "SharedPortClient - server response deadline has passed for 9_1a2b_3 as requested by TOOL on <192.0.2.9:4000>",
            ),
            "ep/StartLog": at(150, "condor_write(): Socket closed when trying to write 13 bytes to , fd is 9"),
        },
        "daemon_stalled",
        ["startd on ep was running but did not answer", "4 connections", "woke at 12:02:30"],
        ["STARTD_LOG"],
    ),
    "worker firewalled": (
        {"ap/SchedLog": every(60, 0, 300, *unclaimed(WORKER, "<192.0.2.30:9618>")), "ep/StartLog": QUIET},
        "startd_unreachable",
        ["ep.example.org", "5 claims failed", "suspect a firewall"],
        ["MyAddress | grep -F ep.example.org"],
    ),
    "loopback": (
        {"ap/SchedLog": at(0, *unclaimed(LOOPBACK, "<127.0.0.1:40111>"))},
        "loopback_advertised",
        ["ep.example.org advertises 127.0.0.1"],
        ["NETWORK_INTERFACE"],
    ),
    "schedd hangs up": (
        {
            "cm/NegotiatorLog": at(
                0,
                "condor_write(): Socket closed when trying to write 90 bytes to schedd bob@example.org, fd is 7",
                f"    Failed to send scheddName/eom to bob@example.org ({AP})",
                "  Error: Ignoring submitter for this cycle",
            )
        },
        "schedd_unreachable",
        ["schedd on ap.example.org", "flocking"],
        ["FLOCK_TO", "FLOCK_FROM"],
    ),
    "slow shadow": (
        {
            "ep/StartLog": at(
                20, "condor_read(): timeout reading 5 bytes from <192.0.2.20:41000>.", "Can't read ClaimId"
            ),
            "ap/ShadowLog": at(
                45,
                "(7.0) (900): condor_write(): Socket closed when trying to write 300 bytes to startd ep.example.org, fd is 5",
                "(7.0) (900): ep.example.org: DCStartd::activateClaim: Failed to send job ClassAd to the startd",
            ),
        },
        "activation_timeout",
        ["gave up at 12:00:20", "sent it 25 s later"],
        ["set `SHADOW_DEBUG"],
    ),
    "lease": (
        {"ep/StartLog": at(0, "slot1: State change: claim lease expired (condor_schedd gone?), evicting claim")},
        "lease_expired",
        ["ended 1 claim", "SchedLog"],
        ["JOB_DEFAULT_LEASE_DURATION"],
    ),
    "denied": (
        {
            "cm/CollectorLog": every(
                300,
                0,
                1000,
                "PERMISSION DENIED to worker@example.org from host 192.0.2.30 for command 0 (UPDATE_STARTD_AD), "
                "access level ADVERTISE_STARTD: reason: cached result for ADVERTISE_STARTD",
            )
        },
        "not_authorized",
        ["denied 4 requests from 192.0.2.30", "ADVERTISE_STARTD"],
        ["ALLOW_ADVERTISE_STARTD"],
    ),
    "no credential": (
        {
            "ep/MasterLog": every(
                300,
                0,
                1000,
                "SECMAN: required authentication with collector cm.example.org failed, so aborting command UPDATE_MASTER_AD.",
                "ERROR: AUTHENTICATE:1003:Failed to authenticate with any method",
                "Failed to start non-blocking update to <192.0.2.10:9618>.",
            )
        },
        "authentication_failed",
        ["failed 4 times to authenticate to cm.example.org"],
        ["condor_token_list"],
    ),
    "authentication on a dead connection": (
        {
            "ep/StartLog": at(
                0,
                "condor_write(): Socket closed when trying to write 13 bytes to daemon at <192.0.2.30:4100>, fd is 8",
                "SECMAN: required authentication with daemon at <192.0.2.30:4100> failed, so aborting command DC_CHILDALIVE.",
            )
        },
        "unexplained",
        ["credentials may well be fine"],
        ["STARTD_DEBUG"],
    ),
    "disk full, then a crash": (
        {
            "ap/SchedLog": at(
                50, 'ERROR "write to /var/lib/condor/spool/job_queue.log failed, errno = 28" at line 9 in file x.cpp'
            ),
            "ap/MasterLog": at(0, started("schedd")) + at(50, "The SCHEDD (pid 40) exited with status 4"),
        },
        "host_resources",
        ["ran out of disk space", "status 4"],
        ["df -h"],
    ),
    "grid resource": (
        {
            "ap/GridmanagerLog.carol": every(
                300, 0, 700, "[41] resource batch slurm carol@login.example.net is now down"
            )
        },
        "grid_resource_down",
        ["the grid resource login.example.net down"],
        ["service on login.example.net"],
    ),
    "view server": (
        {
            "cm/CollectorLog": every(
                60,
                0,
                200,
                f"attempt to connect to <192.0.2.77:9618> {REFUSED}",
                "Failed to connect to CONDOR_VIEW_HOST view.example.net so not forwarding ad.",
            )
        },
        "backup_collector_down",
        ["the view server view.example.net"],
        ["-pool view.example.net"],
    ),
    "starter's lease": (
        {"ep/StarterLog.slot1": at(0, "No reconnect from shadow for 2400 seconds, aborting job execution!")},
        "lease_expired",
        ["1 starter waited a whole lease"],
        ["JOB_DEFAULT_LEASE_DURATION"],
    ),
    "no room": (
        {"ep/StartLog": at(0, "slot1: Partitionable slot can't be split to allocate a dynamic slot large enough")},
        "unexplained",
        ["could not split off a slot"],
        ["D_FULLDEBUG"],
    ),
    "descriptors": (
        {"ap/SchedLog": at(0, "Cannot open a pipe: Too many open files")},
        "host_resources",
        ["ran out of file descriptors"],
        ["SCHEDD_MAX_FILE_DESCRIPTORS"],
    ),
    "memory": (
        {"ap/SchedLog": at(0, "fork failed: Cannot allocate memory")},
        "host_resources",
        ["memory"],
        ["free -m"],
    ),
    "clock": (
        {"ep/MasterLog": at(0, "The system clock jumped 4000 seconds unexpectedly.  Restarting all daemons")},
        "host_resources",
        ["clock on ep jumped"],
        ["timedatectl"],
    ),
    "a limit of 0": (
        {"ap/SchedLog": every(60, 0, 700, "Reached MAX_JOBS_RUNNING: no more can run")},
        "jobs_not_starting",
        ["jobs waited on ap, and none started or ran", "its own MAX_JOBS_RUNNING"],
        ["condor_config_val -v MAX_JOBS_RUNNING"],
    ),
    "a torn queue": (
        {"ap/SchedLog": at(0, "WARNING: Encountered corrupt log record 51 (byte offset 2044)")},
        "job_queue_damaged",
        ["jobs may be missing"],
        ["First save the old queue"],
    ),
    "a graceful stop runs out of time": (
        {"ep/MasterLog": at(0, "Timeout for graceful shutdown has expired for STARTD.", *stopped("startd"))},
        "stop_timed_out",
        ["The startd on ep was told to stop gracefully", "ends the jobs"],
        ["SHUTDOWN_GRACEFUL_TIMEOUT"],
    ),
    "job gone at reconnect": (
        {"ap/ShadowLog": at(0, "(7.0) (900): Reconnect FAILED: Job not found at execution machine")},
        "unexplained",
        ["A claim failed once for the shadow on ap. No known cause"],
        ["SHADOW_DEBUG"],
    ),
    "a daemon that never came back": (
        {
            "cm/MasterLog": [line for line in RESTART if "collector" not in line[1].lower()][:-1]
            + at(900, "Preen pid is 9")
        },
        "unexplained",
        ["schedd stopped for a restart", "never came back"],
        ["DAEMON_LIST"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_cause(name, tmp_path):
    logs, cause, said, advised = CASES[name]
    found = findings(tmp_path, logs)
    assert [each["cause"] for each in found] == [cause], found
    assert [words for words in said if words not in found[0]["summary"]] == [], found[0]["summary"]
    steps = " ".join(found[0]["next_steps"])
    assert [words for words in advised if words not in steps] == [], steps
    assert "{" not in steps and "condor_" in steps


# These causes take more lines than are worth writing out, so a recording of a real pool stands in.
RECORDED = {
    "bad_configuration": ("bad-start-corrected-23", "had a value of START that it could not use. It exited"),
    "black_hole": ("wrapper-not-executable-25", "because the USER_JOB_WRAPPER could not be run"),
    "runs_failing": ("jobs-exit-1-25/ep", "6 of 6 runs failed"),
    "ccb_broker_down": ("ccb-broker-gone-25", "nobody can connect to ep"),
    "jobs_held": ("periodic-hold-25", "jobs on ap, because a hold policy"),
    "no_matchmaking": ("negotiator-not-listed-25", "knows of no negotiator"),
}


@pytest.mark.parametrize("cause", RECORDED)
def test_recorded_cause(cause):
    folder, said = RECORDED[cause]
    (finding,) = report(ROOT / "tests" / "troubles" / folder).findings
    assert finding.cause.id == cause and said in finding.summary


def test_every_cause_has_a_case():
    assert {*RECORDED, *(cause for _, cause, _, _ in CASES.values())} == {cause.id for cause in all_causes()}


ROUTINE = {
    "a planned restart": {
        "cm/MasterLog": at(0, started("collector")) + at(60, *stopped("collector")) + at(70, started("collector", 41)),
        "ep/StartLog": at(65, *failed_update()),
    },
    "a drained worker": {"ep/MasterLog": at(0, started("startd")) + at(60, *stopped("startd")) + QUIET},
    "a retired collector": {
        "ep/MasterLog": at(0, started("collector")) + at(60, *stopped("collector")) + at(9000, "Preen pid is 9")
    },
    "a few refused claims in a busy pool": {
        "ap/SchedLog": every(
            10, 0, 600, f"Started shadow for job 1.0 on slot1@ep.example.org {EP} for bob, (shadow pid = 5)"
        )
        + every(100, 0, 600, f"Request was NOT accepted for claim slot1@ep.example.org {EP} for bob 1.0")
    },
    "idle connections found closed": {
        "ep/StartLog": every(
            900,
            0,
            9000,
            "condor_write(): Socket closed when trying to write 90 bytes to collector cm.example.org, fd is 6",
        )
    },
    "one lost query": {
        "cm/NegotiatorLog": GOT_ADS
        + at(
            90,
            f"attempt to connect to <192.0.2.10:9618> {REFUSED}",
            "Couldn't fetch ads: communication error",
            "Aborting negotiation cycle",
        )
    },
}


@pytest.mark.parametrize("name", ROUTINE)
def test_routine_gives_no_finding(name, tmp_path):
    assert findings(tmp_path, ROUTINE[name]) == []


def test_each_cause_is_in_the_module_of_its_name():
    assert [cause.id for cause in all_causes()] == sorted(
        path.stem for path in (ROOT / "exporter/diagnose/causes").glob("[a-z]*.py")
    )


@pytest.mark.parametrize(("interval", "expected"), [(300, [False, False]), (900, [True])])
def test_the_update_interval_says_how_long_a_failure_goes_on(tmp_path, interval, expected):
    logs = {"ep/StartLog": at(0, *failed_update()) + at(900, *failed_update()) + at(1500, "Quiet")}
    assert [each["ongoing"] for each in findings(tmp_path, logs, update_interval=interval)] == expected
