"""The rule file itself: its unit tests, its texts, and the names that it uses."""

import json
import os
import re
import subprocess

import pytest
import yaml

from exporter.diagnose.causes import all_causes
from exporter.events.families import Restart
from exporter.events.kinds import FAILURES
from exporter.metrics import catalog
from exporter.model.host import State
from exporter.parse.lognames import DAEMONS
from exporter.serve.problems import REASONS
from tests.alerts.promtool import ALERTMANAGER, PAGE, RULES, STOPPED, alerts, promtool, rules
from tests.support import ROOT, run
from tests.tiers import Topic, slow

UNIT_TESTS = sorted((RULES.parent / "tests").glob("*.yml"))
TARGET_LABELS = {"job", "instance", "pool", "ephemeral"}
LABELS_OF = {
    **{metric.name: {*metric.labels, "host", "installation"} for metric in catalog.OF_HOSTS},
    **{metric.name: set(metric.labels) for metric in catalog.OF_EXPORTER},
}
EVERY_ALERT = {*alerts(), "HTCondorWatchdog"}  # that one is off by default
EXPRESSIONS = "\n".join(rule["expr"] for rule in rules())
QUERIES = "\n".join(text for rule in alerts().values() for text in rule["annotations"].values()).replace("'", '"')


def test_the_shipped_rules_are_those_of_the_defaults():
    assert RULES.read_text() == run("rules").stdout, "run `make rules`"


def test_each_rule_is_well_formed_as_far_as_can_be_told_without_promtool():
    for rule in rules():
        assert rule.keys() <= {"record", "expr", "labels"} or "alert" in rule, rule
        assert rule.keys() - {"record"} <= {"alert", "expr", "for", "keep_firing_for", "labels", "annotations"}, rule
        assert re.fullmatch(r"(\d+[dhms])+", rule.get("for", "0s")), rule
        brackets = re.sub(r'"[^"\n]*"|#.*|[^][(){}"]', "", rule["expr"])
        while brackets != (fewer := re.sub(r"\(\)|\[]|\{}", "", brackets)):
            brackets = fewer
        assert brackets == "", rule["expr"]


def test_promtool_accepts_the_rules():
    done = promtool("check", "rules", "--lint-fatal", RULES)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("path", UNIT_TESTS, ids=lambda path: path.name)
def test_unit_tests_pass(path):
    done = promtool("test", "rules", path)
    assert done.returncode == 0, done.stdout


@slow(Topic.OUTAGES)
@pytest.mark.skipif("VMALERT_TOOL" not in os.environ, reason="VMALERT_TOOL does not name a vmalert-tool")
@pytest.mark.parametrize("path", UNIT_TESTS, ids=lambda path: path.name)
def test_unit_tests_pass_in_vmalert(path, tmp_path):
    """One case is left out: VictoriaMetrics takes the first value of a new counter for an increase."""
    suite = yaml.load(path.read_text(), yaml.BaseLoader)  # Any other loader takes the values 0x10 for 16.
    suite["rule_files"] = [str(RULES)]
    suite["tests"] = [
        test for test in suite["tests"] if test["name"] != "errors from before the first scrape are quiet"
    ]
    (tmp_path / path.name).write_text(json.dumps(suite))
    argv = [os.environ["VMALERT_TOOL"], "unittest", "--disableAlertgroupLabel", "--files", tmp_path / path.name]
    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600)
    assert done.returncode == 0, done.stdout


def test_each_alert_has_a_firing_and_a_quiet_case():
    tests = [test for path in UNIT_TESTS for test in yaml.safe_load(path.read_text())["tests"]]
    cases = {(case["alertname"], "exp_alerts" in case) for test in tests for case in test.get("alert_rule_test", [])}
    assert cases == {(name, fires) for name in alerts() for fires in (True, False)}


