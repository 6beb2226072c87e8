"""Each collector has one timeline of when it was away, and the pool's blackouts follow from all of them."""

from collections import defaultdict
from dataclasses import replace

import pytest

from exporter.model.collectors import Probe
from exporter.parse.addresses import Peer
from tests.diagnose.support import REFUSED, START, at, died, every, failed_update, report, started, stopped, write
from tests.diagnose.test_page import Shown

T0, END = START.timestamp(), 3600
GOT_ADS = "Got ads: 5 public and 2 private"
PAIR = {"collectors": ("cm1.example.org", "cm2.example.org")}
EITHER_WAY = pytest.mark.parametrize("flags", [PAIR, {}], ids=["listed", "unlisted"])
DOWN, SPARE = "collector_down", "backup_collector_down"


def banner(daemon):
    return f"** condor_{daemon} (CONDOR_{daemon.upper()}) STARTING UP"


def logs_of(away, ending=stopped, negotiators=("cm1",), called=None):
    """A pool with three workers. `away` has the times for which each manager's collector is away."""
    logs, ips = defaultdict(list), {name: f"192.0.2.{10 + place}" for place, name in enumerate(away)}

    def is_away(name, second):
        return any(start <= second < (end or END + 1) for start, end in away[name])

    def updates(first):
        tries = ((second, name) for second in range(first, END, 300) for name in away if is_away(name, second))
        return [
            line
            for second, name in tries
            for line in at(
                second, *failed_update((called or {}).get(name, f"{name}.example.org"), f"<{ips[name]}:9618>")
            )
        ]

    for name, times in away.items():
        address = f"DaemonCore: command socket at <{ips[name]}:9618?alias={name}.example.org&sock=collector>"
        logs[f"{name}/MasterLog"] = at(0, banner("master")) + updates(20) + at(END, "Preen pid is 9")
        for start, end in [(None, 0), *times]:
            logs[f"{name}/MasterLog"] += at(start, *ending("collector")) if start else []
            if end is not None:
                logs[f"{name}/MasterLog"] += at(end, started("collector"))
                logs[f"{name}/CollectorLog"] += at(end, banner("collector"), address)
    for name in negotiators:
        logs[f"{name}/MasterLog"] += at(0, started("negotiator", 41))
        logs[f"{name}/NegotiatorLog"] = updates(25)
        aborted = (f"attempt to connect to <{ips[name]}:9618> {REFUSED}", "Couldn't fetch ads: communication error")
        for second in range(15, END, 60):
            is_dark = all(is_away(each, second) for each in away)
            logs[f"{name}/NegotiatorLog"] += at(second, *aborted) if is_dark else at(second, GOT_ADS)
    for place in range(3):
        logs[f"ep{place}/MasterLog"] = at(0, banner("master"), started("startd")) + at(END, "Preen pid is 9")
        logs[f"ep{place}/StartLog"] = at(0, banner("startd")) + updates(40 + 30 * place)
    return logs


def without(logs, *words):
    return {name: lines for name, lines in logs.items() if not any(word in name for word in words)}


def ended(logs, **ends):
    """The logs of these hosts end at these times."""
    return {name: [each for each in lines if each[0] < ends.get(name[:3], END + 1)] for name, lines in logs.items()}


def told(found):
    """Each finding's cause, culprit, start and end, in the order of their starts."""
    return [
        (each.cause.id, each.hosts[0].short_name, each.first - T0, None if each.ongoing else each.last - T0)
        for each in sorted(found.findings, key=lambda each: each.first)
    ]


def loop(first, step, times):
    return [(second, second + 10) for second in range(first, first + step * times, step)]


@pytest.mark.parametrize(
    ("crashes", "end"), [(loop(601, 200, 2), 811), (loop(610, 90, 3), 800), (loop(600, 100, 30), None)]
)
def test_a_crash_loop_of_the_only_collector_is_one_outage(crashes, end, tmp_path):
    found = report(write(tmp_path, logs_of({"cm1": crashes}, died)))
    assert told(found) == [(DOWN, "cm1", crashes[0][0], end)]


def test_two_loops_that_never_meet_leave_the_pool_a_collector(tmp_path):
    logs = logs_of({"cm1": loop(635, 240, 12), "cm2": loop(695, 240, 12)}, died, negotiators=())
    assert told(report(write(tmp_path, logs), **PAIR)) == [(SPARE, "cm1", 635, None), (SPARE, "cm2", 695, None)]


@EITHER_WAY
def test_a_loop_beside_a_stopped_spare_is_one_outage(flags, tmp_path):
    logs = logs_of({"cm1": [(600, None)], "cm2": loop(1200, 250, 6)}, died)
    assert told(report(write(tmp_path, logs), **flags)) == [(SPARE, "cm1", 600, None), (DOWN, "cm2", 1200, 2460)]


