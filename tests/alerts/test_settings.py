"""Each key of `alerts` goes through the command `rules` into promtool, and moves its alert."""

import functools
import json
import re
from typing import NamedTuple

import pytest

from exporter.alerts.render import defaults
from exporter.durations import whole_seconds
from tests.alerts.promtool import promtool as run_promtool
from tests.alerts.samples import ALERTS
from tests.alerts.troubles import END, FAULT, STEP, TROUBLES, input_series
from tests.oneshot.support import call
from tests.tiers import Topic, slow

pytestmark = slow(Topic.OUTAGES)

PAGE, STOPPED, WATCHDOG = "HTCondorCollectorDown", "HTCondorPoolStopped", "HTCondorWatchdog"
WATCHED = {WATCHDOG: {"enabled": True}}
# A pool that raises each alert with the defaults. The watchdog has none.
RAISED_IN = {
    PAGE: "stopped",
    STOPPED: "rejected",
    "HTCondorHostCannotReachCollector": "cut_off",
    "HTCondorCollectorRedundancyLost": "spare_lost",
    "HTCondorDaemonDown": "down",
    "HTCondorDaemonCrashLooping": "crashing",
    "HTCondorDaemonHung": "hung",
    "HTCondorMisconfigured": "misconfigured",
    "HTCondorClaimsFailing": "claims",
    "HTCondorNegotiationFailing": "negotiation",
    "HTCondorNegotiationSlow": "slow",
    "HTCondorBlackHole": "black_hole",
    "HTCondorJobsFailing": "held",
    "HTCondorJobsNotStarting": "waiting",
    "HTCondorJobQueueDamaged": "torn",
    "HTCondorAuthFailing": "denied",
    "HTCondorSharedPortStalled": "shared_port",
    "HTCondorSocketErrorsHigh": "sockets",
    "HTCondorHostErrors": "disk",
    "HTCondorLogExporterDown": "unscraped",
    "HTCondorLogExporterBlind": "behind",
    "HTCondorLogExporterMissing": "untargeted",
    WATCHDOG: "",
}
# Each is a key, its new value, the pool and the alert to look at, and what the alert does.
SHARED = [
    ("job", "batch", "other_job", "HTCondorLogExporterDown", "appears"),
    ("job", "batch", "unscraped", "HTCondorLogExporterDown", "vanishes"),
    ("collector_down_after", "8m45s", "stopped", PAGE, "starts later"),
    ("collector_frozen_after", "5m", "frozen", PAGE, "starts later"),
    ("negotiator_unanswered_after", "90", "unanswered", PAGE, "starts earlier"),
    ("host_cut_off_after", "10m", "walled", PAGE, "starts later"),
    ("log_silent_after", "10m", "silent", PAGE, "starts later"),
    ("majority", 0.8, "walled", PAGE, "vanishes"),
    ("hold_after_outage", "2m", "thawed", "HTCondorAuthFailing", "starts earlier"),
    ("hold_after_restart", "15m", "restarted", "HTCondorAuthFailing", "starts later"),
]
# Each is a key, its new value, what the alert does, and the pool if it is not the alert's usual one.
OWN = {
    STOPPED: [
        ("rejected_after", "10m", "starts later"),
        ("no_negotiator_after", "5m", "starts earlier", "no_negotiator"),
        ("no_cycle_after", "20m", "starts earlier", "no_cycle"),
        ("no_daemon_after", "20m", "starts later", "no_schedd"),
    ],
    "HTCondorDaemonCrashLooping": [("window", "5m", "vanishes"), ("crashes", 2, "starts earlier")],
    "HTCondorDaemonHung": [("window", "25m", "ends later")],
    "HTCondorClaimsFailing": [
        ("window", "2m", "vanishes"),
        ("failures", 15, "starts later"),
        ("share", 0.6, "vanishes"),
        ("failures_with_refusals", 70, "starts later", "refusals"),
        ("share_with_refusals", 0.95, "vanishes", "refusals"),
    ],
    "HTCondorNegotiationFailing": [("window", "1m", "vanishes"), ("failures", 5, "starts later")],
    "HTCondorNegotiationSlow": [("longer_than", "20m", "vanishes")],
    "HTCondorJobsNotStarting": [("waiting_for", "20m", "starts later")],
    "HTCondorJobQueueDamaged": [("window", "10m", "ends earlier")],
    "HTCondorJobsFailing": [("window", "5m", "vanishes"), ("failures", 14, "starts later"), ("share", 0.6, "vanishes")],
    "HTCondorAuthFailing": [("window", "2m", "vanishes"), ("failures", 5, "vanishes")],
    "HTCondorSharedPortStalled": [("window", "2m", "vanishes"), ("failures", 5, "starts later")],
    "HTCondorSocketErrorsHigh": [("window", "15m", "starts later"), ("per_minute", 30, "vanishes")],
    "HTCondorHostErrors": [("window", "20m", "ends later"), ("errors", 2, "vanishes")],
    "HTCondorLogExporterBlind": [("behind_mebibytes", 200, "vanishes")],
}
LINKS = {"runbook_base_url": "https://wiki.example.org/batch", "status_url": "https://status.example.org/"}


