"""The rules over the backfilled logs of a real pool at stock timers.

Backfill has no `up`, heartbeat or probe. `up` and a probe that only connects are added from the time line; the heartbeat
is left out, so that the rules must do without it.
"""

import json
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from tests.alerts.promtool import MINUTE, PAGE, STEP, STOPPED, Scrapes, evaluate
from tests.support import RECORDINGS, TROUBLES, run
from tests.tiers import Topic, slow

COLLECTOR = "192.0.2.10"  # by address, so that no test asks DNS
TIMES = ("_timestamp_seconds", "_time_seconds")


class Expected(NamedTuple):
    alert: str | None
    within: int = 0  # minutes from the fault
    gone_within: int = 0  # the same, if the manager's exporter goes with the fault; 0 if it would not
    port_closed: bool = False  # for the access point, during the fault
    collectors: tuple[str, ...] = (COLLECTOR,)
    stops_pool: bool = False  # HTCondorPoolStopped fires beside the alert


EXPECTED = {
    "stock-collector-frozen": Expected(PAGE, 5),
    "stock-collector-off": Expected(PAGE, 5, 12),
    "stock-flock-target-down": Expected("HTCondorJobsNotStarting", 12),  # Its jobs fit no slot at home.
    "stock-manager-blip": Expected(None, gone_within=12, port_closed=True),
    "stock-manager-down": Expected(PAGE, 5, 12, port_closed=True),
    "stock-manager-firewalled": Expected(PAGE, 12, 12, port_closed=True),
    "stock-manager-unplugged": Expected(PAGE, gone_within=5, port_closed=True),
    "stock-manager-upgrade": Expected(None),
    "stock-second-collector-dead": Expected(
        "HTCondorCollectorRedundancyLost", 15, collectors=(COLLECTOR, "192.0.2.20:9620")
    ),
    "stock-worker-cut-off": Expected("HTCondorHostCannotReachCollector", 15),
    "stock-workers-denied": Expected("HTCondorAuthFailing", 16, stops_pool=True),
}


