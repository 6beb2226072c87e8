"""Several incidents in one set of logs: what is joined, what stays apart, and what comes first."""

import json
from pathlib import Path

import pytest

from tests.diagnose.support import START, at, died, every, failed_update, findings, report, started, stopped, write
from tests.support import RECORDINGS

EXPECTED = {path.parent.name: json.loads(path.read_text()).get("causes") for path in RECORDINGS.glob("*/expect.json")}
CRASH = at(0, started("startd")) + at(60, *died("startd")) + at(70, started("startd", 41))


@pytest.mark.parametrize("name", sorted(name for name, causes in EXPECTED.items() if causes is not None))
def test_recording_gives_its_cause_and_true_quotes(name):
    found = report(RECORDINGS / name).as_json()["findings"]
    assert found[0]["cause"] in EXPECTED[name] if EXPECTED[name] else found == []
    for quote in (quote for finding in found for quote in finding["evidence"]):
        line = Path(quote["file"]).read_text().splitlines()[quote["line"] - 1]
        assert line.replace("\t", " ").startswith(quote["text"].partition("#")[0]), quote


@pytest.mark.parametrize(
    "name", ["manager-down", "startd-crash-loop", "stock-collector-frozen", "disk-full", "claim-lost"]
)
def test_symptoms_are_folded_into_their_root(name):
    (finding,) = report(RECORDINGS / name).as_json()["findings"]
    assert finding["symptoms"]


def test_a_manager_off_the_network_is_not_blamed_on_the_first_worker_to_notice():
    (finding,) = report(RECORDINGS / "stock-manager-unplugged").findings
    assert finding.cause.id == "collector_down"


def outage(start, end, pid):
    return at(start, *stopped("collector", pid)) + at(end, started("collector", pid + 1))


@pytest.mark.parametrize("later", [400, 7200])
def test_two_outages_stay_two(later, tmp_path):
    logs = {
        "cm/MasterLog": at(0, started("collector", 1)) + outage(10, 110, 1) + outage(later, later + 200, 2),
        "ep/StartLog": every(10, 20, 110, *failed_update()) + every(10, later + 10, later + 200, *failed_update()),
    }
    second, first = findings(tmp_path, logs)
    assert first["symptoms"][0] == "9 unanswered collector contacts on ep"
    assert second["symptoms"][0] == "19 unanswered collector contacts on ep"
    assert first["last"] < second["first"]


def test_ongoing_ranks_above_past_however_wide(tmp_path):
    logs = {
        "cm/MasterLog": at(0, started("collector", 1)) + outage(10, 700, 1),
        "ep/StartLog": every(300, 20, 700, *failed_update()),
        "ep/MasterLog": at(0, started("startd")) + at(9000, *died("startd")),
    }
    assert [(each["cause"], each["ongoing"]) for each in findings(tmp_path, logs)] == [
        ("daemon_crashed", True),
        ("collector_down", False),
    ]


def test_crashes_on_two_hosts_are_two_findings(tmp_path):
    found = findings(tmp_path, {"ep1/MasterLog": CRASH, "ep2/MasterLog": CRASH})
    assert sorted(each["hosts"] for each in found) == [["ep1"], ["ep2"]]


def test_since_and_until_narrow_the_time(tmp_path):
    write(tmp_path, {"ep/MasterLog": CRASH + every(300, 7200, 9000, *failed_update())})

    def causes(**period):
        return [
            each.cause.id
            for each in report(tmp_path, **{key: START.timestamp() + s for key, s in period.items()}).findings
        ]

    assert causes() == ["collector_down", "daemon_crashed"]
    assert causes(since=3600) == ["collector_down"]
    assert causes(until=3600) == ["daemon_crashed"]
    assert causes(since=1000, until=3600) == []


def test_a_stop_before_since_still_explains_the_failures_after_it(tmp_path):
    logs = {
        "cm/MasterLog": at(0, started("collector"))
        + at(10, *stopped("collector"))
        + every(300, 20, 9000, *failed_update())
    }
    (finding,) = findings(tmp_path, logs, since=START.timestamp() + 7200)
    assert "stopped on request at 12:00:10" in finding["summary"]


def test_a_long_storm_over_many_peers_keeps_its_start_and_count_in_few_episodes(tmp_path):
    lines = [
        (
            40 * n,
            f"Response problem from startd when requesting claim slot1@ep{n}.example.org <10.0.{n // 250}.{n % 250}:9618> for bob 1.0.",
        )
        for n in range(9000)
    ]
    made = report(write(tmp_path, {"ap/SchedLog": lines}))
    (finding,) = made.findings
    assert "9,000 claims failed" in finding.summary
    assert finding.first == START.timestamp()
    assert len(made.hosts[0].episodes) <= 2000


def test_what_is_dropped_for_memory_is_said(tmp_path):
    made = report(write(tmp_path, {"ep/StartLog": every(4000, 0, 4000 * 1200, *failed_update())}))
    assert len(made.hosts[0].episodes) <= 2000
    assert "left out to save memory" in made.all_notes[0]