class Spell(NamedTuple):
    first: float
    last: float
    labels: dict


def movement(before, after):
    if not before or not after:
        return "appears" if after else "vanishes" if before else "never fires"
    if before.first != after.first:
        return "starts later" if after.first > before.first else "starts earlier"
    return "ends later" if after.last > before.last else "ends earlier" if after.last < before.last else "stays"


def pool_of(alert, case):
    return case[3] if case[3:] else RAISED_IN[alert]


@pytest.fixture(scope="module")
def promtool(tmp_path_factory):
    """Runs one test of promtool's. It prints only what it did not expect, so the tests expect nothing."""
    folder = tmp_path_factory.mktemp("settings")

    @functools.cache
    def ask(settings, pools, step, questions):
        (folder / "config.yaml").write_text(settings)
        done = call("rules", "--config", folder / "config.yaml")
        assert (done.status, done.err) == (0, "")
        (folder / "rules.yml").write_text(done.out)
        test = {"interval": f"{STEP}s", "input_series": list(input_series(pools)), **json.loads(questions)}
        order = re.findall(r"- name: (\S+)", done.out)
        file = {"rule_files": ["rules.yml"], "evaluation_interval": f"{step}s", "group_eval_order": order}
        (folder / "test.json").write_text(json.dumps(file | {"tests": [test]}))
        return run_promtool("test", "rules", folder / "test.json").stdout

    return lambda alerts, pools, step, **questions: ask(
        json.dumps({"alerts": alerts}), tuple(sorted(set(pools) - {""})), step, json.dumps(questions)
    )


@pytest.fixture(scope="module")
def spells(promtool):
    """When each alert fired, by its name and pool. A step of a minute halves the work, and shows most moves."""

    def find(alerts, pools, step=60):
        firing = f'(timestamp(ALERTS{{alertstate="firing"}}) or vector(0))[{END + step}s:{step}s]'
        queries = [{"expr": f"{edge}_over_time({firing})", "eval_time": f"{END}s"} for edge in ("min", "max")]
        output = promtool(alerts, pools, step, promql_expr_test=queries)
        answers = [dict(re.findall(r"\{(.*?)\} ([\d.E+]+)", line)) for line in re.findall(r"got: (.*)", output)]
        assert len(answers) == 2, output[:2000]
        found = {}
        for series, first in sorted(answers[0].items(), key=lambda each: float(each[1])):
            if labels := dict(re.findall(r'(\w+)="([^"]*)"', series)):
                spell = Spell(float(first), float(answers[1][series]), labels)
                found.setdefault((labels["alertname"], labels.get("pool", "")), spell)
        return found

    return find


@pytest.fixture(scope="module")
def stock(spells):
    return spells(WATCHED, TROUBLES)


