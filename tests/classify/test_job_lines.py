"""Which job a line is about, and which of the lines that name a cluster's owner are read."""

from dataclasses import replace

import pytest

from exporter import yamlfile
from exporter.classify.matcher import Matchers
from exporter.classify.rulebook import site_rules
from exporter.events.families import Claim, SiteCount
from exporter.events.notes import JobOwned
from tests.classify.support import OPTIONS, STARTD, log, read
from tests.support import ROOT

EVERY_LINE = replace(OPTIONS, matchers=Matchers(stories=True))
ACCEPTED = f"Request to run on {STARTD} was ACCEPTED"


def switching(job, owner="carol"):
    return f"match ({STARTD} for {owner}) switching to job {job}"


def owners_in(text, options=OPTIONS):
    return [(each.job, each.fact.owner) for each in read("schedd", text, options) if isinstance(each.fact, JobOwned)]


@pytest.mark.parametrize("engine", ["auto", "re"])
def test_only_the_first_and_the_last_line_of_a_cluster_are_read(engine):
    text = log(*map(switching, ("88.1", "88.2", "8.81")), switching("88.3", "dave"), switching("881.0", "erin"))
    found = owners_in(text, replace(OPTIONS, matchers=Matchers(engine=engine)))
    assert found == [("88.1", "carol"), ("8.81", "carol"), ("88.3", "dave"), ("881.0", "erin")]
    assert len(owners_in(text, EVERY_LINE)) == 5


def test_recorded_clusters_get_the_owners_that_all_lines_give():
    def of_clusters(file, options):
        return {job.partition(".")[0]: owner for job, owner in owners_in(file.read_bytes(), options)}

    files = sorted((ROOT / "tests").glob("r*/*/*/SchedLog"))
    found = [of_clusters(file, OPTIONS) for file in files]
    assert any(found) and found == [of_clusters(file, EVERY_LINE) for file in files]


def test_a_sites_rule_sees_each_of_those_lines():
    rule = b"- {id: own, contains: ') switching to job ', counter: switches}"
    options = replace(OPTIONS, matchers=Matchers(site_rules(yamlfile.load(rule, "site.yaml"))))
    events = read("schedd", log(*(switching(f"88.{number}") for number in range(5))), options)
    assert sum(isinstance(each.fact, SiteCount) for each in events) == 5


@pytest.mark.parametrize(
    ("text", "job"),
    [
        (log(f"(2.0) (9): {ACCEPTED}"), "2.0"),
        (log(f"(pid:9) (2.0) (9>10): {ACCEPTED}"), "2.0"),
        (log(f"(?.?) (9): {ACCEPTED}"), ""),
        (log("(1.0) (8): DaemonCore: accept() failed!")[:-1] + log(f"(2.0) (9): {ACCEPTED}"), "2.0"),
    ],
)
def test_a_shadows_line_is_about_the_job_in_its_own_header(text, job):
    assert [each.job for each in read("shadow", text) if isinstance(each.fact, Claim)] == [job]
