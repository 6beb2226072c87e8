"""The rules as data: each has evidence, and is well formed."""

from collections import Counter
from dataclasses import replace

import pytest

from exporter import yamlfile
from exporter.classify import events
from exporter.classify.matcher import Matchers
from exporter.classify.rulebook import IGNORE, built_in_rules, site_rules
from exporter.classify.samples import sample_faults
from tests.classify.support import MATCHERS, OPTIONS, connect_failed, expect, log, read, tally

RULES = built_in_rules()
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)


def faults(rule):
    return list(sample_faults(rule, MATCHERS, OPTIONS.dialect))


@each_rule
def test_a_rule_has_a_meaning_and_samples_that_reach_it(rule):
    assert rule.meaning
    assert rule.samples
    assert faults(rule) == []


@each_rule
def test_a_rule_is_well_formed(rule):
    assert all(len(literal) >= 4 and b"\n" not in literal for literal in rule.starts + rule.contains)
    assert not (rule.hold or rule.twice) or rule.group
    # Log text must never become the label of a counter.
    assert not set(events.LABEL_VALUES.get(rule.event, ())) & set(rule.regex.groupindex)


def test_rule_ids_are_unique():
    assert [name for name, uses in Counter(rule.id for rule in RULES).items() if uses > 1] == []


def test_wrong_samples_are_found():
    rule = next(rule for rule in RULES if rule.id == "reconnect-failed")
    assert "does not match its sample" in faults(replace(rule, samples=("Reconnect SUCCESS",)))[0]
    assert "matches its near miss" in faults(replace(rule, near_misses=("Reconnect FAILED",)))[0]
    assert "an earlier rule" in faults(replace(rule, samples=("Reconnect FAILED: Job disconnected too long",)))[0]


def with_site_rules(text):
    return replace(OPTIONS, matchers=Matchers(site_rules(yamlfile.load(text.encode(), "site.yaml"))))


def test_a_site_rule_silences_only_its_lines():
    options = with_site_rules(f"- {{id: scanner, contains: '10.9.9.9', event: {IGNORE}}}")
    found = read("schedd", log(connect_failed("<10.9.9.9:9618>"), connect_failed()), options)
    assert tally(found) == expect("socket_error connect refused")


def test_a_site_counter_adds_to_the_built_in_count():
    options = with_site_rules("- {id: head, contains: '10.1.0.1:', counter: head_mentions}")
    found = read("startd", log(connect_failed()), options)
    assert [(event.kind, *event.labels) for event in found] == [
        ("site_count", "head_mentions"),
        ("socket_error", "connect", "refused"),
    ]
