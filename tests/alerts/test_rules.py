"""The rule file itself: its unit tests, its texts, and the names that it uses."""

import re

import pytest
import yaml

from exporter.diagnose.causes import all_causes
from exporter.events.families import Restart
from exporter.events.kinds import FAILURES
from exporter.metrics import catalog
from exporter.parse.lognames import DAEMONS
from tests.alerts.promtool import ALERTMANAGER, PAGE, RULES, alerts, promtool, rules
from tests.support import ROOT

UNIT_TESTS = sorted((RULES.parent / "tests").glob("*.yml"))
TARGET_LABELS = {"job", "instance", "pool", "ephemeral"}
LABELS_OF = {
    **{metric.name: {*metric.labels, "host", "installation"} for metric in catalog.OF_HOSTS},
    **{metric.name: set(metric.labels) for metric in catalog.OF_EXPORTER},
}
EXPRESSIONS = "\n".join(rule["expr"] for rule in rules())


def test_promtool_accepts_the_rules():
    done = promtool("check", "rules", "--lint-fatal", RULES)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("path", UNIT_TESTS, ids=lambda path: path.name)
def test_unit_tests_pass(path):
    done = promtool("test", "rules", path)
    assert done.returncode == 0, done.stdout


def test_each_alert_has_a_firing_and_a_quiet_case():
    tests = [test for path in UNIT_TESTS for test in yaml.safe_load(path.read_text())["tests"]]
    cases = {(case["alertname"], "exp_alerts" in case) for test in tests for case in test.get("alert_rule_test", [])}
    assert cases == {(name, fires) for name in alerts() for fires in (True, False)}


def test_only_the_collector_pages_and_each_alert_is_explained():
    books = yaml.safe_load((ROOT / "exporter" / "diagnose" / "alerts.yaml").read_text())
    causes = {cause.id for cause in all_causes()}
    manual = (ROOT / "docs" / "alerting.md").read_text()
    assert set(books) == set(alerts())
    for name, rule in alerts().items():
        assert rule["labels"] == {"severity": "critical" if name == PAGE else "warning"}
        assert rule["annotations"]["runbook_url"] == f"docs/runbooks.md#{name.lower()}"
        assert "{{" not in rule["annotations"]["summary"]
        assert set(books[name]["causes"]) <= set(causes)
        assert "`condor_" in " ".join(books[name]["confirm"]) or "$(condor_" in " ".join(books[name]["confirm"])
        assert f"`{name}`" in manual


def test_rules_select_only_metrics_labels_and_values_that_exist():
    reasons = {reason for kind in FAILURES for reason in kind.family.labels.get("reason", ())}
    values = {
        "daemon": set(DAEMONS),
        "reason": reasons | set(Restart.family.labels["reason"]),
        "role": {"pool"},
        "ephemeral": {"true"},
    }
    selectors = re.findall(r"\b(htcondor_log_\w+)(?:\{(.*?)\})?", EXPRESSIONS)
    assert selectors
    for name, matchers in selectors:
        assert name in LABELS_OF
        for label, value in re.findall(r'(\w+)[=!~]+"(.*?)"', matchers):
            assert label in LABELS_OF[name] | TARGET_LABELS, name
            assert set(value.split("|")) <= values[label], name


def test_rules_group_and_describe_by_labels_that_exist():
    used = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on|without) \((.*?)\)", EXPRESSIONS)))
    used += re.findall(r"\$labels\.(\w+)", RULES.read_text())
    assert set(used) <= TARGET_LABELS.union(*LABELS_OF.values())


def test_each_recorded_series_is_made_before_it_is_read_and_is_read():
    made, read = set(), set()
    for rule in rules():
        made.add(rule.get("record"))
        names = set(re.findall(r"\b\w+:htcondor\w*:\w+", f"{rule['expr']} {rule.get('annotations')}"))
        assert names <= made, rule
        read |= names - {rule.get("record")}
    assert read == made - {None}


def test_rules_and_routes_name_only_alerts_that_exist():
    patterns = re.findall(r'alertname=~?"(.*?)"', EXPRESSIONS + ALERTMANAGER.read_text())
    assert patterns
    for pattern in patterns:
        assert sum(bool(re.fullmatch(pattern, name)) for name in alerts()) == pattern.count("|") + 1, pattern
