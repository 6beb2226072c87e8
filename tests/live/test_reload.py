"""A new configuration takes effect, and the counters go on."""

import pytest

from exporter import yamlfile
from exporter.classify.rulebook import site_rules
from exporter.config.settings import Limits
from tests.live.rig import FAILED_UPDATE, failed_claim


@pytest.fixture
def reload(rig):
    def reload(*sources, **options):
        applied = rig.live.reload(rig.configure(*sources, **options))
        rig.turn(0.01)
        assert applied.is_set()

    return reload


def test_counters_and_a_half_seen_failure_are_kept(rig, log, reload):
    log.say(FAILED_UPDATE[0])
    rig.turn()
    reload(rig.source(collectors=("head.example.net", "spare.example.net")))
    log.say(*FAILED_UPDATE[1:])
    assert rig.failures(reason="refused") == rig.failures() == 2
    assert rig.value("collector_reachable", collector="spare.example.net") == 1


def test_a_site_rule_comes_and_goes(rig, log, reload):
    rule = b'[{id: scratch, starts: ["Scratch is full"], counter: scratch_full}]'
    log.say("Scratch is full")
    rig.settle()
    reload(rules=site_rules(yamlfile.load(rule, "rules")))
    assert rig.value("scratch_full") == 0
    log.say("Scratch is full")
    rig.settle()
    assert rig.value("scratch_full") == 1
    reload()
    rig.restart()
    assert (rig.value("scratch_full"), rig.failures()) == (None, 1)


def test_an_added_path_counts_its_last_ten_minutes(rig, log, reload):
    other = rig.log("../more/StartLog")
    other.fail(ago=3600)
    other.fail(2)
    reload(rig.source(), rig.source(other.path.parent, host="more"))
    assert (rig.failures(host="more"), rig.failures()) == (2, 3)


def test_a_path_that_is_given_up_and_taken_up_again(rig, log, reload):
    other = rig.log("../more/StartLog")
    reload(rig.source(other.path.parent, host="more"))
    log.fail()
    rig.wait(3600)
    assert rig.failures() == 0
    reload()
    assert rig.failures() == 2


def test_a_log_that_is_now_ignored_keeps_its_counts(rig, log, reload):
    rig.log("MasterLog")
    reload(rig.source(names=(("StartLog", "ignore"),)))
    log.fail()
    assert (rig.failures(), rig.value("exporter_lost_files"), rig.value("exporter_files_followed")) == (1, 0, 1)


def test_a_lower_limit_applies_at_once(rig, reload):
    log = rig.log("SchedLog")
    rig.start()
    log.say(*(line for number in range(6) for line in failed_claim(f"10.1.2.{number}")))
    rig.settle()
    reload(limits=Limits(peers=2))
    assert (len(rig.page().select("peer_failures")), rig.value("claim_failures")) == (
        4,
        6,
    )  # The schedd and the shadow each have `other`.