def test_the_only_collector_that_is_known_is_no_stray(tmp_path):
    logs = {"cm/MasterLog": at(600, *stopped("collector")), "cm/StartLog": every(300, 0, 1501, "Preen pid is 9")}
    assert told(report(write(tmp_path, logs))) == [(DOWN, "cm", 600, None)]


@EITHER_WAY
@pytest.mark.parametrize("called", [{}, {"cm1": "a.example.org", "cm2": "b.example.org"}], ids=["by name", "by alias"])
def test_one_stop_of_a_spare_is_one_finding_that_names_the_blackout(called, flags, tmp_path):
    logs = logs_of({"cm1": [(600, 3000)], "cm2": [(1200, 1800)]}, called=called)
    found = report(write(tmp_path, logs), **flags)
    assert told(found) == [(SPARE, "cm1", 600, 3000), (DOWN, "cm2", 1200, 1800)]
    assert "could go on, except from 12:20:00 to 12:30:00" in found.findings[1].summary


def test_the_workers_logs_show_each_blackout(tmp_path):
    logs = without(logs_of({"cm1": [(300, 3300)], "cm2": [(900, 1500), (2700, 3300)]}), "cm")
    found = report(write(tmp_path, logs), **PAIR)
    assert told(found) == [(SPARE, "cm1", 340, 2740), (DOWN, "cm2", 940, 1300), (DOWN, "cm2", 2740, 3100)]


def test_a_collector_that_began_a_blackout_and_stayed_away_has_both_findings(tmp_path):
    logs = without(logs_of({"cm1": [(300, 1800)], "cm2": [(1200, None)]}), "cm")
    found = report(write(tmp_path, logs), **PAIR)
    assert told(found) == [(SPARE, "cm1", 340, 1240), (DOWN, "cm2", 1240, 1600), (SPARE, "cm2", 1600, None)]


@EITHER_WAY
def test_a_spare_that_dies_without_a_line_ends_the_grace(flags, tmp_path):
    logs = ended(logs_of({"cm1": [(600, None)], "cm2": [(2400, None)]}), cm1=601, cm2=2400)
    assert told(report(write(tmp_path, logs), **flags)) == [(SPARE, "cm1", 600, 2440), (DOWN, "cm2", 2440, None)]


@EITHER_WAY
def test_a_blackout_with_one_managers_logs_missing_is_one_outage(flags, tmp_path):
    logs = without(logs_of({"cm1": [(700, 1800)], "cm2": [(600, 1800)]}), "cm2")
    (outage,) = report(write(tmp_path, logs), **flags).findings
    assert (outage.cause.id, outage.hosts[0].name, outage.first - T0) == (DOWN, "cm1", 700)


@EITHER_WAY
def test_a_spare_whose_logs_end_early_is_not_dead(flags, tmp_path):
    logs = ended(logs_of({"cm1": [(600, None)], "cm2": []}, negotiators=["cm2"]), cm2=3000)
    assert told(report(write(tmp_path, logs), **flags)) == [(SPARE, "cm1", 600, None)]


@pytest.mark.parametrize(
    ("away", "failing", "expected"),
    [
        ([], 0, [(SPARE, "cm1", 600, None)]),
        ([(2400, None)], 0, [(SPARE, "cm1", 600, 2420), (DOWN, "cm2", 2420, None)]),
        ([], 100, [(SPARE, "cm1", 600, 3500), (DOWN, "cm2", 3500, None)]),
    ],
    ids=["nobody misses it", "updates fail", "probes fail"],
)
def test_a_spare_whose_exporter_died_is_away_only_if_others_miss_it(away, failing, expected, tmp_path):
    read = report(
        write(tmp_path, ended(logs_of({"cm1": [(600, None)], "cm2": away}, negotiators=()), cm2=2400)), **PAIR
    )
    recalled = {"blind": "is known only up to 12:40:00", "may_be_idle": False}
    hosts = [replace(host, **recalled) if host.name == "cm2" else host for host in read.hosts]
    probes = [Probe("ep0", hosts[0].installation, "cm2.example.org", False, failing)] if failing else []
    assert told(replace(read, hosts=hosts, probes=probes)) == expected


def test_one_worker_that_is_cut_off_from_the_spare_makes_no_blackout(tmp_path):
    logs = logs_of({"cm1": [(600, None)], "cm2": []}, negotiators=())
    logs["ep0/StartLog"] += every(300, 1240, END, *failed_update("cm2.example.org", "<192.0.2.11:9618>"))
    assert told(report(write(tmp_path, logs), **PAIR)) == [
        (SPARE, "cm1", 600, None),
        ("host_cut_off", "ep0", 1240, None),
    ]


