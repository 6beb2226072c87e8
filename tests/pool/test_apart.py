"""Pools stay apart in one report, and a host's past stays when its exporter goes."""

import math
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from exporter.parse.lognames import STANDARD_NAMES
from exporter.pool.gather import View, ask_all
from exporter.pool.httpconfig import HttpConfig
from exporter.pool.state import write_state
from exporter.pool.targets import Doubt, Target
from tests.diagnose.pools import MANAGER, NOW, WORKER, followed
from tests.diagnose.support import at, died, every, failed_update, report, started, stopped, write
from tests.diagnose.test_page import Shown, words
from tests.pool.support import says, server
from tests.support import free_port

ODD = "ERROR: the flux capacitor failed"


def _starts(lines, log):
    return f"condor_{STANDARD_NAMES[log]}" in str(lines)


@pytest.fixture
def serving(tmp_path, request):
    """A server that answers as the exporter of one host would whose logs end now."""

    def serve(pool, name, lines, **changes):
        began = datetime.now(UTC) - timedelta(seconds=NOW)
        logs = {f"{name}/{log}": [] for log in ("StartLog", "CollectorLog", "NegotiatorLog") if _starts(lines, log)}
        made = report(write(tmp_path / pool / name, logs | {f"{name}/MasterLog": lines}, began))
        made = replace(made, hosts=[followed(made.hosts[0], made.now)], **changes)
        running = server(lambda *asked: says(write_state(made, time.time, with_lines=True))(*asked))
        url, _ = running.__enter__()
        request.addfinalizer(lambda: running.__exit__(None, None, None))
        return Target(url, name, pool)

    return serve


def ask(targets, **more):
    return ask_all(targets, HttpConfig(), View(UTC, -math.inf, time.time, **more))


@pytest.mark.parametrize(
    ("lines", "changes", "doubts"),
    [
        (WORKER + at(900, *died("startd")), {}, []),
        (WORKER + at(990, ODD), {}, []),
        (WORKER, {"warnings": ["Reading problem: the logs of gone have vanished."]}, []),
        (WORKER, {}, [Doubt("No series can be matched to gone.", "a")]),
    ],
    ids=["a dead worker", "unknown errors", "a missing folder", "a target without series"],
)
def test_trouble_in_one_pool_leaves_the_other_green(lines, changes, doubts, serving):
    made = ask([serving("a", "ep", lines, **changes), serving("b", "ep", WORKER)], warnings=doubts)
    other = Shown(made, "pool=b")
    assert Shown(made, "pool=a").tone != "good" and Shown(made).tone != "good" and other.tone == "good"
    assert (
        "gone" not in words(other.markup.partition("<body>")[2].partition("<script")[0]) and "flux" not in other.markup
    )
    assert other.text("details").count("MasterLog") == 1 and Shown(made).text("details").count("MasterLog") == 2


def test_a_silent_exporter_of_another_pool_proves_nothing(serving):
    dead = Target(f"http://127.0.0.1:{free_port()}", "cm", "a")
    made = ask([dead, serving("b", "cm", MANAGER), serving("b", "ep", WORKER)])
    assert (Shown(made, "pool=a").tone, Shown(made, "pool=b").tone) == ("warn", "good")


class TestManagersExporterDies:
    MANAGER = MANAGER + at(100, *died("collector")) + at(160, started("collector")) + at(700, *stopped("collector"))

    def reports(self, serving, worker):
        targets, memory = [serving("a", "cm", self.MANAGER), serving("a", "ep", WORKER + worker)], {}
        before = ask(targets, memory=memory)
        (kept,) = [each for each in memory.values() if each.target.host == "cm"]
        dead = replace(targets[0], url=f"http://127.0.0.1:{free_port()}")
        return before, ask([dead, targets[1]], memory={dead.url: kept})

    def test_the_fault_stays_on_the_manager_and_the_past_as_it_was(self, serving):
        before, after = self.reports(serving, at(120, *failed_update()) + every(60, 720, NOW, *failed_update()))
        told = [[(each.summary, each.hosts[0].name, each.period) for each in made.findings] for made in (before, after)]
        assert told[0] == told[1] and [each.ongoing for each in after.findings] == [True, False]
        assert Shown(after).text("lead").startswith("collector on cm") and "is known only up to" in Shown(after).text(
            "hosts"
        )

    def test_the_outage_ends_when_the_others_stop_failing(self, serving):
        _, after = self.reports(serving, every(10, 720, 800, *failed_update()))
        assert not any(each.ongoing for each in after.findings) and Shown(after).tone == "warn"
