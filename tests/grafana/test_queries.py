"""Every query of the dashboards, put to a real Prometheus."""

import re
from itertools import groupby

import pytest

from tests.grafana.boards import BOARDS, LABEL_VALUES, QUERIES, SELECTOR, interpolate, panels, variables
from tests.grafana.conftest import OVER_THE_LIMIT, Period
from tests.tiers import Topic, slow

pytestmark = slow(Topic.DASHBOARDS)

LIVE_ONLY = {"Alerts", "Collector probes"}  # and the exporter's dashboard
IN_HISTORY_TOO = {"Limits reached"}  # of the exporter's dashboard


def hosts_to_try(board):
    return [{"host": host} for host in ("cm", "ap", "ep", "ep2")] if board == "host" else [{}]


def find(board, title):
    return next(query for query in QUERIES if (query.board, query.title) == (board, title))


def shown(monitoring, board, title, recording, end, **chosen):
    """What a panel shows of one recording, in a time range that ends at `end`."""
    pool = "" if recording == "stock-collector-off" else recording
    return monitoring.ask(find(board, title), monitoring.past._replace(end=end), pool=pool, **chosen)


@pytest.mark.parametrize("query", QUERIES, ids=str)
def test_the_query_returns_data_with_the_labels_that_its_panel_names(monitoring, query):
    live = (query.board == "exporter" and query.title not in IN_HISTORY_TOO) or query.title in LIVE_ONLY
    if query.title == "annotation Exporters start":  # however long ago that was, on a busy machine
        period = monitoring.present._replace(start=monitoring.present.end - 600, step=600)
    elif live:
        period = monitoring.present
    else:  # ending in the outages, for the panels that show only the end of their time range
        period = monitoring.past._replace(end=monitoring.past.start + 600)
    found = [each for host in hosts_to_try(query.board) for each in monitoring.ask(query, period, **host)]
    assert found
    labels = {label for metric, _ in found for label in metric}
    # Only an unreadable log has a reason, and root can read them all.
    assert query.labels - labels == ({"reason"} if query.title == "Exporters with a problem" else set())
    if query.instant and query.labels:
        assert labels <= query.labels, "a table would show a column that nobody planned"


def test_every_selector_finds_series(monitoring):
    """A misspelt one could hide behind an `or`."""
    selectors = {(query.board, match[0]) for query in QUERIES for match in SELECTOR.finditer(query.expr)}
    for board, selector in selectors:
        texts = [interpolate(board, selector, 0, 0, **host) for host in hosts_to_try(board)]
        assert any(monitoring.prometheus.api("series", **{"match[]": text}) for text in texts), selector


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
    assert values["host"] == ["ap", "cm", "ep", *["ep2"] * (board != "exporter")]


@pytest.mark.parametrize("query", [query for query in QUERIES if query.board != "host"], ids=str)
def test_only_a_ranking_names_single_machines(monitoring, query):
    """With thousands of hosts, a series for each would drown the browser."""
    found = monitoring.ask(query, monitoring.past) + monitoring.ask(query, monitoring.present)
    named = {label for metric, _ in found for label in metric} & {"host", "instance", "peer"}
    assert not named or re.match(r"topk\(\d\d,", query.expr) or query.title == "annotation Central restarts"


@pytest.mark.parametrize(
    ("recording", "states"),
    [
        ("stock-collector-off", [0, 1, 0]),
        ("stock-manager-down", [0, 1, 0]),
        ("stock-manager-firewalled", [0, 1, 0]),
        ("stock-worker-cut-off", [0]),
        ("stock-second-collector-dead", [0]),
        ("stock-flock-target-down", [0]),
        ("healthy", [0]),
    ],
)
def test_history_shows_an_outage_only_where_there_was_one(monitoring, recording, states):
    ((_, values),) = shown(monitoring, "pool", "Collector over time", recording, monitoring.past.end)
    assert [value for value, _ in groupby(values)] == states


def test_the_collector_is_down_while_the_page_fires_whatever_the_logs_say(monitoring):
    found = monitoring.ask(find("pool", "Collector"), monitoring.present)
    assert found == [({"pool": "live", "installation": "condor"}, [1])]


def test_since_is_the_last_change(monitoring):
    _, off, on, end = monitoring.timelines["stock-collector-off"]
    for now, changed, delay in ((on - 60, off, 60), (end, on, 360)):  # recovery is silent for an update interval
        ((_, [since]),) = shown(monitoring, "pool", "Since", "stock-collector-off", now)
        assert changed - 60 <= since / 1000 <= changed + delay
    assert not shown(monitoring, "pool", "Since", "stock-collector-off", off - 1)
    assert not shown(monitoring, "pool", "Since", "stock-worker-cut-off", end)


def test_all_includes_the_pool_without_a_label(monitoring):
    found = monitoring.ask(find("pool", "Collector over time"), monitoring.past)
    assert {metric.get("pool") for metric, _ in found} == {None, *list(monitoring.timelines)[1:]}


