"""What can be told from the JSON alone: that it is current, and follows the rules of Grafana's dashboard-linter."""

import json
import re
from itertools import combinations

import pytest
import yaml

from exporter.metrics import catalog
from tests.alerts.promtool import rules
from tests.grafana.boards import BOARDS, FOLDER, QUERIES, SELECTOR, panels, variables

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
UNITS = {"short", "locale", "string", "s", "bytes", "Bps", "percentunit", "dtdurations"}
RULES = rules()
ALERTS = {rule["alert"] for rule in RULES if "alert" in rule}
RESULTS_OF_RULES = {"ALERTS", "ALERTS_FOR_STATE", *(rule["record"] for rule in RULES if "record" in rule)}
OF_ANY_TARGET = {"up", "scrape_duration_seconds"} | {
    f"process_{name}" for name in ("start_time_seconds", "cpu_seconds_total", "resident_memory_bytes")
}
COMMON_LABELS = {"job", "instance", "pool", "ephemeral", "host", "installation"}
each_board = pytest.mark.parametrize("board", BOARDS)


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_json_equals_its_source():
    from grafana.build import documents  # here, because the SDK warns as it is imported

    assert {path.name: path.read_text() for path in FOLDER.glob("*.json")} == documents(), "run `make dashboards`"


@each_board
def test_the_dashboard_is_read_only_and_has_a_fixed_uid(board):
    assert BOARDS[board]["editable"] is False
    assert re.fullmatch(r"[a-z-]{1,40}", BOARDS[board]["uid"])


@each_board
def test_the_variables_follow_the_linter(board):
    found = variables(board)
    source = found.pop("datasource")
    assert (source["type"], source["label"], source["query"]) == ("datasource", "Data source", "prometheus")
    assert {"job", "instance", "pool"} <= found.keys()
    for name, variable in found.items():
        assert (variable["type"], variable["refresh"], variable["label"]) == ("query", 2, name.capitalize())
        assert variable["datasource"] == DATASOURCE
        assert set(re.findall(r"\$(\w+)", variable["query"])) <= set(list(found)[: list(found).index(name)])
    for name in ("job", "instance"):
        assert (found[name]["multi"], found[name]["includeAll"], found[name]["allValue"]) == (True, True, ".+")


@each_board
def test_the_panels_follow_the_linter(board):
    for panel in panels(board):
        defaults, targets = panel["fieldConfig"]["defaults"], panel["targets"]
        assert panel["title"] and panel["description"] and targets
        assert defaults.get("mappings") or defaults["unit"] in UNITS
        assert all(each["datasource"] == DATASOURCE for each in (panel, *targets))
        assert len({target["refId"] for target in targets}) == len(targets)


@pytest.mark.parametrize("label", ["job", "instance"])
def test_every_selector_has_job_and_instance_but_for_the_results_of_rules(label):
    lacking = {
        name
        for query in QUERIES
        for name, matchers in SELECTOR.findall(query.expr)
        if f'{label}=~"${label}"' not in matchers
    }
    assert lacking <= RESULTS_OF_RULES
    assert yaml.safe_load((FOLDER / ".lint").read_text())["exclusions"][f"target-{label}-rule"]["reason"]


def test_every_selector_names_a_series_and_labels_that_exist():
    """A misspelt one could hide behind an `or`."""
    labels = {metric.name: set(metric.labels) for metric in (*catalog.OF_HOSTS, *catalog.OF_EXPORTER)}
    for query in QUERIES:
        for name, matchers in SELECTOR.findall(query.expr):
            if name not in RESULTS_OF_RULES | OF_ANY_TARGET:
                assert set(re.findall(r"(\w+)(?:=~?|![=~])\"", matchers)) <= labels[name] | COMMON_LABELS, query
            assert set(re.findall(r'alertname="(\w+)"', matchers)) <= ALERTS, query


