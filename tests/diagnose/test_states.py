"""Outages that only the state of the whole pool decides. The text, the page and its tables must tell one story."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from exporter.model.collectors import Probe
from exporter.report import text
from exporter.report.page.timeline import timeline
from tests.diagnose.pools import MANAGER, WORKER, master, pool
from tests.diagnose.support import START, at, died, every, failed_update, report, started, stopped, write
from tests.diagnose.test_page import Shown
from tests.support import RECORDED, RECORDINGS, STATES, scan
from tests.tiers import sampled

T0 = START.timestamp()
GOT_ADS = "Got ads: 5 public and 2 private"
NO_ADS = ("Couldn't fetch ads: communication error", "Aborting negotiation cycle")
TO_CM2 = failed_update("cm2.example.org", "<192.0.2.11:9618>")
PAIR = {"collectors": ("cm.example.org", "cm2.example.org")}


def clock(time):
    return f"{datetime.fromtimestamp(time, UTC):%H:%M:%S}"


def stories(found):
    return [(each.cause.id, each.hosts[0].short_name, each.ongoing) for each in found.findings]


def off(start, end=None):
    return at(start, *stopped("collector")) + (at(end, started("collector")) if end else [])


def test_a_pair_is_down_for_the_time_that_both_are():
    (outage,) = report(STATES / "both-managers-down").findings
    assert (outage.cause.id, clock(outage.first), clock(outage.last)) == ("collector_down", "11:00:28", "11:07:48")
    assert [host.name for host in outage.hosts[:2]] == ["cm", "ep2"] and "go on" not in outage.summary


@pytest.mark.parametrize("flags", [PAIR, {}], ids=["listed", "unlisted"])
def test_a_spare_that_stays_away_is_told_beside_the_time_without_any(flags, tmp_path):
    both = master("collector", "negotiator")
    logs = {
        "cm/MasterLog": both + off(2000, 2600) + at(5000, "Preen pid is 9"),
        "cm2/MasterLog": both + off(100) + at(5000, "Preen pid is 9"),
        "ep/StartLog": every(300, 150, 5001, *TO_CM2) + every(300, 2050, 2600, *failed_update()),
    }
    found = report(write(tmp_path, logs), **flags)
    assert stories(found)[:2] == [("backup_collector_down", "cm2", True), ("collector_down", "cm", False)]
    assert (found.findings[1].first - T0, found.findings[1].last - T0) == (2000, 2600)


def test_the_same_from_a_workers_logs_alone(tmp_path):
    logs = {"ep/StartLog": every(300, 150, 9001, *TO_CM2) + every(300, 2050, 3000, *failed_update())}
    found = report(write(tmp_path, logs), **PAIR)
    assert stories(found) == [("backup_collector_down", "cm2", True), ("collector_down", "cm", False)]


def test_a_negotiator_without_any_answer_ends_the_spares_grace(tmp_path):
    logs = {
        "cm/NegotiatorLog": every(60, 0, 3000, GOT_ADS)
        + every(300, 10, 3601, *TO_CM2)
        + every(60, 3000, 3601, *TO_CM2[:1], *NO_ADS)
    }
    outage = report(write(tmp_path, logs)).findings[0]
    assert (outage.cause.id, outage.ongoing, outage.first - T0) == ("collector_down", True, 3000)


def test_a_collector_that_nobody_uses_is_no_spare():
    assert stories(report(STATES / "stray-collector")) == [("collector_down", "cm", True)]


def test_nor_is_one_on_a_host_of_its_own(tmp_path):
    logs = {
        "cm/MasterLog": MANAGER + off(100),
        "view/MasterLog": MANAGER,
        "ep/StartLog": every(300, 150, 1001, *failed_update()),
    }
    assert stories(report(write(tmp_path, logs))) == [("collector_down", "cm", True)]


def test_two_power_cuts_are_two_short_outages():
    found = report(STATES / "power-cuts")
    assert stories(found) == [("collector_down", "cm", False)] * 2
    assert sorted((clock(each.first), clock(each.last)) for each in found.findings) == [
        ("11:00:28", "11:01:00"),
        ("11:14:33", "11:15:35"),
    ]
    assert stories(report(STATES / "power-cuts" / "cm"))[0][0] == "collector_down"


def test_failures_that_run_through_two_power_cuts_do_not_join_them(tmp_path):
    def boot(second, alive):
        touched = f"** Log last touched 3/10 {clock(T0 + alive)}"
        return at(second, "** condor_collector (CONDOR_COLLECTOR) STARTING UP", touched)

    starts = ("** condor_master (CONDOR_MASTER) STARTING UP", started("collector"))
    logs = {
        "cm/MasterLog": at(0, *starts) + at(1075, *starts) + at(1375, *starts),
        "cm/CollectorLog": boot(0, -9000)
        + boot(1075, 990)
        + boot(1375, 1290)
        + at(3000, "Housekeeper:  Done cleaning"),
        "ep/StartLog": at(1010, *failed_update()) + at(1310, *failed_update()),
    }
    found = report(write(tmp_path, logs))
    assert [
        (each.cause.id, each.first - T0, each.last - T0) for each in sorted(found.findings, key=lambda each: each.first)
    ] == [
        ("collector_down", 1010, 1075),
        ("collector_down", 1350, 1375),
    ]


def test_child_collectors_are_daemons_of_their_own():
    up = {labels["daemon"]: value for labels, value in scan(STATES / "child-collectors").select("daemon_up")}
    assert (up["collector"], up["collector1"], up["collector2"]) == (0, 1, 1)
    assert stories(report(STATES / "child-collectors"))[0] == ("collector_down", "cm", True)


@pytest.mark.parametrize(
    ("daemon", "host"), [("collector", "cm"), ("negotiator", "cm"), ("schedd", "ap"), ("startd", "ep")]
)
def test_the_only_one_of_its_kind_is_not_green_from_its_exit_line_on(daemon, host, tmp_path):
    masters = {"cm": master("collector", "negotiator"), "ap": master("schedd"), "ep": WORKER}
    made = pool(tmp_path, masters | {host: masters[host] + at(1000, *stopped(daemon))})
    shown = Shown(made)
    assert (shown.tone, shown.headline) == ("warn", f"The {daemon} on {host} is stopped")
    assert not made.sees_all and f"The {daemon} on {host} is stopped" in made.as_json()["read"]["warnings"][0]


@pytest.mark.parametrize(
    "masters",
    [
        {"ap": master("schedd") + at(100, *stopped("schedd")), "ap2": master("schedd")},
        {"cm": master("collector", "had", "negotiator") + at(100, *stopped("negotiator"))},
        {
            "cm": master("collector", "schedd")
            + at(-80000, "Handling DAEMON_OFF command for SCHEDD", *stopped("schedd"))
            + master("collector", since=0)
        },
    ],
    ids=["one of two", "a standby", "taken out of the list"],
)
def test_a_stop_that_stops_no_work_is_green(masters, tmp_path):
    assert Shown(pool(tmp_path, masters)).tone == "good"


def test_the_lead_names_the_worker_that_advertises_loopback():
    assert Shown(report(RECORDINGS / "loopback-advertised")).text("lead").startswith("startd on ep ")


@pytest.mark.parametrize("recording", sampled(RECORDED, every=4), ids=lambda path: path.name)
def test_a_blamed_daemon_is_one_of_its_hosts_own(recording):
    for host, daemon in (each.culprit for each in report(recording).findings):
        assert not (host and host.logged and daemon) or daemon in (*host.daemons, *host.logged, "shadow", "starter")


def test_a_hang_has_one_duration():
    made = report(RECORDINGS / "startd-hung")
    (finding,) = made.findings
    bars = timeline(finding.hosts[:1], made.pools, made.began, made.now).rows[finding.hosts[0], "startd"]
    # It was frozen at 05:31:36, and missed its next touch at 05:32:15.
    assert [(clock(bar.start), clock(bar.end)) for bar in bars if bar.style == "died"] == [("05:32:15", "05:33:20")]
    assert "05:32:15 to 05:33:20 UTC (at least 65 s)" in " ".join(line for line, _ in text.lines(made, 200))
    assert "lasted at least 65 s" in Shown(made).text("findings")


@pytest.mark.parametrize("flags", [{}, {"probes": [Probe("ep", "condor", "cm.example.org", True, 0)]}])
@pytest.mark.parametrize("end", [off(100), at(100, *died("collector"))], ids=["stopped", "died"])
def test_the_table_of_collectors_agrees_with_the_finding(end, flags, tmp_path):
    shown = Shown(pool(tmp_path, {"cm": MANAGER + end, "ep": WORKER}, **flags))
    assert shown.tone == "bad" and re.findall(r'"tag (\w+)">([^<]*)', shown.part("collectors")) == [("bad", "failing")]


def test_the_table_tells_a_dead_spare_from_the_collector_that_works():
    states = re.findall(
        r'<td>([^<]*)</td><td><span class="tag \w+">([^<]*)',
        Shown(report(RECORDINGS / "second-collector-dead")).part("collectors"),
    )
    assert [state == "no failures" for _, state in states] == [False, True] and states[1][0] == "cm.example.org"


def test_without_the_managers_logs_the_fault_is_still_the_managers():
    whole = report(
        RECORDINGS / "stock-manager-down", until=report(RECORDINGS / "stock-manager-down").findings[0].last - 5
    )
    without = replace(whole, hosts=[host for host in whole.hosts if host.name != "cm"])
    assert stories(without) == stories(whole) == [("collector_down", "cm", True)]
    assert Shown(without).text("lead").startswith("collector on cm.example.org")