def test_an_alias_of_a_listed_collector_is_that_collector(tmp_path):
    logs = logs_of({"cm1": [(600, None)]}, called={"cm1": "condor.example.org"})
    found = report(write(tmp_path, logs), collectors=["cm1.example.org"])
    assert told(found) == [(DOWN, "cm1", 600, None)]
    # A worker behind a NAT may have the same address.
    assert found.pools[0].names.host_of(Peer("far.example.org", "192.0.2.10", 9618, "startd")) is None


@pytest.mark.parametrize("skew", [-90, -15, 90])
@pytest.mark.parametrize(("back", "expected"), [(1800, [(DOWN, "cm1", 600, 1800)]), (610, [])], ids=["stop", "restart"])
def test_a_wrong_clock_makes_no_second_fault(back, expected, skew, tmp_path):
    logs = logs_of({"cm1": [(600, back)]})
    for name in [name for name in logs if name.endswith("StartLog")]:
        lines = logs[name] + [
            line for second in (602, back - 2) for line in at(second, *failed_update("cm1.example.org"))
        ]
        logs[name] = [(second + skew, line) for second, line in lines]
    assert told(report(write(tmp_path, logs))) == expected


def test_a_second_manager_is_taken_for_a_spare_where_no_negotiator_can_tell(tmp_path):
    logs = without(logs_of({"cm1": [(600, 1800)], "cm2": []}), "Negotiator")
    found = report(write(tmp_path, logs))
    assert told(found) == [(SPARE, "cm1", 600, 1800)] and "view server" in found.findings[0].doubt


def test_each_of_two_close_outages_names_the_workers(tmp_path):
    found = report(write(tmp_path, logs_of({"cm1": [(600, 1200), (1500, 2100)]})))
    assert [[host.name for host in each.hosts] for each in found.findings] == [["cm1", "ep0", "ep1", "ep2"]] * 2


@pytest.mark.parametrize(
    ("first", "last", "cut_off"), [(1840, END, (1800, None)), (40, 1200, (40, 1200))], ids=["after", "before"]
)
def test_a_host_is_not_cut_off_from_a_collector_that_is_down(first, last, cut_off, tmp_path):
    logs = logs_of({"cm1": [(1200, 1800)]})
    logs["ep0/StartLog"] += every(300, first, last, *failed_update("cm1.example.org"))
    assert set(told(report(write(tmp_path, logs)))) == {(DOWN, "cm1", 1200, 1800), ("host_cut_off", "ep0", *cut_off)}


def negotiators_off(times, *others):
    logs = logs_of({"cm1": [], "cm2": []}, negotiators=times)
    for name, (start, end) in times.items():
        logs[f"{name}/MasterLog"] += at(start, *stopped("negotiator", 41))
        logs[f"{name}/MasterLog"] += at(end, started("negotiator", 42)) if end else []
        logs[f"{name}/NegotiatorLog"] = [
            each for each in logs[f"{name}/NegotiatorLog"] if not start <= each[0] < (end or END)
        ]
    for name in ("cm1", "cm2"):
        logs[f"{name}/MasterLog"] += at(0, *(started(each, 60) for each in others))
    return logs


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ({"cm1": (600, 2400), "cm2": (1200, 3000)}, [("no_matchmaking", "cm2", 1200, 2400)]),
        ({"cm1": (600, 2400), "cm2": (600, 2400)}, [("no_matchmaking", "cm1", 600, 2400)]),
        ({"cm1": (600, 1200), "cm2": (1800, 3000)}, []),
    ],
    ids=["overlapping", "together", "in turn"],
)
def test_matchmaking_stops_while_all_negotiators_are_off(times, expected, tmp_path):
    assert told(report(write(tmp_path, negotiators_off(times)))) == expected


@pytest.mark.parametrize(
    ("times", "unread", "expected"),
    [
        ({"cm1": (600, None)}, [], [("no_matchmaking", "cm1", 600, None)]),
        ({"cm1": (600, None)}, ["cm2"], []),
        ({"cm1": (600, None), "cm2": (5, 800)}, [], []),
    ],
    ids=["none takes over", "the standby is not read", "the standby takes over"],
)
def test_had_is_no_negotiator(times, unread, expected, tmp_path):
    assert told(report(write(tmp_path, without(negotiators_off(times, "had"), *unread)))) == expected


def test_an_unused_schedd_on_a_worker_does_not_make_up_for_the_access_point(tmp_path):
    logs = logs_of({"cm1": []})
    logs["ap/MasterLog"] = at(0, banner("master"), started("schedd")) + at(3000, *stopped("schedd"))
    logs["ep0/MasterLog"] += at(0, started("schedd", 88))
    shown = Shown(report(write(tmp_path, logs)))
    assert (shown.tone, shown.headline) == ("warn", "The schedd on ap is stopped")
