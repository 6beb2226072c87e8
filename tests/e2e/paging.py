"""Real HTCondor, exporter, Prometheus and Alertmanager: who gets paged?

`make e2e` runs this file. Its name keeps it out of `make test`, since it takes 14 minutes. The drill ends
with the last page, before most warnings would be sent, so the tests also look at pending alerts. After a failure, or
with PYTEST_ADDOPTS=-v, it prints each pool's faults, states, alerts and notifications in order. All logs stay in
pytest's temporary folder, with the webhooks in monitor/webhooks.jsonl.
"""

import os
import re
import subprocess
import time
from datetime import datetime
from itertools import groupby

import pytest

from exporter.events.families import CollectorFailure, Restart
from exporter.metrics import catalog
from tests.e2e import drill as plan
from tests.e2e import machine, report, tree
from tests.e2e.drill import CLEAR_WITHIN, CLEARED, WATCH
from tests.e2e.faults import (
    BROKEN_JOBS,
    FAULTS,
    HAS_TUNNELS,
    HEALTHY,
    MISHAPS,
    OUTAGE,
    OUTAGES,
    POOLS,
    POWER_CUT,
    UNLUCKY_USER,
    VERSION,
)
from tests.e2e.monitor import INTERVAL, STATUS_URL
from tests.e2e.status_page import AMBER, GREEN, RED

NO_ANSWER = "No answer from the collector"
WARNED_OF_FIRST = ("spool-owned-by-root", "workers-killed")  # A dead daemon is a warning before it is a page.
# An exporter keeps its report for 1 s. The pool's page pauses for 1.5 s between its rounds, and the two rounds around
# the exit line can each wait 4.5 s for another pool's dead exporter. The rest is for a busy machine.
NOT_GREEN_WITHIN = {"manager": 5, "pool": 15}


def needs(*names):
    return pytest.mark.skipif(not set(names) <= set(POOLS), reason="DRILL_POOLS leaves its pool out")


def every(names):
    return pytest.mark.parametrize("name", [pytest.param(name, marks=needs(name)) for name in names])


every_outage = every(OUTAGES)
every_cut = pytest.mark.parametrize(
    ("name", "host"),
    [
        pytest.param(name, host, marks=needs(name))
        for name, host in (("worker-cut-off", "ep"), ("prober-cut-off", "ap"))
    ],
)
both_pages = pytest.mark.parametrize("page", NOT_GREEN_WITHIN)


@pytest.fixture(scope="module")
def drill(request, tmp_path_factory):
    if reason := machine.obstacle() or tree.obstacle(VERSION) or tree.obstacle(tree.MONITORING_VERSION):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    work = tmp_path_factory.mktemp("e2e")
    print(f"\nThe drill takes about {max(WATCH // 60, 12) + 2} minutes. Its logs are in {work}", flush=True)
    try:
        with plan.run(work) as played:
            print(f"\n{report.summary(played)}\n", flush=True)
            failed_before = request.session.testsfailed
            yield played
            if request.session.testsfailed > failed_before or request.config.get_verbosity() > 0:
                print(f"\n{report.stories(played)}\nAll logs are in {work}", flush=True)
    except (machine.PoolError, OSError, subprocess.TimeoutExpired) as error:
        print(f"\n{report.log_ends(work)}", flush=True)
        pytest.exit(f"The drill broke off: {error}. All logs are in {work}", returncode=1)


def values(drill, function, metric, **labels):
    return [value for _, value in drill.ever(function, metric, **labels)]


def page_of(drill, name):
    pages = drill.notices(name, "pager", "firing")
    assert pages, f"{name} did not page"
    return pages[0]


