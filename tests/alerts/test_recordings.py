"""The rules over the backfilled logs of a real pool at stock timers.

Backfill has no `up`, heartbeat or probe. `up` and the probe are added from the time line; the heartbeat is left out, so
that the rules must do without it.
"""

import json
from datetime import datetime
from typing import NamedTuple

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from tests.alerts.promtool import MINUTE, PAGE, STEP, Scrapes, evaluate
from tests.support import RECORDINGS, run

COLLECTOR = "192.0.2.10"  # by address, so that no test asks DNS


class Expected(NamedTuple):
    alert: str | None
    within: int = 0  # minutes from the fault
    gone_within: int = 0  # the same, if the manager's exporter goes with the fault; 0 if it would not
    port_closed: bool = False  # for the access point, during the fault
    collectors: tuple[str, ...] = (COLLECTOR,)


EXPECTED = {
    "stock-collector-frozen": Expected(PAGE, 5),
    "stock-collector-off": Expected(PAGE, 5, 12),
    "stock-flock-target-down": Expected(None),
    "stock-manager-blip": Expected(None, gone_within=12, port_closed=True),
    "stock-manager-down": Expected(PAGE, 5, 12, port_closed=True),
    "stock-manager-firewalled": Expected(PAGE, 12, 12, port_closed=True),
    "stock-manager-unplugged": Expected(PAGE, gone_within=5, port_closed=True),
    "stock-manager-upgrade": Expected(None),
    "stock-second-collector-dead": Expected(
        "HTCondorCollectorRedundancyLost", 15, collectors=(COLLECTOR, "192.0.2.20:9620")
    ),
    "stock-worker-cut-off": Expected("HTCondorHostCannotReachCollector", 15),
    "stock-workers-denied": Expected("HTCondorAuthFailing", 16),
}


class Recording:
    def __init__(self, name):
        self.folder = RECORDINGS / name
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
                    scrapes.add(name, labels | {"pool": pool}, time, value - self.origin * name.endswith("_seconds"))

    def probe(self, scrapes, pool, expected):
        labels = {"job": "htcondor-log", "instance": "ap:19618", "host": "ap", "installation": "condor", "pool": pool}
        for collector in expected.collectors:
            for time in range(0, self.end, STEP):
                opens = collector == COLLECTOR and not (expected.port_closed and self.during(time - STEP))
                scrapes.add("htcondor_log_collector_probe_success", labels | {"collector": collector}, time, opens)


def test_every_stock_recording_has_an_expectation():
    assert {folder.name for folder in RECORDINGS.glob("stock-*")} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_recording(name, tmp_path):
    recording, expected, scrapes, limits = Recording(name), EXPECTED[name], Scrapes(), {}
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
        assert {each.name for each in spells} == {expected.alert} - {None}, pool
        assert expected.alert != PAGE or len(spells) == 1, pool
        for each in spells:
            assert recording.fault < each.start <= recording.fault + limit, pool
            if recording.cure:
                assert recording.cure <= each.end <= recording.cure + 6 * MINUTE, pool
            else:
                assert each.end is None, pool
