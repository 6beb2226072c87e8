"""What the panels show in outages, read from a real Prometheus."""

import time

import pytest

from bench.servers import Prometheus
from tests.alerts.promtool import MINUTE
from tests.grafana import drills
from tests.grafana.boards import Period, View
from tests.grafana.drills import CURE, END, FAULT
from tests.support import need
from tests.tiers import Topic, slow

pytestmark = slow(Topic.DASHBOARDS)

HOUR, WEEK = 3600, 7 * 86400
LATE = CURE - MINUTE
STATUS_URL, WITH_STATUS_URL = "https://status.example.org/condor/", LATE - MINUTE  # It is set only at that time.
WELL, DOWN, STOPPED, NO_ANSWER = "All is well", "Collector down", "Pool stopped", "No answer"
TROUBLE, UNKNOWN = "Trouble", "Unknown"
# The pool's state 90 s after the fault, and a minute before the cure.
STATES = {
    "healthy": (WELL, WELL),
    "power_cut": (NO_ANSWER, DOWN),
    "power_cut_without_probes": (UNKNOWN, UNKNOWN),
    "collector_stopped": (NO_ANSWER, DOWN),
    "collector_frozen": (DOWN, DOWN),
    "firewall": (TROUBLE, DOWN),
    "hosts_rejected": (TROUBLE, STOPPED),
    "negotiator_stopped": (TROUBLE, STOPPED),
    "schedd_dead": (TROUBLE, STOPPED),
    "second_collector_stopped": (TROUBLE, TROUBLE),
    "worker_stopped": (WELL, WELL),
    "startd_crashes_between_scrapes": (TROUBLE, WELL),
    "desktop_switched_off": (WELL, WELL),
    "workers_exporter_dead": (TROUBLE, TROUBLE),
    "all_exporters_dead": (UNKNOWN, UNKNOWN),
    "all_targets_dropped": (UNKNOWN, UNKNOWN),
    "many_faults": (NO_ANSWER, DOWN),
}


@pytest.fixture(scope="module")
def look(tmp_path_factory):
    program, work = need("prometheus", "prometheus"), tmp_path_factory.mktemp("outages")
    scrapes, origin = drills.scraped(), int(time.time()) // HOUR * HOUR - 2 * HOUR
    drills.add_results_of_rules(scrapes, work)
    scrapes.add("site:htcondor_status_page:info", {"url": STATUS_URL}, WITH_STATUS_URL, 1.0)

    def look(pool, until=LATE, since=0, step=MINUTE, host=None):
        chosen = {"pool": pool, "host": host}
        return View(prometheus, "host" if host else "pool", Period(origin + since, origin + until, step), chosen)

    with Prometheus(program, work, {}) as prometheus:
        prometheus.wait_ready()
        drills.store(prometheus, scrapes, origin)
        yield look


@pytest.mark.parametrize("drill", drills.DRILLS)
def test_the_state_of_the_pool(look, drill):
    assert (look(drill, FAULT + 90).tile("Pool"), look(drill).tile("Pool")) == STATES[drill]


@pytest.mark.parametrize("drill", [name for name in drills.DRILLS if name != "all_targets_dropped"])
def test_all_is_well_again_after_the_cure(look, drill):
    assert look(drill, END).tile("Pool") == WELL


@pytest.mark.parametrize("drill", drills.DRILLS)
def test_a_week_shows_the_worst_of_each_step(look, drill):
    """Each drill lies between two of the hourly points."""
    early, late = STATES[drill]
    shown = look(drill, HOUR, HOUR - WEEK, HOUR).timeline("State over time")
    assert shown[drill][-1] == (early if late == WELL else late)


def test_the_timeline_follows_an_outage(look):
    (states,) = look("collector_stopped").timeline("State over time").values()
    assert [state for state in states if state != TROUBLE] == [WELL, NO_ANSWER, DOWN]
    assert look("all_exporters_dead", END - MINUTE).timeline("State over time") == {
        "all_exporters_dead": [WELL, UNKNOWN, WELL]
    }


