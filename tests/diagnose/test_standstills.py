"""Jobs that wait while none runs, hosts that vanish, and what changed just before."""

import pytest

from tests.diagnose.support import EP, at, died, every, failed_update, findings, report, started, stopped, write

WAITING = "Finished negotiating for bob in local pool: 0 matched, 3 rejected"
LIMIT = "Reached MAX_JOBS_RUNNING: no more can run"
RECONFIG = "Reconfiguring all managed daemons."
BANNER = "** condor_{0} (CONDOR_{1}) STARTING UP"


def banner(daemon, version="24.0.1"):
    return BANNER.format(daemon, daemon.upper()), f"** $CondorVersion: {version} 2025-01-03 $"


def begins(second, job="7.0"):
    return at(second, f"({job}) (900): Request to run on slot1@ep.example.org {EP} was ACCEPTED")


def ends(second, job="7.0"):
    return at(second, f"({job}) (900): Job {job} terminated: exited with status 0")


def causes(folder, logs):
    return [(each["cause"], each["ongoing"]) for each in findings(folder, logs)]


WAITS = {"ap/SchedLog": every(60, 0, 1300, WAITING)}
LOST = at(20, "(7.0) (900): Can no longer talk to condor_starter <192.0.2.30:9618>")
DRAIN = at(0, "Initiating graceful draining.")
STANDSTILLS = {
    "nothing has ever run": (WAITS, True),
    "the last job has ended": (WAITS | {"ap/ShadowLog": begins(0) + ends(100)}, True),
    "a job starts at last": (WAITS | {"ap/ShadowLog": begins(900)}, False),
    "the only job has lost its worker": (WAITS | {"ap/ShadowLog": begins(0) + LOST}, True),
    "its own limit, while others run": (
        {
            "ap/SchedLog": every(60, 0, 1300, LIMIT),
            "ap2/SchedLog": at(0, *banner("schedd")),
            "ap2/ShadowLog": begins(0),
        },
        True,
    ),
    "a drain that was cancelled": (
        WAITS | {"ep/StartLog": at(0, "Initiating fast draining.") + at(5, "Processing cancel drain request from <a>")},
        True,
    ),
    "cycles are seven minutes apart": ({"ap/SchedLog": every(420, 0, 1300, WAITING, WAITING)}, True),
    "its logs were copied earlier": (WAITS | {"cm/MasterLog": at(2000, "Preen pid is 9")}, True),
    "the schedd has been stopped since": (WAITS | {"ap/MasterLog": at(1300, *stopped("schedd"))}, False),
    "one of two workers drains": (WAITS | {"ep/StartLog": DRAIN, "ep2/StartLog": at(0, *banner("startd"))}, True),
}
QUIET = {
    "a drain has just been cancelled": WAITS | {"ep/StartLog": DRAIN + at(1200, "Processing cancel drain request")},
    "the workers have just come back": WAITS
    | {"ep/MasterLog": at(0, started("startd"), *stopped("startd")) + at(1200, started("startd"))},
    "for eight minutes": {"ap/SchedLog": every(60, 0, 490, WAITING)},
    "twice for eight minutes": {"ap/SchedLog": every(60, 0, 490, WAITING) + every(60, 900, 1390, WAITING)},
    "its own jobs fill the pool": WAITS | {"ap/ShadowLog": begins(0)},
    "its own jobs reach the limit": {"ap/SchedLog": every(60, 0, 1300, LIMIT), "ap/ShadowLog": begins(0)},
    "a job ends that began before the logs": WAITS | {"ap/ShadowLog": ends(1200)},
    "the shadow has reconnected": WAITS | {"ap/ShadowLog": begins(0) + LOST + at(30, "(7.0) (900): Reconnect SUCCESS")},
    "another access point's jobs fill the pool": WAITS
    | {"ap2/SchedLog": at(0, *banner("schedd")), "ap2/ShadowLog": begins(0)},
    "others get the slots": WAITS
    | {"cm/NegotiatorLog": every(200, 0, 1300, "Matched 1.0 eve@x <192.0.2.21:9618> preempting none <a> slot1@ep")},
    "the pool is drained": WAITS | {"ep/StartLog": at(0, "Initiating graceful draining.")},
    "the workers are switched off": WAITS | {"ep/MasterLog": at(0, started("startd"), *stopped("startd"))},
}


@pytest.mark.parametrize("name", STANDSTILLS)
def test_jobs_are_not_starting(name, tmp_path):
    logs, goes_on = STANDSTILLS[name]
    assert causes(tmp_path, logs) == [("jobs_not_starting", goes_on)]


@pytest.mark.parametrize("name", QUIET)
def test_jobs_only_wait_for_their_turn(name, tmp_path):
    assert causes(tmp_path, QUIET[name]) == []


ON = {"ep/MasterLog": at(0, *banner("master"), started("startd"))}
DROPPED = at(1000, '**** Removing stale ad: "< ep.example.org >"')


def test_a_host_whose_logs_end_and_whose_ads_are_dropped_has_vanished(tmp_path):
    (finding,) = findings(tmp_path, ON | {"cm/CollectorLog": DROPPED})
    assert (finding["cause"], finding["hosts"][0], finding["ongoing"]) == ("daemon_crashed", "ep", True)
    assert "start HTCondor" in finding["next_steps"][0]