@each_board
def test_only_a_good_state_is_green(board):
    """Grafana's own first colour is green, and so is its threshold for a tile without data."""
    for panel in panels(board):
        defaults, overrides = panel["fieldConfig"]["defaults"], panel["fieldConfig"].get("overrides", ())
        assert "green" not in json.dumps([defaults.get("thresholds"), defaults.get("color")]), panel["title"]
        assert panel["type"] == "table" or defaults.get("thresholds") or defaults["color"]["mode"] == "fixed"
        green = {each["matcher"]["options"] for each in overrides if "green" in json.dumps(each["properties"])}
        green |= set(re.findall(r'"color": "[\w-]*green", "index": \d+, "text": "([^"]+)"', json.dumps(defaults)))
        assert green <= {"All is well", "Running", "Reachable", "success", "matched"}, panel["title"]


@each_board
def test_an_empty_panel_says_what_that_means(board):
    assert [panel["title"] for panel in panels(board) if not panel["fieldConfig"]["defaults"].get("noValue")] == []


@each_board
def test_tables_fit_a_narrow_screen(board):
    """A column without a width needs room for a host's short name."""
    for panel in (each for each in panels(board) if each["type"] == "table"):
        settings = [
            {each["id"]: each["value"] for each in one["properties"]} for one in panel["fieldConfig"]["overrides"]
        ]
        assert sum(each.get("custom.width", 130) for each in settings) <= 1334 * panel["gridPos"]["w"] / 24, panel[
            "title"
        ]


@pytest.mark.parametrize(
    ("board", "titles"),
    [
        ("pool", {"Pool", "Outage", "What is wrong", "Alerts", "Daemons in trouble"}),
        ("host", {"Host", "What is wrong", "Alerts", "Daemons"}),
    ],
)
def test_the_trouble_is_on_the_first_screen(board, titles):
    """A window of 768 pixels holds 15 of Grafana's rows."""
    assert titles <= {each["title"] for each in panels(board) if each["gridPos"]["y"] + each["gridPos"]["h"] <= 15}


def test_no_metric_is_named_without_a_selector():
    for query in QUERIES:
        rest = re.sub(r'"[^"]*"', "", SELECTOR.sub("", query.expr))
        assert not re.search(r"htcondor_|process_|scrape_|ALERTS|\bup\b", rest), query


def test_counters_stand_in_a_rate_over_the_rate_interval_or_in_an_increase():
    allowed = r"\b(?:i?rate\(\w+\{[^{}]*\}\[\$__rate_interval\]|increase\(\w+\{[^{}]*\}\[)"
    for query in QUERIES:
        assert not re.search(r"_total\b|rate\(", re.sub(allowed, "", query.expr)), query


@each_board
def test_panels_have_their_own_id_and_place(board):
    def cells(panel):
        x, y, w, h = map(panel["gridPos"].get, "xywh")
        assert x + w <= 24
        return {(column, row) for column in range(x, x + w) for row in range(y, y + h)}

    for one, other in combinations(panels(board), 2):
        assert one["id"] != other["id"]
        assert not cells(one) & cells(other), (one["title"], other["title"])


@each_board
def test_links_lead_to_the_other_dashboards_and_set_variables_that_exist(board):
    by_uid = {each["uid"]: name for name, each in BOARDS.items()}
    in_header = {by_uid[re.match(r"/d/([\w-]+)", link["url"])[1]] for link in BOARDS[board]["links"]}
    assert in_header == BOARDS.keys() - {board}
    for uid, parameters in re.findall(r'"/d/([\w-]+)\?([^"]*)"', json.dumps(BOARDS[board])):
        assert set(re.findall(r"(?:var-|\$\{(?!__))(\w+)", parameters)) <= variables(by_uid[uid]).keys()


def test_provisioning_offers_the_kind_of_source_that_the_dashboards_ask_for():
    def load(kind):
        (path,) = (FOLDER.parent / "provisioning" / kind).glob("*.yaml")
        document = yaml.safe_load(path.read_text())
        assert document["apiVersion"] == 1
        return document

    (provider,), (source,) = load("dashboards")["providers"], load("datasources")["datasources"]
    assert (provider["type"], provider["options"]["path"]) == ("file", "/var/lib/grafana/dashboards")
    assert (source["type"], source["url"]) == (DATASOURCE["type"], "http://prometheus:9090")
