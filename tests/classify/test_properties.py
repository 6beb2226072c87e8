"""What holds for any input."""

import json
import random
import re
from collections import Counter
from dataclasses import replace
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exporter import jsonstate
from exporter.classify.matcher import Matchers
from exporter.classify.quotations import built_in_quotations
from exporter.classify.rule import Action
from exporter.classify.scanner import cpu_runs_hyperscan, hyperscan_works
from exporter.classify.stream import LogStream, StreamState
from exporter.events.families import OtherError
from exporter.parse.lines import LineCutter
from exporter.parse.secrets import cut_secrets
from tests.classify.support import MATCHERS, NOW, OPTIONS, connect_failed, log, read, tally
from tests.model.support import Host, reloaded

SAMPLES = [sample for rule in MATCHERS.rules for sample in rule.samples + rule.near_misses]
CONNECTS = [sample for sample in SAMPLES if "attempt to" in sample or "SECMAN:2003" in sample or "CCB" in sample]
LITERALS = sorted({literal for rule in MATCHERS.rules for literal in rule.starts + rule.contains})
WITH_RE = replace(OPTIONS, matchers=Matchers(engine="re"))
LOG_NAMES = {
    "master": "MasterLog",
    "schedd": "SchedLog",
    "startd": "StartLog",
    "shadow": "ShadowLog",
    "negotiator": "NegotiatorLog",
    "collector": "CollectorLog",
}

daemons = st.sampled_from(sorted(LOG_NAMES))
seeds = st.integers(0, 2**32)


def jumble(seed, lines=150):
    """The rules' samples in any order, from a few processes, some with no header."""
    dice, parts, at = random.Random(seed), [], 0
    samples = dice.choice((SAMPLES, CONNECTS))
    for _ in range(lines):
        at += dice.choice((0, 0, 0, 0, 1, 1, 4, 7, 100))
        sample = dice.choice(samples)
        prefix = dice.choice(("", "", "", "(pid:7) ", "(1.0) (8): ", "slot1: "))
        parts += [at, sample.encode() if dice.random() < 0.1 else prefix + sample]
    return log(*parts)


fragments = st.one_of(
    st.binary(max_size=20),
    st.sampled_from(LITERALS),
    st.sampled_from(SAMPLES).map(str.encode),
    st.sampled_from(
        [b"\n06/02/25 14:00:00 ", b"\n2/30 25:61:00 ", b"\n9999999999 ", b"\n0000000000 ", b"\r", b"\0", b"9" * 5000]
    ),
)
garbage = st.lists(fragments, max_size=30).map(lambda parts: b"".join(parts) + b"\n")


@pytest.mark.skipif(not hyperscan_works(), reason="Hyperscan does not run on this machine")
@given(daemons, st.one_of(seeds.map(jumble), garbage))
def test_hyperscan_and_re_give_the_same_events(daemon, text):
    assert read(daemon, text) == read(daemon, text, WITH_RE)


@given(daemons, seeds, st.sampled_from(["utf-8", "utf-16", "utf-16-be"]))
def test_a_log_cut_at_any_bytes_gives_the_same_events(daemon, seed, encoding):
    text = jumble(seed)
    data, dice = ("\ufeff" * (encoding == "utf-16-be") + text.decode()).encode(encoding), random.Random(seed)
    cutter, stream = LineCutter(), LogStream(daemon, StreamState(daemon), OPTIONS)
    found, at, line = [], 0, 1
    while at < len(data):
        piece = data[at : at + dice.choice((1, 3, 50, 200, 900))]
        at += len(piece)
        if block := cutter.feed(piece):
            found += stream.feed(block, NOW, daemon, line)
            line += block.count(b"\n")
        if dice.random() < 0.3:
            stream = LogStream(daemon, reloaded(StreamState, stream.state), OPTIONS)
    found += stream.release()
    whole = read(daemon, text)
    assert whole
    # A held event comes out sooner or later, and the first line of UTF-16 keeps its byte order mark.
    assert Counter(event[:5] for event in found) == Counter(event[:5] for event in whole)


STAMPS = [b"06/02/25 ", b"6/2 ", b"10/12 ", b"2025-06-02T", b"06/31/25 ", b"no stamp "]