@pytest.mark.parametrize(
    "logs",
    [
        {"cm/CollectorLog": DROPPED},
        ON | {"cm/CollectorLog": DROPPED + at(1100, 'MasterAd     : Inserting ** "< ep.example.org >"')},
        ON | {"cm/CollectorLog": at(1000, '**** Removing stale ad: "< slot1_2@ep.example.org >"')},
        ON | {"cm/CollectorLog": DROPPED, "ep/StartLog": at(1100, "slot1: State change: idle")},
        ON | {"cm/CollectorLog": DROPPED, "ep/StartLog": every(300, 100, 900, *failed_update())},
        ON | {"cm/CollectorLog": at(1000, "\tCleaning StartdDaemonAds ...") + DROPPED},
        {"cm/CollectorLog": DROPPED, "ep/MasterLog": ON["ep/MasterLog"] + at(50, "Got SIGTERM.")},
        ON | {"cm/CollectorLog": DROPPED, "ep/StartLog": at(50, "ResMgr: This machine is about to enter hibernation")},
    ],
    ids=["a glidein", "came back", "only a slot", "logs on", "cut off", "only the startd", "switched off", "asleep"],
)
def test_dropped_ads_alone_are_no_crash(logs, tmp_path):
    assert "daemon_crashed" not in [cause for cause, _ in causes(tmp_path, logs)]


@pytest.mark.parametrize(("reconfig", "goes_on"), [(at(15, RECONFIG), False), ([], True)])
def test_a_dead_daemon_that_is_not_started_after_a_reconfig_is_retired(reconfig, goes_on, tmp_path):
    log = at(0, started("defrag")) + at(10, *died("defrag"), "restarting /usr/sbin/condor_defrag in 10 seconds")
    logs = {"cm/MasterLog": log + reconfig + at(900, "Preen pid is 9")}
    assert causes(tmp_path, logs) == [("daemon_crashed", goes_on)]


CRASHED = at(0, started("schedd")) + at(10, *died("schedd"))


@pytest.mark.parametrize(
    ("later", "goes_on"),
    [
        (at(15, RECONFIG), True),
        (at(15, "Got SIGTERM.", "All daemons are gone.  Exiting.", *banner("master")) + at(900, "Preen"), False),
        (at(15, RECONFIG) + at(20, "/usr/sbin/condor_schedd: Cannot execute") + at(900, "Preen"), True),
    ],
    ids=["the logs end before its start", "a new master drops it", "the master still tries"],
)
def test_only_a_master_that_lives_and_leaves_it_alone_retires_a_dead_daemon(later, goes_on, tmp_path):
    found = findings(tmp_path, {"ap/MasterLog": CRASHED + later, "cm/MasterLog": at(900, "Preen")})
    assert any(each["ongoing"] for each in found) is goes_on


def test_each_change_is_listed_once_and_the_last_is_named_by_the_finding_that_follows(tmp_path):
    master = [
        *at(0, *banner("master"), started("startd")),
        *at(1000, *stopped("startd")),
        *at(1010, started("startd", 41)),
        *at(
            2000,
            "Got SIGTERM. Performing graceful shutdown.",
            *stopped("startd", 41),
            "All daemons are gone.  Exiting.",
        ),
        *at(2010, *banner("master", "25.0.1"), started("startd", 42)),
        *at(4000, RECONFIG, "Sent SIGHUP to STARTD (pid 42)"),
        *at(4010, *died("startd", 42)),
    ]
    startd = at(3000, "Initiating graceful draining.") + at(4000, "Got SIGHUP.  Re-reading config files.")
    found = report(write(tmp_path, {"ep/MasterLog": master, "ep/StartLog": startd})).as_json()
    assert [(each["time"][11:19], each["daemon"], each["what"]) for each in found["changes"]] == [
        ("12:16:50", "startd", "restart"),
        ("12:33:30", "master", "upgrade"),
        ("12:50:00", "startd", "drain"),
        ("13:06:40", "master", "reconfig"),
    ]
    assert "It began 10 s after a reconfig on ep." in found["findings"][0]["summary"]


def test_a_change_on_another_host_is_not_held_against_a_crash(tmp_path):
    logs = {"ep/MasterLog": at(0, started("startd")) + at(100, *died("startd")), "ep2/MasterLog": at(90, RECONFIG)}
    assert "reconfig" not in findings(tmp_path, logs)[0]["summary"]


def test_a_change_on_a_host_that_only_suffers_is_not_named(tmp_path):
    logs = {
        "cm/MasterLog": at(0, started("collector")) + at(100, *died("collector")) + at(900, started("collector")),
        "ep/MasterLog": at(90, RECONFIG) + every(300, 110, 900, *failed_update()),
    }
    (finding,) = findings(tmp_path, logs)
    assert "ep" in finding["hosts"] and "reconfig" not in finding["summary"]


@pytest.mark.parametrize(("times", "is_named"), [([-10], True), (range(-3010, 0, 120), False)])
def test_changes_that_go_on_all_the_time_are_not_named(times, is_named, tmp_path):
    logs = WAITS | {f"ep{number}/MasterLog": at(time, RECONFIG) for number, time in enumerate(times)}
    assert ("reconfig" in findings(tmp_path, logs)[0]["summary"]) is is_named


def test_an_id_stays_when_another_host_vanishes_too(tmp_path):
    later = at(1100, '**** Removing stale ad: "< a.example.org >"')
    folder = write(tmp_path, ON | {"a/MasterLog": ON["ep/MasterLog"], "cm/CollectorLog": DROPPED + later})
    (whole,) = report(folder).findings
    (early,) = report(folder, until=whole.first + 50).findings
    assert len(whole.hosts) > len(early.hosts) and early.id == whole.id


def test_an_id_lasts_as_long_as_its_incident_and_the_next_has_another(tmp_path):
    log = at(0, started("startd")) + at(100, *died("startd")) + at(200, started("startd", 41))
    folder = write(tmp_path, {"ep/MasterLog": log + at(3000, *died("startd", 41))})
    whole = sorted(report(folder).findings, key=lambda each: each.first)
    (early,) = report(folder, until=whole[0].first + 50).findings
    assert early.ongoing and early.id == whole[0].id != whole[1].id