@every_outage
def test_an_outage_brings_its_own_page_once_and_no_other(drill, name):
    page = OUTAGES[name].page
    sent = [notice.labels for notice in drill.notices(name, "pager", "firing")]
    # Alertmanager could hide a second alert, so Prometheus is asked too.
    fired = [labels for labels, _ in drill.ever("max", "ALERTS", pool=name, alertstate="firing", severity="critical")]
    for alerts in (sent, fired):
        assert [(labels["alertname"], labels.get("reason")) for labels in alerts] == [(page.alert, page.reason)]


@every_outage
def test_the_page_comes_in_time(drill, name):
    assert 0 < page_of(drill, name).time - drill.broken[name] <= OUTAGES[name].page.within


@every_outage
def test_the_page_names_its_pool_and_links_to_a_status_page_that_names_the_cause(drill, name):
    page = page_of(drill, name)
    assert f"pool {name}" in page.annotations["description"]
    assert page.annotations["status_url"] == f"{STATUS_URL}?pool={name}"
    titles = {"rejected": "Authentication failed", "no_matchmaking": "No matchmaking"}
    titles |= {"no_schedd": "A daemon crashed", "no_workers": "A daemon crashed"}
    wanted = titles.get(page.labels.get("reason"), NO_ANSWER)
    # A headline of several faults names the worst first.
    worst = re.match(r"(?:\d+ faults: )?([^;(]*)", drill.status_pages[name].headline)[1].strip().capitalize()
    assert worst in ([wanted, "A daemon crashed"] if name == "shared-port-dead" else [wanted])


@needs("manager-unplugged")
def test_the_status_page_says_that_the_unplugged_manager_is_off_the_network(drill):
    text = drill.status_pages["manager-unplugged"].text
    manager = drill.pools["manager-unplugged"].name("cm")
    assert f"The exporter on {manager} does not answer either, so that machine is probably off" in text


@needs("manager-drops-packets")
def test_with_the_probe_on_the_pools_page_blames_the_manager_that_drops_packets(drill):
    name = "manager-drops-packets"
    pool, page = drill.pools[name], drill.status_pages[name]
    assert values(drill, "min", catalog.PROBE_ANSWERED.name, host=pool.name("ep")) == [0]
    assert (page.tone, page.headline) == (RED, NO_ANSWER)
    assert page.lead.startswith(f"collector on {pool.name('cm')}")
    (row,) = page.collectors
    assert (row["Collector"].partition(":")[0], row["State"]) == (pool.name("cm"), "failing")
    assert row["Probe"] == "does not answer"
    assert row["Hosts that fail"] == f"{pool.name('ap')}, {pool.name('ep')}"


@needs("both-managers-down")
def test_a_pair_of_managers_pages_only_once_both_are_down(drill):
    name = "both-managers-down"
    pool, second_down = drill.pools[name], drill.broken[name]
    stopped = f'{catalog.UP.name}{{pool="{name}",daemon="collector"}} == 0'
    since = {labels["host"]: start for labels, start, _ in drill.monitor.spells(stopped, drill.began)}
    assert since[pool.name("cm")] < drill.stepped[name][0] + 2 * INTERVAL < second_down < since[pool.name("cm2")]
    ((_, fired, _),) = drill.monitor.spells(
        f'ALERTS{{pool="{name}",severity="critical",alertstate="firing"}}', drill.began
    )
    assert fired > second_down
    page = drill.status_pages[name]
    assert (page.tone, page.headline) == (RED, NO_ANSWER)
    assert [row["Probe"] for row in page.collectors] == ["does not answer"] * 2


@needs("power-cuts")
def test_two_power_cuts_are_two_short_outages_of_the_manager_and_both_are_over(drill):
    name = "power-cuts"
    cuts = [drill.stepped[name][0], drill.broken[name]]
    findings = sorted(drill.monitor.findings(name), key=lambda finding: finding["first"])
    told = [(finding["cause"], finding["hosts"][0], finding["ongoing"]) for finding in findings]
    assert told == [("collector_down", drill.pools[name].name("cm"), False)] * 2
    for cut, finding in zip(cuts, findings, strict=True):
        first, last = (datetime.fromisoformat(finding[end]).timestamp() for end in ("first", "last"))
        # A killed daemon's last sign of life can be 60 s old, and a busy machine is slow to start it again.
        assert cut - 60 - INTERVAL < first < cut + POWER_CUT <= last + 1 < cut + POWER_CUT + 60