def test_a_step_that_has_only_just_begun_is_not_drawn(look):
    """It would be green until the rules have run in it."""
    points = [len(look("power_cut", LATE + age).series("State over time")["power_cut"]) for age in (-1, 10, 50)]
    assert points[0] == points[1] == points[2] - 1


@pytest.mark.parametrize("drill", ["all_exporters_dead", "all_targets_dropped", "power_cut"])
def test_a_healthy_pool_does_not_hide_another(look, drill):
    assert look(f"healthy|{drill}").tile("Pool") == STATES[drill][1]


def test_a_power_cut_shows_at_once_and_names_the_manager(look):
    view = look("power_cut", FAULT + MINUTE)
    assert [view.tile(title) for title in ("Pool", "Hosts seen", "Exporters down")] == [NO_ANSWER, 3, 1]
    assert view.tile("Hosts cut off") >= 1
    assert view.table("Daemons in trouble", "State", "Daemon", "Host")[0] == (UNKNOWN, "exporter", "cm")
    assert look("power_cut").tile("Hosts cut off") == 3


def test_the_outage_says_since_when(look):
    assert look("power_cut").series("Outage") == {"has lasted": [pytest.approx(LATE - FAULT, abs=MINUTE)]}
    assert look("power_cut", END).series("Outage") == {"has been over for": [pytest.approx(END - CURE, abs=2 * MINUTE)]}
    assert look("workers_exporter_dead").tile("Outage") == "None seen in a day"


def test_a_healthy_pool_is_calm(look):
    view = look("healthy")
    assert [view.tile(title) for title in ("Hosts seen", "Hosts cut off", "Exporters down")] == [4, 0, 0]
    assert [view.table(title) for title in ("What is wrong", "Alerts", "Daemons in trouble")] == [[], [], []]
    assert view.series("Hosts").keys() == {"seen"}
    assert view.marks("Changes") == view.marks("Crashes") == set()


def test_nothing_is_counted_as_0_where_nothing_is_seen(look):
    view = look("all_exporters_dead")
    assert [view.tile(title) for title in ("Hosts seen", "Hosts cut off", "Exporters down")] == [UNKNOWN, UNKNOWN, 4]


def test_findings_come_gravest_first_with_their_hosts_and_age(look):
    rows = look("many_faults").table("What is wrong", "Cause", "Seen on", "Hosts", "Status page", "Seen for")
    assert [row[:4] for row in rows] == [
        ("collector_down", "cm", "1", "http://cm:19618/"),
        ("collector_down", "ap", "2", "http://ap:19618/"),
        ("daemon_crashed", "ep0", "1", "http://ep0:19618/"),
    ]
    assert [row[4] for row in rows] == pytest.approx([LATE - FAULT, LATE - FAULT, LATE - 2 * MINUTE], abs=MINUTE)


def test_alerts_come_gravest_first_with_their_host_and_age(look):
    assert look("many_faults", FAULT + 6 * MINUTE).table("Alerts", "Level", "Alert", "Host", "For") == [
        ("Critical", "CollectorDown", "", pytest.approx(2 * MINUTE, abs=MINUTE)),
        ("Warning", "DaemonDown", "ep0", pytest.approx(15 * MINUTE, abs=MINUTE)),
        ("Pending", "LogExporterDown", "ep1", pytest.approx(6 * MINUTE, abs=MINUTE)),
    ]


@pytest.mark.parametrize(
    ("drill", "reason"),
    [("hosts_rejected", "rejected"), ("negotiator_stopped", "no_matchmaking"), ("schedd_dead", "no_schedd")],
)
def test_a_stopped_pool_says_why(look, drill, reason):
    assert look(drill).table("Alerts", "Level", "Alert")[0] == ("Critical", f"PoolStopped: {reason}")


