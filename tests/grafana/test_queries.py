"""The dashboards over backfilled recordings and a running exporter, read from a real Prometheus."""

import pytest

from tests.grafana.boards import BOARDS, LABEL_VALUES, QUERIES, View, ask, interpolate, variables
from tests.grafana.conftest import OVER_THE_LIMIT
from tests.tiers import Topic, slow

pytestmark = slow(Topic.DASHBOARDS)

# The recordings and the running exporter give these no rows, or rows without some of their columns.
ELSEWHERE = {"What is wrong", "Alerts", "Exporters with a problem", "Errors, a minute", "Quiet hosts"}
PANELS = sorted({(query.board, query.title) for query in QUERIES})


def hosts_to_try(board):
    return [{"host": host} for host in ("cm", "ap", "ep", "ep2")] if board == "host" else [{}]


def look(monitoring, board, recording, end=None, **chosen):
    """One recording, by default up to its end."""
    pool = "" if recording == "stock-collector-off" else recording
    period = monitoring.past._replace(end=end or monitoring.timelines[recording][-1] + 10)
    return View(monitoring.prometheus, board, period, {"pool": pool, **chosen})


@pytest.mark.parametrize(("board", "title"), PANELS)
def test_the_panel_has_data_with_the_labels_that_it_names(monitoring, board, title):
    # The first ends in the outages, for the panels that show only the end of their time range.
    periods = (
        monitoring.past._replace(end=monitoring.past.start + 660),
        monitoring.present._replace(start=monitoring.present.end - 600, step=600),
        monitoring.present._replace(start=monitoring.present.end - 1, step=1),
        monitoring.present,
    )
    has_data = False
    for query in (each for each in QUERIES if (each.board, each.title) == (board, title)):
        found = [
            labels
            for period in periods
            for host in hosts_to_try(board)
            for labels, _ in ask(monitoring.prometheus, query, period, **host)
        ]
        has_data |= bool(found)
        labels = {label for each in found for label in each}
        assert title in ELSEWHERE or not found or query.labels <= labels
        if query.instant:
            assert labels <= query.labels, "a table would show a column that nobody planned"
        elif board != "host" and not title.startswith("annotation"):
            assert not labels & {"host", "instance", "peer"}, "a series for each host would drown the browser"
    assert has_data or title in ELSEWHERE


@pytest.mark.parametrize("board", BOARDS)
def test_every_variable_has_values(monitoring, board):
    start, end, _ = monitoring.present if board == "exporter" else monitoring.past
    values = {}
    for name, variable in variables(board).items():
        if name != "datasource":
            selector, label = LABEL_VALUES.fullmatch(variable["query"]).groups()
            match = {"match[]": interpolate(board, selector, 0, 0)}
            values[name] = monitoring.prometheus.api(f"label/{label}/values", start=start, end=end, **match)
    assert all(values.values()), values
    assert values["job"] == variables(board)["job"]["current"]["value"]


@pytest.mark.parametrize(
    ("recording", "worst"),
    [
        ("stock-collector-off", "No answer"),
        ("stock-manager-down", "No answer"),
        ("stock-manager-firewalled", "Trouble"),
        ("stock-worker-cut-off", "Trouble"),
        ("stock-second-collector-dead", "All is well"),
        ("healthy", "All is well"),
    ],
)
def test_history_shows_an_outage_only_where_there_was_one(monitoring, recording, worst):
    (states,) = look(monitoring, "pool", recording).timeline("State over time").values()
    assert max(states, key=["All is well", "Trouble", "No answer"].index) == worst


def test_the_outage_of_a_history_is_timed(monitoring):
    _, off, on, _ = monitoring.timelines["stock-collector-off"]
    during = look(monitoring, "pool", "stock-collector-off", on - 60)
    assert during.series("Outage") == {"has lasted": [pytest.approx(on - 60 - off, abs=60)]}
    assert look(monitoring, "pool", "stock-collector-off", off - 1).series("Outage") == {}


def test_all_includes_the_pool_without_a_label(monitoring):
    shown = View(monitoring.prometheus, "pool", monitoring.past, {}).timeline("State over time")
    assert shown.keys() == {"condor", *list(monitoring.timelines)[1:]}


def test_the_rankings_name_the_culprits(monitoring):
    hosts = look(monitoring, "pool", "stock-worker-cut-off").table("Worst hosts", "Kind", "Host")
    assert {host for kind, host in hosts if kind == "Collector unreachable"} == {"ep"}
    assert look(monitoring, "pool", "claims-firewalled").table("Worst peers", "Peer")[0] == ("ep.example.org",)
    errors = look(monitoring, "host", "slot-user-unknown-25", host="ep2").table("Failures by reason", "Kind", "Daemon")
    assert ("Other errors", "starter") in errors


@pytest.mark.parametrize(
    ("recording", "host", "daemon", "states"),
    [
        ("stock-collector-off", "cm", "collector", {"Running", "Stopped"}),
        ("startd-crash-loop", "ep", "startd", {"Down", "Crashed"}),
        ("bad-rank-25", "ep2", "startd", {"Misconfigured"}),
        ("bad-rank-25", "ep2", "master", {"Running"}),
    ],
)
def test_the_timeline_tells_a_stop_from_a_failure(monitoring, recording, host, daemon, states):
    shown = set(look(monitoring, "host", recording, monitoring.past.end, host=host).timeline("Daemons")[daemon])
    assert shown | {"Running"} == states | {"Running"}


