"""A live report never vouches for what it cannot see."""

import shutil
import socket

import pytest

from exporter.report import text
from exporter.serve.host import LiveHost
from exporter.serve.observation import diagnose_live
from tests.live.rig import HEARTBEAT, NOISE, banner, child_started
from tests.support import wait_for

HOUR = 3600


def report(rig):
    return diagnose_live(rig.live.reading(), rig.clock())


def blind(rig):
    return {host.name: host.blind for host in report(rig).hosts if host.blind}


def pass_time(rig, minutes, *alive):
    for _ in range(minutes):
        rig.clock.now += 57
        for log in alive:
            log.touch()
        rig.settle()


@pytest.fixture
def pool(rig):
    logs = {name: rig.log(name) for name in ("head/MasterLog", "head/CollectorLog", "ep/StartLog")}
    logs["head/MasterLog"].say(*banner("master"), child_started("collector"))
    logs["head/CollectorLog"].say(*banner("collector"))
    logs["ep/StartLog"].say(*banner("startd"))
    rig.start()
    return list(logs.values())


def test_a_well_pool_gets_the_all_clear_and_each_logs_last_movement(rig, pool):
    pass_time(rig, 5, *pool)
    found = report(rig)
    assert (found.warnings, blind(rig), found.no_findings) == ([], {}, "No findings.")
    assert [found.now - file.touched for file in found.files] == [3, 3, 3]


class TestVanishedManager:
    @pytest.fixture(autouse=True)
    def vanish(self, rig, pool, tmp_path):
        shutil.move(rig.folder / "head", tmp_path / "away")
        pass_time(rig, 5, pool[2])

    def test_it_is_neither_up_nor_frozen(self, rig):
        found = report(rig)
        assert blind(rig) == {"head": "has logs that have vanished"}
        assert not any(host.runs("collector") for host in found.hosts) and not found.findings
        assert found.as_json()["read"]["warnings"] == [
            f"Reading problem: the logs of head have vanished from {rig.folder / 'head'}."
        ]
        assert not any("green" in style for _, style in text.lines(found, 80))
        assert rig.problems() == {"missing": 1} and not rig.page().select(HEARTBEAT, host="head")

    def test_failed_updates_blame_it_and_do_not_quote_its_silence(self, rig, pool):
        pool[2].fail(3)
        rig.settle()
        (finding,) = report(rig).findings
        assert (finding.cause.id, finding.hosts[0].name, finding.ongoing) == ("collector_down", "head", True)
        assert "logged no exit" not in finding.summary and "vanished" in finding.doubt

    def test_it_is_a_problem_for_as_long_as_its_series_are_kept(self, rig):
        rig.wait(rig.settings.limits.host_expiry - 400)
        assert rig.problems() == {"missing": 1} and rig.value("daemon_up", host="head") == 2
        rig.wait(200)
        assert rig.problems() == {} and not rig.page().select("daemon_up", host="head")

    def test_a_restart_of_the_exporter_does_not_hide_it(self, rig):
        rig.wait(30)
        rig.restart()
        assert report(rig).warnings == ["The host head has logs that have vanished."]

    def test_all_is_well_once_it_is_back(self, rig, pool, tmp_path):
        shutil.move(tmp_path / "away", rig.folder / "head")
        pass_time(rig, 1, *pool)
        assert (rig.problems(), blind(rig), report(rig).warnings) == ({}, {}, [])


def test_daemons_that_were_all_killed_do_not_run_and_the_finding_keeps_its_start(rig, pool):
    pass_time(rig, 1, *pool)
    missed_at = rig.clock() - 3 + 60
    for minutes in (4, 20):
        pass_time(rig, minutes, pool[2])
        found = report(rig)
        assert [(each.first, each.lasted) for each in found.findings] == [(missed_at, found.now - missed_at)]
        assert [host.name for host in found.hosts if host.runs("master") or host.runs("startd")] == ["ep"]
    assert found.warnings == ["The host head has touched no log for 24 minutes, so its daemons may be dead or frozen."]