@needs("collector-stopped")
@both_pages
def test_an_open_page_stops_being_green_at_the_collectors_exit_line(drill, page):
    before = [look for look in drill.looks[page] if look.time < drill.broken["collector-stopped"]]
    assert before[-1].tone == GREEN
    assert drill.collector_exit, "the collector's log did not end with its exit line"
    assert drill.looks_since_green(page)[0].time - drill.collector_exit <= NOT_GREEN_WITHIN[page]


@needs("collector-stopped")
@both_pages
def test_an_open_page_then_says_that_the_collector_is_stopped_until_it_turns_red(drill, page):
    stopped = (AMBER, f"The collector on {drill.pools['collector-stopped'].name('cm')} is stopped")
    shown = [shows for shows, _ in groupby((look.tone, look.headline) for look in drill.looks_since_green(page))]
    assert shown in ([stopped, (RED, NO_ANSWER)], [(RED, NO_ANSWER)])


@every(CLEARED)
def test_the_page_clears_in_time_and_not_before_the_repair(drill, name):
    (resolution,) = drill.notices(name, "pager", "resolved")
    assert 0 < resolution.time - drill.mended[name] <= CLEAR_WITHIN


@every(
    [*(name for name in OUTAGES if name not in WARNED_OF_FIRST), "manager-rebooted", "power-cuts", "collector-paused"]
)
def test_an_outage_sends_no_warning_for_its_symptoms(drill, name):
    assert drill.notices(name, "tickets") == []


@every([*(name for name in CLEARED if OUTAGES[name].lasts), "manager-rebooted", "collector-paused"])
def test_no_warning_is_on_its_way_after_a_short_outage(drill, name):
    """Most warnings wait longer than the drill lasts."""
    assert drill.monitor.query(f'ALERTS{{pool="{name}"}}') == []


@needs("collector-stopped")
def test_the_page_for_a_stopped_collector_says_why_on_the_managers_word(drill):
    name = "collector-stopped"
    pool, description = drill.pools[name], page_of(drill, name).annotations["description"]
    assert "stopped on request" in description
    assert set(re.findall(rf"\w+\.{name}\.example\.org", description)) == {pool.name("cm")}
    assert values(drill, "max", "pool:htcondor_outage:evidence", pool=name, evidence="manager") == [1]


@pytest.mark.skipif(not HAS_TUNNELS, reason="this HTCondor has no USE_OUTBOUND_CCB")
@needs("collector-stopped")
def test_a_worker_of_that_pool_ran_a_collector_for_its_tunnel_all_along(drill):
    worker = drill.pools["collector-stopped"].name("ep2")
    assert values(drill, "min", catalog.UP.name, host=worker, daemon="collector") == [1]


@needs("spool-owned-by-root")
def test_the_page_for_a_schedd_that_cannot_start_names_the_permission_and_its_link_the_file(drill):
    assert "permission" in page_of(drill, "spool-owned-by-root").annotations["description"].lower()
    assert "/spool/" in drill.status_pages["spool-owned-by-root"].text


