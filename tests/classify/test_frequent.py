"""The short cut for frequent lines gives what the long way gives."""

import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exporter import yamlfile
from exporter.classify.matcher import Matchers
from exporter.classify.rule import Rule
from exporter.classify.rulebook import site_rules
from exporter.events.families import Claim, JobExit, SiteCount
from exporter.events.notes import JobOwned
from tests.classify.support import MATCHERS, OPTIONS, STARTD, connect_failed, expect, log, read, tally
from tests.support import ROOT

FREQUENT = [rule for rule in MATCHERS.rules if rule.frequent]
FREQUENT_SAMPLES = [sample for rule in FREQUENT for sample in rule.samples + rule.near_misses]
SAMPLES = [sample for rule in MATCHERS.rules for sample in rule.samples]
DAEMONS = {"ShadowLog": "shadow", "SchedLog": "schedd", "NegotiatorLog": "negotiator"}
LONG_WAY = replace(OPTIONS, matchers=Matchers())
LONG_WAY.matchers.rules = tuple(replace(rule, frequent=False) for rule in MATCHERS.rules)
ENGINES = {"auto": MATCHERS, "re": Matchers(engine="re")}
ENDED_WELL = "(88.2) (5120): Job 88.2 terminated: exited with status 0"


def switching(job, owner="carol"):
    return f"match (slot4@n07.example.net <10.1.0.7:9618> for {owner}) switching to job {job}"


def assert_same_both_ways(daemon, text, options=OPTIONS):
    """The result is how many lines took the short cut. Those of owners are left out, since only some are read."""
    quick, slow = (read(daemon, text, each) for each in (options, LONG_WAY))
    quick, slow = ([each for each in events if not isinstance(each.fact, JobOwned)] for events in (quick, slow))
    assert len(quick) == len(slow)
    for one, other in zip(quick, slow, strict=True):
        assert one in (other, other._replace(line=0, text=b""))
    return sum(not each.text for each in quick)


@pytest.mark.parametrize("rule", FREQUENT, ids=lambda rule: rule.id)
def test_a_frequent_rules_samples_take_the_short_cut(rule):
    for daemon in (*rule.daemons, "unknown"):
        for sample in rule.samples:
            text = log(("(88.2) (5120): " if "shadow" in rule.daemons else "(pid:7) ") + sample)
            ((quick,), (slow,)) = read(daemon, text), read(daemon, text, LONG_WAY)
            assert slow.text and quick._replace(line=0, text=b"") == slow._replace(line=0, text=b"")
    assert not read(min(rule.daemons), log(rule.samples[0]))[0].text


def test_no_report_quotes_a_frequent_line():
    """Only `jobs` quotes the end of a run that went well, and it takes no short cut."""
    assert [rule.id for rule in FREQUENT if not rule.fact.routine] == ["job-ended-well"]


def test_only_a_rule_that_needs_no_other_line_is_frequent():
    assert not any(rule.group or rule.also or rule.looks_back or rule.unterminated for rule in FREQUENT)
    assert all(rule.frequent for rule in MATCHERS.rules if rule.once_a_cluster)


@pytest.mark.parametrize("name", DAEMONS)
def test_recorded_logs_give_the_same_events(name):
    files = sorted((ROOT / "tests").glob(f"r*/*/*/{name}"))
    assert sum(assert_same_both_ways(DAEMONS[name], file.read_bytes()) for file in files) > 100


def test_recorded_clusters_get_the_same_owners():
    def owners(file, options):
        events = (each for each in read("schedd", file.read_bytes(), options) if isinstance(each.fact, JobOwned))
        return {each.job.partition(".")[0]: each.fact.owner for each in events}

    files = sorted((ROOT / "tests").glob("r*/*/*/SchedLog"))
    found = [owners(file, OPTIONS) for file in files]
    assert any(found) and found == [owners(file, LONG_WAY) for file in files]


@given(st.sampled_from([*DAEMONS.values(), "unknown"]), st.integers(0, 2**32), st.sampled_from(["auto", "re"]))
def test_any_mix_of_lines_gives_the_same_events(daemon, seed, engine):
    dice, parts = random.Random(seed), []
    for second in range(60):
        prefix = dice.choice(("", "", "(pid:7) ", "(1.0) (8): ", "(?.?) (8): ", "slot1: ", "(D_ALWAYS) ", "  "))
        ending = dice.choice(("", "", "", "\r", " ", " " + dice.choice(FREQUENT_SAMPLES), " " + dice.choice(SAMPLES)))
        parts += [second // 3, prefix + dice.choice(dice.choice((FREQUENT_SAMPLES, SAMPLES))) + ending]
    header = dice.choice(("%m/%d/%y %H:%M:%S ", "%m/%d/%y %H:%M:%S.250 ", "%m/%d %H:%M:%S ", "02/30/%y %H:%M:%S "))
    assert_same_both_ways(daemon, log(*parts, header=header), replace(OPTIONS, matchers=ENGINES[engine]))


def test_frequent_lines_keep_their_place_among_more_lines_than_are_read_at_once():
    text = log(*[ENDED_WELL, connect_failed()] * 1500)
    assert assert_same_both_ways("shadow", text) == 1500


def owners_in(*lines):
    return [(each.job, each.fact.owner) for each in read("schedd", log(*lines))]


def test_only_the_first_and_the_last_line_of_a_cluster_are_read():
    lines = [*map(switching, ("88.1", "88.2", "8.81")), switching("88.3", "dave"), switching("881.0", "erin")]
    assert owners_in(*lines) == [("88.1", "carol"), ("8.81", "carol"), ("88.3", "dave"), ("881.0", "erin")]


def test_a_line_without_an_owner_hides_no_other():
    odd = "match (slot4@n07.example.net) switching to job 88.1"
    assert owners_in(odd, switching("88.2"), odd) == [("88.2", "carol")]


def test_no_secret_gets_into_an_owners_name():
    started = "Started shadow for job 88.1 on slot4@n07.example.net for password=hunter22, (shadow pid = 5120)"
    assert "hunter22" not in str(owners_in(started, started, switching("89.0", "password=hunter22")))


@pytest.mark.parametrize("options", [OPTIONS, LONG_WAY])
def test_a_glued_line_is_about_its_own_job(options):
    text = log("(1.0) (8): DaemonCore: accept() failed!")[:-1] + log(
        f"(2.0) (9): Request to run on {STARTD} was ACCEPTED"
    )
    assert [each.job for each in read("shadow", text, options) if isinstance(each.fact, Claim)] == ["2.0"]


def test_a_built_in_counter_sees_a_frequent_line():
    counter = Rule("ends", "", SiteCount("ends"), "", contains=(b" terminated: ",), also=True)
    options = replace(OPTIONS, matchers=Matchers())
    options.matchers.rules = (counter, *MATCHERS.rules)
    assert [type(each.fact) for each in read("shadow", log(ENDED_WELL), options)] == [SiteCount, JobExit]


@pytest.mark.parametrize(
    ("rule", "counted"),
    [
        ("{id: own, starts: 'Job 88.', event: ignore}", ""),
        ("{id: own, contains: ' terminated: ', event: ignore}", ""),
        ("{id: own, contains: ' terminated: ', counter: ends}", "job_exit success; ends"),
    ],
)
def test_a_sites_rule_sees_a_frequent_line(rule, counted):
    options = replace(OPTIONS, matchers=Matchers(site_rules(yamlfile.load(f"- {rule}".encode(), "site.yaml"))))
    assert sum(tally(read("shadow", log(ENDED_WELL), options)).values()) == len(expect(counted))
