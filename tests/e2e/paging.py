"""Real HTCondor, exporter, Prometheus and Alertmanager: who gets paged?

`make e2e` runs this file. Its name keeps it out of `make test`, since it takes 12 minutes.
"""

import os
import subprocess
import time

import pytest

from exporter.events.families import CollectorFailure, Restart
from exporter.metrics import catalog
from tests.e2e import drill as plan
from tests.e2e import machine, report, tree
from tests.e2e.drill import CLEAR_WITHIN, HEALTHY, MISHAPS, OUTAGE, OUTAGES, PAGE, PAGE_WITHIN, WATCH
from tests.e2e.monitor import INTERVAL
from tests.e2e.pool import DAEMONS
from tests.support import need

every_outage = pytest.mark.parametrize("name", OUTAGES)
every_cut = pytest.mark.parametrize(("name", "host"), [("worker-cut-off", "ep"), ("prober-cut-off", "ap")])


@pytest.fixture(scope="module")
def drill(request, tmp_path_factory):
    if reason := machine.obstacle() or tree.obstacle():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    need("prometheus", "prometheus")
    need("prometheus-alertmanager", "prometheus-alertmanager")
    work = tmp_path_factory.mktemp("e2e")
    print(f"\nThe drill takes about {WATCH // 60 + 2} minutes. Its logs are in {work}", flush=True)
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


@every_outage
def test_an_outage_pages_once_and_then_resolves(drill, name):
    sent = [(notice.labels["alertname"], notice.status) for notice in drill.notices(name, "pager")]
    assert sent == [(PAGE, "firing"), (PAGE, "resolved")]


@every_outage
def test_the_page_comes_in_time(drill, name):
    page = drill.notices(name, "pager", "firing")[0]
    assert 0 < page.time - drill.broken[name] <= PAGE_WITHIN
    assert page.labels["severity"] == "critical"
    assert name in page.annotations["description"]


@every_outage
def test_the_page_clears_in_time_and_not_before_the_repair(drill, name):
    assert 0 < drill.notices(name, "pager", "resolved")[0].time - drill.mended[name] <= CLEAR_WITHIN


@pytest.mark.parametrize("name", [*OUTAGES, "manager-rebooted"])
def test_an_outage_sends_no_warning_for_its_symptoms(drill, name):
    assert drill.notices(name, "tickets") == []
    # Most warnings wait longer than the drill lasts, so none may be on its way either.
    assert drill.monitor.query(f'ALERTS{{pool="{name}"}}') == []


def test_the_unplugged_manager_vanished_for_the_probe_and_for_prometheus(drill):
    manager = drill.pools["manager-unplugged"].name("cm")
    assert values(drill, "min", catalog.PROBE.name, collector=manager) == [0]
    assert values(drill, "min", "up", instance=f"{manager}:19618") == [0]


@pytest.mark.parametrize("name", MISHAPS)
def test_a_mishap_does_not_page(drill, name):
    assert drill.notices(name, "pager") == []
    assert values(drill, "max", "ALERTS", alertname=PAGE, alertstate="firing", pool=name) == []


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


def test_the_rebooted_manager_was_away_and_came_back(drill):
    pool = drill.pools["manager-rebooted"]
    assert values(drill, "min", catalog.PROBE.name, collector=pool.name("cm")) == [0]
    restarts = catalog.COUNTER_OF[Restart].name
    counted = drill.ever("max", restarts, host=pool.name("cm"), daemon="collector")
    assert {labels["reason"]: count for labels, count in counted if count} == {"planned": 1}


def test_the_probe_of_the_host_that_was_cut_off_failed(drill):
    assert values(drill, "min", catalog.PROBE.name, pool="prober-cut-off") == [0]


def test_a_dead_exporter_gets_a_warning_while_other_pools_are_down(drill):
    sent = [notice.labels["alertname"] for notice in drill.notices("exporter-killed", "tickets")]
    assert sent == ["HTCondorLogExporterDown"]


def test_the_healthy_pool_raises_nothing(drill):
    assert values(drill, "max", "ALERTS", alertstate="firing", pool=HEALTHY) == []
    assert [notice for notice in drill.monitor.notices if notice.labels.get("pool") not in {*OUTAGES, *MISHAPS}] == []


def test_the_probe_raises_none_of_our_counters(drill):
    pool = drill.pools[HEALTHY]
    assert values(drill, "min", catalog.PROBE.name, pool=HEALTHY) == [1]
    assert (pool.home("cm") / "log/SharedPortLog").read_text().count(f"from {pool.address('ap')} ") >= 10
    for metric in (*catalog.COUNTER_OF.values(), catalog.PEER_FAILURES):
        assert set(values(drill, "max", metric.name, pool=HEALTHY)) == {0}, metric.name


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
    logs = [pool.home(host) / "exporter.out" for pool in drill.pools.values() for host in DAEMONS]
    assert [f"{log}: {line}" for log in logs for line in log.read_text().splitlines() if " INFO " not in line] == []


def test_every_rule_evaluates(drill):
    assert drill.monitor.rule_errors() == []