@needs("worker-killed")
def test_a_killed_worker_is_down_within_three_and_a_half_minutes_and_a_drained_one_is_shown_as_such(drill):
    name = "worker-killed"
    pool = drill.pools[name]
    ((labels, since, _),) = drill.monitor.spells(
        f'{catalog.FAILED.name}{{pool="{name}",daemon="startd"}} == 1', drill.began
    )
    assert (labels["host"], since - drill.broken[name] <= 210 + INTERVAL) == (pool.name("ep2"), True)
    assert values(drill, "last", catalog.STATE.name, host=pool.name("ep"), state="draining") == [1]
    assert max(values(drill, "max", catalog.WAITING_FOR.name, pool=name)) > 300
    fired = {
        (each["alertname"], each.get("host")) for each, _ in drill.ever("max", "ALERTS", pool=name, alertstate="firing")
    }
    assert fired - {("HTCondorClaimsFailing", pool.name("ap"))} == {("HTCondorDaemonDown", pool.name("ep2"))}
    assert "systemctl restart condor" in drill.monitor.findings(name)[0]["next_steps"][0]


@needs("switched-off")
def test_a_schedd_and_a_worker_that_are_switched_off_raise_nothing(drill):
    assert values(drill, "last", catalog.STATE.name, pool="switched-off", daemon="schedd", state="stopped") == [1]
    assert values(drill, "max", "ALERTS", pool="switched-off", alertstate="firing") == []


@every(["unusual-healthy", "unusual-stopped"])
def test_on_unusual_settings_the_exporters_read_every_log_at_its_time_and_know_their_pool(drill, name):
    pool = drill.pools[name]
    assert not (pool.home("cm") / "log/MasterLog").exists()
    for host, daemon in (("cm", "negotiator"), ("ap", "master"), ("ap", "schedd"), ("ep", "startd")):
        (started,) = values(drill, "last", catalog.START_TIME.name, host=pool.name(host), daemon=daemon)
        assert drill.began <= started + 1 < drill.broken[name]
    assert sum(values(drill, "max", "htcondor_log_claims_total", pool=name, daemon="startd")) > 0
    assert sum(values(drill, "max", "htcondor_log_matches_total", pool=name)) > 0
    assert set(values(drill, "max", catalog.PROBLEMS.name, pool=name)) == {0}
    assert values(drill, "max", catalog.SILENT_FOR.name, pool=name) == []
    assert values(drill, "last", catalog.UPDATE_INTERVAL.name, host=pool.name("ep")) == [900]
    roles = {
        (labels["host"].partition(".")[0], labels["collector"].rpartition(":")[2], labels["role"])
        for labels, _ in drill.ever("min", catalog.REACHABLE.name, pool=name)
    }
    assert {each for each in roles if each[0] == "ep"} == {("ep", "0", "pool")}
    assert {each for each in roles if each[2] != "pool"} <= {("ap", "9999", "other")}


@needs("unusual-healthy")
def test_the_healthy_pool_on_unusual_settings_raises_nothing_and_answers_the_probe_without_a_line(drill):
    name = "unusual-healthy"
    assert values(drill, "max", "ALERTS", alertstate="firing", pool=name) == []
    assert values(drill, "max", catalog.FINDING.name, host=drill.pools[name].name("cm")) == []
    assert values(drill, "min", catalog.PROBE_ANSWERED.name, pool=name) == [1, 1]
    logged = drill.pools[name].run("cm", "journalctl", "--identifier=condor_shared_port")
    assert ("STARTING UP" in logged, "exporter" in logged) == (True, False)


@needs("password-replaced")
def test_the_replaced_password_kept_every_other_host_out(drill):
    pool = drill.pools["password-replaced"]
    assert set((pool.home("cm") / "advertised").read_text().split()) - {"undefined"} == {pool.name("cm")}


@needs("workers-walled-off")
def test_the_firewall_spared_the_access_point_and_the_monitor(drill):
    assert values(drill, "min", catalog.PROBE_ANSWERED.name, pool="workers-walled-off") == [1, 1]
    assert values(drill, "min", "up", pool="workers-walled-off") == [1] * 4


