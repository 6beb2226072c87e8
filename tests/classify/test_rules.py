"""The rules as data: each has evidence, and is well formed."""

import dataclasses
import re
from collections import Counter
from dataclasses import replace

import pytest

from exporter import yamlfile
from exporter.classify.matcher import Matchers
from exporter.classify.rule import Action
from exporter.classify.rulebook import built_in_rules, site_rules
from exporter.classify.samples import sample_faults
from exporter.events.counted import Counted
from exporter.events.fact import Fact
from exporter.events.families import AuthFailure, SiteCount, SocketError
from tests.classify.support import MATCHERS, OPTIONS, connect_failed, expect, log, read, tally
from tests.support import ROOT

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
    assert not (rule.hold or rule.twice) or rule.group or isinstance(rule.event, AuthFailure)
    # Log text must never become the label of a counter.
    groups = set(rule.regex.groupindex)
    if isinstance(rule.event, Counted) and not isinstance(rule.event, SiteCount):  # A rule's own counter has no labels.
        assert not groups & set(rule.event.family.labels)
    fields = dataclasses.fields(rule.event) if isinstance(rule.event, Fact) else ()
    assert groups <= {"peer", "subject", "detail", "stack", "retry", *(f.name for f in fields if "parse" in f.metadata)}


@each_rule
def test_a_rule_that_looks_inside_a_message_cannot_be_met_by_quoted_words(rule):
    is_for_the_master = rule.daemons == {"master"}  # It quotes nobody.
    is_anchored = rule.pattern.startswith((b"^", rb"\A")) and not rule.strerror
    assert not rule.contains or is_anchored or rule.own_words or is_for_the_master or rule.kind is Action.IGNORE


@each_rule
def test_no_branch_of_a_pattern_gets_round_its_opening(rule):
    if rule.opening:
        parts = re._parser.parse(rule.pattern)[1 : 1 + len(rule.opening)]
        assert list(parts) == [(re._parser.LITERAL, letter) for letter in rule.opening]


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
    options = with_site_rules(f"- {{id: scanner, contains: '10.9.9.9', event: {Action.IGNORE}}}")
    found = read("schedd", log(connect_failed("<10.9.9.9:9618>"), connect_failed()), options)
    assert tally(found) == expect("socket_error connect refused")


def test_a_site_counter_adds_to_the_built_in_count():
    options = with_site_rules("- {id: head, contains: '10.1.0.1:', counter: head_mentions}")
    found = read("startd", log(connect_failed()), options)
    assert [event.fact for event in found] == [SiteCount("head_mentions"), SocketError(op="connect", reason="refused")]


def test_a_site_pattern_that_runs_out_of_time_is_counted_and_hides_no_failure():
    options = with_site_rules("- {id: slow, contains: 'connect', pattern: '(a|aa)+(?<!a)b', counter: slow}")
    found = read("startd", log(connect_failed() + "a" * 200 + "cb"), options)
    assert tally(found) == expect("limit_overflow pattern_time; socket_error connect refused")


def test_a_site_pattern_fills_no_field_of_a_built_in_fact():
    rule = (
        "- {id: d, starts: 'Denied ', pattern: 'Denied (?P<level>.*)', event: auth_failure, labels: {reason: denied}}"
    )
    (event,) = read("startd", log("Denied $(rm -rf)"), with_site_rules(rule))
    assert (event.fact.reason, event.fact.level) == ("denied", "")


def test_no_module_knows_a_rule_by_its_id():
    """Only the conversion of old checkpoints does, since those have nothing else."""
    sources = (path for path in (ROOT / "exporter").rglob("*.py") if path.name != "format1.py")
    ids = re.compile("|".join(f'"{re.escape(rule.id)}"' for rule in RULES if "-" in rule.id))
    assert {path.name: ids.findall(path.read_text()) for path in sources if ids.search(path.read_text())} == {}
