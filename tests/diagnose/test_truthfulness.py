"""What a report of stored logs or of a whole pool says is true, whole, and in the order of its weight."""

from dataclasses import replace

import pytest

from exporter.model.collectors import Probe
from exporter.report import text
from exporter.report.report import NotAsked, Unanswered
from tests.diagnose.support import REFUSED, START, at, every, failed_update, report, started, stopped, write

T0 = START.timestamp()
NOISE = "Publishing ClassAd for the routine update"
TIMED_OUT = (
    "attempt to connect to <192.0.2.10:9618> failed: timed out after 20 seconds.",
    *failed_update()[1:],
)


def printed(found):
    return " ".join(" ".join(line for line, _ in text.lines(found, 100)).split())


def is_green(found):
    return any("green" in style for _, style in text.lines(found, 100))


def blind(found):
    return [host.name for host in found.hosts if host.blind]


def death(daemon, signal, pid=40):
    return f"The {daemon.upper()} (pid {pid}) died due to signal {signal} (Some signal)"


class TestWhatCannotBeSeen:
    def test_a_well_pool_is_green(self, tmp_path):
        found = report(write(tmp_path, {"cm/NegotiatorLog": every(60, 0, 1800, NOISE), "ep/StartLog": at(0, NOISE)}))
        assert is_green(found) and found.as_json()["read"]["warnings"] == [] and "12:29:00 UTC" in printed(found)

    @pytest.mark.parametrize(
        ("since", "until", "names"),
        [(9000, 9999, "ap and ep"), (-900, -60, "ap and ep"), (700, 900, "ap and ep"), (300, 700, "ep")],
    )
    def test_a_time_with_no_lines(self, tmp_path, since, until, names):
        logs = {
            "ap/SchedLog": at(0, NOISE) + at(600, NOISE) + at(1200, NOISE),
            "ep/StartLog": every(1200, 0, 1201, NOISE),
        }
        found = report(write(tmp_path, logs), T0 + since, T0 + until)
        (warning,) = found.as_json()["read"]["warnings"]
        assert f"{names} has no lines in the time given" in warning and warning in printed(found)
        assert " and ".join(blind(found)) == names and not is_green(found) and "No findings" not in printed(found)

    def test_logs_that_end_long_before_the_others(self, tmp_path):
        logs = {
            "cm/NegotiatorLog": every(60, 0, 601, NOISE),
            "ep/StartLog": every(60, 0, 7801, NOISE),
            "off/MasterLog": at(0, "**** condor_master (condor_MASTER) pid 9 EXITING WITH STATUS 0"),
        }
        found = report(write(tmp_path, logs))
        assert blind(found) == ["cm"] and not found.hosts[0].runs("negotiator") and not is_green(found)
        assert "cm has logs that end 2 hours before the others'" in found.warnings[0]
        assert report(tmp_path, until=T0 + 700).warnings == []

    def test_a_file_that_is_no_log(self, tmp_path):
        write(tmp_path, {"ep/StartLog": at(0, NOISE)})
        (tmp_path / "ep/MasterLog").write_text("no header\n" * 50)
        assert report(tmp_path).warnings == ["1 file could not be read."]


class TestWholePool:
    @pytest.fixture
    def outage(self, tmp_path):
        """Only one worker has noticed so far."""
        logs = {f"{name}/MasterLog": every(60, 0, 700, NOISE) for name in ("ep2", "ep3")}
        found = report(write(tmp_path, logs | {"ep1/MasterLog": every(300, 0, 700, *TIMED_OUT)}))
        return replace(found, hosts=[replace(host, pool="east") for host in found.hosts])

    @pytest.mark.parametrize("name", ["cm", "CM.example.org"])
    def test_a_silent_exporter_settles_it(self, outage, name):
        found = replace(outage, unanswered=[Unanswered(name, "http://192.0.2.10:19618", "timed out", "east")])
        (finding,) = found.as_json()["findings"]
        assert (finding["cause"], finding["hosts"], finding["pool"]) == ("collector_down", [name, "ep1"], "east")
        assert finding["summary"].endswith("either, so that machine is probably off, or off the network.")
        assert "has power and a network: try `ping cm.example.org`" in finding["next_steps"][0]
        assert found.findings[0].hosts[0].pool == "east" and "ep1 in the pool east" in printed(found)

    @pytest.mark.parametrize("change", [{"is_silent": False}, {"host": "cm.example.net"}, {"host": "cm2"}])
    def test_other_failures_to_answer_prove_nothing(self, outage, change):
        other = Unanswered("cm", "http://192.0.2.99:19618", "timed out", "east")._replace(**change)
        assert replace(outage, unanswered=[other]).as_json()["findings"] == outage.as_json()["findings"]

    def test_a_machine_that_takes_connections_is_not_off(self, outage):
        probe = Probe("ep1", "condor", "cm.example.org", True, 60)
        found = replace(outage, unanswered=[Unanswered("cm", "http://cm:19618", "timed out", "east")], probes=[probe])
        assert found.findings and "probably off" not in printed(found)

    def test_who_did_not_answer_and_who_was_not_asked(self, tmp_path):
        unanswered = [Unanswered(f"ep{n}", f"http://ep{n}:19618", "timed out") for n in range(25)]
        not_asked = [NotAsked("big1", ""), NotAsked("big2", "a daemon has failed", "east")]
        found = replace(
            report(write(tmp_path, {"ap/SchedLog": at(0, NOISE)})), unanswered=unanswered, not_asked=not_asked
        )
        page, read = printed(found), found.as_json()["read"]
        assert "The exporter on ep9 timed out (http://ep9:19618). 15 more exporters gave no answer" in page
        assert "Not asked: 2 hosts" in page and "big2 in the pool east: a daemon has failed" in page
        assert read["unanswered"][24] == {"host": "ep24", "url": "http://ep24:19618", "error": "timed out", "pool": ""}
        assert read["not_asked"] == {"count": 2, "in_trouble": [not_asked[1]._asdict()]} and not is_green(found)

    def test_withheld_lines_have_one_note(self, outage):
        assert "--web.show-log-lines" not in printed(outage)
        for episode in outage.hosts[0].episodes:
            episode.first = episode.first._replace(text=b"")
        page = printed(replace(outage))
        assert page.count("--web.show-log-lines") == 1 and "MasterLog:1" in page and "attempt to connect" not in page