def test_only_an_outage_or_a_stopped_pool_pages_and_each_alert_is_explained():
    books = yaml.safe_load((ROOT / "exporter" / "report" / "alerts.yaml").read_text())
    causes = {cause.id for cause in all_causes()}
    assert set(books) == EVERY_ALERT
    for name, rule in alerts().items():
        assert rule["labels"] == {"severity": "critical" if name in (PAGE, STOPPED) else "warning"}
        assert rule["annotations"]["runbook_url"] == f"docs/runbooks.md#{name.lower()}"
        assert "{{" not in rule["annotations"]["summary"]
        assert set(books[name]["causes"]) <= set(causes)
        assert re.search(r"(?:`|\$\()(?:ht)?condor[_-]", " ".join(books[name]["confirm"]))


def test_rules_select_only_metrics_labels_and_values_that_exist():
    reasons = {reason for kind in FAILURES for reason in kind.family.labels.get("reason", ())}
    values = {
        "daemon": set(DAEMONS),
        "reason": reasons | set(Restart.family.labels["reason"]) | set(REASONS) | {"off", "no_cycle", "priority"},
        "state": {*State, "vanished"},
        "worker": {"other"},
        "evidence": {"logs", "negotiator", "probe"},
        "cause": {cause.id for cause in all_causes()},
        "role": {"pool"},
        "ephemeral": {"true"},
    }
    selectors = re.findall(r"\b(htcondor_log_\w+)(?:\{(.*?)\})?", EXPRESSIONS + QUERIES)
    assert selectors
    for name, matchers in selectors:
        assert name in LABELS_OF
        for label, value in re.findall(r'(\w+)[=!~]+"(.*?)"', matchers):
            assert label in LABELS_OF[name] | TARGET_LABELS, name
            assert set(value.split("|")) <= values[label], name


def test_rules_group_and_describe_by_labels_that_exist():
    used = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on|without) \((.*?)\)", EXPRESSIONS)))
    used += re.findall(r"\$labels\.(\w+)", RULES.read_text())
    assert set(used) <= TARGET_LABELS.union(*LABELS_OF.values(), {"range", "fault"})


def recorded_names(text):
    return set(re.findall(r"\b\w+:htcondor\w*:\w+", text))


def test_no_rule_reads_a_later_rule_or_alerts():
    """The hosts' evidence reads its own past. All other evidence comes before it."""
    in_order = rules()
    for index, rule in enumerate(in_order):
        text = f"{rule['expr']} {rule.get('annotations')}"
        earlier, later = ({each.get("record") for each in part} for part in (in_order[:index], in_order[index + 1 :]))
        assert recorded_names(text) <= earlier, rule
        assert not recorded_names(text.replace('pool:htcondor_outage:evidence{evidence!="hosts"}', "")) & later, rule
        assert "ALERTS" not in text, rule


def test_each_recorded_series_is_read():
    dashboard = (ROOT / "grafana" / "dashboards" / "pool.json").read_text()
    assert recorded_names(EXPRESSIONS + dashboard) == {rule["record"] for rule in rules() if "record" in rule}


def test_the_dashboards_are_told_the_status_url(tmp_path):
    (tmp_path / "config.yaml").write_text("alerts: {status_url: 'https://status.example.org/'}")
    groups = yaml.safe_load(run("rules", "--config", tmp_path / "config.yaml").stdout)["groups"]
    (rule,) = [each for group in groups for each in group["rules"] if "status_page" in each.get("record", "")]
    assert rule["labels"] == {"url": "https://status.example.org/"}


def test_the_pages_rest_on_seven_recorded_series_and_judge_no_daemon_themselves():
    read = alerts()[PAGE]["expr"] + alerts()[STOPPED]["expr"]
    for rule in reversed(rules()):
        if rule.get("record") in recorded_names(read):
            read += rule["expr"]
    assert len(recorded_names(read)) <= 7
    assert set(re.findall(r"htcondor_log_daemon_\w+", read)) == {
        each.name for each in (catalog.SILENT_FOR, catalog.DOWN_SINCE, catalog.STATE)
    }


def test_rules_and_routes_name_only_alerts_that_exist():
    patterns = re.findall(r'alertname=~?"(.*?)"', EXPRESSIONS + ALERTMANAGER.read_text())
    assert patterns
    for pattern in patterns:
        assert sum(bool(re.fullmatch(pattern, name)) for name in EVERY_ALERT) == pattern.count("|") + 1, pattern