class Recording:
    def __init__(self, folder):
        self.folder = folder
        steps = json.loads((self.folder / "timeline.json").read_text())
        first, *between, last = (int(datetime.fromisoformat(step["time"]).timestamp()) for step in steps)
        self.origin = first - first % STEP
        self.end = last - self.origin
        changes = [time - self.origin for time in between if time < last]
        self.fault = changes[0] if changes else first - self.origin  # some are wrong from the start
        self.cure = changes[1] if len(changes) > 1 else None

    def during(self, time):
        return self.fault <= time and (self.cure is None or time < self.cure)

    def backfill(self, collectors):
        flags = [word for collector in collectors for word in ("--collector", collector)]
        text = run("backfill", "--step", STEP, *flags, self.folder).stdout
        return [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def scrape(self, scrapes, samples, pool, manager_goes):
        for name, labels, value, stamp, *_ in samples:
            time, target = int(float(stamp)) - self.origin, {"job": labels["job"], "instance": labels["instance"]}
            up = not (manager_goes and labels["host"] == "cm" and self.during(time))
            if time >= 0:
                scrapes.add("up", target | {"pool": pool}, time, up)
                if up:
                    scrapes.add(
                        name, labels | {"pool": pool}, time, value and value - self.origin * name.endswith(TIMES)
                    )

    def probe(self, scrapes, pool, expected):
        labels = {"job": "htcondor-log", "instance": "ap:19618", "host": "ap", "installation": "condor", "pool": pool}
        for collector in expected.collectors:
            for time in range(0, self.end, STEP):
                opens = collector == COLLECTOR and not (expected.port_closed and self.during(time - STEP))
                scrapes.add("htcondor_log_collector_probe_success", labels | {"collector": collector}, time, opens)
        for time in range(self.fault + STEP - self.fault % STEP, self.end, STEP) if expected.port_closed else ():
            seconds = max(1, time - STEP - self.fault) * self.during(time - STEP)
            scrapes.add("htcondor_log_collector_cut_off_seconds", labels | {"evidence": "probe"}, time, seconds)


def test_every_stock_recording_has_an_expectation():
    assert {folder.name for folder in RECORDINGS.glob("stock-*")} == set(EXPECTED)


@slow(Topic.OUTAGES)
@pytest.mark.parametrize("name", EXPECTED)
def test_recording(name, tmp_path):
    recording, expected, scrapes, limits = Recording(RECORDINGS / name), EXPECTED[name], Scrapes(), {}
    listed, unlisted = recording.backfill(expected.collectors), recording.backfill([])
    unplugged = name.endswith("unplugged")  # only the probe can tell, and the manager cannot be scraped
    for kind, samples in {"probed": listed, "listed": listed, "unlisted": unlisted}.items():
        for manager_goes in {unplugged, bool(expected.gone_within)} if kind == "probed" or not unplugged else ():
            pool = f"{kind}-{'gone' if manager_goes else 'seen'}"
            limits[pool] = (expected.gone_within if manager_goes else expected.within) * MINUTE
            recording.scrape(scrapes, samples, pool, manager_goes)
            if kind == "probed":
                recording.probe(scrapes, pool, expected)

    end = int(max(float(sample.timestamp) for sample in listed)) - recording.origin
    everything = evaluate(scrapes, end, tmp_path)
    for pool, limit in limits.items():
        spells = [each for each in everything if each.labels["pool"] == pool]
        print(
            pool, [(each.name, each.start - recording.fault, each.end and each.end - recording.cure) for each in spells]
        )
        assert {each.name for each in spells} == {expected.alert, STOPPED if expected.stops_pool else None} - {None}, (
            pool
        )
        assert expected.alert != PAGE or len(spells) == 1, pool
        for each in spells:
            assert recording.fault < each.start <= recording.fault + (12 * MINUTE if each.name == STOPPED else limit), (
                pool
            )
            if recording.cure:
                assert recording.cure <= each.end <= recording.cure + 6 * MINUTE, pool
            else:
                assert each.end is None, pool


def spells_of(folder, tmp_path, still=0):
    """With no `collectors` list. After the recording, every series stands still for `still` seconds."""
    recording, scrapes = Recording(folder), Scrapes()
    samples = recording.backfill([])
    end = max(float(sample.timestamp) for sample in samples)
    final = [sample for sample in samples if float(sample.timestamp) == end]
    samples += [sample._replace(timestamp=end + later) for later in range(STEP, still + 1, STEP) for sample in final]
    recording.scrape(scrapes, samples, "main", manager_goes=False)
    return evaluate(scrapes, int(end) + still - recording.origin, tmp_path)


@slow(Topic.OUTAGES)
@pytest.mark.parametrize(
    ("name", "alert", "reason", "fault"),
    [
        ("token-key-replaced", STOPPED, "rejected", 3),
        ("negotiator-off", STOPPED, "no_matchmaking", 1),
        ("ha-failover", "HTCondorCollectorRedundancyLost", None, 3),
    ],
)
def test_a_manager_in_trouble_raises_one_alert_within_12_minutes(name, alert, reason, fault, tmp_path):
    """`fault` is the step of the time line at which it begins."""
    folder = Path(__file__).parent / "recordings" / name
    step = json.loads((folder / "timeline.json").read_text())[fault]
    began = datetime.fromisoformat(step["time"]).timestamp() - Recording(folder).origin
    spells = spells_of(folder, tmp_path)
    print(name, [each.start - began for each in spells])
    assert [(each.name, each.labels.get("reason")) for each in spells] == [(alert, reason)]
    assert began < spells[0].start <= began + 12 * MINUTE


@slow(Topic.OUTAGES)
def test_a_recorded_black_hole_is_named(tmp_path):
    spells = spells_of(TROUBLES / "slot-user-unknown-25", tmp_path, still=5 * MINUTE)
    assert [(each.name, each.labels["host"]) for each in spells] == [("HTCondorBlackHole", "ep2")]