def test_one_frozen_daemon_leaves_the_host_in_sight(rig, pool):
    pass_time(rig, 5, pool[0], pool[2])
    assert [each.in_short for each in report(rig).findings] == ["frozen"] and not blind(rig)


def test_a_failed_host_stays_in_the_report(rig, pool, monkeypatch):
    read = LiveHost.read
    monkeypatch.setattr(LiveHost, "read", lambda host, *rest: 1 / 0 if host.host.name == "head" else read(host, *rest))
    pool[0].touch()
    rig.settle()
    assert blind(rig) == {"head": "is not being read because of a bug"}
    assert "reading head failed" in report(rig).warnings[0]


def test_a_stalled_host_is_neither_up_nor_frozen(rig, pool, monkeypatch):
    monkeypatch.setattr(rig.live.supervisor, "is_stalled", lambda job: job is rig.live.published[1])
    pass_time(rig, 5, pool[2])
    found = report(rig)
    assert list(blind(rig)) == ["head"] and not found.findings and "do not answer" in found.warnings[0]


def test_copies_that_have_stopped_coming(rig):
    log = rig.log("NegotiatorLog")
    log.say(*banner("negotiator"))
    rig.configure(rig.source(copies=True))
    rig.start()
    rig.wait(600)
    assert report(rig).sees_all
    pass_time(rig, 10, log)
    assert "no new line in its copied logs for 20 minutes" in report(rig).warnings[0] and blind(rig)
    log.say(NOISE, ago=120)
    rig.settle()
    assert report(rig).sees_all


class TestWrongZone:
    @pytest.mark.parametrize(
        ("ahead", "words"), [(-6 * HOUR, "6 h before"), (5.5 * HOUR, "5 h 30 min after"), (-HOUR, "1 h before")]
    )
    def test_an_outage_goes_on_from_its_real_start_and_ends(self, rig, ahead, words):
        log = rig.log()
        log.say(NOISE, ago=-ahead)
        rig.start()
        began = rig.clock()
        for _ in range(3):
            log.fail(ago=-ahead)
            pass_time(rig, 1, log)
        found = report(rig)
        assert [(each.cause.id, each.ongoing, each.first) for each in found.findings] == [
            ("collector_down", True, began)
        ]
        assert words in found.warnings[0] and "--timezone" in found.warnings[0]
        assert (rig.value("collector_reachable"), rig.value("collector_cut_off_seconds")) == (0, 120)
        pass_time(rig, 10, log)
        assert [each.ongoing for each in report(rig).findings] == [False]

    @pytest.mark.parametrize(("ago", "words"), [(-2 * HOUR, "2 h after"), (2 * HOUR, "2 h before")])
    def test_it_shows_at_a_start_and_a_restart_before_any_new_line(self, rig, ago, words):
        rig.log().fail(3, ago=ago)
        for _ in range(2):
            rig.restart()
            assert words in report(rig).warnings[0] and report(rig).findings[0].ongoing

    def test_a_file_that_is_only_newer_than_its_last_line_does_not(self, rig):
        rig.log().fail(3, ago=2 * HOUR + 20)
        rig.start()
        assert report(rig).warnings == [] and not report(rig).findings[0].ongoing

    def test_the_next_right_line_ends_the_warning(self, rig, pool):
        pool[0].say(NOISE, ago=HOUR)
        rig.settle()
        assert "1 h before" in report(rig).warnings[0]
        pool[1].say(NOISE)
        rig.settle()
        assert report(rig).warnings == []


def test_a_finding_from_the_probe_keeps_its_start(rig):
    rig.log("SchedLog").say(NOISE)
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        rig.configure(rig.source(collectors=(f"127.0.0.1:{never_listening.getsockname()[1]}",)))
        rig.start()
        (finding,) = wait_for(lambda: rig.turn(2) is not None and report(rig).findings)
        for _ in range(20):
            rig.turn(0.7)
            assert report(rig).findings[0].first == pytest.approx(finding.first, abs=0.001)
    assert finding.culprit.daemon == "collector"