@every(["collector-paused", "black-hole"])
def test_the_probe_connects_to_a_frozen_collector_and_gets_an_answer_only_once_it_thaws(drill, name):
    pool = drill.pools[name]
    assert (pool.home("cm") / "log/SharedPortLog").exists() == (name == "collector-paused")
    assert values(drill, "min", catalog.PROBE.name, pool=name) == [1, 1]
    assert values(drill, "min", catalog.PROBE_ANSWERED.name, host=pool.name("cm")) == [0]
    assert values(drill, "last", catalog.PROBE_ANSWERED.name, pool=name) == [1, 1]


@needs("black-hole")
def test_the_probe_of_a_collector_with_its_own_port_counts_as_no_denial(drill):
    denials = values(drill, "max", "htcondor_log_auth_failures_total", pool="black-hole", daemon="collector")
    assert set(denials) == {0}


@needs("black-hole")
def test_a_black_hole_is_named_within_5_minutes_of_its_tenth_failed_run(drill):
    named = dict(drill.black_holes())[drill.pools["black-hole"].name("ep2")]
    assert drill.failed_runs()[1] < named <= drill.failed_runs()[9] + 300
    assert {notice.labels["alertname"] for notice in drill.notices("black-hole", "tickets")} <= {
        "HTCondorBlackHole",
        "HTCondorClaimsFailing",
    }


def test_each_black_hole_is_named_once_and_no_other_worker_of_any_pool(drill):
    spoilt = [drill.pools[name].name("ep2") for name in ("black-hole", "exporter-killed") if name in POOLS]
    assert sorted(host for host, _ in drill.black_holes()) == spoilt


@needs("exporter-killed")
def test_one_worker_killed_the_jobs_of_a_cluster_that_the_other_ran_well(drill):
    ends = drill.pools["exporter-killed"].job_ends()
    assert ends[1, "nobody", "ep2", "signal 4"] >= 20
    assert ends[1, "nobody", "ep", "status 0"] >= 8
    assert {end.how for end in ends if end.worker == "ep"} == {"status 0"}


@needs("collector-paused")
def test_a_users_broken_jobs_failed_on_the_workers_that_ran_anothers_well(drill):
    ends = drill.pools["collector-paused"].job_ends()
    assert set(ends) == {
        *((1, "nobody", worker, "status 0") for worker in ("ep", "ep2")),
        *((2, UNLUCKY_USER, worker, "status 1") for worker in ("ep", "ep2")),
        (3, UNLUCKY_USER, "ep2", "status 1"),
    }
    assert ends[3, UNLUCKY_USER, "ep2", "status 1"] == BROKEN_JOBS


@needs("manager-unplugged")
def test_the_unplugged_manager_vanished_for_the_probe_and_for_prometheus(drill):
    manager = drill.pools["manager-unplugged"].name("cm")
    assert values(drill, "min", catalog.PROBE.name, host=drill.pools["manager-unplugged"].name("ap")) == [0]
    assert values(drill, "min", "up", instance=f"{manager}:19618") == [0]


@every(MISHAPS)
def test_a_mishap_does_not_page(drill, name):
    assert drill.notices(name, "pager") == []
    assert values(drill, "max", "ALERTS", severity="critical", alertstate="firing", pool=name) == []


@every_cut
def test_the_host_that_was_cut_off_failed_more_than_once(drill, name, host):
    failures = catalog.COUNTER_OF[CollectorFailure].name
    assert sum(values(drill, "max", failures, host=drill.pools[name].name(host))) >= 2
    assert sum(values(drill, "max", failures, host=drill.pools[name].name("cm"))) == 0


@every_cut
def test_only_the_host_that_was_cut_off_is_warned_of(drill, name, host):
    expected = ("HTCondorHostCannotReachCollector", drill.pools[name].name(host))
    raised = [labels for labels, _ in drill.ever("max", "ALERTS", pool=name)]
    assert expected in {(labels["alertname"], labels.get("host")) for labels in raised}
    sent = [(notice.labels["alertname"], notice.labels.get("host")) for notice in drill.notices(name, "tickets")]
    if host == "ap":  # the negotiator cannot reach its schedd either, and rightly says so
        sent = [each for each in sent if each[0] != "HTCondorNegotiationFailing"]
    # The warning takes up to 22 minutes, so only a long drill must have got it.
    assert sent == [expected] or (not sent and WATCH < 22 * 60)