@pytest.mark.parametrize(
    ("drill", "first"),
    [
        ("many_faults", [("Stopped", "collector", "cm"), ("Down", "startd", "ep0"), (UNKNOWN, "exporter", "ep1")]),
        ("collector_frozen", [("Silent", "collector", "cm")]),
        ("negotiator_stopped", [("Stopped", "negotiator", "cm")]),
        ("second_collector_stopped", [("Stopped", "collector", "cm2")]),
        ("schedd_dead", [("Down", "schedd", "ap")]),
    ],
)
def test_daemons_come_gravest_first(look, drill, first):
    rows = look(drill).table("Daemons in trouble", "State", "Daemon", "Host")
    assert rows[: len(first)] == first
    assert {row[0] for row in rows[len(first) :]} <= {"Cut off"}


@pytest.mark.parametrize(("drill", "state"), [("firewall", "Cut off"), ("hosts_rejected", "Refused")])
def test_hosts_that_the_collector_does_not_hear_are_listed(look, drill, state):
    assert set(look(drill).table("Daemons in trouble", "State", "Host")) == {(state, h) for h in ("ap", "ep0", "ep1")}


@pytest.mark.parametrize(
    ("drill", "host", "state"),
    [
        ("healthy", "ep0", WELL),
        ("healthy", "no-such-host", UNKNOWN),
        ("workers_exporter_dead", "ep0", UNKNOWN),
        ("workers_exporter_dead", "ep1", WELL),
        ("worker_stopped", "ep0", "Daemon stopped"),
        ("firewall", "ep0", "Cut off"),
        ("collector_stopped", "cm", TROUBLE),
        ("collector_frozen", "cm", "Daemon silent"),
        ("schedd_dead", "ap", "Daemon down"),
    ],
)
def test_the_state_of_a_host(look, drill, host, state):
    assert look(drill, host=host).tile("Host") == state


@pytest.mark.parametrize("host", [None, "ep0"])
def test_a_finding_links_to_the_status_url_of_the_alerts(look, host):
    links = look("many_faults", WITH_STATUS_URL, host=host).table("What is wrong", "Status page")
    assert set(links) == {(f"{STATUS_URL}?pool=many_faults",)}


@pytest.mark.parametrize("title", ["What is wrong", "Alerts", "Daemons in trouble"])
def test_the_pool_is_named_only_among_several_even_if_the_others_are_gone(look, title):
    assert set(look("many_faults").table(title, "Pool")) == {("",)}
    for other in ("healthy", "all_exporters_dead", "all_targets_dropped"):
        assert ("many_faults",) in look(f"many_faults|{other}").table(title, "Pool")


def test_a_host_has_only_its_own_findings_and_alerts(look):
    view = look("many_faults", host="ep0")
    assert ("daemon_crashed",) in view.table("What is wrong", "Cause")
    assert view.table("Alerts", "Level", "Alert") == [("Warning", "DaemonDown")]
    assert look("schedd_dead", host="ep0").table("What is wrong") == []


@pytest.mark.parametrize(
    ("drill", "daemon", "link"),
    [("worker_stopped", "Stopped", "Not running"), ("workers_exporter_dead", UNKNOWN, UNKNOWN)],
)
def test_a_daemon_that_cannot_tell_is_not_green(look, drill, daemon, link):
    view = look(drill, END - MINUTE, host="ep0")
    assert view.timeline("Daemons")["startd"] == ["Running", daemon, "Running"]
    assert view.timeline("Collectors")["startd to cm.example.org"] == ["Reachable", link, "Reachable"]


def test_a_crash_between_two_scrapes_shows_in_a_week(look):
    view = look("startd_crashes_between_scrapes", HOUR, HOUR - WEEK, HOUR, host="ep0")
    assert view.timeline("Daemons") == {"master": ["Running"], "startd": ["Running", "Crashed"]}
    assert view.marks("Crashes") == {"ep0 startd: crash"}


def test_changes_are_marked(look):
    assert look("collector_stopped", END).marks("Changes") == {"cm collector: stopped", "cm collector: planned restart"}
    assert look("schedd_dead", END).marks("Crashes") == {"ap schedd: crash"}
    assert look("worker_stopped", END).marks("Changes") == set()
    assert "ep0 startd: stopped" in look("worker_stopped", END, host="ep0").marks("Changes")