@given(daemons, seeds)
def test_lines_that_repeat_in_a_block_give_the_events_that_they_give_one_by_one(daemon, seed):
    dice = random.Random(seed)
    lines = dice.choices(jumble(seed, 20).splitlines(keepends=True), k=150)
    text = b"".join(re.sub(rb"^\S+ (?=\d\d:)", dice.choice(STAMPS), line) for line in lines)
    together = read(daemon, text)
    with mock.patch("exporter.classify.stream._AT_ONCE", 1):
        assert together == read(daemon, text)


def rules_by_trying_all(daemon, text):
    """The plain meaning of the rules, with no short cut."""
    found, clean = [], cut_secrets(text).rstrip()
    own_words = built_in_quotations().own_words(clean)
    for rule in MATCHERS.rules:
        if (
            rule.applies_to(daemon)
            and rule.kind is not OtherError
            and rule.match(own_words if rule.own_words else clean) is not None
        ):
            found += [rule.id] if rule.kind is not Action.IGNORE or not found else []
            if not rule.also:
                break
    return found


def rules_of(message):
    return [message.rule.id, *rules_of(message.also)] if message and message.rule.kind is not OtherError else []


endings = st.sampled_from([b"", b"\r", b" PASSWORD=hunter22", b" <10.1.0.7:9618>#1#2#s3cret", *LITERALS])
messages = st.tuples(st.sampled_from([*map(str.encode, SAMPLES), *LITERALS]), endings).map(b"".join)


@given(st.sampled_from([*LOG_NAMES, "starter"]), st.lists(messages, min_size=20), st.sampled_from([OPTIONS, WITH_RE]))
def test_the_matcher_passes_over_no_rule_and_no_secret(daemon, texts, options):
    for text, message in options.matchers.of(daemon).read_all(texts).items():
        assert rules_of(message) == rules_by_trying_all(daemon, text)
        assert not (message and message.is_simple) or cut_secrets(text) == text


@settings(max_examples=200)
@given(daemons, st.one_of(garbage, seeds.map(jumble)))
def test_arbitrary_bytes_raise_nothing_and_leave_a_state_that_can_be_saved(daemon, data):
    host, cutter = Host(collectors=("head.example.net",)), LineCutter()
    host.feed(LOG_NAMES[daemon], cutter.feed(data) + cutter.flush())
    host.restart()
    ledger = host.finish().ledger
    for name in ledger.daemons.records:
        host.state(name, 0)
        host.reachable(name, 0)
    assert all(label.replace("_", "").isalpha() for _, (_, labels) in ledger.counts for label in labels)


def saved_size(lines):
    stream = LogStream("schedd", StreamState("schedd"), replace(OPTIONS, max_processes=50, number_lines=False))
    stream.feed(log(*lines), NOW, "schedd")
    return len(json.dumps(jsonstate.dump(stream.state)))


def address(number):
    return f"<10.{100 + number // 100}.{100 + number % 100}.1:9618>"


FLOODS = {
    "processes": lambda number: f"(pid:{100000 + number}) {connect_failed()}",
    "peers": lambda number: connect_failed(address(number)),
    "retries": lambda number: f"{connect_failed(address(number))}  Will keep trying for 999 total seconds (999 to go).",
    "retries to one peer": lambda _: f"{connect_failed()}  Will keep trying for 999 total seconds (999 to go).",
}


@pytest.mark.parametrize("flood", FLOODS)
def test_the_state_stays_bounded_within_one_second(flood):
    assert saved_size(map(FLOODS[flood], range(4000))) <= 1.05 * max(
        saved_size(map(FLOODS[flood], range(n))) for n in range(100, 110)
    )


@pytest.mark.parametrize("flood", FLOODS)
def test_the_state_is_forgotten_as_the_log_goes_on(flood):
    assert saved_size([*map(FLOODS[flood], range(200)), 2000, "Quiet again"]) == saved_size([2000, "Quiet again"])


def test_nothing_is_lost_beyond_the_cap_on_processes():
    lines = [f"(pid:{pid}) Job requirements not satisfied." for pid in range(20)]
    found = read("startd", log(*lines), replace(OPTIONS, max_processes=3))
    assert tally(found)["claim_failure activate refused"] == 20


def test_an_old_processor_does_without_hyperscan():
    assert not cpu_runs_hyperscan("flags\t\t: fpu sse2 ssse3\n")
    assert cpu_runs_hyperscan("flags\t\t: fpu ssse3 sse4_2\n")
    assert cpu_runs_hyperscan("Features\t: fp asimd\n")