@needs("manager-rebooted")
def test_the_rebooted_manager_was_away_and_came_back(drill):
    pool = drill.pools["manager-rebooted"]
    assert values(drill, "min", catalog.PROBE.name, host=pool.name("ap")) == [0]
    restarts = catalog.COUNTER_OF[Restart].name
    counted = drill.ever("max", restarts, host=pool.name("cm"), daemon="collector")
    assert {labels["reason"]: count for labels, count in counted if count} == {"planned": 1}


@needs("prober-cut-off")
def test_the_probe_of_the_host_that_was_cut_off_failed(drill):
    assert values(drill, "min", catalog.PROBE.name, host=drill.pools["prober-cut-off"].name("ap")) == [0]


@needs("exporter-killed")
def test_a_dead_exporter_gets_a_warning_while_other_pools_are_down(drill):
    sent = [notice.labels["alertname"] for notice in drill.notices("exporter-killed", "tickets")]
    assert [alert for alert in sent if alert != "HTCondorBlackHole"] == ["HTCondorLogExporterDown"]


@needs(HEALTHY)
def test_the_healthy_pool_raises_nothing(drill):
    assert values(drill, "max", "ALERTS", alertstate="firing", pool=HEALTHY) == []
    assert [notice for notice in drill.monitor.notices if notice.labels.get("pool") not in FAULTS] == []


@needs(HEALTHY)
def test_the_probe_leaves_no_line_in_the_managers_logs(drill):
    pool = drill.pools[HEALTHY]
    assert values(drill, "min", catalog.PROBE_ANSWERED.name, pool=HEALTHY) == [1, 1]
    trace = re.compile(r"(?i)exporter|QUERY_INSTANCE|60045|\b(error|failed|denied)\b|can't|closed")
    for log in ("SharedPortLog", "CollectorLog"):
        lines = (pool.home("cm") / "log" / log).read_text().splitlines()
        assert lines and [line for line in lines if trace.search(line)] == [], log


@needs(HEALTHY)
def test_the_probe_raises_none_of_our_counters(drill):
    for metric in (*catalog.COUNTER_OF.values(), catalog.PEER_FAILURES):
        assert set(values(drill, "max", metric.name, pool=HEALTHY)) == {0}, metric.name


@needs(HEALTHY, "collector-frozen")
def test_only_the_frozen_collector_has_a_stale_heartbeat(drill):
    def oldest(name):
        ages = f'(time() - {catalog.HEARTBEAT.name}{{pool="{name}"}})[{int(time.time() - drill.began)}s:10s]'
        found = drill.monitor.query(f"max_over_time({ages})")
        return {(labels["host"].partition(".")[0], labels["daemon"]): age for labels, age in found}

    frozen, idle = oldest("collector-frozen"), oldest(HEALTHY)
    assert frozen["cm", "collector"] > OUTAGE - 2 * INTERVAL
    # A daemon touches its log every 60 s. The negotiator is not idle: it waits for the frozen collector.
    fresh = 60 + INTERVAL + 60
    assert max(frozen["cm", "master"], frozen["cm", "shared_port"]) < fresh, frozen
    assert {("cm", "collector"), ("ap", "schedd"), ("ep", "startd"), ("ep", "master")} <= idle.keys()
    assert max(idle.values()) < fresh, idle


def test_no_exporter_complains(drill):
    logs = [pool.home(host) / "exporter.out" for pool in drill.pools.values() for host in pool.hosts]
    assert [f"{log}: {line}" for log in logs for line in log.read_text().splitlines() if " INFO " not in line] == []


def test_every_rule_evaluates(drill):
    assert drill.monitor.rule_errors() == []