def test_the_rankings_name_the_culprits(monitoring):
    end = monitoring.past.end
    hosts = shown(monitoring, "pool", "Worst hosts", "stock-worker-cut-off", end)
    assert {metric["host"] for metric, _ in hosts if metric["kind"] == "Collector unreachable"} == {"ep"}
    peers = shown(monitoring, "pool", "Worst peers", "claims-firewalled", end)
    assert max(peers, key=lambda each: each[1])[0]["peer"] == "ep.example.org"


@pytest.mark.parametrize(
    ("recording", "host", "daemon", "states"),
    [
        ("stock-collector-off", "cm", "collector", {"Running", "Stopped"}),
        ("disk-full", "ap", "schedd", {"Running", "Failed"}),
    ],
)
def test_the_timeline_tells_a_stop_from_a_failure(monitoring, recording, host, daemon, states):
    (mapping,) = next(p for p in panels("host") if p["title"] == "Daemon states")["fieldConfig"]["defaults"]["mappings"]
    found = shown(monitoring, "host", "Daemon states", recording, monitoring.past.end, host=host)
    (values,) = [values for metric, values in found if metric["daemon"] == daemon]
    assert {mapping["options"][str(int(value))]["text"] for value in values} == states


def rows(monitoring, board, title, recording, *columns):
    """A table's values by those columns, at the end of a recording."""
    found = shown(monitoring, board, title, recording, monitoring.timelines[recording][-1] + 10)
    return {tuple(metric[column] for column in columns): value for metric, [value] in found}


def test_the_share_of_failed_runs_singles_out_a_black_hole_and_not_bad_jobs(monitoring):
    def shares(recording):
        return rows(monitoring, "pool", "Workers by share of failed runs", recording, "host")

    assert shares("wrapper-not-executable-25") == pytest.approx({("ep2",): 1}, abs=0.1)
    assert shares("files-missing-23") == pytest.approx({("ep",): 1, ("ep2",): 1}, abs=0.1)
    assert shares("shadows-killed-25") == {}


@pytest.mark.parametrize(("recording", "reason"), [("files-missing-23", "held"), ("shadows-killed-25", "shadow")])
def test_holds_and_shadow_deaths_are_the_access_points(monitoring, recording, reason):
    found = rows(monitoring, "pool", "Holds and shadow deaths", recording, "host", "reason")
    assert found == pytest.approx({("ap", reason): 8}, abs=1)


@pytest.mark.parametrize(("board", "chosen"), [("pool", {}), ("host", {"host": "ep2"})])
def test_runs_stand_against_the_starters_failures_alone(monitoring, board, chosen):
    runs, failed = (
        monitoring.ask(query, monitoring.past, pool="files-missing-23", **chosen)
        for query in QUERIES
        if (query.board, query.title) == (board, "Runs and their failures")
    )
    assert [max(values) > 0 for _, values in runs] == [True]
    assert {metric["reason"] for metric, values in failed if max(values)} == {"input", "output"}


def test_a_bad_setting_shows_on_its_daemon_alone(monitoring):
    assert rows(monitoring, "pool", "Misconfigured daemons", "bad-rank-25", "host", "daemon") == {("ep2", "startd"): 1}
    start, *_, end = monitoring.timelines["bad-rank-25"]
    found = monitoring.ask(find("host", "Configuration"), Period(start, end, 10), pool="bad-rank-25", host="ep2")
    states = {metric["daemon"]: [value for value, _ in groupby(values)] for metric, values in found}
    assert states == {"master": [0], "startd": [0, 1]}


def test_other_errors_and_limits_name_their_host_and_daemon(monitoring):
    errors = rows(monitoring, "pool", "Most other errors", "slot-user-unknown-25", "host", "daemon")
    assert errors.keys() == {("ep2", "starter")}
    limits = rows(monitoring, "exporter", "Limits reached", OVER_THE_LIMIT, "host", "daemon", "limit")
    assert ("ap", "shadow", "pending_processes") in limits
    assert rows(monitoring, "exporter", "Limits reached", "healthy", "host") == {}


def test_cycles_age_without_a_collector_and_take_long_with_a_frozen_schedd(monitoring):
    def highest(title, recording, end):
        ((_, values),) = shown(monitoring, "pool", title, recording, end)
        return max(values)

    _, off, on, _ = monitoring.timelines["stock-collector-off"]
    assert highest("Time since the last cycle", "stock-collector-off", off) <= 65
    assert highest("Time since the last cycle", "stock-collector-off", on) >= on - off - 60
    assert highest("Negotiation cycle duration", "healthy", monitoring.past.end) <= 1
    assert highest("Negotiation cycle duration", "schedd-frozen-25", monitoring.past.end) >= 10


def test_the_targets_of_other_jobs_are_not_taken_for_exporters(monitoring):
    counts = [monitoring.ask(find("exporter", title), monitoring.present) for title in ("Exporters", "Down")]
    assert sum(value for ((_, [value]),) in counts) == 2
