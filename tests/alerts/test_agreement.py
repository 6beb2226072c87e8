"""The alerts and `diagnose` tell one story of every recording.

Most recordings are over before a stock wait is, so all are played again with the shortest waits.
"""

import json
import math
import re
from pathlib import Path
from typing import NamedTuple

import pytest

from exporter.alerts.render import defaults, render
from exporter.diagnose.hypothesis import Impact
from exporter.durations import whole_seconds
from exporter.events.families import AuthFailure, CollectorFailure
from exporter.model.links import STAY_HOME
from exporter.model.majority import vote
from exporter.model.timers import Timers
from tests.alerts.promtool import PAGE, STEP, STOPPED, Scrapes, evaluate
from tests.alerts.samples import ALL_OFF
from tests.diagnose.support import report
from tests.oneshot.support import call
from tests.support import RECORDINGS, RUNS, STATES, STOPPAGES, TROUBLES
from tests.tiers import Topic, slow

pytestmark = slow(Topic.OUTAGES)

SPARE_LOST, CUT_OFF = "HTCondorCollectorRedundancyLost", "HTCondorHostCannotReachCollector"
BLACK_HOLE, NOT_STARTING, TORN = "HTCondorBlackHole", "HTCondorJobsNotStarting", "HTCondorJobQueueDamaged"
FOLDERS = {
    each.name: each
    for parent in (RECORDINGS, TROUBLES, STATES, RUNS, STOPPAGES, Path(__file__).parent / "recordings")
    for each in sorted(parent.iterdir())
    if any(each.glob("*/*Log"))  # One has only starters, of which these rules read nothing.
}
STOCK = ALL_OFF | {name: {} for name in (PAGE, STOPPED, SPARE_LOST, CUT_OFF, BLACK_HOLE, NOT_STARTING, TORN)}
HASTY = STOCK | {
    "collector_down_after": "1m",
    "negotiator_unanswered_after": "1m",
    "host_cut_off_after": "1m",
    STOPPED: {"rejected_after": "1m", "no_negotiator_after": "1m"},
    SPARE_LOST: {"for": "0s"},
    CUT_OFF: {"for": "0s"},
    BLACK_HOLE: {"for": "0s"},
}
TIMERS = Timers()
SEEN = 2 * STEP  # a change is scraped, and then evaluated
LINGERS = TIMERS.update_due + SEEN  # most recoveries leave no line, so the last failure must expire


class Story(NamedTuple):
    """What a finding or an alert says. `what` is an alert's name, and both pages are PAGE."""

    what: str
    host: str
    start: float
    end: float
    wait: float = 0.0  # a finding that lasts longer must have its alert


class Replay:
    """A recording's series and findings, with times from its first step."""

    def __init__(self, folder):
        done = call("backfill", "--step", STEP, folder)
        assert done.status == 0, done.err
        read = "|".join(set(re.findall(r"htcondor_log_\w+", render(STOCK))))
        self._samples = re.findall(rf"(?m)^({read})\{{(.*)\}} (\S+) (\d+)$", done.out)
        self.origin = min(int(each[3]) for each in self._samples)
        self.end = max(int(each[3]) for each in self._samples) - self.origin
        self.report = report(folder)

    def scrape(self, scrapes, pool):
        for name, text, value, stamp in self._samples:
            labels = dict(re.findall(r'(\w+)="([^"]*)"', text), pool=pool)
            is_time = name.endswith(("_timestamp_seconds", "_time_seconds"))
            scrapes.add(name, labels, int(stamp) - self.origin, float(value) and float(value) - self.origin * is_time)
        # Only `serve` has the findings as series, and the rules need them for a pool that has never had a negotiator.
        for finding in () if any(host.has("negotiator") for host in self.report.hosts) else self.report.findings:
            labels = {"pool": pool, "installation": finding.installation, "cause": finding.cause.id}
            for time in range(0, self.end + 1, STEP):
                if finding.first <= self.origin + time <= finding.period.end(self.report.now):
                    scrapes.add("htcondor_log_finding", labels, time, 1)

    def findings(self, settings):
        for finding in self.report.findings:
            start, end = finding.period.first - self.origin, finding.period.end(self.report.now) - self.origin
            failures = [one for one in finding.episodes if one.episode.kind is CollectorFailure]
            if finding.impact is Impact.POOL or self._is_the_only_schedd(finding) or self._rejects_most_hosts(finding):
                yield Story(PAGE, "", start, end, _wait_for_page(finding, settings))
            elif finding.cause.id == "black_hole":
                wait = _seconds(settings, "for", BLACK_HOLE) + SEEN + self._until_proven(finding)
                yield from (Story(BLACK_HOLE, worker.partition(".")[0], start, end, wait) for worker in finding.workers)
            elif finding.cause.id == "jobs_not_starting":
                yield Story(NOT_STARTING, finding.hosts[0].name, start, end, 600 + SEEN)
            elif finding.cause.id == "job_queue_damaged":
                yield Story(TORN, finding.hosts[0].name, start, math.inf, SEEN)
            elif finding.cause.id == "backup_collector_down":
                # The same cause tells of a flocking target, which only a schedd calls.
                if any(each.daemon in STAY_HOME for _, each in failures):
                    yield Story(SPARE_LOST, "", start, end, _wait_for_hosts(settings, SPARE_LOST))
            else:
                # A host's own fault, such as a lack of ports, can cut it off too. That has a warning of its own.
                for host in {host for host, _ in failures}:
                    if finding.cause.id == "host_cut_off":
                        yield Story(CUT_OFF, host.name, start, end, _wait_for_hosts(settings, CUT_OFF))
                    elif host is finding.culprit.host:
                        yield Story(CUT_OFF, host.name, start, end, math.inf)

    def _is_the_only_schedd(self, finding):
        host, daemon = finding.culprit
        return daemon == "schedd" and finding.ongoing and [host] == self._access_points and not host.was_up(daemon)

    @property
    def _access_points(self):
        return [host for host in self.report.hosts if host.is_access_point]

    def _until_proven(self, finding):
        """A finding begins with the first failure, and a verdict only once there are enough."""
        return finding.period.last - finding.period.first

    def _rejects_most_hosts(self, finding):
        refused = {host for host, each in finding.episodes if each.kind is AuthFailure and each.fact.as_client}
        return finding.culprit.host and vote(self.report.hosts, refused, finding.culprit.host).is_most