def test_a_bad_setting_shows_on_its_daemon_alone(monitoring):
    rows = look(monitoring, "pool", "bad-rank-25").table("Daemons in trouble", "State", "Host", "Daemon")
    assert rows == [("Misconfigured", "ep2", "startd")]


def test_upgrades_and_reconfigs_are_marked(monitoring):
    assert "master: upgrade" in look(monitoring, "pool", "stock-manager-upgrade").marks("Changes")
    assert look(monitoring, "jobs", "schedd-limit-zero").marks("Changes") == {"master: reconfig"}
    assert look(monitoring, "host", "schedd-limit-zero", host="ap").marks("Changes") == {"ap master: reconfig"}


def about(number):
    """`increase` extrapolates."""
    return pytest.approx(number, rel=0.05)


def test_a_hold_counts_once_though_the_worker_and_the_schedd_saw_it(monitoring):
    view = look(monitoring, "jobs", "files-missing-23")
    assert [view.tile(title) for title in ("Holds", "Runs that failed")] == [8, 0]
    holds = view.table("Holds by access point", "Access point", "Reason", "Holds")
    assert sorted(holds) == [("ap", "input", 4), ("ap", "output", 4)]
    assert view.series("Holds by reason, a minute").keys() == {"input", "output"}
    kinds = look(monitoring, "pool", "files-missing-23").table("Worst hosts", "Kind", "Host", "Failures")
    assert [row for row in kinds if row[1] == "ap"] == [("Holds", "ap", 8)]


def test_holds_come_by_their_number(monitoring):
    view = look(monitoring, "jobs", "holds")
    assert view.tile("Holds") == about(48)
    assert view.table("Holds by access point", "Reason", "Holds")[0] == ("policy", about(40))


def test_the_end_of_a_run_counts_once_though_its_starter_and_its_shadow_saw_it(monitoring):
    view = look(monitoring, "jobs", "illegal-instruction")
    assert [view.tile(title) for title in ("Runs that succeeded", "Runs that failed")] == [about(27), about(13)]
    assert view.series("Ends of runs, a minute").keys() == {"success", "signal"}
    assert view.table("Failed runs by worker", "Worker", "Reason", "Runs") == [("ep2", "signal", about(13))]
    assert view.series("Matches and rejections, a minute").keys() == {"matched", "rejected: no_match"}
    assert "shadow died" in look(monitoring, "jobs", "shadows-killed-25").series("Ends of runs, a minute")


@pytest.mark.parametrize(
    ("recording", "workers"),
    [("illegal-instruction", ["ep2"]), ("wrapper-not-executable-25", ["ep2"]), ("files-missing-23", [])],
)
def test_a_black_hole_is_named_once_and_bad_jobs_blame_nobody(monitoring, recording, workers):
    view = look(monitoring, "jobs", recording)
    assert [worker for (worker,) in view.table("Failing workers", "Worker")] == workers
    assert view.tile("Workers that fail jobs") == len(workers)


def test_waiting_jobs_show_with_their_reason(monitoring):
    rows = look(monitoring, "jobs", "schedd-limit-zero").table("Jobs wait, and none runs", "Access point", "Why", "For")
    assert rows == [("ap", "the schedd's limit", pytest.approx(720, abs=30))]


def test_limits_name_their_host_and_daemon(monitoring):
    limits = look(monitoring, "exporter", OVER_THE_LIMIT).table("Limits reached", "Host", "Daemon", "Limit")
    assert ("ap", "shadow", "pending_processes") in limits
    assert look(monitoring, "exporter", "healthy").table("Limits reached") == []


def test_cycles_age_without_a_collector_and_take_long_with_a_frozen_schedd(monitoring):
    def highest(board, title, recording, end=None):
        return max(look(monitoring, board, recording, end).series(title)["longest"])

    _, off, on, _ = monitoring.timelines["stock-collector-off"]
    since, took = "Time since the last negotiation cycle", "Duration of a negotiation cycle"
    assert highest("pool", since, "stock-collector-off", off - 60) <= 95
    assert highest("pool", since, "stock-collector-off", on) >= on - off - 60
    assert highest("jobs", took, "healthy") <= 1
    assert highest("jobs", took, "schedd-frozen-25") >= 10


def test_a_dead_exporter_shows_and_the_targets_of_other_jobs_do_not(monitoring):
    view = View(monitoring.prometheus, "exporter", monitoring.present, {})
    assert [view.tile(title) for title in ("Exporters", "Down")] == [1, 1]
    assert view.table("Exporters with a problem", "Problem", "Pool")[0] == ("Does not answer", "live")


def test_the_page_of_a_running_prometheus_is_listed(monitoring):
    view = View(monitoring.prometheus, "pool", monitoring.present, {})
    assert view.table("Alerts", "Level", "Alert", "Pool") == [("Critical", "CollectorDown", "live")]