class TestWorstFirst:
    def test_a_long_outage_ranks_above_later_short_stops(self, tmp_path):
        master, worker = at(0, started("collector")), []
        for start, length in [(100, 900), *((3600 * hour, 45) for hour in range(1, 8))]:
            master += at(start, *stopped("collector")) + at(start + length, started("collector"))
            worker += every(300, start + 10, start + length, *failed_update())
        found = report(write(tmp_path, {"cm/MasterLog": master, "ep/MasterLog": worker}))
        assert [each.lasted for each in found.findings] == [900, *[45] * 7]

    def test_crashes_with_long_runs_between_are_incidents_of_their_own(self, tmp_path):
        often = every(1200, 100, 4000, death("startd", 11)) + every(1200, 110, 4000, started("startd"))
        long = at(100, death("startd", 11)) + at(1000, started("startd")) + at(9000, NOISE)
        found = report(write(tmp_path, {"often/MasterLog": often, "long/MasterLog": long}))
        assert [(each.hosts[0].name, each.lasted) for each in found.findings] == [("long", 900), *[("often", 10)] * 4]

    def test_what_goes_on_has_an_age_and_no_end(self, tmp_path):
        found = report(write(tmp_path, {"ep/MasterLog": at(0, death("startd", 11)) + at(46, NOISE)}))
        assert "since 2025-03-10 12:00:00 UTC (for 46 s); on ep" in printed(found)
        assert found.as_json()["findings"][0]["last"] == "2025-03-10T12:00:00+00:00"


class TestEvidence:
    @pytest.mark.parametrize("daemon", ["schedd", "collector"])
    def test_a_crash_loop_names_and_cites_each_signal(self, tmp_path, daemon):
        master = []
        for turn, signal in enumerate((11, 9, 11, 6, 9)):
            master += at(100 * turn, started(daemon)) + at(100 * turn + 50, death(daemon, signal))
        (finding,) = report(write(tmp_path, {"cm/MasterLog": master})).as_json()["findings"]
        assert "signal 11" in finding["summary"]
        assert "from signal 9 at 12:02:30 and from signal 6 at 12:05:50." in finding["summary"]
        assert [quote["text"][18:] for quote in finding["evidence"]] == [death(daemon, each) for each in (11, 9, 6)]

    def test_a_repeat_that_both_logs_show_is_cited_once(self, tmp_path):
        master, own = [], []
        for turn, signal in enumerate((11, 6)):
            master += at(100 * turn, started("schedd")) + at(100 * turn + 51, death("schedd", signal))
            own += at(100 * turn, "** condor_schedd (CONDOR_SCHEDD) STARTING UP") + at(100 * turn + 50, NOISE)
        write(tmp_path, {"ap/MasterLog": master, "ap/SchedLog": own})
        log = tmp_path / "ap/SchedLog"
        log.write_text(log.read_text() + "Caught signal 6: si_code=0, si_pid=1, si_uid=0, si_addr=0x0\n")
        (finding,) = report(tmp_path).findings
        assert "It also ended from signal 6 at 12:02:31." in finding.summary
        assert [line.origin.file for line in finding.evidence].count(str(tmp_path / "ap/MasterLog")) == 2

    def test_each_signal_of_the_shadows_is_cited(self, tmp_path):
        signals = (11, 9, 6, 7)
        lines = [(n, f"Shadow pid {50 + n} died with signal {each} (Some signal)") for n, each in enumerate(signals)]
        (finding,) = report(write(tmp_path, {"ap/SchedLog": lines})).as_json()["findings"]
        assert [quote["text"][18:] for quote in finding["evidence"]] == [line for _, line in lines]

    @pytest.mark.parametrize(("padding", "in_json", "in_text"), [(10, 0, 0), (100, 0, 0), (1000, 1, 1)])
    def test_a_quote_that_is_cut_ends_in_a_mark(self, tmp_path, padding, in_json, in_text):
        line = f"attempt to connect to <192.0.2.77:9618> {REFUSED}{' é' * 2 * padding} end"
        found = report(write(tmp_path, {"ap/SchedLog": every(1, 0, 5, line)}))
        assert found.as_json()["findings"][0]["evidence"][0]["text"].endswith("..." if in_json else " end")
        assert ("é end" in printed(found), "... Next steps" in printed(found)) == (not in_text, in_text)