def _seconds(settings, key, alert=None):
    given, stock = (settings[alert], defaults()[alert]) if alert else (settings, defaults())
    return whole_seconds(given.get(key, stock[key]))


def _wait_for_hosts(settings, alert):
    """A host shows for how long it has failed only with its next update."""
    return _seconds(settings, "host_cut_off_after") + TIMERS.update_interval + _seconds(settings, "for", alert) + SEEN


def _wait_for_page(finding, settings):
    if finding.culprit.daemon == "negotiator" or finding.cause.id == "no_matchmaking":
        return _seconds(settings, "no_negotiator_after", STOPPED) + _seconds(settings, "for", STOPPED) + SEEN
    if finding.culprit.daemon == "schedd":
        return _seconds(settings, "no_daemon_after", STOPPED) + _seconds(settings, "for", STOPPED) + SEEN
    if finding.culprit.daemon == "collector" and finding.period.is_exact:
        return _seconds(settings, "collector_down_after") + SEEN
    return _wait_for_hosts(settings, STOPPED)


def disagreements(replays, settings, rules, folder):
    """All recordings are pools of one Prometheus. The result also has the stories that both tell."""
    scrapes = Scrapes()
    for name, replay in replays.items():
        replay.scrape(scrapes, name)
    (folder / "rules.yml").write_text(rules)
    spells = evaluate(scrapes, max(replay.end for replay in replays.values()), folder, folder / "rules.yml")
    wrong, agreed = [], set()
    for name, replay in replays.items():
        findings = list(replay.findings(settings))
        alerts = [
            Story(
                PAGE if what == STOPPED else what,
                labels.get("host", "").partition(".")[0],
                start,
                min(end or math.inf, replay.end),
            )
            for what, labels, start, end in spells
            if labels["pool"] == name and start <= replay.end
        ]
        for alert in alerts:
            own = [each for each in findings if each[:2] == alert[:2]]
            times = range(alert.start, alert.end + 1, STEP)
            if all(any(each.start <= time <= each.end + LINGERS for each in own) for time in times):
                agreed.add((name, alert.what))
            else:
                wrong.append((name, "no finding", alert))
        for finding in findings:
            due = finding.start + finding.wait
            is_told = any(
                each[:2] == finding[:2] and each.start <= due and finding.start <= each.end for each in alerts
            )
            if finding.end > due and not is_told:
                wrong.append((name, "no alert", finding))
    return wrong, agreed


@pytest.fixture(scope="module")
def replays():
    return {name: Replay(folder) for name, folder in FOLDERS.items()}


@pytest.mark.parametrize("settings", [STOCK, HASTY], ids=["stock", "hasty"])
def test_the_alerts_and_the_diagnosis_agree(replays, settings, tmp_path):
    wrong, agreed = disagreements(replays, settings, render(settings), tmp_path)
    # An upgrade is routine to `diagnose`, and takes longer than the minute that the hasty settings allow.
    routine = [("stock-manager-upgrade", "no finding")] if settings is HASTY else []
    assert [each[:2] for each in wrong] == routine, wrong
    assert {what for _, what in agreed} == {PAGE, SPARE_LOST, CUT_OFF, BLACK_HOLE, NOT_STARTING, TORN}
    assert {("both-managers-down", PAGE), ("stray-collector", PAGE)} <= agreed


def test_a_stoppage_raises_the_alerts_that_it_must_and_no_quiet_one(replays, tmp_path):
    scrapes, expected = (
        Scrapes(),
        {each.name: json.loads((each / "expect.json").read_text()) for each in STOPPAGES.iterdir()},
    )
    for name in expected:
        replays[name].scrape(scrapes, name)
    spells = evaluate(scrapes, max(replays[name].end for name in expected), tmp_path)
    for name, wanted in expected.items():
        own = [each for each in spells if each.labels["pool"] == name and each.start <= replays[name].end]
        fired = {each.name for each in own}
        assert set(wanted.get("alerts", ())) <= fired and fired.isdisjoint(wanted["quiet"]), (name, fired)
        assert not wanted.get("over") or all(each.end for each in own), name


@pytest.mark.parametrize(
    ("name", "alert"),
    [
        ("stock-collector-off", PAGE),
        ("negotiator-off", STOPPED),
        ("token-key-replaced", STOPPED),
        ("stock-worker-cut-off", CUT_OFF),
        ("stock-second-collector-dead", SPARE_LOST),
    ],
)
def test_an_alert_that_is_missing_is_noticed(replays, name, alert, tmp_path):
    wrong, _ = disagreements({name: replays[name]}, HASTY, render(HASTY | {alert: {"enabled": False}}), tmp_path)
    assert [each[1] for each in wrong] == ["no alert"]


def test_a_page_for_one_host_is_noticed(replays, tmp_path):
    name, spoilt = "stock-worker-cut-off", render(STOCK).replace(">= pool:htcondor_hosts:majority", ">= 1")
    wrong, _ = disagreements({name: replays[name]}, STOCK, spoilt, tmp_path)
    assert ("no finding", PAGE) in [(fault, story.what) for _, fault, story in wrong]