def test_every_key_has_a_case():
    assert defaults().keys() == {case[0] for case in SHARED} | {"labels", *LINKS, *RAISED_IN}
    for alert in ALERTS:
        own = {case[0] for case in OWN.get(alert, ())}
        assert defaults()[alert].keys() == own | {"enabled", "severity", "labels", "for"}, alert


@pytest.mark.parametrize(("key", "value", "pool", "alert", "expected"), SHARED)
def test_a_shared_key(spells, stock, key, value, pool, alert, expected):
    changed = spells({key: value}, [case[2] for case in SHARED if case[0] == key])
    assert movement(stock.get((alert, pool)), changed.get((alert, pool))) == expected


@pytest.mark.parametrize("span", ["1m", "8m45s", "20m"])
def test_a_stopped_collector_pages_when_its_time_is_up_whoever_complains(spells, span):
    pools = ("stopped", "powered_off")
    fired = spells({"collector_down_after": span}, pools, STEP)
    expected = {(PAGE, pool): FAULT + whole_seconds(span) for pool in pools}
    assert {where: spell.first for where, spell in fired.items()} == pytest.approx(expected, abs=STEP)


@pytest.mark.parametrize(
    ("alert", "turn"),
    [pytest.param(name, turn, id=f"{name}.{case[0]}") for name in OWN for turn, case in enumerate(OWN[name])],
)
def test_a_key_of_one_alert(spells, stock, alert, turn):
    """One run of promtool changes one key of each alert, in pools that have nothing to do with each other."""
    cases = {name: its[turn] for name, its in OWN.items() if turn < len(its)}
    changed = spells({name: {case[0]: case[1]} for name, case in cases.items()}, map(pool_of, cases, cases.values()))
    where = alert, pool_of(alert, cases[alert])
    assert movement(stock.get(where), changed.get(where)) == cases[alert][2]


def test_for(spells, stock):
    delays = {name: 60 * (1 + number % 4) for number, name in enumerate(ALERTS)}
    longer = {name: {"enabled": True, "for": whole_seconds(defaults()[name]["for"]) + delays[name]} for name in ALERTS}
    changed = spells(longer, RAISED_IN.values())
    assert {where[0]: changed[where].first - stock[where].first for where in RAISED_IN.items()} == delays


@pytest.mark.parametrize("wanted", [ALERTS[::2], ALERTS[1::2]], ids=["even", "odd"])
def test_enabled_takes_an_alert_away_and_leaves_the_others_alone(spells, stock, wanted):
    changed = spells({name: {"enabled": name in wanted} for name in ALERTS}, RAISED_IN.values())
    assert {name for name, _ in changed} == set(wanted)
    assert all(changed[name, RAISED_IN[name]] == stock[name, RAISED_IN[name]] for name in wanted)


def test_severity_and_labels(spells, stock):
    own = {name: {"enabled": True, "severity": f"of-{name}", "labels": {"team": name}} for name in ALERTS}
    changed = spells(own | {"labels": {"site": "north", "team": "everyone"}}, RAISED_IN.values())
    for name, pool in RAISED_IN.items():
        added = {"severity": f"of-{name}", "team": name, "site": "north"}
        assert changed[name, pool].labels == stock[name, pool].labels | added


def test_links(promtool):
    def links(alerts, names):
        questions = [{"alertname": name, "eval_time": f"{FAULT + 420}s"} for name in names]
        output = promtool(alerts, map(RAISED_IN.get, names), 60, alert_rule_test=questions)
        return set(re.findall(r'(?:runbook|status)_url="([^"]*)"', output))

    pages = (PAGE, STOPPED)
    assert links({}, pages) == {"http://cm:19618/", *(f"docs/runbooks.md#{name.lower()}" for name in pages)}
    assert links(LINKS, pages) == {
        *(f"https://status.example.org/?pool={RAISED_IN[name]}" for name in pages),
        *(f"https://wiki.example.org/batch/runbooks.md#{name.lower()}" for name in pages),
    }
